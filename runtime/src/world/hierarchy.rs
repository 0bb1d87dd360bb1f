//! Declares entities that follow a parent, and checks those that a level has.

use precast_core::catalog::Level;
use precast_core::fault::{Fault, Missing, OutOfMemory};
use precast_core::memory::try_collect;
use precast_core::schema::plain::Record;
use precast_core::storage::{Attachment, HierarchyType, PARENT_LOOP, Parents};

/// A game's hierarchy, with the type of its attachment erased.
#[derive(Clone, Copy)]
pub(crate) struct HierarchySpec {
    pub ty: HierarchyType,
    pub parents: Parents,
    /// Finds the fault that a level's authored parents would cause, if any.
    pub check: fn(Level<'_>) -> Result<Option<Fault>, OutOfMemory>,
}

impl HierarchySpec {
    pub fn new<A: Attachment>() -> Self {
        Self { ty: HierarchyType::of::<A>(), parents: Parents::of::<A>(), check: check::<A> }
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
