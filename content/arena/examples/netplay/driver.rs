//! Does what ggrs asks of a game: save, load and advance.

use arena::controls::{ATTACK, MOVE_X, MOVE_Y};
use ggrs::{Config, Frame, GgrsRequest, PredictRepeatLast};
use precast::{Checkpoint, Engine, Input, Limits, Pack};

/// The most frames that ggrs may predict, and so roll back.
pub const WINDOW: usize = 8;

/// A player's keys, a bit each.
pub mod keys {
    pub const RIGHT: u8 = 1;
    pub const UP: u8 = 2;
    pub const DOWN: u8 = 4;
    pub const ATTACK: u8 = 8;
}

pub struct Arena;

impl Config for Arena {
    type Input = u8;
    type InputPredictor = PredictRepeatLast;
    type State = State;
    type Address = usize;
}

/// What ggrs keeps for a frame. The state itself stays in the engine, under the checkpoint.
#[derive(Clone, Copy)]
pub struct State {
    checkpoint: Checkpoint,
    left_at: Option<Frame>,
}

pub struct Driver {
    pub engine: Engine,
    pub frame: Frame,
    /// The frame at which the world asked to travel.
    left_at: Option<Frame>,
    /// The frame at which the present world starts, and its state then.
    arrival: Option<(Frame, Checkpoint)>,
    pub rollbacks: usize,
}

impl Driver {
    pub fn new(pack: &[u8]) -> Self {
        let limits = Limits::default().checkpoints(WINDOW + 2).threads(1);
        let engine =
            Engine::new(&arena::game(), Pack::from_bytes(pack.to_vec()).unwrap(), limits).unwrap();
        Self { engine, frame: 0, left_at: None, arrival: None, rollbacks: 0 }
    }

    pub fn handle(&mut self, request: GgrsRequest<Arena>) {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                let checkpoint =
                    self.before_arrival().unwrap_or_else(|| self.engine.capture().unwrap());
                let is_between_worlds = self.left_at.is_some() || self.before_arrival().is_some();
                let checksum = if is_between_worlds { 0 } else { self.engine.hash() };
                cell.save(
                    frame,
                    Some(State { checkpoint, left_at: self.left_at }),
                    Some(checksum.into()),
                );
            }
            GgrsRequest::LoadGameState { cell, frame } => {
                let State { checkpoint, left_at } = cell.load().unwrap();
                self.frame = frame;
                self.rollbacks += 1;
                self.left_at = left_at.filter(|_| self.before_arrival().is_none());
                self.engine.roll_back(self.before_arrival().unwrap_or(checkpoint)).unwrap();
            }
            GgrsRequest::AdvanceFrame { inputs } => {
                self.advance(inputs.iter().fold(0, |all, (keys, _)| all | keys))
            }
        }
    }

    /// The new world's first checkpoint, if the present frame is one of those spent waiting for that world. ggrs
    /// can still roll back into such frames, and nothing happens in them.
    fn before_arrival(&self) -> Option<Checkpoint> {
        self.arrival.filter(|&(frame, _)| self.frame < frame).map(|(_, checkpoint)| checkpoint)
    }

    /// Runs one frame, with the keys of both players, who share one hero.
    pub fn advance(&mut self, keys: u8) {
        let is_down = |key| keys & key != 0;
        let input = Input::default()
            .axis(MOVE_X, is_down(keys::RIGHT).into())
            .axis(MOVE_Y, f32::from(is_down(keys::UP)) - f32::from(is_down(keys::DOWN)))
            .button(ATTACK, is_down(keys::ATTACK));
        if self.left_at.is_none() && self.before_arrival().is_none() {
            self.engine.step(&[input]).unwrap();
            let is_leaving = self.engine.awaits_confirmation() || self.engine.loading().is_some();
            self.left_at = is_leaving.then_some(self.frame);
        }
        self.frame += 1;

        // Peers learn at different times that a frame is confirmed, but all know it once it has left the window.
        if self.left_at.take_if(|left_at| self.frame > *left_at + WINDOW as Frame + 1).is_some() {
            let now = self.engine.capture().unwrap();
            self.engine.confirm(now).unwrap();
            self.engine.activate(&mut ()).unwrap();
            self.arrival = Some((self.frame, self.engine.capture().unwrap()));
        }
    }
}
