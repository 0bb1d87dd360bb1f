//! Captures and restores a store, by copying only the rows that have been written.
//!
//! A rerun after a rollback reuses handles. So each restore begins a new epoch, and each slot notes the epoch of its
//! entity's spawn, which lets a host's `Handle` notice.

use std::ops::Range;

use super::registry::Registry;
use super::store::{Store, TableCounts};
use super::table::Table;
use crate::memory::{SnapshotCopier, Transfer};

/// Begins a store's state in a snapshot. It is private, so that nothing else can pass for a store's state.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Identity(u64);

impl Store {
    /// Captures or restores all its state. The copier is given the counts, and the store keeps the rows itself, for as
    /// many of the latest captures as its capacities say. No change may be waiting for commit.
    ///
    /// # Panics
    /// If what is restored was captured from another store, or is no longer kept.
    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let mut identity = Identity(self.registry.identity);
        copier.value(&mut identity);
        assert_eq!(identity.0, self.registry.identity, "a checkpoint is restored to its own store");
        assert!(self.pending.is_idle(), "changes are waiting for commit");
        self.registry.bindings.checkpoint(self.registry.identity, self.registry.used_slots, copier);
        let transfer = self.timeline.checkpoint(copier);
        // Rows go first, since their marks are about the counts as they are now.
        transfer.into_iter().for_each(|transfer| self.transfer_rows(transfer));
        self.registry.sparse.iter_mut().for_each(|set| set.checkpoint(transfer, copier));
        self.registry.lists.iter_mut().for_each(|pool| pool.checkpoint(transfer, copier));
        self.registry.reactions.iter_mut().for_each(|log| log.checkpoint(transfer, copier));
        self.checkpoint_counts(copier);
        if copier.is_restoring() {
            self.follow_rows();
            self.epoch = self.epoch.wrapping_add(1);
        }
    }

    fn transfer_rows(&mut self, transfer: Transfer) {
        let Registry { slots, spawn_epochs, used_slots, tables, .. } = &mut self.registry;
        // Every spawn writes its slot's epoch, and every despawn its slot's generation.
        let mut tell_feed = |slots: Range<usize>| {
            self.feed.iter_mut().for_each(|feed| slots.clone().for_each(|slot| feed.touch(slot)));
        };
        slots.checkpoint_and_report(transfer, *used_slots, |slots, _| tell_feed(slots));
        spawn_epochs.checkpoint_and_report(transfer, *used_slots, |slots, _| tell_feed(slots));
        for (table, pending) in tables.iter_mut().zip(&self.pending.tables) {
            // Every field is named, so that a new one does not compile until it is dealt with.
            let Table {
                slots,
                columns,
                previous,
                len,
                capacity: _,
                first_row: _,
                handle_digests: _,
                obeys_pause: _,
                recipe: _,
                is_spare: _,
            } = table;
            // Nothing has been logged for a table that has never had a slot.
            if pending.high_water == 0 && pending.used_slots == 0 {
                continue;
            }
            slots.checkpoint(transfer, pending.used_slots);
            columns.iter_mut().for_each(|column| column.bytes.checkpoint(transfer, *len));
            if let (Transfer::Restore { .. }, Some(previous)) = (transfer, previous) {
                // Nothing is interpolated across a rollback. The next tick records previous values again.
                previous.forget_all(*len);
            }
        }
    }

    fn checkpoint_counts(&mut self, copier: &mut SnapshotCopier<'_>) {
        let tables = self.registry.tables.iter().zip(&mut self.pending.tables);
        for (counts, (table, pending)) in self.table_counts.iter_mut().zip(tables) {
            *counts = TableCounts {
                len: table.len,
                capacity: table.capacity,
                used_slots: pending.used_slots,
            };
            if let Some(spare) = &mut pending.spare {
                copier.value(&mut spare.is_claimed);
                copier.vec(&mut spare.has);
            }
        }
        copier.first(&mut self.table_counts, usize::MAX);
        copier.value(&mut self.registry.used_slots);
        if !copier.is_restoring() {
            return;
        }
        self.pending.used_slots = self.registry.used_slots;
        for number in 0..self.registry.tables.len() {
            let TableCounts { len, capacity, used_slots } = self.table_counts[number];
            let pending = &mut self.pending.tables[number];
            pending.used_slots = used_slots;
            pending.committed_slots = used_slots;
            let table = &mut self.registry.tables[number];
            table.capacity = capacity;
            if table.len != len || table.is_spare {
                // The restore has marked the rows already, and no checkpoint must take them as written.
                self.show_rows(number, len);
            }
        }
    }
}
