//! Completes rows that are stored already: gives runtime components their defaults, runs each kind's
//! recipe, and refuses an entity that is left with a reference that nobody chose.
#![allow(unsafe_code)]

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use super::rows::Columns;
use super::store::{Column, Registry, Store};
use crate::catalog::kind::{FieldVisitor, Kind};
use crate::catalog::{Blank, Catalog, StartingValues};
use crate::determinism::parallel::{self, Executor};
use crate::determinism::simd::Simd;
use crate::fault::Fault;
use crate::model::Model;
use crate::schema::plain::{Component, Entity};

/// Why an entity could not be completed.
#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    /// Its recipe returned this.
    Recipe(Fault),
    /// A field has no value to start with.
    Unset {
        /// The component.
        component: usize,
        /// Its field.
        field: usize,
        /// Why it has none, and what would give it one.
        cause: &'static str,
    },
}

impl Refusal {
    pub(super) const NOTHING_TO_NAME: &str = "the content has nothing that it could name";
    const NOT_CHOSEN: &str = "nothing says what it names; give it a default, make it optional, or set it in the kind's recipe";

    /// As a tick reports it, for an entity of this kind.
    pub(super) fn fault(self, model: &Model, kind: usize) -> Fault {
        match self {
            Self::Recipe(fault) => fault,
            Self::Unset { .. } => Fault::Unset(model.native_kind_id(kind)),
        }
    }
}

/// A row, and why it was refused.
type Refused = (usize, Refusal);
type Run = unsafe fn(Simd, &[Column], Range<usize>, &Catalog) -> Result<(), Refused>;
/// Says which fields hold their starting values, given a component and a field of it.
type IsFresh<'a> = &'a (dyn Fn(usize, usize) -> bool + Sync);

/// The blanks of one table's runtime components.
#[derive(Clone, Copy)]
struct Blanks<'a> {
    columns: &'a [Column],
    values: &'a StartingValues,
    model: &'a Model,
    is_fresh: IsFresh<'a>,
}

impl<'a> Blanks<'a> {
    /// Each with the position of its column.
    fn iter(self) -> impl Iterator<Item = (usize, &'a Blank)> {
        let components = self.columns.iter().map(|column| column.component).enumerate();
        let runtime = components.filter(move |&(_, at)| self.model.components()[at].runtime);
        runtime.flat_map(move |(position, component)| {
            let blanks = self.values.get(component).blanks.iter();
            blanks
                .filter(move |blank| (self.is_fresh)(component, blank.field))
                .map(move |blank| (position, blank))
        })
    }

    fn refusal(self, (position, blank): (usize, &Blank)) -> Refusal {
        let cause = if blank.is_hopeless { Refusal::NOTHING_TO_NAME } else { Refusal::NOT_CHOSEN };
        Refusal::Unset { component: self.columns[position].component, field: blank.field, cause }
    }
}

/// A kind's recipe, with its type put aside.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub(super) kind: fn(&Model) -> usize,
    run: Run,
    run_checked: unsafe fn(Blanks<'_>, usize, &Catalog) -> Result<(), Refusal>,
}

impl Recipe {
    /// That of `K`, if it has one.
    pub fn of<K: Kind>() -> Option<Self> {
        K::RECIPE.map(|_| Self {
            kind: Model::kind_of::<K>,
            run: complete_rows::<K>,
            run_checked: complete_checked::<K>,
        })
    }
}

/// # Safety
/// As for `copy_row`, for each of the rows.
unsafe fn complete_rows<K: Kind>(
    simd: Simd,
    columns: &[Column],
    rows: Range<usize>,
    catalog: &Catalog,
) -> Result<(), Refused> {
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
                recipe(&mut components, catalog).map_err(|fault| (row, Refusal::Recipe(fault)))?;
                // SAFETY: as above.
                unsafe { columns.copy_row::<K, true>(&mut components, row) };
            }
            Ok(())
        },
    )
}

