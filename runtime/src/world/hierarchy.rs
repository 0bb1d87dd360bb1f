//! Entities that follow a parent.

use precast_core::catalog::Level;
use precast_core::determinism::parallel::Serial;
use precast_core::fault::{Fault, Missing, OutOfMemory};
use precast_core::memory::budget::Budget;
use precast_core::memory::try_collect;
use precast_core::schema::plain::Record;
use precast_core::storage::{
    Attachment, Commands, Entities, Hierarchy, PARENT_LOOP, Parents, Store,
};

type Propagate =
    fn(&mut Hierarchy, &mut Entities<'_>, Option<&mut Commands<'_>>) -> Result<(), Fault>;

/// A game's hierarchy, with the type of its attachment erased.
#[derive(Clone, Copy)]
pub(crate) struct HierarchySpec {
    /// The most entities that can be attached.
    capacity: fn(&Entities<'_>) -> usize,
    pub propagate: Propagate,
    pub parents: Parents,
    /// Finds the fault that a level's authored parents would cause, if any.
    pub check: fn(Level<'_>) -> Result<Option<Fault>, OutOfMemory>,
}

impl HierarchySpec {
    pub fn new<A: Attachment>() -> Self {
        Self {
            capacity: |entities| entities.read::<&A>().capacity(),
            propagate: Hierarchy::propagate::<A>,
            check: check::<A>,
            parents: Parents::of::<A>(),
        }
    }

    /// The hierarchy of a new world.
    pub(super) async fn build(
        self,
        store: &Store,
        budget: &mut Budget<'_>,
    ) -> Result<Hierarchy, OutOfMemory> {
        let attachable = (self.capacity)(&store.entities(&Serial));
        Hierarchy::new(attachable, store.slots(), store.table_count(), budget).await
    }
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
                Some(walk) if walk == start => return Ok(Some(Fault::About(entity, PARENT_LOOP))),
                Some(_) => break,
            }
        }
    }
    Ok(None)
}
