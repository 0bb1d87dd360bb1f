//! The pairs of bodies that overlap in each tick.

use std::collections::BTreeSet;

use precast::prelude::*;
use precast::{Collider, Collision, Contact, LevelBuilder, Rng};

use super::{Form, Thing, bodies, eighths, engine, form, rect, scenes};

#[test]
fn contacts_begin_and_end_in_order_as_bodies_move_spawn_and_despawn() {
    let mut total = 0;
    for (mut rng, count, mixed, clustered) in scenes() {
        let forms = Vec::from_iter((0..count).map(|_| form(&mut rng, mixed, clustered)));
        let mut engine = engine(LevelBuilder::new("empty"), &forms, Limits::default());
        let mut before = BTreeSet::new();
        for _ in 0..4 {
            engine.step(&[]).unwrap();
            let all = bodies(&engine);
            let pairs = all.iter().flat_map(|a| all.iter().map(move |b| (a, b)));
            let meeting = pairs.filter(|(a, b)| {
                a.0 < b.0
                    && (a.1.mask & b.1.channels | b.1.mask & a.1.channels) != 0
                    && a.1.overlaps(b.1)
            });
            let now = BTreeSet::from_iter(meeting.map(|(a, b)| Contact(a.0, b.0)));
            let space = engine.world().space();
            assert!(
                space.contacts().iter().eq(&now)
                    && space.began().iter().eq(now.difference(&before))
            );
            assert!(space.ended().iter().eq(before.difference(&now)));
            total += now.len();
            before = now;
            let stir = |world: &mut precast::Edit| {
                world
                    .entities
                    .query::<&mut Form>()
                    .for_each(|form| form.center += eighths(&mut rng, 0.5));
                world.commands.despawn_batch(all.iter().take(2).map(|body| body.0));
                world.commands.spawn_batch(all.iter().take(2).map(|body| Thing(body.1))).map(drop)
            };
            engine.edit(stir).unwrap();
        }
    }
    assert!(total > 20_000, "{total}");
}

#[test]
fn thousands_of_plain_boxes_meet_as_brute_force_says_whatever_their_proportions() {
    // Wide boxes reach past their near neighbours, and tall boxes cross many of the broad phase's strips.
    for (seed, most) in (0..).zip([[0.5, 0.5], [40.0, 0.25], [0.25, 40.0], [2.0, 0.0]]) {
        let mut rng = Rng::new(seed);
        let forms = Vec::from_iter((0..2000).map(|_| {
            let scale = if rng.below(8) == 0 { Vec2::from(most) } else { Vec2::splat(0.5) };
            let half = (eighths(&mut rng, 1.0).abs() * scale * 8.0).round() / 8.0;
            rect(eighths(&mut rng, 30.0), half)
        }));
        let mut engine = engine(LevelBuilder::new("empty"), &forms, Limits::default());
        engine.step(&[]).unwrap();
        let all = bodies(&engine);
        let mut expected = Vec::new();
        for (at, a) in all.iter().enumerate() {
            let meeting = all[at + 1..].iter().filter(|b| a.1.overlaps(b.1));
            expected.extend(meeting.map(|b| Contact(a.0, b.0)));
        }
        assert!(expected.len() > 300 && engine.world().space().contacts() == expected, "{most:?}");
    }
}

#[test]
fn entities_with_two_bodies_each_meet_once_and_never_themselves() {
    let collision = Collision::default()
        .bodies::<&Form>(|form| form.collider())
        .bodies::<&Form>(|form| Collider::rect(form.center, form.half * 0.9));
    let game = Game::new("twins").kind::<Thing>(300).collision(collision);
    let mut engine = precast_tests::things::engine(&game, Limits::default());
    let row = (0..300).map(|at| Thing(rect(Vec2::X * at as f32, Vec2::splat(0.75))));
    engine.edit(|world| world.commands.spawn_batch(row).map(drop)).unwrap();
    engine.step(&[]).unwrap();
    let neighbours = Vec::from_iter(bodies(&engine).windows(2).map(|it| Contact(it[0].0, it[1].0)));
    assert_eq!(engine.world().space().contacts(), neighbours);
}

