//! What a game's own binary adds to the plain `precast` command.

use std::path::PathBuf;

use precast::{Engine, Game, Limits};

/// Describes the state of a game as text.
pub(crate) type Describe = fn(&Engine) -> String;

/// The game whose binary is running, and all that it has given to its `App`.
#[derive(Clone)]
pub(crate) struct GameBinary {
    pub game: Game,
    /// The name of the game's Cargo package.
    pub package: &'static str,
    /// The content root that verbs use by default.
    pub content: PathBuf,
    pub limits: Limits,
    pub picture: Option<Describe>,
    pub outcome: Option<Describe>,
    #[cfg(feature = "play")]
    pub paint: Option<crate::canvas::Paint>,
    /// The table and the help text given to `App::record_option`.
    pub record_option: Option<(&'static str, &'static str)>,
    /// The file that the command line gives for the record option.
    pub record: Option<PathBuf>,
}
