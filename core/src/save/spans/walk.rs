//! Visits the text, lists, maps and nested records of content, each with the place where it lies.

use std::collections::BTreeMap;
use std::fmt::{Arguments, Write};

use crate::catalog::{Catalog, Level};
use crate::model::{Contents, Items, Leaf, RecordView, SpanSort, SpanType, Target, View};
use crate::schema::Name;
use crate::schema::plain::Span;

/// A route's step to an item that has no id.
const ANY_ITEM: &str = "[]";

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

type Visit<'v> = &'v mut dyn FnMut(&Place, Span, SpanType);

pub(in crate::save) struct Walk<'a, 'v> {
    catalog: &'a Catalog,
    place: Place,
    visit: Visit<'v>,
    /// In a search, whether anything is wanted at or under a place.
    leads_on: Option<&'v dyn Fn(&Place) -> bool>,
}

impl<'a, 'v> Walk<'a, 'v> {
    /// Visits each span once.
    pub fn new(catalog: &'a Catalog, visit: Visit<'v>) -> Self {
        Self { catalog, place: Place::default(), visit, leads_on: None }
    }

    /// Visits spans under every name that an earlier save may have for them.
    pub fn search(
        catalog: &'a Catalog,
        leads_on: &'v dyn Fn(&Place) -> bool,
        visit: Visit<'v>,
    ) -> Self {
        Self { leads_on: Some(leads_on), ..Self::new(catalog, visit) }
    }

    pub fn definition(&mut self, table: usize, row: usize) {
        if let Some(fields) = self.catalog.raw_table(table).record(row) {
            self.record(fields);
        }
    }

    /// Walks an entity of a level, with the fields that it inherits.
    pub fn object(&mut self, level: Level<'a>, ordinal: u32) {
        let model = self.catalog.model();
        for (group, row) in level.groups().filter_map(|group| Some((group, group.row_of(ordinal)?)))
        {
            for column in group.columns.iter() {
                let record = &model.components()[column.component()].record;
                if record.can_hold(Leaf::SPAN) {
                    let mut bytes = vec![0; record.size];
                    level.read_row(column, row, &mut bytes);
                    let fields = RecordView::new(model, record, &bytes);
                    self.member(&record.name, |walk| walk.record(fields));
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

    fn record(&mut self, fields: RecordView<'a, '_>) {
        for (field, value) in fields.iter().filter(|(field, _)| field.shape.can_hold(Leaf::SPAN)) {
            self.member(&field.name, |walk| walk.value(value));
        }
    }

    fn value(&mut self, value: View<'a, '_>) {
        match value.contents() {
            Contents::Scalar(_) | Contents::Optional(None) | Contents::Invalid => {}
            Contents::Reference(reference) => {
                if let Target::Span(ty) = reference.target {
                    self.span(ty, reference.span());
                }
            }
            Contents::Record(fields) => self.record(fields),
            Contents::Variant(_, fields) => {
                for id in self.ids(&fields.record.name) {
                    let step = [format_args!(""), format_args!("({id})")];
                    self.inside(step, |walk| walk.record(fields));
                }
            }
            Contents::Items(items) => self.items(items),
            Contents::Optional(Some(inner)) => self.value(inner),
        }
    }

    fn span(&mut self, ty: SpanType, span: Span) {
        (self.visit)(&self.place, span, ty);
        let catalog = self.catalog;
        if !catalog.model().item(ty).can_hold(Leaf::SPAN) {
            return;
        }
        let items = catalog.views(ty, span);
        match ty.sort {
            SpanSort::Text => {}
            SpanSort::Boxed => items.for_each(|item| self.value(item)),
            SpanSort::List => self.items(items),
            SpanSort::Map => {
                for (key, item) in catalog.keys(ty, span).map(quoted).zip(items) {
                    self.inside([format_args!("[{key}]"); 2], |walk| walk.value(item));
                }
            }
        }
    }

    fn items(&mut self, items: Items<'a, '_>) {
        let ids = Vec::from_iter(items.clone().map(|item| self.id_of(item)));
        let mut counts = BTreeMap::<_, usize>::new();
        ids.iter().flatten().for_each(|id| *counts.entry(id).or_default() += 1);
        for (index, (item, id)) in items.zip(&ids).enumerate() {
            let id = id.as_ref().filter(|id| counts[id] == 1);
            let position = format_args!("[{index}]");
            if let Some(id) = id {
                self.inside([position, format_args!("[id={id}]")], |walk| walk.value(item));
            }
            if id.is_none() || self.leads_on.is_some() {
                self.inside([position, format_args!("{ANY_ITEM}")], |walk| walk.value(item));
            }
        }
    }

    /// The value of an item's field `id`, if that is text, an integer, a choice or a UUID.
    fn id_of(&self, item: View<'_, '_>) -> Option<String> {
        let (_, id) = item.fields()?.iter().find(|(field, _)| field.name.answers_to("id"))?;
        if id.shape.can_hold(Leaf::TEXT) {
            return str::from_utf8(self.catalog.items(id.reference()?.span())).ok().map(quoted);
        }
        id.shape.scalar()?.spell_id(id.bytes(), quoted)
    }
}

/// Doubling its quotes keeps a key from ending early, in a way that no version of Rust changes.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}
