//! Runs game code over a world, and lands its changes.

use std::time::Duration;

use precast_core::determinism::float_mode::StandardFloats;
use precast_core::fault::Fault;
use precast_core::storage::{EventQueues, Store};

use super::input::Inputs;
use super::{NamedFault, Rules, Step, Work, World, verified};
use crate::collision::Space;
use crate::error::FrameError;
use crate::world::{Edit, Resources, Scratch, Tick};

/// How long one system has taken in this world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The system's path, or `timers`, `hierarchy` or `collision`.
    pub name: &'static str,
    /// How many times it has run.
    pub calls: u64,
    /// In its last run.
    pub last: Duration,
    /// In its slowest run.
    pub worst: Duration,
    /// In all its runs.
    pub total: Duration,
}

impl Timing {
    fn add(&mut self, time: Duration) {
        (self.calls, self.last) = (self.calls + 1, time);
        (self.worst, self.total) = (self.worst.max(time), self.total.saturating_add(time));
    }
}

/// Which of a world's systems to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pass {
    BeginPlay,
    Tick,
    PausedTick,
    EndPlay,
}

impl Pass {
    pub fn tick(paused: bool) -> Self {
        if paused { Self::PausedTick } else { Self::Tick }
    }

    fn steps(self, rules: &Rules) -> &[Step] {
        match self {
            Self::BeginPlay => &rules.begin_play,
            Self::Tick | Self::PausedTick => &rules.tick,
            Self::EndPlay => &rules.end_play,
        }
    }

    fn is_tick(self) -> bool {
        matches!(self, Self::Tick | Self::PausedTick)
    }
}

