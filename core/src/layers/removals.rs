//! Finds what still names a record that a layer has removed.

use std::collections::BTreeMap;
use std::fmt;

use super::stack::{Operation, Stack};
use crate::catalog::{Catalog, Level};
use crate::model::{Leaf, Target, View};
use crate::pack::PackError;
use crate::schema::IfGone;
use crate::schema::plain::{Entity, LevelId};

/// A removed record, and the first thing found that needs it.
#[doc(hidden)]
pub struct Dangling<'a> {
    pub table: usize,
    pub row: usize,
    pub remover: &'a str,
    /// The record, as a message names it.
    record: String,
    /// What names it, as a message does.
    user: String,
}

impl fmt::Display for Dangling<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "it removes the {}, which {} still names", self.record, self.user)
    }
}

struct Search<'a> {
    catalog: &'a Catalog,
    stack: &'a Stack,
    /// The pack that removed each row for which no user has been found.
    removed: BTreeMap<(usize, usize), usize>,
    found: Vec<Dangling<'a>>,
}

impl Stack {
    /// The pack that last set a field whole, and those that changed its members since.
    fn authors(&self, table: usize, row: usize, field: usize) -> Vec<&str> {
        let mut authors = vec![self.id(0)];
        for write in &self.writes[self.writes_to(table, row as u32)] {
            if write.operation.changes(field) {
                if !matches!(write.operation, Operation::Merge { .. }) {
                    authors.clear();
                }
                authors.push(self.id(write.pack));
            }
        }
        authors
    }
}

impl<'a> Search<'a> {
    /// Notes that something names a row, if the row is removed and has no known user yet.
    fn note(&mut self, table: usize, row: usize, user: &dyn Fn() -> String) {
        let Some(pack) = self.removed.remove(&(table, row)) else { return };
        let remover = self.stack.id(pack);
        let record = self.catalog.describe(table, row);
        self.found.push(Dangling { table, row, remover, record, user: user() });
    }

    fn follow(&mut self, value: View<'_, '_>, user: &dyn Fn() -> String) {
        self.catalog.follow(value, Leaf::DEFINITION, &mut |reference| {
            let Target::Definition { table } = reference.target else { return };
            self.note(table, reference.index(), user);
        });
    }

    fn table(&mut self, table: usize) {
        let catalog = self.catalog;
        let stack = self.stack;
        let rows = self.catalog.raw_table(table);
        let fields = rows.model.record.fields.iter().enumerate();
        for (index, field) in
            fields.filter(|(_, field)| field.shape.can_hold(Leaf::DEFINITION | Leaf::CONTAINER))
        {
            for (row, record) in rows.rows().filter_map(|row| Some((row, rows.record(row)?))) {
                self.follow(record.field(field), &|| {
                    let pack = stack.authors(table, row, index).join("` with `");
                    let record = catalog.describe(table, row);
                    format!("`{}` of the {record} in `{pack}`", field.name.id)
                });
            }
        }
    }

    /// Checks the record that a table's `if_gone` names, which a save may need in place of any other.
    fn replacement(&mut self, table: usize) {
        let IfGone::Replace(key) = &self.catalog.model().schema().definitions[table].if_gone else {
            return;
        };
        let base = &self.stack.base;
        if let Some(row) = base.raw_table(table).find_printed(&key.to_key()) {
            self.note(table, row, &|| format!("the table's `if_gone` in `{}`", base.id()));
        }
    }

    fn level(&mut self, level: Level<'a>, pack: &str) {
        level.authored_fields(Leaf::DEFINITION, &mut |ordinal, field, value| {
            self.follow(value, &|| {
                let id = level.names().ok().and_then(|names| names.of(Entity::authored(ordinal)));
                let id = id.unwrap_or("?");
                format!("`{}` of the entity `{}/{id}` in `{pack}`", field.name.id, level.name())
            });
        });
    }

    /// Whether a pack's index says that its levels name a removed record.
    fn places_any(&self, pack: usize) -> bool {
        let tables = &self.stack.pack(pack).index().tables;
        let Some(layer) = self.stack.layer(pack) else {
            let mut removed = self.removed.keys();
            return removed.any(|&(table, row)| tables[table].placed.contains(row as u32));
        };
        let numbers = layer.numbers.tables.iter().zip(&layer.numbers.successors);
        tables.iter().zip(numbers).any(|(own, (rows, successor))| {
            let is_removed = |row: u32| {
                successor.is_some_and(|table| self.removed.contains_key(&(table, row as usize)))
            };
            rows.0.iter().any(|&(old, new)| own.placed.contains(old) && is_removed(new))
        })
    }
}

impl Catalog {
    /// Each removed record that is still needed. A level is read only if its pack has one that needs any.
    #[doc(hidden)]
    pub fn dangling(&self) -> Result<Vec<Dangling<'_>>, PackError> {
        let Some((stack, overlay)) = Stack::of(self).zip(self.overlay()) else {
            return Ok(Vec::new());
        };
        let by_record = stack.writes.chunk_by(|a, b| (a.table, a.row) == (b.table, b.row));
        let removed = by_record
            .filter_map(<[_]>::last)
            .filter(|write| write.operation == Operation::Remove)
            .map(|write| ((write.table, write.row as usize), write.pack));
        let mut search =
            Search { catalog: self, stack, removed: removed.collect(), found: Vec::new() };
        if search.removed.is_empty() {
            return Ok(Vec::new());
        }
        for table in 0..self.model().tables().len() {
            search.table(table);
            search.replacement(table);
        }
        let places_any = Vec::from_iter((0..=stack.layers.len()).map(|it| search.places_any(it)));
        for (level, location) in (0..).zip(&overlay.levels.by_number) {
            if places_any[location.pack] || stack.rosters.contains_key(&level) {
                search.level(self.verified_level(LevelId(level))?, stack.id(location.pack));
            }
        }
        Ok(search.found)
    }
}
