//! Places entities that follow a parent, when something that they depend on has been written.
//!
//! All that it keeps is derived, and a rollback needs no care: the marks say what to check again.
#![allow(unsafe_code)]

use super::child_order::{ChildOrder, NO_PARENT, Tie};
use super::commands::Commands;
use super::cursor::ColumnCursor;
use super::entities::Entities;
use super::index::ComponentPtr;
use super::parents::Attachment;
use super::registry::Registry;
use crate::fault::{Fault, Missing, OutOfMemory};
use crate::memory::bits::{bit, numbers_in};
use crate::memory::budget::Budget;
use crate::memory::marks::Reader;
use crate::schema::plain::{Component, Entity, Record};

type Propagate =
    fn(&mut Hierarchy, &mut Entities<'_>, Option<&mut Commands<'_>>) -> Result<(), Fault>;

/// The code of a hierarchy, with the type of its attachment erased.
#[derive(Clone, Copy)]
pub struct HierarchyType {
    /// The most entities that can be attached.
    capacity: fn(&Entities<'_>) -> usize,
    propagate: Propagate,
}

impl HierarchyType {
    /// The hierarchy that the component `A` makes.
    pub fn of<A: Attachment>() -> Self {
        Self {
            capacity: |entities| entities.read::<&A>().capacity(),
            propagate: Hierarchy::propagate_as::<A>,
        }
    }
}

/// What one store's attached entities are placed by.
pub struct Hierarchy {
    propagate: Propagate,
    store: u64,
    order: ChildOrder,
    /// A bit for each table that has a child or a parent.
    tables: Vec<u64>,
    /// Whether the order must be made again, as when it has left out orphans or met a fault.
    is_stale: bool,
}

impl Hierarchy {
    /// The hierarchy of the store that has these entities.
    pub async fn new(
        ty: HierarchyType,
        entities: &Entities<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let registry = entities.registry;
        Ok(Self {
            propagate: ty.propagate,
            store: registry.identity,
            order: ChildOrder::new((ty.capacity)(entities), registry.slots.len(), budget).await?,
            tables: budget.filled(registry.occupied.len(), 0).await?,
            is_stale: true,
        })
    }

    /// Places every child. If given commands, it also despawns each child that has lost an ancestor, and snaps each
    /// whose parent has been snapped. Within a tick, give none: a parent that is missing may only be waiting for commit.
    ///
    /// # Panics
    /// If the entities are another store's.
    pub fn propagate(
        &mut self,
        entities: &mut Entities<'_>,
        commands: Option<&mut Commands<'_>>,
    ) -> Result<(), Fault> {
        assert_eq!(
            entities.registry.identity, self.store,
            "a hierarchy is used with its own store"
        );
        (self.propagate)(self, entities, commands)
    }

    fn propagate_as<A: Attachment>(
        &mut self,
        entities: &mut Entities<'_>,
        mut commands: Option<&mut Commands<'_>>,
    ) -> Result<(), Fault> {
        let registry = entities.registry;
        // It counts as stale until the end, since the marks are gone if the game's code fails or panics.
        let was_stale = std::mem::replace(&mut self.is_stale, true);
        let may_have_changed = self.take_marks::<A>(registry) | self.take_structure_marks(registry);
        let is_moved = self.take_marks::<A::Transform>(registry);
        let mut any_orphans = false;
        if was_stale || (may_have_changed && !self.order.holds::<A>(entities)) {
            any_orphans = self.order.sort::<A>(entities, commands.as_deref_mut())?;
            self.find_tables::<A>(registry);
            // The order takes in the marks of any table that is new to it.
            self.take_marks::<A>(registry);
            self.take_structure_marks(registry);
        }
        if was_stale || may_have_changed || is_moved {
            // SAFETY: the order holds, and the entities are borrowed exclusively.
            unsafe { place::<A>(&self.order.ties, registry) }.map_err(|location| {
                let (table, row) = registry.packing.unpack(location);
                Missing::Component(
                    registry.entity_in(table, row).unwrap_or(Entity::NONE),
                    A::Transform::ID,
                )
            })?;
            self.take_marks::<A::Transform>(registry);
        }
        commands.into_iter().for_each(|commands| self.snap_children(commands));
        self.is_stale = any_orphans;
        Ok(())
    }

