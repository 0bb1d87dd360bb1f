//! Saves a world, and loads a save into a world that is not yet published.

use precast_core::memory::budget::{Budget, finish};
use precast_core::save::format::SavedEngine;
use precast_core::save::{Migration, SaveError, SaveLoader, Saved, Saver};
use precast_core::schema::State;
use precast_core::schema::plain::LevelId;

use super::World;
use super::input::Inputs;
use super::state::part::{SaveContext, StatePart};
use super::state::resources::Resources;
use crate::content::Revision;
use crate::error::{LoadError, NamedFault};

/// The engine's own state from a save. The loaded world holds it until the engine publishes that world.
pub(crate) struct LoadedSave {
    pub instance: Resources,
    pub inputs: Inputs,
    pub ticks: u64,
    pub has_begun: bool,
    /// Whether the save is of the active world, made to carry it over to new content.
    pub is_reload: bool,
    migrations: Vec<Migration>,
}

impl World {
    /// What had to change for the save that it was loaded from, if there was one.
    pub fn migrations(&self) -> &[Migration] {
        self.loaded_save.as_ref().map_or(&[], |loaded| &loaded.migrations)
    }

    /// `travel_target` is the level that the engine has begun to travel to, and `engine` saves the engine's own state.
    pub(crate) fn save(
        &self,
        travel_target: Option<LevelId>,
        engine: impl FnOnce(&mut Saver<'_>) -> SavedEngine,
    ) -> Result<Saved, SaveError> {
        let mut saver = self.save_state(travel_target, false);
        let engine = engine(&mut saver);
        saver.finish(engine)
    }

    fn save_state(&self, travel_target: Option<LevelId>, values_only: bool) -> Saver<'_> {
        let mut saver = Saver::new(&self.state.store, self.revision());
        let context =
            SaveContext { content: &self.content, level: self.level(), travel_target, values_only };
        self.state.save(&mut saver, &context);
        saver
    }

    /// The restored records that nothing in the world is a copy of or points into, in order.
    pub(crate) fn unused_restored_packs(&self) -> Vec<LevelId> {
        let is_placed = |level| self.objects().instances().any(|placed| placed.level == level);
        if self.revision().restored_packs().all(|(level, _)| is_placed(level)) {
            return Vec::new();
        }
        self.save_state(None, true).unused_restored_packs()
    }

    /// The world's revision, without the restored records that it no longer uses.
    pub(crate) fn revision_in_use(&self) -> Result<Revision, LoadError> {
        match &*self.unused_restored_packs() {
            [] => Ok(self.revision().clone()),
            unused => self.revision().without_restored_packs(unused),
        }
    }

    /// Replaces the state of a fresh world of the save's level.
    pub(crate) fn load_save(&mut self, save: &Saved, is_reload: bool) -> Result<(), SaveError> {
        let content = self.content.clone();
        let mut loader = SaveLoader::new(save, &content.revision)?;
        self.neighbours.expire();
        self.state.load(&mut loader)?;
        self.follow_placements();

        // The fresh world prepared every prefab. Keep only the levels that the saved world had prepared, or wants.
        let was_prepared = save.prepared_levels(&content.revision)?;
        let mut prepared = content.levels()?;
        prepared.retain(|it| was_prepared.contains(it) || self.state.play.wanted.contains(it));
        self.state.store.set_prepared(prepared);
        // New content may have taken a link's target away.
        let living = self.living();
        self.state.store.commit(&*self.executor);
        self.after_commit().map_err(|fault| {
            SaveError::incompatible("its entities' parents", NamedFault::new(fault, self.objects()))
        })?;
        loader.note_orphans(living - self.living());
        if loader.world().scene.is_none() {
            finish(self.index_bodies(&mut Budget::unlimited()));
        }

        let engine = &save.blob().engine;
        let mut instance = Resources::of_instance(&self.plan.spec.instance_state)?;
        instance.load_values(State::Instance, 0, &engine.values, &mut loader)?;
        let mut inputs = Inputs::new(self.plan.limits.players, self.plan.orders.clone())?;
        inputs.load(&engine.players);
        inputs.orders.load(&mut loader)?;
        self.rebuild_caches();
        self.loaded_save = Some(LoadedSave {
            instance,
            inputs,
            ticks: engine.ticks,
            has_begun: engine.has_begun,
            is_reload,
            migrations: loader.finish(self.plan.limits.tick_rate),
        });
        Ok(())
    }
}
