//! What a frame does for entities that have not changed, by counting.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bevy_app::Update;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use precast::With as Having;
use precast_bevy::PrecastAppExt;

use crate::game::{self, Dust, Health, Place, Speed, Tether};
use crate::harness::{Bar, Harness, Rope, plugin};

/// How many entities Bevy's change detection gave in the last frame.
#[derive(Resource, Default)]
struct Detected(usize);

type AnyChange = Or<(Changed<Bar>, Changed<Rope>, Changed<Transform>)>;

fn detect(changed: Query<(), AnyChange>, mut detected: ResMut<Detected>) {
    detected.0 = changed.iter().count();
}

struct Counted {
    test: Harness,
    /// Every row that the plugin visits has its `Bar` made, so this counts the visits.
    visits: Arc<AtomicUsize>,
}

impl Counted {
    /// This many rocks, a ship that moves, and dust that moves and is not mirrored.
    fn new(rocks: usize) -> Self {
        let visits = Arc::new(AtomicUsize::new(0));
        let counter = visits.clone();
        let mut test = Harness::bare(plugin(), Some(&game::pack(rocks)));
        test.app
            .mirror::<&Health, _>(move |health| {
                counter.fetch_add(1, Relaxed);
                Bar(health.0)
            })
            .mirror::<&Tether, _>(|tether| Rope(tether.to.get()))
            .mirror_transform::<Place, Having<Health>>(|at| Transform::from_xyz(at.0, 0.0, 0.0))
            .init_resource::<Detected>()
            .add_systems(Update, detect);
        test.wait(0.0, |test| test.heard().worlds == 1);
        assert_eq!(visits.load(Relaxed), rocks + 1);
        for _ in 0..1000 {
            test.edit(|world| world.commands.spawn(Dust(Place(0.0), Speed(1.0))));
        }
        test.frame(1.5);
        Self { test, visits }
    }

    /// The rows that a frame visits, and the entities that Bevy then takes as changed.
    fn frame(&mut self, ticks: f64) -> (usize, usize) {
        self.visits.store(0, Relaxed);
        self.test.frame(ticks);
        (self.visits.load(Relaxed), self.test.app.world().resource::<Detected>().0)
    }
}

#[test]
fn a_frame_costs_the_same_however_many_entities_rest() {
    for rocks in [100, 10_000] {
        let mut counted = Counted::new(rocks);
        assert_eq!([0.25, 1.0, 3.0].map(|ticks| counted.frame(ticks)), [(1, 1); 3]);

        // A write is marked for a piece of 128 bytes, so its neighbours are compared, and are left alone.
        let rock = counted.test.find("rock-1");
        counted.test.edit(|world| Ok(std::mem::replace(world.entities.get_mut(rock)?, Health(6))));
        assert_eq!(counted.frame(1.0), (1 + 32, 2));
        assert_eq!(counted.frame(1.0), (1, 1));

        let ship = counted.test.find("ship");
        counted.test.edit(|world| Ok(world.commands.despawn(ship)));
        assert_eq!([1.0, 0.25, 2.0].map(|ticks| counted.frame(ticks)), [(0, 0); 3]);
    }
}

#[test]
fn a_rollback_costs_only_what_it_undoes() {
    let mut counted = Counted::new(10_000);
    let before = counted.test.precast().capture().unwrap();
    counted.frame(3.0);
    counted.test.precast().roll_back(before).unwrap();
    assert_eq!(counted.frame(0.0), (1, 1));
}

#[test]
fn an_indexed_link_at_rest_costs_nothing() {
    let mut counted = Counted::new(0);
    counted.test.precast().set_paused(true);
    counted.frame(1.0);
    assert_eq!(counted.frame(1.0), (0, 0));
}

#[test]
fn writing_the_same_values_trips_no_change_detection() {
    let mut counted = Counted::new(100);
    counted.test.edit(|world| {
        world.entities.query::<&mut Health>().for_each(|health| health.0 = health.0.min(1000));
        Ok(())
    });
    assert_eq!(counted.frame(1.0), (101, 1));
}
