//! Events that wait for a number of ticks.

use precast_core::fault::{Full, OutOfMemory, Pool, Usage};
use precast_core::memory::budget::Budget;
use precast_core::memory::{ItemType, SnapshotCopier, try_vec};
use precast_core::model::undeclared;
use precast_core::save::format::{SavedTimer, SavedTimers};
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::schema::State;
use precast_core::schema::plain::Record;
use precast_core::storage::{Events, StateHasher};
use precast_core::values::{AnyValue, StateType};

use super::part::{SaveContext, Setup, StatePart};
use super::timer_heap::{Timer, TimerHeap};

/// Names a timer of one world. It is never reused, and the default names none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, precast_derive::Record)]
#[repr(C)]
pub struct TimerId(u64);

/// One declared type of timer.
#[derive(Clone, Copy)]
pub(crate) struct TimerSpec {
    pub ty: StateType,
    pub capacity: usize,
}

impl TimerSpec {
    /// The bytes of one that waits.
    #[cfg(feature = "inspector")]
    pub fn size(&self) -> usize {
        size_of::<Timer>() + self.ty.item().size()
    }
}

/// The waiting timers of one type.
struct Queue {
    heap: TimerHeap,
    capacity: usize,
    high_water: usize,
}

impl Queue {
    fn push(&mut self, timer: Timer, value: AnyValue<&[u8]>) -> Result<(), Full> {
        if !self.heap.push(timer, value) {
            return Err(Full::new(Pool::Timers(self.heap.ty.id), self.capacity));
        }
        self.high_water = self.high_water.max(self.heap.timers().len());
        Ok(())
    }
}

/// A world's timers. One that is due is emitted as an event before the tick's first system; those
/// due together come in the order that they were set. They stand still while the world is paused.
pub struct Timers {
    queues: Vec<Queue>,
    /// How many ticks have begun.
    now: u64,
    last_id: u64,
}

impl Timers {
    pub(super) async fn new(
        setup: &Setup<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let specs = &setup.plan.spec.timers;
        let mut queues = try_vec(specs.len())?;
        for &TimerSpec { ty, capacity } in specs {
            let capacity = setup.plan.limits.timers_of(ty.item()).unwrap_or(capacity);
            let capacity = capacity.max(setup.saved_timers(ty.id));
            let heap = TimerHeap::new(ty, capacity, budget).await?;
            queues.push(Queue { heap, capacity, high_water: 0 });
        }
        Ok(Self { queues, now: 0, last_id: 0 })
    }

    /// Has `value` emitted as an event `ticks` ticks from now, and at the soonest in the next one.
    #[track_caller]
    pub fn after<T: Record>(&mut self, ticks: u32, value: T) -> Result<TimerId, Full> {
        self.set(ticks, 0, value)
    }

    /// As [`after`](Self::after), again and again until it is cancelled.
    #[track_caller]
    pub fn every<T: Record>(&mut self, ticks: u32, value: T) -> Result<TimerId, Full> {
        self.set(ticks, ticks.max(1), value)
    }

    #[track_caller]
    fn set<T: Record>(&mut self, ticks: u32, period: u32, value: T) -> Result<TimerId, Full> {
        self.set_in(self.position::<T>(), ticks, period, AnyValue::of(&value)).map(TimerId)
    }

    /// Stops a timer, and returns its value if it was waiting.
    #[track_caller]
    pub fn cancel<T: Record>(&mut self, id: TimerId) -> Option<T> {
        let queue = self.position::<T>();
        let heap = &mut self.queues[queue].heap;
        let at = heap.find(id.0)?;
        let value = heap.value(at).get();
        heap.remove(at);
        Some(value)
    }

    /// In how many ticks a timer fires, if it is waiting.
    #[track_caller]
    pub fn remaining<T: Record>(&self, id: TimerId) -> Option<u32> {
        self.remaining_in(self.position::<T>(), id.0)
    }

    #[track_caller]
    fn position<T: Record>(&self) -> usize {
        let Some(at) = self.queues.iter().position(|queue| queue.heap.ty.item().is::<T>()) else {
            undeclared::<T>("timer::<T>(capacity)")
        };
        at
    }

