//! The bodies of a pass, in columns, since most of the pass reads one part of each.

use precast_core::fault::OutOfMemory;
use precast_core::memory::SnapshotCopier;
use precast_core::memory::budget::Budget;
use precast_core::schema::plain::Entity;

use super::ruler::Spread;
use super::shape::{Area, Shape};
use super::{Collider, Surface};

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

#[derive(Clone, Copy)]
struct Traits {
    generation: u32,
    radius: f32,
    surface: Surface,
    mask: u32,
}

pub(super) struct Bodies {
    /// That of each one's entity.
    pub indices: Vec<u32>,
    pub cores: Vec<Area>,
    traits: Vec<Traits>,
    pub tally: Tally,
}

/// What holds for all the bodies.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub len: usize,
    /// Every bit of any radius.
    rounding: u32,
    /// The channels that all are on, and that all meet.
    shared: u32,
    /// Every bit of any entity's index.
    indices: u32,
    pub spread: Spread,
}

impl Tally {
    const NONE: Self =
        Self { len: 0, rounding: 0, shared: u32::MAX, indices: 0, spread: Spread::NONE };

    /// Whether each one's area is its core.
    pub fn all_boxes(self) -> bool {
        self.rounding == 0
    }

    /// Whether any two overlap if their areas do.
    pub fn all_plain(self) -> bool {
        self.all_boxes() && self.shared != 0
    }

    /// The bits that an entity's index takes.
    pub fn index_bits(self) -> u32 {
        u32::BITS - self.indices.leading_zeros()
    }
}

impl Bodies {
    pub async fn new(capacity: usize, budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        let traits = Traits { generation: 0, radius: 0.0, surface: Surface::NONE, mask: 0 };
        Ok(Self {
            indices: budget.filled(capacity, 0).await?,
            cores: budget.filled(capacity, Area::EMPTY).await?,
            traits: budget.filled(capacity, traits).await?,
            tally: Tally::NONE,
        })
    }

    pub fn clear(&mut self) {
        self.tally = Tally::NONE;
    }

    /// Adds as many as there is room for.
    #[inline(always)]
    pub fn extend(&mut self, bodies: impl Iterator<Item = Body>) {
        let room = self.indices.len();
        let indices = &mut *self.indices;
        let cores = &mut self.cores[..room];
        let traits = &mut self.traits[..room];
        let mut tally = self.tally;
        for Body { entity, shape: Shape { core, radius }, surface, mask } in bodies {
            let at = tally.len;
            if at >= room {
                break;
            }
            let [index, generation] = entity.parts();
            (indices[at], cores[at], traits[at]) =
                (index, core, Traits { generation, radius, surface, mask });
            tally = Tally {
                len: at + 1,
                rounding: tally.rounding | radius.to_bits(),
                shared: tally.shared & surface.channels & mask,
                indices: tally.indices | index,
                spread: tally.spread.with(Shape { core, radius }.area()),
            };
        }
        self.tally = tally;
    }

    #[inline]
    pub fn get(&self, index: usize) -> Body {
        let Traits { generation, radius, surface, mask } = self.traits[index];
        Body {
            entity: Entity::from_parts([self.indices[index], generation]),
            shape: Shape { core: self.cores[index], radius },
            surface,
            mask,
        }
    }

    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self { indices, cores, traits, tally } = self;
        copier.value(tally);
        copier.first(indices, tally.len);
        copier.first(cores, tally.len);
        copier.first(traits, tally.len);
    }
}
