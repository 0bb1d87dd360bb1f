//! What a pass spares itself: bodies that rest, and crowds that cannot meet.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use precast::prelude::*;
use precast::{Collider, Collision, Contact, LevelBuilder, Obstacle, Rng};
use precast_tests::things;

use super::{Form, Thing, bodies, eighths, engine, rect};

fn world(
    collision: Collision,
    forms: impl ExactSizeIterator<Item = Form>,
    limits: Limits,
) -> Engine {
    let game = Game::new("crowds").kind::<Thing>(forms.len()).collision(collision);
    let mut engine = things::engine(&game, limits);
    engine.edit(|world| world.commands.spawn_batch(forms.map(Thing)).map(drop)).unwrap();
    engine
}

fn lattice(count: usize) -> impl ExactSizeIterator<Item = Form> {
    (0..count)
        .map(|at| rect(Vec2::new((at % 100) as f32, (at / 100) as f32) * 2.0, Vec2::splat(0.5)))
}

#[test]
fn a_pass_reads_only_the_bodies_near_a_write_even_after_a_rollback() {
    static READS: AtomicUsize = AtomicUsize::new(0);
    let collision = Collision::default().bodies::<&Form>(|form| {
        READS.fetch_add(1, Relaxed);
        form.collider()
    });
    let mut engine = world(collision, lattice(5000), Limits::default().checkpoints(1));
    let reads = |engine: &mut Engine| {
        READS.store(0, Relaxed);
        engine.step(&[]).unwrap();
        READS.load(Relaxed)
    };
    assert_eq!([reads(&mut engine), reads(&mut engine)], [5000, 0]);
    let [first, second] = [70, 71].map(|at| bodies(&engine)[at].0);
    let checkpoint = engine.capture().unwrap();
    engine.edit(|world| Ok(world.entities.get_mut::<Form>(first)?.center.x += 1.5)).unwrap();
    assert_eq!(reads(&mut engine), 4);
    assert_eq!(engine.world().space().began(), [Contact(first, second)]);
    engine.roll_back(checkpoint).unwrap();
    assert_eq!(*engine.world().space().at_point::<2>(Vec2::X * 140.0, 1), [Obstacle::Body(first)]);
    assert_eq!((reads(&mut engine), engine.world().space().contacts()), (8, &[][..]));
}

/// Were each pair of these tested, there would be more than a billion.
#[test]
fn piles_that_cannot_meet_themselves_meet_only_the_one_body_that_they_can() {
    const PILE: usize = 50_000;
    let collision = Collision::default().bodies::<&Form>(|form| match form.channels {
        1 => form.collider().query_only(),
        _ => form.collider(),
    });
    let spot = rect(Vec2::ZERO, Vec2::ONE);
    let piles =
        [(1, u32::MAX), (2, 8), (4, 16)].map(|(channels, mask)| Form { channels, mask, ..spot });
    let target = Form { channels: 8, mask: 1, ..spot };
    let forms = (0..3 * PILE + 1).map(|at| if at == 0 { target } else { piles[at % 3] });
    let mut engine = world(collision, forms, Limits::default());
    // By the third tick the piles rest.
    for _ in 0..3 {
        engine.step(&[]).unwrap();
        let space = engine.world().space();
        assert_eq!(space.contacts().len(), PILE);
        assert!(space.contacts().iter().all(|it| it.0.index() == 0 && it.1.index() % 3 == 1));
        let mut met = Vec::new();
        space.each_overlapping(Collider::circle(Vec2::ZERO, 1.0).meets(5), |it| met.push(it));
        assert!(met.len() == 2 * PILE && met.is_sorted());
        let first = bodies(&engine)[0].0;
        engine.edit(|world| Ok(world.entities.get_mut::<Form>(first)?.center.x += 0.125)).unwrap();
    }
}

