//! The program on which the tests run the command's verbs.
//!
//! It is the workshop game's own binary, unless the environment variable `TEST_PROGRAM` is `tool`, `fickle`, `colony`, `careless` or `hoard`.
//! They are one program because each would otherwise link the whole compiler again.

use std::env;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU32, Ordering};

use precast::prelude::*;
use precast_cli::App;
use precast_tests::{ARENA, WORKSHOP, colony, things, workshop};

/// Arena, with a system that is not deterministic: from call number `FROM_CALL` on, it stretches the player.
fn fickle_game() -> Game {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let from: u32 = env::var("FROM_CALL").unwrap().parse().unwrap();
    arena::game().system(move |t| {
        let stretch = f32::from(CALLS.fetch_add(1, Ordering::Relaxed) >= from);
        t.entities
            .query::<(&mut arena::Transform, With<arena::Hero>)>()
            .for_each(|(at, ())| at.scale.y += stretch);
        Ok(())
    })
}

/// The colony, with a system that lets its cache stray in the fourth tick.
fn careless_game() -> Game {
    colony::game().system(|t| {
        t.buffers.get_mut::<colony::Rocks>()[7] += u16::from(t.number == 3);
        Ok(())
    })
}

/// Spawns a stone in every tick, with room for `HEADROOM` of them.
fn hoarding_app() -> App {
    let game = things::game(0).system(|t| t.commands.spawn(things::stone(0)).map(drop));
    let headroom = env::var("HEADROOM").unwrap().parse().unwrap();
    App::game(game, "things", ".").limits(Limits::default().headroom::<things::Stone>(headroom))
}

fn main() -> ExitCode {
    let app = match env::var("TEST_PROGRAM").as_deref() {
        Ok("tool") => App::tool(),
        Ok("fickle") => App::game(fickle_game(), "arena", ARENA),
        Ok("colony") => App::game(colony::game(), "colony", "."),
        Ok("careless") => App::game(careless_game(), "colony", "."),
        Ok("hoard") => hoarding_app(),
        _ => App::game(workshop::game(), "workshop", WORKSHOP),
    };
    app.main()
}
