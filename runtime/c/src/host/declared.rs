//! A game as C has declared it so far.

use std::collections::BTreeMap;
use std::sync::Arc;

use precast::{Collision, Game, Grid, Level, Limits};
use precast_core::model::{Leaf, Model};
use precast_core::orders::OrderSpec;
use precast_core::schema::State;
use precast_core::storage::Subject;

use crate::ffi::errors::EXPLAINED;
use crate::ffi::layouts::{Layouts, NamedType, PRECAST_MOST_BYTES};
use crate::ffi::slots::Slots;
use crate::ffi::status::{Failed, Message, fail, invalid};
use crate::systems::System;

const DEFAULT_EVENTS: usize = 256;
const DEFAULT_ORDERS: usize = 16;
const DEFAULT_STAGING: usize = 1 << 20;

pub static GAMES: Slots<Declared> = Slots::new("game");

#[derive(Clone)]
pub enum Step {
    System(&'static str, System),
    /// With the rows of a chunk.
    Parallel(&'static str, System, usize),
    Populate(&'static str, System),
    Collision,
}

#[derive(Clone)]
pub struct Declared {
    /// It has what no later call can change.
    pub game: Game,
    pub steps: Vec<Step>,
    /// `None` until there is a body or a tile.
    pub collision: Option<Collision>,
    pub tracked: Vec<Subject>,
    pub neighbours: u32,
    /// By type.
    pub capacities: BTreeMap<usize, usize>,
    pub cosmetic: BTreeMap<usize, usize>,
    /// By type: the items of a buffer, and the grid that it has that many for each cell of.
    pub buffers: BTreeMap<usize, (usize, Option<&'static str>)>,
    pub list_headroom: BTreeMap<&'static str, usize>,
    /// The cells of each live grid that has a shape, for a level that lacks it.
    pub generated: BTreeMap<&'static str, usize>,
    pub limits: Limits,
    pub has_threads: bool,
    pub has_staging: bool,
    pub keeps_state: bool,
    /// It keeps every name above.
    pub layouts: Arc<Layouts>,
}

impl Declared {
    pub fn new(model: Arc<Model>) -> Result<Self, Failed> {
        let layouts = Arc::new(Layouts::new(model.clone()));
        for named in &layouts.types {
            named.state.iter().try_for_each(|&state| check(&model, named, state))?;
        }
        Ok(Self {
            game: Game::untyped(model),
            steps: Vec::new(),
            collision: None,
            tracked: Vec::new(),
            neighbours: 0,
            capacities: BTreeMap::new(),
            cosmetic: BTreeMap::new(),
            buffers: BTreeMap::new(),
            list_headroom: BTreeMap::new(),
            generated: BTreeMap::new(),
            limits: Limits::default().draw_lists(0),
            has_threads: false,
            has_staging: false,
            keeps_state: false,
            layouts,
        })
    }

    /// A copy that lasts as long as the game and every engine that is made from it.
    pub fn keep(&self, name: &str) -> &'static str {
        // SAFETY: each of those holds the layouts, and lets go of them last.
        unsafe { self.layouts.kept.text(name) }
    }

    pub fn change(&mut self, change: impl FnOnce(Game) -> Game) {
        self.game = change(self.game.clone());
    }

    pub fn change_limits(&mut self, change: impl FnOnce(Limits) -> Limits) {
        self.limits = change(self.limits.clone());
    }

    /// The whole game, for one engine.
    pub fn build(&self) -> Result<(Game, Limits), Failed> {
        let has_pass = self.steps.iter().any(|step| matches!(step, Step::Collision));
        if self.collision.is_some() && !has_pass {
            return Err(invalid(
                "the game has bodies or tiles, and no pass; call `precast_game_add_collision` where it should run among the systems",
            ));
        }
        let mut game =
            self.steps.iter().cloned().fold(self.game.clone(), |game, it| self.add_step(game, it));
        for (number, named) in self.layouts.types.iter().enumerate() {
            game =
                named.state.iter().try_fold(game, |game, &it| self.add_state(game, number, it))?;
        }
        for (&number, &capacity) in &self.cosmetic {
            game = game.add_cosmetic_event(self.layouts.types[number].ty, capacity);
        }
        for (&list, &headroom) in &self.list_headroom {
            game = game.add_list(list, headroom);
        }
        let game = self.tracked.iter().copied().fold(game, Game::add_tracked);

        let is_parallel = self.steps.iter().any(|step| matches!(step, Step::Parallel(..)));
        let mut limits = self.limits.clone();
        if !self.has_threads && !is_parallel {
            limits = limits.threads(1);
        }
        if !self.has_staging {
            limits = limits.staging(if is_parallel { DEFAULT_STAGING } else { 0 });
        }
        if self.keeps_state {
            limits = limits.keep_state_on_reload();
        }
        Ok((game, limits))
    }

    fn add_step(&self, game: Game, step: Step) -> Game {
        match step {
            Step::System(name, system) => game.system(move |t| system.tick(name, t)).named(name),
            Step::Parallel(name, system, rows) => {
                game.system(move |t| system.tick_in_chunks(name, rows, t)).named(name)
            }
            Step::Populate(name, system) => game.populate(move |world| {
                system.edit(world, 0).map_err(|Failed(status)| {
                    let why = Message::about(status);
                    fail(status, format_args!("`{name}` returned {status} for a new world. {why}"));
                    EXPLAINED
                })
            }),
            Step::Collision => game.collision(self.collision.clone().unwrap_or_default()),
        }
    }

    fn add_state(&self, game: Game, number: usize, state: State) -> Result<Game, Failed> {
        let named = &self.layouts.types[number];
        let ty = named.ty;
        let capacity = |default| self.capacities.get(&number).copied().unwrap_or(default);
        let initial = || initial_value(&self.layouts.model, named).map(|bytes| ty.value(bytes));
        Ok(match state {
            State::Resource => game.add_resource(ty, initial()?.as_ref()),
            State::Instance => game.add_instance_state(ty, initial()?.as_ref()),
            State::Timer => game.add_timer(ty, capacity(DEFAULT_EVENTS)),
            State::Event => game.add_tracked_event(ty, capacity(DEFAULT_EVENTS)),
            State::Order => game.add_order(ty, capacity(DEFAULT_ORDERS)),
            State::Buffer => {
                let (count, grid) = self.buffers.get(&number).copied().unwrap_or_default();
                let generated = grid.and_then(|id| self.generated.get(id)).copied().unwrap_or(0);
                let cells = move |level: Level<'_>| {
                    let count = |grid: Grid<'_>| grid.width().saturating_mul(grid.height());
                    grid.map_or(1, |id| level.grid(id).map_or(generated, count))
                };
                game.add_array(Some(ty), initial()?.as_ref(), move |level| {
                    count.saturating_mul(cells(level))
                })
            }
            State::Player => game,
        })
    }
}

fn initial_value(model: &Model, named: &NamedType) -> Result<Vec<u8>, Failed> {
    model.initial_value(named.ty.shape(model)).map_err(|field| {
        invalid(format_args!(
            "`{}.{field}` cannot start as anything in content; make it optional or empty, and set it in a `precast_game_add_populate` system",
            named.ty.id
        ))
    })
}

/// Refuses a type that cannot be kept in this way.
fn check(model: &Model, named: &NamedType, state: State) -> Result<(), Failed> {
    let (id, shape) = (named.ty.id, named.ty.shape(model));
    let why = match state {
        State::Timer | State::Event | State::Order if shape.size > PRECAST_MOST_BYTES => {
            "it takes more than 4096 bytes"
        }
        State::Order if shape.can_hold(OrderSpec::UNSENDABLE) => {
            "it is sent by value, so give each string and list a `capacity`, and leave out maps, boxes and far entities"
        }
        State::Instance if shape.can_hold(Leaf::REFERENCE) => {
            "it outlives worlds and content, so it can name nothing in either; keep a key in a string with a `capacity`"
        }
        State::Instance if named.state.contains(&State::Resource) => "it is a resource too",
        State::Buffer if shape.size == 0 => "it has no field",
        State::Resource | State::Instance | State::Buffer => {
            return initial_value(model, named).map(drop);
        }
        _ => return Ok(()),
    };
    Err(invalid(format_args!("`{id}` cannot have the state \"{}\": {why}", state.id())))
}
