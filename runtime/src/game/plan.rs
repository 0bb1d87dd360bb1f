//! All that one engine's worlds are built from, besides content.

use std::sync::Arc;
use std::time::Duration;

use precast_core::catalog::{Catalog, Level};
use precast_core::model::Model;
use precast_core::parallel::{Executor, Serial};

use super::rules::{Rules, Step, Work};
use crate::{Game, LevelId, Limits, SchemaError};

pub(crate) struct Plan {
    pub game: Game,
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
        game: &Game,
        limits: Limits,
        executor: Arc<dyn Executor>,
    ) -> Result<Self, SchemaError> {
        let mut rules: Vec<_> =
            game.modes.iter().map(|mode| game.rules.with_mode(&mode.rules)).collect();
        if rules.is_empty() {
            rules.push(game.rules.with_mode(&Rules::default()));
        }
        for rules in &mut rules {
            // The end of a tick does the same.
            rules.tick.pop_if(|step| matches!(step.work, Work::Hierarchy));
        }
        if !game.parts.timers.is_empty() {
            rules
                .iter_mut()
                .for_each(|rules| rules.tick.insert(0, Step::new("timers", Work::Timers)));
        }
        Ok(Self {
            game: game.clone(),
            model: game.model()?,
            limits,
            executor,
            serial: Arc::new(Serial),
            rules,
        })
    }

    /// The index of a level's mode. A level that names none has the first.
    pub fn mode_of(&self, level: Level<'_>) -> usize {
        self.game.modes.iter().position(|mode| Some(&*mode.id) == level.mode()).unwrap_or(0)
    }

    pub fn prefabs(&self, catalog: &Catalog) -> impl Iterator<Item = LevelId> {
        self.game.parts.prefabs.iter().filter_map(|id| catalog.find_level(id))
    }

    pub fn instances(&self) -> usize {
        self.limits.instances.unwrap_or(self.game.parts.instances)
    }

    pub fn time_of(&self, ticks: u64) -> Duration {
        Duration::from_secs(ticks) / self.limits.tick_rate
    }
}
