//! `play`: opens the viewer, in a build that has the feature `play`.

use std::path::PathBuf;

use clap::Args;

use super::verb::Verb;
use crate::context::Context;
use crate::output::Failure;

/// Play in a window, and reload whenever the content changes
#[derive(Args)]
pub(super) struct Play {
    /// A content root or a pack
    source: Option<PathBuf>,
    /// A mod or DLC to mount on it, as a pack or a content root; repeat it in order
    #[arg(long = "layer", value_name = "PACK")]
    layers: Vec<PathBuf>,
    /// The level to load [default: the start level, or the only one]
    #[arg(long, value_name = "ID")]
    level: Option<String>,
    /// Keep the live state when the content changes, instead of restarting the level
    #[arg(long)]
    keep_state: bool,
}

impl Verb for Play {
    const NAME: &str = "play";
    const EXAMPLES: &[&str] = &["my-game --keep-state"];

    #[cfg(feature = "play")]
    fn run(self, context: &Context) -> Result<(), Failure> {
        let sources = [vec![context.root(self.source)], self.layers].concat();
        let limits = context.engine_limits().with_timings();
        let limits = if self.keep_state { limits.keep_state_on_reload() } else { limits };
        crate::viewer::open(sources, self.level, limits, context)
    }

    #[cfg(not(feature = "play"))]
    fn run(self, _: &Context) -> Result<(), Failure> {
        let why = "this program was built without a window; build it with `--features play`";
        Err(Failure::usage(why))
    }
}
