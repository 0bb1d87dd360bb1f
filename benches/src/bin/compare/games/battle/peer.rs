//! The battle in another library, as fast as it goes: on columns, with a tuned grid, and with no reverse links to keep.
//!
//! A checkpoint copies every column whole. Each army keeps its size, so a restore copies them back and then maps the
//! targets to the entities that now have those rows. That is far less than bevy_ggrs does, with a map for each component.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::grid::{Grid, Sides};
use super::rules::{self, ARMY, Health, Mind, Place, Recruit, SCENERY, Unit, Velocity};
use crate::fairness::wide;

/// The index of an entity, or `NOBODY`.
#[derive(Clone, Copy, bevy_ecs::component::Component)]
pub struct Target(u32);

pub const NOBODY: Target = Target(MOST_ENTITIES as u32);
const MOST_ENTITIES: usize = 2 * SCENERY;
/// The rows that one job has.
pub const CHUNK: usize = 1024;

/// Marks the units of a side.
#[derive(Clone, Copy, bevy_ecs::component::Component)]
pub struct Side<const SIDE: usize>;

/// Some rows of one army.
pub struct Columns<'a> {
    pub places: &'a mut [Place],
    pub units: &'a mut [Unit],
    pub healths: &'a mut [Health],
    pub velocities: &'a mut [Velocity],
    pub minds: &'a mut [Mind],
    pub targets: &'a mut [Target],
}

/// What the battle needs of a library. An entity is known by its index.
pub trait Library {
    fn new(scenery: impl ExactSizeIterator<Item = (Place, Health)>) -> Self;
    fn spawn<const SIDE: usize>(&mut self, recruits: impl Iterator<Item = Recruit>);
    /// Returns the side that the unit was on.
    fn despawn(&mut self, entity: u32) -> usize;
    fn health(&mut self, entity: u32) -> &mut Health;
    /// Fills both grids at once.
    fn index(&mut self, grids: &mut [Grid; 2]);
    /// Visits both armies in chunks, on every thread.
    fn each_chunk(&mut self, visit: impl Fn(usize, Columns) + Send + Sync + Clone);
    /// Visits each army whole. It also puts the army's entities in `entities`.
    fn each_army(&mut self, entities: &mut [Vec<u32>; 2], visit: impl FnMut(usize, Columns));
    fn scenery(&mut self, visit: impl FnOnce(&mut [Place], &mut [Health]));
}

type Army = (Vec<Place>, Vec<Unit>, Vec<Health>, Vec<Velocity>, Vec<Mind>, Vec<Target>);

#[derive(Default)]
struct Checkpoint {
    now: u32,
    entities: [Vec<u32>; 2],
    armies: [Army; 2],
    scenery: (Vec<Place>, Vec<Health>),
}

pub struct Peer<L> {
    world: L,
    now: u32,
    grids: [Grid; 2],
    hits: Mutex<Vec<(u32, i32)>>,
    dead: Vec<u32>,
    is_dead: Vec<bool>,
    /// Oldest first.
    ring: VecDeque<Checkpoint>,
    entities: [Vec<u32>; 2],
    renamed: Vec<u32>,
}

impl<L: Library> Peer<L> {
    pub fn new(rollback: usize) -> Self {
        let mut world = L::new(rules::scenery());
        world.spawn::<0>(rules::recruits(0, 0, ARMY));
        world.spawn::<1>(rules::recruits(1, 0, ARMY));
        let checkpoints = if rollback > 0 { rollback + 1 } else { 0 };
        Self {
            world,
            now: 0,
            grids: Default::default(),
            hits: Mutex::default(),
            dead: Vec::new(),
            is_dead: vec![false; MOST_ENTITIES + 1],
            ring: (0..checkpoints).map(|_| Checkpoint::default()).collect(),
            entities: Default::default(),
            renamed: vec![NOBODY.0; MOST_ENTITIES + 1],
        }
    }

