//! Moving a shape until something stops it.

use precast::prelude::*;
use precast::{Collider, Collision, InstanceId, LevelBuilder, Obstacle};

use super::{Form, PLATFORM, Thing, bodies, cluttered, eighths, engine, form, rect, scenes};

#[test]
fn a_slide_goes_along_x_then_y_as_far_as_small_steps_would() {
    let mut blocked = 0;
    for (mut rng, count, mixed, clustered) in scenes().filter(|scene| scene.1 <= 120) {
        let (engine, all) = cluttered(&mut rng, count, mixed, clustered);
        for _ in 0..120 {
            let mover = form(&mut rng, false, clustered);
            let motion = eighths(&mut rng, 6.0);
            let solid = Vec::from_iter(all.iter().filter(|other| {
                other.1.channels & mover.mask != 0
                    && other.1.overlaps(rect(mover.center, Vec2::splat(8.0)))
            }));
            let is_free =
                |center| !solid.iter().any(|other| other.1.overlaps(Form { center, ..mover }));
            if !is_free(mover.center) {
                continue;
            }
            let slide = engine.world().space().slide(mover.collider(), motion, Entity::NONE);
            let corner = Vec2::new(slide.center.x, mover.center.y);
            for (axis, from, to, blocker) in [
                (0, mover.center, corner, slide.blocked_x),
                (1, corner, slide.center, slide.blocked_y),
            ] {
                // A stop against a curve is rounded, so the second leg is tried from a hair before it.
                let from = if axis == 1 && from.x % 0.125 != 0.0 {
                    from - Vec2::X * 1e-4 * motion.x.signum()
                } else {
                    from
                };
                let step = Vec2::AXES[axis] * motion[axis].signum() / 64.0;
                let steps = (1..=(motion[axis].abs() * 64.0) as u32)
                    .take_while(|&n| is_free(from + step * n as f32))
                    .count();
                let stepped = from[axis] + step[axis] * steps as f32;
                assert!(
                    (stepped - to[axis]).abs() <= 1.1 / 64.0,
                    "{mover:?} by {motion}: {stepped} and {slide:?}"
                );
                assert!(blocker.is_some() || to[axis] == mover.center[axis] + motion[axis]);
                blocked += usize::from(blocker.is_some());
            }
        }
    }
    assert!(blocked > 60, "{blocked}");
}

#[test]
fn a_body_at_rest_neither_sinks_nor_catches_on_seams_at_awkward_sizes() {
    for (origin, cell) in [(Vec2::new(0.1, -0.7), 0.3), (Vec2::new(-5000.3, 9000.7), 1.1)] {
        let mut level = LevelBuilder::new("floor");
        level.grid("walls", origin, Vec2::splat(cell), &[[1; 400]]);
        let engine = engine(level, &[], Limits::default());
        for shape in
            [|at| Collider::rect(at, Vec2::new(0.37, 0.41)), |at| Collider::circle(at, 0.41)]
        {
            let mut at = origin + Vec2::new(1.0, 700.0);
            for _ in 0..1000 {
                let slide =
                    engine.world().space().slide(shape(at), Vec2::new(0.07, -1e6), Entity::NONE);
                assert!(slide.blocked_x.is_none() && slide.blocked_y.is_some());
                at = slide.center;
            }
            assert!((at.y - origin.y - cell - 0.41).abs() < 0.01 && at.x - origin.x > 70.0, "{at}");
        }
    }
}

#[test]
fn a_platform_stops_only_what_comes_down_on_it_and_a_body_passes_over_itself() {
    let mut level = LevelBuilder::new("ledge");
    level.grid("walls", Vec2::ZERO, Vec2::ONE, &[[PLATFORM; 3]]);
    let mut engine = engine(level, &[rect(Vec2::new(20.0, 0.0), Vec2::ONE)], Limits::default());
    engine.step(&[]).unwrap();
    let space = engine.world().space();
    let body = bodies(&engine)[0].0;
    let slide = |from: [f32; 2], by: [f32; 2], own| {
        space.slide(Collider::rect(from.into(), Vec2::splat(0.5)), by.into(), own).center.to_array()
    };
    assert_eq!(slide([1.0, 5.0], [0.0, -9.0], body), [1.0, 1.5]);
    assert_eq!(slide([1.0, -4.0], [0.0, 9.0], body), [1.0, 5.0]);
    assert_eq!(slide([1.0, 1.25], [0.0, -9.0], body), [1.0, -7.75]);
    assert_eq!(
        [body, Entity::NONE].map(|own| slide([-2.0, 0.5], [30.0, 0.0], own)[0]),
        [28.0, 18.5]
    );
    let ray = |from: f32, to: f32| {
        space
            .ray(Vec2::new(1.5, from), Vec2::new(1.5, to), 1)
            .map(|hit| (hit.obstacle, hit.point.y))
    };
    assert_eq!(
        (ray(1e9, -1e9), ray(-5.0, 5.0)),
        (Some((Obstacle::Tile { instance: InstanceId::ROOT, grid: 0, y: 0, x: 1 }, 1.0)), None)
    );
}

#[test]
fn a_one_way_body_stops_only_what_comes_down_on_it() {
    let collision = Collision::default().bodies::<&Form>(|form| form.collider().one_way());
    let game = Game::new("lifts").kind::<Thing>(1).collision(collision);
    let mut engine = precast_tests::things::engine(&game, Limits::default());
    engine.edit(|world| world.commands.spawn(Thing(rect(Vec2::ZERO, Vec2::ONE)))).unwrap();
    engine.step(&[]).unwrap();
    let slide = |from: Vec2| {
        let mover = Collider::rect(from, Vec2::splat(0.5));
        engine.world().space().slide(mover, -2.0 * from, Entity::NONE).center.to_array()
    };
    let ends = [Vec2::Y, Vec2::NEG_Y, Vec2::X].map(|side| slide(5.0 * side));
    assert_eq!(ends, [[0.0, 1.5], [0.0, 5.0], [-5.0, 0.0]]);
}
