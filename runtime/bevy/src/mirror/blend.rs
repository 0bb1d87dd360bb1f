//! How far the picture is from the tick before to the last one.

use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};

use crate::engine::Precast;

#[derive(Resource, Default)]
pub(super) struct Blend {
    /// The engine's count of frames after the last fixed step. Unlike that of ticks, no rollback lowers it.
    frames: u64,
    /// Whether the world was stepped then, and can go on.
    is_running: bool,
    /// The weight of the last tick, or `None` to show that tick as it is.
    pub alpha: Option<f32>,
}

pub(super) fn note_step(precast: If<Res<Precast>>, mut blend: ResMut<Blend>) {
    let has_stepped = std::mem::replace(&mut blend.frames, precast.frames()) != precast.frames();
    blend.is_running = has_stepped && !precast.is_held() && precast.world().fault().is_none();
}

/// Bevy's clock runs on while a world is held, faulted or not stepped. Blending then would replay its last move for ever.
pub(super) fn weigh(time: Res<Time<Fixed>>, mut blend: ResMut<Blend>) {
    blend.alpha = blend.is_running.then(|| time.overstep_fraction().min(1.0));
}
