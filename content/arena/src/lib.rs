//! A player, guards and exits: the worked example of content, and of a world's lifecycle.

pub mod controls;
mod data;
mod draw;
mod fight;
mod menu;
mod movement;
#[cfg(feature = "play")]
pub mod paint;
mod referee;

pub use data::*;
pub use draw::{Figure, Look};
pub use fight::THUD;
use precast::{Game, Level, Review};

/// The game.
pub fn game() -> Game {
    let game = Game::new("arena")
        .kind::<Player>(0)
        .kind::<Enemy>(0)
        .kind::<Exit>(0)
        .kind::<Menu>(1)
        .level_rule(one_player)
        .instance_state(Score(0))
        .probe("score", |engine| engine.instance_state().get::<Score>().0.into())
        .host_asset("thud", "audio")
        .cue(THUD, "thud")
        .controllers::<Enemy>()
        .unpaused::<Menu>()
        .populate(menu::spawn)
        .unpaused_system(menu::run)
        .system(fight::hunt)
        .system(movement::walk)
        .system(fight::attack)
        .system(fight::strike)
        .system(fight::reap)
        .collision(movement::collision())
        .system(movement::leave)
        .mode(referee::mode())
        .interpolate::<Transform>()
        .draw(0, draw::extract);
    controls::declare(game)
}

fn one_player(level: Level, review: &mut Review) {
    let mut players = level.each::<Hero>().map(|(entity, _)| entity);
    let Some(first) = players.next() else {
        return review.refuse("entities", "this level has no `player`, and needs exactly one");
    };
    let first = level.names().ok().and_then(|names| names.of(first)).unwrap_or_default();
    for extra in players {
        review.refuse_entity(
            extra,
            "kind",
            format_args!("a level has exactly one `player`, and `{first}` is one already"),
        );
    }
}
