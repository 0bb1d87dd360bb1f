//! The assets that a level needs. They are found at load and not stored, so that they follow the
//! definitions of the revision that it is loaded from.

use std::ops::Range;

use super::{Catalog, Level, StartingValues};
use crate::fault::OutOfMemory;
use crate::memory::budget::Budget;
use crate::memory::{try_collect, try_push, try_vec};
use crate::model::{Form, Shape, unsigned};
use crate::schema::plain::Asset;

/// Following one value costs about as much as copying this many bytes.
const VALUE_COST: usize = 64;

fn may_lead_to_assets(form: &Form) -> bool {
    form.pool().is_some() || matches!(form, Form::Asset { .. } | Form::Definition { .. })
}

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
    fn follow(&mut self, shape: &Shape, bytes: &[u8]) {
        self.catalog.follow(shape, bytes, may_lead_to_assets, &mut |form, bytes| match *form {
            Form::Asset { .. } => self.assets[unsigned(bytes) as usize] = true,
            Form::Definition { table } => {
                let row = unsigned(bytes) as usize;
                if !std::mem::replace(&mut self.met[table][row], true) {
                    self.failure = self.failure.and(try_push(&mut self.open, (table, row)));
                }
            }
            _ => {}
        });
    }
}

impl Level<'_> {
    /// The assets in its `preload` list and those that its entities or the defaults of runtime components name,
    /// through definitions too, in order.
    #[doc(hidden)]
    pub async fn reached_assets(self, budget: &mut Budget<'_>) -> Result<Vec<Asset>, OutOfMemory> {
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

        for column in self.groups().flat_map(|group| group.columns.iter()) {
            let record = &model.components()[column.component()].record;
            for (index, field) in record.fields.iter().enumerate() {
                if !model.can_hold(&field.shape, may_lead_to_assets) {
                    continue;
                }
                let follow = |rows: Range<usize>| {
                    let mut last = None;
                    for row in rows.filter(|&row| !column.is_inherited(row, index)) {
                        let bytes = &column.rows[row * record.size..][field.range()];
                        // Neighbours mostly name the same thing.
                        if last.replace(bytes) != Some(bytes) {
                            search.follow(&field.shape, bytes);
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
            let mut bytes = &value.bytes[..];
            model.record_references(&component.record, &mut bytes, 0, &mut |shape, bytes, at| {
                if value.blanks.binary_search_by_key(&at, |blank| blank.bytes.start).is_err() {
                    search.follow(shape, &bytes[at..][..shape.size]);
                }
            });
        }
        while let Some((table, row)) = search.open.pop() {
            let table = catalog.raw_table(table);
            let record = &table.model.record;
            let bytes = table.row(row).unwrap_or_default();
            budget.spend(VALUE_COST * record.fields.len()).await;
            record
                .fields
                .iter()
                .for_each(|field| search.follow(&field.shape, &bytes[field.range()]));
        }
        search.failure?;
        let mut reached = try_vec(search.assets.iter().filter(|&&reached| reached).count())?;
        reached.extend(
            catalog.assets().map(|info| info.asset()).filter(|id| search.assets[id.index()]),
        );
        Ok(reached)
    }
}
