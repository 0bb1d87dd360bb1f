//! Lets a load be written as straight code, and run a slice at a time.
//!
//! Loading code is `async`, and awaits nothing but its [`Budget`]. Each poll does one slice, so
//! there is no runtime and no waker, and dropping the future cancels the load.

use std::convert::Infallible;
use std::ops::Range;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use super::fallible::try_vec;
use crate::determinism::float_mode::StandardFloats;
use crate::determinism::parallel::{Executor, Serial};
use crate::fault::OutOfMemory;

/// What a load may use: threads, work in each slice, and memory. Work is counted in bytes read or
/// written, since core has no clock.
pub struct Budget<'a> {
    /// The threads that a large slice is shared between.
    pub executor: &'a dyn Executor,
    /// The work in one slice.
    slice: usize,
    /// The work that is left in this slice.
    left: usize,
    /// The most bytes that may be reserved.
    memory: usize,
    reserved: usize,
}

impl<'a> Budget<'a> {
    /// A budget for slices of `slice` bytes of work, which may reserve `memory` bytes in all.
    pub fn new(executor: &'a dyn Executor, slice: usize, memory: usize) -> Self {
        Self { executor, slice: slice.max(1), left: slice.max(1), memory, reserved: 0 }
    }

    /// One thread, one slice, and any memory.
    pub fn unlimited() -> Self {
        Self::new(&Serial, usize::MAX, usize::MAX)
    }

    /// Whether work that cannot be split would fit in one slice.
    pub fn affords(&self, bytes: usize) -> bool {
        bytes <= self.slice
    }

    /// Pays for work that is about to be done, in a new slice if this one has too little left.
    pub async fn spend(&mut self, bytes: usize) {
        if bytes.max(1) > self.left && self.left < self.slice {
            end_slice().await;
            self.left = self.slice;
        }
        self.left = self.left.saturating_sub(bytes);
    }

    /// Does `work` on each of `count` rows that cost `cost` each, in as few runs as the slices allow.
    pub async fn try_rows<E>(
        &mut self,
        count: usize,
        cost: usize,
        mut work: impl FnMut(Range<usize>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut start = 0;
        let cost = cost.max(1);
        while start < count {
            self.spend(cost).await;
            let more = (self.left / cost).min(count - start - 1);
            self.left -= more * cost;
            work(start..start + 1 + more)?;
            start += 1 + more;
        }
        Ok(())
    }

    /// As [`try_rows`](Self::try_rows), for work that cannot fail.
    pub async fn rows(&mut self, count: usize, cost: usize, mut work: impl FnMut(Range<usize>)) {
        let infallible = |rows| {
            work(rows);
            Ok::<_, Infallible>(())
        };
        let Ok(()) = self.try_rows(count, cost, infallible).await;
    }

    /// Counts memory that is about to be reserved, and refuses it if it is over the limit.
    pub fn reserve(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        self.reserved = self.reserved.saturating_add(bytes);
        if self.is_overdrawn() { Err(OutOfMemory { bytes }) } else { Ok(()) }
    }

    /// Stops counting memory that was reserved, and has been freed.
    pub fn release(&mut self, bytes: usize) {
        self.reserved = self.reserved.saturating_sub(bytes);
    }

    /// The memory asked for and not released, a refused request included.
    pub fn reserved(&self) -> usize {
        self.reserved
    }

    /// Whether a request was refused for being over the limit.
    pub fn is_overdrawn(&self) -> bool {
        self.reserved > self.memory
    }

    /// `len` copies of a value.
    pub async fn filled<T: Clone>(&mut self, len: usize, value: T) -> Result<Vec<T>, OutOfMemory> {
        self.reserve(len.saturating_mul(size_of::<T>()))?;
        let mut items = try_vec(len)?;
        // Small pages are slower to touch than a region's huge ones.
        self.rows(len, 2 * size_of::<T>(), |rows| items.resize(rows.end, value.clone())).await;
        Ok(items)
    }

    /// An empty vector with a capacity of `len`, whose pages have been touched by filling it with `value`.
    pub async fn empty_vec<T: Clone>(
        &mut self,
        len: usize,
        value: T,
    ) -> Result<Vec<T>, OutOfMemory> {
        let mut items = self.filled(len, value).await?;
        items.clear();
        Ok(items)
    }
}

async fn end_slice() {
    let mut ended = false;
    std::future::poll_fn(|_| {
        if std::mem::replace(&mut ended, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

/// Runs every slice of some work, here and now.
pub fn finish<T>(work: impl Future<Output = T>) -> T {
    let _mode = StandardFloats::enter();
    let mut work = pin!(work);
    loop {
        if let Poll::Ready(done) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return done;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_come_once_in_order_and_no_slice_passes_its_budget() {
        let mut budget = Budget::new(&Serial, 100, 0);
        let runs = std::sync::Mutex::new(Vec::new());
        let mut work = pin!(async {
            budget.spend(50).await;
            budget.rows(9, 30, |rows| runs.lock().unwrap().push(rows)).await;
            budget.rows(2, 1000, |rows| runs.lock().unwrap().push(rows)).await;
        });
        let mut slices = 1;
        while work.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
            slices += 1;
        }
        assert_eq!(
            (&*runs.lock().unwrap(), slices),
            (&vec![0..1, 1..4, 4..7, 7..9, 0..1, 1..2], 6)
        );
    }
}
