//! The engine, as a resource.

use std::ops::{Deref, DerefMut};

use bevy_ecs::prelude::Resource;
use precast::{Engine, Entity, Handle};

/// The running game. It dereferences to the [`Engine`], with which to read, edit, save, travel and roll back.
///
/// It exists once the first world has loaded, so give a system that needs it `resource_exists::<Precast>`.
#[derive(Resource)]
pub struct Precast(pub(crate) Engine);

/// Tells a world from those that replace it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct WorldId(Handle);

impl Precast {
    pub(crate) fn world_id(&self) -> WorldId {
        // A handle to no entity holds nothing but its world.
        WorldId(self.world().handle(Entity::NONE))
    }
}

impl Deref for Precast {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.0
    }
}

impl DerefMut for Precast {
    fn deref_mut(&mut self) -> &mut Engine {
        &mut self.0
    }
}
