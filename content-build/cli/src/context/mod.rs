//! What every verb is given: the game if there is one, a compiler, and a way to open packs.

mod binary;
mod options;
pub(crate) mod paths;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use binary::{Describe, GameBinary};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
pub(crate) use options::Common;
use precast::inspector::Files;
use precast::{Game, Limits, OpenError, Pack, Revision};
use precast_build::{Code, Compiled, Compiler, Limit, Report};

use crate::output::{Console, Failure, mapped, refused_load};

#[derive(Clone)]
pub(crate) struct Context {
    /// `None` in the plain `precast` command.
    pub binary: Option<GameBinary>,
    pub console: Console,
    /// The description of the whole command line.
    pub command: Arc<clap::Command>,
    threads: Option<usize>,
    limits: Vec<(Limit, usize)>,
    /// The content that layers are compiled against and mounted on.
    pub base: Option<(Game, Revision)>,
    /// The game that a base pack is content for. With `None`, a game is made from the pack's own schema.
    pub game: Option<Game>,
    /// A table whose records the compiler is to find in their files.
    located: Option<String>,
    /// Whether the compiler keeps its work between builds.
    is_cached: bool,
    /// Every content file and pack that has been read, so that no output replaces one.
    inputs: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Context {
    pub fn new(
        binary: Option<GameBinary>,
        command: clap::Command,
        common: &Common,
        console: Console,
    ) -> Result<Self, Failure> {
        if let Some(Err(why)) = binary.as_ref().map(|binary| binary.game.model()) {
            let source = Path::new("<the game's types>");
            return Err(Failure::refused(source, Code::InvalidSchema, why, ""));
        }
        let mut context = Self {
            game: binary.as_ref().map(|binary| binary.game.clone()),
            binary,
            console,
            command: Arc::new(command),
            threads: common.threads.map(usize::from),
            limits: common.limits.clone(),
            base: None,
            located: None,
            is_cached: false,
            inputs: Arc::default(),
        };
        if !common.bases.is_empty() {
            // A verb that watches keeps its base for long enough to see it rewritten, so it is not mapped.
            let show = &mut |compiled: &Compiled| context.show_warnings(compiled);
            context.base =
                Some(context.mount_all_with(&common.bases, |path| Pack::read(path), show)?);
        }
        Ok(context)
    }

    /// A copy that opens every pack for `game`.
    pub fn with_game(&self, game: &Game) -> Self {
        Self { game: Some(game.clone()), ..self.clone() }
    }

    /// A copy whose builds use the cache, if `is_cached`.
    pub fn with_cache(&self, is_cached: bool) -> Self {
        Self { is_cached, ..self.clone() }
    }

    /// A copy that knows no game, as the plain `precast` command would be.
    pub fn untyped(&self) -> Self {
        Self { binary: None, game: None, ..self.clone() }
    }

    /// Makes `base` the content that later layers go on. The record option applies only to the lowest pack.
    pub fn set_base(&mut self, base: (Game, Revision)) {
        self.base = Some(base);
        if let Some(binary) = &mut self.binary {
            binary.record = None;
        }
    }

    /// The content root: the folder given, or else the game's content, or else the current folder.
    pub fn root(&self, given: Option<PathBuf>) -> PathBuf {
        let relative = |content: &Path| {
            let here = std::env::current_dir().ok()?;
            Some(content.strip_prefix(here).ok()?.to_owned())
        };
        let root = given.or_else(|| {
            let content = &self.binary.as_ref()?.content;
            Some(relative(content).unwrap_or_else(|| content.clone()))
        });
        root.filter(|root| !root.as_os_str().is_empty()).unwrap_or_else(|| ".".into())
    }

    /// The game's limits, with the threads that `--threads` asks for.
    pub fn engine_limits(&self) -> Limits {
        let limits = self.binary.as_ref().map(|binary| binary.limits.clone()).unwrap_or_default();
        self.threads.into_iter().fold(limits, Limits::threads)
    }

    /// Shows a report's warnings and returns it, or fails with its errors.
    pub fn accept(&self, report: Report) -> Result<Report, Failure> {
        if !report.ok {
            return Err(Failure::Refused(report));
        }
        self.console.diagnose(&report);
        Ok(report)
    }

    /// Refuses an output path that is a file which this verb has read.
    pub fn check_output(&self, output: &Path) -> Result<(), Failure> {
        let is_input = |real: &Path| self.inputs().iter().any(|input| paths::is_same(input, real));
        if output.canonicalize().is_ok_and(|real| real.is_file() && is_input(&real)) {
            let file = output.display();
            let why = format!("{file} is part of the content; choose another file to write");
            return Err(Failure::usage(why));
        }
        Ok(())
    }

    fn inputs(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.inputs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Compiling.
impl Context {
    /// Runs `work` with a compiler for `root`, on the threads asked for, with a progress bar on a terminal.
    pub fn with_compiler<R: Send>(
        &self,
        root: &Path,
        work: impl FnOnce(&Compiler) -> io::Result<R> + Send,
    ) -> io::Result<R> {
        let style = ProgressStyle::with_template("compiling {wide_bar} {pos}/{len}");
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr());
        bar.set_style(style.map_err(io::Error::other)?);
        let shown = bar.clone();
        let compiler = self.compiler(root)?.on_progress(move |done, total| {
            shown.set_length(total as u64);
            shown.set_position(done as u64);
        });
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0));
        let result = pool.build().map_err(io::Error::other)?.install(|| work(&compiler));
        bar.finish_and_clear();
        result
    }

