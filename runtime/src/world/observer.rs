//! Runs a pass a step at a time, for a tool that looks at the world between systems.

use std::any::Any;

use precast_core::storage::StateHasher;

use super::World;
use super::input::Inputs;
use super::run::Pass;
use super::state::part::StatePart;
use super::state::resources::Resources;
use crate::error::FrameError;

/// What the engine does before a pass's first system, such as giving each controller its input.
pub(crate) const INPUT: &str = "input";
/// What the engine does after a pass's last system.
pub(crate) const COMMIT: &str = "commit";
/// The placing of children after commit.
pub(crate) const HIERARCHY: &str = "hierarchy";

/// All that a system can change.
#[derive(Clone, Copy)]
pub(crate) struct State<'a> {
    pub world: &'a World,
    pub instance: &'a Resources,
}

/// Is shown the state around each step. It is called inside frames.
pub(crate) trait Observer: Any + Send + Sync {
    /// The engine has run `ticks` ticks.
    fn begin_pass(&mut self, state: State<'_>, pass: Pass, ticks: u64);

    /// A step has run, has failed, or has been passed over.
    fn after_step(&mut self, state: State<'_>, step: &'static str);

    fn end_pass(&mut self) {}

    /// If it has paused the game, how many ticks may still run.
    fn steps_allowed(&self) -> Option<u32> {
        None
    }
}

impl World {
    /// As `run`, with the same result.
    #[cold]
    pub(crate) fn run_observed(
        &mut self,
        pass: Pass,
        ticks: u64,
        input: &Inputs,
        instance: &mut Resources,
        observer: &mut dyn Observer,
    ) -> Result<(), FrameError> {
        observer.begin_pass(State { world: self, instance }, pass, ticks);
        let plan = self.plan.clone();
        let result = self.run_around(pass, input, |world| {
            observer.after_step(State { world, instance }, INPUT);
            for (at, step) in pass.steps(&plan.rules[world.mode]).iter().enumerate() {
                let ran = world.run_steps(pass, at..at + 1, input, instance);
                observer.after_step(State { world, instance }, step.name);
                ran?;
            }
            let committed = world.commit_pass(pass);
            if world.hierarchy.is_some() {
                observer.after_step(State { world, instance }, COMMIT);
            }
            committed
        });
        let last = if self.hierarchy.is_some() { HIERARCHY } else { COMMIT };
        observer.after_step(State { world: self, instance }, last);
        observer.end_pass();
        result
    }
}

impl State<'_> {
    /// A hash of the state, and of what waits for commit. Events may have padding, so only their numbers count.
    pub fn hash(self) -> u64 {
        let mut hasher = StateHasher::new(&self.world.plan.model);
        self.world.state.hash(&mut hasher);
        self.instance.hash(&mut hasher);
        self.world.state.store.hash_pending(&mut hasher);
        self.world.events.counts().for_each(|count| hasher.number(count as u64));
        hasher.finish()
    }
}
