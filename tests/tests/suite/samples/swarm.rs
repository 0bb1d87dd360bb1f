//! Swarm's rules, at its full size.

use precast::prelude::*;
use precast_tests::{Content, SWARM};
use swarm::{Life, Position, Seeker};

#[test]
fn swarm_starts_with_a_million_entities_and_replaces_one_in_a_hundred() {
    let mut engine = Engine::new(
        &swarm::game(),
        Content::copy_of(SWARM, Some(swarm::game())).pack(),
        Limits::default(),
    )
    .unwrap();
    engine.step(&[]).unwrap();
    let replaced = engine.world().usage().next().unwrap().high_water - 1_000_000;
    assert!(
        engine.world().living() == 1_000_008 && (9000..11_000).contains(&replaced),
        "{replaced}"
    );
}

#[test]
fn a_generated_swarm_loads_and_plays_the_same_on_any_threads_and_instructions() {
    let content = Content::copy_of(SWARM, Some(swarm::game()));
    let game = swarm::game();
    let mut text = Vec::new();
    swarm::generate::write_level("million", 60_000, 3, &mut text).unwrap();
    let pack = content.write("levels/million.json", text).bytes();
    let play = |limits: Limits| {
        let mut engine = Engine::new(
            &game,
            Pack::from_bytes(pack.clone()).unwrap(),
            limits.headroom::<swarm::Particle>(3000),
        )
        .unwrap();
        let mean_distance = |engine: &Engine| {
            let entities = engine.world().entities();
            let distance = |(at, seeker): (&Position, &Seeker)| {
                at.0.distance(entities.get::<Position>(seeker.target.entity()).unwrap().0)
            };
            entities.read::<(&Position, &Seeker)>().into_iter().map(distance).sum::<f32>()
                / 60_000.0
        };
        let before = mean_distance(&engine);
        (0..40).for_each(|_| _ = engine.step(&[]).unwrap());
        assert!(mean_distance(&engine) < 0.8 * before && engine.world().living() == 60_000);
        engine
            .world()
            .entities()
            .read::<(&Position, &Life)>()
            .for_each(|(at, life)| assert!(at.0.abs().max_element() <= 500.0 && life.0 > 0));
        engine.world().hash()
    };
    assert_eq!(
        play(Limits::default().threads(1).without_simd()),
        play(Limits::default().threads(3))
    );
}

#[test]
fn swarms_hundred_thousand_boxes_collide_and_keep_their_energy() {
    let game = swarm::game();
    let content = Content::copy_of(SWARM, Some(swarm::game()));
    let mut engine = Engine::at_level(&game, content.pack(), "boxes", Limits::default()).unwrap();
    let velocities = |engine: &Engine| {
        Vec::from_iter(
            engine
                .world()
                .entities()
                .read::<&swarm::Velocity>()
                .into_iter()
                .map(|velocity| velocity.0),
        )
    };
    let energy = |velocities: &[Vec2]| {
        velocities.iter().map(|velocity| f64::from(velocity.length_squared())).sum::<f64>()
    };
    let before = velocities(&engine);
    (0..2).for_each(|_| _ = engine.step(&[]).unwrap());
    let after = velocities(&engine);
    let space = engine.world().space();
    assert!(
        after.len() == 100_000
            && space.contacts().len() > 40_000
            && !space.began().is_empty()
            && !space.ended().is_empty()
    );
    assert!(before.iter().zip(&after).filter(|(a, b)| a != b).count() > 20_000);
    assert!((energy(&after) / energy(&before) - 1.0).abs() < 1e-6);
}
