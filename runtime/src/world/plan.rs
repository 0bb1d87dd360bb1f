//! All that one engine's worlds are built from, besides content.

use std::sync::Arc;
use std::time::Duration;

use precast_core::catalog::{Catalog, Level};
use precast_core::determinism::parallel::{Executor, Serial};
use precast_core::model::Model;
use precast_core::schema::plain::LevelId;

use super::limits::Limits;
use super::overrides::last_for;
use super::{KindSpec, Rules, Step, Work, WorldSpec};

pub(crate) struct Plan {
    pub spec: WorldSpec,
    /// The ids of the game's modes.
    pub modes: Vec<String>,
    pub model: Arc<Model>,
    pub limits: Limits,
    pub executor: Arc<dyn Executor>,
    /// For a world that is being built while another has the threads.
    pub serial: Arc<dyn Executor>,
    /// For each of the game's modes, or one if it has none.
    pub rules: Vec<Rules>,
}

impl Plan {
    pub fn new(
        model: Arc<Model>,
        spec: WorldSpec,
        of_game: &Rules,
        modes: &[(&str, &Rules)],
        limits: Limits,
        executor: Arc<dyn Executor>,
    ) -> Self {
        let mut rules = Vec::from_iter(modes.iter().map(|(_, mode)| of_game.with_mode(mode)));
        if rules.is_empty() {
            rules.push(of_game.with_mode(&Rules::default()));
        }
        for Rules { tick, .. } in &mut rules {
            // The end of a tick does the same.
            tick.pop_if(|step| matches!(step.work, Work::Hierarchy));
            if !spec.timers.is_empty() {
                tick.insert(0, Step::new("timers", Work::Timers));
            }
        }
        let modes = modes.iter().map(|&(id, _)| id.into()).collect();
        Self { spec, modes, model, limits, executor, serial: Arc::new(Serial), rules }
    }

    /// How many entities of a kind a world has room for, when its level places `placed`.
    pub fn rows(&self, kind: &KindSpec, rules: &Rules, level: Level<'_>, placed: usize) -> usize {
        let declared = last_for(&rules.headroom, kind.ty).unwrap_or(kind.headroom);
        self.limits.rows(kind.ty, declared, || {
            placed.saturating_add(kind.room.map_or(0, |count| count(level)))
        })
    }

    /// The index of a level's mode. A level that names none has the first.
    pub fn mode_of(&self, level: Level<'_>) -> usize {
        self.modes.iter().position(|mode| Some(&**mode) == level.mode()).unwrap_or(0)
    }

    pub fn prefabs(&self, catalog: &Catalog) -> impl Iterator<Item = LevelId> {
        self.spec.prefabs.iter().filter_map(|id| catalog.find_level(id))
    }

    pub fn instances(&self) -> usize {
        self.limits.instances.unwrap_or(self.spec.instances)
    }

    pub fn time_of(&self, ticks: u64) -> Duration {
        Duration::from_secs(ticks) / self.limits.tick_rate
    }
}
