//! Shapes that move in a line, and sight over tiles.

use precast::prelude::*;
use precast::{Collider, LevelBuilder, Obstacle, Rng};

use super::{Form, PLATFORM, cluttered, eighths, engine, first_inside, form, rect, scenes};

/// Where the middle of `moving` can be while it overlaps `other`.
fn outline(moving: Form, other: Form) -> Form {
    Form { half: other.half + moving.half, radius: other.radius + moving.radius, ..other }
}

#[test]
fn a_cast_stops_where_its_shape_first_touches_another() {
    let mut hits = 0;
    for (mut rng, count, mixed, clustered) in scenes() {
        let (mut engine, all) = cluttered(&mut rng, count, mixed, clustered);
        for probe in 0..30 {
            // From the second tick on, the bodies rest.
            if probe == 15 {
                engine.step(&[]).unwrap();
            }
            let mut moving = form(&mut rng, false, clustered && probe % 2 == 0);
            moving.center += Vec2::new(0.03, 0.05);
            let motion =
                (eighths(&mut rng, 20.0) + 0.01) * [Vec2::ONE, Vec2::X, Vec2::Y][probe % 3];
            let at = |fraction: f64| moving.center.as_dvec2() + motion.as_dvec2() * fraction;
            let reach = rect(moving.center + motion / 2.0, motion.abs() / 2.0 + 1.0);
            let near =
                all.iter().filter(|it| it.1.channels & moving.mask != 0 && it.1.overlaps(reach));
            let touches =
                |it: &(_, Form)| first_inside(|part| outline(moving, it.1).distance(at(part)));
            let expected = near.filter_map(touches).reduce(f64::min);
            let hit = engine.world().space().cast(moving.collider(), motion, Entity::NONE);
            assert_eq!(hit.is_some(), expected.is_some(), "{moving:?} by {motion}");
            let Some((hit, expected)) = hit.zip(expected) else { continue };
            let met = outline(moving, all.iter().find(|it| it.0 == hit.obstacle).unwrap().1);
            let away = at(expected) + hit.normal.as_dvec2() * 0.01;
            assert!((f64::from(hit.fraction) - expected).abs() < 1e-4, "{hit:?}, not {expected}");
            assert!(
                (met.distance(away) - 0.01).abs() < 1e-3
                    && hit.point.distance(at(expected).as_vec2()) < 0.02
            );
            hits += 1;
        }
    }
    assert!(hits > 100, "{hits}");
}

#[test]
fn a_shape_that_a_cast_has_stopped_stays_out_and_glides_over_seams() {
    let rng = &mut Rng::new(1);
    for origin in [0.0, 1000.3, -77_777.7] {
        let mut level = LevelBuilder::new("floor");
        level.grid("walls", Vec2::splat(origin), Vec2::splat(0.7), &[[1; 60]]);
        let engine = engine(level, &[], Limits::default());
        let cast = |collider, motion| engine.world().space().cast(collider, motion, Entity::NONE);
        for round in 0..200 {
            let size = [0.0, rng.between(0.1, 1.0)][round / 2 % 2];
            let shape = |at| match round % 2 {
                0 => Collider::circle(at, size),
                _ => Collider::rect(at, Vec2::splat(size)),
            };
            let start = origin + Vec2::new(0.7 * (10 + round % 20) as f32, 4.0);
            let fall = Vec2::new(rng.between(-3.0, 3.0) * (round % 3) as f32, -9.0);
            let landing = cast(shape(start), fall).unwrap();
            assert!(landing.normal.y > 0.9, "{landing:?}");
            let landed = shape(landing.point);
            assert!(cast(landed, fall).is_some_and(|again| again.fraction < 0.01), "{landing:?}");
            assert_eq!(
                [cast(landed, Vec2::X * 5.0), cast(landed, -fall)],
                [None; 2],
                "{landing:?}"
            );
        }
    }
}

#[test]
fn a_cast_passes_over_its_own_body_and_up_through_a_platform() {
    let mut level = LevelBuilder::new("ledge");
    level.grid("walls", Vec2::Y * 4.0, Vec2::ONE, &[[PLATFORM]]);
    let mut engine =
        engine(level, &[rect(Vec2::new(0.5, 2.0), Vec2::splat(0.25))], Limits::default());
    engine.step(&[]).unwrap();
    let own = super::bodies(&engine)[0].0;
    let cast = |y, by, own| {
        let ball = Collider::circle(Vec2::new(0.5, y), 0.5);
        engine.world().space().cast(ball, Vec2::Y * by, own).map(|hit| hit.point.y)
    };
    assert_eq!([cast(0.0, 8.0, Entity::NONE), cast(0.0, 8.0, own)], [Some(1.25), None]);
    assert_eq!(
        [cast(8.0, -8.0, own), cast(8.0, f32::NAN, own), cast(8.0, 0.0, own)],
        [Some(5.5), None, None]
    );
}

#[test]
fn sight_is_blocked_by_any_tile_between_two_points_and_is_the_same_both_ways() {
    let mut seen = [0; 2];
    for (mut rng, ..) in scenes().take(4) {
        let (engine, all) = cluttered(&mut rng, 40, false, false);
        let tiles = all.iter().filter(|it| matches!(it.0, Obstacle::Tile { .. }));
        for _ in 0..300 {
            let from = eighths(&mut rng, 16.0);
            let to = from + eighths(&mut rng, 6.0).round();
            let mask = 1 + rng.below(3);
            let hides = |&(_, tile): &(_, Form)| {
                let is_clear = |point: Vec2| tile.distance(point.as_dvec2()) > 0.0;
                let apart = (from.midpoint(to) - tile.center).abs() - (to - from).abs() / 2.0;
                let across = (to - from).perp();
                tile.channels & mask != 0
                    && is_clear(from)
                    && is_clear(to)
                    && apart.cmple(tile.half).all()
                    && across.dot(tile.center - from).abs() <= across.abs().dot(tile.half)
            };
            let expected = !tiles.clone().any(hides);
            let sees = |from, to| engine.world().space().line_of_sight(from, to, mask);
            assert_eq!([sees(from, to), sees(to, from)], [expected; 2], "{from} to {to}");
            assert!(!sees(from, Vec2::NAN) && !sees(Vec2::INFINITY, Vec2::INFINITY));
            seen[usize::from(expected)] += 1;
        }
    }
    assert!(seen.iter().all(|&count| count > 200), "{seen:?}");
}

#[test]
fn a_small_shape_does_not_stop_short_of_a_vast_floor() {
    let floor = rect(Vec2::NEG_Y, Vec2::new(1e6, 1.0));
    let stone = rect(Vec2::ZERO, Vec2::splat(0.25));
    for (forms, top) in [(&[floor][..], 0.0), (&[floor, stone], 0.25)] {
        let mut engine = engine(LevelBuilder::new("plain"), forms, Limits::default());
        engine.step(&[]).unwrap();
        let pea = Collider::circle(Vec2::Y * 5.0, 0.0625);
        let hit = engine.world().space().cast(pea, Vec2::NEG_Y * 8.0, Entity::NONE).unwrap();
        assert_eq!(hit.point.y, top + 0.0625);
    }
}
