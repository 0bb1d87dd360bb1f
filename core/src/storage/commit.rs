//! Applies a tick's structural changes. All the space was reserved beforehand, so nothing can fail.

use super::compaction::{Compaction, Gaps, Move};
use super::morphs;
use super::registry::Registry;
use super::store::Store;
use super::tracking::log_kinds;
use crate::determinism::parallel::{Executor, Serial};
use crate::memory::bits::numbers_in;

impl Store {
    /// Adds and removes sparse components, then morphs, spawns and despawns. Returns whether any
    /// entity came or went, or was given a component.
    #[inline]
    pub fn commit(&mut self, executor: &dyn Executor) -> bool {
        if self.needs_upkeep {
            return self.commit_with_upkeep(executor, true);
        }
        !self.pending.is_idle() && self.commit_changes(executor)
    }

    /// Also logs the reactions, indexes the links and applies their rules, and tidies the lists. Unless a link `may_despawn`
    /// its entity, it is cleared.
    fn commit_with_upkeep(&mut self, executor: &dyn Executor, may_despawn: bool) -> bool {
        let mut changed = false;
        loop {
            // Looking before the rows go gives the last values that they had.
            self.track();
            if !self.pending.is_idle() {
                changed |= self.commit_changes(executor);
                self.track();
            }
            self.link_upkeep.update(&mut self.registry);
            if !self.link_upkeep.apply_rules(&mut self.registry, &mut self.pending, may_despawn) {
                break;
            }
            changed = true;
        }
        self.registry.lists.iter_mut().for_each(|pool| pool.commit());
        changed
    }

    fn track(&mut self) {
        self.trackers.iter_mut().for_each(|it| it.update(&mut self.registry, &self.nan_screens));
    }

    /// Brings what is derived from the rows up to date, once a restore or a load has replaced them.
    pub(crate) fn follow_rows(&mut self) {
        self.trackers.iter_mut().for_each(|tracker| tracker.follow(&self.registry));
        self.link_upkeep.update(&mut self.registry);
    }

    fn commit_changes(&mut self, executor: &dyn Executor) -> bool {
        self.pending.flush_despawns(self.registry.packing);
        let Registry { slots, used_slots, .. } = &mut self.registry;
        slots.marks.mark_range(*used_slots..self.pending.used_slots);
        *used_slots = self.pending.used_slots;
        let mut changed = false;
        while let Some(set) = self.pending.touched_sparse.pop() {
            changed |= self.commit_sparse(set);
        }
        if self.needs_upkeep {
            log_kinds(&mut self.registry, &self.pending);
        }
        morphs::trade_rows(&mut self.registry, &mut self.pending);
        while let Some(table) = self.pending.touched_tables.pop() {
            changed |= self.commit_table(table, executor);
        }
        morphs::keep_epochs(&mut self.registry, &mut self.pending);
        self.registry.reactions.iter_mut().for_each(|log| log.finish());
        debug_assert!(self.pending.tables.iter().zip(&self.registry.tables).all(
            |(pending, table)| {
                pending.end == table.len
                    && pending.despawning.is_clear()
                    && pending.snapping.is_clear()
            }
        ));
        self.registry.bindings.publish(&mut self.pending.placements);
        changed
    }

    /// Drops the changes that wait. The handles of the dropped spawns will never name an entity.
    pub fn discard(&mut self) {
        _ = self.registry.clash.take();
        let is_idle = self.pending.is_idle();
        // A placement that panicked has left entities here, and nothing else.
        self.pending.placements.clear();
        if !is_idle {
            self.drop_changes();
        }
        // What was written in place stands, but a link to a spawn that is dropped must not cost its entity.
        self.commit_with_upkeep(&Serial, false);
    }

