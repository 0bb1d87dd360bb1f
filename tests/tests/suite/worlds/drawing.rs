//! Draw lists, and interpolation between ticks.

use std::time::Duration;

use precast::Pool;
use precast::prelude::*;
use precast_tests::voyage::{self, Dinghy, Mark, Spot, Tow};

const HALF_TICK: Duration = Duration::from_millis(10);

pub fn dinghy(by: Option<Entity>, at: Vec2) -> Dinghy {
    Dinghy(Spot(at), Tow { by: by.into(), offset: Vec2::Y })
}

pub fn engine(game: &Game) -> Engine {
    voyage::engine(game, Limits::default().tick_rate(50).headroom::<Dinghy>(100_000)).0
}

pub fn drawn(engine: &mut Engine, entity: Entity) -> Option<[f32; 2]> {
    engine
        .draw::<Mark>()
        .unwrap()
        .iter()
        .find(|mark| mark.0 == entity)
        .map(|mark| mark.1.to_array())
}

#[test]
fn entities_and_the_camera_are_drawn_between_ticks_unless_spawned_or_snapped() {
    let game = voyage::game().event::<Entity>(2).system(|t| {
        t.play.camera.center.y += 2.0;
        if t.number == 2 {
            t.commands.despawn(t.find("ship-1")?);
            t.commands.snap(t.find("ship-0")?);
            t.play.cut();
            t.events.emit(t.commands.spawn(dinghy(None, Vec2::splat(50.0)))?)?;
            t.events.emit(t.commands.spawn(dinghy(t.find("ship-2").ok(), Vec2::ZERO))?)?;
        }
        Ok(())
    });
    let mut engine = engine(&game);
    let [first, last, towed] =
        ["ship-0", "ship-2", "dinghy"].map(|id| engine.world().find(id).unwrap());
    engine.frame(3 * HALF_TICK, &[]).unwrap();
    assert_eq!(
        [first, towed].map(|entity| drawn(&mut engine, entity)),
        [Some([1.5, 0.0]), Some([-1.5, 0.0])]
    );
    assert_eq!(engine.draw::<Mark>().unwrap().camera().center.y, 3.0);

    let hash = engine.frame(2 * HALF_TICK, &[]).map(|_| engine.hash()).unwrap();
    let _ = engine.draw::<Mark>();
    let &[free, child] = engine.world().events::<Entity>() else { panic!() };
    // The last ship has moved into the despawned ship's row, and has kept its previous position.
    let places = [first, last, free, child].map(|entity| drawn(&mut engine, entity).unwrap());
    assert_eq!(places, [[3.0, 0.0], [2.5, 2.0], [50.0, 50.0], [3.0, 3.0]]);
    assert_eq!((engine.draw::<Mark>().unwrap().camera().center.y, engine.hash()), (6.0, hash));

    engine.set_paused(true);
    engine.frame(2 * HALF_TICK, &[]).unwrap();
    assert_eq!(drawn(&mut engine, last), Some([3.0, 2.0]));
}

#[test]
fn what_follows_a_teleported_entity_is_not_drawn_on_the_way() {
    let mut engine = engine(&voyage::game().system(|t| {
        let ship = t.find("ship-0")?;
        if t.number == 2 {
            t.entities.get_mut::<Spot>(ship)?.0 = Vec2::new(80.0, 0.0);
            t.commands.snap(ship);
        }
        Ok(())
    }));
    let ship = engine.world().find("ship-0").unwrap();
    let mut tow = |by| engine.edit(|world| world.commands.spawn(dinghy(Some(by), Vec2::ZERO)));
    let child = tow(ship).unwrap();
    let grandchild = tow(child).unwrap();
    let mut places_after = |time| {
        engine.frame(time, &[]).unwrap();
        [ship, child, grandchild].map(|entity| drawn(&mut engine, entity).unwrap())
    };
    assert_eq!(places_after(5 * HALF_TICK), [[80.0, 0.0], [80.0, 1.0], [80.0, 2.0]]);
    assert_eq!(places_after(2 * HALF_TICK), [[80.5, 0.0], [80.5, 1.0], [80.5, 2.0]]);
}

#[test]
fn a_held_list_is_never_overwritten_and_a_full_one_counts_what_it_drops() {
    let (mut engine, _) = voyage::engine(&voyage::game(), Limits::default().draw_items(3));
    let old = engine.draw::<Mark>().unwrap();
    engine.step(&[]).unwrap();
    let new = engine.draw::<Mark>().unwrap();
    assert_eq!((old[0].1.x, new[0].1.x, new.len()), (1.0, 2.0, 3));
    let refusal = engine.draw::<Mark>().err().unwrap();
    assert_eq!(
        refusal.to_string(),
        "the pool of draw lists is full at 2; raise it with `Limits::draw_lists`"
    );
    drop(old);
    assert!(engine.draw::<Mark>().is_ok());
    assert_eq!(engine.usage().find(|usage| usage.pool == Pool::DrawItems).unwrap().dropped, 3);
}

#[test]
fn a_draw_list_has_the_camera_that_the_game_sets() {
    let mut engine = engine(&voyage::game());
    let set = |world: &mut precast::Edit| {
        world.play.camera = precast::Camera::new(Vec2::new(3.0, 4.0), 25.0);
        Ok(world.play.cut())
    };
    engine.edit(set).unwrap();
    let camera = engine.draw::<Mark>().unwrap().camera();
    assert_eq!((camera.center, camera.vertical_extent), (Vec2::new(3.0, 4.0), 25.0));
}
