//! `build --watch`, and the watching of content that `run --watch` shares.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use notify::{Event, RecursiveMode, Watcher};
use precast_build::Compiled;

use super::compile::build;
use crate::console::Failure;
use crate::context::Context;

/// Long enough for an editor to finish deleting a file and writing it anew.
const QUIET: Duration = Duration::from_millis(150);

pub(super) fn watch(root: &Path, output: &Path, context: &Context) -> Result<(), Failure> {
    each_build(root, Some(output), context, |compiled| {
        context.console.finish(
            compiled.map_err(Failure::from).and_then(|compiled| build(compiled, output, context)),
        );
    })
}

/// Compiles, then compiles again after each change to anything but `output`, until the process is ended.
///
/// Folders are watched instead of files, since a watch on a file ends when it is replaced. They are
/// watched before each build, so that no change falls between the reading and the watching.
pub(super) fn each_build(
    root: &Path,
    output: Option<&Path>,
    context: &Context,
    mut built: impl FnMut(io::Result<Compiled>),
) -> Result<(), Failure> {
    let mut inputs = BTreeSet::from_iter(context.compile(root)?.inputs);
    loop {
        let (sender, events) = channel();
        let mut watcher = notify::recommended_watcher(sender).map_err(io::Error::other)?;
        let watched = folders(&inputs);
        for folder in &watched {
            // One that has just gone is noticed through its parent, or by the build.
            match watcher.watch(folder, RecursiveMode::NonRecursive) {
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
        let compiled = context.compile(root);
        if let Ok(compiled) = &compiled {
            inputs = compiled.inputs.iter().cloned().collect();
        }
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
