//! Leases on immutable content.

use std::ops::Deref;
use std::sync::Arc;

use precast_core::catalog::{Catalog, Level};
use precast_core::memory::budget::Budget;
use precast_core::model::Model;
use precast_core::pack::PackError;
use precast_core::plain::LevelId;

use super::{Lease, Pack};
use crate::LoadError;

/// A lease on an immutable [`Catalog`], to which it dereferences. Cloning takes another lease,
/// and the pack stays open until the last one is dropped. Each world holds one.
///
/// ```
/// # use precast::*;
/// # fn example(game: &Game) -> Result<(), Box<dyn std::error::Error>> {
/// let base = Revision::new(game, Pack::read("game.pack")?)?;
/// let modded = base.mount([Pack::read("mod.pack")?])?;
/// let engine = Engine::new(game, &modded, Limits::default())?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Revision {
    pub(crate) catalog: Lease<Catalog>,
    /// The catalog as its pack alone gives it, if records have been restored into it since.
    plain: Option<Lease<Catalog>>,
    /// How many bytes of its pack were read into memory.
    copied: usize,
    /// The same for each layer.
    layers_copied: Option<Arc<[usize]>>,
}

impl Revision {
    pub(crate) async fn within(
        model: Arc<Model>,
        pack: Pack,
        budget: &mut Budget<'_>,
    ) -> Result<Self, LoadError> {
        let catalog = Catalog::mount_within(pack.archive, model, budget).await?;
        Ok(Self {
            catalog: Lease::new(catalog)?,
            plain: None,
            copied: pack.copied,
            layers_copied: None,
        })
    }

    /// Another revision: this one with `layers` on top, each over those before it. Only the tables that they
    /// change are copied. It takes time in proportion to those, so in a running game call it on another thread,
    /// and give the result to [`Engine::reload`](crate::Engine::reload).
    pub fn mount(&self, layers: impl IntoIterator<Item = Pack>) -> Result<Self, LoadError> {
        let (mut copied, mut archives) =
            (self.layers_copied.as_deref().unwrap_or_default().to_vec(), Vec::new());
        for layer in layers {
            copied.push(layer.copied);
            archives.push(layer.archive);
        }
        self.with_layers(self.remount(self, &|_| true, archives)?, copied)
    }

    /// Another revision: this one without the layer of this id. It fails if another layer needs that one.
    pub fn unmount(&self, layer: &str) -> Result<Self, LoadError> {
        let place = self
            .layers()
            .position(|id| id == layer)
            .ok_or_else(|| LoadError::UnknownLayer(layer.into()))?;
        let mut copied = self.layers_copied.as_deref().unwrap_or_default().to_vec();
        copied.remove(place);
        self.with_layers(self.remount(self, &|id| id != layer, Vec::new())?, copied)
    }

    pub(crate) fn with_layers_of(&self, donor: &Self) -> Result<Self, LoadError> {
        let copied = donor.layers_copied.as_deref().unwrap_or_default().to_vec();
        self.with_layers(self.remount(donor, &|_| true, Vec::new())?, copied)
    }

    fn with_layers(&self, catalog: Catalog, copied: Vec<usize>) -> Result<Self, LoadError> {
        Ok(Self {
            catalog: Lease::new(catalog)?,
            plain: None,
            copied: self.copied,
            layers_copied: Some(copied.into()),
        })
    }

    /// The address and size of each piece of memory that it keeps, and may share with other revisions.
    pub(crate) fn memory(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        let copied = [self.copied]
            .into_iter()
            .chain(self.layers_copied.iter().flat_map(|all| all.iter().copied()));
        let packs = self.archives().zip(copied).chain([(self.archive(), self.merged_bytes())]);
        packs.map(|(pack, bytes)| (pack.bytes().as_ptr().addr(), bytes))
    }

    pub(crate) fn with_annex(&self, annex: Pack) -> Result<Self, LoadError> {
        let catalog = Lease::new(self.catalog.with_annex(annex.archive)?)?;
        Ok(Self { catalog, plain: Some(self.without_annexes().catalog), ..self.clone() })
    }

    /// What a new world starts from.
    pub(crate) fn without_annexes(&self) -> Self {
        Self {
            catalog: self.plain.as_ref().unwrap_or(&self.catalog).clone(),
            plain: None,
            ..self.clone()
        }
    }

    /// A level. The first call verifies it, which allocates; later ones do not.
    ///
    /// # Panics
    /// If `id` came from another revision, and this one has fewer levels.
    pub fn level(&self, id: LevelId) -> Result<Level<'_>, PackError> {
        self.catalog.verified_level(id)
    }

    pub(crate) fn level_named(&self, id: &str) -> Result<LevelId, LoadError> {
        self.find_level(id).ok_or_else(|| LoadError::UnknownLevel(id.into()))
    }

    /// Verifies every byte of its packs now, instead of when it is needed.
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
