//! A player, guards and exits: the worked example of content.

mod data;

pub use data::*;
use precast::{Game, Level, Review};

/// The game.
pub fn game() -> Game {
    Game::new("arena").kind::<Player>(0).kind::<Enemy>(0).kind::<Exit>(0).level_rule(one_player)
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
