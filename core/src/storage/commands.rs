//! Structural changes, which wait for commit.
#![allow(unsafe_code)]

use std::slice::from_raw_parts;

use super::fetch::EntitySlice;
use super::index::ComponentPtr;
use super::pending::{Morph, Pending};
use super::recipes::Refusal;
use super::registry::Registry;
use super::rows::write_rows;
use super::slots::Slot;
use crate::catalog::Catalog;
use crate::catalog::kind::Kind;
use crate::fault::{Fault, Full, Missing, Pool};
use crate::schema::plain::{Def, Entity, Follows, Sparse, bytes_of};

/// Spawns, despawns, and changes of kind and of sparse components. They all land when the tick commits.
///
/// Space is reserved at once, so a full pool is reported here and commit cannot fail.
pub struct Commands<'a> {
    pub(super) registry: &'a Registry,
    pub(super) pending: &'a mut Pending,
    pub(super) catalog: &'a Catalog,
}

impl Commands<'_> {
    /// Spawns an entity, after running its kind's recipe on it. Commands accept the handle at
    /// once; queries and lookups find the entity after commit.
    ///
    /// Rows that this tick's despawns free can be spawned into from the next tick on.
    #[inline(always)]
    pub fn spawn<K: Kind>(&mut self, components: K) -> Result<Entity, Fault> {
        self.spawn_batch([components]).map(|spawned| spawned.at(0))
    }

    /// Spawns all of a batch, or if it does not fit or a recipe fails, none of it. It is faster
    /// than spawning one at a time.
    #[inline(always)]
    pub fn spawn_batch<K: Kind>(
        &mut self,
        batch: impl IntoIterator<Item = K, IntoIter: ExactSizeIterator>,
    ) -> Result<EntitySlice<'_>, Fault> {
        let registry = self.registry;
        let batch = batch.into_iter();
        let index = registry.model.kind_of::<K>();
        let table = &registry.tables[index];
        let pending = &mut self.pending.tables[index];
        let count = batch.len();
        if count > table.capacity - pending.end {
            return Err(Full { pool: Pool::Kind(K::ID), capacity: table.capacity }.into());
        }
        let start = pending.end;
        // SAFETY: these rows are within capacity and past the committed ones, so nothing borrows them.
        let end = unsafe { write_rows(&table.columns, start..start + count, batch, self.catalog)? };
        Ok(self.give_handles(index, end))
    }

    /// Gives an entity another kind, with these components, after running that kind's recipe on them. It keeps its
    /// handle, and with that the links to it, its id, its sparse components and its lists.
    ///
    /// It takes a row of the new kind at once, as a spawn does, and changes when the tick commits. Of two morphs in
    /// one tick the later wins, and a despawn wins over both.
    pub fn morph<K: Kind>(&mut self, entity: Entity, components: K) -> Result<(), Fault> {
        let kind = self.registry.model.kind_of::<K>();
        self.morph_with(entity, kind, |commands| commands.spawn(components)).map(drop)
    }

    /// The same, where `spawn` makes a stand-in of the new kind. The entity will have that one's components.
    #[doc(hidden)]
    #[inline]
    pub fn morph_with<E: From<Fault>>(
        &mut self,
        entity: Entity,
        kind: usize,
        spawn: impl FnOnce(&mut Self) -> Result<Entity, E>,
    ) -> Result<Entity, E> {
        let registry = self.registry;
        let (table, row) =
            self.pending.locate(registry, entity).ok_or(Fault::from(Missing::Stale(entity)))?;
        let count = self.pending.morph_count;
        let is_committed = row < registry.tables[table].len;
        let epoch =
            if is_committed { registry.spawn_epoch(entity.index()) } else { Morph::JUST_SPAWNED };
        let new_row = self.pending.tables[kind].end;
        if count == self.pending.morphs.len() && new_row < registry.tables[kind].capacity {
            return Err(Fault::from(Full::new(Pool::Morphs, count)).into());
        }
        let stand_in = spawn(self)?;
        assert!(self.pending.tables[kind].end == new_row + 1, "a morph spawns one stand-in");
        let location = registry.packing.pack(kind, new_row);
        self.pending.morphs[count] = Morph { slot: entity.slot, location, epoch };
        self.pending.morph_count += 1;
        Ok(stand_in)
    }

    /// A component as a level would give it to an entity that names only this definition, for a spawn or a morph. A field
    /// that the definition lacks has its default, or else is zero, empty or none.
    pub fn inherit<T: Follows>(&self, definition: Def<T::Definition>) -> T {
        self.registry.inherit(definition, self.catalog)
    }

    /// Spawns an entity whose components have their defaults, and runs no recipe. `None` if the pool is full.
    #[doc(hidden)]
    pub fn spawn_untyped(&mut self, kind: usize) -> Result<Option<Entity>, Refusal> {
        let Registry { tables, starting_values, .. } = self.registry;
        let table = &tables[kind];
        let row = self.pending.tables[kind].end;
        if row == table.capacity {
            return Ok(None);
        }
        for column in &table.columns {
            let value = starting_values.get(column.component);
            let unnameable = value.blanks.iter().find(|blank| blank.has_no_target);
            let unnameable = unnameable.map(|blank| (blank.field, Refusal::NOTHING_TO_NAME));
            if let Some((field, cause)) = value.flaw.or(unnameable) {
                return Err(Refusal::Unset { component: column.component, field, cause });
            }
            // SAFETY: nothing borrows a row that is within capacity and past the committed ones, and a
            // starting value is a value of its component.
            value.fill(unsafe { column.bytes.spare_rows(row..row + 1) });
        }
        Ok(Some(self.give_handles(kind, row + 1).at(0)))
    }

    /// Gives handles to the rows of a table that have been written, up to `end`, which is within its capacity.
    #[inline(always)]
    pub(super) fn give_handles(&mut self, index: usize, end: usize) -> EntitySlice<'_> {
        let registry = self.registry;
        let pending = &mut self.pending.tables[index];
        let table = &registry.tables[index];
        let start = std::mem::replace(&mut pending.end, end);
        if start == table.len {
            self.pending.touched_tables.insert(index);
        }
        let rows = table.slots.start();
        let slots = registry.slots.start();
        while pending.used_slots < end {
            let location = registry.packing.pack(index, pending.used_slots);
            // SAFETY: there is a slot for every row of capacity, and nothing borrows a slot that is not yet used.
            unsafe {
                slots
                    .add(self.pending.used_slots)
                    .write(Slot { generation: Entity::FIRST_GENERATION, location });
                rows.add(pending.used_slots).write(self.pending.used_slots as u32);
            }
            pending.used_slots += 1;
            self.pending.used_slots += 1;
        }
        // SAFETY: both are filled in this far, and are not written while `self` is borrowed.
        unsafe {
            EntitySlice {
                table: index,
                rows: from_raw_parts(rows.add(start), end - start),
                slots: from_raw_parts(slots, self.pending.used_slots),
            }
        }
    }

    /// How many more of a kind can be spawned in this tick.
    pub fn room<K: Kind>(&self) -> usize {
        let index = self.registry.model.kind_of::<K>();
        self.registry.tables[index].capacity - self.pending.tables[index].end
    }

    /// Despawns an entity. It cannot fail, and asking twice is harmless. Returns `false` if the
    /// handle was stale.
    #[inline(always)]
    pub fn despawn(&mut self, entity: Entity) -> bool {
        let Some((table, row)) = self.pending.locate(self.registry, entity) else { return false };
        let pending = &mut *self.pending;
        if pending.despawn_count == pending.despawn_queue.len() {
            pending.flush_despawns(self.registry.packing);
        }
        pending.despawn_queue[pending.despawn_count] = self.registry.packing.pack(table, row);
        pending.despawn_count += 1;
        true
    }

    /// Whether an entity has been despawned in this tick, and so is about to go. Ask before a death has effects, such
    /// as dropping loot, that must happen only once.
    pub fn is_despawning(&self, entity: Entity) -> bool {
        let pending = &*self.pending;
        pending.locate(self.registry, entity).is_some_and(|(table, row)| {
            let queued = &pending.despawn_queue[..pending.despawn_count];
            pending.tables[table].despawning.contains(row)
                || queued.contains(&self.registry.packing.pack(table, row))
        })
    }

    /// Whether anything waits for commit.
    #[doc(hidden)]
    pub fn has_changes(&self) -> bool {
        !self.pending.is_idle()
    }

    /// Despawns each of a batch, passing over stale handles. It is faster than despawning one at a time.
    #[inline]
    pub fn despawn_batch(&mut self, batch: impl IntoIterator<Item = Entity>) {
        let packing = self.registry.packing;
        let locator = self.pending.locator(self.registry);
        let mut locations = [0; 256];
        let mut len = 0;
        for entity in batch {
            if len == locations.len() {
                self.pending.mark_despawning(packing, &locations[..std::mem::take(&mut len)]);
            }
            if let Some(location) = locator.location(entity) {
                locations[len] = location;
                len += 1;
            }
        }
        self.pending.mark_despawning(packing, &locations[..len]);
    }

    /// Gives an entity a sparse component, or replaces the one that it has.
    #[inline]
    pub fn add<T: Sparse>(&mut self, entity: Entity, component: T) -> Result<(), Fault> {
        self.add_batch([(entity, component)])
    }

    /// As [`add`](Self::add) for each of a batch, up to the first that fails. It is faster than adding one at a time.
    #[inline]
    pub fn add_batch<T: Sparse>(
        &mut self,
        batch: impl IntoIterator<Item = (Entity, T)>,
    ) -> Result<(), Fault> {
        let write = |component: T, place: &mut [u8]| place.copy_from_slice(bytes_of(&component));
        self.queue_additions(
            self.sparse_index::<T>(),
            (T::ID, size_of::<T>()),
            batch.into_iter(),
            write,
        )
    }

    /// As `add`, for the sparse component with this number.
    ///
    /// # Safety
    /// `write` leaves a value of that component.
    #[doc(hidden)]
    pub unsafe fn add_untyped(
        &mut self,
        entity: Entity,
        component: usize,
        write: impl Fn(&mut [u8]),
    ) -> Result<(), Fault> {
        let sparse = self.sparse_numbered(component);
        let size = self.registry.model.components()[component].record.size;
        let batch = std::iter::once((entity, ()));
        self.queue_additions(sparse, ("any", size), batch, |(), place| write(place))
    }

    #[inline(always)]
    fn queue_additions<T>(
        &mut self,
        sparse: usize,
        (id, size): (&'static str, usize),
        mut batch: impl Iterator<Item = (Entity, T)>,
        write: impl Fn(T, &mut [u8]),
    ) -> Result<(), Fault> {
        let locator = self.pending.locator(self.registry);
        let Pending { tables, sparse: queues, touched_sparse, .. } = &mut *self.pending;
        touched_sparse.insert(sparse);
        let queue = &mut queues[sparse];
        let rows = &mut *queue.rows;
        let values = &mut queue.values[..rows.len() * size];
        let is_removing = queue.is_removing;
        let mut len = queue.len;
        let mut next = batch.next();
        'batch: loop {
            let Some((first, _)) = next else { break Ok(()) };
            let Some((table, _)) = locator.locate(tables, first) else {
                break Err(Missing::Stale(first).into());
            };
            let end = tables[table].end;
            let first_row = self.registry.tables[table].first_row;
            while let Some((entity, value)) = next.take() {
                let Some(row) = locator.locate_in(table, end, entity) else {
                    next = Some((entity, value));
                    break;
                };
                let Some(place) = rows.get_mut(len) else {
                    break 'batch Err(Full { pool: Pool::Additions(id), capacity: len }.into());
                };
                *place = (first_row + row) as u32;
                // SAFETY: `values` has been cut to as many as `rows` has.
                write(value, unsafe { values.get_unchecked_mut(len * size..(len + 1) * size) });
                // Of an addition and a removal in one tick, the later wins.
                if is_removing {
                    queue.removing.remove(first_row + row);
                }
                len += 1;
                // The length is stored now, so that the queue is whole if the iterator panics.
                queue.len = len;
                next = batch.next();
            }
        }
    }

    /// Takes a sparse component from an entity, if it has one. Returns `false` if the handle was stale.
    #[inline]
    pub fn remove<T: Sparse>(&mut self, entity: Entity) -> bool {
        self.mark_removals(self.sparse_index::<T>(), [entity])
    }

    /// As [`remove`](Self::remove) for each of a batch, passing over stale handles. It is faster than removing one
    /// at a time.
    #[inline]
    pub fn remove_batch<T: Sparse>(&mut self, batch: impl IntoIterator<Item = Entity>) {
        self.mark_removals(self.sparse_index::<T>(), batch);
    }

    /// As `remove`, for the sparse component with this number.
    #[doc(hidden)]
    pub fn remove_untyped(&mut self, entity: Entity, component: usize) -> bool {
        self.mark_removals(self.sparse_numbered(component), [entity])
    }

    /// Returns whether any handle was not stale.
    #[inline(always)]
    fn mark_removals(&mut self, sparse: usize, batch: impl IntoIterator<Item = Entity>) -> bool {
        let locator = self.pending.locator(self.registry);
        let Pending { tables, sparse: queues, touched_sparse, .. } = &mut *self.pending;
        touched_sparse.insert(sparse);
        let queue = &mut queues[sparse];
        queue.is_removing = true;
        let mut batch = batch.into_iter().peekable();
        let mut insert = queue.removing.inserter(batch.size_hint().0);
        let mut any = false;
        while let Some(&first) = batch.peek() {
            let Some((table, _)) = locator.locate(tables, first) else {
                batch.next();
                continue;
            };
            let end = tables[table].end;
            let first_row = self.registry.tables[table].first_row;
            any = true;
            while let Some(row) = batch.peek().and_then(|&it| locator.locate_in(table, end, it)) {
                insert(first_row + row);
                batch.next();
            }
        }
        any
    }

    /// Has an entity drawn where it is, with no interpolation from where it was: for a teleport.
    /// Returns `false` if the handle was stale.
    pub fn snap(&mut self, entity: Entity) -> bool {
        let Some((table, row)) = self.pending.locate(self.registry, entity) else { return false };
        self.snap_row(table, row);
        true
    }

    pub(super) fn snap_row(&mut self, table: usize, row: usize) {
        if self.registry.tables[table].previous.is_some() {
            self.pending.tables[table].snapping.insert(row);
            self.pending.touched_tables.insert(table);
        }
    }

    /// Whether a row has interpolated components but no previous values, as after a spawn or a snap.
    #[inline]
    pub(super) fn is_snapped(&self, table: usize, row: usize) -> bool {
        let previous = self.registry.tables[table].previous.as_ref();
        previous.is_some_and(|it| !it.has(row) || self.pending.tables[table].snapping.contains(row))
    }

    fn sparse_numbered(&self, component: usize) -> usize {
        self.registry.index.set_of(component).expect("the component is not sparse")
    }

    #[inline(always)]
    fn sparse_index<T: Sparse>(&self) -> usize {
        const {
            assert!(
                T::SPARSE,
                "mark the component `#[precast(sparse)]` instead of implementing `Sparse`"
            )
        };
        ComponentPtr::of::<T>(self.registry.index.types()).set()
    }
}
