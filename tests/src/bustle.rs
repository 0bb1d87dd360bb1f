//! A game in which bodies rest, move, come and go at random, and rooms are placed and removed.
//!
//! Coordinates are multiples of an eighth, so that brute force computes exactly. Each tick also asks every sort of
//! query, and keeps a digest of the answers in their order, which the world's hash then covers.
#![allow(missing_docs)]

use precast::prelude::*;
use precast::{
    Collider, Collision, InstanceId, LevelBuilder, Neighbour, Obstacle, OfKind, Rng, Surface,
};

#[derive(Clone, Copy, Debug, Component)]
#[precast(transform)]
#[repr(C)]
pub struct Spot(pub Vec2);

/// A circle if `half.y` is 0, and otherwise a box. With the mask `QUERY_ONLY`, it makes no contacts.
#[derive(Clone, Copy, Debug, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Hull {
    pub half: Vec2,
    pub channels: u32,
    pub mask: u32,
}

pub const QUERY_ONLY: u32 = 1 << 31;

/// Gives an entity a second body, this far from its first.
#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Trailer(pub Vec2);

/// Gives an entity one more body, a circle of this radius.
#[derive(Clone, Copy, Component)]
#[precast(runtime, sparse)]
#[repr(C)]
pub struct Shield(pub f32);

/// Takes an entity's first body away.
#[derive(Clone, Copy, Component)]
#[precast(runtime, sparse)]
#[repr(C)]
pub struct Ghost(pub u32);

#[derive(Clone, Copy, Kind)]
pub struct Walker(pub Spot, pub Hull);

#[derive(Clone, Copy, Kind)]
pub struct Post(pub Spot, pub Hull);

#[derive(Clone, Copy, Kind)]
pub struct Cart(pub Spot, pub Hull, pub Trailer);

#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Answers(pub u64);

