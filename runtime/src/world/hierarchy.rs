//! Entities that follow a parent.

use precast_core::catalog::Level;
use precast_core::determinism::parallel::Serial;
use precast_core::fault::{Fault, Missing, OutOfMemory};
use precast_core::memory::budget::Budget;
use precast_core::memory::try_collect;
use precast_core::schema::plain::{Entity, Record};
use precast_core::storage::{Attachment, Commands, Entities, Parents, Store};

/// Places every child. If given commands, it also despawns each child that has lost an ancestor, and snaps each
/// whose parent has been snapped.
type Propagate = fn(&mut Walk, &mut Entities<'_>, Option<&mut Commands<'_>>) -> Result<(), Fault>;

#[derive(Clone, Copy)]
pub(crate) struct HierarchySpec {
    /// The most entities that can be attached.
    capacity: fn(&Entities<'_>) -> usize,
    propagate: Propagate,
    pub parents: Parents,
    /// Finds the fault that a level's authored parents would cause, if any.
    pub check: fn(Level<'_>) -> Result<Option<Fault>, OutOfMemory>,
}

impl HierarchySpec {
    pub fn new<A: Attachment>() -> Self {
        Self {
            capacity: |entities| entities.read::<&A>().capacity(),
            propagate: propagate::<A>,
            check: check::<A>,
            parents: Parents::of::<A>(),
        }
    }
}

const LOOP: &str = "it is its own ancestor";

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Unseen,
    OnPath,
    Placed,
    Orphaned,
}

struct Walk {
    /// A mark for each slot. Only the marks of attached entities are kept current.
    marks: Vec<Mark>,
    /// The entity in hand and those of its ancestors that have yet to be placed.
    path: Vec<Entity>,
}

pub(super) struct Hierarchy {
    propagate: Propagate,
    walk: Walk,
}

impl Hierarchy {
    pub async fn new(
        spec: HierarchySpec,
        store: &Store,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let marks = budget.filled(store.slots(), Mark::Unseen).await?;
        let capacity = (spec.capacity)(&store.entities(&Serial));
        let path = budget.empty_vec(capacity, Entity::NONE).await?;
        Ok(Self { propagate: spec.propagate, walk: Walk { marks, path } })
    }

    /// Within a tick, pass no `commands`: a parent that is missing may only be waiting for commit.
    pub fn propagate(
        &mut self,
        entities: &mut Entities<'_>,
        commands: Option<&mut Commands<'_>>,
    ) -> Result<(), Fault> {
        (self.propagate)(&mut self.walk, entities, commands)
    }
}

/// Places each entity once, after its ancestors, however deep they go.
fn propagate<A: Attachment>(
    Walk { marks, path }: &mut Walk,
    entities: &mut Entities<'_>,
    mut commands: Option<&mut Commands<'_>>,
) -> Result<(), Fault> {
    entities.read::<(Entity, &A)>().for_each(|(entity, _)| marks[entity.index()] = Mark::Unseen);
    let (attached, mut others) = entities.split::<(Entity, &A)>();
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
                Mark::OnPath => return Err(Fault::About(ancestor, LOOP)),
                verdict => break verdict,
            }
            path.push(ancestor);
            next = link.parent();
        };
        for &child in path.iter().rev() {
            marks[child.index()] = verdict;
            let link = *others.get::<A>(child)?;
            match (verdict, link.parent(), &mut commands) {
                (Mark::Placed, Some(parent), commands) => {
                    *others.get_mut(child)? = link.transform(others.get(parent)?);
                    if let Some(commands) = commands.as_mut().filter(|it| it.is_snapped(parent)) {
                        commands.snap(child);
                    }
                }
                (Mark::Orphaned, _, Some(commands)) => _ = commands.despawn(child),
                _ => {}
            }
        }
    }
    Ok(())
}

fn check<A: Attachment>(level: Level<'_>) -> Result<Option<Fault>, OutOfMemory> {
    let count = level.entity_count();
    let transform = level.catalog().model().component_of::<A::Transform>();
    // For each entity its parent, and the first entity from which a walk reached it.
    let mut walks = try_collect(std::iter::repeat_n((None, None), count))?;
    for (child, link) in level.each::<A>() {
        let Some(parent) = link.parent().filter(|parent| parent.index() < count) else { continue };
        if let Some(&lacking) =
            [child, parent].iter().find(|entity| !level.has(entity.index(), transform))
        {
            return Ok(Some(Missing::Component(lacking, A::Transform::ID).into()));
        }
        walks[child.index()].0 = Some(parent);
    }
    for start in 0..count {
        let mut next = walks[start].0;
        while let Some(entity) = next {
            match walks[entity.index()].1.replace(start) {
                None => next = walks[entity.index()].0,
                Some(walk) if walk == start => return Ok(Some(Fault::About(entity, LOOP))),
                Some(_) => break,
            }
        }
    }
    Ok(None)
}
