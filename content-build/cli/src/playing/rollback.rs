//! `run --rollback`: after each tick, runs the last few again and compares.

use std::collections::VecDeque;

use precast::{Checkpoint, CheckpointError, Engine, Frame};
use precast_build::Code;

use super::outcome::Stop;
use super::script::Turn;

/// The state after a tick, and the input that led to it.
struct TickRecord {
    checkpoint: Checkpoint,
    hash: u64,
    turn: Turn,
}

pub(crate) struct Rollback {
    ticks: usize,
    history: VecDeque<TickRecord>,
}

impl Rollback {
    /// Reruns this many ticks each time. The engine must keep at least one checkpoint more than that.
    pub fn new(ticks: u16) -> Self {
        Self { ticks: ticks.into(), history: VecDeque::new() }
    }

    /// As [`Engine::advance`], then reruns the last ticks and fails if a hash differs.
    pub fn advance(&mut self, engine: &mut Engine, turn: &Turn) -> Result<Frame, Stop> {
        if self.history.is_empty() {
            self.capture(engine, &Turn::default())?;
        }
        turn.send_orders(engine)?;
        let mut frame = engine.advance(&mut (), &turn.inputs)?;
        engine.world().check_caches().map_err(|stale| Stop {
            code: Code::Desync,
            message: format!("after {} ticks, {stale}", engine.ticks()),
            help: "systems must keep a cache just as its `rebuild` function would make it; use a buffer for what is state",
            difference: None,
        })?;
        if frame.ticks == 0 || frame.swapped {
            self.history.clear();
        }
        let now = self.capture(engine, turn)?;
        match engine.roll_back(self.history[0].checkpoint) {
            Err(CheckpointError::OtherRevision) => _ = self.history.drain(..self.history.len() - 1),
            rolled => rolled?,
        }
        self.history.iter().skip(1).try_for_each(|record| rerun(engine, record))?;
        engine.roll_back(now)?;

        if engine.awaits_confirmation() {
            engine.confirm(now)?;
            frame = engine.activate(&mut ())?;
            self.history.clear();
        }
        Ok(frame)
    }

    fn capture(&mut self, engine: &mut Engine, turn: &Turn) -> Result<Checkpoint, CheckpointError> {
        let checkpoint = engine.capture()?;
        self.history.drain(..self.history.len().saturating_sub(self.ticks));
        let record = TickRecord { checkpoint, hash: engine.hash(), turn: turn.clone() };
        self.history.push_back(record);
        Ok(checkpoint)
    }
}

/// Runs one tick again, and compares the result with its `first` run.
fn rerun(engine: &mut Engine, first: &TickRecord) -> Result<(), Stop> {
    let stop = |how: &dyn std::fmt::Display, difference| Stop {
        code: Code::Desync,
        message: format!("a rerun does not match the first run: {how}"),
        help: "a system uses something besides the world and its input, such as a static, a clock or a hash map's order",
        difference,
    };
    first.turn.send_orders(engine)?;
    engine.step(&first.turn.inputs).map_err(|fault| stop(&fault, None))?;
    if engine.hash() == first.hash {
        return Ok(());
    }
    let second = engine.save()?;
    engine.roll_back(first.checkpoint)?;
    Err(match engine.save()?.difference(&second) {
        Some(difference) => stop(&difference.to_string(), Some(difference.into())),
        None => stop(&format_args!("the hashes differ after {} ticks", engine.ticks()), None),
    })
}
