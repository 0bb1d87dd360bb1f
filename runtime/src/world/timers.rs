//! Events that wait for a number of ticks.

use std::any::TypeId;

use precast_core::fault::{Full, OutOfMemory, Pool, Usage};
use precast_core::memory::budget::Budget;
use precast_core::memory::{AnyVec, Region, Tape, try_vec};
use precast_core::model::undeclared;
use precast_core::plain::Record;
use precast_core::save::format::{SavedTimer, SavedTimers};
use precast_core::save::{Reviver, SaveError, Saver};
use precast_core::storage::{Events, StateHasher};

use crate::Limits;

/// Names a timer of one world. It is never reused, and the default names none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, crate::Record)]
#[repr(C)]
pub struct TimerId(u64);

#[derive(Clone, Copy)]
struct Timer<T> {
    due: u64,
    id: TimerId,
    /// Zero if it fires once.
    period: u32,
    value: T,
}

#[derive(Clone, Copy)]
pub(crate) struct TimerSpec {
    pub ty: TypeId,
    pub capacity: usize,
    id: &'static str,
    size: usize,
    wrap: fn(Region) -> AnyVec,
    fire: fn(&mut AnyVec, u64, &mut Events<'_>) -> Result<(), Full>,
    hash: fn(&AnyVec, &mut StateHasher<'_>),
    save: fn(&AnyVec, &mut Saver<'_>) -> Vec<SavedTimer>,
    revive: fn(&mut Queue, &SavedTimer, &mut Reviver<'_>) -> Result<(), SaveError>,
}

impl TimerSpec {
    pub fn within(self, limits: &Limits) -> Self {
        Self { capacity: limits.timers_of(self.ty).unwrap_or(self.capacity), ..self }
    }

    pub fn new<T: Record>(capacity: usize) -> Self {
        let hash = |heap: &AnyVec, hasher: &mut StateHasher<'_>| {
            for timer in heap.items::<Timer<T>>() {
                [timer.due, timer.id.0, timer.period.into()]
                    .into_iter()
                    .for_each(|n| hasher.number(n));
                hasher.declared(&timer.value);
            }
        };
        let (ty, size) = (TypeId::of::<T>(), size_of::<Timer<T>>());
        Self {
            ty,
            capacity,
            id: T::ID,
            size,
            wrap: AnyVec::new::<Timer<T>>,
            fire: fire::<T>,
            hash,
            save: save::<T>,
            revive: revive::<T>,
        }
    }
}

struct Queue {
    spec: TimerSpec,
    /// A binary heap, soonest first.
    heap: AnyVec,
    high_water: usize,
}

impl Queue {
    fn push<T: Record>(&mut self, timer: Timer<T>) -> Result<(), Full> {
        if !self.heap.push(timer) {
            return Err(Full::new(Pool::Timers(T::ID), self.spec.capacity));
        }
        let count = self.heap.count();
        self.high_water = self.high_water.max(count);
        reorder::<T>(self.heap.items_mut(), count - 1);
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
        specs: impl ExactSizeIterator<Item = TimerSpec>,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let mut queues = try_vec(specs.len())?;
        for spec in specs {
            let region = Region::within(spec.capacity.saturating_mul(spec.size), budget).await?;
            queues.push(Queue { spec, heap: (spec.wrap)(region), high_water: 0 });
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
        let (at, id) = (self.position::<T>(), TimerId(self.last_id + 1));
        self.queues[at].push(Timer {
            due: self.now + u64::from(ticks.max(1)),
            id,
            period,
            value,
        })?;
        self.last_id = id.0;
        Ok(id)
    }

    /// Stops a timer, and returns its value if it was waiting. This searches the timers of its type.
    #[track_caller]
    pub fn cancel<T: Record>(&mut self, id: TimerId) -> Option<T> {
        let at = self.position::<T>();
        let heap = &mut self.queues[at].heap;
        let found = heap.items::<Timer<T>>().iter().position(|timer| timer.id == id)?;
        Some(remove(heap, found))
    }

    /// In how many ticks a timer fires, if it is waiting.
    #[track_caller]
    pub fn remaining<T: Record>(&self, id: TimerId) -> Option<u32> {
        let mut timers = self.queues[self.position::<T>()].heap.items::<Timer<T>>().iter();
        timers.find(|timer| timer.id == id).map(|timer| timer.due.saturating_sub(self.now) as u32)
    }

    #[track_caller]
    fn position<T: Record>(&self) -> usize {
        let Some(at) = self.queues.iter().position(|queue| queue.spec.ty == TypeId::of::<T>())
        else {
            undeclared::<T>("timer::<T>(capacity)")
        };
        at
    }

    pub(super) fn tick(&mut self, events: &mut Events<'_>) -> Result<(), Full> {
        self.now += 1;
        self.queues
            .iter_mut()
            .try_for_each(|queue| (queue.spec.fire)(&mut queue.heap, self.now, events))
    }

    pub(super) fn hash(&self, hasher: &mut StateHasher<'_>) {
        hasher.number(self.last_id);
        for Queue { spec, heap, .. } in &self.queues {
            hasher.number(heap.count() as u64);
            (spec.hash)(heap, hasher);
        }
    }

    pub(super) fn usage(&self) -> impl Iterator<Item = Usage<'_>> {
        self.queues.iter().map(|queue| {
            Usage::new(Pool::Timers(queue.spec.id), queue.high_water, queue.spec.capacity)
        })
    }
}

/// Checkpoints and saves.
impl Timers {
    pub(super) fn keep(&mut self, tape: &mut Tape<'_>) {
        let Self { queues, now, last_id } = self;
        queues.iter_mut().for_each(|queue| queue.heap.keep(tape));
        tape.value(now);
        tape.value(last_id);
    }

    pub(super) fn save(&self, saver: &mut Saver<'_>) -> SavedTimers {
        let all = self.queues.iter().flat_map(|queue| (queue.spec.save)(&queue.heap, saver));
        SavedTimers { now: self.now, last_id: self.last_id, all: all.collect() }
    }

    pub(super) fn revive<'a>(
        &mut self,
        saved: &'a SavedTimers,
        reviver: &mut Reviver<'a>,
    ) -> Result<(), SaveError> {
        (self.now, self.last_id) = (saved.now, saved.last_id);
        self.queues.iter_mut().for_each(|queue| queue.heap.truncate(0));
        for timer in &saved.all {
            match self.queues.iter_mut().find(|queue| queue.spec.id == timer.value.id) {
                Some(queue) => (queue.spec.revive)(queue, timer, reviver)?,
                None => reviver.note_removed("timer", &timer.value.id),
            }
        }
        Ok(())
    }
}

fn save<T: Record>(heap: &AnyVec, saver: &mut Saver<'_>) -> Vec<SavedTimer> {
    let save = |it: &Timer<T>| SavedTimer {
        id: it.id.0,
        due: it.due,
        period: it.period,
        value: saver.value(&it.value),
    };
    heap.items().iter().map(save).collect()
}

fn revive<T: Record>(
    queue: &mut Queue,
    saved: &SavedTimer,
    reviver: &mut Reviver<'_>,
) -> Result<(), SaveError> {
    let timer = Timer {
        due: saved.due,
        id: TimerId(saved.id),
        period: saved.period,
        value: reviver.value::<T>(&saved.value, None)?,
    };
    queue.push(timer).map_err(|full| SaveError::incompatible("a timer", full))
}

fn fire<T: Record>(heap: &mut AnyVec, now: u64, events: &mut Events<'_>) -> Result<(), Full> {
    while let Some(first) =
        heap.items_mut::<Timer<T>>().first_mut().filter(|first| first.due <= now)
    {
        events.emit(first.value)?;
        if first.period == 0 {
            remove::<T>(heap, 0);
        } else {
            first.due += u64::from(first.period);
            reorder::<T>(heap.items_mut(), 0);
        }
    }
    Ok(())
}

fn remove<T: Record>(heap: &mut AnyVec, at: usize) -> T {
    let (timers, last) = (heap.count(), heap.count() - 1);
    let value = heap.items::<Timer<T>>()[at].value;
    heap.items_mut::<Timer<T>>().copy_within(last..timers, at);
    heap.truncate(last);
    if at < last {
        reorder::<T>(heap.items_mut(), at);
    }
    value
}

/// Moves the timer at `at` up or down to where it belongs.
fn reorder<T>(heap: &mut [Timer<T>], mut at: usize) {
    let key = |timer: &Timer<T>| (timer.due, timer.id);
    loop {
        let parent = at.checked_sub(1).map(|before| before / 2);
        let child = (2 * at + 1..heap.len()).take(2).min_by_key(|&child| key(&heap[child]));
        let above = parent.filter(|&parent| key(&heap[parent]) > key(&heap[at]));
        let Some(next) = above.or(child.filter(|&child| key(&heap[child]) < key(&heap[at]))) else {
            return;
        };
        heap.swap(at, next);
        at = next;
    }
}
