//! The pools of a blob that is being written.

use super::MAX_BLOB;
use super::blobs::Data;
use crate::model::{Model, SpanType};
use crate::schema::plain::Span;

/// Gathers the text and items that a table's or a level's values point to.
pub struct Pools<'m> {
    model: &'m Model,
    /// The `source` of a span in the first pool.
    first_source: u64,
    pools: Vec<Data>,
}

impl<'m> Pools<'m> {
    /// Empty pools, for the blob with this place among the tables and levels.
    pub fn new(model: &'m Model, blob: usize) -> Self {
        Self::with_first_source(model, (blob as u64) << model.pool_bits())
    }

    pub(crate) fn with_first_source(model: &'m Model, first_source: u64) -> Self {
        Self { model, first_source, pools: vec![Data::default(); model.pools().len()] }
    }

    /// Appends items. `None` if a span cannot name them, or memory has run out.
    pub fn push(&mut self, ty: SpanType, items: &[u8]) -> Option<Span> {
        if items.is_empty() {
            return Some(Span::default());
        }
        let size = self.model.item(ty).size;
        let pool = &mut self.pools[ty.pool].0;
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
        self.pools[ty.pool].0.get(span.bytes(self.model.item(ty).size)?)
    }

    /// Every pool, those of runtime-only types too.
    pub(crate) fn into_all(self) -> Vec<Data> {
        self.pools
    }

    /// The pools that a blob holds.
    pub fn finish(mut self) -> Vec<Data> {
        self.pools.truncate(self.model.stored_pools());
        self.pools
    }
}
