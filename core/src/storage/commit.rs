//! Applies a tick's structural changes. All the space was reserved beforehand, so nothing can fail.

use std::sync::atomic::AtomicU64;

use super::column::{Move, SparseColumn};
use super::mask::{bit, rows_in};
use super::registry::Registry;
use super::slots::{Packing, Slot};
use super::store::Store;
use super::table::Table;

/// Rows are moved in batches, a column at a time, so that each copy has a fixed size.
const BATCH: usize = 256;

impl Store {
    /// Adds and removes sparse components, then spawns and despawns. Returns whether any
    /// entity came or went, or was given a component.
    pub fn commit(&mut self) -> bool {
        self.pending.flush_despawns(self.registry.packing);
        let any_added = self.pending.additions.iter().any(|queue| queue.len > 0);
        self.commit_additions();
        // A parallel loop that failed may have used new slots for rows that it gave up.
        let any_new_slot = self.registry.used_slots != self.pending.used_slots;
        let mut any_spawn_or_despawn = false;
        if std::mem::take(&mut self.pending.touches_tables) {
            for index in 0..self.registry.tables.len() {
                self.commit_masks(index);
                any_spawn_or_despawn |= self.commit_rows(index);
            }
        }
        if any_new_slot || any_spawn_or_despawn {
            self.handle_version.advance();
        }
        debug_assert!(self.pending.tables.iter_mut().zip(&self.registry.tables).all(
            |(pending, table)| {
                pending.end == table.len && !pending.any_masks && !*pending.any_despawning.get_mut()
            }
        ));
        self.registry.used_slots = self.pending.used_slots;
        self.registry.bindings.publish(&mut self.pending.placements);
        any_added || any_spawn_or_despawn
    }

    /// Drops the changes that wait. The handles of the dropped spawns will never name an entity.
    pub fn discard(&mut self) {
        self.pending.despawn_count = 0;
        self.pending.touches_tables = true;
        self.pending.placements.clear();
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
            pending.despawning.iter_mut().for_each(|word| *word.get_mut() = 0);
            for (word, bit) in (table.len..pending.end).map(bit) {
                *pending.despawning[word].get_mut() |= bit;
            }
            *pending.any_despawning.get_mut() = true;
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
                locations = &locations[added..];
                values = &values[added * sparse[index].column.size..];
            }
        }
    }

    /// Applies a table's snaps, and the sparse components that its rows gain by placing or lose.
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

    /// Applies a table's spawns and despawns, and returns whether there were any.
    fn commit_rows(&mut self, index: usize) -> bool {
        let table = &mut self.registry.tables[index];
        let pending = &mut self.pending.tables[index];
        let end = pending.end;
        let any_despawning = std::mem::take(pending.any_despawning.get_mut());
        if end == table.len && !any_despawning {
            return false;
        }
        pending.high_water = pending.high_water.max(end);
        let despawning =
            &mut pending.despawning[..if any_despawning { end.div_ceil(64) } else { 0 }];
        if let Some(feed) = &mut self.feed {
            let rows = despawning
                .iter_mut()
                .enumerate()
                .flat_map(|(at, word)| rows_in(at, *word.get_mut()));
            rows.chain(table.len..end).for_each(|row| feed.touch(table.slots[row] as usize));
        }
        if !self.registry.spawn_epochs.is_empty() {
            table.slots[table.len..end]
                .iter()
                .for_each(|&slot| self.registry.spawn_epochs[slot as usize] = self.epoch);
        }
        let len = end
            - despawning.iter_mut().map(|word| word.get_mut().count_ones() as usize).sum::<usize>();
        let changed = table.len < end || len < end;

        let mut rows =
            Rows { table, index, slots: &mut self.registry.slots, packing: self.registry.packing };
        if len < end {
            rows.close_gaps(despawning, len);
            rows.free(len..end, &mut pending.used_slots);
        }
        self.set_len(index, len);
        changed
    }
}

/// One table's rows and the store's slots, while despawned rows are taken out.
struct Rows<'a> {
    table: &'a mut Table,
    index: usize,
    slots: &'a mut [Slot],
    packing: Packing,
}

impl Rows<'_> {
    /// Swaps each despawning row below `len` with a surviving one past it, and clears the mask.
    /// This tick's spawns are the last rows, so they are the ones that fill the gaps.
    fn close_gaps(&mut self, despawning: &mut [AtomicU64], len: usize) {
        let mut batch = [Move::default(); BATCH];
        let mut batched = 0;
        let mut survivor = len;
        for at in 0..len.div_ceil(64) {
            for gap in rows_in(at, *despawning[at].get_mut()).take_while(|&row| row < len) {
                while *despawning[survivor / 64].get_mut() & bit(survivor).1 != 0 {
                    survivor += 1;
                }
                batch[batched] = Move { from: survivor as u32, to: gap as u32 };
                survivor += 1;
                batched += 1;
                if batched == BATCH {
                    self.move_rows(&batch[..std::mem::take(&mut batched)]);
                }
            }
        }
        self.move_rows(&batch[..batched]);
        despawning.iter_mut().for_each(|word| *word.get_mut() = 0);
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
    fn free(&mut self, rows: std::ops::Range<usize>, used_slots: &mut usize) {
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
            *used_slots -= 1;
            self.table.capacity -= 1;
            if row < *used_slots {
                free[row] = free[*used_slots];
                slots[free[row] as usize].location = self.packing.pack(self.index, row);
            }
        }
    }
}
