//! Captures a world, changes it, and restores it: every component, the handles, and the order of iteration.
//! Each side keeps its copy in memory that it reuses.

use bevy_ecs::prelude::{Entity as BevyEntity, World as BevyWorld};
use precast::Limits;
use precast_benches::bodies::{self, Health, Position, Team, Velocity};

use crate::load::fill;
use crate::race::{Race, Row};
use crate::worlds;

fn digest(healths: impl Iterator<Item = u32>) -> u64 {
    healths.fold(0, |digest: u64, health| digest.wrapping_mul(31).wrapping_add(health.into()))
}

/// A checkpoint of a hecs world. It has the handles and the free list, since those decide the handles of later spawns.
#[derive(Default)]
struct HecsCopy {
    handles: Vec<hecs::Entity>,
    free: Vec<hecs::Entity>,
    columns: (Vec<Position>, Vec<Velocity>, Vec<Health>, Vec<Team>),
}

fn refill<T>(kept: &mut Vec<T>, items: impl Iterator<Item = T>) {
    kept.clear();
    kept.extend(items);
}

impl HecsCopy {
    fn capture(&mut self, world: &mut hecs::World) {
        refill(&mut self.handles, world.query_mut::<hecs::Entity>().into_iter());
        refill(&mut self.free, world.freelist());
        let archetype = world.archetypes().find(|archetype| archetype.has::<Health>()).unwrap();
        fn column<T: hecs::Component + Copy>(archetype: &hecs::Archetype, kept: &mut Vec<T>) {
            <[T]>::clone_into(&archetype.get::<&T>().unwrap(), kept);
        }
        column(archetype, &mut self.columns.0);
        column(archetype, &mut self.columns.1);
        column(archetype, &mut self.columns.2);
        column(archetype, &mut self.columns.3);
    }

    fn restore(&self, world: &mut hecs::World) {
        let mut types = hecs::ColumnBatchType::new();
        types.add_bundle::<(Position, Velocity, Health, Team)>();
        let batch = types.into_batch(self.handles.len() as u32);
        fill(&batch, self.columns.0.iter().copied());
        fill(&batch, self.columns.1.iter().copied());
        fill(&batch, self.columns.2.iter().copied());
        fill(&batch, self.columns.3.iter().copied());
        world.clear();
        world.spawn_column_batch_at(&self.handles, batch.build().unwrap());
        world.set_freelist(&self.free);
    }
}

type BevyBody = (Position, Velocity, Health, Team);

/// Adds bevy, which cannot spawn at a chosen handle. It only writes values back to entities that still exist, which is
/// less work than the others do.
fn bevy(n: usize, race: &mut Race<'_>) {
    let (mut world, handles) = worlds::bevy(n);
    let mut read = world.query::<(BevyEntity, &Position, &Velocity, &Health, &Team)>();
    let mut write = world.query::<(&mut Position, &mut Velocity, &mut Health, &mut Team)>();
    let mut kept = Vec::<(BevyEntity, BevyBody)>::new();
    let step = move |world: &mut BevyWorld| {
        kept.clear();
        read.iter(world).for_each(|(entity, a, b, c, d)| kept.push((entity, (*a, *b, *c, *d))));
        world.get_mut::<Health>(handles[0]).unwrap().0 += 1;
        let mut query = write.query_mut(world);
        for &(entity, body) in &kept {
            use bevy_ecs::change_detection::DetectChangesMut;
            let (mut a, mut b, mut c, mut d) = query.get_mut(entity).unwrap();
            (
                *a.bypass_change_detection(),
                *b.bypass_change_detection(),
                *c.bypass_change_detection(),
                *d.bypass_change_detection(),
            ) = body;
        }
    };
    race.add("bevy", world, step, |world| {
        digest(world.query::<&Health>().iter(world).map(|health| health.0))
    });
}

pub fn run(n: usize) -> Row {
    let mut race = Race::default();
    let (engine, handles) =
        bodies::engine_within(&bodies::game(n), n, Limits::default().threads(1).checkpoints(1));
    let healths = |engine: &mut precast::Engine| {
        digest(engine.world().entities().read::<&Health>().into_iter().map(|health| health.0))
    };
    race.add(
        "precast",
        engine,
        move |engine| bodies::capture_and_restore(engine, handles[0]),
        healths,
    );

    let (world, handles) = worlds::hecs(n);
    let mut copy = HecsCopy::default();
    let step = move |world: &mut hecs::World| {
        copy.capture(world);
        world.get::<&mut Health>(handles[0]).unwrap().0 += 1;
        copy.restore(world);
    };
    race.add("hecs", world, step, |world| {
        digest(world.query_mut::<&Health>().into_iter().map(|health| health.0))
    });
    bevy(n, &mut race);
    race.run("checkpoint", n, n, 10, 31)
}
