//! The schema of a large game: 200 kinds, each with 6 of 150 components.
//!
//! The components lie in three rings of 50, and a kind has two neighbours from each ring. No two kinds have the
//! same components, and each pair of neighbours is in four kinds.

use precast::Commands;
use precast::prelude::*;
use seq_macro::seq;

pub const KINDS: usize = 200;
pub const STATS: usize = 150;
const RING: usize = 50;

/// The next component in a ring.
pub const fn neighbour(stat: usize) -> usize {
    stat / RING * RING + (stat + 1) % RING
}

/// Which component is a kind's `field`th.
const fn stat_of(kind: usize, field: usize) -> usize {
    let ring = field / 2;
    let first = ring * RING + (kind * [1, 7, 11][ring] + kind / RING * ring) % RING;
    if field.is_multiple_of(2) { first } else { neighbour(first) }
}

/// The kind and the values of each of `count` entities, which share the first `kinds` kinds evenly.
fn population(count: usize, kinds: usize) -> impl Iterator<Item = (usize, [f32; 6])> {
    (0..count).map(move |n| (n * kinds / count, std::array::from_fn(|at| (n % 97 + at) as f32)))
}

/// Names the components by number, since a schema has no generic types.
pub trait Numbered<const N: usize> {
    type Stat;
}

/// Precast's `N`th component.
pub type Stat<const N: usize> = <() as Numbered<N>>::Stat;

/// The peers' `N`th component.
#[derive(Clone, Copy, bevy_ecs::component::Component)]
#[repr(transparent)]
pub struct PeerStat<const N: usize>(pub f32);

seq!(N in 0..150 {
    #[derive(Clone, Copy, Component)]
    #[precast(runtime)]
    #[repr(C)]
    pub struct Stat~N(pub f32);

    impl Numbered<N> for () {
        type Stat = Stat~N;
    }
});

/// How to declare a kind, and how to spawn one.
type KindFns = (fn(Game, usize) -> Game, fn(&mut Commands, [f32; 6]) -> Result<Entity, Fault>);

const KIND_FNS: [KindFns; KINDS] = seq!(K in 0..200 {
    [#({
        type A = Stat<{ stat_of(K, 0) }>;
        type B = Stat<{ stat_of(K, 1) }>;
        type C = Stat<{ stat_of(K, 2) }>;
        type D = Stat<{ stat_of(K, 3) }>;
        type E = Stat<{ stat_of(K, 4) }>;
        type F = Stat<{ stat_of(K, 5) }>;

        #[derive(Clone, Copy, Kind)]
        struct Kind~K(A, B, C, D, E, F);

        (Game::kind::<Kind~K>, |commands, [a, b, c, d, e, f]| {
            commands.spawn(Kind~K(A { 0: a }, B { 0: b }, C { 0: c }, D { 0: d }, E { 0: e }, F { 0: f }))
        })
    },)*]
});

/// Adds all the kinds to `game`, and spawns `count` entities of the first `kinds`.
pub fn precast(game: Game, count: usize, kinds: usize) -> (Engine, Vec<Entity>) {
    let game = KIND_FNS.iter().fold(game, |game, (declare, _)| declare(game, count / kinds));
    let mut engine = precast_benches::empty_engine(&game, Limits::default().threads(1));
    let handles = engine.edit(|world| {
        let entities = population(count, kinds);
        entities.map(|(kind, values)| KIND_FNS[kind].1(&mut world.commands, values)).collect()
    });
    (engine, handles.unwrap())
}

// The peers spawn by component number, which spares compiling their bundles for each kind. It is not timed.

pub fn hecs(count: usize, kinds: usize) -> (hecs::World, Vec<hecs::Entity>) {
    let adders: [fn(&mut hecs::EntityBuilder, f32); STATS] =
        seq!(N in 0..150 { [#(|builder, value| _ = builder.add(PeerStat::<N>(value)),)*] });
    let mut world = hecs::World::new();
    let mut builder = hecs::EntityBuilder::new();
    let handles = Vec::from_iter(population(count, kinds).map(|(kind, values)| {
        for (field, value) in values.into_iter().enumerate() {
            adders[stat_of(kind, field)](&mut builder, value);
        }
        world.spawn(builder.build())
    }));
    (world, handles)
}

#[allow(unsafe_code)]
pub fn bevy(count: usize, kinds: usize) -> (bevy_ecs::world::World, Vec<bevy_ecs::entity::Entity>) {
    use bevy_ecs::ptr::PtrMut;

    let mut world = bevy_ecs::world::World::new();
    let ids = seq!(N in 0..150 { [#(world.register_component::<PeerStat<N>>(),)*] });
    let handles = Vec::from_iter(population(count, kinds).map(|(kind, mut values)| {
        let ids: [_; 6] = std::array::from_fn(|field| ids[stat_of(kind, field)]);
        let mut entity = world.spawn_empty();
        // SAFETY: the ids are this world's and distinct, each names a transparent `f32`, and no value is used again.
        unsafe {
            entity.insert_by_ids(&ids, values.iter_mut().map(|value| PtrMut::from(value).promote()))
        };
        entity.id()
    }));
    (world, handles)
}
