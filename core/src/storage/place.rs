//! Places a level in a running world, in two passes, and removes it again.
//!
//! Both passes write only rows and slots that are not in use. The counts that put those in use move
//! last, when nothing can fail any more, so a failure has nothing to undo.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;

use super::bindings::{Instance, Placement};
use super::store::{Column, Slot, bit};
use super::{Commands, Objects};
use crate::catalog::Level;
use crate::catalog::restore::Placed;
use crate::fault::{Fault, Full, Missing, Pool};
use crate::model::{Items, Leaf, Model, RecordWriter};
use crate::pack::blobs::ArchivedGroup;
use crate::schema::identity::InstanceId;
use crate::schema::plain::{Entity, LevelId};

pub(super) fn set_of(group: &ArchivedGroup) -> impl Iterator<Item = usize> + Clone {
    group.columns.iter().map(|column| column.component())
}

/// How many links a level has in its lists, maps and nested records, which stay in the catalog.
fn shared_links(level: Level<'_>) -> usize {
    let model = level.catalog().model();
    let mut links = 0;
    let pools = level.blob().pools.iter().zip(model.pools());
    for (items, pool) in pools.filter(|(_, pool)| pool.item.can_hold(Leaf::ENTITY)) {
        Items::new(model, &pool.item, items)
            .for_each(|it| it.leaves(Leaf::ENTITY, &mut |_| links += 1));
    }
    links
}

