//! Applies a tick's structural changes. All the room was reserved beforehand, so nothing can fail.

use std::sync::atomic::AtomicU64;

use super::store::{Column, Packing, Registry, Slot, SparseColumn, Store, Table, bit, rows_in};

/// Rows are moved in batches, a column at a time, so that each copy has a fixed size.
const BATCH: usize = 256;

#[derive(Clone, Copy, Default)]
struct Move {
    from: u32,
    to: u32,
}

impl Store {
    /// Adds and removes sparse components, then spawns and despawns. Returns whether any
    /// entity came or went, or was given a component.
    pub fn commit(&mut self) -> bool {
        self.pending.mark_doomed(self.registry.packing);
        let any_added = self.pending.additions.iter().any(|queue| queue.len > 0);
        self.commit_additions();
        // A parallel loop that failed may have minted slots for rows that it gave up.
        let any_minted = self.registry.minted != self.pending.minted;
        let mut any_came_or_went = false;
        if std::mem::take(&mut self.pending.touches_tables) {
            for index in 0..self.registry.tables.len() {
                self.commit_masks(index);
                any_came_or_went |= self.commit_rows(index);
            }
        }
        if any_minted || any_came_or_went {
            self.edition.renew();
        }
        debug_assert!(self.pending.tables.iter_mut().zip(&self.registry.tables).all(
            |(pending, table)| {
                pending.end == table.len && !pending.any_masks && !*pending.any_dying.get_mut()
            }
        ));
        self.registry.minted = self.pending.minted;
        self.registry.bindings.publish(&mut self.pending.staged);
        any_added || any_came_or_went
    }

    /// Drops the changes that wait. The handles of the dropped spawns will never name an entity.
    pub fn discard(&mut self) {
        (self.pending.doomed_len, self.pending.touches_tables) = (0, true);
        self.pending.staged.clear();
        for queue in &mut self.pending.additions {
            queue.high_water = queue.high_water.max(std::mem::take(&mut queue.len));
        }
        for (table, pending) in self.registry.tables.iter().zip(&mut self.pending.tables) {
            pending
                .removing
                .iter_mut()
                .chain(&mut pending.placing)
                .chain([&mut pending.snapping])
                .for_each(|mask| mask.fill(0));
            pending.dying.iter_mut().for_each(|word| *word.get_mut() = 0);
            for (word, bit) in (table.len..pending.end).map(bit) {
                *pending.dying[word].get_mut() |= bit;
            }
            *pending.any_dying.get_mut() = true;
        }
        self.commit();
    }

    fn commit_additions(&mut self) {
        let Registry { tables, packing, .. } = &mut self.registry;
        for (index, queue) in self.pending.additions.iter_mut().enumerate() {
            queue.high_water = queue.high_water.max(queue.len);
            let mut locations = &queue.locations[..std::mem::take(&mut queue.len)];
            let mut values = &*queue.values;
            while let Some(&first) = locations.first() {
                let (table, _) = packing.unpack(first);
                let Table { capacity, sparse, .. } = &mut tables[table];
                let packing = *packing;
                let capacity = *capacity as u64;
                let rows = locations.iter().map(|&location| packing.row_in(table as u32, location));
                let added =
                    sparse[index].add(rows.take_while(|&row| row < capacity), values).max(1);
                (locations, values) =
                    (&locations[added..], &values[added * sparse[index].column.size..]);
            }
        }
    }

    fn commit_masks(&mut self, index: usize) {
        let pending = &mut self.pending.tables[index];
        if !std::mem::take(&mut pending.any_masks) {
            return;
        }
        let table = &mut self.registry.tables[index];
        for previous in &mut table.previous {
            previous
                .present
                .iter_mut()
                .zip(&*pending.snapping)
                .for_each(|(has, snap)| *has &= !snap);
        }
        pending.snapping.fill(0);
        for (sparse, placing) in table.sparse.iter_mut().zip(&mut pending.placing) {
            let new = table.len / 64..pending.end.div_ceil(64);
            sparse.present[new.clone()]
                .iter_mut()
                .zip(&mut placing[new])
                .for_each(|(has, placed)| *has |= std::mem::take(placed));
        }
        for (sparse, removing) in table.sparse.iter_mut().zip(&mut pending.removing) {
            for (present, removing) in
                sparse.present.iter_mut().zip(&mut removing[..pending.end.div_ceil(64)])
            {
                *present &= !std::mem::take(removing);
            }
        }
    }

