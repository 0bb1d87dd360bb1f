//! The bodies of a pass, in columns, since most of the pass reads one part of each.

use precast_core::fault::OutOfMemory;
use precast_core::memory::SnapshotCopier;
use precast_core::memory::budget::Budget;
use precast_core::schema::plain::Entity;

use super::quantizer::Distribution;
use super::shape::{Aabb, Collider, Shape, Surface};

#[derive(Clone, Copy)]
pub(super) struct Body {
    pub entity: Entity,
    pub shape: Shape,
    pub surface: Surface,
    pub mask: u32,
}

impl Body {
    #[inline]
    pub fn new(entity: Entity, collider: Collider) -> Option<Self> {
        Some(Self {
            entity,
            shape: collider.shape()?,
            surface: collider.surface,
            mask: collider.mask,
        })
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        let meets =
            (self.mask & other.surface.channels) | (other.mask & self.surface.channels) != 0;
        meets & self.shape.overlaps(other.shape)
    }
}

/// The parts of a body that the broad phase does not read.
#[derive(Clone, Copy)]
struct Details {
    generation: u32,
    radius: f32,
    surface: Surface,
    mask: u32,
}

pub(super) struct Bodies {
    /// The index of each body's entity.
    pub indices: Vec<u32>,
    pub cores: Vec<Aabb>,
    details: Vec<Details>,
    pub summary: Summary,
}

/// What is known about all the bodies together, which lets a pass skip work.
#[derive(Clone, Copy)]
pub(super) struct Summary {
    pub len: usize,
    /// The bits of all the radii, ORed together.
    radius_bits: u32,
    /// The channels that every body is on, and that every body meets.
    common_channels: u32,
    /// The indices of all the bodies' entities, ORed together.
    indices: u32,
    pub distribution: Distribution,
}

impl Summary {
    const NONE: Self = Self {
        len: 0,
        radius_bits: 0,
        common_channels: u32::MAX,
        indices: 0,
        distribution: Distribution::NONE,
    };

    /// Whether no body has a radius, so that each one's AABB is its core.
    pub fn all_boxes(self) -> bool {
        self.radius_bits == 0
    }

    /// Whether any two bodies overlap if their AABBs do, so that no narrow phase is needed.
    pub fn aabbs_decide(self) -> bool {
        self.all_boxes() && self.common_channels != 0
    }

    /// How many bits the largest entity's index takes.
    pub fn index_bits(self) -> u32 {
        u32::BITS - self.indices.leading_zeros()
    }
}

impl Bodies {
    pub async fn new(capacity: usize, budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        let details = Details { generation: 0, radius: 0.0, surface: Surface::NONE, mask: 0 };
        Ok(Self {
            indices: budget.filled(capacity, 0).await?,
            cores: budget.filled(capacity, Aabb::EMPTY).await?,
            details: budget.filled(capacity, details).await?,
            summary: Summary::NONE,
        })
    }

    pub fn clear(&mut self) {
        self.summary = Summary::NONE;
    }

    /// Adds bodies until the columns are full.
    #[inline(always)]
    pub fn extend(&mut self, bodies: impl Iterator<Item = Body>) {
        let capacity = self.indices.len();
        let indices = &mut *self.indices;
        let cores = &mut self.cores[..capacity];
        let details = &mut self.details[..capacity];
        let mut summary = self.summary;
        for Body { entity, shape: Shape { core, radius }, surface, mask } in bodies {
            let at = summary.len;
            if at >= capacity {
                break;
            }
            let [index, generation] = entity.parts();
            indices[at] = index;
            cores[at] = core;
            details[at] = Details { generation, radius, surface, mask };
            summary = Summary {
                len: at + 1,
                radius_bits: summary.radius_bits | radius.to_bits(),
                common_channels: summary.common_channels & surface.channels & mask,
                indices: summary.indices | index,
                distribution: summary.distribution.with(Shape { core, radius }.aabb()),
            };
        }
        self.summary = summary;
    }

    #[inline]
    pub fn get(&self, index: usize) -> Body {
        let Details { generation, radius, surface, mask } = self.details[index];
        Body {
            entity: Entity::from_parts([self.indices[index], generation]),
            shape: Shape { core: self.cores[index], radius },
            surface,
            mask,
        }
    }

    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self { indices, cores, details, summary } = self;
        copier.value(summary);
        copier.first(indices, summary.len);
        copier.first(cores, summary.len);
        copier.first(details, summary.len);
    }
}
