//! Goes through the steps of one pass, noting which is running and how long each takes.

use std::time::Duration;

use precast_core::fault::Fault;

use super::rules::{Step, Work};
use super::tick::Tick;
use super::timing::Timing;

/// The steps of a pass that have yet to run.
pub(super) struct Schedule<'a> {
    pub steps: &'a [Step],
    pub next: usize,
    pub paused: bool,
    /// Where the name of the running step is kept, for a fault or a panic.
    pub running: &'a mut Option<&'static str>,
    pub clock: Option<fn() -> Duration>,
    pub timings: &'a mut [Timing],
}

impl<'a> Schedule<'a> {
    /// The next step, passing over those that a pause stops.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<&'a Step> {
        loop {
            let step = self.steps.get(self.next)?;
            if step.while_paused || !self.paused {
                return Some(step);
            }
            self.next += 1;
        }
    }

    /// Does the work of the step that `peek` gave.
    #[inline(always)]
    pub fn run(
        &mut self,
        step: &Step,
        work: impl FnOnce() -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let started = self.clock.map(|now| (now, now()));
        *self.running = Some(step.name);
        zone!("system", step.name);
        work()?;
        if let Some((now, started)) = started {
            self.timings[self.next].add(now().saturating_sub(started));
        }
        self.next += 1;
        Ok(())
    }

    /// Runs the game's systems up to the engine's next step. They share a `Tick`, so that calling one costs a few
    /// stores, until one takes scratch memory or swaps its resources.
    #[inline(always)]
    pub fn run_systems(&mut self, tick: &mut Tick<'_>) -> Result<(), Fault> {
        let Tick { dt, number, level, catalog, input, .. } = *tick;
        let resources = std::ptr::from_ref(tick.resources);
        while let Some(step) = self.peek() {
            let system = match &step.work {
                Work::System(system) => system,
                Work::Conditional(system, conditions) => {
                    *self.running = Some(step.name);
                    if !conditions.iter().all(|holds| holds(tick, self.paused)) {
                        self.next += 1;
                        continue;
                    }
                    system
                }
                _ => break,
            };
            tick.play.may_set_phase = step.of_mode;
            self.run(step, || system.run(tick).and_then(|()| tick.entities.take_clash()))?;
            if tick.scratch.is_used() || !std::ptr::eq(tick.resources, resources) {
                break;
            }
            // What a system has set in its `Tick` is its own.
            tick.dt = dt;
            tick.number = number;
            tick.level = level;
            tick.catalog = catalog;
            tick.input = input;
        }
        Ok(())
    }
}
