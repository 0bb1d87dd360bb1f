//! Pausing, and stepping a paused world.

use precast::Phase;
use precast::prelude::*;
use precast_tests::voyage::{self, Bells, Dinghy, Mark, SAIL, Spot, Tow};

use crate::support::TICK;

fn spot(engine: &Engine, id: &str) -> Vec2 {
    engine.world().entities().get::<Spot>(engine.world().find(id).unwrap()).unwrap().0
}

#[test]
fn a_paused_world_stands_still_but_for_chosen_systems_and_kinds() {
    let game = voyage::game().unpaused::<Dinghy>().event::<usize>(1).unpaused_system(|t| {
        if t.play.is_paused() {
            t.entities
                .query::<(&mut Spot, Option<&mut Tow>)>()
                .for_each(|(_, tow)| tow.unwrap().offset.y += 1.0);
        }
        Ok(t.events.emit(t.entities.read::<&Spot>().count())?)
    });
    let ((mut engine, _), (mut twin, _)) =
        (voyage::engine(&game, Limits::default()), voyage::engine(&game, Limits::default()));
    engine.set_paused(true);
    (0..10).for_each(|_| _ = engine.frame(TICK, &[Input::default().button(SAIL, true)]).unwrap());
    assert_eq!(
        (spot(&engine, "ship-0"), spot(&engine, "dinghy")),
        (Vec2::new(1.0, 0.0), Vec2::new(-2.0, 10.0))
    );
    assert_eq!(
        (engine.world().ticks(), engine.ticks(), engine.world().events::<usize>()),
        (1, 11, &[4][..])
    );
    assert_eq!(
        (engine.world().play().phase(), engine.loading(), engine.draw::<Mark>().unwrap().len()),
        (Phase::Playing, None, 4)
    );

    let dinghy = engine.world().find("dinghy").unwrap();
    engine.edit(|world| Ok(world.entities.get_mut::<Tow>(dinghy)?.offset.y = 0.0)).unwrap();
    engine.set_paused(false);
    for engine in [&mut engine, &mut twin] {
        (0..5).for_each(|_| _ = engine.step(&[]).unwrap());
    }
    assert_eq!(engine.hash(), twin.hash());
}

#[test]
fn a_paused_world_steps_singly_and_an_ended_match_still_ticks() {
    let (mut engine, _) = voyage::engine(&voyage::game(), Limits::default());
    engine.edit(|world| world.play.set_phase(Phase::Ended)).unwrap();
    engine.step(&[]).unwrap();
    engine.set_paused(true);
    engine.single_step(&[]).unwrap();
    engine.step(&[]).unwrap();
    let world = engine.world();
    assert_eq!(
        (world.ticks(), spot(&engine, "ship-0").x, *world.resources().get::<Bells>()),
        (3, 3.0, Bells(1))
    );
    assert!(world.play().is_paused() && world.play().phase() == Phase::Ended);
}
