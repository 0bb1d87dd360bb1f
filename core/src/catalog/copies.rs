//! Text, lists, maps and nested records that no pack holds: those that a loaded save points to and the content no longer
//! has, and those of a written schema's defaults.
//!
//! Each copy has a slot, which its span holds in place of a start. Loading the save adds them, and nothing changes
//! or removes one, so a borrow of one lasts as long as the catalog.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use elsa::sync::FrozenBTreeMap;

use super::Catalog;
use crate::fault::OutOfMemory;
use crate::memory::{Region, try_vec};
use crate::pack::Pools;
use crate::schema::plain::{LevelId, Span};

/// The `source` of a copy in the first pool. No blob has a number so high.
const FIRST_SOURCE: u32 = 0xe000_0000;
/// The same for the first pool of defaults.
pub(super) const FIRST_DEFAULT: u32 = 0xf000_0000;

#[derive(Default)]
pub(super) struct Copies {
    /// By pool and slot.
    all: FrozenBTreeMap<(u32, u32), Box<CopiedItems>>,
    bytes: AtomicUsize,
    /// Each pool of defaults that has items: its number, its items and the size of one.
    defaults: OnceLock<Vec<(usize, Region, usize)>>,
}

struct CopiedItems {
    items: Region,
    len: u32,
    /// The level whose entities its links lead to.
    level: Option<LevelId>,
}

impl Copies {
    fn get(&self, span: Span) -> Option<(usize, &CopiedItems)> {
        let pool = span.source.checked_sub(FIRST_SOURCE)?;
        let kept = self.all.get(&(pool, span.start)).filter(|kept| kept.len == span.len)?;
        Some((pool as usize, kept))
    }

    fn default_items(&self, span: Span) -> Option<(usize, &[u8])> {
        let pool = span.source.checked_sub(FIRST_DEFAULT)? as usize;
        let pools = self.defaults.get()?;
        let (_, items, size) = &pools[pools.binary_search_by_key(&pool, |it| it.0).ok()?];
        Some((pool, items.get(span.bytes(*size)?)?))
    }

    /// The pool and the bytes of a span that is a copy or a default.
    #[cold]
    pub fn span(&self, span: Span) -> Option<(usize, &[u8])> {
        self.get(span).map(|(pool, kept)| (pool, &*kept.items)).or_else(|| self.default_items(span))
    }
}

impl Catalog {
    /// Keeps a copy of some items, which must be valid values of the pool's shape. `None` if the slot is taken.
    pub(crate) fn keep_copy(
        &self,
        (pool, slot): (usize, u32),
        items: &[u8],
        level: Option<LevelId>,
    ) -> Result<Option<Span>, OutOfMemory> {
        let len = (items.len() / self.model.pools()[pool].item.size) as u32;
        let kept = CopiedItems { items: Region::copy_of(items)?, len, level };
        if self.copies.all.get(&(pool as u32, slot)).is_some() {
            return Ok(None);
        }
        self.copies.all.insert((pool as u32, slot), Box::new(kept));
        self.copies.bytes.fetch_add(items.len() + size_of::<CopiedItems>(), Ordering::Relaxed);
        Ok(Some(Span { source: FIRST_SOURCE + pool as u32, start: slot, len }))
    }

    /// The pool and the slot of a span that is a copy.
    pub(crate) fn slot_of(&self, span: Span) -> Option<(u32, u32)> {
        self.copies.get(span).map(|(pool, _)| (pool as u32, span.start))
    }

    /// Keeps the items of the starting values, which are the same each time.
    pub(super) fn keep_defaults(&self, pools: Pools<'_>) -> Result<(), OutOfMemory> {
        let filled = pools.into_all();
        let mut pools = try_vec(filled.len())?;
        for (pool, items) in filled {
            pools.push((pool, Region::copy_of(&items.0)?, self.model.pools()[pool].item.size));
        }
        _ = self.copies.defaults.set(pools);
        Ok(())
    }

    /// What a save calls a default in place of a pool and a slot. No schema has so many pools.
    pub(crate) fn place_of_default(&self, span: Span) -> Option<(u32, u32)> {
        self.copies.default_items(span).map(|_| (span.source - FIRST_SOURCE, span.start))
    }

    /// The span that such a place would be for `len` items, if it is a default's.
    pub(crate) fn default_at((pool, start): (u32, u32), len: usize) -> Option<Span> {
        let source = pool.checked_add(FIRST_SOURCE).filter(|&it| it >= FIRST_DEFAULT)?;
        Some(Span { source, start, len: len as u32 })
    }

    /// The level that a span lies in, or that a copy's links lead into.
    pub(crate) fn level_of(&self, span: Span) -> Option<LevelId> {
        if let Some((_, kept)) = self.copies.get(span) {
            return kept.level;
        }
        let source = (span.source >> self.model.pool_bits()) as usize;
        self.level_at(source.checked_sub(self.model.tables().len())?)
    }

    /// The memory that restored records and a save's copies take.
    #[doc(hidden)]
    pub fn added_bytes(&self) -> usize {
        let restored_packs =
            self.restored_packs.iter().flatten().map(|restored| restored.bytes().len());
        restored_packs.sum::<usize>() + self.copies.bytes.load(Ordering::Relaxed)
    }
}
