//! Leases on immutable content.

use std::ops::Deref;
use std::sync::Arc;

use precast_core::catalog::{Catalog, Level};
use precast_core::pack::PackError;
use precast_core::plain::LevelId;

use crate::{Game, LoadError, Pack};

/// A lease on an immutable [`Catalog`], to which it dereferences. Cloning takes another lease,
/// and the pack stays open until the last one is dropped. Each world holds one.
#[derive(Clone, Debug)]
pub struct Revision(Arc<Catalog>);

impl Revision {
    /// Checks that the pack was built for this game, and verifies its definitions.
    pub fn new(game: &Game, pack: Pack) -> Result<Self, LoadError> {
        Ok(Self(Arc::new(Catalog::mount(pack.0, game.model()?)?)))
    }

    /// A level. The first call verifies it, which allocates; later ones do not.
    ///
    /// # Panics
    /// If `id` came from another revision, and this one has fewer levels.
    pub fn level(&self, id: LevelId) -> Result<Level<'_>, PackError> {
        self.0.verified_level(id)
    }

    /// Verifies every byte of the pack now, instead of when it is needed.
    pub fn verify_all(&self) -> Result<(), PackError> {
        self.0.verify_everything()
    }
}

impl Deref for Revision {
    type Target = Catalog;
    fn deref(&self) -> &Catalog {
        &self.0
    }
}
