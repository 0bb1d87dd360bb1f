//! The waiting timers of one type: a binary heap, soonest first, and a hash table that finds one by its id.

use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::memory::{AnyVec, SnapshotCopier};

const VACANT: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Timer<T> {
    pub due: u64,
    pub id: u64,
    /// Zero if it fires once.
    pub period: u32,
    /// The bucket of the hash table that holds this timer's position.
    bucket: u32,
    pub value: T,
}

impl<T> Timer<T> {
    pub fn new(due: u64, id: u64, period: u32, value: T) -> Self {
        Self { due, id, period, bucket: 0, value }
    }
}

/// The timers' type is erased, so each method must be given the `T` that the heap was made for.
pub(super) struct TimerHeap {
    /// The heap. Its order is part of the state hash.
    timers: AnyVec,
    /// Positions in `timers`, probed linearly and at most half full. A library's table would leave tombstones,
    /// and allocate to be rid of them.
    buckets: Vec<u32>,
}

impl TimerHeap {
    /// `timers` is empty, and can hold `capacity` timers.
    pub async fn new(
        timers: AnyVec,
        capacity: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        if capacity > VACANT as usize / 4 {
            return Err(OutOfMemory::of::<Timer<()>>(capacity));
        }
        let buckets = (2 * capacity).next_power_of_two().max(2);
        Ok(Self { timers, buckets: budget.filled(buckets, VACANT).await? })
    }

    pub fn count(&self) -> usize {
        self.timers.count()
    }

    /// In heap order.
    pub fn timers<T: 'static>(&self) -> &[Timer<T>] {
        self.timers.items()
    }

    /// The position of the timer with this id.
    pub fn find<T: 'static>(&self, id: u64) -> Option<usize> {
        let timers = self.timers::<T>();
        self.probe(id)
            .map(|bucket| self.buckets[bucket])
            .take_while(|&at| at != VACANT)
            .map(|at| at as usize)
            .find(|&at| timers[at].id == id)
    }

    /// Returns `false` if the heap is full.
    pub fn push<T: 'static>(&mut self, timer: Timer<T>) -> bool {
        let at = self.count();
        let vacant = self.probe(timer.id).find(|&bucket| self.buckets[bucket] == VACANT);
        let Some(bucket) = vacant else { return false };
        if !self.timers.push(Timer { bucket: bucket as u32, ..timer }) {
            return false;
        }
        self.sift::<T>(at);
        true
    }

    pub fn remove<T: Copy + 'static>(&mut self, at: usize) -> T {
        let Timer { bucket, value, .. } = self.timers::<T>()[at];
        self.vacate::<T>(bucket as usize);
        let last = self.count() - 1;
        self.timers.items_mut::<Timer<T>>().copy_within(last.., at);
        self.timers.truncate(last);
        if at < last {
            self.sift::<T>(at);
        }
        value
    }

    /// Makes the soonest timer due again after its period.
    pub fn repeat_first<T: 'static>(&mut self) {
        let first = &mut self.timers.items_mut::<Timer<T>>()[0];
        first.due += u64::from(first.period);
        self.sift::<T>(0);
    }

    pub fn clear(&mut self) {
        self.timers.truncate(0);
        self.buckets.fill(VACANT);
    }

    /// The buckets are rebuilt from the timers, so the cost follows how many timers wait, and not the capacity.
    pub fn checkpoint<T: 'static>(&mut self, copier: &mut SnapshotCopier<'_>) {
        if !copier.is_restoring() {
            return self.timers.checkpoint(copier);
        }
        for timer in self.timers.items::<Timer<T>>() {
            self.buckets[timer.bucket as usize] = VACANT;
        }
        self.timers.checkpoint(copier);
        for (at, timer) in (0..).zip(self.timers.items::<Timer<T>>()) {
            self.buckets[timer.bucket as usize] = at;
        }
    }

    /// The first bucket to try. Ids are consecutive, and would form one long run if they were not scattered.
    fn first_bucket(&self, id: u64) -> usize {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        (id.wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - self.buckets.len().ilog2())) as usize
    }

    /// Every bucket, in the order that they are tried for an id.
    fn probe(&self, id: u64) -> impl Iterator<Item = usize> {
        let first_bucket = self.first_bucket(id);
        (first_bucket..self.buckets.len()).chain(0..first_bucket)
    }

    /// Empties a bucket, and moves back into the gap each later one whose probe passes through it.
    fn vacate<T: 'static>(&mut self, mut gap: usize) {
        let mask = self.buckets.len() - 1;
        let mut bucket = (gap + 1) & mask;
        while self.buckets[bucket] != VACANT {
            let at = self.buckets[bucket] as usize;
            let first_bucket = self.first_bucket(self.timers::<T>()[at].id);
            if bucket.wrapping_sub(first_bucket) & mask >= bucket.wrapping_sub(gap) & mask {
                self.buckets[gap] = at as u32;
                self.timers.items_mut::<Timer<T>>()[at].bucket = gap as u32;
                gap = bucket;
            }
            bucket = (bucket + 1) & mask;
        }
        self.buckets[gap] = VACANT;
    }

    /// Moves the timer at `at` up or down to where it belongs, and points its bucket at it.
    fn sift<T: 'static>(&mut self, mut at: usize) {
        let heap = self.timers.items_mut::<Timer<T>>();
        let key = |timer: &Timer<T>| (timer.due, timer.id);
        loop {
            let parent = at.checked_sub(1).map(|before| before / 2);
            let child = (2 * at + 1..heap.len()).take(2).min_by_key(|&child| key(&heap[child]));
            let above = parent.filter(|&parent| key(&heap[parent]) > key(&heap[at]));
            let below = child.filter(|&child| key(&heap[child]) < key(&heap[at]));
            let Some(next) = above.or(below) else { break };
            heap.swap(at, next);
            self.buckets[heap[at].bucket as usize] = at as u32;
            at = next;
        }
        self.buckets[heap[at].bucket as usize] = at as u32;
    }
}

