//! Rollback: exact copies of all state, in a ring. Nothing here allocates or frees.

use std::sync::atomic::{AtomicU64, Ordering};

use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::{Budget, finish};
use precast_core::memory::{Snapshot, SnapshotCopier, try_vec};
use precast_core::schema::plain::LevelId;

use super::Engine;
use super::recorder::Mark;
use crate::world::{Inputs, Resources};

/// Names a copy of the state at one moment, which the engine keeps.
///
/// ```
/// # use precast::*;
/// # fn example(engine: &mut Engine, guessed: Input, real: Input) -> Result<(), Box<dyn std::error::Error>> {
/// let before = engine.capture()?;
/// engine.step(&[guessed])?;
/// engine.roll_back(before)?;
/// engine.step(&[real])?;
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Checkpoint {
    serial: u64,
    world: u64,
    content: u64,
    ticks: u64,
}

impl Checkpoint {
    #[doc(hidden)]
    pub fn to_words(self) -> [u64; 4] {
        [self.serial, self.world, self.content, self.ticks]
    }

    #[doc(hidden)]
    pub fn from_words([serial, world, content, ticks]: [u64; 4]) -> Self {
        Self { serial, world, content, ticks }
    }

    /// How many ticks the engine had run.
    pub fn ticks(self) -> u64 {
        self.ticks
    }
}

/// Why a checkpoint could not be made or used. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CheckpointError {
    /// The engine keeps none.
    #[error("there is no room for checkpoints; make some with `Limits::checkpoints`")]
    NoRoom,
    /// Another world has been published since, or it is another engine's.
    #[error("the checkpoint is of another world")]
    OtherWorld,
    /// Levels have been prepared or released since, or a record has been restored.
    #[error("the checkpoint is from before the world's content changed")]
    OtherRevision,
    /// A later one has taken its room or been confirmed, or it lay in a future that has been replaced.
    #[error("the checkpoint is no longer kept; raise `Limits::checkpoints` to keep more")]
    Expired,
}

/// The world keeps its own part, at the same index.
struct Entry {
    checkpoint: Checkpoint,
    destination: Option<LevelId>,
    recorded: Option<Mark>,
    engine: Snapshot,
}

pub(super) struct Ring {
    entries: Vec<Entry>,
    oldest: usize,
    /// How many lead up to the present. The rest of those kept lie in a future that has been rolled back.
    past: usize,
    kept: usize,
}

/// All the state that is not a world's.
pub(super) struct Lasting<'a> {
    pub instance: &'a mut Resources,
    pub inputs: &'a mut Inputs,
    pub has_begun: &'a mut bool,
}

impl Lasting<'_> {
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        self.instance.checkpoint(copier);
        self.inputs.checkpoint(copier);
        copier.value(self.has_begun);
    }
}

impl Ring {
    pub fn new(capacity: usize, mut lasting: Lasting<'_>) -> Result<Self, OutOfMemory> {
        let mut entries = try_vec(capacity)?;
        let room = Snapshot::measure(|copier| lasting.checkpoint(copier));
        for _ in 0..capacity {
            let checkpoint = Checkpoint { serial: 0, world: 0, content: 0, ticks: 0 };
            entries.push(Entry {
                checkpoint,
                destination: None,
                recorded: None,
                engine: finish(Snapshot::new(room, &mut Budget::unlimited()))?,
            });
        }
        Ok(Self { entries, oldest: 0, past: 0, kept: 0 })
    }

    pub fn is_empty(&self) -> bool {
        self.kept == 0
    }

    pub fn clear(&mut self) {
        (self.past, self.kept) = (0, 0);
    }

    fn index(&self, age: usize) -> usize {
        (self.oldest + age) % self.entries.len()
    }

    fn drop_oldest(&mut self, count: usize) {
        (self.oldest, self.past, self.kept) =
            (self.index(count), self.past.saturating_sub(count), self.kept - count);
    }

    fn all_past(&self, holds: impl Fn(&Entry) -> bool) -> bool {
        (0..self.past).all(|age| holds(&self.entries[self.index(age)]))
    }
}

