//! Uses every part of content that was accepted.

use std::io::sink;

use precast::prelude::*;
use precast::{Revision, Save};

/// Limits with a memory budget. A file may ask for any amount, and the fuzzer reports a huge allocation as a crash.
pub fn limits() -> Limits {
    Limits::default().threads(1).memory(64 << 20)
}

/// A game with no Rust types, made from the pack's own schema.
pub fn untyped(pack: &Pack) -> Option<Game> {
    Some(Game::untyped(pack.archive().model().ok()?.into()))
}

/// Dumps a verified revision, and draws, loads, ticks, saves and resumes each of its levels.
pub fn exercise(game: &Game, revision: &Revision) {
    let _ = precast_build::dump(revision, sink());
    for (id, name) in revision.levels() {
        let _ = precast_build::svg(revision.level(id).expect("it is verified"), sink());
        let Ok(mut engine) = Engine::at_level(game, revision, name, limits()) else { continue };
        let _ = engine.step(&[]);
        let Ok(save) = engine.save() else { continue };
        let save = Save::from_bytes(&save.to_bytes().unwrap()).expect("a save opens");
        engine.load_save(&save);
        if engine.activate(&mut ()).is_ok() {
            let lost = engine.save().unwrap().difference(&save);
            assert_eq!(lost, None, "a save gives back what was saved");
        }
    }
}
