//! `replay`: plays a recording back.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, mapped};
use crate::playing::outcome::{self, Measurements};
use crate::playing::states::StateFiles;
use crate::playing::{Content, Pictures, TickTimes, files};

/// Run a recording again, and check its hashes
#[derive(Args)]
pub(super) struct Replay {
    /// What `run --record` wrote
    file: PathBuf,
    /// The content root or the pack that it was recorded with
    source: Option<PathBuf>,
    /// A layer to mount on it; repeat it in order
    #[arg(long = "layer", value_name = "PACK")]
    layers: Vec<PathBuf>,
    #[command(flatten)]
    states: StateFiles,
}

impl Verb for Replay {
    const NAME: &str = "replay";
    const EXAMPLES: &[&str] = &["cave.replay game.pack"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let Self { file, source, layers, states } = self;
        let recording = files::read_replay(&file)?;
        let mut content = Content::new(source, &layers, false, context)?;
        let mut playback = files::play_back(&file, &recording, &content, context)?;
        if states.is_wanted() {
            playback.hash_each_step();
        }
        let load = content.started.elapsed();
        let mut measurements =
            Measurements { load, times: TickTimes::new(), migrations: Vec::new() };
        states.check_folder()?;
        let mut pictures = Pictures::new(context);
        let ended = loop {
            pictures.show(playback.engine());
            let started = Instant::now();
            let advanced = playback.advance(&mut ());
            if !matches!(advanced, Ok(false)) {
                measurements.times.add(started.elapsed());
                mapped::poll(playback.engine().ticks());
                states.write(playback.engine())?;
            }
            match advanced {
                Ok(true) => {}
                Ok(false) => break outcome::check_for_fault(playback.engine()),
                Err(error) => break Err(files::stop(error, context)),
            }
        };
        content.path = file;
        outcome::report(playback.engine(), content, measurements, ended, context)
    }
}
