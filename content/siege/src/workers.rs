//! Workers dig, chop, carry, build and repair.

use precast::prelude::*;

use crate::balance::{Breed, Goods};
use crate::buildings::{self, Stock};
use crate::combat::Hit;
use crate::map::{Ground, Map, Occupant};
use crate::movement::steer;
use crate::orders::{Task, Tasks, Verb};
use crate::parts::*;
use crate::route::{self, Blocked};
use crate::soldiers::ARRIVED;

/// The most goods that a worker carries.
const ARMFUL: u32 = 10;
/// The side of the square in which a worker looks for the next tree or rock.
const SEARCH: u8 = 13;
/// How far a worker looks for the next blueprint.
const SITE_RANGE: f32 = 16.0;

/// What a worker's task calls for now.
enum Next {
    Walk(Vec2),
    Stay,
    Done,
}

/// A copy of one worker's state. It needs the whole `Tick`, so it cannot work inside a query.
struct Hand<'a> {
    at: Vec2,
    breed: &'a Breed,
    mind: Mind,
    job: Entity,
    load: Load,
    map: Map,
}

pub fn think(t: &mut Tick) -> Result<(), Fault> {
    let workers = t.entities.query::<(Entity, &mut Mind, With<Load>)>();
    let due = t.scratch.slice::<Entity>(workers.count())?;
    let now = t.number as u32;
    let thinking =
        workers.into_iter().filter_map(|(own, mind, ())| mind.thinks(own, now).then_some(own));
    let count = due.iter_mut().zip(thinking).map(|(slot, own)| *slot = own).count();
    due[..count].iter().try_for_each(|&own| work(t, own))
}

fn work(t: &mut Tick, own: Entity) -> Result<(), Fault> {
    let (map, catalog) = (Map::of(t.level), t.catalog);
    let (place, unit, &mind, job, &load, tasks) =
        t.entities.fetch::<(&Place, &Unit, &Mind, &Target, &Load, Items<Tasks>)>(own)?;
    let mut hand =
        Hand { at: place.position, breed: &catalog[unit.breed], mind, job: job.0, load, map };
    let is_last = tasks.len() <= 1;
    // A worker with nothing to do looks for blueprints.
    let mut task = tasks.first().copied().unwrap_or(Task::new(Verb::Build, hand.at));
    let next = match task.verb {
        Verb::Move | Verb::Attack if task.at.distance(hand.at) < ARRIVED => Next::Done,
        Verb::Move | Verb::Attack => Next::Walk(task.at),
        Verb::Dig | Verb::Chop => hand.gather(t, &mut task, is_last)?,
        Verb::Build => hand.build(t, &mut task)?,
    };

    let defenders = t.near::<Defenders>();
    type State<'a> = (
        &'a mut Mind,
        &'a mut Target,
        &'a mut Load,
        &'a mut Velocity,
        ItemsMut<Tasks>,
        ItemsMut<Route>,
    );
    let (mind, job, load, velocity, mut tasks, mut route) = t.entities.fetch::<State>(own)?;
    (*mind, job.0, *load) = (hand.mind, hand.job, hand.load);
    tasks.iter_mut().take(1).for_each(|first| *first = task);
    let mut way = Vec2::ZERO;
    match next {
        Next::Walk(goal) => match route::follow(&mut route, hand.at, goal, map, t.buffers.get()) {
            Some(open) => way = open,
            None => t.events.emit(Blocked { unit: own, goal })?,
        },
        Next::Stay => route.clear(),
        Next::Done => {
            job.0 = Entity::NONE;
            route.clear();
            (!tasks.is_empty()).then(|| tasks.remove(0));
        }
    }
    *velocity = steer(own, hand.at, way, hand.breed.speed, defenders);
    Ok(())
}

