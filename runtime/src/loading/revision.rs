//! Leases on immutable content.

use std::ops::Deref;
use std::sync::Arc;

use precast_core::budget::{Budget, finish};
use precast_core::catalog::{Catalog, Level};
use precast_core::model::Model;
use precast_core::pack::PackError;
use precast_core::plain::LevelId;

use super::Lease;
use crate::{Game, LoadError, Pack};

/// A lease on an immutable [`Catalog`], to which it dereferences. Cloning takes another lease,
/// and the pack stays open until the last one is dropped. Each world holds one.
#[derive(Clone)]
pub struct Revision {
    pub(super) catalog: Lease<Catalog>,
    /// The catalog as its pack alone gives it, if records have been restored into it since.
    plain: Option<Lease<Catalog>>,
    /// How many bytes of its pack were read into memory.
    pub(super) copied: usize,
}

impl Revision {
    /// Checks that the pack was built for this game, and verifies its definitions.
    pub fn new(game: &Game, pack: Pack) -> Result<Self, LoadError> {
        finish(Self::within(game.model()?, pack, &mut Budget::unlimited()))
    }

    pub(super) async fn within(
        model: Arc<Model>,
        pack: Pack,
        budget: &mut Budget<'_>,
    ) -> Result<Self, LoadError> {
        let catalog = Catalog::mount_within(pack.archive, model, budget).await?;
        Ok(Self { catalog: Lease::new(catalog)?, plain: None, copied: pack.copied })
    }

    pub(crate) fn with_annex(&self, annex: Pack) -> Result<Self, LoadError> {
        let catalog = Lease::new(self.catalog.with_annex(annex.archive)?)?;
        Ok(Self { catalog, plain: Some(self.without_annexes().catalog), copied: self.copied })
    }

    /// What a new world starts from.
    pub(super) fn without_annexes(&self) -> Self {
        Self {
            catalog: self.plain.as_ref().unwrap_or(&self.catalog).clone(),
            plain: None,
            copied: self.copied,
        }
    }

    /// A level. The first call verifies it, which allocates; later ones do not.
    ///
    /// # Panics
    /// If `id` came from another revision, and this one has fewer levels.
    pub fn level(&self, id: LevelId) -> Result<Level<'_>, PackError> {
        self.catalog.verified_level(id)
    }

    /// Verifies every byte of the pack now, instead of when it is needed.
    pub fn verify_all(&self) -> Result<(), PackError> {
        self.catalog.verify_everything()
    }
}

impl Deref for Revision {
    type Target = Catalog;
    fn deref(&self) -> &Catalog {
        &self.catalog
    }
}

impl std::fmt::Debug for Revision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.catalog.fmt(f)
    }
}