/// Checkpoints. None of these allocates.
impl Engine {
    /// Copies all state: the world, the game instance and the players' controls. The copy takes the place of
    /// any that were rolled back over, and then of the oldest.
    pub fn capture(&mut self) -> Result<Checkpoint, CheckpointError> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let Self { ring, world, .. } = self;
        if ring.entries.is_empty() {
            return Err(CheckpointError::NoRoom);
        }
        ring.drop_oldest(usize::from(ring.past == ring.entries.len()));
        let index = ring.index(ring.past);
        (ring.kept, ring.past) = (ring.past + 1, ring.past + 1);

        let entry = &mut ring.entries[index];
        let serial = NEXT.fetch_add(1, Ordering::Relaxed);
        let mut lasting = Lasting {
            instance: &mut self.instance.state,
            inputs: &mut self.inputs,
            has_begun: &mut self.has_begun,
        };
        entry.engine.capture(|copier| lasting.checkpoint(copier));
        world.capture(index);
        entry.checkpoint = Checkpoint {
            serial,
            world: world.content.world,
            content: world.content.serial,
            ticks: self.ticks,
        };
        (entry.destination, entry.recorded) = (world.play.destination, self.recorder.mark());
        Ok(entry.checkpoint)
    }

    /// Puts all state back as it was, even after a fault. Given the same input, the ticks that follow are those
    /// that followed then. Later checkpoints stay usable until the next [`capture`](Self::capture).
    pub fn roll_back(&mut self, checkpoint: Checkpoint) -> Result<(), CheckpointError> {
        let age = self.age_of(checkpoint)?;
        let index = self.ring.index(age);
        let entry = &self.ring.entries[index];
        self.recorder.roll_back(entry.recorded, self.ticks);
        let mut lasting = Lasting {
            instance: &mut self.instance.state,
            inputs: &mut self.inputs,
            has_begun: &mut self.has_begun,
        };
        entry.engine.restore(|copier| lasting.checkpoint(copier));
        self.world.roll_back(index);
        (self.ring.past, self.furthest_tick, self.ticks) =
            (age + 1, self.furthest_tick.max(self.ticks), checkpoint.ticks);
        self.clear_events();
        self.tell_changes();
        Ok(())
    }

    /// Promises never to roll back to before a checkpoint that leads up to the present, and drops the older ones.
    pub fn confirm(&mut self, checkpoint: Checkpoint) -> Result<(), CheckpointError> {
        let age = Some(self.age_of(checkpoint)?)
            .filter(|&age| age < self.ring.past)
            .ok_or(CheckpointError::Expired)?;
        self.ring.drop_oldest(age);
        self.take_travel();
        Ok(())
    }

    /// Whether the world has asked to travel, or for levels to be prepared or released, and that waits because a
    /// rollback could undo it. Travel starts once a checkpoint from after the request is
    /// [confirmed](Self::confirm). The levels change while one of the present tick is.
    pub fn awaits_confirmation(&self) -> bool {
        (self.world.play.destination.is_some() && !self.is_travel_confirmed())
            || (!self.world.has_wanted_levels() && !self.is_present_confirmed())
    }

    pub(super) fn is_travel_confirmed(&self) -> bool {
        self.ring.all_past(|entry| entry.destination == self.world.play.destination)
    }

    pub(super) fn is_present_confirmed(&self) -> bool {
        self.ring.all_past(|entry| {
            entry.checkpoint.ticks == self.ticks
                || entry.checkpoint.content != self.world.content.serial
        })
    }

    fn age_of(&self, checkpoint: Checkpoint) -> Result<usize, CheckpointError> {
        if checkpoint.world != self.world.content.world {
            return Err(CheckpointError::OtherWorld);
        }
        if checkpoint.content != self.world.content.serial {
            return Err(CheckpointError::OtherRevision);
        }
        let ring = &self.ring;
        (0..ring.kept)
            .find(|&age| ring.entries[ring.index(age)].checkpoint == checkpoint)
            .ok_or(CheckpointError::Expired)
    }
}
