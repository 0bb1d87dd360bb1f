//! What a world is built from, besides content.

use std::sync::Arc;
use std::time::Duration;

use precast_core::catalog::{Catalog, Level};
use precast_core::determinism::parallel::{Executor, Serial};
use precast_core::model::Model;
use precast_core::orders::OrderTypes;
use precast_core::schema::plain::LevelId;

use super::limits::Limits;
use super::overrides::last_for;
use super::rules::{Rules, Step, Work};
use super::spec::{KindSpec, WorldSpec};

/// Game code that completes or spawns an entity costs about as much as copying this many bytes.
pub(super) const ENTITY_COST: usize = 64;

/// A game's declarations and rules, with the host's limits and threads. One engine's worlds share it.
#[derive(Clone)]
pub(crate) struct Plan {
    pub spec: WorldSpec,
    /// The ids of the game's modes.
    pub modes: Vec<String>,
    pub model: Arc<Model>,
    pub limits: Limits,
    pub orders: Arc<OrderTypes>,
    pub executor: Arc<dyn Executor>,
    /// The executor of a world that is being built while another has the threads.
    pub serial: Arc<dyn Executor>,
    /// The rules of each game mode. A game without modes has one entry.
    pub rules: Vec<Rules>,
}

impl Plan {
    pub fn new(
        model: Arc<Model>,
        spec: WorldSpec,
        game_rules: &Rules,
        modes: &[(&str, &Rules)],
        limits: Limits,
        executor: Arc<dyn Executor>,
    ) -> Self {
        let mut rules = Vec::from_iter(modes.iter().map(|(_, mode)| game_rules.with_mode(mode)));
        if rules.is_empty() {
            rules.push(game_rules.with_mode(&Rules::default()));
        }
        for Rules { begin_play, tick, end_play, .. } in &mut rules {
            // Every tick ends by placing children, so a last step that does so is redundant.
            tick.pop_if(|step| matches!(step.work, Work::Hierarchy));
            if !spec.timers.is_empty() {
                tick.insert(0, Step::new("timers", Work::Timers));
            }
            for steps in [begin_play, tick, end_play] {
                if !spec.neighbours.is_empty() && !steps.is_empty() {
                    let while_paused = steps.iter().any(|step| step.while_paused);
                    steps.insert(
                        0,
                        Step { while_paused, ..Step::new("neighbours", Work::Neighbours) },
                    );
                }
            }
        }
        let modes = modes.iter().map(|&(id, _)| id.into()).collect();
        let orders = Arc::new(limits.order_types(&spec.orders, spec.order_entities));
        Self { spec, modes, model, limits, orders, executor, serial: Arc::new(Serial), rules }
    }

    /// A world's capacity for entities of a kind, when its level places `placed` of them.
    pub fn rows(&self, kind: &KindSpec, rules: &Rules, level: Level<'_>, placed: usize) -> usize {
        let declared = last_for(&rules.headroom, kind.ty).unwrap_or(kind.headroom);
        self.limits.rows(kind.ty, declared, || kind.needed(level, placed))
    }

    /// The index of a level's mode. A level that names none has the first.
    pub fn mode_of(&self, level: Level<'_>) -> usize {
        self.modes.iter().position(|mode| Some(&**mode) == level.mode()).unwrap_or(0)
    }

    /// The levels that every world can place from the start.
    pub fn prefabs(&self, catalog: &Catalog) -> impl Iterator<Item = LevelId> {
        self.spec.prefabs.iter().filter_map(|id| catalog.find_level(id))
    }

    /// How many copies of levels a world can have placed at once.
    pub fn instances(&self) -> usize {
        self.limits.instances.unwrap_or(self.spec.instances)
    }

    pub fn time_of(&self, ticks: u64) -> Duration {
        Duration::from_secs(ticks) / self.limits.tick_rate
    }
}
