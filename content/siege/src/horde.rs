//! The mode `horde`: a battle that plays itself, round a ring of walls, at a size that `battles.json` gives.

use precast::prelude::*;
use precast::{Commands, Edit, Level, Mode, Review, Rng};

use crate::balance::{Breed, Design, Goods, Role};
use crate::buildings::{self, Stock};
use crate::flow;
use crate::land;
use crate::map::{FOUNDATION, Ground, Map};
use crate::orders::{Plan, Task, Tasks, Verb};
use crate::parts::*;

/// The most units of each army that join in one tick.
const REINFORCEMENTS: usize = 48;
/// The cells of wall from one tower to the next, and to the next hall.
const TOWER_SPACING: usize = 12;
const HALL_SPACING: usize = 48;

/// Units that are kept up to strength.
#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Army {
    /// How many are alive at once.
    #[precast(range = 0..=50_000)]
    pub strength: u32,
    /// Each recruit is of one of these, so a breed that is listed twice is twice as common.
    #[precast(length = 1..=64)]
    pub breeds: List<Def<Breed>>,
}

/// The size of a battle.
#[derive(Clone, Copy, Definition)]
#[precast(rule = check_armies)]
#[repr(C)]
pub struct Battle {
    /// Its key.
    pub id: Text,
    /// The radius of the ring.
    #[precast(range = 16.0..=800.0, unit = "cells")]
    pub radius: f32,
    /// How many trees and rocks to scatter.
    #[precast(range = 0..=2_000_000)]
    pub scenery: u32,
    /// They start outside the ring.
    pub raiders: Army,
    /// They start inside it.
    pub soldiers: Army,
    /// They gather, and rebuild the ring.
    pub workers: Army,
    /// What the ring is made of.
    pub wall: Def<Design>,
    /// What stands along it.
    pub tower: Def<Design>,
    /// What stands behind it.
    pub hall: Def<Design>,
}

fn check_armies(battle: &Battle, review: &mut Review) {
    let catalog = review.catalog();
    for (field, army, role) in [
        ("raiders", battle.raiders, Role::Raider),
        ("soldiers", battle.soldiers, Role::Soldier),
        ("workers", battle.workers, Role::Worker),
    ] {
        if let Some(&breed) = catalog[army.breeds].iter().find(|&&it| catalog[it].role != role) {
            let name = &catalog[catalog[breed].id];
            review.refuse(field, format_args!("`{name}` is in an army of another role"));
        }
    }
}

/// Says which battle a level has.
#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Campaign {
    battle: Def<Battle>,
}

/// The object of a level that stands in the middle of the ring.
#[derive(Clone, Copy, Kind)]
pub(crate) struct Camp(Place, Campaign);

pub(crate) fn mode() -> Mode {
    Mode::new("horde")
        .populate(land::prepare)
        .populate(fortify)
        .populate(scatter)
        .populate(land::populate)
        .populate(flow::solve)
        .populate(deploy)
        .system(reinforce)
        .system(command)
        .system(rebuild)
        .every(8, 5)
}

pub(crate) fn check_camp(level: Level, review: &mut Review) {
    let camps = level.each::<Campaign>().count();
    if level.mode() == Some("horde") && camps != 1 {
        review
            .refuse("entities", format_args!("a horde has exactly one camp, and this has {camps}"));
    }
}

/// One of the numbers of the level's battle, or 0 if it has none.
pub(crate) fn size(level: Level, of: fn(&Battle) -> u32) -> usize {
    level.each::<Campaign>().map(|(_, it)| of(&level.catalog()[it.battle]) as usize).sum()
}

/// The middle of the ring, and the battle.
fn camp(entities: &precast::Entities, catalog: &Catalog) -> Result<(Vec2, Battle), Fault> {
    let first = entities.read::<(&Place, &Campaign)>().into_iter().next();
    first
        .map(|(place, it)| (place.position, catalog[it.battle]))
        .ok_or(Fault::Game("the level has no camp"))
}

impl Battle {
    /// How many stretches of wall the ring has. Each is a cell or two long.
    fn stretches(&self) -> usize {
        (4.0 * self.radius) as usize
    }

    fn way_to(&self, stretch: usize) -> Vec2 {
        Vec2::from_angle(std::f32::consts::TAU * stretch as f32 / self.stretches() as f32)
    }

    fn stretch(&self, center: Vec2, stretch: usize) -> Plan {
        let [from, to] = [stretch, stretch + 1].map(|it| center + self.way_to(it) * self.radius);
        Plan { design: self.wall, from, to }
    }
}

fn fortify(world: &mut Edit) -> Result<(), Fault> {
    let (map, catalog, (center, battle)) =
        (Map::of(world.level), world.catalog, camp(&world.entities, world.catalog)?);
    let behind = |spacing, depth: f32, design| {
        let stretches = (0..battle.stretches()).step_by(spacing);
        stretches.map(move |it| (design, center + battle.way_to(it) * (battle.radius - depth)))
    };
    let plans = (0..battle.stretches()).map(|stretch| battle.stretch(center, stretch));
    let walls = plans
        .flat_map(|plan| plan.places(map, catalog[plan.design].size))
        .map(|at| (battle.wall, at));
    for (design, at) in walls.chain(behind(TOWER_SPACING, 3.0, battle.tower)).chain(behind(
        HALL_SPACING,
        12.0,
        battle.hall,
    )) {
        let size = catalog[design].size;
        let position = map.snap(at, size);
        if buildings::has_room(world.buffers, map, position, size) {
            land::lay(FOUNDATION, map.square(position, size), &mut world.grids, world.buffers)?;
            buildings::raise(&mut world.commands, catalog, None, position, design)?;
        }
    }
    Ok(())
}

