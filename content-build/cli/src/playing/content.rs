//! The content that `run` and `replay` play: a pack, or a content root that is compiled first.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use precast::{Game, Pack, Revision};
use precast_build::{Code, Report, nearest_help};

use crate::context::Context;
use crate::output::{Failure, mapped};

/// A base and its layers, mounted and ready to play.
pub(crate) struct Content {
    pub path: PathBuf,
    pub game: Game,
    pub revision: Revision,
    /// The compiler's warnings.
    pub report: Report,
    /// How long compiling took, if the source is a content root.
    pub compiling: Option<Duration>,
    /// When opening the pack began, from which the time of the load is counted.
    pub started: Instant,
}

impl Content {
    /// A pack that `may_change` is read and not mapped, since whatever changes it may write to it in place.
    pub fn new(
        source: Option<PathBuf>,
        layers: &[PathBuf],
        may_change: bool,
        context: &Context,
    ) -> Result<Self, Failure> {
        let path = context.root(source);
        let mut report = Report::default();
        let mut compiling = None;
        // The compiled pack is mapped from a file, as a shipped game's would be.
        let mut compiled = None;
        if path.is_dir() {
            let started = Instant::now();
            let built = context.compile(&path)?;
            report = context.accept(built.report)?;
            // The file has no name, so a run that is killed leaves nothing behind.
            let file = compiled.insert(tempfile::tempfile()?);
            file.write_all(&built.pack.unwrap_or_default())?;
            // Windows may date a write later, which would look like a change. A time that has been set stays.
            let _ = file.set_modified(SystemTime::now());
            compiling = Some(started.elapsed());
        } else if context.binary.as_ref().is_some_and(|binary| binary.record.is_some()) {
            let why = "a record cannot be added to a pack; give the content root";
            return Err(Failure::usage(why));
        }
        let started = Instant::now();
        let pack = match compiled {
            Some(file) => mapped::map(file, &path, !context.console.is_text()),
            None if may_change => Pack::read(&path),
            None => context.map(&path),
        };
        let mut on_base = context.clone();
        on_base.set_base(context.mount(pack, &path)?);
        let (game, revision) = match may_change {
            true => on_base.mount_all_with(layers, |path| Pack::read(path), &mut |_| {})?,
            false => on_base.mount_all(layers)?,
        };
        context.warn_of_conflicts(&revision, &mut report);
        Ok(Self { path, game, revision, report, compiling, started })
    }
}

/// The id of the level to load: the one asked for, or else the start level, or else the only one.
pub(crate) fn choose_level<'a>(
    asked: Option<&str>,
    revision: &'a Revision,
    source: &Path,
) -> Result<&'a str, Failure> {
    let only = revision.levels().next().filter(|_| revision.levels().len() == 1);
    let (chosen, message) = match asked {
        Some(id) => (revision.find_level(id), format!("unknown level `{id}`")),
        None if revision.levels().len() == 0 => (None, "there is no level".into()),
        None => (
            revision.start().or(only.map(|(level, _)| level)),
            "precast.json names no `start`, so choose a level with `--level`".into(),
        ),
    };
    chosen.map(|level| revision.level_name(level)).ok_or_else(|| {
        let help = nearest_help(asked.unwrap_or_default(), revision.levels().map(|(_, id)| id));
        Failure::refused(source, Code::UnknownReference, message, &help)
    })
}
