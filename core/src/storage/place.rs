//! Places a level in a running world, in two passes, and removes it again.
//!
//! Both passes write only rows and slots that are not in use. The counts that put those in use move
//! last, when nothing can fail any more, so a failure has nothing to undo.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;

use super::commands::Commands;
use super::links::Links;
use super::objects::Objects;
use super::parents::{OUTSIDE, Parents, UNSEEN};
use super::placements::{Instance, Placement};
use super::reactions::EntityReactions;
use super::relocate::{Relocator, shared_links};
use super::sets::group_components;
use super::slots::Slot;
use crate::catalog::Level;
use crate::catalog::restore::Placed;
use crate::fault::{Fault, Full, Missing, Pool};
use crate::pack::blobs::ArchivedGroup;
use crate::schema::identity::InstanceId;
use crate::schema::plain::{Entity, LevelId};

impl<'a> Commands<'a> {
    /// The binding table.
    #[doc(hidden)]
    #[inline]
    pub fn objects(&self) -> Objects<'a> {
        Objects { registry: self.registry, catalog: self.catalog }
    }

    #[doc(hidden)]
    #[inline]
    pub fn links(&self) -> Links<'a> {
        Links { registry: self.registry }
    }

    #[doc(hidden)]
    #[inline]
    pub fn reactions(&self, is_shown: bool) -> EntityReactions<'a> {
        EntityReactions { registry: self.registry, is_shown }
    }

    /// Places a copy of a prepared level, moved by `offset`, with its links leading to its own entities.
    /// All of it lands when the tick ends, or if this fails, nothing has changed.
    pub fn place(&mut self, level: LevelId, id: InstanceId, offset: Vec3) -> Result<Placed, Fault> {
        let prepared =
            self.catalog.approved_level(level).filter(|_| self.objects().is_prepared(level));
        let instance = Instance { id, level, offset };
        let start = self.pending.placements.entities.len();
        let level = self.check_request(prepared, instance)?;
        if level.has_names_only() {
            return Err(Fault::Unplaceable(
                "it is a record that was restored into other content; restore it again",
            ));
        }
        let shared = shared_links(level);
        if shared > 0 && !self.registry.relinks {
            return Err(Fault::Unplaceable(
                "it has links in a list, map or nested record, which copies share; read them through `Objects::relink`, and say so with `Game::relinks`",
            ));
        }
        self.find_tables(level)?;
        for (component, pool) in self.registry.list_pools() {
            (level.list_room(component) <= pool.spare()).then_some(()).ok_or(pool.full())?;
        }
        let len = level.entity_count();
        self.pending.placements.entities.resize(start + len, Entity::NONE);
        self.create(level, start);
        let resolved = self
            .fill(level, start, offset)
            .and_then(|own| self.check_parents(start).map(|()| own + shared))
            .inspect_err(|_| self.pending.placements.entities.truncate(start))?;
        let entities = &self.pending.placements.entities[start..];
        // SAFETY: no query can see the copy's entities yet.
        let resolved = resolved + unsafe { self.registry.fill_lists(level, Some(entities)) };
        self.put_in_use(level, start);
        self.pending.placements.placed.push(Placement { instance, start, len });
        let has_uuids = level.sound_names().is_ok_and(|names| names.document().is_some());
        Ok(Placed { created: len, published: if has_uuids { len } else { 0 }, resolved })
    }

    /// Despawns what is left of an instance, and has the binding table forget it, when the tick ends. Returns
    /// `false` if it is not placed. The root cannot be removed.
    pub fn remove_instance(&mut self, id: InstanceId) -> bool {
        let bindings = &self.registry.bindings;
        let placements = &self.pending.placements;
        let placement = if let Some(placement) = bindings.placed.find(id) {
            self.despawn_batch(bindings.entities_of(placement).iter().copied());
            *placement
        } else if let Some(&placement @ Placement { start, len, .. }) = placements.placed.find(id) {
            (start..start + len)
                .for_each(|at| _ = self.despawn(self.pending.placements.entities[at]));
            placement
        } else {
            return false;
        };
        let removed = &mut self.pending.placements.removed;
        if removed.find(id).is_none() {
            removed.push(placement);
        }
        true
    }

    /// Checks the request, and that the binding table can hold it.
    fn check_request(
        &self,
        level: Option<Level<'a>>,
        instance: Instance,
    ) -> Result<Level<'a>, Fault> {
        let bindings = &self.registry.bindings;
        let placements = &self.pending.placements;
        let model = &self.registry.model;
        bindings.check_room(placements.placed.len() + 1, 0)?;
        let level = level.ok_or(Missing::Unprepared)?;
        assert!(Arc::ptr_eq(model, self.catalog.model()), "a store is used with its own catalog");
        if self.objects().instance(instance.id).is_some()
            || placements.placed.find(instance.id).is_some()
        {
            return Err(Fault::InstanceInUse(instance.id));
        }
        if !instance.offset.is_finite() {
            return Err(Fault::Unplaceable("its offset is not finite"));
        }
        let mut axes = instance.offset.to_array().into_iter().zip(model.position());
        if axes.any(|(by, lane)| by != 0.0 && lane.is_none()) {
            return Err(Fault::Unplaceable(
                "no `transform` component has a position along each axis of its offset",
            ));
        }
        bindings.check_room(0, placements.entities.len() + level.entity_count())?;
        Ok(level)
    }

    /// Checks that each of a level's groups has a table that can hold it.
    fn find_tables(&mut self, level: Level<'a>) -> Result<(), Fault> {
        let model = &self.registry.model;
        let groups = &level.blob().groups;
        self.pending.release_unused();
        let is_before = |a: &_, b: &_| group_components(a).lt(group_components(b));
        let may_repeat = model.kinds().is_empty() && !groups.is_sorted_by(is_before);
        for (index, group) in level.blob().groups_by_kind() {
            let table = self.pending.claim_for_group(self.registry, index, group)?;
            let capacity = self.registry.tables[table].capacity;
            if group.ordinals.len() > capacity - self.pending.tables[table].end {
                return Err(Full::new(Pool::Kind(model.native_kind_id(table)), capacity).into());
            }
            // Only a forged pack could have two groups for one table, and their rows would overlap.
            let is_same_set =
                |other: &ArchivedGroup| group_components(other).eq(group_components(group));
            if may_repeat && groups[..index].iter().any(is_same_set) {
                return Err(Fault::Unplaceable("it has one set of components twice"));
            }
        }
        Ok(())
    }

    /// Each group of a level that `find_tables` has accepted, with its table and the rows that it will have there.
    fn groups(
        &self,
        level: Level<'a>,
    ) -> impl Iterator<Item = (usize, &'a ArchivedGroup, Range<usize>)> {
        level.blob().groups_by_kind().filter_map(|(index, group)| {
            let table = self.pending.table_of_group(self.registry, index, group)?;
            let start = self.pending.tables[table].end;
            Some((table, group, start..start + group.ordinals.len()))
        })
    }

    /// The first pass: finds the handle that each entity will have.
    fn create(&mut self, level: Level<'a>, start: usize) {
        let mut entities = std::mem::take(&mut self.pending.placements.entities);
        let registry = self.registry;
        let mut used_slots = self.pending.used_slots;
        for (table, group, rows) in self.groups(level) {
            let numbers = registry.tables[table].slots.start();
            let slots = registry.slots.start();
            for (row, ordinal) in rows.zip(group.ordinals.iter()) {
                // SAFETY: the row is within capacity and not in use, and there is a slot for every row of
                // capacity. Nothing borrows a slot that is not yet used.
                entities[start + ordinal.to_native() as usize] = unsafe {
                    if row >= self.pending.tables[table].used_slots {
                        let location = registry.packing.pack(table, row);
                        slots
                            .add(used_slots)
                            .write(Slot { generation: Entity::FIRST_GENERATION, location });
                        numbers.add(row).write(used_slots as u32);
                        used_slots += 1;
                    }
                    let slot = *numbers.add(row);
                    Entity { slot, generation: (*slots.add(slot as usize)).generation }
                };
            }
        }
        self.pending.placements.entities = entities;
    }

    /// The second pass: writes the values, resolves their links and runs the recipes. Returns the number of links.
    fn fill(&self, level: Level<'a>, start: usize, offset: Vec3) -> Result<usize, Fault> {
        let registry = self.registry;
        let entities = &self.pending.placements.entities[start..];
        let mut relocator = Relocator::new(&registry.model, entities, offset);
        for (table, group, rows) in self.groups(level) {
            for column in &registry.tables[table].columns {
                // SAFETY: the rows are within capacity and not in use.
                let bytes = unsafe { column.bytes.spare_rows(rows.clone()) };
                let Some(stored) = group.column(column.component) else {
                    bytes.fill(0);
                    continue;
                };
                bytes.copy_from_slice(&stored.rows);
                for (row, fields) in stored.inherited.iter().enumerate() {
                    let value = &mut bytes[row * column.size..][..column.size];
                    level.inherit(column.component, fields.to_native(), value);
                }
                relocator.relocate(column.component, bytes);
            }
            // SAFETY: as above.
            unsafe { registry.complete(table, rows, self.catalog) }
                .map_err(|(_, refusal)| refusal.fault(&registry.model, table))?;
        }
        for (set, group) in self.sparse_groups(level) {
            let stored = &group.columns[0];
            for (stored_row, ordinal) in group.ordinals.iter().enumerate() {
                let row = self.world_row_of(entities[ordinal.to_native() as usize]);
                // SAFETY: as above, and the commands are borrowed exclusively by `place`.
                let bytes = unsafe { registry.sparse[set].spare_value(row) };
                level.read_row(stored, stored_row, bytes);
                relocator.relocate(stored.component(), bytes);
            }
        }
        Ok(relocator.resolved)
    }

    /// The table and row of an entity that `create` gave.
    fn row_of(&self, entity: Entity) -> (usize, usize) {
        self.registry.packing.unpack(self.new_slot(entity).location)
    }

    fn world_row_of(&self, entity: Entity) -> usize {
        let (table, row) = self.row_of(entity);
        self.registry.tables[table].first_row + row
    }

    /// Each of a level's groups of sparse values, with the index of its set.
    fn sparse_groups(
        &self,
        level: Level<'a>,
    ) -> impl Iterator<Item = (usize, &'a ArchivedGroup)> + use<'a> {
        let index = &self.registry.index;
        level
            .blob()
            .sparse
            .iter()
            .filter_map(|group| Some((index.set_of(group.columns[0].component())?, group)))
    }

    /// The slot of an entity that `create` gave.
    fn new_slot(&self, entity: Entity) -> Slot {
        // SAFETY: the slot is within the buffer, and slots are written only through `&mut self`.
        unsafe { *self.registry.slots.start().add(entity.index()) }
    }

    fn put_in_use(&mut self, level: Level<'a>, start: usize) {
        for (index, group) in level.blob().groups_by_kind() {
            let Some(table) = self.pending.table_of_group(self.registry, index, group) else {
                continue;
            };
            self.pending.touched_tables.insert(table);
            let table = &mut self.pending.tables[table];
            table.end += group.ordinals.len();
            self.pending.used_slots += table.end.saturating_sub(table.used_slots);
            table.used_slots = table.used_slots.max(table.end);
        }
        for (set, group) in self.sparse_groups(level) {
            self.pending.touched_sparse.insert(set);
            self.pending.sparse[set].is_placing = true;
            for ordinal in group.ordinals.iter() {
                let row = self.world_row_of(
                    self.pending.placements.entities[start + ordinal.to_native() as usize],
                );
                self.pending.sparse[set].placing.insert(row);
            }
        }
    }

    /// Refuses a loop of parents among the pending entities from `start` on, whose rows are written and not yet in use.
    fn check_parents(&mut self, start: usize) -> Result<(), Fault> {
        let Some(parents) = self.registry.parents else { return Ok(()) };
        let mut walks = std::mem::take(&mut self.pending.placements.walks);
        // This allocates only if the game's code panicked in an earlier call, which then never put `walks` back.
        walks.resize(self.registry.slots.len(), OUTSIDE);
        let copy = &self.pending.placements.entities[start..];
        copy.iter().for_each(|entity| walks[entity.index()] = UNSEEN);
        let walk_from = |(walk, &entity)| self.walk_ancestors(parents, entity, walk, &mut walks);
        let checked = (0..).zip(copy).try_for_each(walk_from);
        copy.iter().for_each(|entity| walks[entity.index()] = OUTSIDE);
        self.pending.placements.walks = walks;
        checked
    }

    /// Marks an entity and its ancestors with the number of this walk, up to one that an earlier walk met.
    fn walk_ancestors(
        &self,
        parents: Parents,
        mut entity: Entity,
        walk: u32,
        walks: &mut [u32],
    ) -> Result<(), Fault> {
        let [attachment, transform] = (parents.components)(&self.registry.model);
        let column = |entity, component| {
            let (table, row) = self.row_of(entity);
            Some((self.registry.tables[table].column(component)?, row))
        };
        let may_lack_transform = !self.registry.model.components()[transform].sparse;
        while walks[entity.index()] == UNSEEN {
            walks[entity.index()] = walk;
            // No recipe can change a sparse attachment, and what is authored was checked with the level.
            let Some((attachments, row)) = column(entity, attachment) else { return Ok(()) };
            // SAFETY: the row is the copy's, which nothing borrows, and holds a valid attachment.
            let parent = unsafe { (parents.parent)(attachments.bytes.spare_rows(row..row + 1)) };
            let is_inside =
                |parent: &Entity| walks.get(parent.index()).is_some_and(|&mark| mark != OUTSIDE);
            let is_current =
                |&parent: &Entity| self.new_slot(parent).generation == parent.generation;
            let Some(parent) = parent.filter(is_inside).filter(is_current) else { return Ok(()) };
            let lacks_transform =
                |&it: &Entity| may_lack_transform && column(it, transform).is_none();
            if let Some(lacking) = [entity, parent].into_iter().find(lacks_transform) {
                return Err(Missing::Component(lacking, parents.transform_id).into());
            }
            if walks[parent.index()] == walk {
                return Err(Fault::Game("a recipe has made an entity its own ancestor"));
            }
            entity = parent;
        }
        Ok(())
    }
}
