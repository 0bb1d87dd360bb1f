//! Bounded queues of events, one for each type.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::fault::{Full, OutOfMemory, Pool, Usage, refuse_when_skipping};
use crate::memory::budget::Budget;
use crate::memory::{AnyVec, ItemType, try_vec};
use crate::model::{short_name, undeclared};
use crate::values::{AnySlice, AnyValue, StateType};

/// Any `Copy` type can be an event. Events are not state: they are neither hashed nor kept
/// past the next frame.
pub trait Event: Copy + Send + Sync + 'static {}

impl<T: Copy + Send + Sync + 'static> Event for T {}

/// A type of event that a game declares.
#[derive(Clone, Copy, Debug)]
pub struct EventSpec {
    /// The event's type.
    pub ty: ItemType,
    /// How many one tick may emit.
    pub capacity: usize,
    /// Whether a full queue drops and counts, instead of failing.
    pub cosmetic: bool,
    /// The name of its type.
    pub name: &'static str,
}

impl EventSpec {
    /// The queue of `E`.
    pub fn new<E: Event>(capacity: usize, cosmetic: bool) -> Self {
        Self { ty: ItemType::of::<E>(), capacity, cosmetic, name: short_name::<E>() }
    }

    /// The queue of a type that the schema has.
    pub fn of(ty: StateType, capacity: usize, cosmetic: bool) -> Self {
        Self { ty: ty.item(), capacity, cosmetic, name: ty.name }
    }
}

struct Queue {
    spec: EventSpec,
    items: AnyVec,
    /// Where this tick's events start, after those of the frame's earlier ticks.
    tick_start: usize,
    /// How many of the first events come from ticks that had been run before a rollback.
    repeats: usize,
    /// The length to go back to if a parallel loop's events and spawns do not all fit.
    mark: usize,
    high_water: usize,
    dropped: AtomicU64,
}

/// The events of one frame.
pub struct EventQueues(Vec<Queue>);

impl EventQueues {
    /// Queues that can hold the events of `ticks` ticks.
    pub async fn new(
        specs: impl ExactSizeIterator<Item = EventSpec>,
        ticks: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let mut queues = try_vec(specs.len())?;
        for spec in specs {
            let items =
                AnyVec::reserve(spec.ty, spec.capacity.saturating_mul(ticks), budget).await?;
            queues.push(Queue {
                spec,
                items,
                tick_start: 0,
                repeats: 0,
                mark: 0,
                high_water: 0,
                dropped: AtomicU64::new(0),
            });
        }
        Ok(Self(queues))
    }

    /// A game has few types of event, so a scan is as fast as a map.
    #[inline]
    #[track_caller]
    pub(super) fn position<E: Event>(&self) -> usize {
        let Some(at) = self.0.iter().position(|queue| queue.spec.ty.is::<E>()) else {
            undeclared::<E>("event::<T>(capacity)")
        };
        at
    }

    /// The same for a type that is known at run time, if the game declares it.
    #[inline]
    pub fn find(&self, ty: ItemType) -> Option<usize> {
        self.0.iter().position(|queue| queue.spec.ty == ty)
    }

    /// The frame's events of such a type, and how many of the first are repeats.
    pub fn frame_values(&self, ty: &StateType) -> Option<(AnySlice<'_>, usize)> {
        let queue = &self.0[self.find(ty.item())?];
        Some((queue.items.values(ty), queue.repeats))
    }

