//! The content that `run` and `replay` play: a pack, or a content root that is compiled first.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use precast::{Game, Limits, Pack, Revision};
use precast_build::{Code, Report, nearest_help};

use super::script::PLAYERS;
use crate::console::Failure;
use crate::context::Context;
use crate::mapped;

pub(super) struct Opened {
    pub path: PathBuf,
    pub game: Game,
    pub revision: Revision,
    /// The compiler's warnings.
    pub report: Report,
    pub compiling: Option<Duration>,
    /// When the pack began to be opened.
    pub started: Instant,
}

impl Opened {
    /// A pack that `may_change` is read and not mapped, since whatever changes it may write to it in place.
    pub fn new(
        source: Option<PathBuf>,
        layers: &[PathBuf],
        may_change: bool,
        context: &Context,
    ) -> Result<Self, Failure> {
        let path = context.root(source);
        let mut report = Report::default();
        // The compiled pack is mapped from a file, as a shipped game's would be.
        let mut compiled = None;
        let mut compiling = None;
        if path.is_dir() {
            let started = Instant::now();
            let built = context.compile(&path)?;
            report = context.accept(built.report)?;
            // It has no name, so a run that is killed leaves nothing behind.
            compiled.insert(tempfile::tempfile()?).write_all(&built.pack.unwrap_or_default())?;
            compiling = Some(started.elapsed());
        } else if context.own.as_ref().is_some_and(|own| own.record.is_some()) {
            return Err(io::Error::other(
                "a record cannot be added to a pack; give the content root",
            )
            .into());
        }
        let started = Instant::now();
        let pack = match compiled {
            Some(file) => mapped::map(file, &path, !context.console.is_text()),
            None if may_change => Pack::read(&path),
            None => context.map(&path),
        };
        let (game, revision) = context.mount(pack, &path)?;
        let mut beneath = context.clone();
        beneath.base = Some((game, revision));
        beneath.own.iter_mut().for_each(|own| own.record = None);
        let (game, revision) = match may_change {
            true => beneath.stack_with(layers, |path| Pack::read(path), &mut |_| {})?,
            false => beneath.stack(layers)?,
        };
        context.conflicts(&revision, &mut report);
        Ok(Self { path, game, revision, report, compiling, started })
    }
}

/// For a run that draws nothing.
pub(super) fn limits(context: &Context) -> Limits {
    context
        .threads
        .into_iter()
        .fold(Limits::default().players(PLAYERS).draw_lists(0), Limits::threads)
}

pub(crate) fn choose_level<'a>(
    asked: Option<&str>,
    revision: &'a Revision,
    source: &Path,
) -> Result<&'a str, Failure> {
    let ids = || revision.levels().map(|(_, id)| id);
    let (chosen, message) = match asked {
        Some(id) => {
            (revision.find_level(id).map(|level| level.index()), format!("unknown level `{id}`"))
        }
        None if ids().len() == 0 => (None, "there is no level".into()),
        None => (
            revision.start().map(|level| level.index()).or((ids().len() == 1).then_some(0)),
            "precast.json names no `start`, so choose a level with `--level`".into(),
        ),
    };
    chosen.and_then(|index| ids().nth(index)).ok_or_else(|| {
        Failure::Refused(Report::of_file(
            &source.to_string_lossy(),
            Code::UnknownReference,
            message,
            nearest_help(asked.unwrap_or_default(), ids()),
        ))
    })
}
