//! Queries by point, shape and ray.

use precast::prelude::*;
use precast::{Collision, LevelBuilder, Surface};

use super::{Form, cluttered, eighths, first_inside, form, rect, scenes};

#[test]
fn point_box_and_circle_queries_give_the_first_obstacles_in_order() {
    let mut total = 0;
    for (mut rng, count, mixed, clustered) in scenes() {
        let (engine, all) = cluttered(&mut rng, count, mixed, clustered);
        for _ in 0..60 {
            let near_tiles = rng.below(2) == 0;
            let probe = form(&mut rng, true, clustered && !near_tiles);
            let space = engine.world().space();
            let met = |meets: &dyn Fn(Form) -> bool| {
                Vec::from_iter(
                    all.iter()
                        .filter(|other| other.1.channels & probe.mask != 0 && meets(other.1))
                        .map(|other| other.0),
                )
            };
            let overlapping = met(&|other| other.overlaps(probe));
            let containing = met(&|other| other.distance(probe.center.as_dvec2()) <= 0.0);
            let few = space.overlapping::<5>(probe.collider());
            let at_point = space.at_point::<999>(probe.center, probe.mask);
            assert_eq!(
                (&*few, few.total()),
                (&overlapping[..overlapping.len().min(5)], overlapping.len())
            );
            assert_eq!(*at_point, containing);
            let mut every = Vec::new();
            space.each_overlapping(probe.collider(), |obstacle| every.push(obstacle));
            every.sort();
            assert_eq!(every, overlapping);
            total += overlapping.len().min(containing.len());
        }
    }
    assert!(total > 500, "{total}");
}

#[test]
fn a_ray_stops_at_the_first_surface_that_it_enters() {
    let mut hits = 0;
    let mut most = 0;
    for (mut rng, count, mixed, clustered) in scenes() {
        let (engine, all) = cluttered(&mut rng, count, mixed, clustered);
        for _ in 0..40 {
            // Rays avoid multiples of an eighth, so that none starts on an edge or runs along one.
            let from = form(&mut rng, false, clustered).center + 0.03;
            let mask = 1 + rng.below(7);
            let to =
                [Vec2::new(from.x, -30.0), Vec2::new(30.0, from.y), eighths(&mut rng, 60.0) + 0.07]
                    [rng.below(3) as usize];
            let at = |fraction: f64| from.as_dvec2().lerp(to.as_dvec2(), fraction);
            let enters = |form: Form| first_inside(|fraction| form.distance(at(fraction)));
            let reach = rect(from.midpoint(to), (to - from).abs() / 2.0 + 0.1);
            let near =
                all.iter().filter(|other| other.1.channels & mask != 0 && other.1.overlaps(reach));
            let mut every = Vec::from_iter(near.filter_map(|it| Some((it.0, enters(it.1)?))));
            let expected = every.iter().map(|it| it.1).reduce(f64::min);
            let hit = engine.world().space().ray(from, to, mask);
            let mut found = Vec::from_iter(engine.world().space().ray_hits(from, to, mask));
            assert!(found.first() == hit.as_ref() && found.is_sorted_by_key(|it| it.fraction));
            found.sort_by_key(|it| it.obstacle);
            every.sort_by_key(|it| it.0);
            assert!(
                found.iter().map(|it| it.obstacle).eq(every.iter().map(|it| it.0)),
                "{from} to {to}"
            );
            most = most.max(found.len());
            assert_eq!(hit.is_some(), expected.is_some(), "{from} to {to}");
            let Some((hit, expected)) = hit.zip(expected) else { continue };
            let form = all.iter().find(|other| other.0 == hit.obstacle).unwrap().1;
            let point = at(expected);
            assert!(
                (f64::from(hit.fraction) - expected).abs() < 1e-5
                    && form.distance(point).abs() < 1e-4
            );
            assert!(
                (form.distance(point + hit.normal.as_dvec2() * 0.01) - 0.01).abs() < 1e-4
                    && hit.point.distance(point.as_vec2()) < 0.02
            );
            hits += 1;
        }
    }
    assert!(hits > 300 && most > 64, "{hits}, {most}");
}

#[test]
fn static_boxes_take_the_surface_that_the_game_gives_them() {
    let channels_that_meet_a_box = |collision: Collision| {
        let game = Game::new("walls").collision(collision);
        let mut level = LevelBuilder::new("yard");
        level.static_box("wall", Vec2::ZERO, Vec2::ONE);
        let mut pack = game.pack_builder("walls").unwrap();
        pack.add_level(level);
        let pack = Pack::from_bytes(pack.finish().unwrap()).unwrap();
        let engine = Engine::new(&game, pack, Limits::default()).unwrap();
        [1, 2, 4].map(|mask| engine.world().space().at_point::<1>(Vec2::ZERO, mask).total())
    };
    let with = |surface| Collision::default().static_boxes(surface);
    assert_eq!(channels_that_meet_a_box(Collision::default()), [1, 0, 0]);
    assert_eq!(channels_that_meet_a_box(with(Surface::on(6))), [0, 1, 1]);
    assert_eq!(channels_that_meet_a_box(with(Surface::NONE)), [0, 0, 0]);
}