pub type Everyone = (&'static Spot, Without<Ghost>);
pub type Shielded = (&'static Spot, &'static Shield);

const MOOD: usize = 0;
pub const ROOMS: u64 = 60;

/// The input that picks what a tick does. Most moods are calm, so that bodies get to rest.
pub fn mood(seed: u64) -> Input {
    Input::default().axis(MOOD, Rng::new(seed).below(32) as f32 / 32.0)
}

impl Hull {
    pub fn at(self, center: Vec2) -> Collider {
        let shape = match self.half.y {
            0.0 => Collider::circle(center, self.half.x),
            _ => Collider::rect(center, self.half),
        };
        let collider = shape.on(self.channels).meets(self.mask);
        if self.mask == QUERY_ONLY { collider.query_only() } else { collider }
    }

    pub fn of_shield(shield: &Shield) -> Self {
        Self { half: Vec2::X * shield.0, channels: 1, mask: 1 }
    }

    pub fn random(rng: &mut Rng) -> Self {
        let most = if rng.below(50) == 0 { 6.0 } else { 0.75 };
        let half = (eighths(rng, most).abs() + 0.125) * Vec2::new(1.0, rng.below(2) as f32);
        let (channels, mask) = match rng.below(8) {
            0..3 => (1, 7),
            3 | 4 => (2, 5),
            5 => (4, 2),
            6 => (1, QUERY_ONLY),
            _ => (1 << rng.below(24), 1 << rng.below(24)),
        };
        Self { half, channels, mask }
    }
}

pub fn eighths(rng: &mut Rng, reach: f32) -> Vec2 {
    (Vec2::new(rng.between(-reach, reach), rng.between(-reach, reach)) * 8.0).round() / 8.0
}

/// Half the side of a world of this many entities.
pub fn reach(count: usize) -> f32 {
    (count as f32).sqrt()
}

fn spawn(commands: &mut precast::Commands<'_>, rng: &mut Rng, count: usize) {
    let (spot, hull) = (Spot(eighths(rng, reach(count))), Hull::random(rng));
    // A kind that is full gets no more.
    _ = match rng.below(8) {
        0 => commands.spawn(Walker(spot, hull)),
        1 => commands.spawn(Cart(spot, hull, Trailer(eighths(rng, 1.5)))),
        _ => commands.spawn(Post(spot, hull)),
    };
}

fn stir(t: &mut Tick, count: usize) -> Result<(), Fault> {
    let mood = (t.input.player(0).axis(MOOD) * 32.0) as u64;
    let rng = &mut Rng::new(t.number << 8 | mood);
    let everyone = t.scratch.slice::<Entity>(t.entities.read::<Entity>().count())?;
    everyone.iter_mut().zip(t.entities.read::<Entity>()).for_each(|(place, it)| *place = it);
    let pick = |rng: &mut Rng| everyone[rng.below(everyone.len() as u32) as usize];
    let moving = match mood {
        0 => 1.0,
        1 => 0.3,
        _ => 0.0,
    };
    if mood < 4 {
        for spot in t.entities.query::<&mut Spot>() {
            spot.0 += eighths(rng, 0.5) * f32::from(rng.between(0.0, 1.0) < moving);
        }
    }
    if mood % 8 == 7 {
        return Ok(());
    }
    for (spot, ()) in t.entities.query::<(&mut Spot, OfKind<Walker>)>() {
        spot.0 += eighths(rng, 0.25);
    }
    for _ in 0..if mood == 4 { count / 4 } else { rng.below(8) as usize } {
        let entity = pick(rng);
        match rng.below(10) {
            0 => t.entities.get_mut::<Spot>(entity)?.0 = eighths(rng, reach(count)),
            1 => t.entities.get_mut::<Spot>(entity)?.0.x = f32::NAN,
            2 => *t.entities.get_mut::<Hull>(entity)? = Hull::random(rng),
            3 => _ = t.commands.add(entity, Shield(1.25)),
            4 => _ = t.commands.add(entity, Ghost(0)),
            5 => _ = (t.commands.remove::<Shield>(entity), t.commands.remove::<Ghost>(entity)),
            6 | 7 => _ = t.commands.despawn(entity),
            _ => spawn(&mut t.commands, rng, count),
        }
    }
    if let Some(shield) = t.entities.query::<&mut Shield>().into_iter().nth(mood as usize) {
        shield.0 = 2.0 - shield.0.min(1.5);
    }
    for _ in 0..if mood == 5 { ROOMS } else { 2 } {
        let id = InstanceId::numbered(1 + u64::from(rng.below(ROOMS as u32)));
        if !t.commands.remove_instance(id) {
            let room =
                t.catalog.find_level(["hall", "cell", "void"][rng.below(3) as usize]).unwrap();
            t.commands.place(room, id, eighths(rng, reach(count)).extend(0.0))?;
        }
    }
    Ok(())
}

fn ask(t: &mut Tick, count: usize) -> Result<(), Fault> {
    let rng = &mut Rng::new(t.number);
    let (everyone, shielded) = (t.near::<Everyone>(), t.near::<Shielded>());
    let answers = &mut t.resources.get_mut::<Answers>().0;
    let mut note = |number: usize| *answers = Rng::new(*answers ^ number as u64).u64();
    let number = |obstacle| match obstacle {
        Obstacle::Body(entity) => entity.index(),
        Obstacle::Box { instance, index } => instance.uuid().as_u128() as usize * 99 + index,
        Obstacle::Tile { instance, x, y, .. } => {
            instance.uuid().as_u128() as usize + (x * 9 + y) as usize
        }
        _ => unreachable!(),
    };
    // In most ticks nothing asks for most channels, so that their indexes are built late or not at all.
    let mask = if t.number.is_multiple_of(5) { u32::MAX } else { 1 };
    for radius in [2.0, 20.0] {
        let [at, to] = [(); 2].map(|()| eighths(rng, reach(count)));
        let circle = Collider::circle(at, radius).meets(mask);
        t.space.each_overlapping(circle, |obstacle| note(number(obstacle)));
        t.space.ray_hits(at, to, mask).for_each(|hit| note(number(hit.obstacle)));
        t.space
            .cast(circle, to - at, Entity::NONE)
            .into_iter()
            .for_each(|it| note(number(it.obstacle)));
        note(t.space.line_of_sight(at, to, 1).into());
        everyone.each_within(at, radius, |found| note(found.entity.index()));
        everyone.each_in_box(at, at + radius, |entity, _| note(entity.index()));
        let room = &mut [Neighbour::default(); 3];
        let nearest = shielded.k_nearest(at.extend(1.0), f32::INFINITY, room, |_| true);
        nearest.iter().for_each(|found| note(found.entity.index()));
    }
    Ok(())
}

pub fn game(count: usize) -> Game {
    let collision = Collision::default()
        .bodies::<(&Spot, &Hull, Without<Ghost>)>(|(spot, hull, ())| hull.at(spot.0))
        .bodies::<(&Spot, &Hull, &Trailer)>(|(spot, hull, trailer)| hull.at(spot.0 + trailer.0))
        .bodies::<(&Spot, &Shield)>(|(spot, shield)| Hull::of_shield(shield).at(spot.0))
        .tiles("walls", Surface::on);
    let game =
        Game::new("bustle").kind::<Walker>(count / 4).kind::<Post>(count).kind::<Cart>(count / 4);
    game.component::<Shield>()
        .component::<Ghost>()
        .resource(Answers(0))
        .scratch(16 * count)
        .instances(2 * ROOMS as usize)
        .prefab("hall")
        .prefab("cell")
        .prefab("void")
        .neighbours::<Everyone, _>(|(spot, ())| spot.0)
        .neighbours::<Shielded, _>(|(spot, shield)| spot.0.extend(shield.0))
        .populate(move |world| {
            let rng = &mut Rng::new(1);
            (0..count).for_each(|_| spawn(&mut world.commands, rng, count));
            Ok(())
        })
        .system(move |t| ask(t, count))
        .system(move |t| stir(t, count))
        .collision(collision)
        .system(move |t| ask(t, count))
}

/// The middles of the static boxes of `hall`, which are 2 wide and 1 tall, and those of the unit tiles of `cell`.
pub const HALL: [Vec2; 2] = [Vec2::new(-3.0, 0.0), Vec2::new(3.0, 2.0)];
pub const CELL: [Vec2; 2] = [Vec2::new(0.5, 0.5), Vec2::new(2.5, 1.5)];

pub fn engine(count: usize, limits: Limits) -> Engine {
    let game = game(count);
    let mut pack = game.pack_builder("bustle").unwrap();
    let [main, mut hall, mut cell, void] = ["main", "hall", "cell", "void"].map(LevelBuilder::new);
    HALL.iter().zip(["a", "b"]).for_each(|(&at, id)| hall.static_box(id, at, Vec2::new(1.0, 0.5)));
    cell.grid("walls", Vec2::ZERO, Vec2::ONE, &[[0, 0, 1], [1, 0, 0]]);
    [main, hall, cell, void].into_iter().for_each(|level| _ = pack.add_level(level));
    let pack = Pack::from_bytes(pack.finish().unwrap()).unwrap();
    Engine::at_level(&game, pack, "main", limits.additions(count)).unwrap()
}
