//! Captures a world, changes it, and restores it. Nothing spawns in between, so the peers only copy their columns out
//! and back. Each side keeps its copy in memory that it reuses.

use bevy_ecs::prelude::World as BevyWorld;
use precast::Limits;
use precast_benches::bodies::{self, Health, Position, Team, Velocity};

use crate::race::{Race, Row, sum_in_order};
use crate::worlds;

type Columns<'a> = (&'a mut [Position], &'a mut [Velocity], &'a mut [Health], &'a mut [Team]);

#[derive(Default)]
struct Kept(Vec<Position>, Vec<Velocity>, Vec<Health>, Vec<Team>);

impl Kept {
    fn capture(&mut self, columns: Columns<'_>) {
        <[_]>::clone_into(columns.0, &mut self.0);
        <[_]>::clone_into(columns.1, &mut self.1);
        <[_]>::clone_into(columns.2, &mut self.2);
        <[_]>::clone_into(columns.3, &mut self.3);
    }

    fn restore(&self, columns: Columns<'_>) {
        columns.0.copy_from_slice(&self.0);
        columns.1.copy_from_slice(&self.1);
        columns.2.copy_from_slice(&self.2);
        columns.3.copy_from_slice(&self.3);
    }
}

fn add_hecs(race: &mut Race<'_>, n: usize) {
    fn with_columns(world: &hecs::World, visit: impl FnOnce(Columns<'_>)) {
        let table = world.archetypes().find(|table| table.has::<Health>()).unwrap();
        visit((
            &mut table.get::<&mut Position>().unwrap(),
            &mut table.get::<&mut Velocity>().unwrap(),
            &mut table.get::<&mut Health>().unwrap(),
            &mut table.get::<&mut Team>().unwrap(),
        ));
    }
    let (world, handles) = worlds::hecs(n);
    let mut kept = Kept::default();
    let step = move |world: &mut hecs::World| {
        with_columns(world, |columns| kept.capture(columns));
        world.get::<&mut Health>(handles[0]).unwrap().0 += 1;
        with_columns(world, |columns| kept.restore(columns));
    };
    race.add("hecs", world, step, |world| {
        sum_in_order(world.query_mut::<&Health>().into_iter().map(|health| health.0))
    });
}

fn add_bevy(race: &mut Race<'_>, n: usize) {
    let (mut world, handles) = worlds::bevy(n);
    let mut query = world.query::<(&mut Position, &mut Velocity, &mut Health, &mut Team)>();
    let mut with_columns = move |world: &mut BevyWorld, visit: &mut dyn FnMut(Columns<'_>)| {
        let (mut positions, mut velocities, mut healths, mut teams) =
            query.contiguous_iter_mut(world).unwrap().next().unwrap();
        visit((
            positions.bypass_change_detection(),
            velocities.bypass_change_detection(),
            healths.bypass_change_detection(),
            teams.bypass_change_detection(),
        ));
    };
    let mut kept = Kept::default();
    let step = move |world: &mut BevyWorld| {
        with_columns(world, &mut |columns| kept.capture(columns));
        world.get_mut::<Health>(handles[0]).unwrap().0 += 1;
        with_columns(world, &mut |columns| kept.restore(columns));
    };
    race.add("bevy", world, step, |world| {
        sum_in_order(world.query::<&Health>().iter(world).map(|health| health.0))
    });
}

pub fn run(n: usize) -> Row {
    let mut race = Race::default();
    let (engine, handles) =
        bodies::engine_within(&bodies::game(n), n, Limits::default().threads(1).checkpoints(1));
    let healths = |engine: &mut precast::Engine| {
        sum_in_order(engine.world().entities().read::<&Health>().into_iter().map(|health| health.0))
    };
    race.add(
        "precast",
        engine,
        move |engine| bodies::capture_and_restore(engine, handles[0]),
        healths,
    );
    add_hecs(&mut race, n);
    add_bevy(&mut race, n);
    race.run("checkpoint", n, n, 10, 31)
}
