//! Bevy's ECS, with its own task pool and no change detection.

use bevy_ecs::batching::BatchingStrategy;
use bevy_ecs::entity::EntityIndex;
use bevy_ecs::prelude::*;
use bevy_ecs::query::ContiguousQueryData;

use super::grid::Grid;
use super::peer::{CHUNK, Columns, Library, NOBODY, Side, Target};
use super::rules::{Health, Mind, Place, Recruit, Unit, Velocity};
use crate::fairness::wide;

type Army = (
    &'static mut Place,
    &'static mut Unit,
    &'static mut Health,
    &'static mut Velocity,
    &'static mut Mind,
    &'static mut Target,
    Has<Side<1>>,
    Entity,
);

pub struct Bevy {
    world: World,
    armies: QueryState<Army>,
    places: QueryState<(&'static Place, Entity, Has<Side<1>>), With<Mind>>,
    scenery: QueryState<(&'static mut Place, &'static mut Health), Without<Mind>>,
}

impl Bevy {
    fn entity(&self, index: u32) -> Entity {
        self.world.entities().resolve_from_index(EntityIndex::from_raw_u32(index).unwrap())
    }
}

fn with_columns(
    mut army: <Army as ContiguousQueryData>::Contiguous<'_, '_>,
    visit: impl FnOnce(usize, Columns),
) {
    let columns = Columns {
        places: army.0.bypass_change_detection(),
        units: army.1.bypass_change_detection(),
        healths: army.2.bypass_change_detection(),
        velocities: army.3.bypass_change_detection(),
        minds: army.4.bypass_change_detection(),
        targets: army.5.bypass_change_detection(),
    };
    visit(army.6.into(), columns);
}

impl Library for Bevy {
    fn new(scenery: impl ExactSizeIterator<Item = (Place, Health)>) -> Self {
        let mut world = World::new();
        world.spawn_batch(scenery);
        Self {
            armies: world.query(),
            places: world.query_filtered(),
            scenery: world.query_filtered(),
            world,
        }
    }

    fn spawn<const SIDE: usize>(&mut self, recruits: impl Iterator<Item = Recruit>) {
        self.world.spawn_batch(recruits.map(|parts| (parts, NOBODY, Side::<SIDE>)));
        self.world.clear_trackers();
    }

    fn despawn(&mut self, index: u32) -> usize {
        let entity = self.world.entity_mut(self.entity(index));
        let side = entity.contains::<Side<1>>().into();
        entity.despawn();
        side
    }

    fn health(&mut self, index: u32) -> &mut Health {
        self.world.get_mut::<Health>(self.entity(index)).unwrap().into_inner()
    }

    fn index(&mut self, grids: &mut [Grid; 2]) {
        let mut armies = Vec::from_iter(self.places.contiguous_iter(&self.world).unwrap());
        armies.sort_by_key(|&(.., side)| side);
        bevy_tasks::ComputeTaskPool::get().scope(|scope| {
            for (grid, (places, entities, _)) in grids.iter_mut().zip(armies) {
                scope.spawn(async move {
                    wide(
                        #[inline(always)]
                        || grid.fill(places, entities.iter().map(|it| it.index_u32())),
                    );
                });
            }
        });
    }

    fn each_chunk(&mut self, visit: impl Fn(usize, Columns) + Send + Sync + Clone) {
        let mut armies = self.armies.query_mut(&mut self.world);
        let chunks = armies.contiguous_par_iter_mut().unwrap();
        chunks
            .batching_strategy(BatchingStrategy::fixed(2 * CHUNK))
            .for_each(|army| with_columns(army, &visit));
    }

    fn each_army(&mut self, entities: &mut [Vec<u32>; 2], mut visit: impl FnMut(usize, Columns)) {
        for army in self.armies.contiguous_iter_mut(&mut self.world).unwrap() {
            let entities = &mut entities[usize::from(army.6)];
            entities.clear();
            entities.extend(army.7.iter().map(|it| it.index_u32()));
            with_columns(army, &mut visit);
        }
    }

    fn scenery(&mut self, visit: impl FnOnce(&mut [Place], &mut [Health])) {
        let mut tables = self.scenery.contiguous_iter_mut(&mut self.world).unwrap();
        let (mut places, mut healths) = tables.next().unwrap();
        visit(places.bypass_change_detection(), healths.bypass_change_detection());
    }
}
