//! The content and assets that are in memory for worlds, draw lists and jobs.

use precast_core::fault::OutOfMemory;
use precast_core::memory::try_push;

use super::assets::{AssetCache, AssetRefs};
use super::host::Assets;
use crate::content::{Lease, Revision};
use crate::world::{DrawBuffers, PreparedLevel, World, WorldContent};

/// Keeps a world's content and assets alive until no world, draw list or job reads them, so that they are freed in
/// `maintain` and never in a frame.
struct KeepAlive {
    content: Lease<WorldContent>,
    assets: AssetRefs,
    draw_buffers: DrawBuffers,
}

/// All the content and assets that have been lent to worlds.
#[derive(Default)]
pub(super) struct Resident {
    pub cache: AssetCache,
    kept: Vec<KeepAlive>,
}

impl Resident {
    /// Starts to keep `content` alive, and takes over `assets`. On failure the caller still has those to release.
    pub fn keep(
        &mut self,
        content: Lease<WorldContent>,
        assets: &mut AssetRefs,
    ) -> Result<(), OutOfMemory> {
        let at = self.kept.len();
        let draw_buffers = DrawBuffers::default();
        let kept = KeepAlive { content, assets: AssetRefs::default(), draw_buffers };
        try_push(&mut self.kept, kept)?;
        self.kept[at].assets = std::mem::take(assets);
        Ok(())
    }

    /// The memory of assets, draw lists, prepared levels and packs, with the packs of `loading` if it is given.
    pub fn bytes(&self, loading: Option<&Revision>) -> usize {
        let revisions = self.kept.iter().map(|kept| &kept.content.revision).chain(loading);
        let packs = revisions.clone().flat_map(Revision::memory);
        let levels = self.kept.iter().flat_map(|kept| &kept.content.prepared_levels);
        let levels = levels
            .filter(|level| level.bytes > 0)
            .map(|level| (std::ptr::from_ref::<PreparedLevel>(level).addr(), level.bytes));
        let restored = revisions.map(|revision| revision.added_bytes()).max().unwrap_or(0);
        let draw_lists = self.kept.iter().map(|kept| kept.draw_buffers.bytes);
        draw_lists
            .chain([sum_distinct(packs), sum_distinct(levels), restored])
            .fold(self.cache.bytes, usize::saturating_add)
    }

    fn position(&self, world: &World) -> usize {
        let found = self.kept.iter().position(|kept| kept.content.is_same_as(&world.content));
        found.expect("content is kept for as long as any world has a lease on it")
    }

    pub fn draw_buffers(&self, world: &World) -> &DrawBuffers {
        &self.kept[self.position(world)].draw_buffers
    }

    pub fn draw_buffers_mut(&mut self, world: &World) -> &mut DrawBuffers {
        let at = self.position(world);
        &mut self.kept[at].draw_buffers
    }

    /// Frees whatever no world, draw list or job still reads.
    pub fn free_unused(&mut self, host: &mut dyn Assets) {
        let is_unused =
            |kept: &mut KeepAlive| kept.content.is_last() && kept.draw_buffers.are_free();
        self.kept.extract_if(.., is_unused).for_each(|kept| self.cache.release(kept.assets, host));
    }

    /// Has the host release every asset, whether or not something still reads it.
    pub fn release_all(&mut self, host: &mut dyn Assets) {
        self.kept.drain(..).for_each(|kept| self.cache.release(kept.assets, host));
    }
}

/// Adds up blocks of memory, each given as its address and size. A block that is given twice counts once.
fn sum_distinct(blocks: impl Iterator<Item = (usize, usize)> + Clone) -> usize {
    let is_first = |&(at, (address, _)): &(usize, (usize, usize))| {
        blocks.clone().take(at).all(|earlier| earlier.0 != address)
    };
    let distinct = blocks.clone().enumerate().filter(is_first);
    distinct.fold(0, |sum, (_, (_, bytes))| sum.saturating_add(bytes))
}