impl Hand<'_> {
    fn is_beside(&self, center: Vec2, size: u8) -> bool {
        (center - self.at).abs().max_element() <= f32::from(size) / 2.0 + 1.0
    }

    fn swings(&mut self, t: &Tick) -> bool {
        self.mind.acts(t.number as u32, ticks(self.breed.weapon.reload, t.dt))
    }

    /// Goes to the nearest store. There it leaves what it has gathered, and takes these `materials`.
    fn visit_store(&mut self, t: &mut Tick, materials: u32) -> Next {
        let Some(store) = t.near::<Stores>().nearest(self.at, f32::INFINITY, |_| true) else {
            return Next::Done;
        };
        if !self.is_beside(self.at + store.offset, 3) {
            return Next::Walk(self.at + store.offset);
        }
        t.resources.get_mut::<Stock>().0.add(self.load.gathered);
        self.load = Load { gathered: Goods::default(), materials };
        Next::Stay
    }

    /// Works at a tree or a rock. The task that `is_last` goes on to the next, and any other ends with an armful.
    fn gather(&mut self, t: &mut Tick, task: &mut Task, is_last: bool) -> Result<Next, Fault> {
        if self.load.gathered.total() >= ARMFUL {
            let next = self.visit_store(t, 0);
            return Ok(if is_last || matches!(next, Next::Walk(_)) { next } else { Next::Done });
        }
        let deposit = Deposit { is_wood: task.verb == Verb::Chop };
        if t.entities.get::<Deposit>(self.job) != Ok(&deposit) {
            self.job = self.find_deposit(t, task.at, deposit).unwrap_or(Entity::NONE);
        }
        let Ok(place) = t.entities.get::<Place>(self.job) else { return Ok(Next::Done) };
        task.at = place.position;
        if !self.is_beside(task.at, 1) {
            return Ok(Next::Walk(task.at));
        }
        if self.swings(t) {
            t.events.emit(Hit {
                target: self.job,
                damage: self.breed.weapon.damage,
                ignites: false,
            })?;
            self.load
                .gathered
                .add(Goods { wood: deposit.is_wood.into(), stone: (!deposit.is_wood).into() });
        }
        Ok(Next::Stay)
    }

    /// The best tree or rock near a place: one that is near, has an open side, and has few workers.
    fn find_deposit(&self, t: &Tick, near: Vec2, wanted: Deposit) -> Option<Entity> {
        let (map, ground, occupants) =
            (self.map, t.buffers.get::<Ground>(), t.buffers.get::<Occupant>());
        let is_open = |cell: usize| {
            [cell - 1, cell + 1, cell - map.width, cell + map.width]
                .iter()
                .any(|&side| !ground[side].is_solid)
        };
        let cells = map.square(near, SEARCH).filter(|&cell| ground[cell].is_solid && is_open(cell));
        let cells =
            cells.filter(|&cell| t.entities.get::<Deposit>(occupants[cell].0) == Ok(&wanted));
        let cost = |&cell: &usize| {
            let (center, workers) =
                (map.center(cell), t.links.to::<Target>(occupants[cell].0).len());
            (20.0 * center.distance(near) + 10.0 * center.distance(self.at)) as usize + 30 * workers
        };
        cells.min_by_key(cost).map(|cell| occupants[cell].0)
    }

    fn build(&mut self, t: &mut Tick, task: &mut Task) -> Result<Next, Fault> {
        if !needs_work(t, self.job) {
            let there = t.buffers.get::<Occupant>()[self.map.cell(task.at)].0;
            let nearest = |most: usize| {
                let has_few_workers = |site| t.links.to::<Target>(site).len() < most;
                t.near::<Blueprints>()
                    .nearest(task.at, SITE_RANGE, has_few_workers)
                    .map(|site| site.entity)
            };
            let damaged =
                Some(there).filter(|&it| needs_work(t, it) && t.entities.get::<Site>(it).is_err());
            let Some(job) = damaged.or_else(|| nearest(1)).or_else(|| nearest(4)) else {
                return Ok(Next::Done);
            };
            self.job = job;
        }
        let (&place, site, building) =
            t.entities.fetch::<(&Place, Option<&Site>, Option<&Building>)>(self.job)?;
        let is_site = site.is_some();
        let Some(design) = site.map(|it| it.design).or(building.map(|it| it.design)) else {
            return Ok(Next::Done);
        };
        task.at = place.position;
        if is_site && self.load.materials == 0 {
            return Ok(self.visit_store(t, ARMFUL));
        } else if !self.is_beside(task.at, t.catalog[design].size) {
            return Ok(Next::Walk(task.at));
        } else if !self.swings(t) {
            return Ok(Next::Stay);
        }
        if let Ok(site) = t.entities.get_mut::<Site>(self.job) {
            let given = site.missing.min(self.load.materials);
            site.missing -= given;
            self.load.materials -= given;
            if site.missing == 0 {
                // With no room for the building, the blueprint waits.
                _ = buildings::raise(&mut t.commands, t.catalog, Some(self.job), task.at, design);
            }
        } else {
            let health = t.entities.get_mut::<Health>(self.job)?;
            health.0 = t.catalog[design].health.min(health.0 + self.breed.weapon.damage);
        }
        Ok(Next::Stay)
    }
}

/// Whether an entity is a blueprint, or a building that is damaged.
fn needs_work(t: &Tick, entity: Entity) -> bool {
    let health = t.entities.get::<Health>(entity);
    let is_damaged =
        |building: &Building| health.is_ok_and(|it| it.0 < t.catalog[building.design].health);
    t.entities.get::<Site>(entity).is_ok()
        || t.entities.get::<Building>(entity).is_ok_and(is_damaged)
}
