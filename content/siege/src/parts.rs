//! The components, and the kinds that are made of them.

use precast::Pad;
use precast::prelude::*;

use crate::balance::{Breed, Design, Goods, Role};

/// How many players a game can have.
pub const PLAYERS: usize = 2;
pub(crate) const LUCK: Stream = Stream::new("luck");

/// Where an entity is.
#[derive(Clone, Copy, Component)]
#[precast(transform)]
#[repr(C)]
pub struct Place {
    /// Its middle. A cell is one unit wide.
    pub position: Vec2,
}

/// Makes an entity one that walks.
#[derive(Clone, Copy, Component)]
#[repr(C)]
pub struct Unit {
    /// Its sort.
    pub breed: Def<Breed>,
}

/// Makes a unit a player's.
#[derive(Clone, Copy, Component)]
#[repr(C)]
pub struct Owner {
    /// Who commands it.
    #[precast(range = 0..=1, default = 0)]
    pub player: u8,
}

/// Makes an entity a finished building. The players share those.
#[derive(Clone, Copy, Component)]
#[repr(C)]
pub struct Building {
    /// Its sort.
    pub design: Def<Design>,
}

/// A building that has been paid for, and waits for its materials.
#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Site {
    /// What it will be.
    pub design: Def<Design>,
    /// How many goods have yet to come.
    pub missing: u32,
}

/// What is left before it dies or falls.
#[derive(Clone, Copy, Default, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Health(pub i32);

/// In cells a second.
#[derive(Clone, Copy, Default, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Velocity(pub Vec2);

/// When a unit or a building next acts.
#[derive(Clone, Copy, Default, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Mind {
    /// The tick in which it thinks again.
    pub thinks_at: u32,
    /// The tick from which it can attack, work or train again.
    pub ready_at: u32,
}

/// The ticks between thoughts. In between, a unit walks on as it was.
const THOUGHT: u32 = 8;

impl Mind {
    /// Whether it is time to think. If so, it sets the next time, which spreads entities evenly over the ticks.
    #[inline(always)]
    pub fn thinks(&mut self, own: Entity, now: u32) -> bool {
        let is_due = self.thinks_at <= now;
        if is_due {
            self.thinks_at = now + THOUGHT - (now + own.index() as u32) % THOUGHT;
        }
        is_due
    }

    /// Whether it can act. If so, it is then busy for these `ticks`.
    #[inline]
    pub fn acts(&mut self, now: u32, ticks: u32) -> bool {
        let is_ready = self.ready_at <= now;
        if is_ready {
            self.ready_at = now + ticks;
        }
        is_ready
    }
}

/// What a unit or a tower last attacked, or what a worker works on. It thinks again as soon as that dies.
#[derive(Clone, Copy, Default, Component)]
#[precast(runtime, indexed = 0, on_despawn = clear)]
#[repr(C)]
pub struct Target(pub Entity);

/// The corners that a unit has yet to turn, last to first.
#[derive(Clone, Copy, Component)]
#[precast(list)]
#[repr(C)]
pub struct Route(List<Vec2>);

/// What a worker carries.
#[derive(Clone, Copy, Default, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Load {
    /// On the way to a store.
    pub gathered: Goods,
    /// On the way to a site.
    pub materials: u32,
}

/// What a tree or a rock gives for each stroke of work.
#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Deposit {
    /// Wood burns, and stone does not.
    pub is_wood: bool,
}

/// An arrow's way.
#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Flight {
    /// Where it comes down.
    pub to: Vec2,
    /// The health that it takes.
    pub damage: i32,
    /// Whether it burns.
    pub ignites: bool,
    /// Whether a raider has loosed it.
    pub is_hostile: bool,
    pub(crate) _pad: Pad<2>,
}

/// Marks a unit or a tree that is on fire.
#[derive(Clone, Copy, Component)]
#[precast(runtime, sparse)]
#[repr(C)]
pub struct Burning;

/// A player's unit that gathers and builds.
#[derive(Clone, Copy, Kind)]
#[precast(recipe = ready_worker)]
pub struct Worker(Place, Unit, Owner, Health, Velocity, Mind, Target, Load);

