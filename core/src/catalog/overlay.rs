//! Where each table, level and asset lies when layers are mounted. [`layers`](crate::layers) works that out.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use super::{Catalog, SharedPack};
use crate::memory::budget::Budget;
use crate::pack::blobs::NONE;
use crate::pack::{Archive, PackError};

/// The packs of a catalog with layers. Pack 0 is the base.
pub(crate) struct Overlay {
    pub base: Arc<Catalog>,
    pub layers: Vec<SharedPack>,
    pub hash: u128,
    pub levels: Locations,
    pub assets: Locations,
    /// For each table that is written anew, the rows that are left, in key order.
    pub tables: Vec<Option<Vec<u32>>>,
    /// For each level that cannot be read where it lies, its renumbered copy once it has been needed.
    pub renumbered: Vec<Option<OnceLock<Archive>>>,
    pub stack: Box<dyn Renumber>,
}

/// What a catalog asks of the layers that made it.
pub(crate) trait Renumber: Any + Send + Sync {
    /// A pack of one level, with the catalog's numbers and with any patches applied.
    fn renumber(&self, catalog: &Catalog, level: usize) -> Result<Archive, PackError>;
}

#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub pack: usize,
    /// The place in that pack's index.
    pub entry: usize,
}

/// Where each level lies, or each asset.
pub(crate) struct Locations {
    pub by_number: Vec<Location>,
    /// The numbers, in key order.
    pub order: Vec<u32>,
}

impl Overlay {
    #[inline]
    pub fn pack(&self, pack: usize) -> &Archive {
        pack.checked_sub(1).map_or(&self.base.archive, |layer| &self.layers[layer])
    }

    #[inline]
    fn copy_of(&self, level: usize) -> Option<&OnceLock<Archive>> {
        self.renumbered.get(level)?.as_ref()
    }
}

impl Catalog {
    /// The ids of the layers that are mounted, from the lowest.
    pub fn layers(&self) -> impl Iterator<Item = &str> {
        self.archives().skip(1).map(|pack| pack.index().id.as_str())
    }

    /// The base pack, then each layer.
    #[doc(hidden)]
    pub fn archives(&self) -> impl Iterator<Item = &Archive> + Clone {
        let layers = self.overlay.iter().flat_map(|overlay| &overlay.layers);
        [&self.base().archive].into_iter().chain(layers).map(|pack| &**pack)
    }

    pub(crate) fn overlay(&self) -> Option<&Overlay> {
        self.overlay.as_deref()
    }

    /// The catalog beneath the layers.
    pub(crate) fn base(&self) -> &Self {
        self.overlay().map_or(self, |overlay| &overlay.base)
    }

    /// The memory that mounting has taken: merged tables, and renumbered levels.
    #[doc(hidden)]
    pub fn merged_bytes(&self) -> usize {
        let Some(overlay) = &self.overlay else { return 0 };
        let copies = overlay.renumbered.iter().flatten().filter_map(OnceLock::get);
        copies.chain([&*self.archive]).map(|pack| pack.bytes().len()).sum()
    }

    /// The pack that a table lies in.
    #[doc(hidden)]
    #[inline]
    pub fn table_pack(&self, table: usize) -> &Archive {
        match &self.overlay {
            Some(overlay) if overlay.tables[table].is_none() => &overlay.base.archive,
            _ => &self.archive,
        }
    }

    /// The pack that a level was compiled into, and its place among that pack's levels.
    #[inline]
    pub(super) fn level_pack(&self, level: usize) -> (&Archive, usize) {
        if let Some(restored) = level.checked_sub(self.archive.index().levels.len()) {
            let pack = self.restored_packs[restored].as_ref();
            return (pack.expect("the level is of another revision"), 0);
        }
        let Some(overlay) = &self.overlay else { return (&self.archive, level) };
        let Location { pack, entry } = overlay.levels.by_number[level];
        (overlay.pack(pack), entry)
    }

    /// As `level_pack`, for its ids. Those of a patched level lie in the pack that mounting made.
    pub(super) fn names_pack(&self, level: usize) -> (&Archive, usize) {
        match self.archive.index().levels.get(level) {
            Some(entry) if entry.names != NONE => (&self.archive, level),
            _ => self.level_pack(level),
        }
    }

    /// As `level_pack`, for the bytes that are read. `None` if they have yet to be renumbered.
    #[inline]
    pub(super) fn readable_pack(&self, level: usize) -> Option<(&Archive, usize)> {
        match self.overlay().and_then(|overlay| overlay.copy_of(level)) {
            Some(copy) => Some((copy.get()?, 0)),
            None => Some(self.level_pack(level)),
        }
    }

    /// As `readable_pack`, renumbering the level if need be.
    pub(super) async fn renumbered(
        &self,
        level: usize,
        budget: &mut Budget<'_>,
    ) -> Result<(&Archive, usize), PackError> {
        let Some((overlay, cell)) = self.overlay().and_then(|it| Some((it, it.copy_of(level)?)))
        else {
            return Ok(self.level_pack(level));
        };
        if let Some(copy) = cell.get() {
            return Ok((copy, 0));
        }
        // Renumbering cannot pause, so it starts a slice of its own.
        budget.spend(usize::MAX).await;
        let copy = overlay.stack.renumber(self, level)?;
        budget.reserve(copy.bytes().len())?;
        Ok((cell.get_or_init(|| copy), 0))
    }
}
