//! A platformer whose maps are text files. Each letter that the player collects sets a mood, and each
//! mood has an ability.

mod animation;
mod door;
mod hero;
mod mail;
mod map;
#[cfg(feature = "play")]
pub mod paint;
mod place;
mod slime;

pub use animation::{Playback, Sprite};
pub use hero::{JUMP, Motion, WALK};
pub use mail::{Diary, Letter, Mood, Reading};
pub use place::Place;
use precast::Action;
use precast::prelude::*;

/// The game.
pub fn game() -> Game {
    Game::new("letters")
        .kind::<hero::Player>(0)
        .kind::<slime::Slime>(0)
        .kind::<door::Door>(0)
        .kind::<mail::Envelope>(0)
        .kind::<map::Block>(0)
        .room_for::<mail::Envelope>(|level| mail::letters_of(level).len())
        .room_for::<map::Block>(|level| map::blocks(level).count())
        .definition::<mail::Mail>()
        .level_rule(map::check_grid)
        .level_rule(hero::check_one_player)
        .level_rule(mail::check_positions)
        .instance_state(Diary::default())
        .resource(Reading(Maybe::NONE))
        .action("walk", Action::Axis(WALK))
        .action("jump", Action::Button(JUMP))
        .bind("ArrowLeft", "walk", -1.0)
        .bind("ArrowRight", "walk", 1.0)
        .bind("Space", "jump", 1.0)
        .populate(map::spawn_blocks)
        .populate(mail::deliver)
        .system(slime::patrol)
        .system(hero::steer)
        .collision(map::collision())
        .system(hero::touch)
        .system(animation::play)
        .interpolate::<Place>()
        .draw(0, animation::extract)
}
