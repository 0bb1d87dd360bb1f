//! The fuzz target for the bytes that a peer sends.

use std::sync::LazyLock;

use precast::prelude::*;
use precast::{Revision, Save};

use super::Target;
use crate::colony;

pub const PACKET: Target = Target { name: "packet", run: packet, seeds: packets };

pub(super) static COLONY: LazyLock<(Game, Revision)> = LazyLock::new(|| {
    let game = colony::game();
    let revision = Revision::new(&game, colony::pack(&game)).unwrap();
    (game, revision)
});

fn engine() -> Engine {
    Engine::at_level(&COLONY.0, &COLONY.1, "main", Limits::default().threads(1).players(1)).unwrap()
}

fn packets() -> Vec<Vec<u8>> {
    let mut packet = engine().packet().unwrap();
    (0..12).map(|seed| colony::random_packet(&mut packet, &COLONY.1, seed).to_vec()).collect()
}

/// What is refused leaves nothing behind. What is accepted can be saved, and plays the same after a load.
fn packet(input: &[u8]) -> bool {
    let mut engine = engine();
    let received = engine.receive(0, input);
    let save = Save::from_bytes(&engine.save().unwrap().to_bytes().unwrap()).unwrap();
    let Ok(input) = received else {
        assert!(save.contents().blob().sections.iter().all(|section| section.name != "orders"));
        return false;
    };
    let limits = Limits::default().threads(1);
    let mut loaded =
        Engine::resume(&COLONY.0, &COLONY.1, &save, limits).unwrap().finish(&mut ()).unwrap();
    let hashes = [&mut engine, &mut loaded].map(|it| it.step(&[input]).map(|_| it.hash()).unwrap());
    assert_eq!(hashes[0], hashes[1]);
    true
}
