//! The level of the load and compile benchmarks: every entity authored, with ranges to check, a
//! definition, a link and a recipe.
#![allow(missing_docs)]

use std::fmt::Write;
use std::path::Path;

use precast::Rng;
use precast::prelude::*;

/// Each breed's key and health, in key order.
pub const BREEDS: [(&str, u32); 4] = [("archer", 3), ("knight", 9), ("scout", 2), ("troll", 40)];
pub const FARTHEST: f32 = 1000.0;
pub const FASTEST: f32 = 32.0;

#[derive(Clone, Copy, Definition)]
#[repr(C)]
pub struct Breed {
    pub id: Text,
    #[precast(range = 1..=999)]
    pub health: u32,
}

#[derive(Clone, Copy, Component)]
#[cfg_attr(feature = "peers", derive(bevy_ecs::component::Component))]
#[precast(transform)]
#[repr(C)]
pub struct Transform {
    #[precast(range = -FARTHEST..=FARTHEST)]
    pub position: Vec2,
    pub rotation: f32,
    #[precast(above = 0.0)]
    pub scale: Vec2,
}

#[derive(Clone, Copy, Component)]
#[precast(name = "unit")]
#[repr(C)]
pub struct Orders {
    #[precast(range = 0.0..=FASTEST)]
    pub speed: f32,
    pub breed: Def<Breed>,
    pub target: Link<Transform>,
}

#[derive(Clone, Copy, Component)]
#[cfg_attr(feature = "peers", derive(bevy_ecs::component::Component))]
#[precast(runtime)]
#[repr(C)]
pub struct Health(pub u32);

#[derive(Clone, Copy, Kind)]
#[precast(recipe = muster)]
pub struct Unit(pub Transform, pub Orders, pub Health);

#[inline(always)]
fn muster(Unit(_, orders, health): &mut Unit, catalog: &Catalog) -> Result<(), Fault> {
    health.0 = catalog[orders.breed].health;
    Ok(())
}

pub fn game() -> Game {
    Game::new("units").kind::<Unit>(0)
}

/// Writes a content root with `count` units, in shuffled order, each linked to a random other.
pub fn write_content(root: &Path, count: usize) {
    let mut rng = Rng::new(7);
    let mut entities = String::new();
    for id in crate::bodies::shuffled(count, 7) {
        let [x, y, angle] = [FARTHEST, FARTHEST, 3.0].map(|most| rng.between(-most, most));
        let speed = rng.between(0.0, FASTEST);
        let breed = BREEDS[rng.below(4) as usize].0;
        let target = rng.below(count as u32);
        let transform = format_args!(
            r#"{{ "position": [{x:.2}, {y:.2}], "rotation": {angle:.3}, "scale": [1, 1] }}"#
        );
        let properties = format_args!(
            r#"{{ "speed": {speed:.1}, "breed": "{breed}", "target": "unit-{target}" }}"#
        );
        writeln!(entities, r#"    {{ "id": "unit-{id}", "kind": "unit", "transform": {transform}, "properties": {properties} }},"#).unwrap();
    }
    let breeds = BREEDS.map(|(id, health)| format!(r#"{{ "id": "{id}", "health": {health} }}"#));
    crate::write_content(
        root,
        &game(),
        entities.trim_end_matches([',', '\n']),
        Some(&format!("[{}]", breeds.join(", "))),
    );
}

/// From a pack file to a world that is ready to tick, starting the engine's threads included.
pub fn load(pack: &Path, threads: usize) -> Engine {
    Engine::new(&game(), crate::map(pack), Limits::default().threads(threads)).unwrap()
}

/// Publishes a fresh world of the same level, and drops the old one.
pub fn restart(engine: &mut Engine) {
    engine.restart();
    engine.activate(&mut ()).unwrap();
    engine.maintain(&mut ()).unwrap();
}

/// One unit's part of a digest, which is a sum, so that order does not matter.
pub fn digest_of(own: &Transform, speed: f32, health: Health, target: &Transform) -> u64 {
    let floats = [
        own.position.x,
        own.position.y,
        own.rotation,
        own.scale.x,
        own.scale.y,
        speed,
        target.position.x,
    ];
    floats.iter().fold(u64::from(health.0), |digest, float| {
        Rng::new(digest ^ u64::from(float.to_bits())).u64()
    }) >> 24
}

pub fn digest(engine: &Engine) -> u64 {
    let entities = engine.world().entities();
    let units = entities.read::<(&Transform, &Orders, &Health)>().into_iter();
    units
        .map(|(own, orders, &health)| {
            digest_of(own, orders.speed, health, entities.get(orders.target.entity()).unwrap())
        })
        .sum()
}
