//! Carries each player's input from frames to ticks.

use std::sync::Arc;

use precast_core::catalog::Catalog;
use precast_core::fault::OutOfMemory;
use precast_core::memory::{SnapshotCopier, try_collect};
use precast_core::orders::{Order, OrderError, OrderTypes, Orders};
use precast_core::save::format::{SavedControls, SavedInput, SavedPlayer};
use precast_core::schema::plain::Record;
use precast_core::storage::StateHasher;

use super::skipping::Skipping;
use crate::error::FrameError;

const AXES: usize = 8;
/// An axis nearer to the middle than this counts as let go, since a stick never rests at exactly 0.
const AT_REST: f32 = 0.25;

/// The state of one player's controls, as the host sees it: 8 axes and 64 buttons. The game
/// decides what each number means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Input {
    axes: [f32; AXES],
    buttons: u64,
}

impl Input {
    /// The number of axes.
    pub const AXES: usize = AXES;
    /// The number of buttons.
    pub const BUTTONS: usize = u64::BITS as usize;

    /// Sets an axis. A value that is not finite counts as 0.
    ///
    /// # Panics
    /// If there is no such axis.
    pub fn axis(mut self, axis: usize, value: f32) -> Self {
        self.axes[axis] = if value.is_finite() { value } else { 0.0 };
        self
    }

    /// Sets whether a button is down.
    ///
    /// # Panics
    /// If there is no such button.
    pub fn button(mut self, button: usize, down: bool) -> Self {
        self.buttons =
            if down { self.buttons | mask(button) } else { self.buttons & !mask(button) };
        self
    }

    /// The value of each axis.
    pub fn axes(self) -> [f32; AXES] {
        self.axes
    }

    /// A bit for each button that is down, from the lowest.
    pub fn buttons(self) -> u64 {
        self.buttons
    }

    /// Adds to an axis, and keeps it within -1 to 1.
    pub(crate) fn push(self, axis: usize, by: f32) -> Self {
        self.axis(axis, (self.axes[axis] + by).clamp(-1.0, 1.0))
    }
}

/// One axis or button of an [`Input`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// The axis with this number.
    Axis(usize),
    /// The button with this number.
    Button(usize),
}

fn mask(button: usize) -> u64 {
    assert!(button < Input::BUTTONS, "there are {} buttons", Input::BUTTONS);
    1 << button
}

/// One player's controls, as a tick sees them. A press or release waits for a tick, however many
/// frames that takes, and only that tick sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    now: Input,
    pressed: u64,
    released: u64,
}

impl Controls {
    /// An axis's latest value.
    pub fn axis(&self, axis: usize) -> f32 {
        self.now.axes[axis]
    }

    /// Whether a button is down.
    pub fn held(&self, button: usize) -> bool {
        self.now.buttons & mask(button) != 0
    }

    /// Whether a button has gone down since the last tick.
    pub fn pressed(&self, button: usize) -> bool {
        self.pressed & mask(button) != 0
    }

    /// Whether a button has come up since the last tick.
    pub fn released(&self, button: usize) -> bool {
        self.released & mask(button) != 0
    }

    pub(crate) fn change_to(&mut self, now: Input) {
        self.pressed |= now.buttons & !self.now.buttons;
        self.released |= self.now.buttons & !now.buttons;
        self.now = now;
    }

    pub(crate) fn consume_edges(&mut self) {
        self.pressed = 0;
        self.released = 0;
    }

    pub(crate) fn hash(&self, hasher: &mut StateHasher<'_>) {
        self.now.axes.into_iter().for_each(|axis| hasher.float(axis));
        [self.now.buttons, self.pressed, self.released]
            .into_iter()
            .for_each(|bits| hasher.number(bits));
    }
}

impl From<Input> for SavedInput {
    fn from(Input { axes, buttons }: Input) -> Self {
        Self { axes, buttons }
    }
}

impl From<SavedInput> for Input {
    fn from(SavedInput { axes, buttons }: SavedInput) -> Self {
        (0..AXES)
            .fold(Self { buttons, ..Self::default() }, |input, axis| input.axis(axis, axes[axis]))
    }
}

impl From<Controls> for SavedControls {
    fn from(Controls { now, pressed, released }: Controls) -> Self {
        Self { now: now.into(), pressed, released }
    }
}

impl From<SavedControls> for Controls {
    fn from(SavedControls { now, pressed, released }: SavedControls) -> Self {
        Self { now: now.into(), pressed, released }
    }
}

#[derive(Clone, Copy, Default)]
struct Player {
    controls: Controls,
    /// What the host last gave.
    given: Input,
    /// The controls that have been held since before the world was published, and so do nothing until they are let
    /// go.
    disarmed: Input,
    /// The controls that a playback of the recording so far would have, if that is known.
    recorded: Option<Controls>,
}

impl Player {
    fn latch(&mut self, given: Input) {
        let mut armed = given;
        self.disarmed.buttons &= given.buttons;
        armed.buttons &= !self.disarmed.buttons;
        for (axis, disarmed) in armed.axes.iter_mut().zip(&mut self.disarmed.axes) {
            let still_held = *disarmed != 0.0 && *axis * disarmed.signum() >= AT_REST;
            if still_held {
                *axis = 0.0;
            } else {
                *disarmed = 0.0;
            }
        }
        self.given = given;
        self.controls.change_to(armed);
    }
}

