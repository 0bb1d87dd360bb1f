//! How a game says what collides.

use precast_core::catalog::TileInfo;
use precast_core::storage::{Fetch, MOST_COLUMNS};

use super::bodies::BodySource;
use super::geometry::{Surfaces, TileSurface, Tiles};
use super::shape::{Collider, Surface};

/// The default capacity for contacts. Circles of one size that are packed side by side have 3 for each body.
const CONTACTS_PER_BODY: usize = 4;
/// How many bodies can share one spot by default, as at a spawn point. Their pairs grow as the square of this.
const PILE: usize = 256;

/// What collides in a game's worlds. Pass it to [`Game::collision`](crate::Game::collision).
///
/// ```
/// # use precast::{*, glam::Vec2};
/// # #[derive(Clone, Copy, Component)] #[repr(C)] struct Place { position: Vec2 }
/// let collision = Collision::default()
///     .bodies::<&Place>(|place| Collider::circle(place.position, 0.5))
///     .tiles("walls", |_| Surface::SOLID);
/// ```
#[derive(Clone)]
#[must_use]
pub struct Collision {
    pub(super) bodies: Vec<BodySource>,
    pub(super) surfaces: Surfaces,
    contacts_per_body: Option<usize>,
}

impl Default for Collision {
    fn default() -> Self {
        Self {
            bodies: Vec::new(),
            surfaces: Surfaces { boxes: Surface::SOLID, tiles: Vec::new() },
            contacts_per_body: None,
        }
    }
}

impl Collision {
    /// Makes a body of each entity that matches `Q`, which only reads. Entities that are not bodies cost
    /// nothing, and can still [`slide`](super::Space::slide).
    ///
    /// `collider` must depend on its item alone. It is called on any thread, and only for entities that may have changed.
    pub fn bodies<Q: Fetch>(
        mut self,
        collider: impl Fn(Q::Item<'_>) -> Collider + Send + Sync + 'static,
    ) -> Self {
        self.bodies.push(BodySource::new::<Q>(collider));
        self
    }

    /// Makes obstacles of the cells of the grid with this id, in the levels that have one. `surface` is
    /// given each cell that is not 0.
    pub fn tiles(mut self, grid: &'static str, surface: fn(u32) -> Surface) -> Self {
        self.surfaces.tiles.push(Tiles { grid, surface: TileSurface::ByValue(surface) });
        self
    }

    /// As [`tiles`](Self::tiles), where `surface` goes by what the editor says of each tile, or of each value of an IntGrid.
    ///
    /// ```
    /// # use precast::*;
    /// let collision = Collision::default().tiles_by("ground", |tile| {
    ///     if tile.properties().is_true("solid") || tile.is("Wall") { Surface::SOLID } else { Surface::on(0) }
    /// });
    /// ```
    pub fn tiles_by(mut self, grid: &'static str, surface: fn(TileInfo<'_>) -> Surface) -> Self {
        self.surfaces.tiles.push(Tiles { grid, surface: TileSurface::ByInfo(surface) });
        self
    }

    /// Sets the surface of a level's static boxes. The default is [`Surface::SOLID`].
    pub fn static_boxes(mut self, surface: Surface) -> Self {
        self.surfaces.boxes = surface;
        self
    }

    /// Reserves this many overlapping pairs for each body that there can be, and no more. The default is 4 for each
    /// body, and enough for 256 bodies on one spot besides.
    pub fn contacts_per_body(self, contacts: usize) -> Self {
        Self { contacts_per_body: Some(contacts), ..self }
    }

    /// As `bodies`, where `collider` is given where each of these dense components lies.
    #[doc(hidden)]
    pub fn untyped_bodies(
        mut self,
        components: &[usize],
        collider: impl Fn(&[*const u8; MOST_COLUMNS]) -> Collider + Send + Sync + 'static,
    ) -> Self {
        self.bodies.push(BodySource::untyped(components.into(), collider));
        self
    }

    /// As `tiles`, where a cell's value indexes `surfaces`. A higher one has the last.
    #[doc(hidden)]
    pub fn listed_tiles(mut self, grid: &'static str, surfaces: &'static [Surface]) -> Self {
        self.surfaces.tiles.push(Tiles { grid, surface: TileSurface::Listed(surfaces) });
        self
    }

    /// The capacity for contacts of a world that can have this many bodies.
    pub(super) fn contact_capacity(&self, bodies: usize) -> usize {
        let pairs_among = |bodies: usize| bodies.saturating_mul(bodies.saturating_sub(1)) / 2;
        match self.contacts_per_body {
            Some(each) => bodies.saturating_mul(each),
            None => {
                let scattered = bodies.saturating_mul(CONTACTS_PER_BODY);
                scattered.saturating_add(pairs_among(PILE)).min(pairs_among(bodies))
            }
        }
    }
}