    /// Notes the tables of the order, and each whose every new row would be attached.
    fn find_tables<A: Attachment>(&mut self, registry: &Registry) {
        let attached = ComponentPtr::of::<A>(registry.index.types());
        for (index, tables) in self.tables.iter_mut().enumerate() {
            // SAFETY: the word covers a table.
            *tables = if A::SPARSE { 0 } else { unsafe { attached.word(index) } };
        }
        let locations = self.order.ties.iter().flat_map(|tie| [tie.child, tie.parent]);
        for location in locations.filter(|&location| location != NO_PARENT) {
            let (word, bit) = bit(registry.packing.unpack(location).0);
            if self.tables[word] & bit == 0 {
                self.tables[word] |= bit;
            }
        }
    }

    fn each_table(&self) -> impl Iterator<Item = usize> {
        self.tables.iter().enumerate().flat_map(|(index, &word)| numbers_in(index, word))
    }

    /// Whether a `T` of a child or a parent may have been written.
    fn take_marks<T: Component>(&self, registry: &Registry) -> bool {
        let component = registry.model.component_of::<T>();
        if let Some(set) = registry.index.set_of(component) {
            return registry.sparse[set].values.bytes.marks.take_any(Reader::Hierarchy);
        }
        let columns =
            self.each_table().filter_map(|table| registry.tables[table].column(component));
        columns.fold(false, |any, column| any | column.bytes.marks.take_any(Reader::Hierarchy))
    }

    /// Whether an entity has come or gone in one of its tables. A spare table can become one whenever it is claimed.
    fn take_structure_marks(&self, registry: &Registry) -> bool {
        let spare =
            (0..registry.tables.len()).rev().take_while(|&table| registry.tables[table].is_spare);
        let marks = self.each_table().chain(spare).map(|table| &registry.tables[table].slots.marks);
        marks.fold(false, |any, marks| any | marks.take_any(Reader::Hierarchy))
    }

    fn snap_children(&self, commands: &mut Commands<'_>) {
        let Registry { tables, packing, .. } = commands.registry;
        let may_be_snapped =
            |table: usize| tables[table].previous.as_ref().is_some_and(|it| !it.is_complete);
        if !self.each_table().any(may_be_snapped) {
            return;
        }
        for tie in self.order.ties.iter().filter(|tie| tie.parent != NO_PARENT) {
            let (table, row) = packing.unpack(tie.parent);
            if commands.is_snapped(table, row) {
                let (table, row) = packing.unpack(tie.child);
                commands.snap_row(table, row);
            }
        }
    }
}

/// Works out each child's transform. Only one that changes is marked, so children at rest cost no checkpoint. It fails
/// with the location of an entity that has no transform.
///
/// # Safety
/// The order holds, and nothing borrows an `A` or a transform.
#[inline(never)]
unsafe fn place<A: Attachment>(mut ties: &[Tie], registry: &Registry) -> Result<(), u32> {
    let packing = registry.packing;
    let attachments = ComponentPtr::of::<A>(registry.index.types());
    let transforms = ComponentPtr::of::<A::Transform>(registry.index.types());
    let transforms_at = |location| {
        // SAFETY: each location in the order is a committed row.
        let found =
            unsafe { ColumnCursor::at::<A::Transform>(transforms, registry, packing, location) };
        found.map(|(cursor, _)| cursor).ok_or(location)
    };
    while let Some(&first) = ties.first() {
        if first.parent == NO_PARENT {
            ties = &ties[1..];
            continue;
        }
        let above = transforms_at(first.parent)?;
        let own = transforms_at(first.child)?;
        // SAFETY: the caller's promise, and the row is attached.
        let links =
            unsafe { ColumnCursor::new::<A>(attachments, registry, packing.unpack(first.child).0) };
        // These cursors serve every tie that follows between the same two tables, unless only some rows have a transform.
        let run = if A::Transform::SPARSE { &ties[..1] } else { ties };
        let mut placed = 0;
        // SAFETY: as above.
        let needs_marks = unsafe { own.needs_marks::<A::Transform>(Reader::Hierarchy) };
        for &Tie { child, parent } in run {
            if packing.unpack(child ^ first.child | parent ^ first.parent).0 != 0
                || parent == NO_PARENT
            {
                break;
            }
            let [row, parent_row] = [child, parent].map(|location| packing.unpack(location).1);
            // SAFETY: the caller's promise, each row has what is read, and no borrow outlives the call.
            unsafe {
                own.set(row, links.get::<A>(row).transform(above.get(parent_row)), needs_marks)
            };
            placed += 1;
        }
        ties = &ties[placed..];
    }
    Ok(())
}
