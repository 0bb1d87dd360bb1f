//! Tests that need to reach inside a store.

use std::sync::Arc;

use precast_derive::{Component, Kind};

use super::capacities::Capacities;
use super::store::Store;
use crate::catalog::Catalog;
use crate::catalog::builder::{LevelBuilder, PackBuilder};
use crate::determinism::parallel::Serial;
use crate::memory::budget::{Budget, finish};
use crate::model::Model;
use crate::pack::Archive;
use crate::schema::plain::{Declarations, Entity, LevelId};

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Mark(u32);

#[derive(Clone, Copy, Kind)]
struct Thing(Mark);

fn empty_store(capacity: usize) -> (Store, Catalog) {
    let mut declarations = Declarations::new("test");
    declarations.kind::<Thing>();
    let model = Arc::new(Model::declared(declarations).unwrap());
    let mut pack = PackBuilder::new("test", model.clone());
    pack.add_level(LevelBuilder::new("a"));
    let archive = Archive::open(Box::new(pack.finish().unwrap())).unwrap();
    let catalog = Catalog::mount(archive, model).unwrap();
    let capacities = Capacities { rows: &|_, _| capacity, ..Capacities::EXACT };
    (
        finish(Store::from_level(
            catalog.verified_level(LevelId(0)).unwrap(),
            &capacities,
            &mut Budget::unlimited(),
        ))
        .unwrap(),
        catalog,
    )
}

fn spawn(store: &mut Store, catalog: &Catalog, mark: u32) -> Option<Entity> {
    let spawned = store.split(catalog, &Serial).1.spawn(Thing(Mark(mark))).ok();
    store.commit(&Serial);
    spawned
}

#[test]
fn an_exhausted_slot_retires_instead_of_wrapping() {
    let (mut store, catalog) = empty_store(3);
    let [first, second, third] = [1, 2, 3].map(|mark| spawn(&mut store, &catalog, mark).unwrap());
    store.registry.slots.at_mut(second.index()).generation = u32::MAX;
    let oldest = Entity { generation: u32::MAX, ..second };
    for entity in [oldest, third] {
        assert!(store.split(&catalog, &Serial).1.despawn(entity));
    }
    store.commit(&Serial);

    let reused = spawn(&mut store, &catalog, 4).unwrap();
    assert_eq!(reused.index(), third.index());
    assert_eq!(spawn(&mut store, &catalog, 5), None);
    let (entities, mut commands) = store.split(&catalog, &Serial);
    assert!(!entities.contains(oldest) && !entities.contains(second) && !commands.despawn(oldest));
    assert_eq!([first, reused].map(|entity| entities.get::<Mark>(entity).unwrap().0), [1, 4]);
}