/// Every player's controls and orders.
pub struct Inputs {
    players: Vec<Player>,
    /// How many players the host has ever given input for. The rest are idle, and need no work.
    active: usize,
    pub(crate) orders: Orders,
    pub(super) skipping: Skipping,
}

impl Inputs {
    pub(crate) fn new(players: usize, orders: Arc<OrderTypes>) -> Result<Self, OutOfMemory> {
        let orders = Orders::new(orders, players)?;
        let players = try_collect(std::iter::repeat_n(Player::default(), players))?;
        Ok(Self { players, active: 0, orders, skipping: Skipping::default() })
    }

    /// Takes a packet's orders. Returns its input, and whether it had any order.
    pub(crate) fn receive(
        &mut self,
        player: usize,
        packet: &[u8],
        catalog: &Catalog,
    ) -> Result<(Input, bool), OrderError> {
        if player >= self.players.len() {
            return Err(OrderError::UnknownPlayer(player));
        }
        let ((axes, buttons), has_orders) = self.orders.receive(player, packet, catalog)?;
        Ok((Input { axes, buttons }, has_orders))
    }

    /// A player's controls. One for whom the host gave nothing is idle.
    pub fn player(&self, player: usize) -> Controls {
        self.players.get(player).map(|player| player.controls).unwrap_or_default()
    }

    /// This tick's [orders](crate::Game::order) of one type, by player and then as sent.
    #[track_caller]
    pub fn orders<T: Record>(&self) -> impl Iterator<Item = Order<'_, T>> + Clone {
        self.skipping.refuse("orders");
        self.orders.of::<T>()
    }

    #[doc(hidden)]
    pub fn all_orders(&self) -> &Orders {
        &self.orders
    }

    /// Takes the input of the first `count` players.
    #[inline]
    pub(crate) fn latch(
        &mut self,
        count: usize,
        input: impl Fn(usize) -> Input,
    ) -> Result<(), FrameError> {
        if count > self.players.len() {
            return Err(FrameError::TooManyPlayers { given: count, capacity: self.players.len() });
        }
        self.active = self.active.max(count);
        for (at, player) in self.players[..self.active].iter_mut().enumerate() {
            player.latch(input(at));
        }
        Ok(())
    }

    pub(crate) fn consume_edges(&mut self) {
        for player in &mut self.players[..self.active] {
            player.controls.consume_edges();
            player.recorded.iter_mut().for_each(Controls::consume_edges);
        }
    }

    /// Makes each control that is held now do nothing until it has been let go.
    pub(crate) fn disarm(&mut self) {
        for player in &mut self.players[..self.active] {
            let axes = player.given.axes.map(|axis| if axis.abs() >= AT_REST { axis } else { 0.0 });
            player.controls = Controls::default();
            player.disarmed = Input { axes, ..player.given };
            player.recorded = None;
        }
    }
}

/// Checkpoints, saves and replays.
impl Inputs {
    pub(crate) fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        copier.vec(&mut self.players);
        copier.value(&mut self.active);
        self.orders.checkpoint(copier);
    }

    pub(crate) fn save(&self) -> Vec<SavedPlayer> {
        let save = |it: &Player| SavedPlayer {
            controls: it.controls.into(),
            given: it.given.into(),
            disarmed: it.disarmed.into(),
        };
        self.players[..self.active].iter().map(save).collect()
    }

    pub(crate) fn load(&mut self, saved: &[SavedPlayer]) {
        self.active = self.players.len().min(saved.len());
        for (player, saved) in self.players.iter_mut().zip(saved) {
            *player = Player {
                controls: saved.controls.into(),
                given: saved.given.into(),
                disarmed: saved.disarmed.into(),
                recorded: None,
            };
        }
    }

    pub(crate) fn forget_recorded(&mut self) {
        self.players.iter_mut().for_each(|player| player.recorded = None);
    }

    /// Each player's controls as a playback of the recording would have them now, unless the next tick records them anyway.
    #[cfg(feature = "inspector")]
    pub(crate) fn recorded(&self) -> impl Iterator<Item = (usize, Controls)> {
        self.players
            .iter()
            .enumerate()
            .filter_map(|(index, player)| Some((index, player.recorded?)))
    }

    /// Calls `record` for each player whose controls differ from what a playback would have.
    pub(crate) fn each_unrecorded(&mut self, mut record: impl FnMut(u32, SavedControls)) {
        for (index, player) in (0..).zip(&mut self.players[..self.active]) {
            let controls = SavedControls::from(player.controls);
            if player.recorded.replace(player.controls).map(SavedControls::from) != Some(controls) {
                record(index, controls);
            }
        }
    }

    /// Sets a player's controls from a replay.
    pub(crate) fn play_back(
        &mut self,
        player: usize,
        controls: Controls,
    ) -> Result<(), FrameError> {
        let given = player.saturating_add(1);
        let too_many = FrameError::TooManyPlayers { given, capacity: self.players.len() };
        *self.players.get_mut(player).ok_or(too_many)? =
            Player { controls, given: controls.now, ..Player::default() };
        self.active = self.active.max(player + 1);
        Ok(())
    }
}
