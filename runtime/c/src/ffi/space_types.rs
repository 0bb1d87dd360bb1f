//! The structs of the header that are about places: shapes, grids and neighbours.

use std::ffi::c_void;

use precast::glam::{Vec2, Vec3};
use precast::{Collider, Entity, InstanceId, Obstacle, RayHit, Surface};

use super::status::PrecastStatus;
use super::types::PrecastEntity;

// cbindgen.toml declares these three, beside the other values that a generated struct can hold.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastVec2 {
    pub x: f32,
    pub y: f32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastVec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastFarLink {
    pub level: u32,
    pub ordinal: u32,
}

/// A flag of a collider or a surface: it stops only slides and rays that come down on it from above.
pub const PRECAST_ONE_WAY: u32 = 1;
/// A flag of a collider: queries find it, but it is in no contact.
pub const PRECAST_QUERY_ONLY: u32 = 2;

/// A circle if it has a radius, and else a box. Start from `precast_circle` or `precast_box`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastCollider {
    pub center: PrecastVec2,
    pub half_extent: PrecastVec2,
    pub radius: f32,
    /// A bit for each channel that it is on.
    pub channels: u32,
    /// A bit for each channel that it meets. Two bodies overlap if either meets the other.
    pub mask: u32,
    pub flags: u32,
}

/// Which channels a tile or a static box is on.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastSurface {
    pub channels: u32,
    pub flags: u32,
}

/// The sorts of obstacle.
pub const PRECAST_NOTHING: u32 = 0;
pub const PRECAST_BODY: u32 = 1;
pub const PRECAST_BOX: u32 = 2;
pub const PRECAST_TILE: u32 = 3;

/// What a query met.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastObstacle {
    /// `PRECAST_NOTHING`, `PRECAST_BODY`, `PRECAST_BOX` or `PRECAST_TILE`.
    pub sort: u32,
    /// A body's entity, which may have been despawned since the last pass.
    pub entity: PrecastEntity,
    /// Which of its level's boxes or grids it is.
    pub index: u32,
    /// The copy of the level that has the box or the tile.
    pub instance: u64,
    /// A tile's column.
    pub x: u32,
    /// A tile's row.
    pub y: u32,
}

/// Two entities whose bodies overlap.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastContact {
    pub first: PrecastEntity,
    pub second: PrecastEntity,
}

/// The pairs of bodies that overlap as of the last pass, and those that began or ceased to in this tick's.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastContacts {
    pub all: *const PrecastContact,
    pub count: usize,
    pub began: *const PrecastContact,
    pub began_count: usize,
    pub ended: *const PrecastContact,
    pub ended_count: usize,
}

/// Where a ray or a cast stopped. If it met nothing, it is all zeros.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastHit {
    pub obstacle: PrecastObstacle,
    /// How much of the way it got, from 0 to 1.
    pub fraction: f32,
    pub point: PrecastVec2,
    pub normal: PrecastVec2,
}

/// Where a slide ended, and what stopped it along each axis.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastSlide {
    pub center: PrecastVec2,
    pub blocked_x: PrecastObstacle,
    pub blocked_y: PrecastObstacle,
}

/// An entity that is near a place.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastNeighbour {
    pub entity: PrecastEntity,
    /// From the place to the entity's point.
    pub offset: PrecastVec3,
    pub distance: f32,
}

/// A rectangle of cells.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastGrid {
    /// Its lower left corner.
    pub origin: PrecastVec2,
    pub cell_size: PrecastVec2,
    pub width: u32,
    pub height: u32,
    /// A row at a time from the bottom. It is null for a large, nearly empty grid that is not live.
    pub cells: *const u32,
}

/// Makes an entity's body from `values`, which has a pointer to each component that was asked for. It must depend on
/// those alone. It is called only for entities that may have changed, on any of the engine's threads.
pub type PrecastBodyOf = Option<
    unsafe extern "C" fn(values: *const *const c_void, user: *mut c_void) -> PrecastCollider,
