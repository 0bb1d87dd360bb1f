//! Names the text, lists, maps and nested records of content by their paths. Each has exactly one.

use std::fmt::Write;

use crate::catalog::{Catalog, Level};
use crate::model::{Form, RecordShape, Shape};
use crate::plain::Span;

pub(super) fn is_span(form: &Form) -> bool {
    form.pool().is_some() || matches!(form, Form::Text(_))
}

pub(super) struct Walk<'a, 'v> {
    catalog: &'a Catalog,
    path: String,
    visit: &'v mut dyn FnMut(&str, Span, &'a Form),
}

impl<'a, 'v> Walk<'a, 'v> {
    pub fn new(catalog: &'a Catalog, visit: &'v mut dyn FnMut(&str, Span, &'a Form)) -> Self {
        Self { catalog, path: String::new(), visit }
    }

    pub fn definition(&mut self, table: usize, row: usize) {
        let table = self.catalog.raw_table(table);
        table.row(row).into_iter().for_each(|bytes| self.record(&table.model.record, bytes));
    }

    /// What it inherits is visited too.
    pub fn object(&mut self, level: Level<'a>, ordinal: u32) {
        let model = self.catalog.model();
        for (group, row) in level.groups().filter_map(|group| Some((group, group.row_of(ordinal)?)))
        {
            for column in group.columns.iter() {
                let record = &model.components()[column.component()].record;
                if model.record_can_hold(record, is_span) {
                    let mut bytes = vec![0; record.size];
                    level.read_row(column, row, &mut bytes);
                    self.inside(format_args!(".{}", record.name.id), |walk| {
                        walk.record(record, &bytes)
                    });
                }
            }
        }
    }

    fn inside(&mut self, step: std::fmt::Arguments<'_>, walk: impl FnOnce(&mut Self)) {
        let len = self.path.len();
        self.path.write_fmt(step).expect("writing to a string cannot fail");
        walk(self);
        self.path.truncate(len);
    }

    fn record(&mut self, record: &'a RecordShape, bytes: &[u8]) {
        let model = self.catalog.model();
        for field in record.fields.iter().filter(|field| model.can_hold(&field.shape, is_span)) {
            self.inside(format_args!(".{}", field.name.id), |walk| {
                walk.value(&field.shape, &bytes[field.range()])
            });
        }
    }

    fn value(&mut self, shape: &'a Shape, bytes: &[u8]) {
        let (catalog, model) = (self.catalog, self.catalog.model());
        if is_span(&shape.form) {
            (self.visit)(&self.path, Span::read(bytes), &shape.form);
        }
        let item = shape.form.pool().map(|pool| &model.pools()[pool].item);
        match (&shape.form, item) {
            (_, Some(item)) if !model.can_hold(item, is_span) => {}
            (Form::Record(record), _) => self.record(&model.records()[*record], bytes),
            (Form::Union(union), _) => {
                let (variant, at) = model.variant(*union, bytes[0]);
                self.record(variant, &bytes[at..]);
            }
            (Form::Optional(inner), _) if bytes[inner.size] != 0 => {
                self.value(inner, &bytes[..inner.size])
            }
            (Form::Boxed { .. }, Some(item)) => {
                catalog
                    .items(Span::read(bytes))
                    .chunks_exact(item.size)
                    .for_each(|bytes| self.value(item, bytes));
            }
            (Form::Map { .. }, Some(item)) => {
                for (key, bytes) in catalog.entries(Span::read(bytes), item) {
                    // Doubling its quotes keeps a key from ending early, in a way that no version of Rust changes.
                    self.inside(format_args!("[\"{}\"]", key.replace('"', "\"\"")), |walk| {
                        walk.value(item, bytes)
                    });
                }
            }
            _ => {
                let Some((item, items)) = catalog.sequence(shape, bytes) else { return };
                for (index, bytes) in items.enumerate() {
                    self.inside(format_args!("[{index}]"), |walk| walk.value(item, bytes));
                }
            }
        }
    }
}
