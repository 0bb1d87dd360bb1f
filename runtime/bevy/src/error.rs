//! What can go wrong, and how the app is told.

use bevy_asset::AssetPath;
use bevy_ecs::prelude::{Message, MessageWriter};
use bevy_ecs::system::SystemParam;
use precast::{FrameError, LoadError, OrderError};

/// A message that something has failed. Each is also logged as an error.
#[derive(Message, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PrecastError {
    /// The pack's file is missing or damaged, or is for another game. A world that was running plays on.
    #[error("cannot use the pack `{path}`: {cause}")]
    #[non_exhaustive]
    Pack {
        /// The file.
        path: AssetPath<'static>,
        /// What is wrong with it.
        cause: String,
    },
    /// A level or a save could not be loaded. A world that was running plays on.
    #[error("cannot load the world: {0}")]
    Load(LoadError),
    /// The world has stopped. That is told once, and it ticks again when it is replaced or rolled back.
    #[error("the world has stopped: {0}")]
    Stopped(FrameError),
    /// Input was set for a player that the engine does not have. It is dropped, and the others play on.
    #[error("there is input for player {0}, who is not there; raise `Limits::players`")]
    UnknownPlayer(usize),
    /// No tick will see an order.
    #[error("an order of player {player} was refused: {cause}")]
    #[non_exhaustive]
    Order {
        /// Who gave it.
        player: usize,
        /// Why it was refused.
        cause: OrderError,
    },
}

#[derive(SystemParam)]
pub(crate) struct Errors<'w> {
    messages: MessageWriter<'w, PrecastError>,
}

impl Errors<'_> {
    pub fn report(&mut self, error: PrecastError) {
        log::error!("{error}");
        self.messages.write(error);
    }
}