/// Paints woods and outcrops by random walks, and few of them where the armies meet.
fn scatter(world: &mut Edit) -> Result<(), Fault> {
    let (map, bounds, (center, battle)) =
        (Map::of(world.level), world.level.bounds(), camp(&world.entities, world.catalog)?);
    let rng = world.random.stream(LUCK);
    let mut left = (battle.scenery as usize).min(Map::cells(world.level) / 3);
    // A crowded map may have no room for them all.
    let mut walks = 0..left;
    while left > 0 && walks.next().is_some() {
        let mut at = bounds.min + Vec2::new(rng.f32(), rng.f32()) * (bounds.max - bounds.min);
        let is_at_front = (at.distance(center) - battle.radius).abs() < 30.0;
        let class = if rng.chance(0.7) { "tree" } else { "rock" };
        for _ in 0..if is_at_front { 8 } else { 300 } {
            at = map.clamp(at + rng.direction());
            let is_clear =
                at.distance(center) > 6.0 && (at.distance(center) - battle.radius).abs() > 2.0;
            if left > 0 && is_clear && world.buffers.get::<Ground>()[map.cell(at)].is_open() {
                land::lay(class, [map.cell(at)].into_iter(), &mut world.grids, world.buffers)?;
                left -= 1;
            }
        }
    }
    Ok(())
}

/// Where and what to recruit.
struct Recruiter<'a> {
    center: Vec2,
    battle: Battle,
    map: Map,
    ground: &'a [Ground],
    catalog: &'a Catalog,
}

impl Recruiter<'_> {
    /// Brings each army nearer to its strength, by the `most` units.
    fn recruit(
        &self,
        entities: &precast::Entities,
        commands: &mut Commands,
        rng: &mut Rng,
        most: usize,
    ) -> Result<(), Fault> {
        let Battle { raiders, soldiers, workers, radius, .. } = self.battle;
        // Each army is about as deep as it must be to stand at one to a cell.
        let depth = |army: Army| 2.0 + army.strength as f32 / (6.0 * radius);
        let armies = [
            (raiders, entities.read::<OfKind<Raider>>().count(), 3.0..3.0 + 1.5 * depth(raiders)),
            (soldiers, entities.read::<OfKind<Soldier>>().count(), -1.0 - depth(soldiers)..-1.0),
            (workers, entities.read::<OfKind<Worker>>().count(), -14.0..-10.0),
        ];
        for (army, living, offsets) in armies {
            for _ in 0..most.min((army.strength as usize).saturating_sub(living)) {
                let at = self.map.clamp(
                    self.center
                        + rng.direction() * (radius + rng.between(offsets.start, offsets.end)),
                );
                if let Some(&breed) = rng.pick(&self.catalog[army.breeds])
                    && !self.ground[self.map.cell(at)].is_solid
                {
                    spawn_unit(commands, self.catalog, breed, at, rng.below(PLAYERS as u32) as u8)?;
                }
            }
        }
        Ok(())
    }
}

fn deploy(world: &mut Edit) -> Result<(), Fault> {
    let (center, battle) = camp(&world.entities, world.catalog)?;
    let (map, ground) = (Map::of(world.level), world.buffers.get());
    let recruiter = Recruiter { center, battle, map, ground, catalog: world.catalog };
    recruiter.recruit(&world.entities, &mut world.commands, world.random.stream(LUCK), usize::MAX)
}

fn reinforce(t: &mut Tick) -> Result<(), Fault> {
    let (center, battle) = camp(&t.entities, t.catalog)?;
    let (map, ground) = (Map::of(t.level), t.buffers.get());
    let recruiter = Recruiter { center, battle, map, ground, catalog: t.catalog };
    recruiter.recruit(&t.entities, &mut t.commands, t.random.stream(LUCK), REINFORCEMENTS)
}

/// Plays for both players: it sends idle soldiers at the nearest raider, and idle workers to gather.
fn command(t: &mut Tick) -> Result<(), Fault> {
    let (raiders, now) = (t.near::<Raiders>(), t.number as usize);
    let units = t
        .entities
        .query::<(Entity, &Place, &Target, Option<&Load>, ItemsMut<Tasks>, With<Owner>)>();
    for (own, place, target, load, mut tasks, ()) in units {
        if (own.index() + now) % 128 != 0 || target.0 != Entity::NONE || !tasks.is_empty() {
            continue;
        }
        let at = place.position;
        if load.is_some() {
            _ = tasks.push(Task::new([Verb::Chop, Verb::Dig][(own.index() + now) / 128 % 2], at));
        } else if let Some(foe) = raiders.nearest(at, 40.0, |_| true) {
            _ = tasks.push(Task::new(Verb::Attack, at + foe.offset.clamp_length_max(3.0)));
        }
    }
    Ok(())
}

/// Goes round the ring, and plans a wall wherever there is a gap.
fn rebuild(t: &mut Tick) -> Result<(), Fault> {
    let (center, battle) = camp(&t.entities, t.catalog)?;
    t.resources.get_mut::<Stock>().0.add(Goods { wood: 1, stone: 1 });
    buildings::place_blueprints(
        t,
        battle.stretch(center, t.number as usize / 8 % battle.stretches()),
    );
    Ok(())
}