impl World {
    pub(crate) fn edit<R>(
        &mut self,
        edit: impl FnOnce(&mut Edit<'_>) -> Result<R, Fault>,
    ) -> Result<R, NamedFault> {
        let _mode = StandardFloats::enter();
        self.forget_travel_if_unwound();
        let destination = self.play.destination;
        let edited = self.edit_unsettled(edit);
        let settled = self.settle();
        if let (Ok(_), Err(fault)) = (&edited, settled) {
            self.stop("hierarchy", fault);
        }
        let result = edited.and_then(|result| settled.map(|()| result));
        result.map_err(|fault| {
            self.play.destination = destination;
            NamedFault::new(fault, self.objects())
        })
    }

    /// Were this inlined, the arithmetic of `edit` could be moved out to where the host's floating-point mode holds.
    #[inline(never)]
    pub(super) fn edit_unsettled<R>(
        &mut self,
        edit: impl FnOnce(&mut Edit<'_>) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        let catalog = &*self.content.revision;
        let level = verified(&self.content.revision, self.level);
        let open = Transaction { store: &mut self.store, events: &mut self.events };
        let (entities, commands) = open.store.split(catalog, &*self.executor);
        let objects = commands.objects();
        self.play.may_set_phase = true;
        let result = edit(&mut Edit {
            entities,
            commands,
            objects,
            resources: &mut self.resources,
            play: &mut self.play,
            controllers: &mut self.controllers,
            timers: &mut self.timers,
            space: Space::new(self.scene.as_ref(), &*self.content, objects),
            random: &mut self.streams,
            catalog,
            level,
        });
        if result.is_ok() {
            open.commit();
        }
        result
    }

    /// A pass that fails leaves the world faulted.
    pub(crate) fn run(
        &mut self,
        pass: Pass,
        input: &Inputs,
        instance: &mut Resources,
    ) -> Result<(), FrameError> {
        let _mode = StandardFloats::enter();
        if pass.is_tick() {
            self.store.remember();
            self.play.previous_camera = Some(self.play.camera);
            self.scene.iter_mut().for_each(|scene| scene.forget_changes());
        }
        self.controllers.begin_tick(input);
        let destination = self.play.destination;
        let result = self.run_steps(pass, input, instance).and_then(|changed| {
            self.running = Some("hierarchy");
            if changed || self.hierarchy.is_some() { self.settle() } else { Ok(()) }
        });
        let system = self.running.take().unwrap_or_default();
        if let Err(fault) = result {
            self.play.destination = destination;
            return Err(self.stop(system, fault));
        }
        if pass == Pass::Tick {
            self.ticks += 1;
            self.controllers.end_tick();
        }
        Ok(())
    }

    #[cold]
    fn stop(&mut self, system: &'static str, fault: Fault) -> FrameError {
        let cause = NamedFault::new(fault, self.objects());
        *self.fault.insert(FrameError::Faulted { system, tick: self.ticks, cause })
    }

    /// Returns whether any entity came or went.
    fn run_steps(
        &mut self,
        pass: Pass,
        input: &Inputs,
        instance: &mut Resources,
    ) -> Result<bool, Fault> {
        let catalog = &*self.content.revision;
        let level = verified(&self.content.revision, self.level);
        let limits = &self.plan.limits;
        let paused = pass == Pass::PausedTick;
        let clock = limits.clock.filter(|_| pass.is_tick());
        let open = Transaction { store: &mut self.store, events: &mut self.events };
        open.store.set_paused(paused);
        let steps = pass.steps(&self.plan.rules[self.mode]).iter().enumerate();
        for (index, step) in steps.filter(|(_, step)| step.while_paused || !paused) {
            let started = clock.map(|now| now());
            (self.running, self.play.may_set_phase) = (Some(step.name), step.of_mode);
            let (mut entities, commands) = open.store.split(catalog, &*self.executor);
            let objects = commands.objects();
            match (&step.work, &mut self.hierarchy, &mut self.scene) {
                (Work::System(system), _, scene) => system(&mut Tick {
                    entities,
                    commands,
                    objects,
                    events: open.events.for_system(),
                    resources: &mut self.resources,
                    instance_state: instance,
                    play: &mut self.play,
                    controllers: &mut self.controllers,
                    timers: &mut self.timers,
                    space: Space::new(scene.as_ref(), &*self.content, objects),
                    random: &mut self.streams,
                    scratch: Scratch::new(&mut self.scratch, &mut self.scratch_high_water),
                    input,
                    catalog,
                    level,
                    dt: 1.0 / limits.tick_rate as f32,
                    number: self.ticks,
                })?,
                (Work::Timers, ..) => self.timers.tick(&mut open.events.for_system())?,
                (Work::Hierarchy, Some(hierarchy), _) => {
                    hierarchy.propagate(&mut entities, None)?
                }
                (Work::Collision, _, Some(scene)) => scene.pass(&entities)?,
                (Work::Hierarchy | Work::Collision, ..) => {}
            }
            if let Some((now, started)) = clock.zip(started) {
                self.timings[index].add(now().saturating_sub(started));
            }
        }
        Ok(open.commit())
    }

    /// After a commit: places children, despawns orphans, and frees the controllers of the dead.
    #[inline]
    pub(super) fn settle(&mut self) -> Result<(), Fault> {
        if let Some(hierarchy) = &mut self.hierarchy {
            let open = Transaction { store: &mut self.store, events: &mut self.events };
            let (mut entities, mut commands) =
                open.store.split(&self.content.revision, &*self.executor);
            hierarchy.propagate(&mut entities, Some(&mut commands))?;
            open.commit();
        }
        let entities = self.store.entities(&*self.executor);
        self.controllers.forget_dead_pawns(|pawn| entities.contains(pawn));
        Ok(())
    }
}

/// Drops a pass's events, spawns and despawns unless it is committed, so that one that fails or
/// unwinds leaves nothing half made.
struct Transaction<'a> {
    store: &'a mut Store,
    events: &'a mut EventQueues,
}

impl Transaction<'_> {
    #[inline]
    fn commit(self) -> bool {
        let mut open = std::mem::ManuallyDrop::new(self);
        open.store.set_paused(false);
        open.events.end_tick(true);
        open.store.commit()
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.store.set_paused(false);
        self.events.end_tick(false);
        self.store.discard();
    }
}
