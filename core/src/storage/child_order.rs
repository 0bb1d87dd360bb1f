//! The order in which attached entities are placed: each after its ancestors, however deep they go.
//!
//! The order lists rows, with the location of each one's parent. It says nothing of who is in a row, so it holds for as
//! long as every row's parent is still found at that location.
#![allow(unsafe_code)]

use super::commands::Commands;
use super::cursor::ColumnCursor;
use super::entities::Entities;
use super::index::ComponentPtr;
use super::parents::Attachment;
use crate::fault::{Fault, OutOfMemory};
use crate::memory::budget::Budget;
use crate::schema::plain::Entity;

/// Why entities whose parents form a loop are refused.
pub const PARENT_LOOP: &str = "it is its own ancestor";
/// In place of the location of a parent, for an entity that has none. No living entity is there.
pub(super) const NO_PARENT: u32 = u32::MAX;

/// What the search knows of an attached entity, unless it has a position in the order.
const UNSEEN: u32 = u32::MAX;
const ON_PATH: u32 = u32::MAX - 1;
const ORPHANED: u32 = u32::MAX - 2;

/// A child cannot be worked out before its parent is, so a processor stalls on a long chain. Trees are therefore
/// placed a generation at a time, within blocks of the order that are small enough to stay in the cache.
const BLOCK: usize = 512;

/// The locations of an attached entity and of its parent.
#[derive(Clone, Copy, Default)]
pub(super) struct Tie {
    pub child: u32,
    pub parent: u32,
}

pub(super) struct ChildOrder {
    pub ties: Vec<Tie>,
    /// While the order is made: what is known of each slot, and the entities that wait for an ancestor.
    visits: Vec<u32>,
    path: Vec<Entity>,
}

impl ChildOrder {
    pub async fn new(
        attachable: usize,
        slots: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        Ok(Self {
            ties: budget.empty_vec(attachable, Tie::default()).await?,
            visits: budget.filled(slots, UNSEEN).await?,
            path: budget.empty_vec(attachable, Entity::NONE).await?,
        })
    }

    /// Whether the attached rows are those of the order, and each one's parent is where the order says.
    pub fn holds<A: Attachment>(&self, entities: &Entities<'_>) -> bool {
        let registry = entities.registry;
        let attachments = ComponentPtr::of::<A>(registry.index.types());
        let slots = registry.committed_slots();
        let packing = registry.packing;
        let is_at = |parent: Entity, location: u32| {
            let (table, row) = packing.unpack(location);
            let slot = slots.get(parent.index());
            slot.is_some_and(|it| (it.generation, it.location) == (parent.generation, location))
                && row < registry.tables[table].len
        };
        entities.read::<&A>().count() == self.ties.len()
            && self.ties.iter().all(|&Tie { child, parent }| {
                // SAFETY: the location is in a table, and a row that is found has an `A`, which nothing is writing.
                let attachment = unsafe {
                    let found = ColumnCursor::at::<A>(attachments, registry, packing, child);
                    found.map(|(cursor, row)| cursor.get::<A>(row))
                };
                attachment.is_some_and(|it| {
                    it.parent().map_or(parent == NO_PARENT, |it| is_at(it, parent))
                })
            })
    }

    /// Makes the order anew. It leaves out each entity that has lost an ancestor, despawns it if given commands, and
    /// returns whether there were any.
    pub fn sort<A: Attachment>(
        &mut self,
        entities: &Entities<'_>,
        mut commands: Option<&mut Commands<'_>>,
    ) -> Result<bool, Fault> {
        let Self { ties, visits, path } = self;
        let slots = entities.registry.committed_slots();
        let location = |entity: Entity| slots[entity.index()].location;
        let attachments = entities.lookup::<A>();
        let attached = || entities.read::<(Entity, &A)>().into_iter().map(|(entity, _)| entity);
        // For each tie of the last block, how many of its ancestors are in that block.
        let mut depths = [0; BLOCK];
        let mut any_orphans = false;
        ties.clear();
        attached().for_each(|entity| visits[entity.index()] = UNSEEN);
        for entity in attached() {
            path.clear();
            let mut next = Some(entity);
            // The position of the first ancestor that is in the order, `UNSEEN` at a root, or `ORPHANED`.
            let mut above = loop {
                let Some(ancestor) = next else { break UNSEEN };
                let Ok(attachment) = attachments.get(ancestor) else {
                    break if entities.contains(ancestor) { UNSEEN } else { ORPHANED };
                };
                match visits[ancestor.index()] {
                    UNSEEN => visits[ancestor.index()] = ON_PATH,
                    ON_PATH => return Err(Fault::About(ancestor, PARENT_LOOP)),
                    known => break known,
                }
                path.push(ancestor);
                next = attachment.parent();
            };
            for &child in path.iter().rev() {
                if above == ORPHANED {
                    any_orphans = true;
                    commands.iter_mut().for_each(|commands| _ = commands.despawn(child));
                } else {
                    let position = ties.len();
                    let is_in_block = above as usize / BLOCK == position / BLOCK;
                    depths[position % BLOCK] =
                        if is_in_block { depths[above as usize % BLOCK] + 1 } else { 0 };
                    let parent = attachments.get(child)?.parent().map_or(NO_PARENT, location);
                    ties.push(Tie { child: location(child), parent });
                    if ties.len() % BLOCK == 0 {
                        sort_by_depth(&mut ties[position + 1 - BLOCK..], &depths);
                    }
                    above = position as u32;
                }
                visits[child.index()] = above;
            }
        }
        let last_block = ties.len() / BLOCK * BLOCK;
        sort_by_depth(&mut ties[last_block..], &depths);
        Ok(any_orphans)
    }
}

/// A stable counting sort of one block.
fn sort_by_depth(ties: &mut [Tie], depths: &[u16; BLOCK]) {
    let depths = depths[..ties.len()].iter().map(|&depth| usize::from(depth));
    if depths.clone().max().is_none_or(|deepest| deepest == 0) {
        return;
    }
    let mut starts = [0u16; BLOCK + 1];
    depths.clone().for_each(|depth| starts[depth + 1] += 1);
    (1..BLOCK).for_each(|depth| starts[depth] += starts[depth - 1]);
    let mut sorted = [Tie::default(); BLOCK];
    for (&tie, depth) in ties.iter().zip(depths) {
        sorted[usize::from(starts[depth])] = tie;
        starts[depth] += 1;
    }
    ties.copy_from_slice(&sorted[..ties.len()]);
}
