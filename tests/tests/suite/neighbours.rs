//! Indexes of neighbours, checked against brute force.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use precast::prelude::*;
use precast::{Near, Neighbour, OfKind, Point, Rng};
use precast_tests::things;

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Place(Vec3);

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Aim(Entity);

#[derive(Clone, Copy, Kind)]
struct Rock(Place);

#[derive(Clone, Copy, Kind)]
struct Hunter(Place, Aim);

type Flat = &'static Place;
type Solid = (&'static Place,);
type Rocks = (&'static Place, OfKind<Rock>);

fn game(count: usize) -> Game {
    Game::new("near")
        .kind::<Rock>(count)
        .kind::<Hunter>(count)
        .neighbours::<Flat, _>(|place| place.0.truncate())
        .neighbours::<Solid, _>(|(place,)| place.0)
}

/// Spawns a rock at every other point, and a hunter at the rest.
fn engine(game: &Game, points: &[Vec3], limits: Limits) -> Engine {
    let mut engine = things::engine(game, limits);
    let spawn = |world: &mut precast::Edit| {
        for (index, &at) in points.iter().enumerate() {
            match index % 2 {
                0 => world.commands.spawn(Rock(Place(at)))?,
                _ => world.commands.spawn(Hunter(Place(at), Aim(Entity::NONE)))?,
            };
        }
        Ok(())
    };
    engine.edit(spawn).unwrap();
    engine
}

fn places(engine: &Engine) -> Vec<(Entity, Vec3)> {
    let entities = engine.world().entities();
    entities
        .read::<(Entity, &Place)>()
        .into_iter()
        .map(|(entity, place)| (entity, place.0))
        .collect()
}

/// Whole numbers, so that many distances tie.
fn within(rng: &mut Rng, reach: f32) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| rng.between(-reach, reach).round()))
}

const SPREADS: [fn(&mut Rng) -> Vec3; 13] = [
    |rng| within(rng, 30.0),
    |rng| within(rng, 500.0) * Vec3::new(1.0, 0.01, 1.0),
    |rng| within(rng, 900.0) * Vec3::Y,
    |rng| within(&mut Rng::new(rng.below(3).into()), 5000.0) + within(rng, 9.0),
    |rng| within(rng, 20.0) * (rng.below(4) / 3) as f32,
    |rng| within(rng, 30.0) * [1e-42, 1e-20, 1.0, 1e20, 1e37][rng.below(5) as usize],
    |rng| within(rng, 30.0) * 1e-44,
    |rng| {
        let wild = [f32::NAN, f32::INFINITY, f32::MAX, f32::MIN];
        within(rng, 30.0) + Vec3::X * *wild.get(rng.below(60) as usize).unwrap_or(&0.0)
    },
    // A crowd in a ring, distances that floats cannot tell apart, and the edge of what floats can square.
    |rng| (rng.direction() * rng.between(200.0, 204.0)).extend(0.0),
    |rng| {
        (rng.direction() * 1000.0 * (rng.below(8) / 2).min(1) as f32).extend(0.0) + 1e-3 * rng.f32()
    },
    |rng| rng.in_disc().extend(0.0) * 1e12,
    // Cells about as small as the steps between floats, and smaller than floats can count.
    |rng| within(rng, 40.0) / 16.0 + 1e6,
    |rng| within(rng, 40.0) * 1e-13,
];

/// Checks each query at one place. `cut` gives a point as the index has it, and `whole` undoes that.
fn check<P: Point + PartialEq + std::fmt::Debug>(
    near: Near<'_>,
    all: &[(Entity, Vec3)],
    [at, other]: [Vec3; 2],
    (cut, whole): (impl Fn(Vec3) -> P + Copy, impl Fn(P) -> Vec3 + Copy),
) -> usize {
    let wide = |point: Vec3| whole(cut(point)).as_dvec3();
    let all = all.iter().filter(|it| wide(it.1).is_finite());
    let mut ranked = Vec::from_iter(
        all.clone().map(|&(entity, it)| (wide(it).distance_squared(wide(at)), entity, it)),
    );
    ranked.retain(|_| wide(at).is_finite());
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let tenth = ranked.get(10).map_or(1.0, |it| it.0.sqrt() as f32);
    let mut total = 0;
    for (range, one_in) in
        [(0.0, 1), (tenth, 1), (tenth, 3), (f32::INFINITY, 2), (f32::INFINITY, 97)]
    {
        let accepts = |entity: Entity| entity.index().is_multiple_of(one_in);
        let in_range = || ranked.iter().take_while(|it| it.0 <= f64::from(range).powi(2));
        let expected = Vec::from_iter(in_range().filter(|it| accepts(it.1)).take(7));
        let room = &mut [Neighbour::default(); 7];
        let few = near.k_nearest(cut(at), range, room, accepts);
        assert!(few.iter().map(|it| it.entity).eq(expected.iter().map(|it| it.1)), "{at}, {range}");
        for (found, it) in few.iter().zip(expected) {
            assert_eq!((found.offset, found.distance()), (cut(it.2 - at), it.0.sqrt() as f32));
        }
        assert_eq!(near.nearest(cut(at), range, accepts), few.first().copied());
        let mut found = Vec::new();
        near.each_within(cut(at), range, |it| found.push(it.entity));
        let mut expected = Vec::from_iter(in_range().map(|it| it.1));
        [&mut found, &mut expected].into_iter().for_each(|it| it.sort());
        assert_eq!(found, expected);
        total += few.len();
    }
    let [min, max] = [wide(at).min(wide(other)), wide(at).max(wide(other))];
    let is_in = |it: &&(_, Vec3)| (wide(it.1).cmpge(min) & wide(it.1).cmple(max)).all();
    let mut expected = Vec::from_iter(all.filter(is_in).map(|it| (it.0, cut(it.1))));
    expected.retain(|_| !(wide(at).is_nan() || wide(other).is_nan()));
    let mut found = Vec::new();
    near.each_in_box(cut(at), cut(other), |entity, point| found.push((entity, point)));
    [&mut found, &mut expected].into_iter().for_each(|it| it.sort_by_key(|it| it.0));
    assert_eq!(found, expected);
    total
}

