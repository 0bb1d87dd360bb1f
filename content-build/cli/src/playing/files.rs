//! Opens the saves and the replays that verbs are given.

use std::io::Read;
use std::path::Path;

use precast::{Engine, Limits, Playback, PlaybackError, Replay, Save};
use precast_build::Code;

use super::content::Content;
use super::outcome::Stop;
use super::script::headless_limits;
use crate::context::Context;
use crate::output::{Failure, refused_load, refused_replay};

/// Whether a file's first bytes pass a test, whatever its name.
pub(crate) fn starts_as(path: &Path, is_one: fn(&[u8]) -> bool) -> bool {
    let mut start = [0; 8];
    precast_file::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && is_one(&start)
}

/// An engine in the state of the save that was read from `file`.
pub(crate) fn resume(
    file: &Path,
    save: &Save,
    content: &Content,
    limits: Limits,
) -> Result<Engine, Failure> {
    Engine::resume(&content.game, &content.revision, save, limits)
        .and_then(|startup| startup.finish(&mut ()))
        .map_err(|error| refused_load(file, error))
}

pub(crate) fn read_replay(file: &Path) -> Result<Replay, Failure> {
    Replay::read(file).map_err(|error| refused_replay(file, error))
}

/// A playback of the replay that was read from `file`.
pub(crate) fn play_back(
    file: &Path,
    replay: &Replay,
    content: &Content,
    context: &Context,
) -> Result<Playback, Failure> {
    Playback::new(&content.game, &content.revision, replay, headless_limits(context), &mut ())
        .map_err(|error| refused_playback(file, error, context))
}

pub(crate) fn refused_playback(file: &Path, error: PlaybackError, context: &Context) -> Failure {
    let Stop { code, message, help, .. } = stop(error, context);
    Failure::refused(file, code, message, help)
}

/// Gives an error of playback its diagnostic code and help.
pub(crate) fn stop(error: PlaybackError, context: &Context) -> Stop {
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
