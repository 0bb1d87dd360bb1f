//! Arena with a system that breaks the rules: from call number `FROM_CALL` on, it stretches the player.

use std::sync::atomic::{AtomicU32, Ordering};

use precast::prelude::*;

fn main() -> std::process::ExitCode {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let from: u32 = std::env::var("FROM_CALL").unwrap().parse().unwrap();
    let game = arena::game().system(move |t| {
        let stretch = f32::from(CALLS.fetch_add(1, Ordering::Relaxed) >= from);
        t.entities
            .query::<(&mut arena::Transform, With<arena::Hero>)>()
            .for_each(|(at, ())| at.scale.y += stretch);
        Ok(())
    });
    precast_cli::app!(game).main()
}
