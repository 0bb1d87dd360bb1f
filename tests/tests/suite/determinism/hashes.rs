//! What the hash of a game's state covers, and what it ignores.

use precast::prelude::*;
use precast::{Phase, SmallList, Tagged};
use precast_tests::things::{self, Curse, Ember, Heat, Number, Stone, ember, stone};
use precast_tests::voyage::{self, Bell, Bells};

const DICE: Stream = Stream::new("dice");

#[derive(Clone, Copy, Record)]
enum Reading {
    Nothing,
    Precise(f64),
}

#[derive(Clone, Copy, Default, Record)]
#[repr(C)]
struct Log(SmallList<Tagged<Reading>, 2>);

#[test]
fn the_hash_sees_entities_resources_and_random_streams() {
    type Change = fn(&mut precast::Edit, Entity) -> Result<(), Fault>;
    let game = things::game(9).resource(Log::default()).stream(DICE);
    let hash_after = |change: Change| {
        let mut engine = things::engine(&game, Limits::default());
        let first = things::fill(&mut engine, 1, 1)[0];
        engine.edit(|world| change(world, first)).unwrap();
        engine.world().hash()
    };
    let changes: [Change; 8] = [
        |_, _| Ok(()),
        |world, first| {
            world.entities.get_mut::<Number>(first).map(|number| number.0 += 1).map_err(Fault::from)
        },
        |world, first| world.commands.add(first, Curse(0)),
        |world, first| world.commands.add(first, Curse(1)),
        |world, first| world.commands.spawn(stone(0)).map(|_| _ = world.commands.despawn(first)),
        |world, _| Ok(_ = world.random.stream(DICE).u64()),
        |world, _| Ok(world.resources.get_mut::<Log>().0.push(Reading::Nothing.into())?),
        |world, _| Ok(world.resources.get_mut::<Log>().0.push(Reading::Precise(0.0).into())?),
    ];
    assert_eq!(std::collections::BTreeSet::from(changes.map(hash_after)).len(), changes.len());
}

#[test]
fn the_hash_ignores_capacities_and_the_bits_of_a_nan() {
    let game = things::game(9).resource(Log::default());
    let hash = |limits, nan: u32| {
        let mut engine = things::engine(&game, limits);
        things::fill(&mut engine, 2, 2);
        let spoil = |world: &mut precast::Edit| {
            world.resources.get_mut::<Log>().0.push(
                Reading::Precise(f64::from_bits(u64::from(nan) << 32 | 0x7ff << 52)).into(),
            )?;
            world.commands.spawn(Ember(Heat(f32::from_bits(nan)), ember(0).1, Number(0)))
        };
        engine.edit(spoil).unwrap();
        engine.world().hash()
    };
    assert_eq!(
        hash(Limits::default(), 0x7fc0_0001),
        hash(Limits::default().capacity::<Stone>(70_000).additions(1), 0xffc0_1234)
    );
}

#[test]
fn the_game_instance_is_hashed_and_cannot_hold_a_reference() {
    #[derive(Clone, Copy, Record)]
    #[repr(C)]
    struct Souvenir(Maybe<Entity>);
    let refusal =
        voyage::game().instance_state(Souvenir(Maybe::NONE)).model().unwrap_err().to_string();
    assert!(refusal.contains("`souvenir` cannot hold an entity"), "{refusal}");

    let (mut engine, _) = voyage::engine(&voyage::game(), Limits::default());
    let before = (engine.hash(), engine.world().hash());
    engine.instance_state_mut().get_mut::<voyage::Log>().arrivals += 1;
    assert!(engine.hash() != before.0 && engine.world().hash() == before.1);
}

#[test]
fn the_hash_sees_play_timers_and_controllers() {
    type Change = fn(&mut precast::Edit) -> Result<(), Fault>;
    let changes: [Change; 9] = [
        |_| Ok(()),
        |world| Ok(world.play.set_paused(true)),
        |world| world.play.set_phase(Phase::Ended),
        |world| Ok(world.play.camera.center.y = 1.0),
        |world| Ok(_ = world.timers.after(5, Bell(1))?),
        |world| Ok(_ = world.timers.after(6, Bell(1))?),
        |world| Ok(_ = world.controllers.add_ai()?),
        |world| Ok(world.controllers.release(world.controllers.all()[0].id)?),
        |world| Ok(world.controllers.state_mut::<Bells>(0).unwrap().0 = 0),
    ];
    let hash_after = |change: Change| {
        let (mut engine, _) = voyage::engine(&voyage::game(), Limits::default());
        engine.edit(change).map(|()| engine.hash()).unwrap()
    };
    assert_eq!(std::collections::BTreeSet::from(changes.map(hash_after)).len(), changes.len());
    let resized =
        Limits::default().players(2).controllers(99).timers::<Bell>(2).contacts(77).draw_lists(0);
    assert_eq!(voyage::engine(&voyage::game(), resized).0.hash(), hash_after(changes[0]));
}
