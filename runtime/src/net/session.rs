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

use super::driver::{Driver, HASH_EVERY, Saved};
use super::error::NetError;
use super::wire::{HoldControls, MAX_ROLLBACK, MOST_INPUT_DELAY, Outbox, Turn};
use crate::engine::{Engine, Packet};
use crate::loading::Assets;
use crate::world::{Input, Limits};

/// The most ticks that one of the host's frames catches up by.
const CATCH_UP: u32 = 4;
const INPUT_DELAY: usize = 2;
/// How long a peer may be silent before it has left, and how long while it may be loading a level.
const PATIENCE: Duration = Duration::from_secs(2);
const PATIENCE_WHILE_LOADING: Duration = Duration::from_secs(60);
/// ggrs's own timeout. It panics if it drops a peer in just the frame after their last input, so the session drops them.
const NEVER: Duration = Duration::from_secs(1 << 30);

/// The types that ggrs works with, for peers whose addresses are `A`.
struct SessionConfig<A>(PhantomData<A>);

impl<A: Clone + Eq + Hash + Debug + Send + Sync + 'static> ggrs::Config for SessionConfig<A> {
    type Input = Turn;
    type InputPredictor = HoldControls;
    type State = Saved;
    type Address = A;
}

/// Runs an engine in step with its peer: it predicts their input, and rolls back when that was wrong.
///
/// Both start from the same state, with the same game, content and limits. While a session lasts, nothing else
/// may tick, edit, load or roll back its engine.
pub struct Session<A: Clone + Eq + Hash + Debug + Send + Sync + 'static> {
    peers: P2PSession<SessionConfig<A>>,
    player: usize,
    driver: Driver,
    /// The orders that wait for the outbox to empty.
    pub(super) orders: Packet,
    outbox: Outbox,
    /// The last frame that ggrs has had a turn for, and that turn. It keeps the first that it is given.
    turn: Option<(Frame, Turn)>,
    /// The frame by which every order that has left the outbox has taken effect.
    obeyed_by: Frame,
    has_peer: bool,
    /// How long it is since ggrs said that the other peer had gone quiet, if it has.
    silence: Option<Duration>,
    tick: Duration,
    /// Time that has passed and has had no tick.
    owed: Duration,
}

