//! Commits changes of kind.
//!
//! A morph spawns a stand-in of the new kind. At commit the entity and the stand-in trade slots, and the stand-in is
//! despawned from the old row. So each table keeps its number of slots, and spawning pays nothing for this.

use super::pending::{Morph, Pending};
use super::reaction_log::{ReactionLog, Subject};
use super::registry::Registry;
use super::tracking::log_leaving;

/// Moves each morphed entity to its new row, in order. The despawns and the sparse components have been flushed.
pub(super) fn trade_rows(registry: &mut Registry, pending: &mut Pending) {
    if !registry.model.is_typed() {
        pending.morphs[..pending.morph_count].iter().for_each(|morph| carry_over(registry, morph));
    }
    for at in 0..pending.morph_count {
        let Morph { slot, location, .. } = pending.morphs[at];
        let old_location = registry.slots[slot as usize].location;
        let (old_table, old_row) = registry.packing.unpack(old_location);
        let (table, row) = registry.packing.unpack(location);
        let stand_in = registry.tables[table].slots[row];
        let [entity, unborn] = [slot, stand_in].map(|slot| registry.handle(slot));
        let Registry { tables, slots, sparse, reactions, .. } = registry;
        log_of(reactions, table).into_iter().for_each(|log| _ = log.remove(unborn, true));
        if pending.tables[old_table].despawning.contains(old_row) {
            pending.tables[table].despawning.insert(row);
            continue;
        }
        if let Some(log) = log_of(reactions, old_table) {
            log_leaving(log, entity, (&tables[old_table], old_row), true);
        }
        log_of(reactions, table).into_iter().for_each(|log| log.join(entity));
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

/// Gives a stand-in the components that both kinds have. A morph in Rust has given every component itself.
#[allow(unsafe_code)]
fn carry_over(registry: &Registry, morph: &Morph) {
    let (old_table, old_row) =
        registry.packing.unpack(registry.slots[morph.slot as usize].location);
    let (table, row) = registry.packing.unpack(morph.location);
    for column in &registry.tables[table].columns {
        if let Some(old) = registry.tables[old_table].column(column.component) {
            // SAFETY: these are two rows of one component, and commit borrows the store exclusively.
            unsafe {
                let from = old.bytes.start().add(old_row * old.size);
                column.bytes.spare_rows(row..row + 1).as_mut_ptr().copy_from(from, old.size);
            }
        }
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

fn log_of(logs: &mut [ReactionLog], kind: usize) -> Option<&mut ReactionLog> {
    logs.iter_mut().find(|log| log.subject == Subject::Kind(kind))
}
