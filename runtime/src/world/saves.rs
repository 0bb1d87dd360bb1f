//! A world into a save, and a save into a candidate world.

use precast_core::determinism::parallel::Serial;
use precast_core::memory::budget::{Budget, finish};
use precast_core::save::format::{SavedEngine, SavedWorld};
use precast_core::save::{Migration, SaveError, SaveLoader, Saved, Saver};
use precast_core::schema::State;
use precast_core::schema::plain::LevelId;

use super::input::Inputs;
use super::{NamedFault, World};
use crate::content::Revision;
use crate::error::LoadError;
use crate::world::Resources;

/// What a save holds besides its world, which waits there until that is published.
pub(crate) struct LoadedSave {
    pub instance: Resources,
    pub inputs: Inputs,
    pub ticks: u64,
    pub has_begun: bool,
    /// Whether it is the active world again, on other content.
    pub is_reload: bool,
    migrations: Vec<Migration>,
}

impl World {
    /// What had to change for the save that it was loaded from, if there was one.
    pub fn migrations(&self) -> &[Migration] {
        self.loaded_save.as_ref().map_or(&[], |loaded_save| &loaded_save.migrations)
    }

    /// `bound_for` is travel that the engine has taken up already.
    pub(crate) fn save(
        &self,
        bound_for: Option<LevelId>,
        engine: impl FnOnce(&mut Saver<'_>) -> SavedEngine,
    ) -> Result<Saved, SaveError> {
        let mut saver = Saver::new(&self.store, self.revision());
        let world = SavedWorld {
            ticks: self.ticks,
            resources: self.resources.save(0, &mut saver),
            streams: self.streams.save(),
            play: self.play.save(self.level(), bound_for, &self.content, &self.plan, &mut saver),
            controllers: self.controllers.save(&mut saver),
            timers: self.timers.save(&mut saver),
            scene: self.scene.as_ref().map(|scene| scene.save(&mut saver)),
        };
        let engine = engine(&mut saver);
        saver.finish(world, engine)
    }

    /// The restored records that nothing in the world is a copy of or points into, in order.
    pub(crate) fn unused_annexes(&self) -> Vec<LevelId> {
        let is_placed = |level| self.objects().instances().any(|placed| placed.level == level);
        if self.revision().annexes().all(|(level, _)| is_placed(level)) {
            return Vec::new();
        }
        let mut saver = Saver::new(&self.store, self.revision());
        self.resources.save(0, &mut saver);
        self.controllers.save(&mut saver);
        self.timers.save(&mut saver);
        saver.unused_annexes()
    }

    /// Its revision, without those.
    pub(crate) fn revision_in_use(&self) -> Result<Revision, LoadError> {
        match &*self.unused_annexes() {
            [] => Ok(self.revision().clone()),
            unused => self.revision().without_annexes(unused),
        }
    }

    /// Puts a save's state in place of that of a fresh world of its level. What the save lacks stays as it is.
    pub(crate) fn load_save(&mut self, save: &Saved, is_reload: bool) -> Result<(), SaveError> {
        let plan = self.plan.clone();
        let content = self.content.clone();
        let world = &save.blob().world;
        let engine = &save.blob().engine;
        let mut loader = SaveLoader::new(save, &mut self.store, &content.revision)?;
        self.ticks = world.ticks;
        self.resources.load((State::Resource, 0), &world.resources, &mut loader)?;
        self.streams.load(&world.streams, &mut loader);
        self.play.load(&world.play, plan.prefabs(&content.revision), &loader)?;
        // A prefab that had been let go was prepared only for `populate`.
        let prepared_levels = save.prepared_levels(&content.revision)?;
        let mut prepared = content.levels()?;
        prepared
            .retain(|level| prepared_levels.contains(level) || self.play.wanted.contains(level));
        self.store.set_prepared(prepared);
        self.controllers.load(&world.controllers, &mut loader)?;
        self.timers.load(&world.timers, &mut loader)?;
        self.settle().map_err(|fault| {
            SaveError::incompatible("its entities' parents", NamedFault::new(fault, self.objects()))
        })?;
        match (&mut self.scene, &world.scene) {
            (Some(scene), Some(saved)) => scene.load(saved, &loader)?,
            (Some(scene), None) => {
                finish(scene.index(&self.store.entities(&Serial), &mut Budget::unlimited()))
            }
            (None, _) => {}
        }

        let mut instance = Resources::of_instance(&plan.spec.instance_state)?;
        instance.load((State::Instance, 0), &engine.values, &mut loader)?;
        let inputs = Inputs::load(plan.limits.players, &engine.players)?;
        let migrations = loader.finish(plan.limits.tick_rate);
        self.loaded_save = Some(LoadedSave {
            instance,
            inputs,
            ticks: engine.ticks,
            has_begun: engine.has_begun,
            is_reload,
            migrations,
        });
        Ok(())
    }
}