    /// The events of such a type so far in this tick.
    #[inline]
    #[allow(unsafe_code)]
    pub fn tick_values(&self, ty: &StateType) -> Option<AnySlice<'_>> {
        let Queue { items, tick_start, .. } = &self.0[self.find(ty.item())?];
        let start = items.place(ty.item(), *tick_start);
        // SAFETY: the type is plain, and those have been written.
        Some(unsafe { AnySlice::new(ty.item(), start, items.count() - tick_start) })
    }

    /// Every event of the frame.
    #[track_caller]
    pub fn all<E: Event>(&self) -> &[E] {
        self.0[self.position::<E>()].items.items()
    }

    /// How many of the frame's first events come from ticks that had been run before a rollback.
    #[track_caller]
    pub fn repeats<E: Event>(&self) -> usize {
        self.0[self.position::<E>()].repeats
    }

    /// Marks every event so far as a repeat.
    pub fn mark_repeats(&mut self) {
        self.0.iter_mut().for_each(|queue| queue.repeats = queue.items.count());
    }

    /// Whether the game declares this type.
    pub fn has<E: Event>(&self) -> bool {
        self.0.iter().any(|queue| queue.items.is::<E>())
    }

    /// The count of dropped events, if a queue is cosmetic.
    #[inline]
    pub(super) fn cosmetic_drops(&self, queue: usize) -> Option<&AtomicU64> {
        Some(&self.0[queue]).filter(|queue| queue.spec.cosmetic).map(|queue| &queue.dropped)
    }

    /// The places of a queue that this tick can still emit into.
    pub(super) fn spare(&self, queue: usize) -> Range<usize> {
        let Queue { spec, items, tick_start, .. } = &self.0[queue];
        items.count()..tick_start.saturating_add(spec.capacity).min(items.capacity())
    }

    /// # Safety
    /// The place is spare in this queue, and nothing else is writing it.
    #[inline]
    #[allow(unsafe_code)]
    pub(super) unsafe fn write_spare<E: Event>(&self, queue: usize, place: usize, event: E) {
        // SAFETY: the caller's promise.
        unsafe { self.0[queue].items.write_spare(place, event) };
    }

    /// Forgets every event, for a new frame.
    pub fn clear(&mut self) {
        for queue in &mut self.0 {
            queue.tick_start = 0;
            queue.repeats = 0;
            queue.items.truncate(0);
        }
    }

    /// Closes a tick, keeping its events for the host or dropping them.
    pub fn end_tick(&mut self, keep: bool) {
        for queue in &mut self.0 {
            queue.high_water = queue.high_water.max(queue.items.count() - queue.tick_start);
            if !keep {
                queue.items.truncate(queue.tick_start);
            }
            queue.tick_start = queue.items.count();
        }
    }

    /// What a system works with.
    pub fn for_system(&mut self) -> Events<'_> {
        Events { queues: self, is_skipping: false }
    }

    /// How many events of each type this tick has so far. Cosmetic ones are left out, since they are no part of the game.
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        let queues = self.0.iter().filter(|queue| !queue.spec.cosmetic);
        queues.map(|queue| queue.items.count() - queue.tick_start)
    }

    /// How full each queue has been.
    pub fn usage(&self) -> impl Iterator<Item = Usage<'_>> {
        self.0.iter().map(|queue| Usage {
            dropped: queue.dropped.load(Ordering::Relaxed),
            ..Usage::new(Pool::Events(queue.spec.name), queue.high_water, queue.spec.capacity)
        })
    }
}

/// This tick's events. Later systems read them in the same tick, and the host after the frame.
pub struct Events<'a> {
    queues: &'a mut EventQueues,
    is_skipping: bool,
}

impl<'a> Events<'a> {
    /// Emits an event. A full cosmetic queue drops it and counts that instead of failing.
    #[inline]
    #[track_caller]
    pub fn emit<E: Event>(&mut self, event: E) -> Result<(), Full> {
        self.push(self.queues.position::<E>(), |items| items.push(event))
    }

    /// The same for a type that is known at run time, which the game must declare.
    #[doc(hidden)]
    #[inline]
    pub fn emit_value(&mut self, event: AnyValue<&[u8]>) -> Result<(), Full> {
        let queue = self.queues.find(event.ty()).expect("the game declares the event");
        self.push(queue, |items| items.push_value(event))
    }

    /// The same for bytes, in the queue of a type that Rust does not know.
    pub(super) fn emit_bytes(&mut self, queue: usize, bytes: &[u8]) -> Result<(), Full> {
        let event = AnyValue::untyped(self.queues.0[queue].spec.ty, bytes);
        self.push(queue, |items| items.push_value(event))
    }

    #[inline(always)]
    fn push(&mut self, queue: usize, push: impl FnOnce(&mut AnyVec) -> bool) -> Result<(), Full> {
        let Queue { spec, items, tick_start, dropped, .. } = &mut self.queues.0[queue];
        if items.count() - *tick_start < spec.capacity && push(items) {
            return Ok(());
        }
        *dropped.get_mut() += u64::from(spec.cosmetic);
        if spec.cosmetic {
            Ok(())
        } else {
            Err(Full { pool: Pool::Events(spec.name), capacity: spec.capacity })
        }
    }

    /// The events of this type so far in this tick. More can be emitted while these are read.
    #[track_caller]
    #[allow(unsafe_code)]
    pub fn read<E: Event>(&self) -> &'a [E] {
        if self.is_skipping {
            refuse_when_skipping("events and timers");
        }
        let queue = &self.queues.0[self.queues.position::<E>()];
        // SAFETY: for `'a` the queue neither moves nor loses these items. It is only appended to,
        // or cut back to a mark set in a join, during which no one can call this.
        unsafe { &*std::ptr::from_ref(&queue.items.items()[queue.tick_start..]) }
    }

    /// Says whether the running system skips ticks.
    #[doc(hidden)]
    pub fn set_skipping(&mut self, is_skipping: bool) {
        self.is_skipping = is_skipping;
    }

    #[doc(hidden)]
    #[inline]
    pub fn queues(&self) -> &EventQueues {
        self.queues
    }

    /// # Safety
    /// Each new event has been written with `write_spare`.
    #[allow(unsafe_code)]
    pub(super) unsafe fn extend_to(&mut self, queue: usize, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.queues.0[queue].items.extend_to(len) };
    }

    pub(super) fn mark(&mut self) {
        self.queues.0.iter_mut().for_each(|queue| queue.mark = queue.items.count());
    }

    pub(super) fn back_to_mark(&mut self) {
        for queue in &mut self.queues.0 {
            queue.high_water = queue.high_water.max(queue.items.count() - queue.tick_start);
            queue.items.truncate(queue.mark);
        }
    }
}
