//! Ten bodies link to each target. Every step, each target adds up the health of those that link to it, and then some
//! bodies pick another. bevy has a relationship, and flecs an exclusive pair.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::entity::Entity as BevyEntity;
use bevy_ecs::system::{Query, SystemState};
use flecs_ecs::prelude::*;
use flecs_ecs::sys;
use precast::prelude::{Component, Entity, Game, Kind, Limits};
use precast_benches::bodies::{Health, Team, shuffled};

use crate::race::{Race, Row, step};

const MEMBERS: usize = 10;

#[derive(Clone, Copy, Component)]
#[precast(runtime, indexed = 0)]
#[repr(C)]
struct MemberOf(Entity);

#[derive(Clone, Copy, Kind)]
struct Member(Health, MemberOf);

#[derive(Clone, Copy, Kind)]
struct Squad(Team);

#[derive(bevy_ecs::component::Component)]
#[relationship(relationship_target = Members)]
struct BevyMemberOf(BevyEntity);

#[derive(bevy_ecs::component::Component)]
#[relationship_target(relationship = BevyMemberOf)]
struct Members(Vec<BevyEntity>);

/// Says who moves where, the same for every contender.
#[derive(Clone)]
struct Moves {
    order: Arc<[u32]>,
    moved: usize,
}

impl Moves {
    fn first_squad(&self, member: usize) -> usize {
        self.order[member] as usize / MEMBERS
    }

    /// Each member that moves in a step, and its new squad.
    fn of(&self, step: u64) -> impl Iterator<Item = (usize, usize)> {
        let all = self.order.len();
        let first = step as usize * self.moved % all;
        let members = self.order[first..first + self.moved].iter().map(|&it| it as usize);
        members.zip(first + step as usize..).map(move |(member, at)| (member, at % (all / MEMBERS)))
    }
}

fn fold(sum: u64, squad: u64) -> u64 {
    sum.wrapping_mul(31).wrapping_add(squad)
}

fn add_precast(race: &mut Race<'_>, moves: Moves) {
    let all = moves.order.len();
    let handles = Arc::new(std::sync::OnceLock::<[Vec<Entity>; 2]>::new());
    let digest = Arc::new(AtomicU64::new(0));
    let (known, sum, own) = (handles.clone(), digest.clone(), moves.clone());
    let game =
        Game::new("squads").kind::<Squad>(all / MEMBERS).kind::<Member>(all).system(move |t| {
            let [squads, members] = known.get().unwrap();
            let healths = t.entities.lookup::<Health>();
            let total = |&squad: &Entity| {
                let members = t.links.to::<MemberOf>(squad);
                members.map(|it| healths.get(it).map_or(0, |health| u64::from(health.0))).sum()
            };
            sum.store(squads.iter().map(total).fold(sum.load(Relaxed), fold), Relaxed);
            for (member, squad) in own.of(t.number) {
                t.entities.get_mut::<MemberOf>(members[member])?.0 = squads[squad];
            }
            Ok(())
        });
    let mut engine = precast_benches::empty_engine(&game, Limits::default().threads(1));
    let spawned = engine.edit(|world| {
        let squads = (0..all / MEMBERS).map(|_| Squad(Team(0)));
        let squads = Vec::from_iter(world.commands.spawn_batch(squads)?.iter());
        let member = |at| Member(Health(at as u32), MemberOf(squads[moves.first_squad(at)]));
        let members = world.commands.spawn_batch((0..all).map(member))?.iter().collect();
        Ok([squads, members])
    });
    handles.get_or_init(|| spawned.unwrap());
    race.add("precast", engine, step, move |_| digest.load(Relaxed));
}

fn add_bevy(race: &mut Race<'_>, moves: Moves) {
    let all = moves.order.len();
    let mut world = bevy_ecs::world::World::new();
    let squads = Vec::from_iter(world.spawn_batch((0..all / MEMBERS).map(|_| Team(0))));
    let member =
        |at| world.spawn((Health(at as u32), BevyMemberOf(squads[moves.first_squad(at)]))).id();
    let members = Vec::from_iter((0..all).map(member));
    let mut queries = SystemState::<(Query<&Members>, Query<&Health>)>::new(&mut world);
    let run = move |(world, number, sum): &mut (bevy_ecs::world::World, u64, u64)| {
        let (lists, healths) = queries.get(world).unwrap();
        let total = |&squad: &BevyEntity| {
            let members = lists.get(squad).map_or(&[][..], |it| &it.0);
            members.iter().map(|&it| healths.get(it).map_or(0, |health| u64::from(health.0))).sum()
        };
        *sum = squads.iter().map(total).fold(*sum, fold);
        world.insert_batch(
            moves.of(*number).map(|(member, squad)| (members[member], BevyMemberOf(squads[squad]))),
        );
        world.flush();
        *number += 1;
    };
    race.add("bevy", (world, 0, 0), run, |state| state.2);
}

/// A pair gives each squad a table of its own, so a sum reads one column and a move changes tables.
#[allow(unsafe_code)]
fn add_flecs(race: &mut Race<'_>, moves: Moves) {
    let all = moves.order.len();
    let world = World::new();
    let relation = world.entity().add(flecs::Exclusive::ID).id();
    let health = *world.component::<Health>().id();
    let squads = Vec::from_iter((0..all / MEMBERS).map(|_| world.entity().set(Team(0)).id()));
    let member = |at| {
        world.entity().set(Health(at as u32)).add((relation, squads[moves.first_squad(at)])).id()
    };
    let members = Vec::from_iter((0..all).map(member));
    let run = move |(world, number, sum): &mut (World, u64, u64)| {
        let total = |&squad: &flecs_ecs::core::Entity| {
            let mut total = 0;
            // SAFETY: the iterator is run to its end, and each of its tables has a column of `Health`.
            unsafe {
                let mut tables = sys::ecs_each_id(world.ptr_mut(), ecs_pair(*relation, *squad));
                while sys::ecs_each_next(&mut tables) {
                    let column = sys::ecs_table_get_id(tables.world, tables.table, health, 0);
                    let healths =
                        std::slice::from_raw_parts(column.cast::<Health>(), tables.count as usize);
                    total += healths.iter().map(|it| u64::from(it.0)).sum::<u64>();
                }
            }
            total
        };
        *sum = squads.iter().map(total).fold(*sum, fold);
        for (member, squad) in moves.of(*number) {
            world.entity_from_id(members[member]).add((relation, squads[squad]));
        }
        *number += 1;
    };
    race.add("flecs", (world, 0, 0), run, |state| state.2);
}

/// Moves `moved` of `all` bodies in each step.
pub fn run(moved: usize, all: usize) -> Row {
    let moves = Moves { order: shuffled(all, 1).into(), moved };
    let mut race = Race::default();
    add_precast(&mut race, moves.clone());
    add_bevy(&mut race, moves.clone());
    add_flecs(&mut race, moves);
    race.run("reverse-links", moved, 1, 4, 15).in_microseconds()
}
