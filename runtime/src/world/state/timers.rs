//! Events that wait for a number of ticks.

use std::any::TypeId;

use precast_core::fault::{Full, OutOfMemory, Pool, Usage};
use precast_core::memory::budget::Budget;
use precast_core::memory::{AnyVec, Region, SnapshotCopier, try_vec};
use precast_core::model::undeclared;
use precast_core::save::format::{SavedTimer, SavedTimers};
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::schema::State;
use precast_core::schema::plain::Record;
use precast_core::storage::{Events, StateHasher};
#[cfg(feature = "inspector")]
use precast_core::{schema::plain::bytes_of, storage::short_name};

use super::part::{SaveContext, Setup, StatePart};
use super::timer_heap::{Timer, TimerHeap};

/// Names a timer of one world. It is never reused, and the default names none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, precast_derive::Record)]
#[repr(C)]
pub struct TimerId(u64);

/// One declared type of timer, with the functions that handle it once the type is erased.
#[derive(Clone, Copy)]
pub(crate) struct TimerSpec {
    pub ty: TypeId,
    pub capacity: usize,
    pub id: &'static str,
    pub size: usize,
    #[cfg(feature = "inspector")]
    pub name: &'static str,
    #[cfg(feature = "inspector")]
    nth: fn(&TimerHeap, usize) -> Option<Timer<&[u8]>>,
    wrap: fn(Region) -> AnyVec,
    checkpoint: fn(&mut TimerHeap, &mut SnapshotCopier<'_>),
    fire: fn(&mut TimerHeap, u64, &mut Events<'_>) -> Result<(), Full>,
    hash: fn(&TimerHeap, &mut StateHasher<'_>),
    save: fn(&TimerHeap, &mut Saver<'_>) -> Vec<SavedTimer>,
    load: fn(&mut Queue, &SavedTimer, &mut SaveLoader<'_>) -> Result<(), SaveError>,
}

impl TimerSpec {
    pub fn new<T: Record>(capacity: usize) -> Self {
        let hash = |heap: &TimerHeap, hasher: &mut StateHasher<'_>| {
            for timer in heap.timers::<T>() {
                [timer.due, timer.id, timer.period.into()]
                    .into_iter()
                    .for_each(|n| hasher.number(n));
                hasher.declared(&timer.value);
            }
        };
        Self {
            ty: TypeId::of::<T>(),
            capacity,
            id: T::ID,
            size: size_of::<Timer<T>>(),
            #[cfg(feature = "inspector")]
            name: short_name::<T>(),
            #[cfg(feature = "inspector")]
            nth: |heap, index| {
                let Timer { due, id, period, value, .. } = heap.timers::<T>().get(index)?;
                Some(Timer::new(*due, *id, *period, bytes_of(value)))
            },
            wrap: AnyVec::new::<Timer<T>>,
            checkpoint: TimerHeap::checkpoint::<T>,
            fire: fire::<T>,
            hash,
            save: save::<T>,
            load: load::<T>,
        }
    }
}

/// The waiting timers of one type.
struct Queue {
    spec: TimerSpec,
    heap: TimerHeap,
    high_water: usize,
}

impl Queue {
    fn push<T: Record>(&mut self, timer: Timer<T>) -> Result<(), Full> {
        if !self.heap.push(timer) {
            return Err(Full::new(Pool::Timers(T::ID), self.spec.capacity));
        }
        self.high_water = self.high_water.max(self.heap.count());
        Ok(())
    }
}

/// A world's timers. One that is due is pushed as an event before the tick's first system; those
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
        for &(mut spec) in specs {
            let capacity = setup.plan.limits.timers_of(spec.ty).unwrap_or(spec.capacity);
            spec.capacity = capacity.max(setup.saved_timers(spec.id));
            let region = Region::within(spec.capacity.saturating_mul(spec.size), budget).await?;
            let heap = TimerHeap::new((spec.wrap)(region), spec.capacity, budget).await?;
            queues.push(Queue { spec, heap, high_water: 0 });
        }
        Ok(Self { queues, now: 0, last_id: 0 })
    }

    /// Has `value` pushed as an event `ticks` ticks from now, and at the soonest in the next one.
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
        let at = self.position::<T>();
        let id = self.last_id + 1;
        let due = self.now + u64::from(ticks.max(1));
        self.queues[at].push(Timer::new(due, id, period, value))?;
        self.last_id = id;
        Ok(TimerId(id))
    }

    /// Stops a timer, and returns its value if it was waiting.
    #[track_caller]
    pub fn cancel<T: Record>(&mut self, id: TimerId) -> Option<T> {
        let at = self.position::<T>();
        let heap = &mut self.queues[at].heap;
        heap.find::<T>(id.0).map(|found| heap.remove(found))
    }

    /// In how many ticks a timer fires, if it is waiting.
    #[track_caller]
    pub fn remaining<T: Record>(&self, id: TimerId) -> Option<u32> {
        let heap = &self.queues[self.position::<T>()].heap;
        let timer = &heap.timers::<T>()[heap.find::<T>(id.0)?];
        Some(timer.due.saturating_sub(self.now) as u32)
    }

    #[track_caller]
    fn position<T: Record>(&self) -> usize {
        let Some(at) = self.queues.iter().position(|queue| queue.spec.ty == TypeId::of::<T>())
        else {
            undeclared::<T>("timer::<T>(capacity)")
        };
        at
    }

    /// Begins a tick: emits the event of each timer that is due.
    pub(crate) fn tick(&mut self, events: &mut Events<'_>) -> Result<(), Full> {
        self.now += 1;
        self.queues
            .iter_mut()
            .try_for_each(|queue| (queue.spec.fire)(&mut queue.heap, self.now, events))
    }

    pub(crate) fn usage(&self) -> impl Iterator<Item = Usage<'_>> {
        self.queues.iter().map(|queue| {
            Usage::new(Pool::Timers(queue.spec.id), queue.high_water, queue.spec.capacity)
        })
    }
}

