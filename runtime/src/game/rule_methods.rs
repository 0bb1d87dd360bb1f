//! The methods that add systems and other rules, which `Game` and `Mode` both have.

use std::any::type_name;
use std::ops::ControlFlow;
use std::sync::Arc;

use precast_core::fault::Fault;

use super::Game;
use super::mode::Mode;
use crate::collision::Collision;
use crate::world::{Edit, Step, Tick, Work, World};

macro_rules! rule_methods {
    ($($owner:ty),*) => {$(
        impl $owner {
            /// Adds a step that runs once a level's entities are placed, and may spawn in bulk. It can
            /// reach nothing outside the new world. If it fails, so does the load.
            pub fn populate(
                self,
                step: impl Fn(&mut Edit<'_>) -> Result<(), Fault> + Send + Sync + 'static,
            ) -> Self {
                self.populate_in_parts(move |world, _| step(world).map(ControlFlow::Break))
            }

            /// As [`populate`](Self::populate), for more work than one frame should wait for. `step` is
            /// called with 0, 1, 2 and so on until it breaks, and its spawns are committed after each call.
            pub fn populate_in_parts(
                mut self,
                step: impl Fn(&mut Edit<'_>, usize) -> Result<ControlFlow<()>, Fault> + Send + Sync + 'static,
            ) -> Self {
                self.rules.populate.push(Arc::new(step));
                self
            }

            /// Adds a check that each new world must pass, once it is populated, to be published.
            pub fn invariant<F>(mut self, check: F) -> Self
            where
                F: Fn(&World) -> Result<(), Fault> + Send + Sync + 'static,
            {
                self.rules.invariants.push((type_name::<F>(), Arc::new(check)));
                self
            }

            /// Adds a system that runs once, when a world is published. They run in the order added.
            pub fn begin_play(
                mut self,
                system: impl Fn(&mut Tick<'_>) -> Result<(), Fault> + Send + Sync + 'static,
            ) -> Self {
                self.rules.add(|rules| &mut rules.begin_play, Step::system(system));
                self
            }

            /// Adds a system. Each tick runs the systems in the order added.
            pub fn system(
                mut self,
                system: impl Fn(&mut Tick<'_>) -> Result<(), Fault> + Send + Sync + 'static,
            ) -> Self {
                self.rules.add(|rules| &mut rules.tick, Step::system(system));
                self
            }

            /// Adds a system that also runs while the world is paused. Its queries that write then
            /// visit only the kinds declared with [`Game::unpaused`](crate::Game::unpaused).
            pub fn unpaused_system(
                mut self,
                system: impl Fn(&mut Tick<'_>) -> Result<(), Fault> + Send + Sync + 'static,
            ) -> Self {
                self.rules.add(|rules| &mut rules.tick, Step { while_paused: true, ..Step::system(system) });
                self
            }

            /// Has the system that was added last run only in every `ticks`th tick, from the one numbered `first`. Give
            /// slow systems different firsts, so that they do not share a tick. An unpaused system still runs in every paused tick.
            ///
            /// # Panics
            /// If no system has just been added, or `ticks` is 0. The system panics if it reads events, timers, orders or reactions, since it
            /// would miss those of the ticks that it skips.
            #[track_caller]
            pub fn every(mut self, ticks: u64, first: u64) -> Self {
                assert!(ticks > 0, "a system cannot run every 0 ticks");
                self.rules.latest_system("every").run_every(ticks, first);
                self
            }

            /// Has the system that was added last run only when `condition` holds, which is asked just before.
            ///
            /// # Panics
            /// If no system has just been added.
            #[track_caller]
            pub fn when(mut self, condition: impl Fn(&Tick<'_>) -> bool + Send + Sync + 'static) -> Self {
                self.rules.latest_system("when").add_condition(Arc::new(move |t, _| condition(t)));
                self
            }

            /// Names the system that was added last, for timings and faults. By default a function has its path.
            ///
            /// # Panics
            /// If no system has just been added.
            #[track_caller]
            pub fn named(mut self, name: &'static str) -> Self {
                self.rules.latest_system("named").name = name;
                self
            }

            /// Gives worlds collision, and puts its pass here in the order of systems. A later call, or
            /// a mode's, replaces it.
            pub fn collision(mut self, collision: Collision) -> Self {
                self.rules.tick.retain(|step| !matches!(step.work, Work::Collision));
                self.rules.add(|rules| &mut rules.tick, Step::new("collision", Work::Collision));
                self.rules.collision = Some(collision);
                self
            }

            /// Adds a system that runs once, when a world that has begun play and has not faulted is
            /// replaced or closed. The last one added runs first.
            pub fn end_play(
                mut self,
                system: impl Fn(&mut Tick<'_>) -> Result<(), Fault> + Send + Sync + 'static,
            ) -> Self {
                self.rules.add(|rules| &mut rules.end_play, Step::system(system));
                self
            }
        }
    )*};
}

rule_methods!(Game, Mode);
