//! `play`: opens the viewer, in a build that has the feature `play`.

use std::path::PathBuf;

use clap::Args;

use super::verb::Verb;
use crate::context::Context;
use crate::output::Failure;
use crate::playing::inspection::ViewOptions;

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
    /// The file that the menu saves to and loads from [default: GAME.save]
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Let a second player join at any time, at an address such as 0.0.0.0:7000
    #[arg(long, value_name = "ADDRESS", conflicts_with = "keep_state")]
    host: Option<String>,
    /// Join the game of a host
    #[arg(long, value_name = "ADDRESS", conflicts_with_all = ["host", "level", "keep_state"])]
    join: Option<String>,
    #[command(flatten)]
    inspector: ViewOptions,
}

impl Verb for Play {
    const NAME: &str = "play";
    const EXAMPLES: &[&str] =
        &["my-game --keep-state", "--host 0.0.0.0:7000", "--join 192.168.1.20:7000"];

    #[cfg(feature = "play")]
    fn run(self, context: &Context) -> Result<(), Failure> {
        use crate::viewer::{Options, Role};

        let sources = [vec![context.root(self.source)], self.layers].concat();
        let limits = context.engine_limits().with_timings();
        let limits = if self.keep_state { limits.keep_state_on_reload() } else { limits };
        let role = self.host.map(Role::Host).or(self.join.map(Role::Guest));
        let limits = if role.is_some() {
            limits.checkpoints(precast::net::MAX_ROLLBACK + 1)
        } else {
            limits
        };
        let save = match (&context.binary, self.save) {
            (Some(binary), save) => {
                save.or_else(|| Some(format!("{}.save", binary.package).into()))
            }
            (None, None) => None,
            (None, Some(_)) => {
                return Err(Failure::usage("only a game's own binary can save from the window"));
            }
        };
        crate::viewer::open(
            Options { sources, level: self.level, limits, save, role, inspector: self.inspector },
            context,
        )
    }

    #[cfg(not(feature = "play"))]
    fn run(self, _: &Context) -> Result<(), Failure> {
        let why = "this program was built without a window; build it with `--features play`";
        Err(Failure::usage(why))
    }
}
