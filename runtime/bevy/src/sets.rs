//! Where the plugin's systems lie in Bevy's schedules.

use bevy_ecs::prelude::SystemSet;

/// The plugin's systems, to order others against or to give a run condition.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PrecastSystems {
    /// In `PreUpdate`: starts the engine, asks for reloads, and takes a load one slice further.
    Load,
    /// In `PreUpdate`, after `Load`: passes keys and mouse buttons to the game's bindings.
    Keys,
    /// In `FixedUpdate`: sends the orders, runs one tick, and writes its events as messages.
    Step,
    /// In `RunFixedMainLoop`, after the frame's ticks and so before `Update`: brings Bevy's entities up to date.
    Mirror,
}