/// Completes one row, and checks that the recipe has set each blank.
///
/// A blank that comes out as zero was either left alone or set to the first of its sort. A recipe has no
/// effects, so it is run again on a copy whose blanks are 1, and one that stays 1 was left alone.
///
/// # Safety
/// As for `copy_row`.
unsafe fn complete_checked<K: Kind>(
    blanks: Blanks<'_>,
    row: usize,
    catalog: &Catalog,
) -> Result<(), Refusal> {
    let Some(recipe) = K::RECIPE else { return Ok(()) };
    let columns = Columns::new(blanks.columns);
    // SAFETY: a kind is made of plain data, for which zeros are valid.
    let mut trial: K = unsafe { std::mem::zeroed() };
    // SAFETY: the caller's promise.
    unsafe { columns.copy_row::<K, false>(&mut trial, row) };
    let mut completed = trial;
    recipe(&mut completed, catalog).map_err(Refusal::Recipe)?;

    let holds = |components: &mut K, blank, number| {
        with_blank(components, blank, |bytes| {
            bytes[0] == number && bytes[1..].iter().all(|&byte| byte == 0)
        })
    };
    if let Some(first) = blanks.iter().find(|&blank| holds(&mut completed, blank, 0)) {
        for blank in blanks.iter() {
            with_blank(&mut trial, blank, |bytes| bytes[0] = 1);
        }
        // The content may have no second row, and then a recipe that reads a blank panics.
        if catch_unwind(AssertUnwindSafe(|| recipe(&mut trial, catalog))).is_err() {
            return Err(blanks.refusal(first));
        }
        let is_left = |&blank: &_| holds(&mut completed, blank, 0) && holds(&mut trial, blank, 1);
        blanks.iter().find(is_left).map_or(Ok(()), |blank| Err(blanks.refusal(blank)))?;
    }
    // SAFETY: the caller's promise.
    unsafe { columns.copy_row::<K, true>(&mut completed, row) };
    Ok(())
}

/// Lends the bytes of a blank. They may be written only while they are those of the starting value, where any number is valid.
fn with_blank<K: Kind, R: Default>(
    components: &mut K,
    (position, blank): (usize, &Blank),
    lend: impl FnMut(&mut [u8]) -> R,
) -> R {
    struct Lender<'a, F, R> {
        position: usize,
        blank: &'a Blank,
        lend: F,
        result: R,
    }

    impl<F: FnMut(&mut [u8]) -> R, R> FieldVisitor for Lender<'_, F, R> {
        fn field<T: Component>(&mut self, position: usize, value: &mut T) {
            if position == self.position {
                let start = std::ptr::from_mut(value).cast::<u8>();
                // SAFETY: a component has no padding, and only a reference is written, which any bits are a value of.
                let bytes = unsafe { std::slice::from_raw_parts_mut(start, size_of::<T>()) };
                self.result = (self.lend)(&mut bytes[self.blank.bytes.clone()]);
            }
        }
    }
    let mut lender = Lender { position, blank, lend, result: R::default() };
    components.visit(&mut lender);
    lender.result
}

