//! Rollback: exact copies of all state, in a ring. Nothing here allocates or frees.

use std::sync::atomic::{AtomicU64, Ordering};

use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::{Budget, finish};
use precast_core::memory::{Snapshot, SnapshotCopier, try_vec};
use precast_core::schema::plain::LevelId;

use super::Engine;
use crate::persistence::RecordingPositions;
use crate::world::{Inputs, Resources, StatePart};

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
    /// The engine keeps no checkpoints.
    #[error("there is no room for checkpoints; make some with `Limits::checkpoints`")]
    NoRoom,
    /// Another world has been published since, or the checkpoint is another engine's.
    #[error("the checkpoint is of another world")]
    OtherWorld,
    /// Levels have been prepared or released since, or a record has been restored.
    #[error("the checkpoint is from before the world's content changed")]
    OtherRevision,
    /// A later checkpoint has overwritten this one or been confirmed, or this one was rolled back over and then
    /// replaced.
    #[error("the checkpoint is no longer kept; raise `Limits::checkpoints` to keep more")]
    Expired,
}

/// One checkpoint, with the engine's part of its state. The world keeps its own part, at the same index.
struct Entry {
    checkpoint: Checkpoint,
    /// The level that the world had asked to travel to.
    destination: Option<LevelId>,
    recorded: RecordingPositions,
    engine: Snapshot,
}

/// The checkpoints that are kept. A position counts from the oldest, and an index is into `entries`.
pub(super) struct CheckpointRing {
    entries: Vec<Entry>,
    oldest: usize,
    /// How many checkpoints lead up to the present. The rest of those kept have been rolled back over.
    past: usize,
    kept: usize,
}

/// The state that a checkpoint copies besides the world's.
pub(super) struct EngineState<'a> {
    pub game_instance: &'a mut Resources,
    pub inputs: &'a mut Inputs,
    pub has_begun: &'a mut bool,
}

impl EngineState<'_> {
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        self.game_instance.checkpoint(copier);
        self.inputs.checkpoint(copier);
        copier.value(self.has_begun);
    }
}

impl CheckpointRing {
    pub fn new(capacity: usize, mut state: EngineState<'_>) -> Result<Self, OutOfMemory> {
        let mut entries = try_vec(capacity)?;
        let size = Snapshot::measure(|copier| state.checkpoint(copier));
        for _ in 0..capacity {
            let checkpoint = Checkpoint { serial: 0, world: 0, content: 0, ticks: 0 };
            let engine = finish(Snapshot::new(size, &mut Budget::unlimited()))?;
            entries.push(Entry { checkpoint, destination: None, recorded: [None; 2], engine });
        }
        Ok(Self { entries, oldest: 0, past: 0, kept: 0 })
    }

    pub fn is_empty(&self) -> bool {
        self.kept == 0
    }

    pub fn clear(&mut self) {
        self.past = 0;
        self.kept = 0;
    }

    fn index(&self, position: usize) -> usize {
        (self.oldest + position) % self.entries.len()
    }

    fn drop_oldest(&mut self, count: usize) {
        self.oldest = self.index(count);
        self.past = self.past.saturating_sub(count);
        self.kept -= count;
    }

    fn all_past(&self, holds: impl Fn(&Entry) -> bool) -> bool {
        (0..self.past).all(|position| holds(&self.entries[self.index(position)]))
    }
}

/// Checkpoints. None of these allocates.
impl Engine {
    /// Copies all state: the world, the game instance and the players' controls. It drops any checkpoints that were
    /// rolled back over, and the oldest if there is no other space.
    pub fn capture(&mut self) -> Result<Checkpoint, CheckpointError> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        zone!("capture");
        let Self { ring, world, .. } = self;
        if ring.entries.is_empty() {
            return Err(CheckpointError::NoRoom);
        }
        ring.drop_oldest(usize::from(ring.past == ring.entries.len()));
        let index = ring.index(ring.past);
        ring.past += 1;
        ring.kept = ring.past;

        let entry = &mut ring.entries[index];
        let serial = NEXT.fetch_add(1, Ordering::Relaxed);
        let mut state = EngineState {
            game_instance: &mut self.game_instance.state,
            inputs: &mut self.inputs,
            has_begun: &mut self.has_begun,
        };
        entry.engine.capture(|copier| state.checkpoint(copier));
        world.capture(index);
        entry.checkpoint = Checkpoint {
            serial,
            world: world.content.world,
            content: world.content.serial,
            ticks: self.ticks,
        };
        entry.destination = world.state.play.destination;
        entry.recorded = self.recorder.positions();
        Ok(entry.checkpoint)
    }

    /// Puts all state back as it was, even after a fault. Given the same input, the ticks that follow are those
    /// that followed then. Later checkpoints stay usable until the next [`capture`](Self::capture).
    pub fn roll_back(&mut self, checkpoint: Checkpoint) -> Result<(), CheckpointError> {
        zone!("roll back");
        let position = self.position_of(checkpoint)?;
        let index = self.ring.index(position);
        let entry = &self.ring.entries[index];
        self.recorder.roll_back(entry.recorded, self.ticks, checkpoint.ticks);
        let mut state = EngineState {
            game_instance: &mut self.game_instance.state,
            inputs: &mut self.inputs,
            has_begun: &mut self.has_begun,
        };
        entry.engine.restore(|copier| state.checkpoint(copier));
        self.world.roll_back(index);
        self.ring.past = position + 1;
        self.furthest_tick = self.furthest_tick.max(self.ticks);
        self.ticks = checkpoint.ticks;
        self.clear_events();
        self.notify_changes();
        Ok(())
    }

    /// Promises never to roll back to before a checkpoint that leads up to the present, and drops the older ones.
    pub fn confirm(&mut self, checkpoint: Checkpoint) -> Result<(), CheckpointError> {
        let position = self.position_of(checkpoint)?;
        if position >= self.ring.past {
            return Err(CheckpointError::Expired);
        }
        self.ring.drop_oldest(position);
        self.start_travel();
        Ok(())
    }

    /// Whether the world has asked to travel, or for levels to be prepared or released, and that waits because a
    /// rollback could undo it. Travel starts once a checkpoint from after the request is
    /// [confirmed](Self::confirm). Levels change only while a checkpoint of the present tick is confirmed.
    pub fn awaits_confirmation(&self) -> bool {
        (self.world.state.play.destination.is_some() && !self.is_travel_confirmed())
            || (!self.world.has_wanted_levels() && !self.is_present_confirmed())
    }

    /// Whether no rollback could undo the world's request to travel.
    pub(super) fn is_travel_confirmed(&self) -> bool {
        self.ring.all_past(|entry| entry.destination == self.world.state.play.destination)
    }

    /// Whether no rollback could go back to an earlier tick, so that the world's content may change.
    pub(super) fn is_present_confirmed(&self) -> bool {
        self.ring.all_past(|entry| {
            entry.checkpoint.ticks == self.ticks
                || entry.checkpoint.content != self.world.content.serial
        })
    }

    fn position_of(&self, checkpoint: Checkpoint) -> Result<usize, CheckpointError> {
        if checkpoint.world != self.world.content.world {
            return Err(CheckpointError::OtherWorld);
        }
        if checkpoint.content != self.world.content.serial {
            return Err(CheckpointError::OtherRevision);
        }
        let ring = &self.ring;
        (0..ring.kept)
            .find(|&position| ring.entries[ring.index(position)].checkpoint == checkpoint)
            .ok_or(CheckpointError::Expired)
    }
}