/// A player's unit that fights.
#[derive(Clone, Copy, Kind)]
#[precast(recipe = ready_soldier)]
pub struct Soldier(Place, Unit, Owner, Health, Velocity, Mind, Target);

/// One of the horde.
#[derive(Clone, Copy, Kind)]
#[precast(recipe = ready_raider)]
pub struct Raider(Place, Unit, Health, Velocity, Mind, Target);

/// A missile of either side.
#[derive(Clone, Copy, Kind)]
pub struct Arrow(pub Place, pub Flight);

/// A building to be.
#[derive(Clone, Copy, Kind)]
pub struct Blueprint(pub Place, pub Site);

/// A building that only stands in the way. No loop writes to these, so they cost a checkpoint nothing.
#[derive(Clone, Copy, Kind)]
#[precast(recipe = ready_wall)]
pub struct Wall(pub Place, pub Building, pub Health);

/// A building that shoots.
#[derive(Clone, Copy, Kind)]
#[precast(recipe = ready_tower)]
pub struct Tower(pub Place, pub Building, pub Health, pub Mind, pub Target);

/// A building that stores goods and trains units.
#[derive(Clone, Copy, Kind)]
#[precast(recipe = ready_hall)]
pub struct Hall(pub Place, pub Building, pub Health, pub Mind);

/// A tree or a rock.
#[derive(Clone, Copy, Kind)]
pub struct Scenery(pub Place, pub Health, pub Deposit);

/// The players' units, as an index of neighbours.
pub type Defenders = (&'static Place, With<Owner>);
/// The horde, likewise.
pub type Raiders = (&'static Place, OfKind<Raider>);
/// Where goods are kept.
pub type Stores = (&'static Place, OfKind<Hall>);
/// Where materials are wanted.
pub type Blueprints = (&'static Place, With<Site>);

/// Spawns a unit of the kind that its breed's role calls for. Only a player's unit has use for `player`.
pub fn spawn_unit(
    commands: &mut precast::Commands,
    catalog: &Catalog,
    breed: Def<Breed>,
    position: Vec2,
    player: u8,
) -> Result<Entity, Fault> {
    let (place, unit, owner) = (Place { position }, Unit { breed }, Owner { player });
    let (health, velocity, mind, target) = Default::default();
    match catalog[breed].role {
        Role::Worker => {
            let load = Load::default();
            commands.spawn(Worker(place, unit, owner, health, velocity, mind, target, load))
        }
        Role::Soldier => {
            commands.spawn(Soldier(place, unit, owner, health, velocity, mind, target))
        }
        Role::Raider => commands.spawn(Raider(place, unit, health, velocity, mind, target)),
    }
}

fn ready_worker(
    Worker(_, unit, _, health, ..): &mut Worker,
    catalog: &Catalog,
) -> Result<(), Fault> {
    health.0 = catalog[unit.breed].health;
    Ok(())
}

fn ready_soldier(
    Soldier(_, unit, _, health, ..): &mut Soldier,
    catalog: &Catalog,
) -> Result<(), Fault> {
    health.0 = catalog[unit.breed].health;
    Ok(())
}

fn ready_raider(Raider(_, unit, health, ..): &mut Raider, catalog: &Catalog) -> Result<(), Fault> {
    health.0 = catalog[unit.breed].health;
    Ok(())
}

fn ready_wall(Wall(_, building, health): &mut Wall, catalog: &Catalog) -> Result<(), Fault> {
    health.0 = catalog[building.design].health;
    Ok(())
}

fn ready_tower(Tower(_, building, health, ..): &mut Tower, catalog: &Catalog) -> Result<(), Fault> {
    health.0 = catalog[building.design].health;
    Ok(())
}

fn ready_hall(Hall(_, building, health, _): &mut Hall, catalog: &Catalog) -> Result<(), Fault> {
    health.0 = catalog[building.design].health;
    Ok(())
}

/// A time in ticks.
#[inline]
pub fn ticks(seconds: f32, dt: f32) -> u32 {
    (seconds / dt + 0.5) as u32
}
