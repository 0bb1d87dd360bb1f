//! A 3D level that is built in Rust, with no JSON and no compiler: `cargo run -p precast --example orrery`.
//!
//! Moons circle planets that circle a star. A timer destroys one planet, and its moon goes with it.

use std::error::Error;
use std::time::Duration;

use precast::glam::Quat;
use precast::prelude::*;
use precast::{Attachment, Draw, Interpolate, LevelBuilder};

#[derive(Clone, Copy, Component)]
#[precast(transform)]
#[repr(C)]
struct Place(Vec3);

impl Interpolate for Place {
    fn interpolate(&self, next: &Self, alpha: f32) -> Self {
        Self(self.0.lerp(next.0, alpha))
    }
}

/// What bodies of one sort share.
#[derive(Clone, Copy, Definition)]
#[repr(C)]
struct Sort {
    id: Text,
    #[precast(above = 0.0, unit = "rad/s")]
    rate: f32,
}

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Orbit {
    around: Link<Place>,
    sort: Def<Sort>,
    axis: Vec3,
    offset: Vec3,
}

impl Attachment for Orbit {
    type Transform = Place;

    fn parent(&self) -> Option<Entity> {
        Some(self.around.entity())
    }

    fn transform(&self, parent: &Place) -> Place {
        Place(parent.0 + self.offset)
    }
}

#[derive(Clone, Copy, Kind)]
struct Star(Place);

#[derive(Clone, Copy, Kind)]
struct Satellite(Place, Orbit);

#[derive(Clone, Copy, Record)]
#[repr(C)]
struct Doom(Entity);

fn turn(t: &mut Tick) -> Result<(), Fault> {
    let dt = t.dt;
    let sorts = t.catalog.table::<Sort>();
    t.entities.query::<&mut Orbit>().for_each(move |orbit| {
        orbit.offset =
            Quat::from_axis_angle(orbit.axis, sorts[orbit.sort].rate * dt) * orbit.offset;
    });
    t.commands.despawn_batch(t.events.read::<Doom>().iter().map(|doom| doom.0));
    Ok(())
}

fn game() -> Game {
    Game::new("orrery")
        .kind::<Star>(0)
        .kind::<Satellite>(0)
        .timer::<Doom>(1)
        .begin_play(|t| Ok(t.timers.after(90, Doom(t.find("vulcan")?)).map(drop)?))
        .system(turn)
        .hierarchy::<Orbit>()
        .interpolate::<Place>()
        .draw(0, |draw: &mut Draw<(Entity, Vec3)>| {
            draw.each::<Place, Entity>(|at, entity| (entity, at.0))
        })
}

fn pack(game: &Game) -> Result<Pack, Box<dyn Error>> {
    let mut pack = game.pack_builder("orrery")?;
    let [planet, moon] = [("planet", 1.0), ("moon", 6.0)].map(|(id, rate)| {
        let id = pack.text(id);
        pack.define(Sort { id, rate })
    });
    let mut level = LevelBuilder::new("sky");
    for (id, around, sort, axis, offset) in [
        ("luna", "terra", moon, Vec3::X, Vec3::Y),
        ("terra", "sol", planet, Vec3::Y, 10.0 * Vec3::X),
        ("cinder", "vulcan", moon, Vec3::Z, Vec3::X),
        ("vulcan", "sol", planet, Vec3::new(0.0, 0.8, 0.6), -4.0 * Vec3::X),
    ] {
        let around = Link::to(level.entity(around));
        level.place(id, Satellite(Place(Vec3::ZERO), Orbit { around, sort, axis, offset }));
    }
    level.place("sol", Star(Place(Vec3::ZERO)));
    pack.add_level(level);
    Ok(Pack::from_bytes(pack.finish()?)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let game = game();
    let mut engine = Engine::new(&game, pack(&game)?, Limits::default())?;
    for _second in 0..2 {
        for _ in 0..50 {
            engine.frame(Duration::from_millis(20), &[])?;
        }
        println!("after {:?}:", engine.time());
        for &(entity, at) in engine.draw::<(Entity, Vec3)>()?.iter() {
            println!("  {:8}{at:.2}", engine.world().id_of(entity).unwrap_or("?"));
        }
    }
    Ok(())
}
