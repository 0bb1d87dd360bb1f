//! The waiting timers of one type: a binary heap, soonest first, and a hash table that finds one by its id.

use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::memory::{AnyVec, ItemType, SnapshotCopier};
use precast_core::values::{AnyValue, StateType};

const VACANT: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Timer {
    pub due: u64,
    pub id: u64,
    /// Zero if it fires once.
    pub period: u32,
    /// The bucket of the hash table that holds this timer's position.
    bucket: u32,
}

impl Timer {
    pub fn new(due: u64, id: u64, period: u32) -> Self {
        Self { due, id, period, bucket: 0 }
    }
}

pub(super) struct TimerHeap {
    pub ty: StateType,
    /// The heap. Its order is part of the state hash.
    timers: AnyVec,
    /// The value of each.
    values: AnyVec,
    /// Positions in `timers`, probed linearly and at most half full. A library's table would leave tombstones,
    /// and allocate to be rid of them.
    buckets: Vec<u32>,
}

impl TimerHeap {
    pub async fn new(
        ty: StateType,
        capacity: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        if capacity > VACANT as usize / 4 {
            return Err(OutOfMemory::of::<Timer>(capacity));
        }
        Ok(Self {
            ty,
            timers: AnyVec::reserve(ItemType::of::<Timer>(), capacity, budget).await?,
            values: AnyVec::reserve(ty.item(), capacity, budget).await?,
            buckets: budget.filled((2 * capacity).next_power_of_two().max(2), VACANT).await?,
        })
    }

    /// In heap order.
    pub fn timers(&self) -> &[Timer] {
        self.timers.items()
    }

    /// The value of the timer at a position.
    pub fn value(&self, at: usize) -> AnyValue<&[u8]> {
        self.values.values(&self.ty).at(at)
    }

    /// The position of the timer with this id.
    pub fn find(&self, id: u64) -> Option<usize> {
        let timers = self.timers();
        self.probe(id)
            .map(|bucket| self.buckets[bucket])
            .take_while(|&at| at != VACANT)
            .map(|at| at as usize)
            .find(|&at| timers[at].id == id)
    }

    /// Returns `false` if the heap is full.
    pub fn push(&mut self, timer: Timer, value: AnyValue<&[u8]>) -> bool {
        let at = self.timers.count();
        let vacant = self.probe(timer.id).find(|&bucket| self.buckets[bucket] == VACANT);
        let Some(bucket) = vacant else { return false };
        if !self.timers.push(Timer { bucket: bucket as u32, ..timer }) {
            return false;
        }
        self.values.push_value(value);
        self.sift(at);
        true
    }

    pub fn remove(&mut self, at: usize) {
        self.vacate(self.timers()[at].bucket as usize);
        let last = self.timers.count() - 1;
        for list in [&mut self.timers, &mut self.values] {
            list.swap(at, last);
            list.truncate(last);
        }
        if at < last {
            self.sift(at);
        }
    }

    /// Makes the soonest timer due again after its period.
    pub fn repeat_first(&mut self) {
        let first = &mut self.timers.items_mut::<Timer>()[0];
        first.due += u64::from(first.period);
        self.sift(0);
    }

    pub fn clear(&mut self) {
        self.timers.truncate(0);
        self.values.truncate(0);
        self.buckets.fill(VACANT);
    }

    /// The buckets are rebuilt from the timers, so the cost follows how many timers wait, and not the capacity.
    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        self.values.checkpoint(copier);
        if !copier.is_restoring() {
            return self.timers.checkpoint(copier);
        }
        for timer in self.timers.items::<Timer>() {
            self.buckets[timer.bucket as usize] = VACANT;
        }
        self.timers.checkpoint(copier);
        for (at, timer) in (0..).zip(self.timers.items::<Timer>()) {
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
    fn vacate(&mut self, mut gap: usize) {
        let mask = self.buckets.len() - 1;
        let mut bucket = (gap + 1) & mask;
        while self.buckets[bucket] != VACANT {
            let at = self.buckets[bucket] as usize;
            let first_bucket = self.first_bucket(self.timers()[at].id);
            if bucket.wrapping_sub(first_bucket) & mask >= bucket.wrapping_sub(gap) & mask {
                self.buckets[gap] = at as u32;
                self.timers.items_mut::<Timer>()[at].bucket = gap as u32;
                gap = bucket;
            }
            bucket = (bucket + 1) & mask;
        }
        self.buckets[gap] = VACANT;
    }

    /// Moves the timer at `at` up or down to where it belongs, and points its bucket at it.
    fn sift(&mut self, mut at: usize) {
        let heap = self.timers.items_mut::<Timer>();
        let key = |timer: &Timer| (timer.due, timer.id);
        loop {
            let parent = at.checked_sub(1).map(|before| before / 2);
            let child = (2 * at + 1..heap.len()).take(2).min_by_key(|&child| key(&heap[child]));
            let above = parent.filter(|&parent| key(&heap[parent]) > key(&heap[at]));
            let below = child.filter(|&child| key(&heap[child]) < key(&heap[at]));
            let Some(next) = above.or(below) else { break };
            heap.swap(at, next);
            self.values.swap(at, next);
            self.buckets[heap[at].bucket as usize] = at as u32;
            at = next;
        }
        self.buckets[heap[at].bucket as usize] = at as u32;
    }
}

#[cfg(test)]
mod tests {
    use precast_core::memory::Snapshot;
    use precast_core::memory::budget::finish;
    use precast_core::schema::plain::random::Rng;

    use super::*;

    #[derive(Clone, Copy, precast_derive::Record)]
    #[repr(C)]
    struct Id(u64);

    fn heap(capacity: usize) -> TimerHeap {
        finish(TimerHeap::new(StateType::of::<Id>(), capacity, &mut Budget::unlimited())).unwrap()
    }

    #[test]
    fn an_id_finds_what_a_scan_would_through_churn_and_rollback() {
        for capacity in [0, 1, 2, 16, 21] {
            let mut heap = heap(capacity);
            let mut rng = Rng::new(7);
            let bytes = Snapshot::measure(|copier| heap.checkpoint(copier));
            let mut snapshot = finish(Snapshot::new(bytes, &mut Budget::unlimited())).unwrap();
            snapshot.capture(|copier| heap.checkpoint(copier));
            for id in 1..400 {
                let count = heap.timers().len();
                match rng.range(0, 16) {
                    0 => snapshot.capture(|copier| heap.checkpoint(copier)),
                    1 => snapshot.restore(|copier| heap.checkpoint(copier)),
                    2 if count > 0 => heap.repeat_first(),
                    3..8 if count > 0 => heap.remove(rng.u64() as usize % count),
                    _ => {
                        let timer = Timer::new(rng.u64() % 20, id, 5);
                        assert_eq!(heap.push(timer, AnyValue::of(&Id(id))), count < capacity);
                    }
                }
                for id in 0..=id {
                    let scanned =
                        (0..heap.timers().len()).find(|&at| heap.value(at).get::<Id>().0 == id);
                    assert_eq!(heap.find(id), scanned);
                }
            }
        }
    }

    #[test]
    fn no_search_of_a_full_heap_tries_more_than_a_few_buckets() {
        let mut heap = heap(1 << 15);
        assert!((1..=1 << 15).all(|id| heap.push(Timer::new(id, id, 0), AnyValue::of(&Id(id)))));
        let longest_run = heap.buckets.split(|&at| at == VACANT).map(<[u32]>::len).max();
        assert!(longest_run < Some(8), "{longest_run:?}");
    }
}
