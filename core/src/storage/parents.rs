//! Entities that follow a parent, as far as storage must know of them: to refuse a copy of a level in which
//! a recipe has made a loop.

use super::Commands;
use crate::fault::{Fault, Missing};
use crate::model::Model;
use crate::schema::plain::{Component, Entity, Record, read_valid};

/// A component that ties its entity to a parent, once declared with `Game::hierarchy`. The entity's
/// transform is then worked out from its parent's, and it is despawned in the tick that its parent is. A
/// loop of parents is a fault.
pub trait Attachment: Component {
    /// The component that holds an entity's place in the world.
    type Transform: Component;

    /// Its parent. With none, its transform is its own.
    fn parent(&self) -> Option<Entity>;

    /// Its place in the world, given its parent's.
    fn transform(&self, parent: &Self::Transform) -> Self::Transform;
}

/// An [`Attachment`], with its type put aside.
#[derive(Clone, Copy)]
pub struct Parents {
    /// The attachment, and the transform.
    components: fn(&Model) -> [usize; 2],
    transform_id: &'static str,
    parent: unsafe fn(&[u8]) -> Option<Entity>,
}

#[allow(unsafe_code)]
impl Parents {
    /// Those that `A` names.
    pub fn of<A: Attachment>() -> Self {
        Self {
            components: |model| [model.component_of::<A>(), model.component_of::<A::Transform>()],
            transform_id: A::Transform::ID,
            // SAFETY: the caller passes a row of `A`'s column.
            parent: |bytes| unsafe { read_valid::<A>(bytes) }.parent(),
        }
    }
}

/// The mark of a slot that is not part of the copy.
pub(super) const OUTSIDE: u32 = u32::MAX;
const UNSEEN: u32 = u32::MAX - 1;

impl Commands<'_> {
    /// Checks the entities that are staged from `start` on, whose rows are written and not yet in use.
    pub(super) fn check_parents(&mut self, start: usize) -> Result<(), Fault> {
        let Some(parents) = self.registry.parents else { return Ok(()) };
        let mut walks = std::mem::take(&mut self.pending.staged.walks);
        // It is empty only if the game's code panicked here before.
        walks.resize(self.registry.slots.len(), OUTSIDE);
        let copy = &self.pending.staged.entities[start..];
        copy.iter().for_each(|entity| walks[entity.index()] = UNSEEN);
        let checked = (0..)
            .zip(copy)
            .try_for_each(|(walk, &entity)| self.climb(parents, entity, walk, &mut walks));
        copy.iter().for_each(|entity| walks[entity.index()] = OUTSIDE);
        self.pending.staged.walks = walks;
        checked
    }

    /// Marks an entity and its ancestors with the number of this walk, up to one that an earlier walk met.
    #[allow(unsafe_code)]
    fn climb(
        &self,
        parents: Parents,
        mut entity: Entity,
        walk: u32,
        walks: &mut [u32],
    ) -> Result<(), Fault> {
        let [attachment, transform] = (parents.components)(&self.registry.model);
        let column = |entity, component| {
            let (table, row) = self.row_of(entity);
            let mut columns = self.registry.tables[table].columns.iter();
            columns.find(|column| column.component == component).map(|column| (column, row))
        };
        let may_lack_transform = !self.registry.model.components()[transform].sparse;
        while walks[entity.index()] == UNSEEN {
            walks[entity.index()] = walk;
            // No recipe can change a sparse attachment, and what is authored was checked with the level.
            let Some((attachments, row)) = column(entity, attachment) else { return Ok(()) };
            // SAFETY: the row is the copy's, which nothing borrows, and holds a valid attachment.
            let parent = unsafe { (parents.parent)(attachments.spare_rows(row..row + 1)) };
            let is_inside =
                |parent: &Entity| walks.get(parent.index()).is_some_and(|&mark| mark != OUTSIDE);
            let Some(parent) = parent
                .filter(is_inside)
                .filter(|&parent| self.staged_slot(parent).generation == parent.generation)
            else {
                return Ok(());
            };
            if let Some(lacking) = [entity, parent]
                .into_iter()
                .find(|&it| may_lack_transform && column(it, transform).is_none())
            {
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
