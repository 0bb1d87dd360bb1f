//! A game of lists, reverse links, changes of kind and reactions, which plays itself at random.
#![allow(missing_docs)]

use precast::prelude::*;
use precast::{Collider, Collision, Commands, Entities, LevelBuilder, Reactions, Rng};

pub const PORTERS: usize = 70;
pub const PLANS: usize = 12;
const DICE: Stream = Stream::new("dice");

#[derive(Clone, Copy, Definition)]
#[repr(C)]
pub struct Design {
    pub id: Text,
    pub walls: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(transform)]
#[repr(C)]
pub struct Place(pub Vec2);

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(inherits = design, follows)]
#[repr(C)]
pub struct Build {
    pub design: Def<Design>,
    pub walls: u32,
    #[precast(default = 2)]
    pub doors: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Health(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(indexed = to)]
#[repr(C)]
pub struct Heading {
    pub to: Maybe<Entity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(runtime, indexed = house, on_despawn = clear)]
#[repr(C)]
pub struct Home {
    pub rent: u32,
    pub house: Entity,
}

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(sparse, indexed = 0, on_despawn = despawn)]
#[repr(C)]
pub struct Owner(pub Entity);

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(sparse)]
#[repr(C)]
pub struct Burning(pub u32);

#[derive(Clone, Copy, Component)]
#[precast(list)]
#[repr(C)]
pub struct Route {
    pub stops: List<Vec2>,
}

#[derive(Clone, Copy, Component)]
#[precast(list)]
#[repr(C)]
pub struct Friends(pub List<Entity>);

#[derive(Clone, Copy, Debug, PartialEq, Kind)]
pub struct Plan(pub Place, pub Heading);

#[derive(Clone, Copy, Debug, PartialEq, Kind)]
#[precast(recipe = raise)]
pub struct House(pub Place, pub Build, pub Health);

#[derive(Clone, Copy, Debug, PartialEq, Kind)]
pub struct Porter(pub Place, pub Heading, pub Home, pub Health);

#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[repr(C)]
pub struct Knock(pub Entity);

/// What the reactions add up to.
#[derive(Clone, Copy, Debug, Default, Record)]
#[repr(C)]
pub struct Census {
    pub houses: u32,
    pub health: u32,
    pub gossip: u32,
}

fn raise(house: &mut House, _: &Catalog) -> Result<(), Fault> {
    house.2.0 = house.1.walls.wrapping_mul(10);
    Ok(())
}

pub fn plan_at(at: Vec2) -> Plan {
    Plan(Place(at), Heading { to: Maybe::NONE })
}

pub fn porter_at(at: Vec2) -> Porter {
    Porter(Place(at), Heading { to: Maybe::NONE }, Home { rent: 0, house: Entity::NONE }, Health(3))
}

/// One thing that a system or a host does to an entity. `other` may be dead.
#[derive(Clone, Copy, Debug)]
pub struct Deed {
    pub sort: Sort,
    pub entity: Entity,
    pub other: Entity,
    pub number: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    Spawn,
    Despawn,
    MorphToHouse,
    MorphToPorter,
    MorphToPlan,
    Head,
    Lodge,
    Own,
    Hurt,
    Burn,
    Quench,
    Extend,
    Shorten,
    Befriend,
}

impl Deed {
    pub fn random(rng: &mut Rng, mut pick: impl FnMut(&mut Rng) -> Entity) -> Self {
        use Sort::*;
        #[rustfmt::skip]
        const SORTS: [Sort; 22] = [
            Spawn, Spawn, Spawn, Despawn, Despawn, MorphToHouse, MorphToPorter, MorphToPorter, MorphToPlan, Head, Head,
            Lodge, Lodge, Own, Hurt, Hurt, Burn, Quench, Extend, Extend, Shorten, Befriend,
        ];
        let sort = SORTS[rng.below(SORTS.len() as u32) as usize];
        Self { sort, entity: pick(rng), other: pick(rng), number: rng.below(4) }
    }

    pub fn stops(self) -> &'static [Vec2] {
        &[Vec2::X, Vec2::NAN, Vec2::Y, Vec2::ONE, Vec2::ZERO, Vec2::X, Vec2::Y]
            [..1 + 2 * self.number as usize]
    }

    /// Returns what it has spawned. It fails if the entity lacks what it needs, or a pool is full.
    pub fn apply(
        self,
        entities: &mut Entities<'_>,
        commands: &mut Commands<'_>,
        catalog: &Catalog,
    ) -> Result<Option<Entity>, Fault> {
        let Self { sort, entity, other, number } = self;
        let at = Vec2::new(number as f32, (entity.index() % 9) as f32);
        match sort {
            Sort::Spawn => {
                let spawned = if number == 0 {
                    commands.spawn(plan_at(at))?
                } else {
                    commands.spawn(porter_at(at))?
                };
                _ = commands.items_mut::<Route>(spawned)?.extend_from_slice(self.stops());
                return Ok(Some(spawned));
            }
            Sort::Despawn => _ = commands.despawn(entity),
            Sort::MorphToHouse => {
                let design =
                    catalog.table::<Design>().iter().last().ok_or(Fault::Game("no design"))?.0;
                commands.morph(entity, House(Place(at), commands.inherit(design), Health(0)))?;
            }
            Sort::MorphToPorter => commands.morph(entity, porter_at(at))?,
            Sort::MorphToPlan => commands.morph(entity, plan_at(at))?,
            Sort::Head => entities.get_mut::<Heading>(entity)?.to = Maybe::some(other),
            Sort::Lodge => entities.get_mut::<Home>(entity)?.house = other,
            Sort::Own => commands.add(entity, Owner(other))?,
            Sort::Hurt => entities.get_mut::<Health>(entity)?.0 = number,
            Sort::Burn => commands.add(entity, Burning(number))?,
            Sort::Quench => _ = commands.remove::<Burning>(entity),
            Sort::Extend => entities.items_mut::<Route>(entity)?.extend_from_slice(self.stops())?,
            Sort::Shorten => entities.items_mut::<Route>(entity)?.truncate(number as usize),
            Sort::Befriend => entities.items_mut::<Friends>(entity)?.insert(0, other)?,
        }
        Ok(None)
    }
}

