//! Clips are shared definitions, and each entity has its own playback.

use precast::Draw;
use precast::prelude::*;

use crate::place::Place;

/// A sprite animation, which loops.
#[derive(Clone, Copy, Definition)]
#[repr(C)]
pub struct Clip {
    id: Text,
    /// Cells of the sprite sheet.
    #[precast(length = 1..)]
    frames: List<u16>,
    #[precast(range = 1.., default = 6)]
    ticks_per_frame: u32,
}

/// Where one entity is in its clip.
#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Playback {
    clip: Maybe<Def<Clip>>,
    ticks: u32,
    /// The cell to draw.
    pub frame: u16,
    /// Whether it faces left.
    pub flipped: bool,
    _pad: precast::Pad<1>,
}

impl Playback {
    /// Starts a clip, unless it is playing already.
    pub(crate) fn show(&mut self, clip: Def<Clip>) {
        if self.clip.get() != Some(clip) {
            self.clip = Maybe::some(clip);
            self.ticks = 0;
        }
    }
}

/// Moves each playback on by a tick.
pub fn play(t: &mut Tick) -> Result<(), Fault> {
    for playback in t.entities.query::<&mut Playback>() {
        let Some(clip) = playback.clip.get().map(|clip| &t.catalog[clip]) else { continue };
        let frames = &t.catalog[clip.frames];
        playback.frame = frames[(playback.ticks / clip.ticks_per_frame) as usize % frames.len()];
        playback.ticks = playback.ticks.wrapping_add(1);
    }
    Ok(())
}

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

pub fn extract(draw: &mut Draw<Sprite>) {
    draw.each::<Place, &Playback>(|place, playback| Sprite {
        position: place.position,
        frame: playback.frame,
        flipped: playback.flipped,
    })
}
