//! Entities and their authored ids, in both directions and with no allocation.

use precast_core::catalog::Level;
use precast_core::fault::{Fault, Missing};
use precast_core::schema::plain::Entity;
use precast_core::storage::{Entities, Objects};

use crate::error::NamedFault;

pub(super) fn find(level: Level<'_>, entities: &Entities<'_>, id: &str) -> Result<Entity, Missing> {
    let entity =
        level.sound_names().map_err(|_| Missing::DamagedIds)?.find(id).ok_or(Missing::Id)?;
    if entities.contains(entity) { Ok(entity) } else { Err(Missing::Stale(entity)) }
}

pub(super) fn id_of(objects: Objects<'_>, entity: Entity) -> Option<&str> {
    objects.last_origin(entity).map(|origin| origin.id)
}

impl NamedFault {
    pub(super) fn new(fault: Fault, objects: Objects<'_>) -> Self {
        Self::with_id(fault, fault.entity().and_then(|entity| id_of(objects, entity)))
    }
}