impl Registry {
    /// Gives the runtime components of some rows, which are zeros, their defaults, and then completes the rows.
    ///
    /// # Safety
    /// The rows are within capacity, and nothing borrows them.
    pub(super) unsafe fn start(
        &self,
        table: usize,
        rows: Range<usize>,
        catalog: &Catalog,
    ) -> Result<(), Refused> {
        let is_runtime = |column: &&Column| self.model.components()[column.component].runtime;
        for column in self.tables[table].columns.iter().filter(is_runtime) {
            let value = self.starting_values.get(column.component);
            if let Some((field, cause)) = value.flaw.filter(|_| !rows.is_empty()) {
                let component = column.component;
                return Err((rows.start, Refusal::Unset { component, field, cause }));
            }
            if !value.bytes.is_empty() {
                // SAFETY: the caller's promise, and a starting value is a value of its component.
                value.fill(unsafe { column.spare_rows(rows.clone()) });
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.complete(table, rows, &|_, _| true, catalog) }
    }

    /// Runs a table's recipe on each of `rows`, and stops at one that is refused.
    ///
    /// # Safety
    /// The rows are within capacity, and nothing borrows them. Each field that `is_fresh` has its starting value.
    unsafe fn complete(
        &self,
        table: usize,
        mut rows: Range<usize>,
        is_fresh: IsFresh<'_>,
        catalog: &Catalog,
    ) -> Result<(), Refused> {
        let recipe = self.tables[table].recipe;
        let columns = &self.tables[table].columns;
        let blanks =
            Blanks { columns, values: &self.starting_values, model: &self.model, is_fresh };
        // With nothing to name, the recipe is not run, since reading the blank would panic.
        let unset = blanks.iter().find(|(_, blank)| blank.is_hopeless || recipe.is_none());
        if let Some(blank) = unset.filter(|_| !rows.is_empty()) {
            return Err((rows.start, blanks.refusal(blank)));
        }
        let Some(recipe) = recipe else { return Ok(()) };
        if blanks.iter().next().is_none() {
            // SAFETY: a table is given only its own kind's recipe; the rest is the caller's promise.
            return unsafe { (recipe.run)(self.simd, columns, rows, catalog) };
        }
        rows.try_for_each(|row| {
            // SAFETY: as above.
            unsafe { (recipe.run_checked)(blanks, row, catalog) }.map_err(|refusal| (row, refusal))
        })
    }
}

impl Store {
    /// Whether [`start`](Self::start) has anything to do for a kind.
    pub fn needs_starting(&self, kind: usize) -> bool {
        let Registry { tables, model, starting_values, .. } = &self.registry;
        let needs_it = |column: &Column| {
            let value = starting_values.get(column.component);
            model.components()[column.component].runtime
                && (!value.bytes.is_empty() || !value.blanks.is_empty() || value.flaw.is_some())
        };
        tables[kind].recipe.is_some() || tables[kind].columns.iter().any(needs_it)
    }

    /// Completes some rows that have just been loaded, in order. A long run is shared between threads, which
    /// a recipe, having no effects, cannot tell. On failure, gives the first entity that was refused.
    pub fn start(
        &mut self,
        kind: usize,
        rows: Range<usize>,
        catalog: &Catalog,
        executor: &dyn Executor,
    ) -> Result<(), (Entity, Refusal)> {
        const CHUNK: usize = 8192;
        let table = &self.registry.tables[kind];
        let first_refused = Mutex::new(None);
        assert!(rows.end <= table.len);
        let chunks = rows.clone().step_by(CHUNK).map(|start| start..rows.end.min(start + CHUNK));
        let bytes = rows.len() * table.columns.iter().map(|column| column.size).sum::<usize>();
        parallel::each(executor, bytes, chunks, |rows| {
            // SAFETY: the rows are committed and this task's alone, and the store is borrowed exclusively.
            let started = unsafe { self.registry.start(kind, rows, catalog) };
            if let (Err(refused), Ok(mut first)) = (started, first_refused.lock()) {
                *first = first.iter().copied().chain([refused]).min_by_key(|&(row, _)| row);
            }
        });
        let Ok(Some((row, refusal))) = first_refused.into_inner() else { return Ok(()) };
        let slot = table.slots[row];
        Err((Entity { slot, generation: self.registry.slots[slot as usize].generation }, refusal))
    }

    /// Runs the recipe of an entity from a save. Each field that `is_new` has been left as zeros, or has its default.
    pub(crate) fn complete(
        &mut self,
        kind: usize,
        row: usize,
        is_new: IsFresh<'_>,
        catalog: &Catalog,
    ) -> Result<(), Fault> {
        assert!(row < self.registry.tables[kind].len);
        // SAFETY: the row is committed, the store is borrowed exclusively, and a field with a blank has no default.
        let completed = unsafe { self.registry.complete(kind, row..row + 1, is_new, catalog) };
        completed.map_err(|(_, refusal)| refusal.fault(&self.registry.model, kind))
    }
}