    fn compiler(&self, root: &Path) -> io::Result<Compiler> {
        let mut compiler = Compiler::new(root);
        for &(limit, value) in &self.limits {
            compiler = compiler.limit(limit, value);
        }
        if self.is_cached {
            compiler = compiler.cached();
        }
        if let Some(table) = &self.located {
            compiler = compiler.locate(table);
        }
        if let Some((_, base)) = &self.base {
            compiler = compiler.base(base.clone());
        }
        if let Some(GameBinary { game, package, content, record_option, record, .. }) = &self.binary
        {
            let mut renew = format!("cargo run -p {package} -- schema");
            if root.canonicalize().ok() != content.canonicalize().ok() {
                renew = format!("{renew} {}", paths::as_word(root)?);
            }
            compiler = compiler.game(game.model().map_err(io::Error::other)?, renew);
            if let Some(((table, _), file)) = record_option.zip(record.as_ref()) {
                compiler = compiler.given(table, file);
            }
        }
        Ok(compiler)
    }

    pub fn compile(&self, root: &Path) -> io::Result<Compiled> {
        self.with_compiler(root, Compiler::compile)
            .inspect(|compiled| self.inputs().extend(compiled.inputs.iter().cloned()))
    }

    pub fn show_warnings(&self, compiled: &Compiled) {
        if compiled.report.ok {
            self.console.diagnose(&compiled.report)
        }
    }
}

/// Those of `sources` that are content roots, in order, each with its pack's id. They are the last packs of `revision`.
pub(crate) fn roots_among<'a>(
    sources: &'a [PathBuf],
    revision: &'a Revision,
) -> impl Iterator<Item = (String, PathBuf)> + 'a {
    let ids = [revision.id()].into_iter().chain(revision.layers());
    let ids = ids.skip(1 + revision.layers().count() - sources.len());
    ids.zip(sources).filter(|(_, path)| path.is_dir()).map(|(id, path)| (id.into(), path.clone()))
}

/// Opening packs.
impl Context {
    /// Maps a pack. The verb stops with a message if the file is then written to.
    pub fn map(&self, path: &Path) -> Result<Pack, OpenError> {
        mapped::open(path, !self.console.is_text())
    }

    /// Mounts a pack as a layer on the base, or opens it as a base if there is none. `path` is where it came from.
    pub fn mount(
        &self,
        pack: Result<Pack, OpenError>,
        path: &Path,
    ) -> Result<(Game, Revision), Failure> {
        self.inputs().extend(path.canonicalize());
        let pack = pack.map_err(|error| match error {
            OpenError::Pack(error) => refused_load(path, error),
            error => io::Error::other(error).into(),
        })?;
        if let Some((game, base)) = &self.base {
            let revision = base.mount([pack]).map_err(|error| refused_load(path, error))?;
            return Ok((game.clone(), revision));
        }
        let game = match &self.game {
            Some(game) => game.clone(),
            None => Game::untyped(Arc::new(
                pack.archive().model().map_err(|error| refused_load(path, error))?,
            )),
        };
        let revision = Revision::new(&game, pack).map_err(|error| refused_load(path, error))?;
        Ok((game, revision))
    }

