//! Entities and their authored ids, in both directions and with no allocation.

use std::fmt;

use precast_core::catalog::Level;
use precast_core::fault::{Fault, Missing};
use precast_core::plain::{Entity, SmallText};
use precast_core::storage::{Entities, Objects};

pub(super) fn find(level: Level<'_>, entities: &Entities<'_>, id: &str) -> Result<Entity, Missing> {
    let entity =
        level.sound_names().map_err(|_| Missing::DamagedIds)?.find(id).ok_or(Missing::Id)?;
    if entities.contains(entity) { Ok(entity) } else { Err(Missing::Stale(entity)) }
}

pub(super) fn id_of(objects: Objects<'_>, entity: Entity) -> Option<&str> {
    objects.last_origin(entity).map(|origin| origin.id)
}

/// As many as keep every error under 128 bytes, above which clippy objects to a game returning it.
const ID_BYTES: usize = 47;

/// A fault, and the authored id of the entity that it concerns, if it has one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NamedFault {
    fault: Fault,
    id: SmallText<ID_BYTES>,
}

impl NamedFault {
    pub(super) fn new(fault: Fault, objects: Objects<'_>) -> Self {
        Self::with_id(fault, fault.entity().and_then(|entity| id_of(objects, entity)))
    }

    pub(crate) fn with_id(fault: Fault, id: Option<&str>) -> Self {
        Self { fault, id: SmallText::shortened(id.unwrap_or_default()) }
    }

    /// What went wrong.
    pub fn fault(&self) -> Fault {
        self.fault
    }

    /// The authored id. One of more than 47 bytes is cut short, and ends in `…`.
    pub fn id(&self) -> Option<&str> {
        Some(&*self.id).filter(|id| !id.is_empty())
    }
}

impl fmt::Display for NamedFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.fault.entity().zip(self.id()) {
            Some((entity, id)) => {
                write!(f, "{} ({entity:?} is `{}`)", self.fault, id.escape_debug())
            }
            None => self.fault.fmt(f),
        }
    }
}

impl std::error::Error for NamedFault {}
