//! A platformer whose maps are text files. Each letter that the player collects sets a mood, and each
//! mood has an ability.

mod animation;
mod hero;
mod mail;
mod map;
#[cfg(feature = "play")]
pub mod paint;
mod slime;

pub use animation::Playback;
pub use hero::{JUMP, Motion, WALK};
pub use mail::{Diary, Letter, Mood, Reading};
use precast::prelude::*;
use precast::{Action, Draw, Interpolate, LevelId};

/// The middle of an entity, in tiles.
#[derive(Clone, Copy, Component)]
#[precast(transform)]
#[repr(C)]
pub struct Place {
    /// Y grows upwards from the map's lower edge.
    pub position: Vec2,
}

impl Interpolate for Place {
    fn interpolate(&self, next: &Self, alpha: f32) -> Self {
        Self { position: self.position + (next.position - self.position) * alpha }
    }
}

#[derive(Clone, Copy, Component)]
#[precast(name = "door")]
#[repr(C)]
struct Threshold {
    /// With none, the door ends the game.
    leads_to: Maybe<LevelId>,
}

#[derive(Clone, Copy, Kind)]
struct Door(Place, Threshold);

/// What a host draws of an animated entity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sprite {
    /// Its middle.
    pub position: Vec2,
    /// Its cell in the sprite sheet.
    pub frame: u16,
    /// Whether it faces left.
    pub flipped: bool,
}

/// The game.
pub fn game() -> Game {
    Game::new("letters")
        .kind::<hero::Player>(0)
        .kind::<slime::Slime>(0)
        .kind::<Door>(0)
        .kind::<mail::Envelope>(0)
        .kind::<map::Block>(0)
        .room_for::<mail::Envelope>(|level| mail::letters_of(level).len())
        .room_for::<map::Block>(|level| map::blocks(level).count())
        .definition::<mail::Mail>()
        .level_rule(map::check)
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
        .draw(0, |draw: &mut Draw<Sprite>| {
            draw.each::<Place, &Playback>(|place, playback| Sprite {
                position: place.position,
                frame: playback.frame,
                flipped: playback.flipped,
            })
        })
}
