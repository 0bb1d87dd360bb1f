//! `build --watch`, and the watching of content that `run --watch` and `play` share.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};

use precast::{Game, Pack, Revision};

use super::compile::build;
use super::snapshot::{Inputs, Snapshot};
use crate::console::Failure;
use crate::context::Context;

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
            inputs.extend(sources.iter().filter(|source| !source.is_dir()).cloned());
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

/// Builds, then builds again after each change to an input but `output`, until the process is ended.
///
/// The inputs are looked at before each build, so that no change falls between the reading and the looking.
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
        let before = Snapshot::around(&inputs);
        let mut read = Inputs::new();
        let compiled = build(&mut read);
        // A build that fails may stop before it has read everything.
        read.extend(inputs.into_iter().filter(|_| compiled.is_err()));
        inputs = read;
        if let Some(before) = before.narrowed(&inputs) {
            built(compiled);
            before.wait(&output.and_then(|output| output.canonicalize().ok()).unwrap_or_default());
        }
    }
}
