//! `replay`: plays a recording back.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use precast::{Playback, PlaybackError, Replay as Recording};
use precast_build::Code;

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, mapped, refused_replay};
use crate::playing::outcome::{self, Measurements, Stop};
use crate::playing::states::StateFiles;
use crate::playing::{Content, Pictures, TickTimes, headless_limits};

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
        let recording = Recording::read(&file).map_err(|error| refused_replay(&file, error))?;
        let mut content = Content::new(source, &layers, false, context)?;
        let limits = headless_limits(context);
        let playback = Playback::new(&content.game, &content.revision, &recording, limits, &mut ());
        let mut playback = playback.map_err(|error| {
            let Stop { code, message, help, .. } = stop(error, context);
            Failure::refused(&file, code, message, help)
        })?;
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
                Err(error) => break Err(stop(error, context)),
            }
        };
        content.path = file;
        outcome::report(playback.engine(), content, measurements, ended, context)
    }
}

/// Gives an error of playback its diagnostic code and help.
fn stop(error: PlaybackError, context: &Context) -> Stop {
    let (code, help) = match error {
        PlaybackError::OtherContent { .. } => {
            (Code::OtherContent, "give the pack or the content that it was recorded with")
        }
        PlaybackError::Diverged { .. } if context.binary.is_none() => (
            Code::Desync,
            "this command has no game's systems; replay it with the game's own binary",
        ),
        PlaybackError::Diverged { .. } => (
            Code::Desync,
            "replay it with `--states DIR` here and where it holds, and give both folders to `desync`",
        ),
        PlaybackError::Damaged(_) => (Code::DamagedReplay, ""),
        _ => (Code::RunFailed, ""),
    };
    Stop { code, help, ..error.into() }
}
