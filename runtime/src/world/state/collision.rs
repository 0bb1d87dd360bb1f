//! Bodies and contacts as a part of a world's state. A world whose rules have no collision has none.

use precast_core::determinism::parallel::Serial;
use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::memory::{SnapshotCopier, try_box};
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::storage::{StateHasher, Store};

use super::part::{SaveContext, Setup, StatePart};
use crate::collision::{Capacities, Scene};
use crate::world::limits::Limits;

pub(super) async fn new_scene(
    setup: &Setup<'_>,
    store: &Store,
    budget: &mut Budget<'_>,
) -> Result<Option<Box<Scene>>, OutOfMemory> {
    let Some(collision) = &setup.rules.collision else { return Ok(None) };
    let Limits { contacts, checkpoints, .. } = setup.plan.limits;
    let capacities = Capacities { contacts, checkpoints, slots: store.slots() };
    let objects = store.objects(&setup.content.revision);
    let scene =
        Scene::new(collision, capacities, &store.entities(&Serial), objects, budget).await?;
    try_box(scene).map(Some)
}

impl StatePart for Option<Box<Scene>> {
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        self.iter_mut().for_each(|scene| scene.checkpoint(copier));
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        self.iter().for_each(|scene| scene.hash(hasher));
    }

    fn save(&self, saver: &mut Saver<'_>, context: &SaveContext<'_>) {
        saver.world.scene = self.as_ref().filter(|_| !context.values_only).map(|it| it.save(saver));
    }

    fn load(&mut self, loader: &mut SaveLoader<'_>) -> Result<(), SaveError> {
        let (Some(scene), Some(saved)) = (self, &loader.world().scene) else { return Ok(()) };
        scene.load(saved, loader)
    }
}
