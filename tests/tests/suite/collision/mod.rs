//! Collision, checked against brute force.
//!
//! Coordinates are multiples of an eighth, so that both sides compute exactly and shapes often touch.

mod casts;
mod contacts;
mod crowds;
mod kept;
mod queries;
mod slides;

use precast::glam::DVec2;
use precast::prelude::*;
use precast::{Collider, Collision, InstanceId, LevelBuilder, Obstacle, Rng, Surface};

#[derive(Clone, Copy, Debug, Component)]
#[precast(runtime)]
#[repr(C)]
struct Form {
    center: Vec2,
    /// The half extent of a rectangle. It is zero for a circle.
    half: Vec2,
    radius: f32,
    channels: u32,
    mask: u32,
}

#[derive(Clone, Copy, Kind)]
struct Thing(Form);

const PLATFORM: u32 = 3;

fn rect(center: Vec2, half: Vec2) -> Form {
    Form { center, half, radius: 0.0, channels: 1, mask: u32::MAX }
}

impl Form {
    fn collider(self) -> Collider {
        let shape = if self.radius > 0.0 {
            Collider::circle(self.center, self.radius)
        } else {
            Collider::rect(self.center, self.half)
        };
        shape.on(self.channels).meets(self.mask)
    }

    fn overlaps(self, other: Self) -> bool {
        let apart = (self.center - other.center).abs();
        let nearest =
            |of: Self, to: Self| to.center.clamp(of.center - of.half, of.center + of.half);
        let within = |a: Vec2, b: Vec2, reach: f32| {
            a.as_dvec2().distance_squared(b.as_dvec2()) < f64::from(reach).powi(2)
        };
        match (self.radius > 0.0, other.radius > 0.0) {
            (false, false) => apart.cmplt(self.half + other.half).all(),
            (false, true) => within(nearest(self, other), other.center, other.radius),
            (true, false) => other.overlaps(self),
            (true, true) => within(self.center, other.center, self.radius + other.radius),
        }
    }

    /// The distance from the shape's edge to a point, which is negative inside the shape.
    fn distance(self, point: DVec2) -> f64 {
        let outside = (point - self.center.as_dvec2()).abs() - self.half.as_dvec2();
        outside.max(DVec2::ZERO).length() + outside.max_element().min(0.0) - f64::from(self.radius)
    }
}

/// The fraction at which a distance first falls to zero, if it starts above. The distance between convex shapes has
/// one minimum along a line.
fn first_inside(distance: impl Fn(f64) -> f64) -> Option<f64> {
    let narrow = |(low, high): (f64, f64), _| {
        let a = low + (high - low) / 3.0;
        let b = high - (high - low) / 3.0;
        if distance(a) <= distance(b) { (low, b) } else { (a, high) }
    };
    let deepest = (0..45).fold((0.0, 1.0), narrow).1;
    let halve = |(low, high): (f64, f64), _| {
        let middle = low.midpoint(high);
        if distance(middle) > 0.0 { (middle, high) } else { (low, middle) }
    };
    (distance(0.0) > 0.0 && distance(deepest) <= 0.0).then(|| (0..40).fold((0.0, deepest), halve).1)
}

fn eighths(rng: &mut Rng, reach: f32) -> Vec2 {
    (Vec2::new(rng.between(-reach, reach), rng.between(-reach, reach)) * 8.0).round() / 8.0
}

