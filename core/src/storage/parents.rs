//! Entities that follow a parent, as far as storage must know of them: to refuse a copy of a level in which
//! a recipe has made a loop.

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

/// An [`Attachment`] with its type erased.
#[derive(Clone, Copy)]
pub struct Parents {
    /// Finds the indices of the attachment and of the transform.
    pub(super) components: fn(&Model) -> [usize; 2],
    pub(super) transform_id: &'static str,
    pub(super) parent: unsafe fn(&[u8]) -> Option<Entity>,
}

#[allow(unsafe_code)]
impl Parents {
    /// The parents that the component `A` names.
    pub fn of<A: Attachment>() -> Self {
        Self {
            components: |model| [model.component_of::<A>(), model.component_of::<A::Transform>()],
            transform_id: A::Transform::ID,
            // SAFETY: the caller passes a row of `A`'s column.
            parent: |bytes| unsafe { read_valid::<A>(bytes) }.parent(),
        }
    }
}

/// In the search for a loop, the mark of a slot that is not part of the copy being placed.
pub(super) const OUTSIDE: u32 = u32::MAX;
/// The mark of an entity of the copy that no walk has reached.
pub(super) const UNSEEN: u32 = u32::MAX - 1;
