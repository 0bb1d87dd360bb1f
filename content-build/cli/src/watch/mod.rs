//! Builds content again whenever it changes, for `build --watch`, `run --watch` and `play`.

mod poll;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};

use poll::{FileStates, Inputs};
use precast::{Engine, Game, Pack, Revision};

use crate::context::Context;
use crate::output::Failure;

/// The result of each build of a base and its layers.
pub(crate) type Builds = Receiver<Result<(Game, Revision), Failure>>;

/// Mounts `sources` on another thread, now and after each change to any of them. The thread ends with the process.
pub(crate) fn revisions(sources: Vec<PathBuf>, context: Context) -> Builds {
    let mut context = context.with_cache(true);
    let (sender, builds) = channel();
    std::thread::spawn(move || {
        let console = context.console;
        let mount = |inputs: &mut Inputs| {
            let mut reports = Vec::new();
            inputs.extend(sources.iter().filter(|source| !source.is_dir()).cloned());
            // Whatever changes a pack may write to it in place, so it is read and not mapped.
            let (game, revision) =
                context.mount_all_with(&sources, |path| Pack::read(path), &mut |compiled| {
                    inputs.extend(compiled.inputs.iter().cloned());
                    reports.push(compiled.report.clone());
                })?;
            // An engine takes only revisions that were made for its own game.
            context.game = Some(game.clone());
            Ok((game, revision, reports))
        };
        let watched = each_build(None, mount, |built| {
            let _ = sender.send(built.map(|(game, revision, reports)| {
                reports.iter().for_each(|report| console.diagnose(report));
                (game, revision)
            }));
        });
        if let Err(failure) = watched {
            let _ = sender.send(Err(failure));
        }
    });
    builds
}

/// Whether the engine is playing this very content, so that a reload would change nothing.
pub(crate) fn is_playing(engine: &Engine, revision: &Revision) -> bool {
    revision.content_hash() == engine.world().revision().content_hash()
        && engine.loading().is_none()
}

/// Calls `build` and gives its result to `on_built`, then again after each change to an input other than `output`,
/// until the process is ended. `build` adds the paths that it reads to the set that it is given.
///
/// The state of the inputs is recorded before each build, so that a change during the build is not missed.
pub(crate) fn each_build<T>(
    output: Option<&Path>,
    mut build: impl FnMut(&mut Inputs) -> Result<T, Failure>,
    mut on_built: impl FnMut(Result<T, Failure>),
) -> Result<(), Failure> {
    let mut inputs = Inputs::new();
    if let Err(failure @ Failure::Io(_)) = build(&mut inputs) {
        return Err(failure);
    }
    // The files as they were before an edit, while a build of that edit is tried without waiting for quiet.
    let mut hurried = None::<FileStates>;
    let output = || output.and_then(|output| output.canonicalize().ok()).unwrap_or_default();
    loop {
        let before = FileStates::around(&inputs);
        let mut read = Inputs::new();
        let built = build(&mut read);
        // A build that fails may stop before it has read everything.
        read.extend(inputs.into_iter().filter(|_| built.is_err()));
        inputs = read;
        let before = before.narrowed(&inputs);
        // An editor may still have been writing, so a failure is shown only once it has finished.
        if let Some(earlier) = hurried.take().filter(|_| built.is_err() || before.is_none()) {
            earlier.wait_for_quiet(&output());
        } else if let Some(mut before) = before {
            on_built(built);
            match before.wait(&output()) {
                true => hurried = Some(before),
                false => before.wait_for_quiet(&output()),
            }
        }
    }
}