impl Census {
    /// The total health, once these reactions are counted.
    pub fn health_after(self, seen: Reactions<'_>) -> u32 {
        let changed = seen.changed::<Health>();
        let lost = changed.clone().chain(seen.removed()).map(|it| it.before.0);
        let gained = seen.added::<Health>().map(|it| it.1.0).chain(changed.map(|it| it.after.0));
        gained.fold(lost.fold(self.health, u32::wrapping_sub), u32::wrapping_add)
    }
}

fn count(t: &mut Tick) -> Result<(), Fault> {
    let census = t.resources.get_mut::<Census>();
    census.health = census.health_after(t.reactions);
    census.houses = census.houses.wrapping_add(t.reactions.added::<Build>().count() as u32);
    census.houses = census.houses.wrapping_sub(t.reactions.removed::<Build>().count() as u32);
    let knocked = t.reactions.events::<Knock>().iter().map(|knock| knock.0);
    let dead = t.reactions.despawned::<Porter>().map(|(entity, _)| entity);
    for entity in knocked.chain(dead).chain(t.reactions.spawned::<Plan>()) {
        for visitor in t.links.to::<Heading>(entity).chain([entity]) {
            census.gossip = census.gossip.wrapping_mul(31).wrapping_add(visitor.index() as u32);
        }
    }
    Ok(())
}

fn act(t: &mut Tick) -> Result<(), Fault> {
    let living = t.entities.read::<Entity>().count() as u32;
    for _ in 0..12 {
        let pick = |rng: &mut Rng| {
            let mut all = t.entities.read::<Entity>().into_iter();
            all.nth(rng.below(living + 1) as usize).unwrap_or(Entity::authored(0))
        };
        let deed = Deed::random(t.random.stream(DICE), pick);
        if deed.apply(&mut t.entities, &mut t.commands, t.catalog).is_err() {
            t.events.emit(Knock(deed.other))?;
        }
    }
    Ok(())
}

/// Each porter moves to its next stop, and plans another.
fn walk(t: &mut Tick) -> Result<(), Fault> {
    let porters = t.entities.query::<(&mut Place, ItemsMut<Route>, With<Home>)>().chunk_rows(64);
    porters.par_for_each(|(place, mut route, ())| {
        route.retain(|stop| stop.is_finite());
        if !route.is_empty() {
            place.0 = (place.0 + route.remove(0)) % 9.0;
        }
        if place.0.x < 3.0 {
            _ = route.extend_from_slice(&[Vec2::X, Vec2::ONE]);
        }
    });
    Ok(())
}

/// Its types, and no systems.
pub fn types() -> Game {
    Game::new("town")
        .kind::<Plan>(40)
        .kind::<House>(60)
        .kind::<Porter>(100)
        .component::<Owner>()
        .list::<Route>(20_000)
        .list::<Friends>(600)
        .track::<Health>()
        .track::<Build>()
        .track::<Burning>()
        .track::<Home>()
        .track_kind::<Plan>()
        .track_kind::<Porter>()
        .track_event::<Knock>(12)
        .resource(Census::default())
        .stream(DICE)
        .instances(2)
}

pub fn game() -> Game {
    let bodies = Collision::default().bodies::<&Place>(|place| Collider::circle(place.0, 0.3));
    types().system(count).system(act).system(walk).collision(bodies)
}

/// The levels `main` and `beyond`, and a design with this many walls.
pub fn pack_of(game: &Game, walls: u32) -> Pack {
    let mut pack = game.pack_builder("town").unwrap();
    let id = pack.text("hut");
    pack.define(Design { id, walls });
    for id in ["main", "beyond"] {
        let mut level = LevelBuilder::new(id);
        for at in 0..PLANS {
            level.place(&format!("plan-{at:02}"), plan_at(Vec2::new(at as f32, 10.0)));
        }
        for at in 0..PORTERS {
            let id = format!("porter-{at:02}");
            let mut porter = porter_at(Vec2::new((at % 9) as f32, (at / 9) as f32));
            porter.1.to = Maybe::some(level.entity("plan-00"));
            level.place(&id, porter);
            level.add(&id, Route { stops: pack.list(&[Vec2::Y; 6][..at % 7]) });
        }
        pack.add_level(level);
    }
    Pack::from_bytes(pack.finish().unwrap()).unwrap()
}

pub fn engine(limits: Limits) -> Engine {
    Engine::at_level(&game(), pack_of(&game(), 4), "main", limits).unwrap()
}