#[cfg(test)]
mod tests {
    use precast_core::memory::budget::finish;
    use precast_core::memory::{Region, Snapshot};
    use precast_core::schema::plain::random::Rng;

    use super::*;

    fn heap(capacity: usize) -> TimerHeap {
        let budget = &mut Budget::unlimited();
        let region = finish(Region::within(capacity * size_of::<Timer<u64>>(), budget)).unwrap();
        finish(TimerHeap::new(AnyVec::new::<Timer<u64>>(region), capacity, budget)).unwrap()
    }

    #[test]
    fn an_id_finds_what_a_scan_would_through_churn_and_rollback() {
        for capacity in [0, 1, 2, 16, 21] {
            let mut heap = heap(capacity);
            let mut rng = Rng::new(7);
            let bytes = Snapshot::measure(|copier| heap.checkpoint::<u64>(copier));
            let mut snapshot = finish(Snapshot::new(bytes, &mut Budget::unlimited())).unwrap();
            snapshot.capture(|copier| heap.checkpoint::<u64>(copier));
            for id in 1..400 {
                let count = heap.count();
                match rng.range(0, 16) {
                    0 => snapshot.capture(|copier| heap.checkpoint::<u64>(copier)),
                    1 => snapshot.restore(|copier| heap.checkpoint::<u64>(copier)),
                    2 if count > 0 => heap.repeat_first::<u64>(),
                    3..8 if count > 0 => _ = heap.remove::<u64>(rng.u64() as usize % count),
                    _ => {
                        let timer = Timer::new(rng.u64() % 20, id, 5, id);
                        assert_eq!(heap.push(timer), count < capacity);
                    }
                }
                for id in 0..=id {
                    let scanned = heap.timers::<u64>().iter().position(|timer| timer.value == id);
                    assert_eq!(heap.find::<u64>(id), scanned);
                }
            }
        }
    }

    #[test]
    fn no_search_of_a_full_heap_tries_more_than_a_few_buckets() {
        let mut heap = heap(1 << 15);
        assert!((1..=1 << 15).all(|id| heap.push(Timer::new(id, id, 0, id))));
        let longest_run = heap.buckets.split(|&at| at == VACANT).map(<[u32]>::len).max();
        assert!(longest_run < Some(8), "{longest_run:?}");
    }
}
