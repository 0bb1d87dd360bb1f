//! One peer of a networked game.

use std::fmt::Debug;
use std::hash::Hash;
use std::marker::PhantomData;
use std::time::Duration;

use ggrs::{
    DesyncDetection, Frame, GgrsEvent, GgrsRequest, NonBlockingSocket, P2PSession, PlayerType,
    SessionBuilder, SessionState,
};
use precast_core::orders::OrderError;
use precast_core::schema::plain::{Entity, Record};

use super::WINDOW;
use super::driver::{Driver, HASH_EVERY, Saved};
use super::error::NetError;
use super::wire::{HoldControls, Outbox, Turn};
use crate::engine::{Engine, Packet};
use crate::loading::Assets;
use crate::world::{Input, Limits};

/// The most ticks that one of the host's frames catches up by.
const CATCH_UP: u32 = 4;
const INPUT_DELAY: usize = 2;

/// The types that ggrs works with, for peers whose addresses are `A`.
pub struct SessionConfig<A>(PhantomData<A>);

impl<A: Clone + Eq + Hash + Debug + Send + Sync + 'static> ggrs::Config for SessionConfig<A> {
    type Input = Turn;
    type InputPredictor = HoldControls;
    type State = Saved;
    type Address = A;
}

/// Runs an engine in step with its peers: it predicts their input, and rolls back when that was wrong.
///
/// Every peer starts from the same state, with the same game, content and limits. While a session lasts, nothing else
/// may tick, edit, load or roll back its engine.
pub struct Session<A: Clone + Eq + Hash + Debug + Send + Sync + 'static> {
    peers: P2PSession<SessionConfig<A>>,
    player: usize,
    driver: Driver,
    /// The orders that wait for the outbox to empty.
    orders: Packet,
    outbox: Outbox,
    /// The last frame that ggrs has had a turn for, and that turn. It keeps the first that it is given.
    turn: Option<(Frame, Turn)>,
    departed: usize,
    tick: Duration,
    /// Time that has passed and has had no tick.
    owed: Duration,
}

