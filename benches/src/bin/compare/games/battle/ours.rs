//! The battle in Precast, written as siege is.

use std::collections::VecDeque;

use precast::prelude::*;
use precast::{Checkpoint, Fetch, Near};

use super::rules::{self, ARMY, Health, Mind, Place, Surroundings, Unit, Velocity};
use crate::fairness::THREADS;

#[derive(Clone, Copy, Component)]
#[precast(runtime, indexed = 0, on_despawn = clear)]
#[repr(C)]
struct Target(Entity);

#[derive(Clone, Copy, Kind)]
struct Soldier(Place, Unit, Health, Velocity, Mind, Target);

#[derive(Clone, Copy, Kind)]
struct Raider(Place, Unit, Health, Velocity, Mind, Target);

#[derive(Clone, Copy, Kind)]
struct Scenery(Place, Health);

type Army<K> = (&'static Place, OfKind<K>);

#[derive(Clone, Copy)]
struct Hit(Entity, i32);

struct Sides<'a> {
    friends: Near<'a>,
    foes: Near<'a>,
}

impl Surroundings for Sides<'_> {
    type Handle = Entity;

    #[inline(always)]
    fn nearest_foe(&self, at: Vec2, range: f32) -> Option<(Entity, Vec2)> {
        self.foes.nearest(at, range, |_| true).map(|foe| (foe.entity, foe.offset))
    }

    #[inline(always)]
    fn each_friend(&self, at: Vec2, mut visit: impl FnMut(Vec2)) {
        self.friends.each_within(at, rules::ELBOW_ROOM, |friend| visit(friend.offset));
    }
}

fn think<Own: Kind, Foes: Fetch + 'static>(t: &mut Tick) -> Result<(), Fault> {
    let (now, sides) =
        (t.number as u32, Sides { friends: t.near::<Army<Own>>(), foes: t.near::<Foes>() });
    let units =
        t.entities.query::<((&Place, &Unit, &mut Velocity), &mut Mind, &mut Target, OfKind<Own>)>();
    units.par_for_each_with(
        &mut t.commands,
        &mut t.events,
        #[inline(always)]
        move |(body, mind, target, ()), later| {
            if mind.is_due(now)
                && let Some((foe, damage)) = mind.think(now, body, &sides)
            {
                target.0 = foe;
                later.emit(Hit(foe, damage));
            }
        },
    )
}

fn walk(t: &mut Tick) -> Result<(), Fault> {
    let units = t.entities.query::<(&mut Place, &Velocity)>();
    units.par_for_each(|(place, velocity)| rules::walk(place, velocity));
    Ok(())
}

fn wound(t: &mut Tick) -> Result<(), Fault> {
    let (now, mut dead) = (t.number as u32, [0; 2]);
    for &Hit(target, damage) in t.events.read::<Hit>() {
        if rules::wound(t.entities.get_mut(target)?, damage) {
            dead[usize::from(t.entities.fetch::<OfKind<Raider>>(target).is_ok())] += 1;
            t.commands.despawn(target);
            for attacker in t.links.to::<Target>(target) {
                t.entities.get_mut::<Mind>(attacker)?.wake(now);
            }
        }
    }
    recruit(&mut t.commands, now, dead)
}

fn recruit(commands: &mut precast::Commands, now: u32, counts: [usize; 2]) -> Result<(), Fault> {
    let [soldiers, raiders] = [0, 1].map(|side| rules::recruits(side, now, counts[side]));
    let nobody = Target(Entity::NONE);
    commands.spawn_batch(soldiers.map(|it| Soldier(it.0, it.1, it.2, it.3, it.4, nobody)))?;
    commands.spawn_batch(raiders.map(|it| Raider(it.0, it.1, it.2, it.3, it.4, nobody))).map(drop)
}

pub struct Battle {
    engine: Engine,
    rollback: usize,
    kept: VecDeque<Checkpoint>,
}

impl Battle {
    pub fn new(rollback: usize) -> Self {
        let game = Game::new("battle")
            .kind::<Soldier>(ARMY + 1000)
            .kind::<Raider>(ARMY + 1000)
            .kind::<Scenery>(rules::SCENERY)
            .neighbours::<Army<Soldier>, _>(|(place, ())| place.0)
            .neighbours::<Army<Raider>, _>(|(place, ())| place.0)
            .event::<Hit>(2 * ARMY)
            .populate(|world| {
                world.commands.spawn_batch(rules::scenery().map(|it| Scenery(it.0, it.1)))?;
                recruit(&mut world.commands, 0, [ARMY; 2])
            })
            .system(think::<Soldier, Army<Raider>>)
            .system(think::<Raider, Army<Soldier>>)
            .system(walk)
            .system(wound);
        let checkpoints = if rollback > 0 { rollback + 1 } else { 0 };
        let limits = Limits::default().threads(THREADS).checkpoints(checkpoints);
        Self {
            engine: precast_benches::empty_engine(&game, limits),
            rollback,
            kept: VecDeque::new(),
        }
    }

    pub fn tick(&mut self) {
        self.engine.step(&[]).unwrap();
        if self.rollback > 0 {
            self.kept.drain(..self.kept.len().saturating_sub(self.rollback));
            self.kept.push_back(self.engine.capture().unwrap());
        }
    }

    pub fn frame(&mut self) {
        if let Some(&oldest) = self.kept.front() {
            self.engine.roll_back(oldest).unwrap();
            self.kept.truncate(1);
        }
        (0..=self.rollback).for_each(|_| self.tick());
    }

    pub fn digest(&mut self) -> u64 {
        self.engine
            .world()
            .entities()
            .read::<(&Place, &Health)>()
            .into_iter()
            .map(rules::digest)
            .sum()
    }
}
