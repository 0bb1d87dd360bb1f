//! `replay`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use precast::{Playback, PlaybackError, Replay};
use precast_build::{Code, Report};

use super::desync::States;
use super::outcome::{self, Measures, Stop};
use super::pictures::Pictures;
use super::source::{self, Opened};
use super::times::Times;
use crate::arguments::StateFiles;
use crate::console::Failure;
use crate::context::{Context, refused_replay};
use crate::mapped;

pub(super) fn replay(
    file: &Path,
    source: Option<PathBuf>,
    layers: &[PathBuf],
    states: &StateFiles,
    context: &Context,
) -> Result<(), Failure> {
    let replay = Replay::read(file).map_err(|error| refused_replay(file, error))?;
    let mut opened = Opened::new(source, layers, false, context)?;
    let playback =
        Playback::new(&opened.game, &opened.revision, &replay, source::limits(context), &mut ());
    let mut playback = playback.map_err(|error| stop(error, context)).map_err(
        |Stop { code, message, help, .. }| {
            Failure::Refused(Report::of_file(&file.to_string_lossy(), code, message, help.into()))
        },
    )?;
    let mut measures =
        Measures { load: opened.started.elapsed(), times: Times::new(), migrations: Vec::new() };
    let states = States::new(states)?;
    let mut pictures = Pictures::new(context);
    let ended = loop {
        pictures.show(playback.engine());
        let started = Instant::now();
        let advanced = playback.advance(&mut ());
        if !matches!(advanced, Ok(false)) {
            measures.times.add(started.elapsed());
            mapped::poll(playback.engine().ticks());
            states.write(playback.engine())?;
        }
        match advanced {
            Ok(true) => {}
            Ok(false) => {
                break playback.engine().world().fault().map_or(Ok(()), |fault| Err(fault.into()));
            }
            Err(error) => break Err(stop(error, context)),
        }
    };
    opened.path = file.into();
    outcome::report(playback.engine(), opened, measures, ended, context)
}

fn stop(error: PlaybackError, context: &Context) -> Stop {
    let (code, help) = match error {
        PlaybackError::OtherContent { .. } => {
            (Code::OtherContent, "give the pack or the content that it was recorded with")
        }
        PlaybackError::Diverged { .. } if context.own.is_none() => (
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
