//! A resource as large as the schema allows fits any thread's stack.

use precast::prelude::*;
use precast::{Edit, Save};
use precast_tests::things;

/// A record of the largest size that a schema allows.
#[derive(Clone, Copy, Record)]
#[repr(C)]
struct Fog([u32; 1 << 18]);

/// A game with a `Fog` for the world, for each player and for the instance.
fn foggy_game() -> Game {
    // This stack has space for the caller's own `Fog`, and not for a second copy.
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
        let save = Save::from_bytes(&engine.save().unwrap().to_bytes().unwrap()).unwrap();
        let hash = engine.hash();

        engine.restart();
        engine.activate(&mut ()).unwrap();
        assert_eq!(engine.world().resources().get::<Fog>().0[98..101], [7, 7, 7]);

        engine.load_save(&save);
        engine.activate(&mut ()).unwrap();
        assert_eq!(engine.world().resources().get::<Fog>().0[98..101], [7, 8, 7]);
        assert_eq!(engine.hash(), hash);
    });
}

/// Rust gives a test's thread 2 MiB.
#[test]
fn the_largest_resource_can_be_declared_and_played_in_a_plain_test() {
    const CLEAR: Fog = Fog([0; _]);
    let lift = |t: &mut Tick| Ok(t.resources.get_mut::<Fog>().0[5] += 1);
    let mut engine =
        things::engine(&things::game(1).resource(CLEAR).system(lift), Limits::default());
    engine.step(&[]).unwrap();
    assert_eq!(engine.world().resources().get::<Fog>().0[4..7], [0, 1, 0]);
}
