//! Bevy's entities follow Precast's, whatever changes them.

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use precast::{Edit, Fault, Maybe};
use precast_bevy::{Precast, PrecastEntity};

use crate::game::{Burning, Dust, Health, Place, Rock, Speed, Tether, ship};
use crate::harness::{Bar, Flames, Harness, Look, Rope};

#[test]
fn an_entity_has_a_mirror_while_it_lives_and_is_chosen() {
    let mut test = Harness::new();
    let rock = test.edit(|world| world.commands.spawn(Rock(Place(4.0), Health(1))));
    let dust = test.edit(|world| world.commands.spawn(Dust(Place(0.0), Speed(1.0))));
    test.frame(0.0);
    let mirror = test.mirror_of(rock).unwrap();
    assert_eq!(test.app.world().get::<PrecastEntity>(mirror).unwrap().entity(), rock);
    assert_eq!(test.mirror_of(dust), None);

    test.edit(|world| Ok(world.commands.despawn(rock)));
    let heir = test.edit(|world| world.commands.spawn(Rock(Place(4.0), Health(1))));
    test.edit(|world| world.commands.add(dust, Burning(3)));
    test.frame(0.0);
    assert_eq!(heir.index(), rock.index());
    assert!(test.app.world().get_entity(mirror).is_err());
    assert_eq!(test.mirror_of(rock), None);
    assert_eq!(test.get(dust), Some(Flames(3)));

    test.edit(|world| Ok(world.commands.remove::<Burning>(dust)));
    test.frame(0.0);
    assert_eq!(test.mirror_of(dust), None);
    test.assert_in_step();
}

#[test]
fn a_morph_keeps_the_bevy_entity_and_changes_its_components() {
    let mut test = Harness::new();
    let entity = test.find("ship");
    let mirror = test.mirror_of(entity);
    test.edit(|world| world.commands.morph(entity, Rock(Place(9.0), Health(2))));
    test.frame(1.0);
    assert_eq!(test.mirror_of(entity), mirror);
    assert_eq!((test.get(entity), test.get::<Rope>(entity)), (Some(Look::Rock), None));
    test.assert_in_step();
}

#[test]
fn a_rollback_brings_back_the_dead_and_tells_apart_those_that_share_a_handle() {
    let mut test = Harness::new();
    let [survivor, victim] = ["ship", "rock-0"].map(|id| test.find(id));
    let survivors_mirror = test.mirror_of(survivor);
    let before = test.precast().capture().unwrap();
    let first = test.edit(|world| world.commands.spawn(ship(0.0, 0.0)));
    test.edit(|world| Ok(world.commands.despawn(victim)));
    test.frame(2.0);
    let firsts_mirror = test.mirror_of(first).unwrap();

    test.precast().roll_back(before).unwrap();
    let second = test.edit(|world| world.commands.spawn(ship(0.0, 0.0)));
    test.frame(0.0);
    assert_eq!(first, second);
    assert!(test.app.world().get_entity(firsts_mirror).is_err());
    assert_eq!(test.mirror_of(survivor), survivors_mirror);
    assert_eq!(test.get(victim), Some(Bar(5)));
    test.assert_in_step();
}

#[test]
fn travel_and_a_loaded_save_replace_every_mirror() {
    let mut test = Harness::new();
    test.frame(4.0);
    let save = test.precast().save().unwrap();
    test.precast().load("second").unwrap();
    test.wait(1.0, |test| test.heard().worlds == 2);
    assert_eq!(test.mirrors(), 1);
    test.assert_in_step();
    test.precast().load_save(&save);
    test.wait(1.0, |test| test.heard().worlds == 3);
    assert_eq!(test.x_of(test.find("ship")), 4.0);
    test.assert_in_step();
}

