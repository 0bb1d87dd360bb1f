//! Units that collide, each with something attached.

use precast::prelude::*;
use precast::{Attachment, Collider, Collision};
use precast_benches::{boxes, empty_engine};

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Place(Vec2);

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Stride(Vec2);

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Saddle {
    parent: Link<Place>,
    offset: Vec2,
}

impl Attachment for Saddle {
    type Transform = Place;

    fn parent(&self) -> Option<Entity> {
        Some(self.parent.entity())
    }

    fn transform(&self, parent: &Place) -> Place {
        Place(parent.0 + self.offset)
    }
}

#[derive(Clone, Copy, Kind)]
struct Horse(Place, Stride);

#[derive(Clone, Copy, Kind)]
struct Rider(Place, Saddle);

pub fn engine(horses: usize, limits: Limits) -> Engine {
    let collision = Collision::default()
        .bodies::<(&Place, With<Stride>)>(|(at, ())| Collider::circle(at.0, 0.5));
    let game = Game::new("riders")
        .kind::<Horse>(horses)
        .kind::<Rider>(horses)
        .populate(move |world| {
            for it in boxes::even(horses) {
                let horse = world.commands.spawn(Horse(Place(it.center), Stride(it.step)))?;
                let saddle = Saddle { parent: Link::to(horse), offset: Vec2::Y };
                world.commands.spawn(Rider(Place(it.center), saddle))?;
            }
            Ok(())
        })
        .system(|t| {
            let way = if t.number % 120 < 60 { 1.0 } else { -1.0 };
            let horses = t.entities.query::<(&mut Place, &Stride)>();
            horses.par_for_each(move |(at, stride)| at.0 += stride.0 * way);
            Ok(())
        })
        .hierarchy::<Saddle>()
        .collision(collision);
    empty_engine(&game, limits)
}
