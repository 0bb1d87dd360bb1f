//! Runs game code over a world, and commits its changes.

use std::ops::Range;

use precast_core::determinism::float_mode::StandardFloats;
use precast_core::determinism::parallel::Executor;
use precast_core::fault::Fault;
use precast_core::storage::{EventQueues, Store};

use super::World;
use super::input::Inputs;
use super::reactions::Reactions;
use super::rules::{Rules, Step, Work};
use super::schedule::Schedule;
use super::scratch::Scratch;
use super::state::resources::Resources;
use super::tick::{Edit, Tick};
use crate::collision::Space;
use crate::error::{FrameError, NamedFault};

/// One run through a list of a world's systems, which ends in a commit.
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

    pub(super) fn steps(self, rules: &Rules) -> &[Step] {
        match self {
            Self::BeginPlay => &rules.begin_play,
            Self::Tick | Self::PausedTick => &rules.tick,
            Self::EndPlay => &rules.end_play,
        }
    }

    pub fn is_tick(self) -> bool {
        matches!(self, Self::Tick | Self::PausedTick)
    }
}

impl World {
    /// Runs the host's edit between ticks. If it fails, its spawns, despawns and travel are dropped.
    pub(crate) fn edit<R>(
        &mut self,
        edit: impl FnOnce(&mut Edit<'_>) -> Result<R, Fault>,
    ) -> Result<R, NamedFault> {
        let _mode = StandardFloats::enter();
        self.cancel_travel_after_panic();
        let destination = self.state.play.destination;
        let edited = self.edit_and_commit(edit);
        let followed_up = self.after_commit();
        if let (Ok(_), Err(fault)) = (&edited, followed_up) {
            self.stop("hierarchy", fault);
        }
        let result = edited.and_then(|result| followed_up.map(|()| result));
        result.map_err(|fault| {
            self.state.play.destination = destination;
            NamedFault::new(fault, self.objects())
        })
    }

    /// Never inlined, or the compiler could move the edit's arithmetic to where the host's floating-point mode holds.
    #[inline(never)]
    pub(super) fn edit_and_commit<R>(
        &mut self,
        edit: impl FnOnce(&mut Edit<'_>) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        let catalog = &*self.content.revision;
        let level = self.content.verified_level(self.level);
        self.neighbours.expire();
        let transaction = Transaction { store: &mut self.state.store, events: &mut self.events };
        let (entities, commands) = transaction.store.split(catalog, &*self.executor);
        let objects = commands.objects();
        self.state.play.may_set_phase = true;
        let (grids, live) = self.state.grids.split(level);
        let mut world = Edit {
            links: commands.links(),
            entities,
            commands,
            objects,
            resources: &mut self.state.resources,
            buffers: &mut self.state.buffers,
            grids,
            play: &mut self.state.play,
            controllers: &mut self.state.controllers,
            timers: &mut self.state.timers,
            space: Space::new(self.state.scene.as_deref(), &*self.content, live, objects),
            random: &mut self.state.streams,
            catalog,
            level,
        };
        let result = edit(&mut world);
        let clash = world.entities.take_clash();
        let result = result.and_then(|result| clash.map(|()| result));
        if result.is_ok() {
            transaction.commit(&*self.executor);
        } else {
            drop(transaction);
        }
        // The threads have decided which lists grew, so no two machines could play on alike.
        if let Err(full @ Fault::Full(_)) = clash {
            self.stop("edit", full);
        }
        self.follow_placements();
        result
    }

    /// Runs one pass, such as a tick. A pass that fails leaves the world faulted.
    pub(crate) fn run(
        &mut self,
        pass: Pass,
        input: &Inputs,
        instance: &mut Resources,
    ) -> Result<(), FrameError> {
        self.run_around(pass, input, |world| {
            world.run_steps(pass, 0..usize::MAX, input, instance)?;
            world.commit_pass(pass)
        })
    }

    /// Does what comes before and after `steps`, which runs a pass's steps and commits.
    #[inline(always)]
    pub(super) fn run_around(
        &mut self,
        pass: Pass,
        input: &Inputs,
        steps: impl FnOnce(&mut Self) -> Result<bool, Fault>,
    ) -> Result<(), FrameError> {
        let _mode = StandardFloats::enter();
        zone!("tick");
        if pass.is_tick() {
            self.state.store.record_previous();
            self.state.play.previous_camera = Some(self.state.play.camera);
            self.state.scene.iter_mut().for_each(|scene| scene.forget_changes());
        }
        self.state.controllers.begin_tick(input);
        let destination = self.state.play.destination;
        let result = steps(self).and_then(|changed| {
            self.follow_placements();
            self.state.status.running = Some("hierarchy");
            if changed || self.hierarchy.is_some() { self.after_commit() } else { Ok(()) }
        });
        let system = self.state.status.running.take().unwrap_or_default();
        if let Err(fault) = result {
            self.state.play.destination = destination;
            return Err(self.stop(system, fault));
        }
        if pass == Pass::Tick {
            self.state.status.ticks += 1;
            self.state.controllers.end_tick();
        }
        Ok(())
    }

    #[cold]
    fn stop(&mut self, system: &'static str, fault: Fault) -> FrameError {
        let cause = NamedFault::new(fault, self.objects());
        let status = &mut self.state.status;
        *status.fault.insert(FrameError::Faulted { system, tick: status.ticks, cause })
    }

    /// Runs some of the pass's steps. Unless that fails, their changes wait for `commit_pass`.
    pub(super) fn run_steps(
        &mut self,
        pass: Pass,
        range: Range<usize>,
        input: &Inputs,
        instance: &mut Resources,
    ) -> Result<(), Fault> {
        let catalog = &*self.content.revision;
        let level = self.content.verified_level(self.level);
        let limits = &self.plan.limits;
        let paused = pass == Pass::PausedTick;
        let reacts = pass == Pass::Tick;
        let neighbours = self.neighbours.expire();
        let transaction = Transaction { store: &mut self.state.store, events: &mut self.events };
        transaction.store.set_paused(paused);
        let steps = pass.steps(&self.plan.rules[self.mode]);
        let mut schedule = Schedule {
            steps: steps.get(..range.end).unwrap_or(steps),
            next: range.start,
            paused,
            running: &mut self.state.status.running,
            clock: limits.clock.filter(|_| pass.is_tick()),
            timings: &mut self.timings,
        };
        while let Some(step) = schedule.peek() {
            let (mut entities, commands) = transaction.store.split(catalog, &*self.executor);
            let objects = commands.objects();
            let mut events = transaction.events.for_system();
            let (grids, live) = self.state.grids.split(level);
            match (&step.work, &mut self.hierarchy, &mut self.state.scene) {
                (Work::System(_) | Work::Conditional(..), _, scene) => {
                    schedule.run_systems(&mut Tick {
                        links: commands.links(),
                        reactions: Reactions {
                            entities: commands.reactions(reacts),
                            events: &self.state.kept_events,
                            skipping: Some(&input.skipping),
                        },
                        entities,
                        commands,
                        objects,
                        events,
                        resources: &mut self.state.resources,
                        buffers: &mut self.state.buffers,
                        grids,
                        instance_state: instance,
                        play: &mut self.state.play,
                        controllers: &mut self.state.controllers,
                        timers: &mut self.state.timers,
                        space: Space::new(scene.as_deref(), &*self.content, live, objects),
                        random: &mut self.state.streams,
                        scratch: Scratch::new(&mut self.scratch, &mut self.scratch_high_water),
                        input,
                        catalog,
                        level,
                        dt: 1.0 / limits.tick_rate as f32,
                        number: self.state.status.ticks,
                        neighbours,
                    })
                }
                (Work::Timers, ..) => {
                    schedule.run(step, || Ok(self.state.timers.tick(&mut events)?))
                }
                (Work::Neighbours, ..) => schedule.run(step, || {
                    neighbours.refresh(&entities);
                    Ok(())
                }),
                (Work::Hierarchy, Some(hierarchy), _) => {
                    schedule.run(step, || hierarchy.propagate(&mut entities, None))
                }
                (Work::Collision, _, Some(scene)) => {
                    schedule.run(step, || Ok(scene.pass(&entities)?))
                }
                (Work::Hierarchy | Work::Collision, ..) => schedule.run(step, || Ok(())),
            }?;
        }
        std::mem::forget(transaction);
        Ok(())
    }

    /// Returns whether any entity was spawned, despawned or given a component.
    #[inline]
    pub(super) fn commit_pass(&mut self, pass: Pass) -> Result<bool, Fault> {
        zone!("commit");
        let reacts = pass == Pass::Tick;
        let transaction = Transaction { store: &mut self.state.store, events: &mut self.events };
        self.state.status.running = Some("events");
        self.state.kept_events.keep(transaction.events, reacts)?;
        if reacts {
            transaction.store.forget_reactions();
        }
        Ok(transaction.commit(&*self.executor))
    }

    /// Tells collision of the levels that have been placed or removed.
    #[inline]
    pub(super) fn follow_placements(&mut self) {
        if let Some(scene) = &mut self.state.scene {
            scene.follow_placements(
                self.state.store.objects(&self.content.revision),
                &*self.content,
            );
        }
    }

    /// Places children, despawns orphans, and takes despawned pawns from their controllers.
    #[inline]
    pub(super) fn after_commit(&mut self) -> Result<(), Fault> {
        while let Some(hierarchy) = &mut self.hierarchy {
            zone!("hierarchy");
            let transaction =
                Transaction { store: &mut self.state.store, events: &mut self.events };
            let (mut entities, mut commands) =
                transaction.store.split(&self.content.revision, &*self.executor);
            hierarchy.propagate(&mut entities, Some(&mut commands))?;
            // An orphan may take others with it by their links, and those may have children.
            if !transaction.commit(&*self.executor) || !self.state.store.has_link_rules() {
                break;
            }
        }
        let entities = self.state.store.entities(&*self.executor);
        self.state.controllers.forget_dead_pawns(|pawn| entities.contains(pawn));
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
    fn commit(self, executor: &dyn Executor) -> bool {
        let mut transaction = std::mem::ManuallyDrop::new(self);
        transaction.store.set_paused(false);
        transaction.events.end_tick(true);
        transaction.store.commit(executor)
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.store.set_paused(false);
        self.events.end_tick(false);
        self.store.discard();
    }
}
