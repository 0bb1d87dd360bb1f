//! Which Bevy entity mirrors which Precast entity.

use bevy_ecs::prelude::*;
use precast::Handle;

/// On a Bevy entity, the Precast entity that it mirrors. The plugin spawns and despawns the entities that have it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
pub struct PrecastEntity {
    entity: precast::Entity,
    handle: Handle,
}

impl PrecastEntity {
    /// The entity, in the world as it was when [`Mirror`](crate::PrecastSystems::Mirror) last ran.
    pub fn entity(self) -> precast::Entity {
        self.entity
    }

    /// A handle to keep, which no longer [resolves](precast::World::resolve) once the entity or its world is gone.
    pub fn handle(self) -> Handle {
        self.handle
    }
}

/// Finds the Bevy entity that mirrors a Precast entity.
#[derive(Resource, Default)]
pub struct PrecastEntities {
    /// By `precast::Entity::index`.
    pairs: Vec<Option<(PrecastEntity, Entity)>>,
}

impl PrecastEntities {
    /// The Bevy entity, if `entity` was alive and chosen when [`Mirror`](crate::PrecastSystems::Mirror) last ran.
    pub fn get(&self, entity: precast::Entity) -> Option<Entity> {
        let (source, mirror) = (*self.pairs.get(entity.index())?)?;
        (source.entity == entity).then_some(mirror)
    }

    /// Gives an entity's mirror, which is spawned if it has none.
    pub(super) fn ensure(
        &mut self,
        world: &precast::World,
        entity: precast::Entity,
        commands: &mut Commands,
    ) -> Entity {
        let slot = entity.index();
        // Handles are compared, since a rerun after a rollback can give the same `Entity` to something else.
        let source = PrecastEntity { entity, handle: world.handle(entity) };
        self.pairs.resize(self.pairs.len().max(slot + 1), None);
        if let Some((_, mirror)) = self.pairs[slot].filter(|&(known, _)| known == source) {
            return mirror;
        }
        self.despawn(slot, commands);
        let mirror = commands.spawn(source).id();
        self.pairs[slot] = Some((source, mirror));
        mirror
    }

    pub(super) fn despawn(&mut self, slot: usize, commands: &mut Commands) {
        if let Some((_, mirror)) = self.pairs[slot].take() {
            // The app may have despawned it, or its parent.
            commands.entity(mirror).try_despawn();
        }
    }

    pub(super) fn despawn_all(&mut self, commands: &mut Commands) {
        (0..self.pairs.len()).for_each(|slot| self.despawn(slot, commands));
        self.pairs.clear();
    }
}
