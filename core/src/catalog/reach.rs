//! The assets that a level needs. They are found at load and not stored, so that they follow the
//! definitions of the revision that it is loaded from.

use std::ops::Range;

use super::{Catalog, Level, StartingValues};
use crate::fault::OutOfMemory;
use crate::memory::budget::Budget;
use crate::memory::{try_collect, try_push, try_vec};
use crate::model::{Leaf, RecordView, Target, View};
use crate::schema::plain::Asset;

/// Following one value costs about as much as copying this many bytes.
const VALUE_COST: usize = 64;

/// What an asset can be reached through, besides lists.
const WANTED: Leaf = Leaf::ASSET.union(Leaf::DEFINITION);

struct Search<'a> {
    catalog: &'a Catalog,
    assets: Vec<bool>,
    /// For each table, the rows that have been met.
    met: Vec<Vec<bool>>,
    /// The table and row of each that has been met and not followed.
    open: Vec<(usize, usize)>,
    failure: Result<(), OutOfMemory>,
}

impl Search<'_> {
    fn follow(&mut self, value: View<'_, '_>) {
        self.catalog.follow(value, WANTED, &mut |reference| {
            let index = reference.index();
            let Target::Definition { table } = reference.target else {
                return self.assets[index] = true;
            };
            if !std::mem::replace(&mut self.met[table][index], true) {
                self.failure = self.failure.and(try_push(&mut self.open, (table, index)));
            }
        });
    }
}

impl Level<'_> {
    /// The assets in its `preload` list and those that its entities, the defaults of runtime components or the
    /// records of some `tables` name, through definitions too, in order.
    #[doc(hidden)]
    pub async fn reached_assets(
        self,
        tables: &[&str],
        budget: &mut Budget<'_>,
    ) -> Result<Vec<Asset>, OutOfMemory> {
        let catalog = self.catalog;
        let model = &*self.catalog.model;
        if catalog.assets().len() == 0 {
            return Ok(Vec::new());
        }
        let unset = |len| try_collect(std::iter::repeat_n(false, len));
        let mut met = try_vec(model.tables().len())?;
        for table in 0..model.tables().len() {
            met.push(unset(catalog.raw_table(table).len())?);
        }
        let assets = unset(catalog.assets().len())?;
        let mut search = Search { catalog, assets, met, open: Vec::new(), failure: Ok(()) };
        self.preload().for_each(|asset| search.assets[asset.index()] = true);

        for table in tables.iter().filter_map(|id| model.table(id)) {
            search.met[table].fill(true);
            (0..search.met[table].len())
                .try_for_each(|row| try_push(&mut search.open, (table, row)))?;
        }
        for column in self.groups().flat_map(|group| group.columns.iter()) {
            let record = &model.components()[column.component()].record;
            for (index, field) in record.fields.iter().enumerate() {
                if !field.shape.can_hold(WANTED | Leaf::CONTAINER) {
                    continue;
                }
                let follow = |rows: Range<usize>| {
                    let mut last = None;
                    for row in rows.filter(|&row| !column.is_inherited(row, index)) {
                        let value = column.record(model, row).field(field);
                        // Neighbours mostly name the same thing.
                        if last.replace(value.bytes()) != Some(value.bytes()) {
                            search.follow(value);
                        }
                    }
                };
                budget.rows(column.rows.len() / record.size, VALUE_COST, follow).await;
            }
        }
        let starting_values = StartingValues::of(catalog)?;
        let runtime = model.components().iter().enumerate().filter(|(_, it)| it.runtime);
        for (index, component) in runtime {
            let value = starting_values.get(index);
            if value.bytes.is_empty() || value.flaw.is_some() {
                continue;
            }
            let fields = RecordView::new(model, &component.record, &value.bytes);
            fields.leaves(WANTED | Leaf::CONTAINER, &mut |leaf| {
                let start = leaf.range().start;
                if value.blanks.binary_search_by_key(&start, |blank| blank.bytes.start).is_err() {
                    search.follow(leaf);
                }
            });
        }
        while let Some((table, row)) = search.open.pop() {
            let Some(fields) = catalog.raw_table(table).record(row) else { continue };
            budget.spend(VALUE_COST * fields.record.fields.len()).await;
            fields.iter().for_each(|(_, value)| search.follow(value));
        }
        search.failure?;
        let mut reached = try_vec(search.assets.iter().filter(|&&reached| reached).count())?;
        let assets = catalog.assets().map(|info| info.asset());
        reached.extend(assets.filter(|id| search.assets[id.index()]));
        Ok(reached)
    }
}