impl<'a> Commands<'a> {
    /// The binding table.
    #[doc(hidden)]
    #[inline]
    pub fn objects(&self) -> Objects<'a> {
        Objects { registry: self.registry, catalog: self.catalog }
    }

    /// Places a copy of a prepared level, moved by `offset`, with its links leading to its own entities.
    /// All of it lands when the tick ends, or if this fails, nothing has changed.
    pub fn place(&mut self, level: LevelId, id: InstanceId, offset: Vec3) -> Result<Placed, Fault> {
        let prepared =
            self.catalog.approved_level(level).filter(|_| self.objects().is_prepared(level));
        let instance = Instance { id, level, offset };
        let start = self.pending.staged.entities.len();
        let level = self.admit(prepared, instance)?;
        if level.is_roster() {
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
        let len = level.entity_count();
        self.pending.staged.entities.resize(start + len, Entity::NONE);
        self.create(level, start);
        let resolved = self
            .fill(level, start, offset)
            .and_then(|own| self.check_parents(start).map(|()| own + shared))
            .inspect_err(|_| self.pending.staged.entities.truncate(start))?;
        self.put_in_use(level, start);
        self.pending.staged.placed.push(Placement { instance, serial: 0, start, len });
        let has_uuids = level.sound_names().is_ok_and(|names| names.document().is_some());
        Ok(Placed { created: len, published: if has_uuids { len } else { 0 }, resolved })
    }

    /// Despawns what is left of an instance, and has the binding table forget it, when the tick ends. Returns
    /// `false` if it is not placed. The root cannot be removed.
    pub fn remove_instance(&mut self, id: InstanceId) -> bool {
        let bindings = &self.registry.bindings;
        let staged = &self.pending.staged;
        if let Some(placement) = bindings.find(id) {
            self.despawn_batch(bindings.entities_of(placement).iter().copied());
        } else if let Some(&Placement { start, len, .. }) =
            staged.placed.iter().find(|new| new.instance.id == id)
        {
            (start..start + len).for_each(|at| _ = self.despawn(self.pending.staged.entities[at]));
        } else {
            return false;
        }
        let leaving = &mut self.pending.staged.leaving;
        leaving.extend((!leaving.contains(&id)).then_some(id));
        true
    }

    /// Checks the request, and the room in the binding table.
    fn admit(&self, level: Option<Level<'a>>, instance: Instance) -> Result<Level<'a>, Fault> {
        let bindings = &self.registry.bindings;
        let staged = &self.pending.staged;
        let model = &self.registry.model;
        let fits = |pool: usize, wanted| {
            let usage = bindings.usage[pool];
            (wanted <= usage.capacity).then_some(()).ok_or(Full::new(usage.pool, usage.capacity))
        };
        fits(0, bindings.placed.len() + staged.placed.len() + 1)?;
        let level = level.ok_or(Missing::Unprepared)?;
        assert!(Arc::ptr_eq(model, self.catalog.model()), "a store is used with its own catalog");
        if self.objects().instance(instance.id).is_some()
            || staged.placed.iter().any(|new| new.instance.id == instance.id)
        {
            return Err(Fault::InstanceInUse(instance.id));
        }
        if !instance.offset.is_finite() {
            return Err(Fault::Unplaceable("its offset is not finite"));
        }
        if instance
            .offset
            .to_array()
            .iter()
            .zip(model.position())
            .any(|(&by, lane)| by != 0.0 && lane.is_none())
        {
            return Err(Fault::Unplaceable(
                "no `transform` component has a position along each axis of its offset",
            ));
        }
        fits(1, bindings.entities.len() + staged.entities.len() + level.entity_count())?;
        Ok(level)
    }

    /// Checks that each of a level's groups has a table with room for it.
    fn find_tables(&mut self, level: Level<'a>) -> Result<(), Fault> {
        let model = &self.registry.model;
        let groups = &level.blob().groups;
        self.pending.release_unused();
        for (index, group) in groups.iter().enumerate() {
            let table = match model.kinds() {
                [] => self.pending.claim(self.registry, set_of(group)),
                _ => Some(index),
            };
            let table = table.ok_or_else(|| Full::new(Pool::Sets, self.pending.spare_tables()))?;
            let capacity = self.registry.tables[table].capacity;
            if group.ordinals.len() > capacity - self.pending.tables[table].end {
                return Err(Full::new(Pool::Kind(model.native_kind_id(table)), capacity).into());
            }
            // Only a forged pack could have two groups for one table, and their rows would overlap.
            if model.kinds().is_empty()
                && groups[..index].iter().any(|other| set_of(other).eq(set_of(group)))
            {
                return Err(Fault::Unplaceable("it has one set of components twice"));
            }
        }
        Ok(())
    }

    fn table_for(&self, index: usize, group: &ArchivedGroup) -> Option<usize> {
        match self.registry.model.kinds() {
            [] => self.pending.table_of(self.registry, set_of(group)),
            _ => Some(index),
        }
    }

    /// Each of an admitted level's groups, its table, and the rows there that it will have.
    fn groups(
        &self,
        level: Level<'a>,
    ) -> impl Iterator<Item = (usize, &'a ArchivedGroup, Range<usize>)> {
        level.blob().groups.iter().enumerate().filter_map(|(index, group)| {
            let table = self.table_for(index, group)?;
            let start = self.pending.tables[table].end;
            Some((table, group, start..start + group.ordinals.len()))
        })
    }

    /// The first pass: finds the handle that each entity will have.
    fn create(&mut self, level: Level<'a>, start: usize) {
        let mut entities = std::mem::take(&mut self.pending.staged.entities);
        let registry = self.registry;
        let mut minted = self.pending.minted;
        for (table, group, rows) in self.groups(level) {
            let numbers = registry.tables[table].slots.start();
            let slots = registry.slots.start();
            for (row, ordinal) in rows.zip(group.ordinals.iter()) {
                // SAFETY: the row is within capacity and not in use, and there is a slot for every row of
                // capacity. Nothing borrows a slot that is not minted.
                entities[start + ordinal.to_native() as usize] = unsafe {
                    if row >= self.pending.tables[table].minted {
                        let location = registry.packing.pack(table, row);
                        slots
                            .add(minted)
                            .write(Slot { generation: Entity::FIRST_GENERATION, location });
                        numbers.add(row).write(minted as u32);
                        minted += 1;
                    }
                    let slot = *numbers.add(row);
                    Entity { slot, generation: (*slots.add(slot as usize)).generation }
                };
            }
        }
        self.pending.staged.entities = entities;
    }

    /// The second pass: writes the values, resolves their links and runs the recipes. Returns the number of links.
    fn fill(&self, level: Level<'a>, start: usize, offset: Vec3) -> Result<usize, Fault> {
        let registry = self.registry;
        let entities = &self.pending.staged.entities[start..];
        let mut settler = Settler::new(&registry.model, entities, offset);
        for (table, group, rows) in self.groups(level) {
            for column in &registry.tables[table].columns {
                // SAFETY: the rows are within capacity and not in use.
                let bytes = unsafe { column.spare_rows(rows.clone()) };
                let Some(stored) = group.column(column.component) else {
                    bytes.fill(0);
                    continue;
                };
                bytes.copy_from_slice(&stored.rows);
                for (row, fields) in stored.inherited.iter().enumerate() {
                    level.inherit(
                        column.component,
                        fields.to_native(),
                        &mut bytes[row * column.size..][..column.size],
                    );
                }
                settler.settle(column.component, bytes);
            }
            // SAFETY: as above.
            unsafe { registry.start(table, rows, self.catalog) }
                .map_err(|(_, refusal)| refusal.fault(&registry.model, table))?;
        }
        for group in level.blob().sparse.iter() {
            let stored = &group.columns[0];
            for (stored_row, ordinal) in group.ordinals.iter().enumerate() {
                let (table, row) = self.row_of(entities[ordinal.to_native() as usize]);
                let column = &registry.tables[table].sparse
                    [registry.sparse_index[stored.component()]]
                .column;
                // SAFETY: as above.
                let bytes = unsafe { column.spare_rows(row..row + 1) };
                level.read_row(stored, stored_row, bytes);
                settler.settle(column.component, bytes);
            }
        }
        Ok(settler.resolved)
    }

    /// The table and row of an entity that `create` gave.
    pub(super) fn row_of(&self, entity: Entity) -> (usize, usize) {
        self.registry.packing.unpack(self.staged_slot(entity).location)
    }

    /// The slot of an entity that `create` gave.
    pub(super) fn staged_slot(&self, entity: Entity) -> Slot {
        // SAFETY: the slot is within the buffer, and slots are written only through `&mut self`.
        unsafe { *self.registry.slots.start().add(entity.index()) }
    }

    fn put_in_use(&mut self, level: Level<'a>, start: usize) {
        self.pending.touches_tables = true;
        for (index, group) in level.blob().groups.iter().enumerate() {
            let Some(table) = self.table_for(index, group) else { continue };
            let table = &mut self.pending.tables[table];
            table.end += group.ordinals.len();
            self.pending.minted += table.end.saturating_sub(table.minted);
            table.minted = table.minted.max(table.end);
        }
        for group in level.blob().sparse.iter() {
            for ordinal in group.ordinals.iter() {
                let (table, row) =
                    self.row_of(self.pending.staged.entities[start + ordinal.to_native() as usize]);
                let table = &mut self.pending.tables[table];
                let (word, bit) = bit(row);
                table.placing[self.registry.sparse_index[group.columns[0].component()]][word] |=
                    bit;
                table.any_masks = true;
            }
        }
    }
}

/// Makes a level's values those of one copy.
pub(super) struct Settler<'a> {
    model: &'a Model,
    entities: &'a [Entity],
    offset: Vec3,
    resolved: usize,
}

