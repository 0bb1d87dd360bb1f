//! A game that uses every part of a world, and a host for it, for the tests of loading and travel.
#![allow(missing_docs)]

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use precast::prelude::*;
use precast::{
    Action, AssetId, AssetInfo, Assets, Attachment, Collider, Collision, Cue, Draw, Interpolate,
    LevelBuilder, Mode, Phase, Preparation, Stage, Ticket,
};

pub const WIND: Stream = Stream::new("wind");
pub const HORN: Cue = Cue("horn");
/// The level ids, in order. The first is the start.
pub const LEVELS: [&str; 3] = ["cove", "harbour", "reef"];
/// The button that travels to the next level.
pub const SAIL: usize = 0;

/// How many more recipes succeed. Only a test that has its process to itself may change it.
pub static RECIPES_LEFT: AtomicUsize = AtomicUsize::new(usize::MAX);

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(transform)]
#[repr(C)]
pub struct Spot(pub Vec2);

impl Interpolate for Spot {
    fn interpolate(&self, next: &Self, alpha: f32) -> Self {
        Self(self.0 + (next.0 - self.0) * alpha)
    }
}

#[derive(Clone, Copy, Definition)]
#[repr(C)]
pub struct Class {
    pub id: Text,
    pub hull: u32,
    pub flags: List<Asset>,
}

#[derive(Clone, Copy, Component)]
#[repr(C)]
pub struct Rig {
    pub class: Def<Class>,
    pub sail: Asset,
}

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Hull(pub u32);

#[derive(Clone, Copy, Component)]
#[repr(C)]
pub struct Tow {
    pub by: Maybe<Entity>,
    pub offset: Vec2,
}

impl Attachment for Tow {
    type Transform = Spot;

    fn parent(&self) -> Option<Entity> {
        self.by.get()
    }

    fn transform(&self, parent: &Spot) -> Spot {
        Spot(parent.0 + self.offset)
    }
}

#[derive(Clone, Copy, Kind)]
#[precast(recipe = launch)]
pub struct Ship(pub Spot, pub Rig, pub Hull);

fn launch(Ship(_, rig, hull): &mut Ship, catalog: &Catalog) -> Result<(), Fault> {
    if RECIPES_LEFT.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_err() {
        return Err(Fault::Game("it leaks"));
    }
    hull.0 = catalog[rig.class].hull;
    Ok(())
}

#[derive(Clone, Copy, Kind)]
pub struct Dinghy(pub Spot, pub Tow);

/// State of the game instance, which outlives each world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Record)]
#[repr(C)]
pub struct Log {
    pub arrivals: u32,
    pub departures: u32,
}

/// A count that is both a world's resource and each player's state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Record)]
#[repr(C)]
pub struct Bells(pub u32);

/// The value of a timer.
#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[repr(C)]
pub struct Bell(pub u32);

/// The event that a world emits as play begins and ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hail {
    Arrived,
    Leaving,
}

/// An item of the draw list: an entity and its interpolated position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark(pub Entity, pub Vec2);

/// Every tick moves each ship 1 to the right, and wears its hull at random.
fn sail(t: &mut Tick) -> Result<(), Fault> {
    let wind = t.random.stream(WIND);
    for (spot, hull) in t.entities.query::<(&mut Spot, &mut Hull)>() {
        spot.0.x += 1.0;
        hull.0 = hull.0.wrapping_sub(wind.below(3));
    }
    t.resources.get_mut::<Bells>().0 += t.events.read::<Bell>().len() as u32;
    if t.input.player(0).held(SAIL) {
        t.travel_to(LEVELS[(t.level.id().index() + 1) % LEVELS.len()])?;
    }
    Ok(())
}

pub fn game() -> Game {
    let convoy = Mode::new("convoy")
        .populate(|world| {
            let captain = world.controllers.join(0)?;
            Ok(world.controllers.possess(captain, world.find("ship-0")?)?)
        })
        .begin_play(|t| t.play.set_phase(Phase::Playing));
    Game::new("voyage")
        .kind::<Ship>(4)
        .kind::<Dinghy>(4)
        .instance_state(Log::default())
        .resource(Bells(0))
        .player_state(Bells(7))
        .controllers::<Ship>()
        .timer::<Bell>(64)
        .event::<Hail>(1)
        .stream(WIND)
        .scratch(64)
        .action("sail", Action::Button(SAIL))
        .bind("Space", "sail", 1.0)
        .cue(HORN, "horn")
        .populate(|world| Ok(world.timers.every(3, Bell(0)).map(drop)?))
        .invariant(|world| world.find("dinghy").map(drop).map_err(Fault::from))
        .begin_play(|t| {
            let log = t.instance_state.get_mut::<Log>();
            log.arrivals = log.arrivals.wrapping_add(1);
            t.events.emit(HORN)?;
            Ok(t.events.emit(Hail::Arrived)?)
        })
        .system(sail)
        .hierarchy::<Tow>()
        .collision(Collision::default().bodies::<&Spot>(|spot| Collider::circle(spot.0, 0.6)))
        .end_play(|t| {
            t.instance_state.get_mut::<Log>().departures += 1;
            Ok(t.events.emit(Hail::Leaving)?)
        })
        .mode(convoy)
        .mode("regatta")
        .interpolate::<Spot>()
        .draw(0, |draw: &mut Draw<Mark>| {
            draw.each::<Spot, Entity>(|spot, entity| Mark(entity, spot.0))
        })
}

