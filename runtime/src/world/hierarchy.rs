//! Entities that follow a parent.

use precast_core::budget::Budget;
use precast_core::fault::{Fault, OutOfMemory};
use precast_core::plain::{Component, Entity};
use precast_core::storage::{Commands, Entities};

/// A component that ties its entity to a parent, once declared with [`Game::hierarchy`](crate::Game::hierarchy).
/// The entity's transform is then worked out from its parent's, and it is despawned in the tick that
/// its parent is. A loop of parents is a fault.
pub trait Attachment: Component {
    /// The component that holds an entity's place in the world.
    type Transform: Component;

    /// Its parent. With none, its transform is its own.
    fn parent(&self) -> Option<Entity>;

    /// Its place in the world, given its parent's.
    fn transform(&self, parent: &Self::Transform) -> Self::Transform;
}

/// Returns whether any entity has lost an ancestor. It despawns those if given commands.
type Propagate = fn(&mut Walk, &mut Entities<'_>, Option<&mut Commands<'_>>) -> Result<bool, Fault>;

#[derive(Clone, Copy)]
pub(crate) struct HierarchySpec {
    capacity: fn(&Entities<'_>) -> usize,
    propagate: Propagate,
}

impl HierarchySpec {
    pub fn new<A: Attachment>() -> Self {
        Self { capacity: |entities| entities.read::<&A>().capacity(), propagate: propagate::<A> }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Unseen,
    OnPath,
    Placed,
    Orphaned,
}

struct Walk {
    /// For each slot. Only those of attached entities mean anything.
    marks: Vec<Mark>,
    /// From an entity up to its first ancestor that is not unseen.
    path: Vec<Entity>,
}

pub(super) struct Hierarchy {
    propagate: Propagate,
    walk: Walk,
    /// Whether the last pass found entities that it could not despawn.
    pub has_orphans: bool,
}

impl Hierarchy {
    pub async fn new(
        spec: HierarchySpec,
        entities: &Entities<'_>,
        slots: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let marks = budget.filled(slots, Mark::Unseen).await?;
        let path = budget.room_for((spec.capacity)(entities), Entity::NONE).await?;
        Ok(Self { propagate: spec.propagate, walk: Walk { marks, path }, has_orphans: false })
    }

    /// During a tick there are no `commands`, since a parent that is missing may be waiting for commit.
    pub fn propagate(
        &mut self,
        entities: &mut Entities<'_>,
        commands: Option<&mut Commands<'_>>,
    ) -> Result<(), Fault> {
        let despawns = commands.is_some();
        self.has_orphans = (self.propagate)(&mut self.walk, entities, commands)? && !despawns;
        Ok(())
    }
}

/// Places each entity once, after its ancestors, however deep they go.
fn propagate<A: Attachment>(
    Walk { marks, path }: &mut Walk,
    entities: &mut Entities<'_>,
    mut commands: Option<&mut Commands<'_>>,
) -> Result<bool, Fault> {
    entities.read::<(Entity, &A)>().for_each(|(entity, _)| marks[entity.index()] = Mark::Unseen);
    let ((attached, mut others), mut any_orphan) = (entities.split::<(Entity, &A)>(), false);
    for (entity, _) in attached {
        path.clear();
        let mut next = Some(entity);
        let verdict = loop {
            let Some(ancestor) = next else { break Mark::Placed };
            let Ok(link) = others.get::<A>(ancestor) else {
                break if others.contains(ancestor) { Mark::Placed } else { Mark::Orphaned };
            };
            match marks[ancestor.index()] {
                Mark::Unseen => marks[ancestor.index()] = Mark::OnPath,
                Mark::OnPath => return Err(Fault::About(ancestor, "it is its own ancestor")),
                verdict => break verdict,
            }
            path.push(ancestor);
            next = link.parent();
        };
        any_orphan |= verdict == Mark::Orphaned;
        for &child in path.iter().rev() {
            marks[child.index()] = verdict;
            let link = *others.get::<A>(child)?;
            match (verdict, link.parent(), &mut commands) {
                (Mark::Placed, Some(parent), _) => {
                    *others.get_mut(child)? = link.transform(others.get(parent)?)
                }
                (Mark::Orphaned, _, Some(commands)) => _ = commands.despawn(child),
                _ => {}
            }
        }
    }
    Ok(any_orphan)
}
