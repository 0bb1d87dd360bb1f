//! Leases on immutable content.

use std::ops::Deref;
use std::sync::Arc;

use precast_core::catalog::{Catalog, Level};
use precast_core::memory::budget::Budget;
use precast_core::model::Model;
use precast_core::pack::PackError;
use precast_core::save::Saved;
use precast_core::schema::plain::{Asset, LevelId};

use super::{Lease, Pack};
use crate::error::LoadError;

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
    /// The catalog as its packs alone give it, if a save or a restored record has since added to `catalog`.
    as_mounted: Option<Lease<Catalog>>,
    /// The assets that a loaded save names, which its levels may not reach.
    pub(crate) saved_assets: Option<Arc<[Asset]>>,
    /// How many bytes of the base pack were read into memory, and not mapped.
    pack_copied: usize,
    /// How many bytes of each layer were read into memory.
    layers_copied: Option<Arc<[usize]>>,
}

impl Revision {
    /// Opens a pack for a model, a slice at a time.
    pub(crate) async fn within(
        model: Arc<Model>,
        pack: Pack,
        budget: &mut Budget<'_>,
    ) -> Result<Self, LoadError> {
        let catalog = Catalog::mount_within(pack.archive, model, budget).await?;
        Ok(Self {
            catalog: Lease::new(catalog)?,
            as_mounted: None,
            saved_assets: None,
            pack_copied: pack.copied,
            layers_copied: None,
        })
    }

    /// Another revision: this one with `layers` on top, each over those before it. Only the tables that they
    /// change are copied. It takes time in proportion to those tables, so in a running game call it on another thread,
    /// and give the result to [`Engine::reload`](crate::Engine::reload).
    pub fn mount(&self, layers: impl IntoIterator<Item = Pack>) -> Result<Self, LoadError> {
        let mut copied = self.layers_copied.as_deref().unwrap_or_default().to_vec();
        let mut archives = Vec::new();
        for layer in layers {
            copied.push(layer.copied);
            archives.push(layer.archive);
        }
        self.with_layers(self.remount(self, &|_| true, archives)?, copied)
    }

    /// Another revision: this one without the layer of this id. It fails if another layer needs that one.
    pub fn unmount(&self, layer: &str) -> Result<Self, LoadError> {
        let place = self.layers().position(|id| id == layer);
        let place = place.ok_or_else(|| LoadError::UnknownLayer(layer.into()))?;
        let mut copied = self.layers_copied.as_deref().unwrap_or_default().to_vec();
        copied.remove(place);
        self.with_layers(self.remount(self, &|id| id != layer, Vec::new())?, copied)
    }

    /// Another revision: this one's base pack, with the layers of `other` on it. It carries mods over to a rebuilt pack.
    pub fn with_layers_of(&self, other: &Self) -> Result<Self, LoadError> {
        let copied = other.layers_copied.as_deref().unwrap_or_default().to_vec();
        self.with_layers(self.remount(other, &|_| true, Vec::new())?, copied)
    }

    fn with_layers(&self, catalog: Catalog, copied: Vec<usize>) -> Result<Self, LoadError> {
        Ok(Self {
            catalog: Lease::new(catalog)?,
            as_mounted: None,
            saved_assets: None,
            pack_copied: self.pack_copied,
            layers_copied: Some(copied.into()),
        })
    }

    /// The address and size of each block of memory that the revision keeps. Other revisions may share them.
    pub(crate) fn memory(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        let layers = self.layers_copied.as_deref().unwrap_or_default();
        let copied = [self.pack_copied].into_iter().chain(layers.iter().copied());
        let packs = self.archives().zip(copied).chain([(self.archive(), self.merged_bytes())]);
        packs.map(|(pack, bytes)| (pack.bytes().as_ptr().addr(), bytes))
    }

    pub(crate) fn with_restored_pack(
        &self,
        index: usize,
        restored: Pack,
    ) -> Result<Self, LoadError> {
        self.extended(self.catalog.with_restored_pack(index, restored.archive)?)
    }

    pub(crate) fn without_restored_packs(&self, unused: &[LevelId]) -> Result<Self, LoadError> {
        self.extended(self.catalog.without_restored_packs(unused)?)
    }

    /// The revision that a save is loaded into: this one, with the content that the save carries.
    pub(crate) fn for_save(&self, save: &Saved) -> Result<Self, LoadError> {
        let revision = self.extended(save.catalog_on(self)?)?;
        Ok(Self { saved_assets: Some(save.assets(self).collect()), ..revision })
    }

    fn extended(&self, catalog: Catalog) -> Result<Self, LoadError> {
        let catalog = Lease::new(catalog)?;
        Ok(Self { catalog, as_mounted: Some(self.as_mounted().catalog), ..self.clone() })
    }

    /// The revision that a new world starts from: this one, without what a save or a restored record has added.
    pub(crate) fn as_mounted(&self) -> Self {
        Self {
            catalog: self.as_mounted.as_ref().unwrap_or(&self.catalog).clone(),
            as_mounted: None,
            saved_assets: None,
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