impl<A: Clone + Eq + Hash + Debug + Send + Sync + 'static> Session<A> {
    /// Starts from the engine as it is. `players` has the same order on every peer, and one of them is local.
    ///
    /// A player's own input waits for two ticks, which spares most rollbacks on a local network. The peers compare
    /// hashes twice a second, and give up on one that is silent for two seconds.
    pub fn new(
        engine: &mut Engine,
        players: &[PlayerType<A>],
        socket: impl NonBlockingSocket<A> + 'static,
    ) -> Result<Self, NetError> {
        Self::tuned(engine, players, socket, |builder| builder)
    }

    /// As [`new`](Self::new), but `tune` can change those settings and ggrs's others.
    pub fn tuned(
        engine: &mut Engine,
        players: &[PlayerType<A>],
        socket: impl NonBlockingSocket<A> + 'static,
        tune: impl FnOnce(SessionBuilder<SessionConfig<A>>) -> SessionBuilder<SessionConfig<A>>,
    ) -> Result<Self, NetError> {
        let Limits { tick_rate, checkpoints, players: most, .. } = engine.world().plan.limits;
        let mut locals = (0..players.len()).filter(|&it| players[it] == PlayerType::Local);
        let (Some(player), None, true) = (locals.next(), locals.next(), players.len() <= most)
        else {
            return Err(NetError::Players);
        };
        let mut builder = SessionBuilder::new()
            .with_fps(tick_rate as usize)?
            .with_num_players(players.len())?
            .with_input_delay(INPUT_DELAY)
            .with_max_prediction_window(WINDOW)
            .with_desync_detection_mode(DesyncDetection::On { interval: HASH_EVERY });
        for (number, player) in players.iter().enumerate() {
            builder = builder.add_player(player.clone(), number)?;
        }
        let peers = tune(builder).start_p2p_session(socket)?;
        let window = peers.max_prediction();
        if checkpoints <= window {
            return Err(NetError::TooFewCheckpoints(window + 1));
        }
        Ok(Self {
            player,
            driver: Driver::new(engine, players.len(), window)?,
            peers,
            orders: engine.packet()?,
            outbox: Outbox::default(),
            turn: None,
            departed: 0,
            tick: Duration::from_secs(1) / tick_rate,
            owed: Duration::ZERO,
        })
    }

    /// Gives an order as this peer's player. Every peer's world sees it in the same tick.
    #[track_caller]
    pub fn send<T: Record>(&mut self, order: T, entities: &[Entity]) -> Result<(), OrderError> {
        self.orders.push(order, entities)
    }

    /// How many [steps](Self::step) are due after `elapsed` more time. A peer that is ahead of the others runs a
    /// little slow, so that they share the rollbacks.
    pub fn due(&mut self, elapsed: Duration) -> u32 {
        let tick = if self.peers.frames_ahead() > 0 && self.has_company() {
            self.tick * 11 / 10
        } else {
            self.tick
        };
        self.owed = self.owed.saturating_add(elapsed).min(tick * CATCH_UP);
        let due = (self.owed.as_nanos() / tick.as_nanos()) as u32;
        self.owed -= tick * due;
        due
    }

    /// Talks to the peers, rolls back if a prediction was wrong, and runs the next tick with this `input` and what the
    /// engine has [bound](Engine::bindings) for player 0. It returns whether there was a new tick, whose events the
    /// engine then has. There is none while it waits for a peer or for the next world.
    pub fn step(
        &mut self,
        engine: &mut Engine,
        assets: &mut impl Assets,
        input: Input,
    ) -> Result<bool, NetError> {
        self.poll()?;
        if self.is_connecting() {
            return Ok(false);
        }
        // The bindings must reach the world only as every peer has them, which is in a turn.
        let mut bindings = std::mem::take(engine.bindings());
        let frame = self.peers.current_frame();
        let turn =
            self.turn.filter(|&(at, _)| at == frame).map(|(_, turn)| turn).unwrap_or_else(|| {
                bindings.begin_frame();
                self.next_turn(bindings.apply(0, input))
            });
        self.turn = Some((frame, turn));
        let ticked = self.advance(engine, assets, turn);
        *engine.bindings() = bindings;
        ticked
    }

    fn next_turn(&mut self, input: Input) -> Turn {
        if self.outbox.is_empty() && !self.orders.0.is_empty() {
            self.outbox.put(self.orders.finish(Input::default()), self.driver.world);
        }
        Turn::new(input, self.outbox.take())
    }

    fn advance(
        &mut self,
        engine: &mut Engine,
        assets: &mut impl Assets,
        turn: Turn,
    ) -> Result<bool, NetError> {
        let (frame, world) = (self.peers.current_frame(), self.driver.world);
        self.peers.add_local_input(self.player, turn)?;
        let mut has_ticked = false;
        for request in self.peers.advance_frame()? {
            match request {
                GgrsRequest::SaveGameState { cell, .. } => self.driver.save(engine, &cell)?,
                GgrsRequest::LoadGameState { cell, frame } => {
                    self.driver.load(engine, &cell, frame)?
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    has_ticked = self.driver.advance(engine, assets, &inputs)?
                }
            }
        }
        if self.driver.world != world {
            self.orders = engine.packet()?;
        }
        Ok(has_ticked && self.peers.current_frame() > frame)
    }

    /// Talks to the peers, and runs no tick. Call it in a frame that has no step, so that they do not give up on this one.
    pub fn poll(&mut self) -> Result<(), NetError> {
        self.peers.poll_remote_clients();
        for event in self.peers.events() {
            match event {
                GgrsEvent::DesyncDetected { frame, .. } => return Err(NetError::Desync { frame }),
                GgrsEvent::Disconnected { .. } => self.departed += 1,
                _ => {}
            }
        }
        Ok(())
    }

    /// This peer's player.
    pub fn player(&self) -> usize {
        self.player
    }

    /// Whether it has yet to hear from every peer, and so to start.
    pub fn is_connecting(&self) -> bool {
        self.peers.current_state() != SessionState::Running
    }

    /// Whether any other player is still there. One who has left gives no more input, and the game goes on.
    pub fn has_company(&self) -> bool {
        self.departed + 1 < self.peers.num_players()
    }

    /// How many times it has rolled back.
    pub fn rollbacks(&self) -> u64 {
        self.driver.rollbacks
    }

    /// ggrs's session, for its frame numbers and its statistics.
    pub fn peers(&self) -> &P2PSession<SessionConfig<A>> {
        &self.peers
    }
}
