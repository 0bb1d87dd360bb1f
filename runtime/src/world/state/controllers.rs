//! Who drives which entity, and what each player has in this match.

use precast_core::fault::{Fault, Full, Missing, OutOfMemory, Pool, Usage};
use precast_core::memory::SnapshotCopier;
use precast_core::memory::budget::Budget;
use precast_core::save::format::{SavedController, SavedControllers};
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::schema::State;
use precast_core::schema::plain::{Entity, Record};
use precast_core::storage::{StateHasher, Store};

use super::part::{SaveContext, Setup, StatePart};
use super::resources::Resources;
use crate::world::input::{Controls, Input, Inputs};
use crate::world::plan::Plan;

/// Names a controller of one world. It is never reused, and the default names none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, precast_derive::Record)]
#[repr(C)]
pub struct ControllerId(u64);

/// What drives one entity: a player, or the game's AI.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Controller {
    /// Its id.
    pub id: ControllerId,
    /// The player whose input it has, or `None` for an AI.
    pub player: Option<usize>,
    /// The entity that it possesses.
    pub pawn: Option<Entity>,
    /// The player's input in this tick, or what the AI was last steered with.
    pub controls: Controls,
}

/// A world's controllers, in the order added. A pawn has at most one, and loses it when it despawns.
pub struct Controllers {
    all: Vec<Controller>,
    /// Each possessed entity and its controller, in entity order.
    pawns: Vec<(Entity, ControllerId)>,
    /// For each player, its controller if it has joined.
    players: Vec<Option<ControllerId>>,
    pub(crate) states: Resources,
    /// The pool of AI controllers.
    ai: Usage<'static>,
    ai_count: usize,
    last_id: u64,
}

impl Controllers {
    pub(super) async fn new(
        setup: &Setup<'_>,
        store: &Store,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let Plan { spec, limits, .. } = setup.plan;
        let controlled =
            spec.kinds.iter().enumerate().filter(|(_, kind)| spec.controlled.contains(&kind.ty));
        let capacities = controlled.map(|(kind, _)| store.capacity(kind));
        let ai = limits.controllers.unwrap_or_else(|| capacities.sum());
        let players = limits.players;
        let most = players.saturating_add(ai);
        Ok(Self {
            all: budget.empty_vec(most, Controller::default()).await?,
            pawns: budget.empty_vec(most, Default::default()).await?,
            players: budget.filled(players, None).await?,
            states: Resources::new(&spec.player_states, players, "player_state(value)", budget)
                .await?,
            ai: Usage::new(Pool::Controllers, 0, ai),
            ai_count: 0,
            last_id: 0,
        })
    }

    /// Has a player join, with fresh player states, and returns its controller. If it has joined
    /// already, nothing changes.
    pub fn join(&mut self, player: usize) -> Result<ControllerId, Full> {
        let joined =
            *self.players.get(player).ok_or(Full::new(Pool::Players, self.players.len()))?;
        Ok(joined.unwrap_or_else(|| {
            let id = self.add(Some(player));
            self.states.reset(player);
            *self.players[player].insert(id)
        }))
    }

    /// Adds a controller for a system to [`steer`](Self::steer).
    pub fn add_ai(&mut self) -> Result<ControllerId, Full> {
        if self.ai_count == self.ai.capacity {
            return Err(Full::new(Pool::Controllers, self.ai.capacity));
        }
        self.ai_count += 1;
        self.ai.high_water = self.ai.high_water.max(self.ai_count);
        Ok(self.add(None))
    }

    fn add(&mut self, player: Option<usize>) -> ControllerId {
        self.last_id += 1;
        let id = ControllerId(self.last_id);
        self.all.push(Controller { id, player, ..Controller::default() });
        id
    }

    /// Removes a controller, and a player's states with it. Returns `false` if it was gone already.
    pub fn remove(&mut self, id: ControllerId) -> bool {
        let Ok(at) = self.position(id) else { return false };
        self.release_at(at);
        match self.all.remove(at).player {
            Some(player) => self.players[player] = None,
            None => self.ai_count -= 1,
        }
        true
    }