>;

/// As `PrecastBodyOf`, for an entity's point.
pub type PrecastPointOf =
    Option<unsafe extern "C" fn(values: *const *const c_void, user: *mut c_void) -> PrecastVec3>;

/// Says whether an entity counts. It may be asked twice.
pub type PrecastFilter =
    Option<unsafe extern "C" fn(entity: PrecastEntity, user: *mut c_void) -> bool>;

pub type PrecastObstacleVisitor = Option<
    unsafe extern "C" fn(obstacle: *const PrecastObstacle, user: *mut c_void) -> PrecastStatus,
>;
pub type PrecastNeighbourVisitor = Option<
    unsafe extern "C" fn(neighbour: *const PrecastNeighbour, user: *mut c_void) -> PrecastStatus,
>;

/// The number of a copy of a level, which C has given it.
pub fn number_of(instance: InstanceId) -> u64 {
    instance.uuid().as_u64_pair().1
}

impl From<PrecastVec2> for Vec2 {
    fn from(PrecastVec2 { x, y }: PrecastVec2) -> Self {
        Self::new(x, y)
    }
}

impl From<Vec2> for PrecastVec2 {
    fn from(Vec2 { x, y }: Vec2) -> Self {
        Self { x, y }
    }
}

impl From<PrecastVec3> for Vec3 {
    fn from(PrecastVec3 { x, y, z }: PrecastVec3) -> Self {
        Self::new(x, y, z)
    }
}

impl From<Vec3> for PrecastVec3 {
    fn from(Vec3 { x, y, z }: Vec3) -> Self {
        Self { x, y, z }
    }
}

impl From<PrecastSurface> for Surface {
    fn from(PrecastSurface { channels, flags }: PrecastSurface) -> Self {
        let surface = Self::on(channels);
        if flags & PRECAST_ONE_WAY == 0 { surface } else { surface.one_way() }
    }
}

impl From<PrecastCollider> for Collider {
    #[inline]
    fn from(given: PrecastCollider) -> Self {
        let PrecastCollider { center, half_extent, radius, channels, mask, flags } = given;
        let shape = match radius {
            0.0 => Self::rect(center.into(), half_extent.into()),
            _ => Self::circle(center.into(), radius),
        };
        let collider = shape.on(channels).meets(mask);
        let collider = if flags & PRECAST_ONE_WAY == 0 { collider } else { collider.one_way() };
        if flags & PRECAST_QUERY_ONLY == 0 { collider } else { collider.query_only() }
    }
}

impl From<Option<Obstacle>> for PrecastObstacle {
    fn from(obstacle: Option<Obstacle>) -> Self {
        let entity = Entity::NONE.into();
        let none = Self { sort: PRECAST_NOTHING, entity, index: 0, instance: 0, x: 0, y: 0 };
        let of_level = |sort, instance, index: usize| Self {
            sort,
            instance: number_of(instance),
            index: index as u32,
            ..none
        };
        match obstacle {
            Some(Obstacle::Body(entity)) => {
                Self { sort: PRECAST_BODY, entity: entity.into(), ..none }
            }
            Some(Obstacle::Box { instance, index }) => of_level(PRECAST_BOX, instance, index),
            Some(Obstacle::Tile { instance, grid, x, y }) => {
                Self { x, y, ..of_level(PRECAST_TILE, instance, grid) }
            }
            _ => none,
        }
    }
}

impl From<Option<RayHit>> for PrecastHit {
    fn from(hit: Option<RayHit>) -> Self {
        Self {
            obstacle: hit.map(|it| it.obstacle).into(),
            fraction: hit.map_or(0.0, |it| it.fraction),
            point: hit.map_or(Vec2::ZERO, |it| it.point).into(),
            normal: hit.map_or(Vec2::ZERO, |it| it.normal).into(),
        }
    }
}
