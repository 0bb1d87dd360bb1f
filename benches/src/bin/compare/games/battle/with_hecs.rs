//! hecs, with rayon.

use hecs::{Archetype, Entity, World};
use rayon::prelude::*;

use super::grid::Grid;
use super::peer::{CHUNK, Columns, Library, NOBODY, Side, Target};
use super::rules::{Health, Mind, Place, Recruit, Unit, Velocity};
use crate::fairness::wide;

pub struct Hecs(World);

impl Hecs {
    fn armies(&self) -> [&Archetype; 2] {
        let tests: [fn(&&Archetype) -> bool; 2] =
            [|it| it.has::<Side<0>>(), |it| it.has::<Side<1>>()];
        tests.map(|is_army| self.0.archetypes().find(is_army).unwrap())
    }

    #[allow(unsafe_code)]
    fn entity(&self, index: u32) -> Entity {
        // SAFETY: the battle asks only for living entities.
        unsafe { self.0.find_entity_from_id(index) }
    }
}

fn with_columns(army: &Archetype, visit: impl FnOnce(Columns)) {
    visit(Columns {
        places: &mut army.get::<&mut Place>().unwrap(),
        units: &mut army.get::<&mut Unit>().unwrap(),
        healths: &mut army.get::<&mut Health>().unwrap(),
        velocities: &mut army.get::<&mut Velocity>().unwrap(),
        minds: &mut army.get::<&mut Mind>().unwrap(),
        targets: &mut army.get::<&mut Target>().unwrap(),
    });
}

impl Library for Hecs {
    fn new(scenery: impl ExactSizeIterator<Item = (Place, Health)>) -> Self {
        let mut world = World::new();
        world.spawn_batch(scenery);
        Self(world)
    }

    fn spawn<const SIDE: usize>(&mut self, recruits: impl Iterator<Item = Recruit>) {
        self.0.spawn_batch(recruits.map(|it| (it.0, it.1, it.2, it.3, it.4, NOBODY, Side::<SIDE>)));
    }

    fn despawn(&mut self, index: u32) -> usize {
        let entity = self.entity(index);
        let side = self.0.satisfies::<&Side<1>>(entity).into();
        self.0.despawn(entity).unwrap();
        side
    }

    fn health(&mut self, index: u32) -> &mut Health {
        self.0.query_one_mut::<&mut Health>(self.entity(index)).unwrap()
    }

    fn index(&mut self, grids: &mut [Grid; 2]) {
        let [first, second] = self.armies().map(|it| (it.get::<&Place>().unwrap(), it.ids()));
        let armies = [(&*first.0, first.1), (&*second.0, second.1)];
        grids.par_iter_mut().zip(armies).for_each(|(grid, (places, ids))| {
            wide(
                #[inline(always)]
                || grid.fill(places, ids.iter().copied()),
            );
        });
    }

    fn each_chunk(&mut self, visit: impl Fn(usize, Columns) + Send + Sync + Clone) {
        let each = |side, army: Columns| {
            let chunks = (
                army.places.par_chunks_mut(CHUNK),
                army.units.par_chunks_mut(CHUNK),
                army.healths.par_chunks_mut(CHUNK),
                army.velocities.par_chunks_mut(CHUNK),
                army.minds.par_chunks_mut(CHUNK),
                army.targets.par_chunks_mut(CHUNK),
            );
            chunks.into_par_iter().for_each(
                |(places, units, healths, velocities, minds, targets)| {
                    visit(side, Columns { places, units, healths, velocities, minds, targets });
                },
            );
        };
        let [first, second] = self.armies();
        with_columns(first, |first| {
            with_columns(second, |second| _ = rayon::join(|| each(0, first), || each(1, second)));
        });
    }

    fn each_army(&mut self, entities: &mut [Vec<u32>; 2], mut visit: impl FnMut(usize, Columns)) {
        for (side, army) in self.armies().into_iter().enumerate() {
            army.ids().clone_into(&mut entities[side]);
            with_columns(army, |columns| visit(side, columns));
        }
    }

    fn scenery(&mut self, visit: impl FnOnce(&mut [Place], &mut [Health])) {
        let table = self.0.archetypes().find(|it| it.has::<Health>() && !it.has::<Mind>()).unwrap();
        visit(&mut table.get::<&mut Place>().unwrap(), &mut table.get::<&mut Health>().unwrap());
    }
}
