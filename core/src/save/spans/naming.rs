//! Copies each span that a save points to, and finds where content has it.

use std::collections::{BTreeMap, BTreeSet};

use super::{Place, Walk};
use crate::model::{Leaf, Target, Writer};
use crate::save::format::{Origin, Owner, SavedCopy, SavedSpan};
use crate::save::{SaveError, Saver};
use crate::schema::plain::{Entity, LevelId, Span};

fn foreign() -> SaveError {
    SaveError::incompatible("a text or a list", "it came from another revision")
}

/// A definition's table and row, or an entity's level and ordinal.
#[derive(Clone, Copy)]
enum Holder {
    Definition(usize, usize),
    Object(LevelId, u32),
}

impl Saver<'_> {
    pub(in crate::save) fn save_spans(&mut self) -> Result<Vec<SavedSpan>, SaveError> {
        let copies = self.copy_spans()?;
        let mut places = self.find_places();
        let spans = self.spans.in_order().to_vec().into_iter().zip(copies).map(|(span, copy)| {
            let origin = match places.remove(&span) {
                Some((holder, path, route)) => {
                    Origin::Content { owner: self.owner(holder), path, route }
                }
                None => {
                    let place = self.catalog.slot_of(span).or(self.catalog.place_of_default(span));
                    let (pool, slot) = place.ok_or_else(foreign)?;
                    Origin::Copy { pool, slot }
                }
            };
            Ok(SavedSpan { origin, copy: Some(copy) })
        });
        spans.collect()
    }

    /// Copies every numbered span. Those inside a list are numbered as it is copied, and so are copied in their turn.
    pub(in crate::save) fn copy_spans(&mut self) -> Result<Vec<SavedCopy>, SaveError> {
        let catalog = self.catalog;
        let model = self.catalog.model();
        let mut copies = Vec::new();
        while let Some(&span) = self.spans.in_order().get(copies.len()) {
            let (pool, items) = catalog.span(span).ok_or_else(foreign)?;
            let item = &model.pools()[pool].item;
            let mut items = items.to_vec();
            let level = catalog.level_of(span);
            if item.can_hold(Leaf::REFERENCE) {
                for mut value in Writer::each(model, item, &mut items) {
                    value.rewrite(Leaf::REFERENCE, |from, to| {
                        match from.target == Target::Entity {
                            true => self.name_shared_link(level, from.entity(), to),
                            false => self.name(from, to),
                        }
                    });
                }
            }
            let keys = self.maps.get(&span).into_iter().flat_map(|&ty| catalog.keys(ty, span));
            copies.push(SavedCopy { items, keys: keys.map(String::from).collect() });
        }
        Ok(copies)
    }

    /// A link in a list is an entity's place in its level, which every copy of that level shares.
    fn name_shared_link(&mut self, level: Option<LevelId>, link: Entity, mut to: Writer<'_, '_>) {
        match level.filter(|_| link.generation != 0) {
            Some(level) => to.set_far_link(self.level_with_ids(level), link.slot),
            None => to.clear(),
        }
    }

    /// Searches each table and level that a span lies in. A route that is the same as its path is left empty.
    fn find_places(&self) -> BTreeMap<Span, (Holder, String, String)> {
        let catalog = self.catalog;
        let tables = self.catalog.model().tables().len();
        let source_of = |span: &Span| (span.source >> catalog.model().pool_bits()) as usize;
        let mut found = BTreeMap::new();
        for source in BTreeSet::from_iter(self.spans.in_order().iter().map(source_of)) {
            let level = source.checked_sub(tables);
            let level = level.and_then(|level| catalog.approved_level(LevelId(level as u32)));
            let rows = if source < tables {
                catalog.raw_table(source).len()
            } else {
                level.map_or(0, |level| level.entity_count())
            };
            for row in 0..rows {
                let holder = level.map_or(Holder::Definition(source, row), |level| {
                    Holder::Object(level.id(), row as u32)
                });
                let mut note = |Place { path, route }: &Place, span: Span, _| {
                    if self.spans.contains(span) && source_of(&span) == source {
                        let route = if route == path { String::new() } else { route.clone() };
                        found.insert(span, (holder, path.clone(), route));
                    }
                };
                match level {
                    Some(level) => Walk::new(catalog, &mut note).object(level, row as u32),
                    None => Walk::new(catalog, &mut note).definition(source, row),
                }
            }
        }
        found
    }

    fn owner(&mut self, holder: Holder) -> Owner {
        match holder {
            Holder::Definition(table, row) => {
                Owner::Definition { key: self.keys.number((table, row)) }
            }
            Holder::Object(level, object) => {
                Owner::Object { level: self.level_with_ids(level), object }
            }
        }
    }
}