    fn commit_rows(&mut self, index: usize) -> bool {
        let table = &mut self.registry.tables[index];
        let pending = &mut self.pending.tables[index];
        let end = pending.end;
        let any_dying = std::mem::take(pending.any_dying.get_mut());
        if end == table.len && !any_dying {
            return false;
        }
        pending.high_water = pending.high_water.max(end);
        let dying = &mut pending.dying[..if any_dying { end.div_ceil(64) } else { 0 }];
        if let Some(feed) = &mut self.feed {
            let rows =
                dying.iter_mut().enumerate().flat_map(|(at, word)| rows_in(at, *word.get_mut()));
            rows.chain(table.len..end).for_each(|row| feed.touch(table.slots[row] as usize));
        }
        if !self.registry.births.is_empty() {
            table.slots[table.len..end]
                .iter()
                .for_each(|&slot| self.registry.births[slot as usize] = self.future);
        }
        let len =
            end - dying.iter_mut().map(|word| word.get_mut().count_ones() as usize).sum::<usize>();
        let changed = table.len < end || len < end;

        let mut rows =
            Rows { table, index, slots: &mut self.registry.slots, packing: self.registry.packing };
        if len < end {
            rows.close_gaps(dying, len);
            rows.free(len..end, &mut pending.minted);
        }
        self.show(index, len);
        changed
    }
}

struct Rows<'a> {
    table: &'a mut Table,
    index: usize,
    slots: &'a mut [Slot],
    packing: Packing,
}

impl Rows<'_> {
    /// Swaps each dying row below `len` with a surviving one past it, and clears the mask.
    /// This tick's spawns are the last rows, so they are the ones that fill the gaps.
    fn close_gaps(&mut self, dying: &mut [AtomicU64], len: usize) {
        let mut batch = [Move::default(); BATCH];
        let mut batched = 0;
        let mut survivor = len;
        for at in 0..len.div_ceil(64) {
            for gap in rows_in(at, *dying[at].get_mut()).take_while(|&row| row < len) {
                while *dying[survivor / 64].get_mut() & bit(survivor).1 != 0 {
                    survivor += 1;
                }
                batch[batched] = Move { from: survivor as u32, to: gap as u32 };
                (survivor, batched) = (survivor + 1, batched + 1);
                if batched == BATCH {
                    self.move_rows(&batch[..std::mem::take(&mut batched)]);
                }
            }
        }
        self.move_rows(&batch[..batched]);
        dying.iter_mut().for_each(|word| *word.get_mut() = 0);
    }

    fn move_rows(&mut self, moves: &[Move]) {
        let rows = &mut *self.table.slots;
        let slots = &mut *self.slots;
        for &Move { from, to } in moves {
            slots[rows[from as usize] as usize].location =
                self.packing.pack(self.index, to as usize);
            rows.swap(from as usize, to as usize);
        }
        self.table.columns.iter_mut().for_each(|column| column.move_rows(moves));
        for SparseColumn { column, present } in
            self.table.sparse.iter_mut().chain(&mut self.table.previous)
        {
            for &next in moves {
                let (from_word, from_bit) = bit(next.from as usize);
                let (to_word, to_bit) = bit(next.to as usize);
                present[to_word] &= !to_bit;
                if present[from_word] & from_bit != 0 {
                    present[to_word] |= to_bit;
                    column.move_rows(&[next]);
                }
            }
        }
    }

    /// Frees the slots of `rows`, all dead by now. One that has used every generation retires,
    /// and takes a row of capacity with it.
    fn free(&mut self, rows: std::ops::Range<usize>, minted: &mut usize) {
        for sparse in self.table.sparse.iter_mut().chain(&mut self.table.previous) {
            rows.clone().map(bit).for_each(|(word, bit)| sparse.present[word] &= !bit);
        }
        let free = &mut *self.table.slots;
        let slots = &mut *self.slots;
        for row in rows.rev() {
            let slot = &mut slots[free[row] as usize];
            if let Some(generation) = slot.generation.checked_add(1) {
                *slot = Slot { generation, location: self.packing.pack(self.index, row) };
                continue;
            }
            slot.location = self.packing.pack(self.index, self.packing.retired_row());
            (*minted, self.table.capacity) = (*minted - 1, self.table.capacity - 1);
            if row < *minted {
                free[row] = free[*minted];
                slots[free[row] as usize].location = self.packing.pack(self.index, row);
            }
        }
    }
}

/// Evaluates `$work` with `$size` a constant if it is a common one, so that each copy is a few instructions.
macro_rules! by_size {
    ($size:ident => $work:expr) => { by_size!($size => $work; 0 1 2 4 8 12 16 20 24 28 32 48 64) };
    ($size:ident => $work:expr; $($common:literal)*) => {
        match $size {
            $($common => { let $size: usize = $common; $work })*
            _ => $work,
        }
    };
}