impl<'a> Settler<'a> {
    /// `entities` are those of the copy, in id order.
    pub fn new(model: &'a Model, entities: &'a [Entity], offset: Vec3) -> Self {
        Self { model, entities, offset, resolved: 0 }
    }

    pub fn settle(&mut self, component: usize, rows: &mut [u8]) {
        let model = self.model;
        let record = &self.model.components()[component].record;
        let starts = (0..rows.len()).step_by(record.size.max(1));
        for start in starts.clone().take_while(|_| record.can_hold(Leaf::ENTITY)) {
            RecordWriter::new(model, record, &mut rows[start..]).rewrite(
                Leaf::ENTITY,
                |link, mut to| {
                    to.set_entity(self.entities[link.index()]);
                    self.resolved += 1;
                },
            );
        }
        if model.transform() != Some(component) {
            return;
        }
        for (by, lane) in self.offset.to_array().into_iter().zip(model.position()) {
            let Some(lane) = lane.filter(|_| by != 0.0) else { continue };
            for start in starts.clone() {
                match &mut rows[start + lane.start..start + lane.end] {
                    single @ [_, _, _, _] => {
                        single.copy_from_slice(
                            &(bytemuck::pod_read_unaligned::<f32>(single) + by).to_le_bytes(),
                        );
                    }
                    double => double.copy_from_slice(
                        &(bytemuck::pod_read_unaligned::<f64>(double) + f64::from(by))
                            .to_le_bytes(),
                    ),
                }
            }
        }
    }
}

impl Column {
    /// # Safety
    /// The rows are within capacity, and nothing else borrows them. They must be left holding valid values.
    #[expect(clippy::mut_from_ref, reason = "the buffer is written through its pointer")]
    pub(super) unsafe fn spare_rows(&self, rows: Range<usize>) -> &mut [u8] {
        // SAFETY: the caller's promise.
        unsafe {
            std::slice::from_raw_parts_mut(
                self.bytes.start().add(rows.start * self.size),
                rows.len() * self.size,
            )
        }
    }
}
