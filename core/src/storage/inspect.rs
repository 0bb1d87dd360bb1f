//! Entities by number, for the inspector. All but `patch` may be called between the systems of a tick.

use glam::Vec3;

use super::column::Column;
use super::hash::StateHasher;
use super::store::Store;
use crate::model::RecordView;
use crate::model::lanes::read_lane;
use crate::schema::plain::Entity;
use crate::values::{Part, Patch, Place, Step};

/// What waits for commit that bears on one component of one entity. It changes when a system asks for more.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Awaited {
    is_spawned: bool,
    is_despawned: bool,
    morphs: usize,
    additions: usize,
    is_removed: bool,
}

impl Store {
    /// The table of a living entity.
    pub fn table_of(&self, entity: Entity) -> Option<usize> {
        self.registry.locate(entity).ok().map(|(table, _)| table)
    }

    /// A living entity's component or list.
    pub fn part(&self, entity: Entity, component: usize) -> Option<Part<'_>> {
        let model = &*self.registry.model;
        let declared = &model.components()[component];
        let Some(item) = &declared.list_item else {
            let bytes = self.registry.bytes(entity, component)?;
            return Some(Part::Record(RecordView::new(model, &declared.record, bytes)));
        };
        self.table_of(entity)?;
        let (_, pool) = self.registry.list_pools().find(|(list, _)| *list == component)?;
        Some(Part::List(model, item, pool.get(entity.index()).1))
    }

    /// The components that a table's entities have or may have: the dense ones, and then the sparse ones and the lists.
    pub fn possible_components(&self, table: usize) -> impl Iterator<Item = usize> + Clone {
        let dense = self.registry.tables[table].columns.iter().map(|column| column.component);
        dense.chain(self.registry.model.sparse_components().iter().copied())
    }

    /// Gives the field at a path in each row of a table, if it is of a dense component and lies alike in every value.
    pub fn field_by_row<'a>(
        &'a self,
        table: usize,
        component: usize,
        path: &[Step],
    ) -> Option<impl Fn(usize) -> Part<'a> + use<'a>> {
        let model = &*self.registry.model;
        let column = self.dense_column(table, component)?;
        let place = Place::find(model, &model.components()[component].record, path)?;
        Some(move |row| place.part(model, column.bytes.row(row)))
    }

    /// Gives the position in each row of a table, if that has a dense transform.
    pub fn position_by_row(&self, table: usize) -> Option<impl Fn(usize) -> Vec3> {
        let column = self.dense_column(table, self.registry.model.transform()?)?;
        let lanes = self.registry.model.position();
        Some(move |row| {
            let bytes = column.bytes.row(row);
            Vec3::from(
                lanes.each_ref().map(|it| it.clone().map_or(0.0, |it| read_lane(&bytes[it]))),
            )
        })
    }

    /// The position of a living entity, if it has one.
    pub fn position(&self, entity: Entity) -> Option<Vec3> {
        let (table, row) = self.registry.locate(entity).ok()?;
        Some(self.position_by_row(table)?(row))
    }

    fn dense_column(&self, number: usize, component: usize) -> Option<&Column> {
        let table = &self.registry.tables[number];
        table.column(component).filter(|_| self.registry.index.is_shown(component, table, number))
    }

    /// Whether a patch of an entity's component would make the entity its own ancestor.
    #[allow(unsafe_code)]
    pub fn would_loop(&self, entity: Entity, component: usize, patch: &Patch) -> bool {
        let registry = &self.registry;
        let parents =
            registry.parents.filter(|it| (it.components)(&registry.model)[0] == component);
        let Some((parents, part)) = parents.zip(self.part(entity, component)) else { return false };
        // SAFETY: each is a row of the attachment's column, or a valid replacement for one.
        let parent_in = |bytes| unsafe { (parents.parent)(bytes) };
        let next = |&ancestor: &Entity| parent_in(registry.bytes(ancestor, component)?);
        let ancestors = std::iter::successors(parent_in(patch.bytes_for(part)), next);
        ancestors.take(self.living()).any(|ancestor| ancestor == entity)
    }

    /// Changes the component or the list that the patch was made from. Commit must follow.
    #[allow(unsafe_code)]
    pub fn patch(&mut self, entity: Entity, component: usize, patch: &Patch) {
        let Some(bytes) = self.part(entity, component).map(|it| patch.bytes_for(it)) else {
            return;
        };
        let registry = &mut self.registry;
        let list = registry.model.list_components().iter().position(|&list| list == component);
        let place = match list.map(|list| &registry.lists[list]) {
            // SAFETY: the store is borrowed exclusively. The length stays the same.
            Some(pool) => unsafe { pool.resize(entity.index(), bytes.len() / pool.size, 0) }.ok(),
            None => (registry.locate(entity).ok())
                .and_then(|(table, row)| registry.value_mut(table, row, component)),
        };
        place.into_iter().for_each(|place| place.copy_from_slice(bytes));
    }

    /// What this tick's systems have so far asked for that commit may change this component by.
    pub fn awaited(&self, entity: Entity, component: usize) -> Awaited {
        let Self { registry, pending, .. } = self;
        let Some((table, row)) = pending.locate(registry, entity) else {
            return Awaited::default();
        };
        let mut queued = pending.despawn_queue[..pending.despawn_count].iter();
        let morphs = pending.morphs[..pending.morph_count].iter();
        let world_row = registry.tables[table].first_row + row;
        let sparse = registry.sparse.iter().position(|set| set.values.component == component);
        let sparse = sparse.map(|set| &pending.sparse[set]);
        let additions = sparse.map_or(&[][..], |queue| &queue.rows[..queue.len]).iter();
        Awaited {
            is_spawned: row >= registry.tables[table].len,
            is_despawned: pending.tables[table].despawning.contains(row)
                || queued.any(|&location| registry.packing.unpack(location) == (table, row)),
            morphs: morphs.filter(|morph| morph.slot == entity.slot).count(),
            additions: additions.filter(|&&added| added as usize == world_row).count(),
            is_removed: sparse.is_some_and(|it| it.is_removing && it.removing.contains(world_row)),
        }
    }

    /// Writes what waits for commit, so that a system which differs only in its commands can be named.
    pub fn hash_pending(&self, hasher: &mut StateHasher<'_>) {
        let Self { registry, pending, nan_screens, .. } = self;
        let rows = |hasher: &mut StateHasher<'_>, component: usize, bytes: &[u8]| {
            let record = &registry.model.components()[component].record;
            hasher.rows(record, &nan_screens[component], bytes);
        };
        let queued = pending.despawn_queue[..pending.despawn_count].iter();
        let mut despawns = Vec::from_iter(queued.map(|&it| registry.packing.unpack(it)));
        for (number, (table, waiting)) in registry.tables.iter().zip(&pending.tables).enumerate() {
            if waiting.end > table.len {
                hasher.number((waiting.end - table.len) as u64);
                for column in &table.columns {
                    rows(hasher, column.component, column.bytes.rows(table.len..waiting.end));
                }
            }
            let marked = waiting.despawning.rows_in(0..waiting.end.div_ceil(64));
            despawns.extend(marked.map(|row| (number, row)));
        }
        despawns.sort_unstable();
        despawns.dedup();
        despawns.iter().for_each(|&(table, row)| hasher.number((table as u64) << 32 | row as u64));
        for (set, queue) in registry.sparse.iter().zip(&pending.sparse) {
            hasher.number(queue.len as u64);
            rows(hasher, set.values.component, &queue.values[..queue.len * set.values.size]);
            let words = if queue.is_removing { registry.world_rows.div_ceil(64) } else { 0 };
            hasher.number(queue.removing.rows_in(0..words).count() as u64);
        }
    }
}
