//! Frames: ticks, then travel, then publication. Nothing here allocates or frees.

use std::time::Duration;

use precast_core::determinism::float_mode::StandardFloats;
use precast_core::save::replay::{Cut, ReplayEvent};

use super::Engine;
use super::clock::{Clock, Frame};
use crate::error::FrameError;
use crate::game_instance::{Notice, Stage};
use crate::world::{Input, Pass};

/// Frames.
impl Engine {
    /// Runs the ticks that are due after `elapsed` more time, then publishes the next world if it is
    /// ready. `inputs` has an entry for each player, and the [`bindings`](Self::bindings) add to it.
    ///
    /// A frame that publishes a world always succeeds. If that world has faulted, the next frame says so.
    pub fn frame(&mut self, elapsed: Duration, inputs: &[Input]) -> Result<Frame, FrameError> {
        self.begin_frame(inputs)?;
        #[cfg(feature = "inspector")]
        if let Some(steps) = self.observer.as_ref().and_then(|it| it.steps_allowed()) {
            let ticks = steps.min(self.world.plan.limits.ticks_per_frame);
            return self.run_frame(Frame { ticks, alpha: 1.0, ..Frame::EMPTY }, false);
        }
        let due = match self.is_held() {
            true => Frame { alpha: self.alpha, ..Frame::EMPTY },
            false => self.clock.advance(elapsed, &self.world.plan.limits),
        };
        self.run_frame(due, false)
    }

    /// Runs a frame in which exactly one tick is due, whatever the clock says.
    #[inline]
    pub fn step(&mut self, inputs: &[Input]) -> Result<Frame, FrameError> {
        self.begin_frame(inputs)?;
        self.run_frame(Frame { ticks: 1, ..Frame::EMPTY }, false)
    }

    /// As [`step`](Self::step), but a paused world runs one whole tick, and stays paused.
    pub fn single_step(&mut self, inputs: &[Input]) -> Result<Frame, FrameError> {
        self.begin_frame(inputs)?;
        self.run_frame(Frame { ticks: 1, ..Frame::EMPTY }, true)
    }

    /// Clears the last frame's events, and takes this frame's input.
    #[inline]
    pub(super) fn begin_frame(&mut self, inputs: &[Input]) -> Result<(), FrameError> {
        let _mode = StandardFloats::enter();
        self.clear_events();
        let bindings = &mut self.game_instance.bindings;
        let given = |player| inputs.get(player).copied().unwrap_or_default();
        let bound = bindings.begin_frame();
        self.inputs
            .latch(inputs.len().max(bound), |player| bindings.apply(player, given(player)))?;
        self.frames += 1;
        Ok(())
    }

    #[inline]
    pub(super) fn clear_events(&mut self) {
        self.outgoing.iter_mut().chain([&mut self.world]).for_each(|world| world.clear_events());
    }

    /// Whether the world stands still until the next one is published.
    #[inline]
    pub fn is_held(&self) -> bool {
        let leaving =
            self.loader.pending().is_some() || self.world.state.play.destination.is_some();
        // Even a game that plays while loading stops for a live reload, which would lose the ticks, and while it
        // has checkpoints, since those ticks could no longer be rolled back once the next world is published.
        leaving
            && (!self.world.plan.spec.plays_while_loading
                || self.loader.is_live_reload()
                || !self.ring.is_empty())
    }

    /// Runs the ticks that `due` counts, then starts any travel and publishes any world that is ready.
    #[inline]
    pub(super) fn run_frame(
        &mut self,
        due: Frame,
        ignores_pause: bool,
    ) -> Result<Frame, FrameError> {
        let _mode = StandardFloats::enter();
        let mut frame = Frame { ticks: 0, ..due };
        let ticked = self.run_ticks(due.ticks, ignores_pause, &mut frame);
        if frame.ticks < due.ticks && !frame.held {
            frame.alpha = 1.0;
            frame.discarded += self.world.plan.time_of((due.ticks - frame.ticks).into());
        }
        self.alpha = frame.alpha;
        if self.world.state.play.destination.is_some() || self.loader.pending().is_some() {
            self.start_travel();
            self.publish(&mut frame);
        }
        // The host must hear of a swap, even after a fault. A fault of the new world is reported by the next frame.
        if frame.swapped { Ok(frame) } else { ticked.map(|()| frame) }
    }

    /// Runs up to `due` ticks. It stops after a tick that asks to travel, if the world is then held, so that what a
    /// world has done by the end of play does not depend on the frame rate.
    #[inline]
    fn run_ticks(
        &mut self,
        due: u32,
        ignores_pause: bool,
        frame: &mut Frame,
    ) -> Result<(), FrameError> {
        frame.held = self.is_held();
        if let Some(fault) = self.world.fault() {
            // While a replacement is loading, the host has heard of the fault already.
            return if self.loader.pending().is_some() { Ok(()) } else { Err(fault) };
        }
        if !self.has_begun {
            self.record_controls();
            self.record(ReplayEvent::BeganPlay);
            self.begin_play()?;
        }
        while frame.ticks < due && !self.is_held() {
            self.tick(ignores_pause)?;
            frame.ticks += 1;
        }
        Ok(())
    }

