//! Tests that need to reach inside a store.

use std::sync::Arc;

use precast_derive::{Component, Kind};

use super::capacities::Capacities;
use super::hash::StateHasher;
use super::store::Store;
use crate::catalog::Catalog;
use crate::catalog::builder::{LevelBuilder, PackBuilder};
use crate::determinism::parallel::Serial;
use crate::memory::Snapshot;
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
    let capacities = Capacities { rows: &|_, _| capacity, checkpoints: 1, ..Capacities::EXACT };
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
#[allow(unsafe_code)]
fn a_checkpoint_and_the_hash_read_only_what_was_written() {
    let (mut store, catalog) = empty_store(2000);
    let things = Vec::from_iter((0..2000).map(|mark| spawn(&mut store, &catalog, mark).unwrap()));
    let hash = |store: &Store| {
        let mut hasher = StateHasher::new(catalog.model());
        store.hash_into(&mut hasher);
        hasher.finish()
    };
    let space = Snapshot::measure(|copier| store.checkpoint(copier));
    let mut snapshot = finish(Snapshot::new(space, &mut Budget::unlimited())).unwrap();
    snapshot.capture(|copier| store.checkpoint(copier));
    let before = hash(&store);

    // A write that the store does not know of shows whether the row is read.
    // SAFETY: nothing borrows the column, and any bytes are a mark.
    unsafe { store.registry.tables[0].columns[0].bytes.spare_rows(0..1).fill(0xff) };
    store.split(&catalog, &Serial).0.get_mut::<Mark>(things[1999]).unwrap().0 = 7;
    assert_ne!(hash(&store), before);
    snapshot.restore(|copier| store.checkpoint(copier));
    let marks = [0, 1999].map(|at| store.entities(&Serial).get::<Mark>(things[at]).unwrap().0);
    assert_eq!((marks, hash(&store)), ([u32::MAX, 1999], before));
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