impl<A: Clone + Eq + Hash + Debug + Send + Sync + 'static> Session<A> {
    /// Starts from the engine as it is. There are one or two `players`, in the same order on both peers, and one of
    /// them is local. A player's own input waits for two ticks, which spares most rollbacks on a local network.
    pub fn new(
        engine: &mut Engine,
        players: &[PlayerType<A>],
        socket: impl NonBlockingSocket<A> + 'static,
    ) -> Result<Self, NetError> {
        Self::with_input_delay(engine, players, socket, INPUT_DELAY)
    }

    /// As [`new`](Self::new), but input waits for these `ticks`, of which there can be up to 5.
    pub fn with_input_delay(
        engine: &mut Engine,
        players: &[PlayerType<A>],
        socket: impl NonBlockingSocket<A> + 'static,
        ticks: usize,
    ) -> Result<Self, NetError> {
        #[cfg(feature = "inspector")]
        {
            engine.is_networked = true;
        }
        let Limits { tick_rate, checkpoints, players: most, .. } = engine.world().plan.limits;
        let mut locals = (0..players.len()).filter(|&it| players[it] == PlayerType::Local);
        // With more than two, ggrs can panic when one leaves and the rest disagree on their last frame.
        let (Some(player), None, true) =
            (locals.next(), locals.next(), players.len() <= most.min(2))
        else {
            return Err(NetError::InvalidPlayers);
        };
        if checkpoints <= MAX_ROLLBACK {
            return Err(NetError::TooFewCheckpoints(MAX_ROLLBACK + 1));
        } else if ticks > MOST_INPUT_DELAY {
            return Err(NetError::TooMuchDelay(MOST_INPUT_DELAY));
        }
        let mut builder = SessionBuilder::new()
            .with_fps(tick_rate as usize)?
            .with_num_players(players.len())?
            .with_input_delay(ticks)
            .with_max_prediction_window(MAX_ROLLBACK)
            .with_disconnect_timeout(NEVER)
            .with_desync_detection_mode(DesyncDetection::On { interval: HASH_EVERY });
        for (number, player) in players.iter().enumerate() {
            builder = builder.add_player(player.clone(), number)?;
        }
        Ok(Self {
            peers: builder.start_p2p_session(socket)?,
            player,
            driver: Driver::new(engine, players.len())?,
            orders: engine.packet()?,
            outbox: Outbox::default(),
            turn: None,
            obeyed_by: 0,
            has_peer: players.len() > 1,
            silence: None,
            tick: Duration::from_secs(1) / tick_rate,
            owed: Duration::ZERO,
        })
    }

    /// Gives an order as this peer's player. Every peer's world sees it in the same tick. It is refused if a pause holds
    /// so many that it might not fit.
    #[track_caller]
    pub fn send<T: Record>(&mut self, order: T, entities: &[Entity]) -> Result<(), OrderError> {
        self.orders.push(order, entities)
    }

    /// How many [steps](Self::step) are due after `elapsed` more time. A peer that is ahead of the others runs a
    /// little slow, so that they share the rollbacks. This is also the clock by which a silent peer has left.
    pub fn due(&mut self, elapsed: Duration) -> u32 {
        self.silence = self.silence.map(|silence| silence + elapsed.min(self.tick * CATCH_UP));
        let tick = if self.peers.frames_ahead() > 0 && self.has_peer() {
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
        self.drop_silent_peer()?;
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
        let have_all_arrived = self.outbox.is_empty() && self.frame() >= self.obeyed_by;
        engine.leave_room(&mut self.orders, self.player, have_all_arrived);
        ticked
    }

    fn drop_silent_peer(&mut self) -> Result<(), NetError> {
        let patience =
            if self.driver.has_just_loaded() { PATIENCE_WHILE_LOADING } else { PATIENCE };
        // Past the frame in which ggrs would panic; see `NEVER`.
        let is_guessing = self.frame() > self.peers.confirmed_frame() + 1;
        if is_guessing && self.silence.take_if(|silence| *silence > patience).is_some() {
            self.has_peer = false;
            self.peers.disconnect_player(1 - self.player)?;
        }
        Ok(())
    }

    /// Whether every order that it has been given has taken effect.
    pub(super) fn is_idle(&self) -> bool {
        let has_sent_all = self.orders.0.is_empty() && self.outbox.is_empty();
        has_sent_all && self.frame() >= self.obeyed_by && !self.driver.has_just_loaded()
    }

    fn next_turn(&mut self, input: Input) -> Turn {
        if self.outbox.is_empty() && !self.orders.0.is_empty() {
            self.outbox.put(self.orders.finish(Input::default()), self.driver.world);
        }
        if !self.outbox.is_empty() {
            self.obeyed_by = self.frame() + MOST_INPUT_DELAY as Frame + 1;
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
                GgrsEvent::NetworkInterrupted { .. } => self.silence = Some(Duration::ZERO),
                GgrsEvent::NetworkResumed { .. } => self.silence = None,
                GgrsEvent::Disconnected { .. } => (self.has_peer, self.silence) = (false, None),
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

    /// Whether the other player is still there. One who has left gives no more input, and the game goes on.
    pub fn has_peer(&self) -> bool {
        self.has_peer
    }

    /// How many times it has rolled back.
    pub fn rollbacks(&self) -> u64 {
        self.driver.rollbacks
    }

    /// How many steps have gone forward since it began. Those in which the world stood still count too.
    pub fn frame(&self) -> i32 {
        self.peers.current_frame()
    }
}