    /// Has a controller leave its pawn and take this one, from another controller if need be.
    pub fn possess(&mut self, id: ControllerId, pawn: Entity) -> Result<(), Missing> {
        let at = self.position(id)?;
        self.release_at(at);
        if let Some(holder) = self.of(pawn).map(|holder| holder.id) {
            self.release(holder)?;
        }
        self.pawns.insert(self.pawns.partition_point(|&(other, _)| other < pawn), (pawn, id));
        self.all[at].pawn = Some(pawn);
        Ok(())
    }

    /// Has a controller leave its pawn.
    pub fn release(&mut self, id: ControllerId) -> Result<(), Missing> {
        self.position(id).map(|at| self.release_at(at))
    }

    fn release_at(&mut self, at: usize) {
        if let Some(pawn) = self.all[at].pawn.take() {
            self.pawns.remove(self.pawns.partition_point(|&(other, _)| other < pawn));
        }
    }

    /// Sets the input of each AI controller that has a pawn to what `decide` says for that pawn. It
    /// stays until it is set again, and its presses are seen until a tick ends.
    pub fn steer(&mut self, mut decide: impl FnMut(Entity) -> Input) {
        for controller in self.all.iter_mut().filter(|controller| controller.player.is_none()) {
            if let Some(pawn) = controller.pawn {
                controller.controls.change_to(decide(pawn));
            }
        }
    }

    fn position(&self, id: ControllerId) -> Result<usize, Missing> {
        let found = self.all.binary_search_by_key(&id, |controller| controller.id);
        found.map_err(|_| Missing::Controller)
    }

    /// A controller.
    pub fn get(&self, id: ControllerId) -> Result<&Controller, Missing> {
        self.position(id).map(|at| &self.all[at])
    }

    /// The controller of a player that has joined.
    pub fn player(&self, player: usize) -> Option<&Controller> {
        self.get((*self.players.get(player)?)?).ok()
    }

    /// The controller that possesses an entity.
    pub fn of(&self, pawn: Entity) -> Option<&Controller> {
        let at = self.pawns.binary_search_by_key(&pawn, |&(pawn, _)| pawn).ok()?;
        self.get(self.pawns[at].1).ok()
    }

    /// Every controller.
    pub fn all(&self) -> &[Controller] {
        &self.all
    }

    /// Each possessed entity and its controls, whoever drives it.
    pub fn driven(&self) -> impl Iterator<Item = (Entity, &Controls)> {
        self.all.iter().filter_map(|controller| Some((controller.pawn?, &controller.controls)))
    }

    /// The `T` of a player that has joined.
    #[track_caller]
    pub fn state<T: Record>(&self, player: usize) -> Option<&T> {
        self.states.all().get(player).filter(|_| self.players[player].is_some())
    }

    /// The `T` of a player that has joined, to change.
    #[track_caller]
    pub fn state_mut<T: Record>(&mut self, player: usize) -> Option<&mut T> {
        self.states.all_mut().get_mut(player).filter(|_| self.players[player].is_some())
    }

    /// Gives each player's controller that player's input.
    #[inline]
    pub(crate) fn begin_tick(&mut self, input: &Inputs) {
        if self.all.len() == self.ai_count {
            return;
        }
        for player in 0..self.players.len() {
            if let Some(Ok(at)) = self.players[player].map(|id| self.position(id)) {
                self.all[at].controls = input.player(player);
            }
        }
    }

    #[inline]
    pub(crate) fn end_tick(&mut self) {
        self.all.iter_mut().for_each(|controller| controller.controls.consume_edges());
    }

    pub(crate) fn forget_dead_pawns(&mut self, is_alive: impl Fn(Entity) -> bool) {
        let possessed = self.pawns.len();
        self.pawns.retain(|&(pawn, _)| is_alive(pawn));
        if self.pawns.len() < possessed {
            self.all.iter_mut().for_each(|controller| {
                controller.pawn = controller.pawn.filter(|&pawn| is_alive(pawn))
            });
        }
    }

