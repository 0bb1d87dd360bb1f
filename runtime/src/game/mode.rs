//! Game modes.

use std::any::TypeId;

use precast_core::catalog::kind::Kind;

use crate::world::Rules;

/// The rules of one sort of match, which a level chooses by its id. They add to the game's own: a
/// mode begins play first, ticks last, and ends play last. Only its code can set the [`Phase`](crate::Phase).
#[derive(Clone)]
#[must_use]
pub struct Mode {
    pub(crate) id: String,
    pub(crate) rules: Rules,
}

impl Mode {
    /// A mode with no rules of its own.
    pub fn new(id: &str) -> Self {
        Self { id: id.into(), rules: Rules::default() }
    }

    /// Replaces the headroom that the game declares for a kind.
    pub fn headroom<K: Kind>(mut self, entities: usize) -> Self {
        self.rules.headroom.push((TypeId::of::<K>(), entities));
        self
    }
}

impl From<&str> for Mode {
    fn from(id: &str) -> Self {
        Self::new(id)
    }
}
