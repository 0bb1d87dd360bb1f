//! The mode `waves`: raiders come from the edges, and the players win by outlasting the last of them.

use precast::prelude::*;
use precast::{Level, Mode, Pad, Phase, Review, World};

use crate::balance::{Breed, Role};
use crate::flow;
use crate::land;
use crate::map::Map;
use crate::parts::*;

/// An edge of the map.
#[derive(Clone, Copy, Debug, Record)]
#[repr(u8)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Edge {
    North,
    East,
    South,
    West,
}

/// Some raiders of one breed.
#[derive(Clone, Copy, Record)]
#[precast(rule = check_band)]
#[repr(C)]
pub struct Band {
    /// Their sort.
    pub breed: Def<Breed>,
    /// How many.
    #[precast(range = 1..=5000)]
    pub count: u16,
    /// Where they come from.
    pub from: Edge,
    _pad: Pad<1>,
}

fn check_band(band: &Band, review: &mut Review) {
    if review.catalog()[band.breed].role != Role::Raider {
        review.refuse("breed", "a wave can have only breeds whose role is `raider`");
    }
}

/// One attack. Waves come in the order in which they are written.
#[derive(Clone, Copy, Definition)]
#[precast(no_key)]
#[repr(C)]
pub struct Wave {
    /// When it comes, from the start of the game.
    #[precast(range = 0.0..=86_400.0, unit = "s")]
    pub at: f32,
    /// Who comes.
    pub bands: List<Band>,
}

/// How many waves have come.
#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct WavesSent(pub u32);

pub(crate) fn declare(game: Game) -> Game {
    game.definition::<Wave>().resource(WavesSent(0)).resource(Victory(false))
}

pub(crate) fn mode() -> Mode {
    Mode::new("waves")
        .populate(land::prepare)
        .populate(land::populate)
        .populate(flow::solve)
        .begin_play(|t| t.play.set_phase(Phase::Playing))
        .system(judge)
        .system(send)
        .when(|t| t.play.phase() == Phase::Playing)
}

/// How many raiders all the waves have.
pub(crate) fn raiders_in(level: Level) -> usize {
    let catalog = level.catalog();
    let bands = catalog.table::<Wave>().iter().flat_map(|(_, wave)| &catalog[wave.bands]);
    bands.map(|band| usize::from(band.count)).sum()
}

/// The wave that comes next.
pub fn next<'a>(catalog: &'a Catalog, sent: &WavesSent) -> Option<&'a Wave> {
    catalog.table::<Wave>().iter().nth(sent.0 as usize).map(|(_, wave)| wave)
}

fn send(t: &mut Tick) -> Result<(), Fault> {
    let sent = t.resources.get_mut::<WavesSent>();
    let is_due = |wave: &&Wave| ticks(wave.at, t.dt) <= t.number as u32;
    let Some(wave) = next(t.catalog, sent).filter(is_due) else { return Ok(()) };
    let Some((keep, _)) = keep(&t.entities, t.catalog) else { return Ok(()) };
    sent.0 += 1;
    let (map, bounds, rng) = (Map::of(t.level), t.level.bounds(), t.random.stream(LUCK));
    for band in &t.catalog[wave.bands] {
        for _ in 0..band.count {
            let (along, inward) = (rng.between(0.3, 0.7), rng.between(0.02, 0.07));
            let share = match band.from {
                Edge::North => Vec2::new(along, 1.0 - inward),
                Edge::East => Vec2::new(1.0 - inward, along),
                Edge::South => Vec2::new(along, inward),
                Edge::West => Vec2::new(inward, along),
            };
            let at = map.clamp(bounds.min + share * (bounds.max - bounds.min));
            // One that would start in water, or cut off by it, starts nearer to the keep.
            let is_reached = |at: &Vec2| flow::is_reached(t.buffers.get(), map.cell(*at));
            let nearer = |at: &Vec2| (*at != keep).then(|| at.move_towards(keep, 1.0));
            let at = std::iter::successors(Some(at), nearer).find(is_reached).unwrap_or(keep);
            spawn_unit(&mut t.commands, t.catalog, band.breed, at, 0)?;
        }
    }
    Ok(())
}

/// Where the keep is and what share of its health is left, while it stands.
pub fn keep(entities: &precast::Entities, catalog: &Catalog) -> Option<(Vec2, f32)> {
    let mut buildings = entities.read::<(&Place, &Building, &Health)>().into_iter();
    let (place, building, health) = buildings.find(|it| catalog[it.1.design].is_keep)?;
    Some((place.position, health.0 as f32 / catalog[building.design].health as f32))
}

/// Whether the players have won, once the game has ended.
#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Victory(pub bool);

fn judge(t: &mut Tick) -> Result<(), Fault> {
    let stands = keep(&t.entities, t.catalog).is_some();
    let is_quiet =
        next(t.catalog, t.resources.get()).is_none() && t.entities.read::<Raiders>().count() == 0;
    if t.play.phase() == Phase::Playing && (is_quiet || !stands) {
        t.resources.get_mut::<Victory>().0 = stands;
        t.play.set_phase(Phase::Ended)?;
    }
    Ok(())
}

/// Whether the players have won, or `None` while the game goes on.
pub fn outcome(world: &World) -> Option<bool> {
    (world.play().phase() == Phase::Ended).then(|| world.resources().get::<Victory>().0)
}

/// The same, as a word.
pub fn describe(engine: &Engine) -> String {
    let word = match outcome(engine.world()) {
        Some(true) => "won",
        Some(false) => "lost",
        None => "undecided",
    };
    word.into()
}
