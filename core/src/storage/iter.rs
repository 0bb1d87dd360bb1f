//! A query as an iterator.

use super::fetch::Fetch;
use super::runs::{OpenRun, Run, Runs};

/// A query, a row at a time.
pub struct Iter<'a, Q: Fetch> {
    runs: Runs<'a, Q>,
    /// `None` once there are no more rows.
    current: Option<OpenRun<'a, Q>>,
}

impl<'a, Q: Fetch> Iter<'a, Q> {
    #[inline(always)]
    pub(super) fn new(mut runs: Runs<'a, Q>) -> Self {
        Self { current: runs.next().map(Run::open), runs }
    }
}

impl<'a, Q: Fetch> Iterator for Iter<'a, Q> {
    type Item = Q::Item<'a>;

    // Always inlined, or two loops over one type of query would share a call for each row.
    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(item) = self.current.as_mut()?.next() {
                return Some(item);
            }
            self.current = self.runs.next().map(Run::open);
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.current.as_ref().map_or(0, OpenRun::least_left), None)
    }

    /// A loop for each table, which the compiler can vectorise. `count`, `sum`, `for_each` and most adapters use it.
    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut state: B, mut visit: F) -> B {
        while let Some(run) = self.current {
            state = run.fold(state, &mut visit);
            self.current = self.runs.next().map(Run::open);
        }
        state
    }
}
