//! Completes rows that are stored already: gives runtime components their defaults, runs each kind's
//! recipe, and refuses an entity that is left with a reference that nobody chose.
#![allow(unsafe_code)]

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::column::Column;
use super::rows::{Columns, read_kind, write_kind};
use crate::catalog::kind::{FieldVisitor, Kind};
use crate::catalog::{Blank, Catalog, StartingValues};
use crate::determinism::simd::Simd;
use crate::fault::Fault;
use crate::model::Model;
use crate::schema::plain::Component;

/// Why an entity could not be completed.
#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    /// Its recipe returned this.
    Recipe(Fault),
    /// A field has no value to start with.
    Unset {
        /// The component.
        component: usize,
        /// The field.
        field: usize,
        /// Why the field has no value, and what would give it one.
        cause: &'static str,
    },
}

impl Refusal {
    pub(super) const NOTHING_TO_NAME: &str = "the content has nothing that it could name";
    const NOT_CHOSEN: &str = "nothing says what it names; give it a default, make it optional, or set it in the kind's recipe";

    /// The fault that a tick reports, for an entity of this kind.
    pub(super) fn fault(self, model: &Model, kind: usize) -> Fault {
        match self {
            Self::Recipe(fault) => fault,
            Self::Unset { .. } => Fault::Unset(model.native_kind_id(kind)),
        }
    }
}

/// A row, and why it was refused.
pub(super) type Refused = (usize, Refusal);
type Run = unsafe fn(Simd, &[Column], Range<usize>, &Catalog) -> Result<(), Refused>;
/// Says which fields hold their starting values, given a component and a field of it.
pub(super) type IsFresh<'a> = &'a (dyn Fn(usize, usize) -> bool + Sync);

/// The blanks of one table's runtime components: references that have no default, which a recipe must set.
#[derive(Clone, Copy)]
pub(super) struct Blanks<'a> {
    pub columns: &'a [Column],
    pub values: &'a StartingValues,
    pub model: &'a Model,
    pub is_fresh: IsFresh<'a>,
}

impl<'a> Blanks<'a> {
    /// Each blank, with the position of its column.
    pub fn iter(self) -> impl Iterator<Item = (usize, &'a Blank)> {
        let components = self.columns.iter().map(|column| column.component).enumerate();
        let runtime = components.filter(move |&(_, at)| self.model.components()[at].runtime);
        runtime.flat_map(move |(position, component)| {
            let blanks = self.values.get(component).blanks.iter();
            blanks
                .filter(move |blank| (self.is_fresh)(component, blank.field))
                .map(move |blank| (position, blank))
        })
    }

    pub fn refusal(self, (position, blank): (usize, &Blank)) -> Refusal {
        let cause =
            if blank.has_no_target { Refusal::NOTHING_TO_NAME } else { Refusal::NOT_CHOSEN };
        Refusal::Unset { component: self.columns[position].component, field: blank.field, cause }
    }
}

/// A kind's recipe, with the kind's type erased.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub(super) kind: fn(&Model) -> usize,
    pub(super) run: Run,
    pub(super) run_checked: unsafe fn(Blanks<'_>, usize, &Catalog) -> Result<(), Refusal>,
    /// Runs it on values of the kind's components, which lie end to end.
    pub(super) run_on_bytes: unsafe fn(&mut [u8], &Catalog) -> Result<(), Fault>,
}

impl Recipe {
    /// The recipe of `K`, if it has one.
    pub fn of<K: Kind>() -> Option<Self> {
        // A constant condition, so that a kind with no recipe does not have these functions compiled for it.
        if const { K::RECIPE.is_none() } {
            return None;
        }
        Some(Self {
            kind: Model::kind_of::<K>,
            run: complete_rows::<K>,
            run_checked: complete_checked::<K>,
            run_on_bytes: |bytes, catalog| {
                // SAFETY: the caller passes values of `K`'s components.
                let mut components = unsafe { read_kind::<K>(bytes) };
                K::RECIPE.map_or(Ok(()), |recipe| recipe(&mut components, catalog))?;
                write_kind(components, bytes);
                Ok(())
            },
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
        // The trial sets each blank to index 1. If the content has no such row, a recipe that reads one panics.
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

/// Passes the bytes of a blank to `visit`. It may write them only while they hold the starting value, where any
/// number is valid.
fn with_blank<K: Kind, R: Default>(
    components: &mut K,
    (position, blank): (usize, &Blank),
    visit: impl FnMut(&mut [u8]) -> R,
) -> R {
    struct BlankVisitor<'a, F, R> {
        position: usize,
        blank: &'a Blank,
        visit: F,
        result: R,
    }

    impl<F: FnMut(&mut [u8]) -> R, R> FieldVisitor for BlankVisitor<'_, F, R> {
        fn field<T: Component>(&mut self, position: usize, value: &mut T) {
            if position == self.position {
                let start = std::ptr::from_mut(value).cast::<u8>();
                // SAFETY: a component has no padding, and only a reference is written, which any bits are a value of.
                let bytes = unsafe { std::slice::from_raw_parts_mut(start, size_of::<T>()) };
                self.result = (self.visit)(&mut bytes[self.blank.bytes.clone()]);
            }
        }
    }
    let mut visitor = BlankVisitor { position, blank, visit, result: R::default() };
    components.visit(&mut visitor);
    visitor.result
}
