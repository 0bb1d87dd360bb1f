//! Does what ggrs asks of a game: save, load and advance.

use ggrs::{Frame, GameStateCell, InputStatus};

use super::error::NetError;
use super::wire::{Inbox, MAX_ROLLBACK, Turn};
use crate::engine::{Checkpoint, Engine};
use crate::error::FrameError;
use crate::loading::Assets;
use crate::world::Input;

/// The frames between two comparisons of the peers' hashes.
pub(super) const HASH_EVERY: u32 = 30;
/// The frames for which a world stands still before it is replaced.
const STILL: Frame = MAX_ROLLBACK as Frame + 1;

/// What ggrs keeps for a frame. The state itself stays in the engine, under the checkpoint.
#[derive(Clone, Copy)]
pub struct Saved {
    checkpoint: Checkpoint,
    stop: Option<Stop>,
}

/// The frame after which the world stands still, until a rollback undoes the cause or can no longer do so.
#[derive(Clone, Copy)]
struct Stop {
    frame: Frame,
    /// With no fault, the world has asked to travel, or for other levels.
    fault: Option<FrameError>,
}

pub(super) struct Driver {
    frame: Frame,
    /// The checkpoint of the engine as it is, if there is one. ggrs saves a frame again each time that it waits, and
    /// new checkpoints would push out those that it still needs.
    present: Option<Checkpoint>,
    stop: Option<Stop>,
    /// The frame at which the present world starts, and its state then.
    arrival: Option<(Frame, Checkpoint)>,
    /// How many worlds have been left.
    pub world: u8,
    inboxes: Vec<Inbox>,
    inputs: Vec<Input>,
    pub rollbacks: u64,
}

impl Driver {
    pub fn new(engine: &mut Engine, players: usize) -> Result<Self, NetError> {
        Ok(Self {
            frame: 0,
            present: Some(settle(engine)?),
            stop: None,
            arrival: None,
            world: 0,
            inboxes: Vec::from_iter((0..players).map(|_| Inbox::default())),
            inputs: vec![Input::default(); players],
            rollbacks: 0,
        })
    }

    /// The new world's first checkpoint, if the present frame is one of those spent waiting for that world. ggrs can
    /// still roll back into such frames, and nothing happens in them.
    fn before_arrival(&self) -> Option<Checkpoint> {
        self.arrival.filter(|&(frame, _)| self.frame < frame).map(|(_, checkpoint)| checkpoint)
    }

    fn is_playing(&self) -> bool {
        self.stop.is_none() && self.before_arrival().is_none()
    }

    /// Whether it waits for a load, or the other peer may still be at the last one.
    pub fn has_just_loaded(&self) -> bool {
        self.stop.is_some() || self.arrival.is_some_and(|(frame, _)| self.frame < frame + 3 * STILL)
    }

    pub fn save(
        &mut self,
        engine: &mut Engine,
        cell: &GameStateCell<Saved>,
    ) -> Result<(), NetError> {
        let checkpoint = self.present.map_or_else(|| engine.capture(), Ok)?;
        self.present = Some(checkpoint);
        let is_compared = (self.frame as u32).is_multiple_of(HASH_EVERY);
        let hash = is_compared.then(|| if self.is_playing() { engine.hash().into() } else { 0 });
        cell.save(self.frame, Some(Saved { checkpoint, stop: self.stop }), hash);
        Ok(())
    }

    pub fn load(
        &mut self,
        engine: &mut Engine,
        cell: &GameStateCell<Saved>,
        frame: Frame,
    ) -> Result<(), NetError> {
        let saved = cell.load().expect("ggrs loads only what it has had saved");
        self.frame = frame;
        self.rollbacks += 1;
        self.stop = saved.stop.filter(|_| self.before_arrival().is_none());
        let checkpoint = self.before_arrival().unwrap_or(saved.checkpoint);
        self.present = Some(checkpoint);
        Ok(engine.roll_back(checkpoint)?)
    }

    /// Runs one frame, and returns whether the world has ticked in it.
    pub fn advance(
        &mut self,
        engine: &mut Engine,
        assets: &mut impl Assets,
        turns: &[(Turn, InputStatus)],
    ) -> Result<bool, NetError> {
        let is_playing = self.is_playing();
        // The orders that came while the world stood still go to the tick after that.
        let has_arrived = self.arrival.is_some_and(|(frame, _)| frame == self.frame);
        let since = self.frame - if has_arrived { STILL } else { 0 };
        for (player, ((turn, _), inbox)) in turns.iter().zip(&mut self.inboxes).enumerate() {
            self.inputs[player] = turn.input();
            inbox.receive(turn, self.frame, self.frame - MAX_ROLLBACK as Frame - STILL);
            if is_playing {
                // Every peer refuses the same packets.
                inbox.each_packet(since, self.world, |packet| _ = engine.receive(player, packet));
            }
        }
        if is_playing {
            self.present = None;
            let fault = engine.step(&self.inputs).err();
            let stops =
                fault.is_some() || engine.awaits_confirmation() || engine.loading().is_some();
            self.stop = stops.then_some(Stop { frame: self.frame, fault });
        }
        self.frame += 1;

        // Peers learn at different times that a frame is confirmed, but all know it once it has left the window.
        if let Some(stop) = self.stop.filter(|stop| self.frame > stop.frame + STILL) {
            stop.fault.map_or(Ok(()), Err)?;
            settle(engine)?;
            let has_left = engine.activate(assets)?.swapped;
            let first = settle(engine)?;
            self.world = self.world.wrapping_add(has_left.into());
            (self.stop, self.present, self.arrival) =
                (None, Some(first), Some((self.frame, first)));
        }
        Ok(is_playing)
    }
}

/// Makes the present the oldest checkpoint.
fn settle(engine: &mut Engine) -> Result<Checkpoint, NetError> {
    let now = engine.capture()?;
    engine.confirm(now)?;
    Ok(now)
}