#[test]
fn every_query_agrees_with_brute_force_however_the_points_lie() {
    let mut total = 0;
    for (seed, spread) in (0..).zip(SPREADS) {
        for (count, probes) in [(0, 2), (1, 4), (40, 20), (700, 20), (9000, 3), (17_000, 1)] {
            let rng = &mut Rng::new(seed);
            let points = Vec::from_iter((0..count).map(|_| spread(rng)));
            let engine = engine(&game(count), &points, Limits::default());
            let all = places(&engine);
            for probe in 0..probes {
                let corners = [spread(rng) * [1.0, 1.0, 0.5, 40.0][probe % 4], spread(rng)];
                let world = engine.world();
                total += check(
                    world.near::<Flat>(),
                    &all,
                    corners,
                    (Vec3::truncate, |it| it.extend(0.0)),
                );
                total += check(world.near::<Solid>(), &all, corners, (|it| it, |it| it));
            }
        }
    }
    assert!(total > 10_000, "{total}");
}

fn hunt(t: &mut Tick) -> Result<(), Fault> {
    let near = t.near::<Flat>();
    t.entities.query::<(Entity, &mut Place, &mut Aim)>().chunk_rows(64).par_for_each(
        |(me, place, aim)| {
            let nearest =
                near.nearest(place.0.truncate(), f32::INFINITY, |other| other != me).unwrap();
            aim.0 = nearest.entity;
            place.0 += nearest.offset.extend(0.0) * 2.0;
        },
    );
    let first = t.entities.read::<Entity>().into_iter().next();
    t.commands.despawn_batch(first);
    Ok(())
}

#[test]
fn a_parallel_loop_sees_the_start_of_its_tick_on_any_threads_and_after_a_rollback_or_a_load() {
    let rng = &mut Rng::new(1);
    let points = Vec::from_iter((0..6000).map(|_| within(rng, 60.0)));
    let game = game(points.len()).system(hunt);
    let mut plain = engine(&game, &points, Limits::default().threads(1));
    let mut other = engine(&game, &points, Limits::default().threads(3).checkpoints(1));
    for tick in 0..4 {
        let before = places(&plain);
        plain.step(&[]).unwrap();
        let entities = plain.world().entities();
        for &(me, at) in before.iter().rev().take(40) {
            let rank =
                |it: &&(Entity, Vec3)| ((it.1 - at).truncate().length_squared() as u64, it.0);
            let nearest = before.iter().filter(|it| it.0 != me).min_by_key(rank).unwrap();
            assert_eq!(entities.get::<Aim>(me).unwrap().0, nearest.0);
        }
        let checkpoint = other.capture().unwrap();
        (0..2).for_each(|_| _ = other.step(&[]).unwrap());
        other.world().near::<Flat>();
        other.roll_back(checkpoint).unwrap();
        if tick == 2 {
            other.load_save(&other.save().unwrap());
            other.activate(&mut ()).unwrap();
        }
        check(
            other.world().near::<Solid>(),
            &before,
            [before[9].1, Vec3::ZERO],
            (|it| it, |it| it),
        );
        other.step(&[]).unwrap();
        assert_eq!(other.hash(), plain.hash());
    }
}

/// Were each pair of these tested, there would be five billion.
#[test]
fn everyone_in_a_pile_on_one_point_finds_the_lowest_other_entity() {
    let points = vec![Vec3::ONE; 100_000];
    let mut engine = engine(&game(points.len()).system(hunt), &points, Limits::default());
    engine.step(&[]).unwrap();
    assert!(engine.world().entities().read::<&Aim>().into_iter().all(|aim| aim.0.index() == 0));
}

#[test]
fn an_index_is_built_again_only_when_one_of_its_own_kinds_has_changed() {
    static READS: AtomicUsize = AtomicUsize::new(0);
    let game = game(50).neighbours::<Rocks, _>(|(place, ())| {
        READS.fetch_add(1, Relaxed);
        place.0
    });
    let mut engine = engine(&game.system(|_| Ok(())), &[Vec3::ZERO; 100], Limits::default());
    let all = places(&engine);
    let reads = [None, Some(99), Some(0), None].map(|moved| {
        if let Some((entity, _)) = moved.map(|at: usize| all[at]) {
            engine.edit(|world| Ok(world.entities.get_mut::<Place>(entity)?.0.x += 1.0)).unwrap();
        }
        engine.world().near::<Rocks>();
        engine.step(&[]).unwrap();
        READS.swap(0, Relaxed)
    });
    assert_eq!(reads, [50, 0, 50, 0]);
}

#[test]
#[should_panic = "these neighbours are in 2D; ask with a `Vec2`"]
fn asking_in_the_wrong_dimensions_says_which_are_right() {
    engine(&game(1), &[], Limits::default()).world().near::<Flat>().nearest(
        Vec3::ZERO,
        1.0,
        |_| true,
    );
}

#[test]
#[should_panic = "add `.neighbours::<(&suite::neighbours::Place, "]
fn asking_for_an_index_that_was_not_declared_names_the_call_to_add() {
    engine(&game(1), &[], Limits::default()).world().near::<Rocks>();
}