    pub(crate) fn usage(&self) -> Usage<'static> {
        self.ai
    }

    /// Adds a player's controller or an AI's, and has it possess the pawn.
    fn add_with_pawn(
        &mut self,
        player: Option<usize>,
        pawn: Option<Entity>,
    ) -> Result<ControllerId, Fault> {
        let id = match player {
            Some(player) => self.join(player)?,
            None => self.add_ai()?,
        };
        pawn.into_iter().try_for_each(|pawn| self.possess(id, pawn))?;
        Ok(id)
    }
}

impl StatePart for Controllers {
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self { all, pawns, players, states, ai: _, ai_count, last_id } = self;
        copier.vec(all);
        copier.vec(pawns);
        copier.vec(players);
        states.checkpoint(copier);
        copier.value(ai_count);
        copier.value(last_id);
    }

    /// A player's controls are input, and not state, so only an AI's are hashed.
    fn hash(&self, hasher: &mut StateHasher<'_>) {
        hasher.number(self.last_id);
        for controller in &self.all {
            hasher.number(controller.id.0);
            hasher.entity(controller.pawn.unwrap_or(Entity::NONE));
            hasher.number(controller.player.map_or(u64::MAX, |player| player as u64));
            match controller.player {
                Some(player) => self.states.hash_values(player, hasher),
                None => controller.controls.hash(hasher),
            }
        }
    }

    fn save(&self, saver: &mut Saver<'_>, _: &SaveContext<'_>) {
        let save = |it: &Controller| SavedController {
            id: it.id.0,
            player: it.player.map(|player| player as u32),
            pawn: it.pawn.map_or(0, |pawn| saver.entity(pawn)),
            controls: it.controls.into(),
            states: it.player.map_or(Vec::new(), |player| self.states.save_values(player, saver)),
        };
        saver.world.controllers =
            SavedControllers { last_id: self.last_id, all: self.all.iter().map(save).collect() };
    }

    /// An entity that the level has gained keeps the controller that `populate` gave it.
    fn load(&mut self, loader: &mut SaveLoader<'_>) -> Result<(), SaveError> {
        let saved = &loader.world().controllers;
        let refuse = |full| SaveError::incompatible("a controller", full);
        let of_new_entities = Vec::from_iter(self.all.drain(..).filter_map(|it| {
            Some((it.player, it.pawn.filter(|&pawn| loader.is_new_entity(pawn))?))
        }));
        self.pawns.clear();
        self.players.fill(None);
        self.ai_count = 0;

        // A level that has fewer entities than it had has a smaller pool of controllers, so idle ones are dropped.
        let ai = saved.all.iter().filter(|it| it.player.is_none()).count()
            + of_new_entities.iter().filter(|it| it.0.is_none()).count();
        let mut excess = ai.saturating_sub(self.ai.capacity);
        for controller in &saved.all {
            let pawn = Some(loader.entity(controller.pawn)).filter(|&pawn| pawn != Entity::NONE);
            if excess > 0 && controller.player.is_none() && pawn.is_none() {
                excess -= 1;
                loader.note_removed("idle controller", "AI");
                continue;
            }
            self.last_id = controller.id - 1;
            let player = controller.player.map(|player| player as usize);
            let id = self.add_with_pawn(player, pawn).map_err(refuse)?;
            if let Ok(at) = self.position(id) {
                self.all[at].controls = controller.controls.into();
            }
            if let Some(player) = player {
                self.states.load_values(State::Player, player, &controller.states, loader)?;
            }
        }
        self.last_id = saved.last_id;
        for (player, pawn) in of_new_entities {
            if player.and_then(|player| self.player(player)?.pawn).is_none() {
                self.add_with_pawn(player, Some(pawn)).map_err(refuse)?;
            }
        }
        Ok(())
    }
}
