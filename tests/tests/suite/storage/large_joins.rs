//! Joins and commits that are large enough to be shared between threads give what one thread would.

use precast::prelude::*;
use precast_tests::things::{self, Number, ember};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Split(u32);

#[derive(Clone, Copy, Kind)]
#[precast(recipe = refuse_thirteen)]
struct Picky(Number);

fn refuse_thirteen(Picky(number): &mut Picky, _: &Catalog) -> Result<(), Fault> {
    number.0 += 1;
    if number.0 == 14 { Err(Fault::Game("unlucky")) } else { Ok(()) }
}

/// Each stone's number picks what it spawns. Every tick also despawns all that the last one spawned, so the first
/// two need new slots for two kinds, and the later ones reuse them.
fn play(offset: u32, is_parallel: bool, limits: Limits) -> Vec<(Option<Fault>, u64, Vec<Split>)> {
    #[derive(Clone, Copy)]
    struct Failed(Fault);

    let game = things::game(6000).kind::<Picky>(6000).event::<Split>(6000).event::<Failed>(1);
    let game = game.system(move |t| {
        let spawned = t.entities.read::<(Entity, Without<things::Bytes>)>();
        t.commands.despawn_batch(spawned.into_iter().map(|(entity, ())| entity));
        let stones = t.entities.read::<(&Number, With<things::Bytes>)>().chunk_rows(128);
        let offset = if t.number == 4 { offset } else { 100 };
        let result = match is_parallel {
            true => {
                stones.par_for_each_with(&mut t.commands, &mut t.events, |(number, ()), out| {
                    out.emit(Split(number.0));
                    match number.0 % 3 {
                        0 => out.spawn(ember(number.0)),
                        _ => out.spawn(Picky(Number(number.0 + offset))),
                    }
                })
            }
            false => stones.into_iter().try_for_each(|(number, ())| {
                t.events.emit(Split(number.0))?;
                match number.0 % 3 {
                    0 => t.commands.spawn(ember(number.0)).map(drop),
                    _ => t.commands.spawn(Picky(Number(number.0 + offset))).map(drop),
                }
            }),
        };
        Ok(result.or_else(|fault| t.events.emit(Failed(fault)))?)
    });
    let mut engine = things::engine(&game, limits);
    things::fill(&mut engine, 4000, 0);
    let tick = |_| {
        engine.step(&[]).unwrap();
        let world = engine.world();
        (
            world.events::<Failed>().first().map(|it| it.0),
            world.hash(),
            world.events::<Split>().to_vec(),
        )
    };
    (0..6).map(tick).collect()
}

#[test]
fn a_join_and_a_commit_that_threads_share_match_a_plain_loop() {
    let expected = play(100, false, Limits::default());
    assert!(expected.iter().all(|(fault, _, splits)| fault.is_none() && splits.len() == 4000));
    for limits in [
        Limits::default().threads(1),
        Limits::default().threads(4),
        Limits::default().threads(3).without_simd(),
    ] {
        assert!(play(100, true, limits) == expected);
    }
}

#[test]
fn a_recipe_that_fails_in_a_shared_join_lands_nothing() {
    let ticks = play(0, true, Limits::default().threads(4));
    assert_eq!((ticks[4].0, ticks[4].2.len()), (Some(Fault::Game("unlucky")), 0));
    assert_eq!((ticks[5].0, ticks[5].2.len()), (None, 4000));
    assert!(ticks == play(0, true, Limits::default().threads(1)));
}
