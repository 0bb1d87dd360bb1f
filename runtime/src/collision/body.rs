//! One entity's collider, as a pass keeps it.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};
use precast_core::schema::plain::Entity;

use super::shape::{Aabb, Collider, Shape, Surface};

const ONE_WAY: u32 = 1;
const QUERY_ONLY: u32 = 2;

/// All that decides which bodies can meet, wherever they are.
#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Filter {
    pub channels: u32,
    pub mask: u32,
    flags: u32,
}

impl Filter {
    #[inline]
    pub fn new(surface: Surface, mask: u32, is_query_only: bool) -> Self {
        let flags =
            (u32::from(surface.one_way) * ONE_WAY) | (u32::from(is_query_only) * QUERY_ONLY);
        Self { channels: surface.channels, mask, flags }
    }

    #[inline]
    pub fn surface(self) -> Surface {
        Surface { channels: self.channels, one_way: self.flags & ONE_WAY != 0 }
    }

    #[inline]
    pub fn is_query_only(self) -> bool {
        self.flags & QUERY_ONLY != 0
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        let either = (self.mask & other.channels) | (other.mask & self.channels);
        (either != 0) & ((self.flags | other.flags) & QUERY_ONLY == 0)
    }

    /// The same, but not query-only.
    #[inline]
    pub fn for_pairs(self) -> Self {
        Self { flags: self.flags & !QUERY_ONLY, ..self }
    }

    /// A filter that meets whatever either does, if both are query-only or neither is.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            channels: self.channels | other.channels,
            mask: self.mask | other.mask,
            flags: self.flags | other.flags,
        }
    }
}

/// The parts of a body that the broad phase does not read, if it is a box.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Details {
    pub radius: f32,
    pub filter: Filter,
}

impl Details {
    /// Whether the two have the same bits.
    #[inline(always)]
    pub fn is(self, other: Self) -> bool {
        let words = |Self { radius, filter: Filter { channels, mask, flags } }| {
            [[radius.to_bits(), channels], [mask, flags]]
                .map(|[a, b]| u64::from(a) | u64::from(b) << 32)
        };
        let ([a, b], [c, d]) = (words(self), words(other));
        a == c && b == d
    }
}

/// Zeros stand for no body.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Body {
    pub entity: Entity,
    pub core: Aabb,
    pub details: Details,
}

impl Body {
    /// `None` for a collider that is not finite.
    #[inline(always)]
    pub fn of(entity: Entity, collider: Collider) -> Option<Self> {
        let filter = Filter::new(collider.surface, collider.mask, collider.is_query_only);
        let Shape { core, radius } = collider.shape()?;
        Some(Self { entity, core, details: Details { radius, filter } })
    }

    #[inline(always)]
    pub fn exists(&self) -> bool {
        self.entity != Entity::NONE
    }

    #[inline(always)]
    pub fn shape(&self) -> Shape {
        Shape { core: self.core, radius: self.details.radius }
    }

    #[inline(always)]
    pub fn aabb(&self) -> Aabb {
        self.shape().aabb()
    }

    /// Whether two bodies, whose AABBs overlap or touch, are in contact.
    #[inline(always)]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.details.filter.meets(other.details.filter) & self.shape().overlaps(other.shape())
    }
}

/// Every body by its number, in columns, since most of a pass reads one part of each.
#[derive(Clone, Copy)]
pub(super) struct Columns<'a> {
    pub entities: &'a [[u32; 2]],
    pub cores: &'a [Aabb],
    pub details: &'a [Details],
}

impl<'a> Columns<'a> {
    #[inline(always)]
    pub fn get(self, number: usize) -> Body {
        let entity = Entity::from_parts(self.entities[number]);
        Body { entity, core: self.cores[number], details: self.details[number] }
    }

    /// Reads AABBs. Unless some of the bodies may be circles, those are the cores.
    #[inline(always)]
    pub fn aabbs(self, has_circles: bool) -> Aabbs<'a> {
        Aabbs { cores: self.cores, details: if has_circles { self.details } else { &[] } }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Aabbs<'a> {
    cores: &'a [Aabb],
    details: &'a [Details],
}

impl Aabbs<'_> {
    /// The AABBs of one block, numbered from 0.
    #[inline(always)]
    pub fn block(self, index: usize) -> Self {
        let numbers = index * 64..index * 64 + 64;
        let details = self.details.get(numbers.clone()).unwrap_or_default();
        Self { cores: &self.cores[numbers], details }
    }

    #[inline(always)]
    pub fn four(self, first: usize) -> [Aabb; 4] {
        let cores = &self.cores[first..first + 4];
        match self.details.get(first..first + 4) {
            Some(details) => {
                from_fn(|at| Shape { core: cores[at], radius: details[at].radius }.aabb())
            }
            None => from_fn(|at| cores[at]),
        }
    }

    #[inline(always)]
    pub fn get(self, number: usize) -> Aabb {
        let core = self.cores[number];
        self.details.get(number).map_or(core, |it| Shape { core, radius: it.radius }.aabb())
    }
}
