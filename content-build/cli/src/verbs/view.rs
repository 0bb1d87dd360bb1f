//! `view`: serves the inspector for content, a save or a replay.

use std::path::{Path, PathBuf};

use clap::Args;
use precast::inspector::Inspector;
use precast::{Engine, Save};
use precast_build::printable;
use precast_core::save::Saved;
use precast_core::save::replay::ReplayBlob;

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, refused_load};
use crate::playing::inspection::{Pacer, announce};
use crate::playing::{Content, choose_level, files, headless_limits};

/// Look inside a pack, a save or a replay, in a web page
#[derive(Args)]
pub(super) struct View {
    /// A pack, a content root, a save or a replay
    file: Option<PathBuf>,
    /// The content root or the pack that a save or a replay was made with
    source: Option<PathBuf>,
    /// A layer to mount on the content; repeat it in order
    #[arg(long = "layer", value_name = "PACK")]
    layers: Vec<PathBuf>,
    /// The port to serve on [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

impl Verb for View {
    const NAME: &str = "view";
    const EXAMPLES: &[&str] = &["game.pack", "cave.replay my-game --port 8080"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let file = context.root(self.file);
        let port = self.port.unwrap_or(0);
        let is_save = files::starts_as(&file, Saved::is_one);
        let is_replay = files::starts_as(&file, ReplayBlob::is_one);
        let source = if is_save || is_replay { self.source.clone() } else { Some(file.clone()) };
        if source.is_none() && context.binary.is_none() && !Path::new("precast.json").exists() {
            let why = format!(
                "name the content root or the pack that {} was made with, or use the game's own binary",
                file.display()
            );
            return Err(Failure::usage(why));
        }
        // The page may stay open while the pack is built again, so it is not mapped.
        let content = Content::new(source, &self.layers, true, context)?;
        let sources = [vec![self.source.unwrap_or(content.path.clone())], self.layers].concat();
        let revision = &content.revision;
        let limits = headless_limits(context);

        let first_level = revision.levels().next().map(|(_, id)| id);
        let mut engine = match choose_level(None, revision, &file).ok().or(first_level) {
            _ if is_replay => {
                let playback =
                    files::play_back(&file, &files::read_replay(&file)?, &content, context)?;
                serve(announce(Inspector::of_replay(playback, port)?, &sources, context)?)
            }
            _ if is_save => {
                let save = Save::read(&file).map_err(|error| refused_load(&file, error))?;
                if let Some(lost) = save
                    .contents()
                    .state_beyond(revision.model())
                    .filter(|_| context.binary.is_none())
                {
                    let note = format!(
                        "note: only the game's own binary can show all of this save, such as {lost}"
                    );
                    context.console.note(&printable(&note));
                }
                files::resume(&file, &save, &content, limits)?
            }
            Some(level) => Engine::at_level(&content.game, revision, level, limits)
                .map_err(|error| refused_load(&file, error))?,
            None => {
                serve(announce(Inspector::of_content(revision.clone(), port)?, &sources, context)?)
            }
        };
        let inspector = announce(Inspector::start(&mut engine, port)?, &sources, context)?;
        inspector.pause();
        Pacer::new(inspector).linger(&mut engine, context)
    }
}

/// Keeps an inspector that needs no game, until the program is stopped.
fn serve(_inspector: Inspector) -> ! {
    loop {
        std::thread::park();
    }
}
