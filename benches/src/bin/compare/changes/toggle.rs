//! Gives some random entities a component, and takes it away again. Each peer that has sparse storage uses it.

use flecs_ecs::prelude::{ComponentId, EntityViewGet, flecs};
use precast::prelude::*;
use precast_benches::bodies::{self, Stunned};
use seq_macro::seq;
use shipyard::{AddComponent, Delete, ViewMut};

use crate::race::{Race, Row, step, sum_in_order};
use crate::worlds::{self, choose, many_kinds};

/// Adds a contender that toggles `count` entities. Its digest covers what each entity holds after one more
/// addition, and after the removal.
fn add<W: 'static, E: Copy + 'static>(
    race: &mut Race<'_>,
    name: &'static str,
    (world, handles): (W, Vec<E>),
    count: usize,
    [stun, wake]: [fn(&mut W, &[E]); 2],
    stunned: fn(&W, E) -> Option<u32>,
) {
    let both = move |(world, chosen): &mut (W, Vec<E>)| {
        stun(world, chosen);
        wake(world, chosen);
    };
    race.add(name, (world, choose(&handles, count)), both, move |(world, chosen)| {
        sum_in_order([stun, wake].into_iter().map(|change| {
            change(world, chosen);
            sum_in_order(handles.iter().map(|&entity| stunned(world, entity).map_or(0, |n| n + 1)))
        }))
    });
}

fn stunned(engine: &Engine, entity: Entity) -> Option<u32> {
    engine.world().entities().get::<Stunned>(entity).ok().map(|it| it.0)
}

fn add_hecs(race: &mut Race<'_>, world: (hecs::World, Vec<hecs::Entity>), count: usize) {
    add(
        race,
        "hecs",
        world,
        count,
        [
            |world, chosen| {
                (0..)
                    .zip(chosen)
                    .for_each(|(n, &entity)| world.insert_one(entity, Stunned(n)).unwrap())
            },
            |world, chosen| {
                chosen.iter().for_each(|&entity| _ = world.remove_one::<Stunned>(entity))
            },
        ],
        |world, entity| world.get::<&Stunned>(entity).ok().map(|it| it.0),
    );
}

fn add_bevy(
    race: &mut Race<'_>,
    world: (bevy_ecs::world::World, Vec<bevy_ecs::entity::Entity>),
    count: usize,
) {
    add(
        race,
        "bevy",
        world,
        count,
        [
            |world, chosen| world.insert_batch(chosen.iter().copied().zip((0..).map(Stunned))),
            |world, chosen| {
                chosen.iter().for_each(|&entity| _ = world.entity_mut(entity).remove::<Stunned>());
                world.clear_trackers();
            },
        ],
        |world, entity| world.get::<Stunned>(entity).map(|it| it.0),
    );
}

/// Toggles a tenth of `n` bodies.
pub fn run(n: usize) -> Row {
    let count = n / 10;
    let mut race = Race::default();
    let engine = bodies::engine(&bodies::game(n).component::<Stunned>(), n, 1);
    add(&mut race, "precast", engine, count, [bodies::stun, bodies::wake], stunned);
    add_hecs(&mut race, worlds::hecs(n), count);
    add_bevy(&mut race, worlds::bevy(n), count);
    let sparse = worlds::flecs(n);
    sparse.0.world.component::<Stunned>().add_trait::<flecs::DontFragment>();
    add(
        &mut race,
        "flecs",
        sparse,
        count,
        [
            |flecs, chosen| {
                (0..)
                    .zip(chosen)
                    .for_each(|(n, &entity)| _ = flecs.world.entity_from_id(entity).set(Stunned(n)))
            },
            |flecs, chosen| {
                let stunned = Stunned::entity_id(&flecs.world);
                chosen
                    .iter()
                    .for_each(|&entity| _ = flecs.world.entity_from_id(entity).remove(stunned));
            },
        ],
        |flecs, entity| flecs.world.entity_from_id(entity).try_get::<&Stunned>(|it| it.0),
    );
    add(
        &mut race,
        "shipyard",
        worlds::shipyard(n),
        count,
        [
            |world, chosen| {
                let mut view = world.borrow::<ViewMut<Stunned>>().unwrap();
                (0..)
                    .zip(chosen)
                    .for_each(|(n, &entity)| view.add_component_unchecked(entity, Stunned(n)));
            },
            |world, chosen| {
                let mut view = world.borrow::<ViewMut<Stunned>>().unwrap();
                chosen.iter().for_each(|&entity| _ = view.delete(entity));
            },
        ],
        |world, entity| world.get::<&Stunned>(entity).ok().map(|it| it.0),
    );
    #[cfg(entt)]
    {
        use crate::worlds::entt::Bodies;
        add(
            &mut race,
            "entt",
            Bodies::new(n),
            count,
            [Bodies::stun, Bodies::wake],
            Bodies::stunned,
        );
    }
    race.run("toggle", n, count, 20, 51)
}

/// The entity that a trap toggles.
#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Victim(Link<()>);

#[derive(Clone, Copy, Kind)]
struct Trap(Victim);

/// Stuns each trap's victim in one tick, and wakes it in the next.
fn spring(t: &mut Tick) -> Result<(), Fault> {
    for (n, victim) in (0..).zip(t.entities.read::<&Victim>()) {
        if t.number.is_multiple_of(2) {
            t.commands.add(victim.0.entity(), Stunned(n))?;
        } else {
            t.commands.remove::<Stunned>(victim.0.entity());
        }
    }
    Ok(())
}

/// Toggles `n` of `all` entities, in a game of 200 kinds and 30 sparse components. Precast runs two whole ticks.
pub fn wide(n: usize, all: usize) -> Row {
    let mut game = Game::new("toggle-wide").kind::<Trap>(n).component::<Stunned>().system(spring);
    seq!(N in 1..30 {
        #[derive(Clone, Copy, Component)]
        #[precast(runtime, sparse)]
        #[repr(C)]
        struct Effect~N(u32);

        game = game.component::<Effect~N>();
    });
    let (mut engine, handles) = many_kinds::precast(game, all, many_kinds::KINDS);
    let traps = choose(&handles, n).into_iter().map(|victim| Trap(Victim(Link::to(victim))));
    engine.edit(|world| world.commands.spawn_batch(traps).map(drop)).unwrap();
    let mut race = Race::default();
    add(&mut race, "precast", (engine, handles), n, [|engine, _| step(engine); 2], stunned);
    add_hecs(&mut race, many_kinds::hecs(all, many_kinds::KINDS), n);
    add_bevy(&mut race, many_kinds::bevy(all, many_kinds::KINDS), n);
    race.run("toggle-wide", n, n, 20, 51)
}
