//! Runs each kind's recipe over rows that are stored already.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Mutex;

use super::rows::Columns;
use super::store::{Column, Registry, Store};
use crate::catalog::Catalog;
use crate::fault::Fault;
use crate::kind::Kind;
use crate::model::Model;
use crate::parallel::{self, Executor};
use crate::plain::Entity;
use crate::simd::Simd;

/// The row that a recipe refused, and why.
type Refusal = (usize, Fault);
type Run = unsafe fn(Simd, &[Column], Range<usize>, &Catalog) -> Result<(), Refusal>;

/// A kind's recipe, with its type put aside.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub(super) kind: fn(&Model) -> usize,
    run: Run,
}

impl Recipe {
    /// That of `K`, if it has one.
    pub fn of<K: Kind>() -> Option<Self> {
        K::RECIPE.map(|_| Self { kind: Model::kind_of::<K>, run: complete_rows::<K> })
    }
}

/// # Safety
/// As for `copy_row`, for each of the rows.
unsafe fn complete_rows<K: Kind>(
    simd: Simd,
    columns: &[Column],
    rows: Range<usize>,
    catalog: &Catalog,
) -> Result<(), Refusal> {
    simd.run(
        catalog,
        #[inline(always)]
        |catalog| {
            let Some(recipe) = K::RECIPE else { return Ok(()) };
            // SAFETY: a kind is made of plain data, for which zeros are valid.
            let mut components: K = unsafe { std::mem::zeroed() };
            let columns = Columns::new(columns);
            for row in rows {
                // SAFETY: the caller's promise.
                unsafe { columns.copy_row::<K, false>(&mut components, row) };
                recipe(&mut components, catalog).map_err(|fault| (row, fault))?;
                // SAFETY: as above.
                unsafe { columns.copy_row::<K, true>(&mut components, row) };
            }
            Ok(())
        },
    )
}

impl Registry {
    /// Runs a table's recipe on each of `rows`, and stops at one that it refuses.
    ///
    /// # Safety
    /// The rows are within capacity, and nothing borrows them.
    pub(super) unsafe fn complete(
        &self,
        table: usize,
        rows: Range<usize>,
        catalog: &Catalog,
    ) -> Result<(), Refusal> {
        let Some(recipe) = self.tables[table].recipe else { return Ok(()) };
        // SAFETY: a table is given only its own kind's recipe; the rest is the caller's promise.
        unsafe { (recipe.run)(self.simd, &self.tables[table].columns, rows, catalog) }
    }
}

impl Store {
    /// Runs a kind's recipe over some of its rows, in order. A long run is shared between threads, which
    /// a recipe, having no effects, cannot tell. On failure, gives the first entity that it refused.
    pub fn complete(
        &mut self,
        kind: usize,
        rows: Range<usize>,
        catalog: &Catalog,
        executor: &dyn Executor,
    ) -> Result<(), (Entity, Fault)> {
        const CHUNK: usize = 8192;
        let (table, first_refused) = (&self.registry.tables[kind], Mutex::new(None));
        assert!(rows.end <= table.len);
        let chunks = rows.clone().step_by(CHUNK).map(|start| start..rows.end.min(start + CHUNK));
        let bytes = rows.len() * table.columns.iter().map(|column| column.size).sum::<usize>();
        parallel::each(executor, bytes, chunks, |rows| {
            // SAFETY: the rows are committed and this task's alone, and the store is borrowed exclusively.
            let completed = unsafe { self.registry.complete(kind, rows, catalog) };
            if let (Err(refused), Ok(mut first)) = (completed, first_refused.lock()) {
                *first = first.iter().copied().chain([refused]).min_by_key(|&(row, _)| row);
            }
        });
        let Ok(Some((row, fault))) = first_refused.into_inner() else { return Ok(()) };
        let slot = table.slots[row];
        Err((Entity { slot, generation: self.registry.slots[slot as usize].generation }, fault))
    }
}
