//! Keeps the indexes of links up to date, and clears or despawns what links to a dead target.

use super::link_index::{LinkIndex, source_of};
use super::mirror::{Held, Mirror};
use super::pending::Pending;
use super::registry::Registry;
use super::row_set::RowSet;
use crate::fault::OutOfMemory;
use crate::memory::bits::numbers_in;
use crate::memory::marks::Reader;
use crate::memory::{Buffer, Carver, Zone};
use crate::model::{Reference, Target};
use crate::schema::OnDespawn;
use crate::schema::plain::Entity;

pub(super) struct LinkUpkeep {
    /// One for each of the registry's indexes.
    mirrors: Vec<Mirror>,
    pub has_rules: bool,
    /// The lists that may have a link to a dead target.
    suspects: RowSet,
    /// The lists that wait to be looked at. It has space for each entity, so a chain of any length needs no recursion.
    stack: Buffer<u32>,
}

impl LinkUpkeep {
    pub fn new(
        registry: &Registry,
        slots: usize,
        carver: &mut Carver,
    ) -> Result<Self, OutOfMemory> {
        let mut mirrors = carver.vector(registry.links.len())?;
        for index in &registry.links {
            let start = registry.model.components()[index.component]
                .indexed_bytes()
                .unwrap_or_default()
                .start;
            let link = (index.component, start..start + size_of::<Entity>());
            mirrors.push(Mirror::new(registry, link, Reader::Links, carver)?);
        }
        let has_rules = registry.links.iter().any(|index| index.on_despawn != OnDespawn::Keep);
        let lists = if has_rules { slots + 1 } else { 0 };
        let suspects = RowSet::new(lists, Zone::Packed, carver);
        Ok(Self { mirrors, has_rules, suspects, stack: carver.take_from(Zone::Lazy, lists) })
    }

    /// Makes each index agree with the links.
    pub fn update(&mut self, registry: &mut Registry) {
        let mut indexes = std::mem::take(&mut registry.links);
        let link = |held: Held<'_>| {
            let (source, bytes) = held?;
            let target = Reference::read(Target::Entity, bytes).entity();
            (target.generation != 0).then_some((source, target))
        };
        for (index, mirror) in indexes.iter_mut().zip(&mut self.mirrors) {
            mirror.update(registry, &mut |old: Held<'_>, new: Held<'_>| {
                if let Some((source, target)) = link(old) {
                    index.change::<false>(source, target);
                }
                if let Some((source, target)) = link(new) {
                    index.change::<true>(source, target);
                    if index.on_despawn != OnDespawn::Keep && registry.locate(target).is_err() {
                        self.suspects.insert(index.list_of(target));
                    }
                }
            });
            index.finish();
        }
        registry.links = indexes;
    }

    /// Applies `on_despawn` to each link whose target is dead, or is about to be because of that. The indexes must be up
    /// to date. Returns whether there was any.
    pub fn apply_rules(
        &mut self,
        registry: &mut Registry,
        pending: &mut Pending,
        may_despawn: bool,
    ) -> bool {
        if !self.has_rules {
            return false;
        }
        let indexes = std::mem::take(&mut registry.links);
        let ruled = || indexes.iter().filter(|index| index.on_despawn != OnDespawn::Keep);
        let Self { suspects, stack, .. } = self;
        registry.slots.marks.drain_rows(Reader::Links, registry.used_slots, |slots| {
            let linked = slots.filter(|&slot| ruled().any(|index| !index.entries(slot).is_empty()));
            linked.for_each(|slot| suspects.insert(slot));
        });
        let mut any = false;
        suspects.drain_words(|word, lists| {
            for list in numbers_in(word, lists) {
                stack[0] = list as u32;
                let mut len = 1;
                while len > 0 {
                    len -= 1;
                    let list = stack[len] as usize;
                    for index in ruled() {
                        any |= break_links((index, list), may_despawn, registry, pending, |slot| {
                            stack[len] = slot as u32;
                            len += 1;
                        });
                    }
                }
            }
        });
        registry.links = indexes;
        any
    }
}

/// Applies an index's rule to those of a list's links whose target is gone, and reports each slot that it despawns.
fn break_links(
    (index, list): (&LinkIndex, usize),
    may_despawn: bool,
    registry: &mut Registry,
    pending: &mut Pending,
    mut despawned: impl FnMut(usize),
) -> bool {
    let entries = index.entries(list);
    let target = (list < registry.used_slots).then(|| registry.handle(list as u32));
    let stays = |&target: &Entity| {
        registry
            .locate(target)
            .is_ok_and(|(table, row)| !pending.tables[table].despawning.contains(row))
    };
    let sound =
        target.filter(stays).map_or(0..0, |it| LinkIndex::of_generation(entries, it.generation));
    for source in
        entries[..sound.start].iter().chain(&entries[sound.end..]).map(|&it| source_of(it))
    {
        let (table, row) = registry.packing.unpack(registry.slots[source].location);
        if index.on_despawn == OnDespawn::Clear || !may_despawn {
            let field =
                registry.model.components()[index.component].indexed_bytes().unwrap_or_default();
            registry
                .value_mut(table, row, index.component)
                .into_iter()
                .for_each(|it| it[field.clone()].fill(0));
        } else if !pending.tables[table].despawning.contains(row) {
            pending.tables[table].despawning.insert(row);
            pending.touched_tables.insert(table);
            despawned(source);
        }
    }
    sound.len() < entries.len()
}
