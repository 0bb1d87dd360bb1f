//! A strategy game with rollback: one or two players hold a keep against waves of raiders.

pub mod balance;
pub mod buildings;
mod combat;
mod fire;
mod flow;
pub mod fog;
pub mod horde;
mod land;
pub mod map;
mod movement;
pub mod orders;
pub mod parts;
mod raiders;
mod route;
#[cfg(feature = "play")]
pub mod screen;
mod soldiers;
pub mod waves;
mod workers;

use parts::*;
use precast::{Collision, Game, Level, Surface};

/// The most workers, and the most soldiers, that the players can train.
const RECRUITS: usize = 200;
const TOWERS: usize = 1024;

/// The game. Its levels choose between the modes of [`waves`] and [`horde`].
pub fn game() -> Game {
    let cliffs = Collision::default().tiles_by(map::GROUND, |tile| {
        if tile.properties().is_true("stops_arrows") { Surface::SOLID } else { Surface::NONE }
    });
    let game = Game::new("siege")
        .kind::<Worker>(0)
        .kind::<Soldier>(0)
        .kind::<Raider>(0)
        .kind::<Arrow>(0)
        .kind::<Blueprint>(2048)
        .kind::<Wall>(8192)
        .kind::<Tower>(TOWERS)
        .kind::<Hall>(256)
        .kind::<Scenery>(0)
        .kind::<horde::Camp>(0)
        .room_for::<Worker>(|level| RECRUITS + horde::size(level, |it| it.workers.strength))
        .room_for::<Soldier>(soldiers_in)
        .room_for::<Raider>(raiders_in)
        .room_for::<Arrow>(|level| {
            2 * (level.entity_count() + soldiers_in(level) + raiders_in(level) + TOWERS)
        })
        .room_for::<Scenery>(|level| land::scenery_in(level) + horde::size(level, |it| it.scenery))
        .neighbours::<Defenders, _>(|(place, ())| place.position)
        .neighbours::<Raiders, _>(|(place, ())| place.position)
        .neighbours::<Stores, _>(|(place, ())| place.position)
        .neighbours::<Blueprints, _>(|(place, ())| place.position)
        .preload::<balance::Breed>()
        .preload::<balance::Design>()
        .level_rule(horde::check_camp)
        .stream(LUCK)
        .scratch(1 << 20)
        .collision(cliffs);
    let parts = [
        land::declare,
        flow::declare,
        fog::declare,
        orders::declare,
        buildings::declare,
        route::declare,
        combat::declare,
        fire::declare,
        waves::declare,
    ];
    parts
        .into_iter()
        .fold(game, |game, declare| declare(game))
        .system(orders::direct)
        .system(buildings::plan)
        .system(buildings::train)
        .system(buildings::settle)
        .system(flow::repair)
        .system(fog::scout)
        .system(raiders::think)
        .system(soldiers::think)
        .system(soldiers::man_towers)
        .system(workers::think)
        .system(route::search)
        .system(fire::slow)
        .system(movement::walk)
        .system(combat::fly)
        .system(fire::burn)
        .every(fire::PULSE, 0)
        .system(fire::catch)
        .system(combat::wound)
        .mode(waves::mode())
        .mode(horde::mode())
}

fn soldiers_in(level: Level) -> usize {
    RECRUITS + horde::size(level, |battle| battle.soldiers.strength)
}

fn raiders_in(level: Level) -> usize {
    waves::raiders_in(level) + horde::size(level, |battle| battle.raiders.strength)
}
