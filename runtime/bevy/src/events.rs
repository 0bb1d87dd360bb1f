//! Turns the game's events into messages.

use bevy_ecs::prelude::*;

use crate::engine::Precast;

/// A message with one of the game's events. See [`add_precast_event`](crate::PrecastAppExt::add_precast_event).
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PrecastEvent<E: precast::Event> {
    /// The event.
    pub event: E,
    /// Whether its tick had been run before and rolled back, so that its sound may have been played already.
    pub is_repeat: bool,
}

/// Runs after every step, since the next one clears the events.
pub(crate) fn forward<E: precast::Event>(
    precast: If<Res<Precast>>,
    mut messages: MessageWriter<PrecastEvent<E>>,
) {
    for precast::Marked { event, is_repeat, .. } in precast.marked_events() {
        messages.write(PrecastEvent { event, is_repeat });
    }
}