    /// Mounts each source on those before it. A source is a pack, or a content root that is compiled first.
    pub fn mount_all(&self, sources: &[PathBuf]) -> Result<(Game, Revision), Failure> {
        self.mount_all_with(sources, |path| self.map(path), &mut |compiled| {
            self.show_warnings(compiled)
        })
    }

    /// As `mount_all`, but `open` opens each pack, and `on_compiled` is shown the result of each compilation.
    pub fn mount_all_with(
        &self,
        sources: &[PathBuf],
        open: impl Fn(&Path) -> Result<Pack, OpenError>,
        on_compiled: &mut dyn FnMut(&Compiled),
    ) -> Result<(Game, Revision), Failure> {
        let mut context = self.clone();
        for run in sources.chunk_by(|a, b| !a.is_dir() && !b.is_dir()) {
            if let [root] = run
                && root.is_dir()
            {
                let compiled = context.compile(root)?;
                on_compiled(&compiled);
                let bytes = compiled.pack.ok_or(Failure::Refused(compiled.report))?;
                let pack = Pack::from_bytes(bytes).map_err(OpenError::Pack);
                context.set_base(context.mount(pack, root)?);
                continue;
            }
            let (base, layers) = run.split_at(usize::from(context.base.is_none()));
            context.mount_each(base, &open)?;
            match context.mount_together(layers, &open) {
                Some(mounted) => context.set_base(mounted),
                None => context.mount_each(layers, &open)?,
            }
        }
        context.base.ok_or_else(|| Failure::usage("no pack is given"))
    }

    /// As `mount_all`, and finds where the records of a table are written in those sources that are content roots.
    pub fn mount_located(
        &self,
        sources: &[PathBuf],
        table: &str,
        on_compiled: impl Fn(&Compiled),
    ) -> Result<(Revision, Files), Failure> {
        let context = Self { located: Some(table.into()), ..self.clone() };
        let mut located = Vec::new();
        let (_, revision) =
            context.mount_all_with(sources, |path| Pack::read(path), &mut |compiled| {
                on_compiled(compiled);
                located.push(compiled.records.clone());
            })?;
        let files =
            roots_among(sources, &revision).zip(located).flat_map(|((pack, _), records)| {
                records.into_iter().map(move |(key, at)| ((pack.clone(), key), (at.file, at.line)))
            });
        let files = files.collect();
        Ok((revision, files))
    }

    /// Mounts several layers with one merge of the tables. `None` if they are refused, and then `mount_each` finds
    /// the file to blame.
    fn mount_together(
        &self,
        layers: &[PathBuf],
        open: impl Fn(&Path) -> Result<Pack, OpenError>,
    ) -> Option<(Game, Revision)> {
        let (game, base) = self.base.as_ref().filter(|_| layers.len() > 1)?;
        self.inputs().extend(layers.iter().flat_map(|path| path.canonicalize()));
        let packs: Vec<_> = layers.iter().map(|path| open(path).ok()).collect::<Option<_>>()?;
        Some((game.clone(), base.mount(packs).ok()?))
    }

    fn mount_each(
        &mut self,
        paths: &[PathBuf],
        open: impl Fn(&Path) -> Result<Pack, OpenError>,
    ) -> Result<(), Failure> {
        for path in paths {
            self.set_base(self.mount(open(path), path)?);
        }
        Ok(())
    }

    /// As `mount_all`, then verifies every byte and warns of conflicts between layers.
    pub fn mount_verified(&self, sources: &[PathBuf]) -> Result<Revision, Failure> {
        let (_, revision) = self.mount_all(sources)?;
        revision.verify_all().map_err(|error| refused_load(&sources[0], error))?;
        self.warn_of_conflicts(&revision, &mut Report::default());
        Ok(revision)
    }

    /// Shows a warning for each thing that two layers both write, and adds the warnings to `report`.
    pub fn warn_of_conflicts(&self, revision: &Revision, report: &mut Report) {
        let mut shown = Report::default();
        for conflict in revision.conflicts() {
            let message = conflict.to_string();
            for report in [&mut shown, &mut *report] {
                report.warn(conflict.winner, Code::LayerConflict, message.clone(), String::new());
            }
        }
        self.console.diagnose(&shown);
    }
}
