//! The verbs of the `precast` command, as a library for a game's own binary. In such a binary
//! the verbs use the game's types and rules, default to its content, and no verb means `run`.
//!
//! ```no_run
//! # fn game() -> precast::Game { precast::Game::new("mine") }
//! fn main() -> std::process::ExitCode {
//!     precast_cli::app!(game()).main()
//! }
//! ```

mod app;
#[cfg(feature = "play")]
mod canvas;
mod context;
mod output;
mod playing;
mod verbs;
#[cfg(feature = "play")]
mod viewer;
mod watch;

pub use app::App;
#[cfg(feature = "play")]
pub use canvas::Canvas;
/// For the arguments of a game's own verbs.
pub use clap;

/// The [`App`] of the game in this package, whose content root is the package's folder.
#[macro_export]
macro_rules! app {
    ($game:expr) => {
        $crate::App::game($game, env!("CARGO_PKG_NAME"), env!("CARGO_MANIFEST_DIR"))
    };
}