    /// Runs and records one tick.
    #[inline]
    pub(super) fn tick(&mut self, ignores_pause: bool) -> Result<(), FrameError> {
        self.record_controls();
        if ignores_pause {
            self.record(ReplayEvent::SingleStep);
        }
        let pass = Pass::tick(self.world.play().is_paused() && !ignores_pause);
        self.run_with_orders(pass).inspect_err(|_| self.record(ReplayEvent::Faulted))?;
        self.inputs.consume_edges();
        self.ticks += 1;
        self.record_due_hash();
        Ok(())
    }

    /// Runs a tick's pass, which takes the orders that wait.
    #[inline]
    pub(super) fn run_with_orders(&mut self, pass: Pass) -> Result<(), FrameError> {
        let has_orders = !self.inputs.orders.is_empty();
        if has_orders {
            let entities = self.world.entities();
            self.inputs
                .orders
                .forget_dead(&self.world.plan.model, |entity| entities.contains(entity));
        }
        self.run(pass)?;
        if has_orders {
            self.inputs.orders.end_tick(pass == Pass::PausedTick);
        }
        Ok(())
    }

    /// Runs one pass of the world, and tells subscribers what it changed.
    #[inline]
    pub(super) fn run(&mut self, pass: Pass) -> Result<(), FrameError> {
        self.inputs.orders.begin_pass(pass.is_tick());
        let result = self.run_world(pass);
        if self.ticks < self.furthest_tick && pass != Pass::EndPlay {
            self.world.mark_repeats();
        }
        self.notify_changes();
        result.inspect_err(|&error| self.game_instance.subscribers.notify(Notice::Faulted(error)))
    }

    #[inline(always)]
    fn run_world(&mut self, pass: Pass) -> Result<(), FrameError> {
        let instance = &mut self.game_instance.state;
        #[cfg(feature = "inspector")]
        if let Some(observer) = &mut self.observer {
            return self.world.run_observed(
                pass,
                self.ticks,
                &self.inputs,
                instance,
                &mut **observer,
            );
        }
        self.world.run(pass, &self.inputs, instance)
    }

    /// Tells subscribers if the pause or the phase has changed.
    #[inline]
    pub(super) fn notify_changes(&mut self) {
        let paused = self.world.play().is_paused();
        let phase = self.world.play().phase();
        let (was_paused, old_phase) = std::mem::replace(&mut self.last_notified, (paused, phase));
        if paused != was_paused {
            self.game_instance.subscribers.notify(Notice::Paused(paused));
        }
        if phase != old_phase {
            self.game_instance.subscribers.notify(Notice::Phase(phase));
        }
    }

    /// Hands the world's request to travel to the loader, once no rollback can undo it.
    pub(super) fn start_travel(&mut self) {
        if !self.is_travel_confirmed() {
            return;
        }
        // A world that plays on may ask again in every tick, which must not start the load again.
        if let Some(level) = self.world.state.play.destination.take()
            && self.loader.travel_target() != Some(level)
            && !self.is_played_back
        {
            self.request_travel(level);
        }
    }

    pub(super) fn begin_play(&mut self) -> Result<(), FrameError> {
        self.has_begun = true;
        self.game_instance.subscribers.notify(Notice::Opened { level: self.world.level().name() });
        self.run(Pass::BeginPlay)
    }

    pub(super) fn end_play(&mut self) -> Result<(), FrameError> {
        if !self.has_begun {
            return Ok(());
        }
        // After a live reload play goes on in the new world, so it does not end here.
        let goes_on = self.loader.is_live_reload() && self.loader.ready().is_some();
        self.record_controls();
        let ended =
            if self.world.fault().is_none() && !goes_on { self.run(Pass::EndPlay) } else { Ok(()) };
        self.game_instance.subscribers.notify(Notice::Closed { level: self.world.level().name() });
        ended
    }

    /// Swaps in the next world, if it is ready. A fault in the old one's end-play does not stop that.
    pub(super) fn publish(&mut self, frame: &mut Frame) {
        let Some(next) = self.loader.ready() else { return };
        let level = next.level().id().index() as u32;
        let has_other_content =
            next.revision().content_hash() != self.world.revision().content_hash();
        if next.loaded_save.is_some() || has_other_content {
            self.cut_recording(Cut::Reloaded);
        }
        let ended = self.end_play();
        frame.parting_fault = ended.err().or(self.world.fault()).or(frame.parting_fault);
        let Some(next) = self.loader.take_world() else { return };
        debug_assert!(
            self.outgoing.len() < self.outgoing.capacity(),
            "maintain drops old worlds before it builds"
        );
        self.last_notified = (next.play().is_paused(), next.play().phase());
        self.outgoing.push(std::mem::replace(&mut self.world, next));
        self.loader.end(Stage::Active, &mut self.game_instance.subscribers);
        self.ring.clear();
        self.furthest_tick = 0;
        self.record(ReplayEvent::Activated { level });
        self.clock = Clock::default();
        self.alpha = 0.0;
        frame.alpha = 0.0;
        frame.swapped = true;
        if !self.adopt_loaded_save() {
            self.inputs.disarm();
            self.inputs.orders.leave_world(&self.world.plan.model, has_other_content);
            self.has_begun = false;
        }
        if self.has_begun || self.begin_play().is_ok() {
            self.start_travel();
        }
        self.record_hash();
    }
}