    pub fn tick(&mut self) {
        self.world.index(&mut self.grids);
        self.think();
        for (target, damage) in self.hits.get_mut().unwrap().drain(..) {
            if rules::wound(self.world.health(target), damage) {
                self.dead.push(target);
                self.is_dead[target as usize] = true;
            }
        }
        self.walk();
        let mut counts = [0; 2];
        for entity in self.dead.drain(..) {
            counts[self.world.despawn(entity)] += 1;
            self.is_dead[entity as usize] = false;
        }
        self.world.spawn::<0>(rules::recruits(0, self.now, counts[0]));
        self.world.spawn::<1>(rules::recruits(1, self.now, counts[1]));
        self.now += 1;
        self.capture();
    }

    fn think(&mut self) {
        let (now, grids, hits) = (self.now, &self.grids, &self.hits);
        self.world.each_chunk(|side, Columns { places, units, velocities, minds, targets, .. }| {
            let sides = Sides { friends: &grids[side], foes: &grids[1 - side] };
            let mut own = Vec::with_capacity(minds.len() / 8);
            wide(
                #[inline(always)]
                || {
                    for (row, mind) in minds.iter_mut().enumerate() {
                        if mind.is_due(now)
                            && let body = (&places[row], &units[row], &mut velocities[row])
                            && let Some((foe, damage)) = mind.think(now, body, &sides)
                        {
                            targets[row] = Target(foe);
                            own.push((foe, damage));
                        }
                    }
                },
            );
            hits.lock().unwrap().extend(own);
        });
    }

    /// Moves each unit, and wakes those whose targets have died.
    fn walk(&mut self) {
        let (now, is_dead) = (self.now, &self.is_dead);
        self.world.each_chunk(|_, Columns { places, velocities, minds, targets, .. }| {
            wide(
                #[inline(always)]
                || places.iter_mut().zip(&*velocities).for_each(|(at, by)| rules::walk(at, by)),
            );
            for (target, mind) in targets.iter_mut().zip(minds) {
                if is_dead[target.0 as usize] {
                    *target = NOBODY;
                    mind.wake(now);
                }
            }
        });
    }

    fn capture(&mut self) {
        let Some(mut kept) = self.ring.pop_front() else { return };
        kept.now = self.now;
        self.world.each_army(&mut kept.entities, |side, live| {
            let army = &mut kept.armies[side];
            <[_]>::clone_into(live.places, &mut army.0);
            <[_]>::clone_into(live.units, &mut army.1);
            <[_]>::clone_into(live.healths, &mut army.2);
            <[_]>::clone_into(live.velocities, &mut army.3);
            <[_]>::clone_into(live.minds, &mut army.4);
            <[_]>::clone_into(live.targets, &mut army.5);
        });
        self.world.scenery(|places, healths| {
            <[_]>::clone_into(places, &mut kept.scenery.0);
            <[_]>::clone_into(healths, &mut kept.scenery.1);
        });
        self.ring.push_back(kept);
    }

    /// Goes back to the oldest checkpoint, which becomes the newest.
    fn roll_back(&mut self) {
        let Some(kept) = self.ring.pop_front() else { return };
        self.now = kept.now;
        self.world.each_army(&mut self.entities, |_, _| {});
        for (&old, &new) in kept.entities.iter().flatten().zip(self.entities.iter().flatten()) {
            self.renamed[old as usize] = new;
        }
        self.world.each_army(&mut self.entities, |side, live| {
            let army = &kept.armies[side];
            live.places.copy_from_slice(&army.0);
            live.units.copy_from_slice(&army.1);
            live.healths.copy_from_slice(&army.2);
            live.velocities.copy_from_slice(&army.3);
            live.minds.copy_from_slice(&army.4);
            for (target, old) in live.targets.iter_mut().zip(&army.5) {
                target.0 = self.renamed[old.0 as usize];
            }
        });
        self.world.scenery(|places, healths| {
            places.copy_from_slice(&kept.scenery.0);
            healths.copy_from_slice(&kept.scenery.1);
        });
        self.ring.push_back(kept);
    }

    pub fn frame(&mut self) {
        self.roll_back();
        (0..self.ring.len().max(1)).for_each(|_| self.tick());
    }

    pub fn digest(&mut self) -> u64 {
        let mut sum = 0;
        let mut add = |places: &mut [Place], healths: &mut [Health]| {
            sum += places.iter().zip(&*healths).map(rules::digest).sum::<u64>();
        };
        self.world.each_army(&mut self.entities, |_, live| add(live.places, live.healths));
        self.world.scenery(add);
        sum
    }
}