#[test]
fn an_observer_of_a_new_component_finds_the_engine_and_the_transform() {
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    struct Seen(f32, u32);

    fn dress(
        add: On<Add<Look>>,
        mirrors: Query<(&PrecastEntity, &Transform)>,
        precast: Res<Precast>,
        mut commands: Commands,
    ) {
        let (source, transform) = mirrors.get(add.entity).unwrap();
        let health = precast.world().entities().get::<Health>(source.entity()).unwrap().0;
        commands.entity(add.entity).insert(Seen(transform.translation.x, health));
    }

    let mut test = Harness::new();
    test.app.add_observer(dress);
    let rock = test.edit(|world| world.commands.spawn(Rock(Place(4.0), Health(1))));
    test.frame(0.0);
    assert_eq!(test.get(rock), Some(Seen(4.0, 1)));
}

#[test]
fn what_the_app_inserts_stays_and_what_it_despawns_stays_gone() {
    let mut test = Harness::new();
    let [ship, rock] = ["ship", "rock-0"].map(|id| test.find(id));
    let [ships_mirror, rocks_mirror] = [ship, rock].map(|it| test.mirror_of(it).unwrap());
    test.app.world_mut().despawn(ships_mirror);
    test.app.world_mut().entity_mut(rocks_mirror).insert(Flames(1));
    test.edit(|world| Ok(std::mem::replace(world.entities.get_mut(rock)?, Health(6))));
    test.frame(1.0);
    assert_eq!((test.get(rock), test.get(rock)), (Some(Bar(6)), Some(Flames(1))));
    assert_eq!(test.mirrors(), 2);
    test.edit(|world| Ok(world.commands.despawn(ship)));
    test.frame(1.0);
    assert_eq!(test.mirror_of(ship), None);
}

fn change_at_random(world: &mut Edit<'_>, random: &mut fastrand::Rng) -> Result<(), Fault> {
    let living = Vec::from_iter(world.entities.read::<precast::Entity>());
    let at = f32::from(random.u8(..));
    let number = random.u32(..100);
    let rock = Rock(Place(at), Health(number));
    let dust = Dust(Place(at), Speed(1.0));
    let Some((&one, &other)) = random.choice(&living).zip(random.choice(&living)) else {
        return world.commands.spawn(rock).map(drop);
    };
    match random.u8(..13) {
        0 | 1 => _ = world.commands.spawn(rock)?,
        2 | 3 => _ = world.commands.spawn(ship(at, 2.0))?,
        4 => _ = world.commands.spawn(dust)?,
        5 => world.commands.despawn_batch([one, other]),
        6 => world.commands.morph(one, rock)?,
        7 => world.commands.morph(one, ship(at, 0.0))?,
        8 => world.commands.morph(one, dust)?,
        9 => world.commands.add(one, Burning(number))?,
        10 => _ = world.commands.remove::<Burning>(one),
        11 => world.entities.get_mut::<Tether>(one)?.to = Maybe::some(other),
        _ => {
            world.entities.get_mut::<Health>(one)?.0 = number;
            world.entities.get_mut::<Burning>(other)?.0 = number;
        }
    }
    Ok(())
}

#[test]
fn random_edits_ticks_and_rollbacks_leave_every_mirror_right() {
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut test = Harness::started(crate::harness::plugin(), 70);
        let mut checkpoint = test.precast().capture().unwrap();
        for _ in 0..150 {
            for _ in 0..random.u8(..8) {
                match random.u8(..20) {
                    0 => checkpoint = test.precast().capture().unwrap(),
                    1 => test.precast().roll_back(checkpoint).unwrap(),
                    2 => _ = test.precast().step(&[]).unwrap(),
                    // An edit that fails, as for a missing component, is one more way to change.
                    _ => _ = test.precast().edit(|world| change_at_random(world, &mut random)),
                }
            }
            test.frame(random.u8(..3).into());
            test.assert_in_step();
            assert_links_are_indexed(&test);
        }
    }
}

/// The plugin borrows a bit of the marks from the index of links, which must not miss a write for that.
fn assert_links_are_indexed(test: &Harness) {
    let entities = test.world().entities();
    for (entity, tether) in entities.read::<(precast::Entity, &Tether)>() {
        if let Some(target) = tether.to.get() {
            assert!(test.world().links().to::<Tether>(target).any(|source| source == entity));
        }
    }
}
