//! A store's part in a checkpoint, and how a host tells an entity from its namesake in another future.

use super::store::{Registry, Store, Table};
use crate::memory::SnapshotCopier;
use crate::schema::plain::Entity;

/// Private, so that nothing but a store can begin what a store restores.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Identity(u64);

/// Numbers each state of a store's slots, births and rows' slots. No number is given twice, even after a restore.
#[derive(Default)]
pub(super) struct Edition {
    current: u64,
    latest: u64,
}

impl Edition {
    /// Whenever those may have changed.
    #[inline]
    pub fn renew(&mut self) {
        self.latest += 1;
        self.current = self.latest;
    }
}

impl Store {
    /// Goes through all its state. No change may be waiting for commit.
    ///
    /// # Panics
    /// If what is restored was captured from another store.
    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let mut identity = Identity(self.identity);
        let was_minted = self.registry.minted;
        copier.value(&mut identity);
        assert_eq!(identity.0, self.identity, "a checkpoint is restored to its own store");
        // A spawn that waits has written its slot already.
        if self.pending.touches_tables {
            self.edition.renew();
        }
        if copier.is_restoring() {
            self.discard();
        }
        let stamp = [self.identity, self.edition.current];
        let Registry { slots, births, minted, bindings, tables, .. } = &mut self.registry;
        copier.stamped(stamp, |copier| {
            copier.first(slots, *minted);
            copier.first(births, *minted);
            for (table, pending) in tables.iter_mut().zip(&self.pending.tables) {
                copier.first(&mut table.slots, pending.minted);
            }
        });
        copier.value(&mut self.edition.current);
        copier.value(minted);
        bindings.checkpoint(*minted, copier);
        (0..self.registry.tables.len()).for_each(|index| self.checkpoint_table(index, copier));
        if copier.is_restoring() {
            (self.pending.minted, self.future) =
                (self.registry.minted, self.future.wrapping_add(1));
            self.feed
                .iter_mut()
                .for_each(|feed| feed.touch_first(was_minted.max(self.registry.minted)));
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
            sleeps: _,
            recipe: _,
            is_spare: _,
        } = &mut self.registry.tables[index];
        let pending = &mut self.pending.tables[index];
        copier.value(len);
        copier.value(capacity);
        copier.value(&mut pending.minted);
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
            // The picture jumps, and the next tick remembers afresh.
            previous.iter_mut().for_each(|previous| previous.present.fill(0));
            let len = *len;
            self.show(index, len);
        }
    }

    /// How many restores came before a living entity's spawn. An abandoned future may have given the same
    /// handle to another entity, but never with the same number.
    pub fn birth(&self, entity: Entity) -> Option<u32> {
        self.registry.locate(entity).ok().map(|_| self.registry.birth(entity.index()))
    }
}

impl Registry {
    pub(super) fn birth(&self, slot: usize) -> u32 {
        self.births.get(slot).copied().unwrap_or(0)
    }
}
