//! The pools of a blob, as they are written and as they are read.
//!
//! A blob that leaves many pools empty holds only the others, and then a list of their numbers.

use std::collections::BTreeMap;

use rkyv::vec::ArchivedVec;

use super::MAX_BLOB;
use super::blobs::Data;
use crate::model::{Model, SpanType};
use crate::schema::plain::Span;

/// Gathers the text and items that a table's or a level's values point to.
pub struct Pools<'m> {
    model: &'m Model,
    /// The `source` of a span in the first pool.
    first_source: u64,
    /// Those that have items.
    pools: BTreeMap<usize, Data>,
}

impl<'m> Pools<'m> {
    /// Empty pools, for the blob with this place among the tables and levels.
    pub fn new(model: &'m Model, blob: usize) -> Self {
        Self::with_first_source(model, (blob as u64) << model.pool_bits())
    }

    pub(crate) fn with_first_source(model: &'m Model, first_source: u64) -> Self {
        Self { model, first_source, pools: BTreeMap::new() }
    }

    /// Appends items. `None` if a span cannot name them, or memory has run out.
    pub fn push(&mut self, ty: SpanType, items: &[u8]) -> Option<Span> {
        if items.is_empty() {
            return Some(Span::default());
        }
        let size = self.model.item(ty).size;
        let pool = &mut self.pools.entry(ty.pool).or_default().0;
        let source = u32::try_from(self.first_source + ty.pool as u64).ok()?;
        if pool.len() + items.len() > MAX_BLOB || pool.try_reserve(items.len()).is_err() {
            return None;
        }
        let start = (pool.len() / size) as u32;
        pool.extend_from_slice(items);
        Some(Span { source, start, len: (items.len() / size) as u32 })
    }

    /// As `push`, with the key of each item if they are a map's.
    pub fn push_with_keys(&mut self, ty: SpanType, items: &[u8], keys: &[&str]) -> Option<Span> {
        if let Some(list) = ty.keys() {
            let keys = keys.iter().map(|key| self.push(SpanType::TEXT, key.as_bytes()));
            let keys = keys.collect::<Option<Vec<_>>>()?;
            self.push(list, bytemuck::cast_slice(&keys))?;
        }
        self.push(ty, items)
    }

    /// The items of a span that `push` gave.
    pub(crate) fn get(&self, ty: SpanType, span: Span) -> Option<&[u8]> {
        let pool = self.pools.get(&ty.pool).map_or(&[][..], |pool| &pool.0);
        pool.get(span.bytes(self.model.item(ty).size)?)
    }

    /// Each pool that has items, those of runtime-only types too.
    pub(crate) fn into_all(self) -> BTreeMap<usize, Data> {
        self.pools
    }

    /// The pools that a blob holds.
    pub fn finish(mut self) -> Vec<Data> {
        // A few empty pools cost little, and with them the blob has the bytes that version 1 gave it.
        const MOST_EMPTY: usize = 64;
        let stored = self.model.stored_pools();
        self.pools.retain(|&pool, _| pool < stored);
        if stored <= self.pools.len() + MOST_EMPTY {
            return (0..stored).map(|pool| self.pools.remove(&pool).unwrap_or_default()).collect();
        }
        let numbers = self.pools.keys().flat_map(|&pool| (pool as u32).to_le_bytes());
        let numbers = Data(numbers.collect());
        self.pools.into_values().chain([numbers]).collect()
    }
}

/// The pools of a blob that is being read. It need not have been verified.
#[derive(Clone, Copy)]
pub(crate) struct StoredPools<'a> {
    pools: &'a [ArchivedVec<u8>],
    /// The number of each, unless the blob has them all.
    numbers: Option<&'a [u32]>,
}

impl<'a> StoredPools<'a> {
    /// `model` is the one that the blob was written with.
    #[inline]
    pub fn new(model: &Model, stored: &'a [ArchivedVec<u8>]) -> Self {
        match stored {
            [pools @ .., numbers] if stored.len() != model.stored_pools() => {
                Self { pools, numbers: Some(bytemuck::try_cast_slice(numbers).unwrap_or_default()) }
            }
            _ => Self { pools: stored, numbers: None },
        }
    }

    /// Whether each is one of the model's pools, and they are in order.
    pub fn are_known(self, model: &Model) -> bool {
        let Some(numbers) = self.numbers else { return !self.pools.is_empty() };
        numbers.len() == self.pools.len()
            && numbers.is_sorted_by(|a, b| a < b)
            && numbers.last().is_none_or(|&last| (last as usize) < model.stored_pools())
    }

    /// The position of a pool among those that the blob has.
    #[inline]
    pub fn position(self, pool: usize) -> Option<usize> {
        self.numbers.map_or(Some(pool), |numbers| numbers.binary_search(&(pool as u32)).ok())
    }

    /// A pool's bytes. One that the blob leaves out has none.
    #[inline]
    pub fn get(self, pool: usize) -> &'a [u8] {
        self.position(pool).and_then(|at| self.pools.get(at)).map_or(&[], |bytes| bytes)
    }

    /// Each pool that the blob has, with its number. They must be [known](Self::are_known).
    pub fn iter(self) -> impl ExactSizeIterator<Item = (usize, &'a [u8])> {
        let number = move |at: usize| self.numbers.map_or(at, |numbers| numbers[at] as usize);
        self.pools.iter().enumerate().map(move |(at, bytes)| (number(at), &**bytes))
    }
}
