//! Commits changes of kind.
//!
//! A morph spawns a stand-in of the new kind. At commit the entity and the stand-in trade slots, and the stand-in is
//! despawned from the old row. So each table keeps its number of slots, and spawning pays nothing for this.

use super::pending::{Morph, Pending};
use super::reaction_log::{Outcome, Subject};
use super::registry::Registry;

/// Moves each morphed entity to its new row, in order. The despawns and the sparse components have been flushed.
pub(super) fn trade_rows(registry: &mut Registry, pending: &mut Pending) {
    for at in 0..pending.morph_count {
        let Morph { slot, location, .. } = pending.morphs[at];
        let old_location = registry.slots[slot as usize].location;
        let (old_table, old_row) = registry.packing.unpack(old_location);
        let (table, row) = registry.packing.unpack(location);
        let stand_in = registry.tables[table].slots[row];
        cancel_spawn(registry, table, stand_in);
        if pending.tables[old_table].despawning.contains(old_row) {
            pending.tables[table].despawning.insert(row);
            continue;
        }
        if cancel_spawn(registry, old_table, slot)
            || is_new(registry, pending.morphs[at], old_table)
        {
            let entity = registry.handle(slot);
            let log = registry.reactions.iter_mut().find(|log| log.subject == Subject::Kind(table));
            log.into_iter().for_each(|log| _ = log.push(entity, Outcome::Added));
        }
        let Registry { tables, slots, sparse, .. } = registry;
        *tables[table].slots.at_mut(row) = slot;
        *tables[old_table].slots.at_mut(old_row) = stand_in;
        slots.at_mut(slot as usize).location = location;
        slots.at_mut(stand_in as usize).location = old_location;
        for set in sparse.iter_mut().filter(|set| !set.is_empty()) {
            set.move_row(tables[old_table].first_row + old_row, tables[table].first_row + row);
        }
        pending.tables[old_table].despawning.insert(old_row);
        pending.touched_tables.insert(old_table);
    }
}

/// Gives back to each morphed entity the epoch of its spawn, which its new table has overwritten.
pub(super) fn keep_epochs(registry: &mut Registry, pending: &mut Pending) {
    pending.morph_high_water = pending.morph_high_water.max(pending.morph_count);
    for morph in &pending.morphs[..std::mem::take(&mut pending.morph_count)] {
        if morph.epoch != Morph::JUST_SPAWNED && registry.spawn_epochs.has_history() {
            *registry.spawn_epochs.at_mut(morph.slot as usize) = morph.epoch;
        }
    }
}

/// Whether an entity was spawned in this tick, as a kind that has no log to say so.
fn is_new(registry: &Registry, morph: Morph, kind: usize) -> bool {
    morph.epoch == Morph::JUST_SPAWNED
        && registry.reactions.iter().all(|log| log.subject != Subject::Kind(kind))
}

/// Takes a slot's entity out of a kind's list of spawns, and returns whether it was there.
fn cancel_spawn(registry: &mut Registry, kind: usize, slot: u32) -> bool {
    let entity = registry.handle(slot);
    let log = registry.reactions.iter_mut().find(|log| log.subject == Subject::Kind(kind));
    log.is_some_and(|log| {
        let spawn = log.find(entity).filter(|&(_, outcome)| outcome == Outcome::Added);
        spawn.map(|(at, _)| log.cancel(at)).is_some()
    })
}