#[cfg(feature = "inspector")]
impl Timers {
    /// The id of each type of timer, and how many wait.
    pub(crate) fn counts(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.queues.iter().map(|queue| (queue.spec.id, queue.heap.count()))
    }

    /// One timer of a type: its id, the ticks until it is due and its period, and then its value. The first is due soonest.
    pub(crate) fn nth(&self, id: &str, index: usize) -> Option<([u64; 3], &[u8])> {
        let Queue { spec, heap, .. } = self.queues.iter().find(|queue| queue.spec.id == id)?;
        let Timer { due, id, period, value, .. } = (spec.nth)(heap, index)?;
        Some(([id, due.saturating_sub(self.now), period.into()], value))
    }
}

impl StatePart for Timers {
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self { queues, now, last_id } = self;
        queues.iter_mut().for_each(|queue| (queue.spec.checkpoint)(&mut queue.heap, copier));
        copier.value(now);
        copier.value(last_id);
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        hasher.number(self.last_id);
        for Queue { spec, heap, .. } in &self.queues {
            hasher.number(heap.count() as u64);
            (spec.hash)(heap, hasher);
        }
    }

    fn save(&self, saver: &mut Saver<'_>, _: &SaveContext<'_>) {
        let all = self.queues.iter().flat_map(|queue| (queue.spec.save)(&queue.heap, saver));
        saver.world.timers =
            SavedTimers { now: self.now, last_id: self.last_id, all: all.collect() };
    }

    fn load(&mut self, loader: &mut SaveLoader<'_>) -> Result<(), SaveError> {
        let saved = &loader.world().timers;
        self.now = saved.now;
        self.last_id = saved.last_id;
        self.queues.iter_mut().for_each(|queue| queue.heap.clear());
        for timer in &saved.all {
            let id = loader.match_value(State::Timer, &timer.value)?;
            if let Some(queue) = self.queues.iter_mut().find(|queue| Some(queue.spec.id) == id) {
                (queue.spec.load)(queue, timer, loader)?;
            }
        }
        Ok(())
    }
}

fn save<T: Record>(heap: &TimerHeap, saver: &mut Saver<'_>) -> Vec<SavedTimer> {
    let save = |it: &Timer<T>| SavedTimer {
        id: it.id,
        due: it.due,
        period: it.period,
        value: saver.value(&it.value),
    };
    heap.timers().iter().map(save).collect()
}

fn load<T: Record>(
    queue: &mut Queue,
    saved: &SavedTimer,
    loader: &mut SaveLoader<'_>,
) -> Result<(), SaveError> {
    let Some(value) = loader.value::<T>(&saved.value)? else { return Ok(()) };
    let timer = Timer::new(saved.due, saved.id, saved.period, value);
    queue.push(timer).map_err(|full| SaveError::incompatible("a timer", full))
}

fn fire<T: Record>(heap: &mut TimerHeap, now: u64, events: &mut Events<'_>) -> Result<(), Full> {
    while let Some(first) = heap.timers::<T>().first().filter(|first| first.due <= now) {
        events.emit(first.value)?;
        if first.period == 0 {
            heap.remove::<T>(0);
        } else {
            heap.repeat_first::<T>();
        }
    }
    Ok(())
}
