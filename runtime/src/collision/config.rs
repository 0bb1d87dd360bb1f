//! How a game says what collides.

use std::sync::Arc;

use precast_core::schema::plain::Entity;
use precast_core::storage::{Entities, Fetch};

use super::bodies::{Bodies, Body};
use super::shape::{Collider, Surface};

/// The default capacity for contacts. Circles of one size that are packed side by side have 3 for each body.
const CONTACTS_PER_BODY: usize = 4;
/// How many bodies can share one spot by default, as at a spawn point. Their pairs grow as the square of this.
const PILE: usize = 256;

type Gather = dyn Fn(&Entities<'_>, &mut Bodies) + Send + Sync;

/// One query whose entities are bodies.
#[derive(Clone)]
pub(super) struct BodySource {
    pub capacity: fn(&Entities<'_>) -> usize,
    pub gather: Arc<Gather>,
}

/// A grid whose cells are obstacles.
#[derive(Clone, Copy)]
pub(super) struct Tiles {
    pub grid: &'static str,
    pub surface: fn(u32) -> Surface,
}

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
    pub(super) tiles: Vec<Tiles>,
    pub(super) boxes: Surface,
    contacts_per_body: Option<usize>,
}

impl Default for Collision {
    fn default() -> Self {
        Self {
            bodies: Vec::new(),
            tiles: Vec::new(),
            boxes: Surface::SOLID,
            contacts_per_body: None,
        }
    }
}

impl Collision {
    /// Makes a body of each entity that matches `Q`, which only reads. Entities that are not bodies cost
    /// nothing, and can still [`slide`](super::Space::slide).
    pub fn bodies<Q: Fetch>(
        mut self,
        collider: impl Fn(Q::Item<'_>) -> Collider + Send + Sync + 'static,
    ) -> Self {
        let gather = move |entities: &Entities<'_>, bodies: &mut Bodies| {
            let matching = entities.read::<(Entity, Q)>().into_iter();
            bodies.extend(matching.filter_map(|(entity, item)| Body::new(entity, collider(item))));
        };
        self.bodies.push(BodySource {
            capacity: |entities| entities.read::<Q>().capacity(),
            gather: Arc::new(gather),
        });
        self
    }

    /// Makes obstacles of the cells of the grid with this id, in the levels that have one. `surface` is
    /// given each cell that is not 0.
    pub fn tiles(mut self, grid: &'static str, surface: fn(u32) -> Surface) -> Self {
        self.tiles.push(Tiles { grid, surface });
        self
    }

    /// Sets the surface of a level's static boxes. The default is [`Surface::SOLID`].
    pub fn static_boxes(self, surface: Surface) -> Self {
        Self { boxes: surface, ..self }
    }

    /// Reserves this many overlapping pairs for each body that there can be, and no more. The default is 4 for each
    /// body, and enough for 256 bodies on one spot besides.
    pub fn contacts_per_body(self, contacts: usize) -> Self {
        Self { contacts_per_body: Some(contacts), ..self }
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
