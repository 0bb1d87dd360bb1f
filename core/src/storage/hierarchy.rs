//! Places entities that follow a parent, in an order that is kept for as long as it holds.
//!
//! The order lists rows, parents first, with the location of each one's parent. It says nothing of who is in a row, so
//! it holds while every row's parent is still found at that location. It is derived, and a rollback needs no care: the
//! marks say what to check again.
#![allow(unsafe_code)]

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

/// Why entities whose parents form a loop are refused.
pub const PARENT_LOOP: &str = "it is its own ancestor";
/// In place of the location of a parent, for an entity that has none. No living entity is there.
const NO_PARENT: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Unseen,
    OnPath,
    Placed,
    Orphaned,
}

/// Rows of one table that follow each other in the order too.
#[derive(Clone, Copy)]
struct Rows {
    first: u32,
    len: u32,
}

/// The order in which a world's attached entities are placed.
pub struct Hierarchy {
    rows: Vec<Rows>,
    /// The location of each row's parent.
    parents: Vec<u32>,
    /// A bit for each table that has a child or a parent.
    tables: Vec<u64>,
    /// Whether the order must be made again, as when it has left out orphans or met a fault.
    is_stale: bool,
    /// While the order is made: the state of each attached entity's slot, and the entities that wait for an ancestor.
    visits: Vec<Visit>,
    path: Vec<Entity>,
}

impl Hierarchy {
    /// An order with space for `attachable` entities, in a store of so many slots and tables.
    pub async fn new(
        attachable: usize,
        slots: usize,
        tables: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        Ok(Self {
            rows: budget.empty_vec(attachable, Rows { first: 0, len: 0 }).await?,
            parents: budget.empty_vec(attachable, NO_PARENT).await?,
            tables: budget.filled(tables.div_ceil(64), 0).await?,
            is_stale: true,
            visits: budget.filled(slots, Visit::Unseen).await?,
            path: budget.empty_vec(attachable, Entity::NONE).await?,
        })
    }

