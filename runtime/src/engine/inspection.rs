//! What the inspector and `desync` need of an engine: an observer, and edits that ordinary code cannot make.

use std::any::Any;

use precast_core::save::Saver;
use precast_core::save::replay::Cut;

use super::Engine;
use super::playback::Playback;
use crate::error::NamedFault;
use crate::world::observer::{Observer, State};
use crate::world::{Pass, Resources, World};

/// The hash before the last tick, and after each step since.
#[derive(Default)]
struct StepHashes {
    steps: Vec<(&'static str, u64)>,
    has_tick: bool,
}

impl Observer for StepHashes {
    fn begin_pass(&mut self, state: State<'_>, pass: Pass, _: u64) {
        if pass.is_tick() && std::mem::replace(&mut self.has_tick, true) {
            self.steps.clear();
        }
        if self.steps.is_empty() {
            self.steps.push(("", state.hash()));
        }
    }

    fn after_step(&mut self, state: State<'_>, step: &'static str) {
        self.steps.push((step, state.hash()));
    }
}

impl Playback {
    /// As [`Engine::hash_each_step`].
    #[doc(hidden)]
    pub fn hash_each_step(&mut self) {
        self.engine.hash_each_step();
    }
}

impl Engine {
    /// Has each save hold the hash after every step of the tick before it. Ticks then allocate, and are slow.
    #[doc(hidden)]
    pub fn hash_each_step(&mut self) {
        self.observe(StepHashes::default());
    }

    pub(super) fn save_steps(&self, saver: &mut Saver<'_>) {
        if let Some(StepHashes { steps, .. }) = self.observer() {
            saver.add_steps(steps);
        }
    }

    /// Replaces the observer.
    pub(crate) fn observe(&mut self, observer: impl Observer) {
        self.observer = Some(Box::new(observer));
    }

    /// The observer, if it is a `T`.
    pub(crate) fn observer<T: Observer>(&self) -> Option<&T> {
        (self.observer.as_deref()? as &dyn Any).downcast_ref()
    }

    pub(crate) fn take_observer<T: Observer>(&mut self) -> Option<Box<T>> {
        (self.observer.take()? as Box<dyn Any>).downcast().ok()
    }

    pub(crate) fn state(&self) -> State<'_> {
        State { world: &self.world, instance: &self.game_instance.state }
    }

    /// Whether the host has a recording in progress.
    pub(crate) fn is_recording(&self) -> bool {
        self.recorder.host.as_ref().is_some_and(|it| it.cut().is_none())
    }

    /// Whether the host may yet roll back.
    pub(crate) fn has_checkpoints(&self) -> bool {
        !self.ring.is_empty()
    }

    /// Changes the world or the game instance directly, and brings links, children and caches up to date. It ends any
    /// recording.
    pub(crate) fn tamper(
        &mut self,
        change: impl FnOnce(&mut World, &mut Resources),
    ) -> Result<(), NamedFault> {
        self.cut_recording(Cut::Edited);
        change(&mut self.world, &mut self.game_instance.state);
        self.edit(|_| Ok(()))?;
        self.world.rebuild_caches();
        Ok(())
    }
}