#[test]
fn bullets_of_any_size_find_a_few_targets_wherever_those_are() {
    for (seed, stray) in (0..).zip([0.0, 1e4, 1e30]) {
        let rng = &mut Rng::new(seed);
        let forms = Vec::from_iter((0..3000).map(|at| {
            let half = eighths(rng, if at % 97 == 0 { 9.0 } else { 0.25 }).abs();
            let center = eighths(rng, 60.0) + if at == 30 { stray } else { 0.0 };
            let (channels, mask) = if at % 30 == 0 { (2, 0) } else { (1, 2) };
            Form { channels, mask, ..rect(center, half + (channels - 1) as f32) }
        }));
        let mut engine = engine(LevelBuilder::new("empty"), &forms, Limits::default());
        engine.step(&[]).unwrap();
        let all = bodies(&engine);
        let targets = all.iter().filter(|it| it.1.channels == 2);
        let pairs = targets.flat_map(|target| all.iter().map(move |other| (target, other)));
        let hits = pairs.filter(|(target, it)| it.1.channels == 1 && it.1.overlaps(target.1));
        let mut expected = Vec::from_iter(hits.map(|(a, b)| Contact(a.0.min(b.0), a.0.max(b.0))));
        expected.sort();
        assert!(expected.len() > 100 && engine.world().space().contacts() == expected);
    }
}

#[test]
fn bodies_rest_and_wake_alike_at_any_scale_and_among_wild_ones() {
    let wild = [f32::NAN, f32::INFINITY, f32::MAX, -f32::MAX, 1e38, -1e38];
    for unit in [1e-42, 1e-30, 1.0, 1e30] {
        let unit = 2f32.powi(f32::log2(unit) as i32 / 2).powi(2);
        let row =
            (0..400).map(|at| rect(Vec2::X * (at * 8) as f32 * unit, Vec2::splat(5.0 * unit)));
        let strays = wild.map(|at| rect(Vec2::splat(at), Vec2::ZERO));
        let forms = Vec::from_iter(row.chain(strays));
        let mut engine = engine(LevelBuilder::new("empty"), &forms, Limits::default());
        let all = bodies(&engine);
        for tick in 0..80 {
            let (entity, form) = all[1 + tick / 2 * 7];
            let lift = Vec2::Y * 64.0 * unit * (1 - tick % 2) as f32;
            engine
                .edit(|world| {
                    Ok(world.entities.get_mut::<Form>(entity)?.center = form.center + lift)
                })
                .unwrap();
            engine.step(&[]).unwrap();
            let space = engine.world().space();
            assert_eq!(space.contacts().len(), 397 + tick % 2 * 2, "{unit}");
            assert_eq!(space.at_point::<1>(form.center, 1).total(), tick % 2, "{unit}");
        }
    }
}

#[test]
fn a_body_takes_under_214_bytes_with_a_contact_of_its_own() {
    const COUNT: usize = 100_000;
    let row = || (0..COUNT).map(|at| rect(Vec2::X * at as f32, Vec2::splat(0.75)));
    let [without, with] =
        [Collision::default(), Collision::default().bodies::<&Form>(|it| it.collider())].map(
            |collision| {
                let mut engine = world(collision, row(), Limits::default());
                (0..3).for_each(|_| _ = engine.step(&[]).unwrap());
                engine.world().memory().total()
            },
        );
    assert!((100..214).contains(&((with - without) / COUNT)), "{}", (with - without) / COUNT);
}

#[test]
fn an_entity_that_takes_the_index_and_the_place_of_another_has_new_contacts() {
    let pair = [Vec2::ZERO, Vec2::X].map(|at| rect(at + 500.0, Vec2::ONE));
    let collision = Collision::default().bodies::<&Form>(|form| form.collider());
    let forms = Vec::from_iter(pair.into_iter().chain(lattice(200)));
    let mut engine = world(collision, forms.into_iter(), Limits::default());
    (0..3).for_each(|_| _ = engine.step(&[]).unwrap());
    let &[old @ Contact(stays, goes)] = engine.world().space().contacts() else { panic!() };
    engine.edit(|world| Ok(world.commands.despawn(goes))).unwrap();
    let comes = engine.edit(|world| world.commands.spawn(Thing(pair[1]))).unwrap();
    assert_eq!(comes.index(), goes.index());
    engine.step(&[]).unwrap();
    let space = engine.world().space();
    assert_eq!((space.began(), space.ended()), (&[Contact(stays, comes)][..], &[old][..]));
}

#[test]
fn checkpoints_hold_no_memory_for_contacts_that_never_were() {
    const COUNT: usize = 20_000;
    let [few, many] = [0, 8].map(|checkpoints| {
        let collision = Collision::default().bodies::<&Form>(|form| form.collider());
        let limits = Limits::default().checkpoints(checkpoints);
        world(collision.contacts_per_body(50), lattice(COUNT), limits).memory()
    });
    assert!((many - few) / 8 / COUNT < 150, "{few} and {many}");
}
