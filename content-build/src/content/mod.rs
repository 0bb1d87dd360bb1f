//! Each sort of file in a content root.
//!
//! Compiling has two passes. The first learns every name and sorts each scope. The second
//! decodes records in that order, straight into their final place, so references of any
//! direction resolve at once and the order of files and records leaves no trace.

mod assemble;
mod assembled;
pub(crate) mod assets;
mod defaults;
pub(crate) mod definitions;
mod inputs;
mod layer;
pub(crate) mod level;
pub(crate) mod project;
mod renames;
mod review;
pub(crate) mod schema;

pub(crate) use assemble::{Purpose, assemble};
pub(crate) use assembled::Assembled;
pub(crate) use defaults::patterns;
pub(crate) use inputs::{Inputs, Progress};
use precast_core::determinism::float_mode::StandardFloats;
use precast_core::pack::TooLarge;
use rayon::prelude::*;

use crate::diagnostics::{Code, Fault, Faults};
use crate::expansion::Expansion;
use crate::limits::Gauge;
use crate::text::Place;

/// Does `work` on each item in parallel, and merges the faults in the items' order.
fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    gauge: &Gauge,
    faults: &mut Faults,
    work: impl Fn(usize, &T, &mut Faults) -> R + Sync,
) -> Vec<R> {
    let one = |(index, item)| {
        let _mode = StandardFloats::enter();
        let mut own = Faults::new(gauge);
        (work(index, item, &mut own), own)
    };
    let done: Vec<_> = if items.len() > 1 {
        items.par_iter().enumerate().map(one).collect()
    } else {
        items.iter().enumerate().map(one).collect()
    };
    let merge = |(result, own)| {
        faults.merge(own);
        result
    };
    done.into_iter().map(merge).collect()
}

/// As `in_parallel`, for work that counts against `expansion`. `step` is called once for each item.
fn expand_in_parallel<T: Sync, R: Send>(
    items: &[T],
    (gauge, expansion): (&Gauge, &Expansion),
    faults: &mut Faults,
    step: impl Fn() + Sync,
    work: impl Fn(usize, &T, &mut Faults) -> R + Sync,
) -> Vec<R> {
    let before = expansion.checkpoint();
    let is_blame_settled = items.len() < 2 || expansion.is_over();
    let mut found = faults.sibling();
    let results = in_parallel(items, gauge, &mut found, |index, item, faults| {
        let result = work(index, item, faults);
        step();
        result
    });
    if is_blame_settled || !expansion.is_over() {
        faults.merge(found);
        return results;
    }
    // Which item passed the limit was a race, so the work is done again in order.
    drop(results);
    expansion.roll_back(before);
    items.iter().enumerate().map(|(index, item)| work(index, item, faults)).collect()
}

/// Reports a blob that is too large to write.
fn seal<T>(
    sealed: Result<T, TooLarge>,
    what: &str,
    place: &Place,
    faults: &mut Faults,
) -> Option<T> {
    sealed
        .inspect_err(|why| {
            faults.error(|| {
                Fault::new(Code::Limit, place.clone(), format!("{what} is too large: {why}"))
            })
        })
        .ok()
}
