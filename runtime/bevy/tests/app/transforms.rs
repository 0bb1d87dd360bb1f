//! Transforms between ticks.

use bevy_app::FixedUpdate;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use precast::Maybe;
use precast_bevy::{PrecastAppExt, PrecastSystems};

use crate::game::{self, Doomed, Place, Speed, Tether, ship};
use crate::harness::{Harness, plugin};

/// Where the level's ship is shown after each of these frames.
fn path<const N: usize>(test: &mut Harness, frames: [f64; N]) -> [f32; N] {
    frames.map(|ticks| {
        test.frame(ticks);
        (test.x_of(test.find("ship")) * 1000.0).round() / 1000.0
    })
}

#[test]
fn a_transform_lies_between_the_last_two_ticks() {
    let mut test = Harness::new();
    assert_eq!(path(&mut test, [1.0, 0.25, 0.5, 0.5, 3.25]), [0.0, 0.25, 0.75, 1.25, 4.5]);
}

#[test]
fn an_entity_that_stops_comes_to_rest_exactly() {
    let mut test = Harness::new();
    assert_eq!(path(&mut test, [2.5]), [1.5]);
    let ship = test.find("ship");
    test.edit(|world| Ok(std::mem::replace(world.entities.get_mut(ship)?, Speed(0.0))));
    assert_eq!(path(&mut test, [0.25, 0.5, 0.25]), [1.75, 2.0, 2.0]);
}

#[test]
fn nothing_is_blended_across_a_spawn_a_snap_or_a_rollback() {
    let mut test = Harness::new();
    test.frame(2.5);
    let before = test.precast().capture().unwrap();
    let old = test.find("ship");
    let new = test.edit(|world| {
        world.entities.get_mut::<Place>(old)?.0 = 100.0;
        world.commands.snap(old);
        world.commands.spawn(ship(50.0, 1.0))
    });
    test.frame(0.0);
    assert_eq!([test.x_of(old), test.x_of(new)], [100.0, 50.0]);
    test.frame(1.0);
    test.precast().roll_back(before).unwrap();
    assert_eq!(path(&mut test, [0.0, 1.0]), [2.0, 2.5]);
}

#[test]
fn a_world_that_stands_still_does_not_replay_its_last_move() {
    let stops: [fn(&mut Harness); 3] = [
        |test| test.precast().set_paused(true),
        |test| {
            _ = test.edit(|world| Ok(std::mem::replace(world.resources.get_mut(), Doomed(true))))
        },
        |test| _ = test.app.configure_sets(FixedUpdate, PrecastSystems::Step.run_if(|| false)),
    ];
    for stop in stops {
        let mut test = Harness::new();
        test.frame(2.5);
        stop(&mut test);
        assert_eq!(path(&mut test, [0.75, 0.5, 0.5]), [2.0; 3]);
    }
}

/// Such a component has no bit of the marks to spare.
#[test]
fn an_indexed_link_that_is_also_interpolated_is_followed() {
    let mut test = Harness::bare(plugin(), Some(&game::pack(1)));
    test.app.mirror_transform::<Tether, ()>(|tether| {
        Transform::from_xyz(tether.to.get().map_or(0.0, |_| 1.0), 0.0, 0.0)
    });
    test.wait(0.0, |test| test.heard().worlds == 1);
    assert_eq!(path(&mut test, [1.0]), [0.0]);
    let [ship, rock] = ["ship", "rock-0"].map(|id| test.find(id));
    test.edit(|world| {
        Ok(std::mem::replace(world.entities.get_mut(ship)?, Tether { to: Maybe::some(rock) }))
    });
    assert_eq!(path(&mut test, [0.25, 0.5, 0.5]), [0.0, 1.0, 1.0]);
}
