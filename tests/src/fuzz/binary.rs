//! Fuzz targets for the files that Precast writes. An input has its checksums repaired first.

use std::io::sink;
use std::sync::LazyLock;

use precast::prelude::*;
use precast::{Playback, Replay, Revision, Save};
use serde_json::json;

use super::Target;
use super::exercise::{exercise, limits, untyped};
use super::packets::COLONY;
use crate::forge::{reseal, reseal_pack};
use crate::garage::{garage, heirs, patch, remove, workshop_with_bolt};
use crate::{ARENA, ARENA_MOD, Content, LETTERS, colony, rooms, storm, town, voyage, workshop};

pub const PACK: Target = Target { name: "pack", run: pack, seeds: packs };
pub const LAYER: Target = Target { name: "layer", run: layer, seeds: layers };
pub const SAVE: Target = Target { name: "save", run: save, seeds: saves };
pub const REPLAY: Target = Target { name: "replay", run: replay, seeds: replays };

/// Each game, with its content.
static GAMES: LazyLock<[(Game, Revision); 5]> = LazyLock::new(|| {
    let [storm, workshop, arena, letters, rooms] =
        [storm::game(), workshop::game(), arena::game(), letters::game(), rooms::game()];
    let packs = [
        (voyage::pack(&storm, 100), storm),
        (workshop_with_bolt().pack(), workshop),
        (Content::copy_of(ARENA, Some(arena.clone())).pack(), arena),
        (Content::copy_of(LETTERS, Some(letters.clone())).pack(), letters),
        (rooms::content(&rooms).pack(), rooms),
    ];
    packs.map(|(pack, game)| (game.clone(), Revision::new(&game, pack).unwrap()))
});

static TOWN: LazyLock<(Game, Revision)> = LazyLock::new(|| {
    let game = town::game();
    let revision = Revision::new(&game, town::pack_of(&game, 4)).unwrap();
    (game, revision)
});

fn packs() -> Vec<Vec<u8>> {
    GAMES.iter().map(|(_, revision)| revision.archive().bytes().to_vec()).collect()
}

fn pack(input: &[u8]) -> bool {
    let bytes = reseal_pack(input.to_vec());
    let open = || Pack::from_bytes(bytes.clone()).ok();
    let Some(pack) = open() else { return false };
    let known = GAMES
        .iter()
        .find(|(_, known)| known.archive().fingerprint() == pack.archive().fingerprint());
    let accepts = |game: Game| {
        let revision = Revision::new(&game, open()?).ok()?;
        revision.verify_all().ok()?;
        exercise(&game, &revision);
        known.map(|(_, known)| precast_build::diff(known, &revision));
        Some(())
    };
    known
        .map(|(game, _)| game.clone())
        .into_iter()
        .chain(untyped(&pack))
        .filter_map(accepts)
        .count()
        > 0
}

fn layers() -> Vec<Vec<u8>> {
    let [_, (_, workshop), (_, arena), ..] = &*GAMES;
    let tidy = Content::layer("tidy", workshop, json!([remove("bolt"), patch("cog", 2)]));
    [garage(workshop), tidy, Content::copy_of(ARENA_MOD, None).over(arena), heirs(workshop)]
        .map(|layer| layer.bytes())
        .into()
}

fn layer(input: &[u8]) -> bool {
    /// The workshop with another layer mounted, so that mounting the fuzzed layer must renumber its references.
    static LOWER: LazyLock<Revision> = LazyLock::new(|| {
        let base = &GAMES[1].1;
        let item = crate::garage::item("anvil", &[]);
        base.mount([Content::layer("lower", base, json!([item])).pack()]).unwrap()
    });
    let bytes = reseal_pack(input.to_vec());
    let accepts = |(game, base): (&Game, &Revision)| {
        let revision = base.mount([Pack::from_bytes(bytes.clone()).ok()?]).ok()?;
        revision.verify_all().ok()?;
        exercise(game, &revision);
        Some(precast_build::diff(base, &revision))
    };
    let [_, (workshop, plain), (arena, rooms), ..] = &*GAMES;
    [(workshop, plain), (workshop, &*LOWER), (arena, rooms)].into_iter().filter_map(accepts).count()
        > 0
}

fn saves() -> Vec<Vec<u8>> {
    let played = [(1, 0), (2, 30), (5, 70)].map(|(seed, ticks)| {
        let mut engine = storm::engine(Limits::default());
        storm::play(&mut engine, seed, ticks, true);
        engine
    });
    let mut restored = rooms::engine(&rooms::game(), Limits::default());
    rooms::restore(&mut restored, &rooms::ring(3, 500).to_string(), &rooms::schema(), 1).unwrap();
    let mut colony = colony::engine(Limits::default());
    let packet = &mut colony.packet().unwrap();
    (0..20).for_each(|seed| colony::random_tick(&mut colony, packet, seed));
    colony.send(1, colony::Dismiss, &[Entity::authored(3)]).unwrap();
    let mut town = town::engine(Limits::default());
    (0..12).for_each(|_| _ = town.step(&[]).unwrap());
    let fresh =
        GAMES[1..3].iter().map(|(game, revision)| Engine::new(game, revision, limits()).unwrap());
    played
        .into_iter()
        .chain([restored, colony, town])
        .chain(fresh)
        .map(|engine| engine.save().unwrap().to_bytes().unwrap())
        .collect()
}

fn save(input: &[u8]) -> bool {
    let Ok(save) = Save::from_bytes(&reseal(input.to_vec())) else { return false };
    let _ = precast_build::dump_save(save.contents(), sink());
    let accepts = |(game, revision): &(Game, Revision)| {
        let mut engine =
            Engine::resume(game, revision, &save, limits()).ok()?.finish(&mut ()).ok()?;
        engine.save().ok()?.difference(&save);
        (0..3).for_each(|tick| _ = engine.advance(&mut (), &storm::inputs(1, tick, true)));
        Some(engine.hash())
    };
    GAMES.iter().chain([&*COLONY, &*TOWN]).filter_map(accepts).count() > 0
}

fn replays() -> Vec<Vec<u8>> {
    let record = |(seed, before, ticks, hash_every)| {
        let mut engine = storm::engine(Limits::default());
        storm::play(&mut engine, seed, before, true);
        engine.start_recording(hash_every).unwrap();
        storm::play(&mut engine, seed, ticks, true);
        engine.finish_recording().unwrap().to_bytes().unwrap()
    };
    let mut colony = colony::engine(Limits::default());
    colony.start_recording(1000).unwrap();
    let packet = &mut colony.packet().unwrap();
    (0..6).for_each(|seed| colony::random_tick(&mut colony, packet, seed));
    let with_orders = colony.finish_recording().unwrap().to_bytes().unwrap();
    let storms = [(4, 0, 12, 4), (2, 0, 40, 1000), (3, 9, 8, 1000)].map(record);
    storms.into_iter().chain([with_orders]).collect()
}

fn replay(input: &[u8]) -> bool {
    let Ok(replay) = Replay::from_bytes(&reseal(input.to_vec())) else { return false };
    let start = |(game, revision): &(Game, Revision)| {
        Playback::new(game, revision, &replay, limits(), &mut ()).ok()
    };
    let Some(mut playback) = [&GAMES[0], &*COLONY].into_iter().find_map(start) else {
        return false;
    };
    (0..100).map_while(|_| playback.advance(&mut ()).ok()).any(|more| !more)
}