/// Each level has `ships` ships of one class with this `hull`, and a dinghy that the first tows. The reef's
/// mode is `regatta`. Each level has a sail and a chart of its own; the gull is optional, and the
/// anchor is used by none.
pub fn bytes(game: &Game, ships: usize, hull: u32) -> Vec<u8> {
    let mut pack = game.pack_builder("voyage").unwrap();
    let [pennant, gull, blob, ..] =
        ["pennant", "gull", "blob", "horn", "anchor"].map(|key| pack.add_asset(key, "image", key));
    pack.make_optional(gull, Some(blob));
    let id = pack.text("sloop");
    let flags = pack.list(&[pennant, gull]);
    let class = pack.define(Class { id, hull, flags });
    for (seed, id) in (0..).zip(LEVELS) {
        let mut level = LevelBuilder::new(id);
        let [sail, chart] = ["sail", "chart"]
            .map(|asset| pack.add_asset(&format!("{id}-{asset}"), "image", format!("{hull}")));
        level.seed(seed);
        level.preload(chart);
        level.camera(Vec2::new(seed as f32, 0.0), 10.0);
        level.static_box("rock", Vec2::new(0.0, -9.0), Vec2::ONE);
        for n in 0..ships {
            level.place(
                &format!("ship-{n}"),
                Ship(Spot(Vec2::new(0.0, n as f32)), Rig { class, sail }, Hull(0)),
            );
        }
        let by = Maybe::some(level.entity("ship-0"));
        level.place("dinghy", Dinghy(Spot(Vec2::ZERO), Tow { by, offset: Vec2::new(-3.0, 0.0) }));
        level.tag("ship-0", "flagship");
        if id == "reef" {
            level.mode("regatta");
        }
        pack.add_level(level);
    }
    pack.finish().unwrap()
}

pub fn pack(game: &Game, hull: u32) -> Pack {
    Pack::from_bytes(bytes(game, 3, hull)).unwrap()
}

/// An engine that has begun play in the cove, and its host.
pub fn engine(game: &Game, limits: Limits) -> (Engine, Dock) {
    let mut dock = Dock::default();
    let mut engine =
        Engine::start(game, pack(game, 100), None, limits).unwrap().finish(&mut dock).unwrap();
    engine.step(&[]).unwrap();
    (engine, dock)
}

/// Calls `maintain` until a load has reached a stage.
#[track_caller]
pub fn reach(engine: &mut Engine, dock: &mut Dock, ticket: Ticket, stage: Stage) {
    while engine.stage(ticket).unwrap() < stage {
        engine.maintain(dock).unwrap();
    }
    assert_eq!(engine.stage(ticket), Some(stage));
}

pub fn log(engine: &Engine) -> (u32, u32) {
    let Log { arrivals, departures } = *engine.instance_state().get();
    (arrivals, departures)
}

/// A host's asset store, which checks that the engine calls it correctly. It allocates nothing once it is made.
pub struct Dock {
    /// Each asset that has not been released: its id, its key, and how often `prepare` has been called for it.
    live: Vec<(AssetId, precast::SmallText<32>, usize)>,
    /// How many times each asset answers `Pending` before it is ready.
    pub delay: usize,
    /// Each asset's size.
    pub bytes: usize,
    /// The key of an asset that fails to prepare.
    pub broken: &'static str,
    /// How many more assets are prepared before one fails.
    pub successes: usize,
    /// How many assets the engine has asked for.
    pub begun: usize,
    pub is_full: bool,
}

impl Default for Dock {
    fn default() -> Self {
        Self {
            live: Vec::with_capacity(256),
            delay: 0,
            bytes: 0,
            broken: "",
            successes: usize::MAX,
            begun: 0,
            is_full: false,
        }
    }
}

impl Dock {
    pub fn keys(&self) -> Vec<String> {
        let mut keys = Vec::from_iter(self.live.iter().map(|live| live.1.to_string()));
        keys.sort();
        keys
    }

    pub fn key_of(&self, id: AssetId) -> Option<&str> {
        self.live.iter().find(|live| live.0 == id).map(|live| &*live.1)
    }
}

impl Assets for Dock {
    fn prepare(&mut self, id: AssetId, asset: AssetInfo<'_>) -> Preparation {
        assert!(asset.bytes().is_ok());
        if self.key_of(id).is_none() {
            self.live.push((id, precast::SmallText::new(asset.key()).unwrap(), 0));
            self.begun += 1;
        }
        let asked = &mut self.live.iter_mut().find(|live| live.0 == id).unwrap().2;
        assert_ne!(*asked, usize::MAX, "it was asked for again after its answer");
        *asked += 1;
        if *asked <= self.delay {
            return Preparation::Pending;
        }
        *asked = usize::MAX;
        let fails = asset.key() == self.broken || self.successes == 0;
        self.successes = self.successes.wrapping_sub(1);
        if fails {
            Preparation::Failed("no such luck".into())
        } else {
            Preparation::Ready(self.bytes)
        }
    }

    fn release(&mut self, id: AssetId) {
        self.live.remove(self.live.iter().position(|live| live.0 == id).expect("it is not live"));
    }

    fn admit(&mut self, _: &precast::World) -> Result<(), String> {
        if self.is_full { Err("the atlas is full".into()) } else { Ok(()) }
    }
}
