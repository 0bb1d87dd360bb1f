//! A query as an iterator.
#![allow(unsafe_code)]

use super::fetch::Fetch;
use super::runs::{OpenRun, Runs};
use crate::determinism::simd::rarely;

/// A query, a row at a time.
pub struct Iter<'a, Q: Fetch> {
    runs: Runs<'a, Q>,
    current: OpenRun<'a, Q>,
}

impl<'a, Q: Fetch> Iter<'a, Q> {
    #[inline(always)]
    pub(super) fn new(runs: Runs<'a, Q>) -> Self {
        Self { current: runs.nothing(), runs }
    }
}

impl<'a, Q: Fetch> Iterator for Iter<'a, Q> {
    type Item = Q::Item<'a>;

    // Always inlined, or two loops over one type of query would share a call for each row.
    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        while !self.current.has_next() {
            rarely();
            self.current = self.runs.next()?.open();
            if !Q::SPARSE {
                break;
            }
        }
        // SAFETY: a row is left, since a dense run always has one.
        Some(unsafe { self.current.take_next() })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.current.least_left(), None)
    }

    /// A loop for each table, which the compiler can vectorise. `count`, `sum`, `for_each` and most adapters use it.
    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut state: B, mut visit: F) -> B {
        loop {
            state = self.current.fold(state, &mut visit);
            let Some(run) = self.runs.next() else { return state };
            self.current = run.open();
        }
    }
}
