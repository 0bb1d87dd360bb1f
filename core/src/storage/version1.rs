//! The hash of a store that replays of format version 1 hold. It reads every row.

use super::hash::StateHasher;
use super::store::Store;
use crate::memory::bits::numbers_in;

impl Store {
    pub(super) fn hash_as_version1(&self, hasher: &mut StateHasher<'_>) {
        let registry = &self.registry;
        let rows = |hasher: &mut StateHasher<'_>, component: usize, bytes: &[u8]| {
            let record = &registry.model.components()[component].record;
            hasher.rows(record, &self.nan_screens[component], bytes);
        };
        registry.bindings.hash(hasher);
        self.each_hashed_table(hasher, |table, hasher| {
            let mut handles = [[0; 2]; 256];
            for start in (0..table.len).step_by(handles.len()) {
                let end = table.len.min(start + handles.len());
                hasher.bytes(registry.handles_of(table, start..end, &mut handles));
            }
            for column in &table.columns {
                rows(hasher, column.component, column.bytes.rows(0..table.len));
            }
            let words = table.world_words(0..table.len);
            for set in &registry.sparse {
                hasher.bytes(bytemuck::cast_slice(&set.present[words.clone()]));
                let having = words.clone().flat_map(|word| numbers_in(word, set.present[word]));
                having
                    .filter_map(|row| set.get(row))
                    .for_each(|value| rows(hasher, set.values.component, value));
            }
        });
    }
}