impl Column {
    fn move_rows(&mut self, moves: &[Move]) {
        let bytes = &mut *self.bytes;
        let size = self.size;
        by_size!(size => for next in moves {
            let from = next.from as usize * size;
            bytes.copy_within(from..from + size, next.to as usize * size);
        });
    }
}

impl SparseColumn {
    /// Gives each of `rows` the next of `values`, and returns how many they were.
    fn add(&mut self, rows: impl Iterator<Item = u64>, values: &[u8]) -> usize {
        let bytes = &mut *self.column.bytes;
        let present = &mut *self.present;
        let size = self.column.size;
        let mut added = 0;
        // A closure would take the size by reference, and it would no longer be a constant.
        by_size!(size => for row in rows {
            let (row, (word, bit)) = (row as usize, bit(row as usize));
            bytes[row * size..][..size].copy_from_slice(&values[added * size..][..size]);
            present[word] |= bit;
            added += 1;
        });
        added
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use precast_derive::{Component, Kind};

    use crate::catalog::Catalog;
    use crate::catalog::builder::{LevelBuilder, PackBuilder};
    use crate::determinism::parallel::Serial;
    use crate::memory::Snapshot;
    use crate::memory::budget::{Budget, finish};
    use crate::model::Model;
    use crate::pack::Archive;
    use crate::schema::plain::{Declarations, Entity, LevelId};
    use crate::storage::{Capacities, Store};

    #[derive(Clone, Copy, Component)]
    #[precast(runtime)]
    #[repr(C)]
    struct Mark(u32);

    #[derive(Clone, Copy, Kind)]
    struct Thing(Mark);

    fn empty_store(capacity: usize) -> (Store, Catalog) {
        let mut declarations = Declarations::new("test");
        declarations.kind::<Thing>();
        let model = Arc::new(Model::declared(declarations).unwrap());
        let mut pack = PackBuilder::new("test", model.clone());
        pack.add_level(LevelBuilder::new("a"));
        let archive = Archive::open(Box::new(pack.finish().unwrap())).unwrap();
        let catalog = Catalog::mount(archive, model).unwrap();
        let capacities = Capacities { rows: &|_, _| capacity, ..Capacities::EXACT };
        (
            finish(Store::load(
                catalog.verified_level(LevelId(0)).unwrap(),
                &capacities,
                &mut Budget::unlimited(),
            ))
            .unwrap(),
            catalog,
        )
    }

    fn spawn(store: &mut Store, catalog: &Catalog, mark: u32) -> Option<Entity> {
        let spawned = store.split(catalog, &Serial).1.spawn(Thing(Mark(mark))).ok();
        store.commit();
        spawned
    }

    #[test]
    fn a_checkpoint_copies_handles_only_after_an_entity_came_or_went() {
        let (mut store, catalog) = empty_store(3);
        let slot = spawn(&mut store, &catalog, 1).unwrap().index();
        let room = Snapshot::measure(|copier| store.checkpoint(copier));
        let mut snapshot = finish(Snapshot::new(room, &mut Budget::unlimited())).unwrap();
        snapshot.capture(|copier| store.checkpoint(copier));
        // A change that the store does not know of shows whether the slot is copied.
        let generation = std::mem::replace(&mut store.registry.slots[slot].generation, 99);
        snapshot.capture(|copier| store.checkpoint(copier));
        snapshot.restore(|copier| store.checkpoint(copier));
        assert_eq!(store.registry.slots[slot].generation, 99);

        spawn(&mut store, &catalog, 2).unwrap();
        snapshot.restore(|copier| store.checkpoint(copier));
        assert_eq!(store.registry.slots[slot].generation, generation);
    }

    #[test]
    fn an_exhausted_slot_retires_instead_of_wrapping() {
        let (mut store, catalog) = empty_store(3);
        let [first, second, third] =
            [1, 2, 3].map(|mark| spawn(&mut store, &catalog, mark).unwrap());
        store.registry.slots[second.index()].generation = u32::MAX;
        let oldest = Entity { generation: u32::MAX, ..second };
        for entity in [oldest, third] {
            assert!(store.split(&catalog, &Serial).1.despawn(entity));
        }
        store.commit();

        let reused = spawn(&mut store, &catalog, 4).unwrap();
        assert_eq!(reused.index(), third.index());
        assert_eq!(spawn(&mut store, &catalog, 5), None);
        let (entities, mut commands) = store.split(&catalog, &Serial);
        assert!(
            !entities.contains(oldest) && !entities.contains(second) && !commands.despawn(oldest)
        );
        assert_eq!([first, reused].map(|entity| entities.get::<Mark>(entity).unwrap().0), [1, 4]);
    }
}