    /// Begins a tick: emits the event of each timer that is due.
    pub(crate) fn tick(&mut self, events: &mut Events<'_>) -> Result<(), Full> {
        self.now += 1;
        for Queue { heap, .. } in &mut self.queues {
            while let Some(&Timer { period, .. }) =
                heap.timers().first().filter(|it| it.due <= self.now)
            {
                events.emit_value(heap.value(0))?;
                if period == 0 { heap.remove(0) } else { heap.repeat_first() }
            }
        }
        Ok(())
    }

    pub(crate) fn usage(&self) -> impl Iterator<Item = Usage<'_>> {
        self.queues
            .iter()
            .map(|it| Usage::new(Pool::Timers(it.heap.ty.id), it.high_water, it.capacity))
    }
}

/// By the number of a queue, which serves a host that has no Rust types too.
#[doc(hidden)]
impl Timers {
    pub fn queue_of(&self, ty: ItemType) -> Option<usize> {
        self.queues.iter().position(|queue| queue.heap.ty.item() == ty)
    }

    pub fn set_in(
        &mut self,
        queue: usize,
        ticks: u32,
        period: u32,
        value: AnyValue<&[u8]>,
    ) -> Result<u64, Full> {
        let id = self.last_id + 1;
        let due = self.now + u64::from(ticks.max(1));
        self.queues[queue].push(Timer::new(due, id, period), value)?;
        self.last_id = id;
        Ok(id)
    }

    pub fn cancel_in(&mut self, queue: usize, id: u64) {
        let heap = &mut self.queues[queue].heap;
        heap.find(id).into_iter().for_each(|at| heap.remove(at));
    }

    pub fn remaining_in(&self, queue: usize, id: u64) -> Option<u32> {
        let heap = &self.queues[queue].heap;
        Some(heap.timers()[heap.find(id)?].due.saturating_sub(self.now) as u32)
    }
}

#[cfg(feature = "inspector")]
impl Timers {
    /// The id of each type of timer, and how many wait.
    pub(crate) fn counts(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.queues.iter().map(|queue| (queue.heap.ty.id, queue.heap.timers().len()))
    }

    /// One timer of a type: its id, the ticks until it is due and its period, and then its value. The first is due soonest.
    pub(crate) fn nth(&self, id: &str, index: usize) -> Option<([u64; 3], &[u8])> {
        let Queue { heap, .. } = self.queues.iter().find(|queue| queue.heap.ty.id == id)?;
        let &Timer { due, id, period, .. } = heap.timers().get(index)?;
        Some(([id, due.saturating_sub(self.now), period.into()], heap.value(index).bytes()))
    }
}

impl StatePart for Timers {
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self { queues, now, last_id } = self;
        queues.iter_mut().for_each(|queue| queue.heap.checkpoint(copier));
        copier.value(now);
        copier.value(last_id);
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        hasher.number(self.last_id);
        for Queue { heap, .. } in &self.queues {
            hasher.number(heap.timers().len() as u64);
            for (at, timer) in heap.timers().iter().enumerate() {
                [timer.due, timer.id, timer.period.into()]
                    .into_iter()
                    .for_each(|it| hasher.number(it));
                hasher.state(&heap.ty, heap.value(at));
            }
        }
    }

    fn save(&self, saver: &mut Saver<'_>, _: &SaveContext<'_>) {
        let mut all = Vec::new();
        for Queue { heap, .. } in &self.queues {
            for (at, &Timer { id, due, period, .. }) in heap.timers().iter().enumerate() {
                let value = saver.value(&heap.ty, heap.value(at).bytes());
                all.push(SavedTimer { id, due, period, value });
            }
        }
        saver.world.timers = SavedTimers { now: self.now, last_id: self.last_id, all };
    }

    fn load(&mut self, loader: &mut SaveLoader<'_>) -> Result<(), SaveError> {
        let saved = &loader.world().timers;
        self.now = saved.now;
        self.last_id = saved.last_id;
        self.queues.iter_mut().for_each(|queue| queue.heap.clear());
        for timer in &saved.all {
            let id = loader.match_value(State::Timer, &timer.value)?;
            if let Some(queue) = self.queues.iter_mut().find(|queue| Some(queue.heap.ty.id) == id)
                && let Some(value) = loader.value(&queue.heap.ty, &timer.value, None)?
            {
                let pushed =
                    queue.push(Timer::new(timer.due, timer.id, timer.period), value.as_ref());
                pushed.map_err(|full| SaveError::incompatible("a timer", full))?;
            }
        }
        Ok(())
    }
}
