//! Runs a job for each of some items in parallel, with the same faults as if they ran in order.

use precast_core::determinism::float_mode::StandardFloats;
use rayon::prelude::*;

use crate::diagnostics::{Expansion, Faults, Gauge};

/// Does `work` on each item in parallel, and merges the faults in the items' order.
pub(super) fn in_parallel<T: Sync, R: Send>(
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
pub(super) fn expand_in_parallel<T: Sync, R: Send>(
    items: &[T],
    (gauge, expansion): (&Gauge, &Expansion),
    faults: &mut Faults,
    step: impl Fn() + Sync,
    work: impl Fn(usize, &T, &mut Faults) -> R + Sync,
) -> Vec<R> {
    let before = expansion.checkpoint();
    let is_blame_settled = items.len() < 2 || expansion.is_over();
    let mut found = faults.fork();
    let results = in_parallel(items, gauge, &mut found, |index, item, faults| {
        let result = work(index, item, faults);
        step();
        result
    });
    if is_blame_settled || !expansion.is_over() {
        faults.merge(found);
        return results;
    }
    // Which item passed the limit depended on the threads, so the work is done again in order.
    drop(results);
    expansion.roll_back(before);
    items.iter().enumerate().map(|(index, item)| work(index, item, faults)).collect()
}
