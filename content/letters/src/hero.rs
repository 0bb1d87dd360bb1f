//! The player: movement, the moods' abilities, and what a touch does.

use precast::prelude::*;
use precast::{Level, Obstacle, Review};

use crate::animation::{Clip, Playback};
use crate::door::Threshold;
use crate::mail::{Diary, Enclosed, Mood, Reading};
use crate::map::{body, channel};
use crate::place::Place;
use crate::slime::Patrol;

/// The axis to the right.
pub const WALK: usize = 0;
/// The button that jumps.
pub const JUMP: usize = 0;

const SPEED: f32 = 6.0;
/// Enough to clear two and a half tiles under `GRAVITY`.
const JUMP_SPEED: f32 = 14.5;
const GRAVITY: f32 = 40.0;
const SAD_SECONDS: f32 = 4.0;

#[derive(Clone, Copy, Component)]
#[precast(name = "player")]
#[repr(C)]
pub struct Clips {
    idle: Def<Clip>,
    run: Def<Clip>,
    jump: Def<Clip>,
}

/// The player's state.
#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Motion {
    home: Vec2,
    rise: f32,
    seconds_in_mood: f32,
    /// The mood of the last letter collected.
    pub mood: Maybe<Mood>,
    /// Whether it stands on something.
    pub grounded: bool,
    has_jumped_again: bool,
}

#[derive(Clone, Copy, Kind)]
#[precast(recipe = remember_home)]
pub struct Player(Place, Clips, Motion, Playback);

fn remember_home(Player(place, _, motion, _): &mut Player, _: &Catalog) -> Result<(), Fault> {
    motion.home = place.position;
    Ok(())
}

impl Motion {
    fn is(&self, mood: Mood) -> bool {
        self.mood.get() == Some(mood)
    }

    fn jump(&mut self) {
        if self.grounded || (self.is(Mood::Inspired) && !self.has_jumped_again) {
            self.rise = JUMP_SPEED;
            self.has_jumped_again = !self.grounded;
        }
    }
}

/// Walks, jumps and falls, and chooses the clip to show.
pub fn steer(t: &mut Tick) -> Result<(), Fault> {
    let controls = t.input.player(0);
    let players = t.entities.query::<(Entity, &mut Place, &Clips, &mut Motion, &mut Playback)>();
    for (player, place, clips, motion, playback) in players {
        motion.seconds_in_mood += t.dt;
        if motion.is(Mood::Sad) && motion.seconds_in_mood > SAD_SECONDS {
            motion.mood = Maybe::NONE;
        }
        if controls.pressed(JUMP) {
            motion.jump();
        }
        motion.rise -= GRAVITY * t.dt;
        let walk = controls.axis(WALK);
        let veils = if motion.is(Mood::Sad) { 0 } else { channel::VEILS };
        let shape = body(place.position).meets(channel::WALLS | veils);
        let slid = t.space.slide(shape, Vec2::new(walk * SPEED, motion.rise) * t.dt, player);
        place.position = slid.center;
        motion.grounded = slid.blocked_y.is_some() && motion.rise < 0.0;
        motion.has_jumped_again &= !motion.grounded;
        // An angry player breaks a block by hitting its side or underside. No other body stops a slide.
        for obstacle in [slid.blocked_x, slid.blocked_y.filter(|_| !motion.grounded)] {
            if let Some(Obstacle::Body(block)) = obstacle.filter(|_| motion.is(Mood::Angry)) {
                t.commands.despawn(block);
            }
        }
        if slid.blocked_y.is_some() {
            motion.rise = 0.0;
        }
        playback.flipped = walk < 0.0 || (playback.flipped && walk == 0.0);
        playback.show(match motion.grounded {
            true if walk == 0.0 => clips.idle,
            true => clips.run,
            false => clips.jump,
        });
    }
    Ok(())
}

/// Collects letters, takes doors, and sends the player home after a slime or a fall.
pub fn touch(t: &mut Tick) -> Result<(), Fault> {
    let (players, things) = t.entities.split::<(&mut Place, &mut Motion)>();
    let diary = t.instance_state.get_mut::<Diary>();
    let mut destination = None;
    for (place, motion) in players {
        let mut is_set_back = place.position.y < t.level.bounds().min.y;
        let touched = t.space.overlapping::<16>(body(place.position).meets(channel::THINGS));
        for obstacle in touched.iter() {
            let &Obstacle::Body(thing) = obstacle else { continue };
            if let Some(letter) = things.get::<Enclosed>(thing).ok().and_then(|it| it.0.get()) {
                motion.mood = Maybe::some(letter.mood);
                motion.seconds_in_mood = 0.0;
                *t.resources.get_mut() = Reading(Maybe::some(letter));
                diary.letters = diary.letters.saturating_add(1);
                t.commands.despawn(thing);
            } else if let Ok(door) = things.get::<Threshold>(thing) {
                destination = door.leads_to.get();
                diary.finished |= destination.is_none();
            }
            is_set_back |= things.get::<Patrol>(thing).is_ok();
        }
        if is_set_back {
            place.position = motion.home;
            motion.rise = 0.0;
            diary.setbacks = diary.setbacks.saturating_add(1);
        }
    }
    if let Some(level) = destination {
        t.play.travel(level);
    }
    Ok(())
}

pub fn check_one_player(level: Level, review: &mut Review) {
    if level.each::<Clips>().count() != 1 {
        review.refuse("entities", "a level needs exactly one `player`");
    }
}
