//! Captures, restores and hashes a store.
//!
//! A rerun after a rollback reuses handles. So each restore begins a new epoch, and each slot notes the epoch of its
//! entity's spawn, which lets a host's `Handle` notice.

use super::hash::StateHasher;
use super::mask::set_rows;
use super::registry::Registry;
use super::store::Store;
use super::table::Table;
use crate::memory::SnapshotCopier;

/// Begins a store's state in a snapshot. It is private, so that nothing else can pass for a store's state.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Identity(u64);

impl Store {
    /// Passes all its state to the copier. No change may be waiting for commit.
    ///
    /// # Panics
    /// If what is restored was captured from another store.
    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let mut identity = Identity(self.identity);
        let slots_used_before = self.registry.used_slots;
        copier.value(&mut identity);
        assert_eq!(identity.0, self.identity, "a checkpoint is restored to its own store");
        // A spawn that waits has written its slot already.
        if self.pending.touches_tables {
            self.handle_version.advance();
        }
        if copier.is_restoring() {
            self.discard();
        }
        let stamp = [self.identity, self.handle_version.current];
        let Registry { slots, spawn_epochs, used_slots, bindings, tables, .. } = &mut self.registry;
        copier.stamped(stamp, |copier| {
            copier.first(slots, *used_slots);
            copier.first(spawn_epochs, *used_slots);
            for (table, pending) in tables.iter_mut().zip(&self.pending.tables) {
                copier.first(&mut table.slots, pending.used_slots);
            }
        });
        copier.value(&mut self.handle_version.current);
        copier.value(used_slots);
        bindings.checkpoint(*used_slots, copier);
        (0..self.registry.tables.len()).for_each(|index| self.checkpoint_table(index, copier));
        if copier.is_restoring() {
            self.pending.used_slots = self.registry.used_slots;
            self.epoch = self.epoch.wrapping_add(1);
            self.feed
                .iter_mut()
                .for_each(|feed| feed.touch_first(slots_used_before.max(self.registry.used_slots)));
        }
    }

    fn checkpoint_table(&mut self, index: usize, copier: &mut SnapshotCopier<'_>) {
        let Table {
            len,
            capacity,
            columns,
            sparse,
            previous,
            slots: _,
            obeys_pause: _,
            recipe: _,
            is_spare: _,
        } = &mut self.registry.tables[index];
        let pending = &mut self.pending.tables[index];
        copier.value(len);
        copier.value(capacity);
        copier.value(&mut pending.used_slots);
        if let Some(spare) = &mut pending.spare {
            copier.value(&mut spare.is_claimed);
            copier.vec(&mut spare.has);
        }
        columns.iter_mut().for_each(|column| copier.first(&mut column.bytes, *len * column.size));
        for sparse in sparse {
            let last = sparse.present.iter().rposition(|&word| word != 0);
            copier.first(&mut sparse.present, usize::MAX);
            copier.first(
                &mut sparse.column.bytes,
                last.map_or(0, |word| 64 * (word + 1)) * sparse.column.size,
            );
        }
        if copier.is_restoring() {
            // Nothing is interpolated across a rollback. The next tick records previous values again.
            previous.iter_mut().for_each(|previous| previous.present.fill(0));
            let len = *len;
            self.set_len(index, len);
        }
    }

    /// Writes the binding table, then every living entity's handle and components, in iteration order.
    pub fn hash_into(&self, hasher: &mut StateHasher<'_>) {
        let registry = &self.registry;
        registry.bindings.hash(hasher);
        let record = |component: usize| &registry.model.components()[component].record;
        for (index, (table, pending)) in
            registry.tables.iter().zip(&self.pending.tables).enumerate()
        {
            if pending.spare.is_some() {
                // Unused spare tables are left out, since their number is a capacity.
                if pending.used_slots == 0 {
                    continue;
                }
                self.pending
                    .components(registry, index)
                    .for_each(|component| hasher.number(component as u64));
            }
            hasher.number(table.len as u64);
            for slots in table.slots[..table.len].chunks(256) {
                let mut handles = [[0u32; 2]; 256];
                for (handle, &slot) in handles.iter_mut().zip(slots) {
                    *handle = [slot, registry.slots[slot as usize].generation];
                }
                hasher.bytes(bytemuck::cast_slice(&handles[..slots.len()]));
            }
            for column in &table.columns {
                hasher.rows(record(column.component), &column.bytes[..table.len * column.size]);
            }
            for sparse in &table.sparse {
                let present = &sparse.present[..table.len.div_ceil(64)];
                hasher.bytes(bytemuck::cast_slice(present));
                for row in set_rows(present) {
                    hasher.rows(record(sparse.column.component), sparse.column.row(row));
                }
            }
        }
    }
}
