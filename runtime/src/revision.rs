//! Leases on immutable content.

use std::ops::Deref;
use std::sync::Arc;

use precast_core::catalog::Catalog;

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
}

impl Deref for Revision {
    type Target = Catalog;
    fn deref(&self) -> &Catalog {
        &self.0
    }
}