    /// Places every child, unless nothing that it depends on has been written. If given commands, it also despawns
    /// each child that has lost an ancestor, and snaps each whose parent has been snapped. Within a tick, give none: a
    /// parent that is missing may only be waiting for commit.
    pub fn propagate<A: Attachment>(
        &mut self,
        entities: &mut Entities<'_>,
        mut commands: Option<&mut Commands<'_>>,
    ) -> Result<(), Fault> {
        let registry = entities.registry;
        let may_have_changed =
            self.take_marks::<A>(registry) | self.take_structure_marks::<A>(registry);
        let is_moved = self.take_marks::<A::Transform>(registry);
        if self.is_stale || (may_have_changed && !self.holds::<A>(entities)) {
            self.sort::<A>(entities, commands.as_deref_mut())?;
        } else if !may_have_changed && !is_moved {
            commands.into_iter().for_each(|commands| self.snap_children(commands));
            return Ok(());
        }
        // SAFETY: the order holds, and the entities are borrowed exclusively.
        unsafe { self.place::<A>(registry) }.inspect_err(|_| self.is_stale = true)?;
        self.take_marks::<A::Transform>(registry);
        commands.into_iter().for_each(|commands| self.snap_children(commands));
        Ok(())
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

    /// Whether an entity has come or gone in a table that has a parent, or whose every row is attached.
    fn take_structure_marks<A: Attachment>(&mut self, registry: &Registry) -> bool {
        if !A::SPARSE {
            let attached = ComponentPtr::of::<A>(registry.index.types());
            for (index, tables) in self.tables.iter_mut().enumerate().take(registry.occupied.len())
            {
                // SAFETY: the word covers a table.
                *tables |= unsafe { attached.word(index) };
            }
        }
        let marks = self.each_table().map(|table| &registry.tables[table].slots.marks);
        marks.fold(false, |any, marks| any | marks.take_any(Reader::Hierarchy))
    }

    /// Each run of rows: its table, its first row, and the locations of its rows' parents.
    #[inline(always)]
    fn runs(&self, registry: &Registry) -> impl Iterator<Item = (usize, usize, &[u32])> {
        let packing = registry.packing;
        let mut parents = &*self.parents;
        self.rows.iter().map(move |rows| {
            let (table, first) = packing.unpack(rows.first);
            (table, first, parents.split_off(..rows.len as usize).unwrap_or_default())
        })
    }

    /// Whether the attached rows are those of the order, and each one's parent is where the order says.
    fn holds<A: Attachment>(&self, entities: &Entities<'_>) -> bool {
        let registry = entities.registry;
        let links = ComponentPtr::of::<A>(registry.index.types());
        let slots = registry.committed_slots();
        let packing = registry.packing;
        let is_at = |parent: Entity, location: u32| {
            let (table, row) = packing.unpack(location);
            let slot = slots.get(parent.index());
            slot.is_some_and(|slot| {
                (slot.generation, slot.location) == (parent.generation, location)
            }) && row < registry.tables[table].len
        };
        entities.read::<&A>().count() == self.parents.len()
            && self.runs(registry).all(|(table, first, parents)| {
                parents.iter().zip(first..).all(|(&location, row)| {
                    // SAFETY: the table exists, and a row that is found has an `A`, which nothing is writing.
                    let link = unsafe {
                        let found = ColumnCursor::at::<A>(
                            links,
                            registry,
                            packing,
                            packing.pack(table, row),
                        );
                        found.map(|(cursor, row)| cursor.get::<A>(row))
                    };
                    link.is_some_and(|link| {
                        link.parent().map_or(location == NO_PARENT, |it| is_at(it, location))
                    })
                })
            })
    }

    /// Lists each attached entity once, after its ancestors, however deep they go.
    fn sort<A: Attachment>(
        &mut self,
        entities: &Entities<'_>,
        mut commands: Option<&mut Commands<'_>>,
    ) -> Result<(), Fault> {
        let Self { rows, parents, tables, is_stale, visits, path } = self;
        let registry = entities.registry;
        let slots = registry.committed_slots();
        let links = entities.lookup::<A>();
        *is_stale = true;
        rows.clear();
        parents.clear();
        tables.fill(0);
        let mut locate = |entity: Entity| {
            let location = slots[entity.index()].location;
            let (word, bit) = bit(registry.packing.unpack(location).0);
            tables[word] |= bit;
            location
        };
        let next_row = registry.packing.pack(0, 1);
        let mut any_orphans = false;
        entities
            .read::<(Entity, &A)>()
            .into_iter()
            .for_each(|(it, _)| visits[it.index()] = Visit::Unseen);
        for (entity, _) in entities.read::<(Entity, &A)>() {
            path.clear();
            let mut next = Some(entity);
            let verdict = loop {
                let Some(ancestor) = next else { break Visit::Placed };
                let Ok(link) = links.get(ancestor) else {
                    break if entities.contains(ancestor) {
                        Visit::Placed
                    } else {
                        Visit::Orphaned
                    };
                };
                match visits[ancestor.index()] {
                    Visit::Unseen => visits[ancestor.index()] = Visit::OnPath,
                    Visit::OnPath => return Err(Fault::About(ancestor, PARENT_LOOP)),
                    verdict => break verdict,
                }
                path.push(ancestor);
                next = link.parent();
            };
            for &child in path.iter().rev() {
                visits[child.index()] = verdict;
                if verdict == Visit::Orphaned {
                    any_orphans = true;
                    commands.iter_mut().for_each(|commands| _ = commands.despawn(child));
                    continue;
                }
                parents.push(links.get(child)?.parent().map_or(NO_PARENT, &mut locate));
                let location = locate(child);
                match rows.last_mut() {
                    Some(last) if last.first + last.len * next_row == location => last.len += 1,
                    _ => rows.push(Rows { first: location, len: 1 }),
                }
            }
        }
        *is_stale = any_orphans;
        Ok(())
    }

    /// Works out each child's transform. Only one that changes is marked, so children at rest cost no checkpoint.
    ///
    /// # Safety
    /// The order holds, and nothing borrows an `A` or a transform.
    #[inline(never)]
    unsafe fn place<A: Attachment>(&self, registry: &Registry) -> Result<(), Fault> {
        let packing = registry.packing;
        let links = ComponentPtr::of::<A>(registry.index.types());
        let transforms = ComponentPtr::of::<A::Transform>(registry.index.types());
        // SAFETY: each location in the order is a committed row.
        let find = |location| unsafe {
            ColumnCursor::at::<A::Transform>(transforms, registry, packing, location)
        };
        let lacks = |location| {
            let (table, row) = packing.unpack(location);
            let entity = registry.entity_in(table, row).unwrap_or(Entity::NONE);
            Fault::from(Missing::Component(entity, A::Transform::ID))
        };
        for (table, first, parents) in self.runs(registry) {
            // SAFETY: the table's rows in the order are attached.
            let attachments = unsafe { ColumnCursor::new::<A>(links, registry, table) };
            let dense = if A::Transform::SPARSE { None } else { find(packing.pack(table, first)) };
            for (row, &parent) in (first..).zip(parents).filter(|(_, parent)| **parent != NO_PARENT)
            {
                let (of_parent, parent_row) = find(parent).ok_or_else(|| lacks(parent))?;
                let location = packing.pack(table, row);
                let (own, _) = dense.or_else(|| find(location)).ok_or_else(|| lacks(location))?;
                // SAFETY: the caller's promise, each row has what is read, and no borrow outlives its line.
                unsafe {
                    let placed = attachments.get::<A>(row).transform(of_parent.get(parent_row));
                    own.set(row, placed);
                }
            }
        }
        Ok(())
    }

    fn snap_children(&self, commands: &mut Commands<'_>) {
        let registry = commands.registry;
        let may_be_snapped = |table: usize| {
            registry.tables[table].previous.as_ref().is_some_and(|it| !it.is_complete)
        };
        if !self.each_table().any(may_be_snapped) {
            return;
        }
        for (table, first, parents) in self.runs(registry) {
            for (row, &parent) in (first..).zip(parents).filter(|(_, parent)| **parent != NO_PARENT)
            {
                let (parent_table, parent_row) = registry.packing.unpack(parent);
                if commands.is_snapped(parent_table, parent_row) {
                    commands.snap_row(table, row);
                }
            }
        }
    }
}
