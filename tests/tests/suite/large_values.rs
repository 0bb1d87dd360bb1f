//! A resource as large as the schema allows fits any thread's stack.

use precast::prelude::*;
use precast::{Edit, Save};
use precast_tests::things;

/// As large as a record may be.
#[derive(Clone, Copy, Record)]
#[repr(C)]
struct Fog([u32; 1 << 18]);

/// A game with a `Fog` for the world, for each player and for the instance.
fn foggy_game() -> Game {
    // Only the caller's own value is on the stack.
    let declare = |game, with: fn(Game, Fog) -> Game| {
        on_stack_of(1536, move || with(game, const { Fog([7; _]) }))
    };
    [Game::resource, Game::player_state, Game::instance_state]
        .into_iter()
        .fold(things::game(1), declare)
}

fn on_stack_of<R: Send>(kibibytes: usize, work: impl FnOnce() -> R + Send) -> R {
    let thread = std::thread::Builder::new().stack_size(kibibytes << 10);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}

#[test]
fn the_largest_resource_is_never_on_the_stack() {
    let game = foggy_game();
    on_stack_of(768, || {
        let mut engine = things::engine(&game, Limits::default().threads(1).checkpoints(1));
        let lift = |world: &mut Edit| Ok(world.resources.get_mut::<Fog>().0[99] += 1);
        engine.edit(|world| Ok(world.controllers.join(0)?)).unwrap();
        engine.edit(lift).unwrap();
        let checkpoint = engine.capture().unwrap();
        engine.edit(lift).unwrap();
        engine.roll_back(checkpoint).unwrap();
        assert_eq!(engine.world().resources().get::<Fog>().0[98..101], [7, 8, 7]);
        Save::from_bytes(&engine.save().unwrap().to_bytes().unwrap()).unwrap();

        engine.restart();
        engine.activate(&mut ()).unwrap();
        assert_eq!(engine.world().resources().get::<Fog>().0[98..101], [7, 7, 7]);
    });
}