    /// Makes commit do nothing but despawn what has been spawned.
    fn drop_changes(&mut self) {
        self.pending.despawn_count = 0;
        self.pending.morph_high_water =
            self.pending.morph_high_water.max(std::mem::take(&mut self.pending.morph_count));
        for queue in &mut self.pending.sparse {
            queue.high_water = queue.high_water.max(std::mem::take(&mut queue.len));
            queue.removing.clear();
            queue.placing.clear();
        }
        for (table, pending) in self.registry.tables.iter().zip(&mut self.pending.tables) {
            pending.snapping.clear();
            pending.despawning.clear();
            (table.len..pending.end).for_each(pending.despawning.inserter(1));
        }
    }

    /// Applies one sparse component's changes, and returns whether any was an addition.
    fn commit_sparse(&mut self, index: usize) -> bool {
        let set = &mut self.registry.sparse[index];
        let queue = &mut self.pending.sparse[index];
        // Placed values come first, since until they count, an addition could take their blocks for empty.
        if std::mem::take(&mut queue.is_placing) {
            queue.placing.drain_words(|word, rows| {
                numbers_in(word, rows).for_each(|row| _ = set.insert(row))
            });
        }
        let added = std::mem::take(&mut queue.len);
        queue.high_water = queue.high_water.max(added);
        set.add(&queue.rows[..added], &queue.values);
        if std::mem::take(&mut queue.is_removing) {
            queue.has_removed = true;
            queue.removing.drain_words(|word, rows| set.remove_word(word, rows));
        }
        added > 0
    }

    /// Applies a table's snaps, spawns and despawns, and returns whether any entity came or went.
    fn commit_table(&mut self, number: usize, executor: &dyn Executor) -> bool {
        let Registry { tables, slots, used_slots, spawn_epochs, sparse, lists, packing, .. } =
            &mut self.registry;
        let table = &mut tables[number];
        let pending = &mut self.pending.tables[number];
        if let Some(previous) = &mut table.previous {
            pending.snapping.drain_words(|word, rows| previous.forget(word, rows));
        }
        // A parallel loop that failed may have used new slots for rows that it gave up.
        table.slots.marks.mark_range(pending.committed_slots..pending.used_slots);
        let end = pending.end;
        let gaps = Gaps::new(&pending.despawning, end);
        let len = gaps.len;
        let spawned = table.len..end;
        let changed = !spawned.is_empty() || len < end;
        pending.high_water = pending.high_water.max(end);
        if let Some(feed) = &mut self.feed {
            let rows = pending.despawning.rows_in(0..end.div_ceil(64)).chain(spawned.clone());
            rows.for_each(|row| feed.touch(table.slots[row] as usize));
        }
        if spawn_epochs.has_history() {
            for &slot in table.slots.rows(spawned) {
                *spawn_epochs.at_mut(slot as usize) = self.epoch;
            }
        }
        if len < end {
            let first_row = table.first_row;
            let words = table.world_words(0..end);
            for set in sparse.iter_mut().filter(|set| set.words_in(words.clone()).next().is_some())
            {
                gaps.dead_words()
                    .for_each(|(word, rows)| set.remove_word(words.start + word, rows));
                gaps.each_move(|Move { from, to }| {
                    set.move_row(first_row + from as usize, first_row + to as usize)
                });
            }
            for pool in lists.iter_mut().filter(|pool| !pool.is_empty()) {
                let dead = pending.despawning.rows_in(0..end.div_ceil(64));
                dead.for_each(|row| pool.free(table.slots[row] as usize));
            }
            if let Some(previous) = &mut table.previous {
                gaps.dead_words().for_each(|(word, rows)| previous.forget(word, rows));
                gaps.each_move(|Move { from, to }| previous.move_bit(from as usize, to as usize));
            }
            let mut compaction =
                Compaction { table, number, slots, used_slots: *used_slots, packing: *packing };
            compaction.run(&gaps, &mut pending.used_slots, executor);
            table.mark_rows(len..end);
        }
        pending.despawning.clear();
        pending.committed_slots = pending.used_slots;
        self.set_len(number, len);
        changed
    }
}
