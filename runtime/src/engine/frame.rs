//! Frames: ticks, then travel, then publication. Nothing here allocates or frees.

use std::time::Duration;

use precast_core::determinism::float_mode::StandardFloats;
use precast_core::save::replay::{Cut, ReplayEvent};

use super::Engine;
use super::clock::Clock;
use crate::engine::Frame;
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

    #[inline]
    pub(super) fn begin_frame(&mut self, inputs: &[Input]) -> Result<(), FrameError> {
        let _mode = StandardFloats::enter();
        self.clear_events();
        let bindings = &mut self.instance.bindings;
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
    fn is_held(&self) -> bool {
        let leaving = self.loader.pending().is_some() || self.world.play.destination.is_some();
        // Ticks that may be rolled back, or that a reload would lose, must not be the world's last.
        leaving
            && (!self.world.plan.spec.plays_while_loading
                || self.loader.is_keeping_state()
                || !self.ring.is_empty())
    }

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
        if self.world.play.destination.is_some() || self.loader.pending().is_some() {
            self.take_travel();
            self.publish(&mut frame);
        }
        // The host must hear of a swap. If the fault is the active world's, the next frame has it too.
        if frame.swapped { Ok(frame) } else { ticked.map(|()| frame) }
    }

    /// Stops early at a tick that asks to travel, if the world is then held, so that what it has
    /// done by the time it ends play does not depend on the frame rate.
    #[inline]
    fn run_ticks(
        &mut self,
        due: u32,
        ignores_pause: bool,
        frame: &mut Frame,
    ) -> Result<(), FrameError> {
        frame.held = self.is_held();
        if let Some(fault) = self.world.fault() {
            // A world that is on its way out has been reported already.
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

    #[inline]
    pub(super) fn tick(&mut self, ignores_pause: bool) -> Result<(), FrameError> {
        self.record_controls();
        if ignores_pause {
            self.record(ReplayEvent::SingleStep);
        }
        let pass = Pass::tick(self.world.play().is_paused() && !ignores_pause);
        self.run(pass).inspect_err(|_| self.record(ReplayEvent::Faulted))?;
        self.inputs.consume_edges();
        self.ticks += 1;
        if self.recorder.is_hash_due(self.ticks) {
            self.record_hash();
        }
        Ok(())
    }

    #[inline]
    pub(super) fn run(&mut self, pass: Pass) -> Result<(), FrameError> {
        let result = self.world.run(pass, &self.inputs, &mut self.instance.state);
        if self.ticks < self.furthest_tick && pass != Pass::EndPlay {
            self.world.mark_repeats();
        }
        self.tell_changes();
        result.inspect_err(|&error| self.instance.subscribers.tell(Notice::Faulted(error)))
    }

    #[inline]
    pub(super) fn tell_changes(&mut self) {
        let paused = self.world.play().is_paused();
        let phase = self.world.play().phase();
        let (was_paused, old_phase) = std::mem::replace(&mut self.told, (paused, phase));
        if paused != was_paused {
            self.instance.subscribers.tell(Notice::Paused(paused));
        }
        if phase != old_phase {
            self.instance.subscribers.tell(Notice::Phase(phase));
        }
    }

    pub(super) fn take_travel(&mut self) {
        if !self.is_travel_confirmed() {
            return;
        }
        // A world that plays on may ask again in every tick, which must not start the load again.
        if let Some(level) = self
            .world
            .play
            .destination
            .take()
            .filter(|&level| self.loader.bound_for() != Some(level) && !self.is_played_back)
        {
            self.loader.travel(&self.world, level, &mut self.instance.subscribers);
        }
    }

    pub(super) fn begin_play(&mut self) -> Result<(), FrameError> {
        self.has_begun = true;
        self.instance.subscribers.tell(Notice::Opened { level: self.world.level().name() });
        self.run(Pass::BeginPlay)
    }

    pub(super) fn end_play(&mut self) -> Result<(), FrameError> {
        if !self.has_begun {
            return Ok(());
        }
        // A world that is reloaded with its state goes on, in another body.
        let goes_on = self.loader.is_keeping_state() && self.loader.ready().is_some();
        self.record_controls();
        let ended =
            if self.world.fault().is_none() && !goes_on { self.run(Pass::EndPlay) } else { Ok(()) };
        self.instance.subscribers.tell(Notice::Closed { level: self.world.level().name() });
        ended
    }

    /// Swaps in the next world, if it is ready. A fault in the old one's end-play does not stop that.
    pub(super) fn publish(&mut self, frame: &mut Frame) {
        let Some(next) = self.loader.ready() else { return };
        let level = next.level().id().index() as u32;
        if next.loaded_save.is_some()
            || next.revision().content_hash() != self.world.revision().content_hash()
        {
            self.cut_recording(Cut::Reloaded);
        }
        let ended = self.end_play();
        frame.parting_fault = ended.err().or(self.world.fault()).or(frame.parting_fault);
        let Some(next) = self.loader.take_world() else { return };
        debug_assert!(
            self.outgoing.len() < self.outgoing.capacity(),
            "maintain drops old worlds before it builds"
        );
        self.told = (next.play().is_paused(), next.play().phase());
        self.outgoing.push(std::mem::replace(&mut self.world, next));
        self.loader.end(Stage::Active, &mut self.instance.subscribers);
        self.ring.clear();
        self.furthest_tick = 0;
        self.record(ReplayEvent::Activated { level });
        (self.clock, self.alpha, frame.alpha, frame.swapped) = (Clock::default(), 0.0, 0.0, true);
        if !self.arrive() {
            self.inputs.disarm();
            self.has_begun = false;
        }
        if self.has_begun || self.begin_play().is_ok() {
            self.take_travel();
        }
        self.record_hash();
    }
}