#[test]
fn the_default_pool_of_contacts_holds_a_pile_on_one_spot_beside_a_crowd() {
    let pile = rect(Vec2::splat(-9.0), Vec2::ONE);
    // Each body in the queue overlaps the next three.
    let queuing = |place: usize| rect(Vec2::new(place as f32, 0.0), Vec2::splat(1.75));
    for (piled, queued) in [(1, 0), (2, 0), (10, 0), (256, 0), (256, 3000)] {
        let collision = Collision::default().bodies::<&Form>(|form| form.collider());
        let game = Game::new("pile").kind::<Thing>(piled + queued).collision(collision);
        let mut engine = precast_tests::things::engine(&game, Limits::default());
        let forms = Vec::from_iter(vec![pile; piled].into_iter().chain((0..queued).map(queuing)));
        engine
            .edit(|world| world.commands.spawn_batch(forms.into_iter().map(Thing)).map(drop))
            .unwrap();
        engine.step(&[]).unwrap();
        let pairs = piled * (piled - 1) / 2 + (3 * queued).saturating_sub(6);
        assert_eq!(engine.world().space().contacts().len(), pairs);
    }
}

#[test]
fn circles_meet_alike_at_any_scale() {
    for unit in [1e-36, 1e-25, 1e-18, 1.0, 1e18, 1e25, 1e36] {
        let at = |x: f32, y: f32| Vec2::new(x, y) * unit;
        let circle = |center| Form { radius: unit, ..rect(center, Vec2::ZERO) };
        // All three bounding boxes overlap, but only the first two circles do.
        let circles = [at(0.0, 0.0), at(-1.2, 1.2), at(1.6, 1.6)].map(circle);
        let mut engine = engine(LevelBuilder::new("circles"), &circles, Limits::default());
        engine.step(&[]).unwrap();
        let space = engine.world().space();
        assert_eq!(space.contacts().len(), 1, "{unit}");
        assert_eq!(space.at_point::<1>(at(0.6, -0.6), 1).total(), 1, "{unit}");
        assert_eq!(space.at_point::<1>(at(0.8, -0.8), 1).total(), 0, "{unit}");
        let slide = space.slide(circle(at(1.2, -5.0)).collider(), at(0.0, 5.0), Entity::NONE);
        assert!((slide.center / unit).abs_diff_eq(Vec2::new(1.2, -1.6), 1e-4), "{unit}: {slide:?}");
    }
}

#[test]
fn too_many_contacts_name_their_setting_and_wild_numbers_meet_nothing() {
    let heap = [rect(Vec2::ZERO, Vec2::ONE); 4];
    let error = engine(LevelBuilder::new("heap"), &heap, Limits::default().contacts(5))
        .step(&[])
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "system `collision` failed in tick 0: the pool of contacts is full at 5; raise it with `Limits::contacts`"
    );

    let wild = [f32::NAN, f32::INFINITY, f32::MAX, -f32::MAX, 1e-40, 0.0, 1e30];
    let forms = Vec::from_iter(
        wild.iter().flat_map(|&a| wild.map(|b| rect(Vec2::new(a, b), Vec2::splat(b)))).chain(heap),
    );
    let mut level = LevelBuilder::new("wild");
    level.static_box("vast", Vec2::MAX, Vec2::MAX);
    level.grid("walls", Vec2::ZERO, Vec2::splat(1e-30), &[[1; 3]]);
    let mut engine = engine(level, &forms, Limits::default());
    engine.step(&[]).unwrap();
    let space = engine.world().space();
    for form in &forms {
        let met = space.overlapping::<1>(form.collider()).total()
            + space.at_point::<0>(form.center, 1).total();
        let slid = space.slide(Collider::circle(-Vec2::ONE, 0.5), form.center, Entity::NONE).center;
        let hit = space.ray(form.center, -Vec2::ONE, 1);
        assert!(slid.is_finite() && (form.center.is_finite() || (met == 0 && hit.is_none())));
    }
    assert!(space.contacts().len() >= 6);
}