/// A random shape. With `mixed`, sizes differ a hundredfold. With `clustered`, shapes bunch up and a few lie far away.
fn form(rng: &mut Rng, mixed: bool, clustered: bool) -> Form {
    let cluster =
        if clustered { eighths(&mut Rng::new(rng.below(4).into()), 200.0) } else { Vec2::ZERO };
    let stray = if clustered && rng.below(200) == 0 { 1e5 } else { 0.0 };
    let center = cluster + eighths(rng, if clustered { 12.0 } else { 40.0 }) + stray;
    let most = if mixed {
        [0.25, 0.25, 0.5, 0.5, 1.0, 1.0, 3.0, 25.0][rng.below(8) as usize]
    } else {
        0.0
    };
    let half = eighths(rng, most).abs() + if mixed { 0.125 } else { 0.5 };
    let channels = 1 << rng.below(3);
    let mask = rng.below(8);
    if rng.below(3) == 0 {
        Form { radius: half.x, channels, mask, ..rect(center, Vec2::ZERO) }
    } else {
        Form { channels, mask, ..rect(center, half) }
    }
}

fn engine(level: LevelBuilder, bodies: &[Form], limits: Limits) -> Engine {
    let collision = Collision::default()
        .bodies::<&Form>(|form| form.collider())
        .tiles(
            "walls",
            |cell| if cell == PLATFORM { Surface::SOLID.one_way() } else { Surface::on(cell) },
        )
        .contacts_per_body(400);
    let game = Game::new("collision").kind::<Thing>(bodies.len() + 8).collision(collision);
    let mut pack = game.pack_builder("collision").unwrap();
    pack.add_level(level);
    let mut engine =
        Engine::new(&game, Pack::from_bytes(pack.finish().unwrap()).unwrap(), limits.threads(1))
            .unwrap();
    engine
        .edit(|world| world.commands.spawn_batch(bodies.iter().map(|&form| Thing(form))).map(drop))
        .unwrap();
    engine
}

fn bodies(engine: &Engine) -> Vec<(Entity, Form)> {
    engine
        .world()
        .entities()
        .read::<(Entity, &Form)>()
        .into_iter()
        .map(|(entity, &form)| (entity, form))
        .collect()
}

/// A world of random bodies, static boxes and tiles, and a list of them all in the order that queries use.
fn cluttered(
    rng: &mut Rng,
    count: usize,
    mixed: bool,
    clustered: bool,
) -> (Engine, Vec<(Obstacle, Form)>) {
    let mut level = LevelBuilder::new("clutter");
    let mut fixed = Vec::new();
    for index in 0..count {
        let Form { center, half, radius, .. } = form(rng, mixed, clustered);
        level.static_box(&format!("{index:04}"), center, half + radius);
        fixed.push((
            Obstacle::Box { instance: InstanceId::ROOT, index },
            rect(center, half + radius),
        ));
    }
    let rows: [[u32; 30]; 20] = [(); _].map(|()| [(); _].map(|()| rng.below(12).saturating_sub(9)));
    let origin = Vec2::new(-20.0, -7.5);
    let size = Vec2::new(1.5, 1.0);
    level.grid("decor", origin, size, &[[1; 30]; 20]);
    level.grid("walls", origin, size, &rows);
    for (y, x) in (0..20).flat_map(|y| (0..30).map(move |x| (y, x))) {
        let tile = rect(origin + (Vec2::new(x as f32, y as f32) + 0.5) * size, size / 2.0);
        fixed.push((
            Obstacle::Tile { instance: InstanceId::ROOT, grid: 1, y, x },
            Form { channels: rows[19 - y as usize][x as usize], ..tile },
        ));
    }
    let mut engine = engine(
        level,
        &Vec::from_iter((0..count).map(|_| form(rng, mixed, clustered))),
        Limits::default(),
    );
    engine.step(&[]).unwrap();
    let all = bodies(&engine)
        .into_iter()
        .map(|(entity, form)| (Obstacle::Body(entity), form))
        .chain(fixed)
        .collect();
    (engine, all)
}

fn scenes() -> impl Iterator<Item = (Rng, usize, bool, bool)> {
    let counts = [0, 1, 9, 120, 600].into_iter().enumerate();
    counts.flat_map(|(seed, count)| {
        (0..4).map(move |sort| {
            (Rng::new(4 * seed as u64 + sort), count, sort & 1 == 1, sort & 2 == 2)
        })
    })
}
