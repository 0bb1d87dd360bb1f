//! Handles to entities.

use std::fmt;
use std::marker::PhantomData;

use super::{Component, Declarations, LevelId};

/// Names an entity of one world. Once that entity is despawned, the handle names nothing, for ever.
#[derive(Clone, Copy, Default, Eq, PartialOrd, Ord, Hash, bytemuck::Zeroable)]
#[expect(clippy::derived_hash_with_manual_eq, reason = "equality is that of the fields")]
#[repr(C)]
pub struct Entity {
    pub(crate) slot: u32,
    pub(crate) generation: u32,
}

impl Entity {
    #[doc(hidden)]
    pub fn from_parts([slot, generation]: [u32; 2]) -> Self {
        Self { slot, generation }
    }

    #[doc(hidden)]
    pub fn parts(self) -> [u32; 2] {
        [self.slot, self.generation]
    }

    /// Reads a handle as it is printed, such as `12v1`.
    #[doc(hidden)]
    pub fn parse(handle: &str) -> Option<Self> {
        let (slot, generation) = handle.split_once('v')?;
        Some(Self { slot: slot.parse().ok()?, generation: generation.parse().ok()? })
    }

    /// Names no entity. Compare with `==`, since it cannot be a pattern.
    pub const NONE: Self = Self { slot: 0, generation: 0 };

    pub(crate) const FIRST_GENERATION: u32 = 1;

    /// The handle that a level's entity gets, from its place in authored-id order.
    #[doc(hidden)]
    pub const fn authored(ordinal: u32) -> Self {
        Self { slot: ordinal, generation: Self::FIRST_GENERATION }
    }

    /// Its place in its level's id order, if it is a handle that `authored` could give.
    pub(crate) fn ordinal(self) -> Option<usize> {
        (self.generation == Self::FIRST_GENERATION).then_some(self.index())
    }

    /// A number that no other living entity has, below the world's slot count: an index into a
    /// host's own array.
    #[inline]
    pub const fn index(self) -> usize {
        self.slot as usize
    }
}

/// Written out, because the derived comparison branches, which keeps a loop over links from vectorising.
impl PartialEq for Entity {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        (self.slot ^ other.slot) | (self.generation ^ other.generation) == 0
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.generation == 0 {
            f.write_str("none")
        } else {
            write!(f, "{}v{}", self.slot, self.generation)
        }
    }
}

/// An [`Entity`] that content may only point at a target with the component `R`, or with all
/// of a tuple of components. The target may still be despawned.
#[repr(transparent)]
pub struct Link<R>(Entity, PhantomData<fn() -> R>);

impl<R> Link<R> {
    /// A link to `entity`. What it has is checked when it is looked up.
    pub const fn to(entity: Entity) -> Self {
        Self(entity, PhantomData)
    }

    /// The target.
    pub const fn entity(self) -> Entity {
        self.0
    }
}

super::references::handle_traits!(Link, FarLink);

impl<R> From<Link<R>> for Entity {
    fn from(link: Link<R>) -> Self {
        link.0
    }
}

/// Names an entity of any level, which content may only point at a target with `R`. It is written
/// `"level/entity"`, and [`Objects::follow`](crate::storage::Objects::follow) resolves it while that level is in the world.
#[repr(transparent)]
pub struct FarLink<R = ()>([u32; 2], PhantomData<fn() -> R>);

impl<R> FarLink<R> {
    #[doc(hidden)]
    pub const fn new(level: LevelId, number: u32) -> Self {
        Self([level.0, number], PhantomData)
    }

    /// The level that its target is in.
    pub const fn level(self) -> LevelId {
        LevelId(self.0[0])
    }

    /// Its target, as a world built from that level has it.
    pub(crate) const fn authored(self) -> Entity {
        Entity::authored(self.0[1])
    }
}

/// What a [`Link`] asks of its target: a component, or a tuple of them.
#[diagnostic::on_unimplemented(
    message = "a `Link` names the components that its target must have, and `{Self}` is not a component",
    note = "add `#[derive(Component)]` to it, or use `Entity` to allow any target"
)]
pub trait Requirement: sealed::Sealed + 'static {
    #[doc(hidden)]
    fn components(declarations: &mut Declarations) -> Vec<String>;
}

/// Seals `Requirement`. Another implementation could tamper with the declarations, which typed access trusts.
mod sealed {
    pub trait Sealed {}
}

impl<T: Component> sealed::Sealed for T {}

#[diagnostic::do_not_recommend]
impl<T: Component> Requirement for T {
    fn components(declarations: &mut Declarations) -> Vec<String> {
        vec![declarations.component::<T>()]
    }
}

impl sealed::Sealed for () {}

#[diagnostic::do_not_recommend]
impl Requirement for () {
    fn components(_: &mut Declarations) -> Vec<String> {
        Vec::new()
    }
}

macro_rules! requirement {
    ($(($($name:ident),*))*) => {$(
        impl<$($name: Component),*> sealed::Sealed for ($($name,)*) {}

        #[diagnostic::do_not_recommend]
        impl<$($name: Component),*> Requirement for ($($name,)*) {
            fn components(declarations: &mut Declarations) -> Vec<String> {
                vec![$(declarations.component::<$name>()),*]
            }
        }
    )*};
}

requirement!((A, B)(A, B, C)(A, B, C, D));
