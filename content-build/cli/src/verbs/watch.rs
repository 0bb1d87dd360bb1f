//! `build --watch`, and the watching of content that `run --watch` and `play` share.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use notify::{Event, RecursiveMode, Watcher};
use precast::{Game, Pack, Revision};

use super::compile::build;
use crate::console::Failure;
use crate::context::Context;

/// Long enough for an editor to finish deleting a file and writing it anew.
const QUIET: Duration = Duration::from_millis(150);

pub(super) fn watch(root: &Path, output: &Path, context: &Context) -> Result<(), Failure> {
    let compile = |inputs: &mut Inputs| {
        context
            .compile(root)
            .inspect(|compiled| inputs.extend(compiled.inputs.iter().cloned()))
            .map_err(Failure::from)
    };
    each_build(Some(output), compile, |compiled| {
        context.console.finish(compiled.and_then(|compiled| build(compiled, output, context)));
    })
}

/// A base and its layers, as they are after each change to any of them. The thread is left to end with the process.
pub(crate) fn revisions(
    sources: Vec<PathBuf>,
    mut context: Context,
) -> Receiver<Result<(Game, Revision), Failure>> {
    let (sender, builds) = channel();
    std::thread::spawn(move || {
        let console = context.console;
        let stack = |inputs: &mut Inputs| {
            let mut reports = Vec::new();
            inputs.extend(
                sources
                    .iter()
                    .filter(|source| !source.is_dir())
                    .filter_map(|pack| pack.canonicalize().ok()),
            );
            // Whatever changes a pack may write to it in place, so it is read and not mapped.
            let (game, revision) =
                context.stack_with(&sources, |path| Pack::read(path), &mut |compiled| {
                    inputs.extend(compiled.inputs.iter().cloned());
                    reports.push(compiled.report.clone());
                })?;
            // An engine takes only revisions that were made for its own game.
            context.game = Some(game.clone());
            Ok((game, revision, reports))
        };
        let watched = each_build(None, stack, |built| {
            built.iter().flat_map(|built| &built.2).for_each(|report| console.diagnose(report));
            let _ = sender.send(built.map(|(game, revision, _)| (game, revision)));
        });
        if let Err(failure) = watched {
            let _ = sender.send(Err(failure));
        }
    });
    builds
}

type Inputs = BTreeSet<PathBuf>;

/// macOS allows few watches, but counts none beneath a recursive one.
const MODE: RecursiveMode =
    if cfg!(target_os = "macos") { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };

/// Builds, then builds again after each change to an input but `output`, until the process is ended.
///
/// Folders are watched instead of files, since a watch on a file ends when it is replaced. They are
/// watched before each build, so that no change falls between the reading and the watching.
fn each_build<T>(
    output: Option<&Path>,
    mut build: impl FnMut(&mut Inputs) -> Result<T, Failure>,
    mut built: impl FnMut(Result<T, Failure>),
) -> Result<(), Failure> {
    let mut inputs = Inputs::new();
    if let Err(failure @ Failure::Io(_)) = build(&mut inputs) {
        return Err(failure);
    }
    loop {
        let (sender, events) = channel();
        let mut watcher = notify::recommended_watcher(sender).map_err(io::Error::other)?;
        let watched = folders(&inputs);
        for folder in &watched {
            // One that has just gone is noticed through its parent, or by the build.
            match watcher.watch(folder, MODE) {
                Err(error) if folder.exists() => {
                    return Err(io::Error::other(format!(
                        "cannot watch {}: {error}",
                        folder.display()
                    ))
                    .into());
                }
                _ => {}
            }
        }
        let mut read = Inputs::new();
        let compiled = build(&mut read);
        // A build that fails may stop before it has read everything.
        read.extend(inputs.into_iter().filter(|_| compiled.is_err()));
        inputs = read;
        if folders(&inputs).is_subset(&watched) {
            built(compiled);
            let output = output.and_then(|output| output.canonicalize().ok()).unwrap_or_default();
            wait(&events, |path| path != output && matters(path, &inputs))?;
        }
    }
}

/// Each input that is a folder, and the nearest folder above each input.
fn folders(inputs: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
    let around = |input: &'_ PathBuf| {
        [
            input.is_dir().then(|| input.clone()),
            input.ancestors().skip(1).find(|above| above.is_dir()).map(Path::to_owned),
        ]
    };
    inputs.iter().flat_map(around).flatten().collect()
}

fn matters(path: &Path, inputs: &BTreeSet<PathBuf>) -> bool {
    let holds_an_input =
        inputs.range(path.to_owned()..).next().is_some_and(|input| input.starts_with(path));
    let hidden = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'));
    holds_an_input || (!hidden && path.parent().is_some_and(|folder| inputs.contains(folder)))
}

/// Returns once something that matters has changed, and then been left alone.
fn wait(
    events: &Receiver<notify::Result<Event>>,
    matters: impl Fn(&Path) -> bool,
) -> io::Result<()> {
    // Reading the content raises access events. After an error, anything may have changed.
    let is_change = |event: notify::Result<Event>| {
        event.map_or(true, |event| {
            event.need_rescan()
                || (!event.kind.is_access() && event.paths.iter().any(|path| matters(path)))
        })
    };
    while !is_change(events.recv().map_err(io::Error::other)?) {}
    let mut last = Instant::now();
    while let Some(Ok(event)) =
        QUIET.checked_sub(last.elapsed()).map(|left| events.recv_timeout(left))
    {
        if is_change(event) {
            last = Instant::now();
        }
    }
    Ok(())
}
