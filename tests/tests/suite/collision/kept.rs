//! What collision keeps between passes never shows: not through rest, rollback, saves or threads.

use std::collections::{BTreeSet, VecDeque};

use precast::prelude::*;
use precast::{Contact, Obstacle, Rng};
use precast_tests::bustle::{self, Ghost, Hull, QUERY_ONLY, Shield, Spot, Trailer};

use super::{Form, rect};

fn form(hull: Hull, center: Vec2) -> Form {
    let Hull { half, channels, mask } = hull;
    let (half, radius) = if half.y == 0.0 { (Vec2::ZERO, half.x) } else { (half, 0.0) };
    Form { center, half, radius, channels, mask }
}

/// The bodies that a pass would find now, from left to right.
fn bodies(engine: &Engine) -> Vec<(Entity, Form)> {
    let mut bodies = Vec::new();
    let entities = engine.world().entities();
    let all = entities
        .read::<(Entity, &Spot, &Hull, Option<&Ghost>, Option<&Trailer>, Option<&Shield>)>();
    for (entity, spot, &hull, ghost, trailer, shield) in all {
        let forms = [
            ghost.is_none().then(|| form(hull, spot.0)),
            trailer.map(|trailer| form(hull, spot.0 + trailer.0)),
            shield.map(|shield| form(Hull::of_shield(shield), spot.0)),
        ];
        let forms = forms.into_iter().flatten().filter(|form| form.center.is_finite());
        bodies.extend(forms.map(|form| (entity, form)));
    }
    bodies.sort_by(|a, b| a.1.center.x.total_cmp(&b.1.center.x));
    bodies
}

fn contacts(bodies: &[(Entity, Form)]) -> BTreeSet<Contact> {
    let mut contacts = BTreeSet::new();
    for (at, &(first, a)) in bodies.iter().enumerate() {
        let reach = a.center.x + a.half.x + a.radius + 6.25;
        for &(second, b) in bodies[at + 1..].iter().take_while(|other| other.1.center.x <= reach) {
            let meets = (a.mask & b.channels | b.mask & a.channels) != 0;
            if meets
                && first != second
                && a.mask != QUERY_ONLY
                && b.mask != QUERY_ONLY
                && a.overlaps(b)
            {
                contacts.insert(Contact(first.min(second), first.max(second)));
            }
        }
    }
    contacts
}

/// Checks a query against the bodies, and against the rooms that are placed.
fn check_query(engine: &Engine, bodies: &[(Entity, Form)], rng: &mut Rng, count: usize) {
    let probe = Form {
        mask: rng.below(8),
        ..rect(bustle::eighths(rng, bustle::reach(count)), Vec2::splat(5.0))
    };
    let meets = |form: Form| form.channels & probe.mask != 0 && form.overlaps(probe);
    let mut expected = Vec::from_iter(
        bodies.iter().filter(|body| meets(body.1)).map(|body| Obstacle::Body(body.0)),
    );
    let world = engine.world();
    for placed in world.objects().instances() {
        let is = |id| world.revision().find_level(id) == Some(placed.level);
        let meets = |at: Vec2, half| meets(rect(at + placed.offset.truncate(), half));
        let instance = placed.id;
        for (index, (hall, cell)) in bustle::HALL.into_iter().zip(bustle::CELL).enumerate() {
            let tile = Obstacle::Tile { instance, grid: 0, y: cell.y as u32, x: cell.x as u32 };
            let wall = Obstacle::Box { instance, index };
            expected.extend((is("hall") && meets(hall, Vec2::new(1.0, 0.5))).then_some(wall));
            expected.extend((is("cell") && meets(cell, Vec2::splat(0.5))).then_some(tile));
        }
    }
    let mut found = Vec::new();
    world.space().each_overlapping(probe.collider(), |obstacle| found.push(obstacle));
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
}

/// A mood in which nothing changes, so that the entities after a tick are those that its pass saw.
fn calm() -> Input {
    Input::default().axis(0, 7.0 / 32.0)
}

/// Plays two engines with the same input. One of them also rolls back over other input, and loads its own saves.
fn play(seed: u64, count: usize, rounds: usize, threads: usize) {
    let rng = &mut Rng::new(seed);
    let mut plain = bustle::engine(count, Limits::default().threads(1));
    let mut engine = bustle::engine(count, Limits::default().threads(threads).checkpoints(4));
    let mut kept = VecDeque::new();
    // Each tick's input, and the hash after it.
    let mut moods: Vec<(Input, u64)> = Vec::new();
    let mut most_contacts = 0;
    for round in 0..rounds {
        let input = if rng.below(3) == 0 { calm() } else { bustle::mood(rng.u64()) };
        let before = BTreeSet::from_iter(plain.world().space().contacts().iter().copied());
        kept.push_back((engine.capture().unwrap(), moods.len()));
        kept.drain(..kept.len().saturating_sub(4));
        plain.step(&[input]).unwrap();
        moods.push((input, plain.hash()));
        engine.step(&[input]).unwrap();
        match rng.below(40) {
            0..8 => {
                (0..rng.below(3))
                    .for_each(|_| _ = engine.step(&[bustle::mood(rng.u64())]).unwrap());
                let (checkpoint, tick) = kept[rng.below(kept.len() as u32) as usize];
                engine.roll_back(checkpoint).unwrap();
                kept.retain(|known| known.1 <= tick);
                for (again, &(input, hash)) in moods.iter().enumerate().skip(tick) {
                    engine.step(&[input]).unwrap();
                    assert_eq!(
                        engine.hash(),
                        hash,
                        "seed {seed}, round {round}: {again} from {tick}"
                    );
                }
            }
            8 => {
                let save = engine.save().unwrap();
                engine.load_save(&save);
                engine.activate(&mut ()).unwrap();
                kept.clear();
                assert_eq!(engine.hash(), plain.hash(), "seed {seed}, round {round}");
                continue;
            }
            _ => {}
        }
        assert_eq!(engine.hash(), plain.hash(), "seed {seed}, round {round}");
        let space = engine.world().space();
        let now = BTreeSet::from_iter(space.contacts().iter().copied());
        assert!(space.contacts().iter().eq(&now), "seed {seed}, round {round}");
        let changes = [now.difference(&before), before.difference(&now)];
        let changes = changes.map(|contacts| Vec::from_iter(contacts.copied()));
        assert_eq!([space.began(), space.ended()], changes, "seed {seed}, round {round}");
        if input == calm() {
            let bodies = bodies(&engine);
            assert_eq!(now, contacts(&bodies), "seed {seed}, round {round}");
            most_contacts = now.len().max(most_contacts);
            (0..4).for_each(|_| check_query(&engine, &bodies, rng, count));
        }
    }
    assert!(most_contacts > count / 8, "seed {seed}");
}

#[test]
fn contacts_and_queries_follow_random_play_through_rollback_and_saves() {
    let seeds = std::env::var("SPACE_SEEDS").map_or(3, |seeds| seeds.parse().unwrap());
    (0..seeds).for_each(|seed| play(seed, [600, 90, 250][seed as usize % 3], 200, 1));
}

#[test]
fn a_crowd_that_threads_share_plays_as_on_one_thread() {
    play(9, 9000, 24, 3);
}
