//! A tick of 150 systems over 200 kinds. Each system is one plain `for` that writes a component and reads another.

use bevy_ecs::change_detection::DetectChangesMut;
use precast::prelude::*;
use precast_benches::bodies::DT;
use seq_macro::seq;

use crate::race::{Race, Row, step, sum_in_order};
use crate::worlds::many_kinds::{self, PeerStat, STATS, Stat, neighbour};

type BevyWorld = bevy_ecs::world::World;
type System<W> = Box<dyn FnMut(&mut W)>;
/// Reads one component of an entity, if it has it.
type Reader<W, E> = fn(&W, E) -> Option<f32>;

fn game() -> Game {
    let adders: [fn(Game) -> Game; STATS] = seq!(N in 0..150 {
        [#(|game| game.system(|t| {
            for (own, other) in t.entities.query::<(&mut Stat<N>, &Stat<{ neighbour(N) }>)>() {
                own.0 += other.0 * DT;
            }
            Ok(())
        }),)*]
    });
    adders.iter().fold(Game::new("many-systems"), |game, add| add(game))
}

fn hecs_system<const OWN: usize, const OTHER: usize>(_: &mut hecs::World) -> System<hecs::World> {
    let mut query = hecs::PreparedQuery::<(&mut PeerStat<OWN>, &PeerStat<OTHER>)>::new();
    Box::new(move |world| {
        for (own, other) in query.query_mut(world) {
            own.0 += other.0 * DT;
        }
    })
}

/// A kept query, which is faster to call than a system in one of bevy's schedules.
fn bevy_system<const OWN: usize, const OTHER: usize>(world: &mut BevyWorld) -> System<BevyWorld> {
    let mut query = world.query::<(&mut PeerStat<OWN>, &PeerStat<OTHER>)>();
    Box::new(move |world| {
        for (mut own, other) in query.iter_mut(world) {
            own.bypass_change_detection().0 += other.0 * DT;
        }
    })
}

fn digest<W, E: Copy>(world: &W, handles: &[E], readers: &[Reader<W, E>; STATS]) -> u64 {
    let values = handles.iter().flat_map(|&entity| readers.map(|read| read(world, entity)));
    sum_in_order(values.map(|value| value.map_or(u32::MAX, f32::to_bits)))
}

fn add_peer<W: 'static, E: Copy + 'static>(
    race: &mut Race<'_>,
    name: &'static str,
    (mut world, handles): (W, Vec<E>),
    makers: [fn(&mut W) -> System<W>; STATS],
    readers: [Reader<W, E>; STATS],
) {
    let mut systems = makers.map(|make| make(&mut world));
    let tick = move |world: &mut W| systems.iter_mut().for_each(|system| system(world));
    race.add(name, world, tick, move |world| digest(world, &handles, &readers));
}

/// Races `n` entities that share the first `kinds` kinds.
pub fn run(n: usize, kinds: usize) -> Row {
    let mut race = Race::default();
    let (engine, handles) = many_kinds::precast(game(), n, kinds);
    let readers: [Reader<Engine, Entity>; STATS] = seq!(N in 0..150 {
        [#(|engine, entity| Some(engine.world().entities().get::<Stat<N>>(entity).ok()?.0),)*]
    });
    race.add("precast", engine, step, move |engine| digest(engine, &handles, &readers));

    let systems = seq!(N in 0..150 { [#(hecs_system::<N, { neighbour(N) }> as _,)*] });
    let readers: [Reader<hecs::World, _>; STATS] = seq!(N in 0..150 {
        [#(|world, entity| Some(world.get::<&PeerStat<N>>(entity).ok()?.0),)*]
    });
    add_peer(&mut race, "hecs", many_kinds::hecs(n, kinds), systems, readers);

    let systems = seq!(N in 0..150 { [#(bevy_system::<N, { neighbour(N) }> as _,)*] });
    let readers: [Reader<BevyWorld, _>; STATS] = seq!(N in 0..150 {
        [#(|world, entity| Some(world.get::<PeerStat<N>>(entity)?.0),)*]
    });
    add_peer(&mut race, "bevy", many_kinds::bevy(n, kinds), systems, readers);
    race.run("many-systems", n, 1, 100, 51).in_microseconds()
}
