//! Visits the text, lists, maps and nested records of content, each with the place where it lies.

use std::collections::BTreeMap;
use std::fmt::{Arguments, Write};

use crate::catalog::{Catalog, Level, small_text};
use crate::model::{Form, RecordShape, Shape};
use crate::schema::Name;
use crate::schema::plain::Span;

/// A route's step to an item that has no id.
const ANY_ITEM: &str = "[]";

pub(in crate::save) fn is_span(form: &Form) -> bool {
    form.pool().is_some() || matches!(form, Form::Text(_))
}

/// Where a span lies in its definition or entity.
#[derive(Default)]
pub(in crate::save) struct Place {
    /// Such as `.letters[2].content`. It is exact, in one revision.
    pub path: String,
    /// Such as `.letters[id="welcome"].content`, which means the same in another.
    pub route: String,
}

impl Place {
    /// Whether a route leads to one thing only, and not to any item of some list.
    pub fn is_sure(route: &str) -> bool {
        !route.contains(ANY_ITEM)
    }
}

type Visit<'a, 'v> = &'v mut dyn FnMut(&Place, Span, &'a Form);

pub(in crate::save) struct Walk<'a, 'v> {
    catalog: &'a Catalog,
    place: Place,
    visit: Visit<'a, 'v>,
    /// In a search, whether anything is wanted at or under a place.
    leads_on: Option<&'v dyn Fn(&Place) -> bool>,
}

impl<'a, 'v> Walk<'a, 'v> {
    /// Visits each span once.
    pub fn new(catalog: &'a Catalog, visit: Visit<'a, 'v>) -> Self {
        Self { catalog, place: Place::default(), visit, leads_on: None }
    }

    /// Visits spans under every name that an earlier save may have for them.
    pub fn search(
        catalog: &'a Catalog,
        leads_on: &'v dyn Fn(&Place) -> bool,
        visit: Visit<'a, 'v>,
    ) -> Self {
        Self { leads_on: Some(leads_on), ..Self::new(catalog, visit) }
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
                    self.member(&record.name, |walk| walk.record(record, &bytes));
                }
            }
        }
    }

    fn inside(&mut self, [path, route]: [Arguments<'_>; 2], walk: impl FnOnce(&mut Self)) {
        let path_len = self.place.path.len();
        let route_len = self.place.route.len();
        let written = self.place.path.write_fmt(path).and(self.place.route.write_fmt(route));
        written.expect("writing to a string cannot fail");
        if self.leads_on.is_none_or(|leads_on| leads_on(&self.place)) {
            walk(self);
        }
        self.place.path.truncate(path_len);
        self.place.route.truncate(route_len);
    }

    fn ids(&self, name: &'a Name) -> impl Iterator<Item = &'a String> + use<'a> {
        let earlier = if self.leads_on.is_some() { &name.was[..] } else { &[] };
        [&name.id].into_iter().chain(earlier)
    }

    fn member(&mut self, name: &'a Name, walk: impl Fn(&mut Self)) {
        for id in self.ids(name) {
            self.inside([format_args!(".{id}"); 2], &walk);
        }
    }

    fn record(&mut self, record: &'a RecordShape, bytes: &[u8]) {
        let model = self.catalog.model();
        for field in record.fields.iter().filter(|field| model.can_hold(&field.shape, is_span)) {
            self.member(&field.name, |walk| walk.value(&field.shape, &bytes[field.range()]));
        }
    }

    fn value(&mut self, shape: &'a Shape, bytes: &[u8]) {
        let catalog = self.catalog;
        let model = self.catalog.model();
        if is_span(&shape.form) {
            (self.visit)(&self.place, Span::read(bytes), &shape.form);
        }
        let item = shape.form.pool().map(|pool| &model.pools()[pool].item);
        match (&shape.form, item) {
            (_, Some(item)) if !model.can_hold(item, is_span) => {}
            (Form::Record(record), _) => self.record(&model.records()[*record], bytes),
            (Form::Union(union), _) => {
                let (variant, at) = model.variant(*union, bytes[0]);
                for id in self.ids(&variant.name) {
                    self.inside([format_args!(""), format_args!("({id})")], |walk| {
                        walk.record(variant, &bytes[at..])
                    });
                }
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
                    let key = quoted(key);
                    self.inside([format_args!("[{key}]"); 2], |walk| walk.value(item, bytes));
                }
            }
            _ => self.sequence(shape, bytes),
        }
    }

    fn sequence(&mut self, shape: &'a Shape, bytes: &[u8]) {
        let Some((item, items)) = self.catalog.sequence(shape, bytes) else { return };
        let ids = Vec::from_iter(items.clone().map(|bytes| self.id_of(item, bytes)));
        let mut counts = BTreeMap::<_, usize>::new();
        ids.iter().flatten().for_each(|id| *counts.entry(id).or_default() += 1);
        for (index, (bytes, id)) in items.zip(&ids).enumerate() {
            let id = id.as_ref().filter(|id| counts[id] == 1);
            if let Some(id) = id {
                self.inside([format_args!("[{index}]"), format_args!("[id={id}]")], |walk| {
                    walk.value(item, bytes)
                });
            }
            if id.is_none() || self.leads_on.is_some() {
                self.inside([format_args!("[{index}]"), format_args!("{ANY_ITEM}")], |walk| {
                    walk.value(item, bytes)
                });
            }
        }
    }

    /// The value of an item's field `id`, if that is text, an integer, a choice or a UUID.
    fn id_of(&self, item: &Shape, bytes: &[u8]) -> Option<String> {
        let model = self.catalog.model();
        let (record, at) = match item.form {
            Form::Record(record) => (&model.records()[record], 0),
            Form::Union(union) => model.variant(union, bytes[0]),
            _ => return None,
        };
        let field = record.fields.iter().find(|field| field.name.answers_to("id"))?;
        let bytes = &bytes[at..][field.range()];
        match &field.shape.form {
            Form::Text(_) => str::from_utf8(self.catalog.items(Span::read(bytes))).ok().map(quoted),
            Form::SmallText(_) => small_text(bytes).map(quoted),
            Form::Enum(choices) => {
                choices.get(crate::model::unsigned(bytes) as usize).map(|id| quoted(id))
            }
            Form::Integer(integer) => Some(integer.read(bytes).to_string()),
            Form::Uuid => uuid::Uuid::from_slice(bytes).ok().map(|uuid| uuid.to_string()),
            _ => None,
        }
    }
}

/// Doubling its quotes keeps a key from ending early, in a way that no version of Rust changes.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}
