//! What every verb needs: the game if there is one, a compiler, and a way to open packs.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use precast::{Game, LoadError, OpenError, Pack, PackError, ReplayError, Revision, SaveError};
use precast_build::{Code, Compiled, Compiler, Limit, Report};

use crate::arguments::Common;
use crate::console::{Console, Failure};
use crate::mapped;

/// The game whose binary this is.
#[derive(Clone)]
pub(crate) struct Own {
    pub game: Game,
    pub package: &'static str,
    pub content: PathBuf,
    pub picture: Option<Describe>,
    pub outcome: Option<Describe>,
    #[cfg(feature = "play")]
    pub paint: Option<crate::canvas::Paint>,
    /// The table that an option of `run` adds a record to, and the option's help.
    pub record_option: Option<(&'static str, &'static str)>,
    /// That option's file.
    pub record: Option<PathBuf>,
}

pub(crate) type Describe = fn(&precast::Engine) -> String;

#[derive(Clone)]
pub(crate) struct Context {
    pub own: Option<Own>,
    pub console: Console,
    pub threads: Option<usize>,
    limits: Vec<(Limit, usize)>,
    /// What packs are mounted on, and content is compiled against.
    pub base: Option<(Game, Revision)>,
    /// What a base pack is mounted for. With none, a game is made from its schema.
    pub game: Option<Game>,
    /// Every file of content, and every pack, that has been read.
    inputs: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Context {
    pub fn new(own: Option<Own>, common: &Common, console: Console) -> Result<Self, Failure> {
        if let Some(Err(why)) = own.as_ref().map(|own| own.game.model()) {
            return Err(Failure::Refused(Report::of_file(
                "<the game's types>",
                Code::InvalidSchema,
                why.to_string(),
                String::new(),
            )));
        }
        let mut context = Self {
            game: own.as_ref().map(|own| own.game.clone()),
            own,
            console,
            threads: common.threads.map(usize::from),
            limits: common.limits.clone(),
            base: None,
            inputs: Arc::default(),
        };
        if !common.bases.is_empty() {
            // A verb that watches keeps its base for long enough to see it rewritten, so it is not mapped.
            context.base = Some(context.stack_with(
                &common.bases,
                |path| Pack::read(path),
                &mut |compiled| context.warn(compiled),
            )?);
        }
        Ok(context)
    }

    pub fn pinned(&self, game: &Game) -> Self {
        Self { game: Some(game.clone()), ..self.clone() }
    }

    /// As the plain `precast` command would be.
    pub fn untyped(&self) -> Self {
        Self { own: None, game: None, ..self.clone() }
    }

    /// The folder given, or else the game's content, or else the current one.
    pub fn root(&self, given: Option<PathBuf>) -> PathBuf {
        let nearby = |content: &Path| {
            let relative = std::env::current_dir()
                .ok()
                .and_then(|here| Some(content.strip_prefix(here).ok()?.to_owned()));
            relative.unwrap_or_else(|| content.to_owned())
        };
        let root = given.or_else(|| Some(nearby(&self.own.as_ref()?.content)));
        root.filter(|root| !root.as_os_str().is_empty()).unwrap_or_else(|| ".".into())
    }

    /// Does some of the compiler's work on the threads asked for, with a progress bar on a terminal.
    pub fn with_compiler<R: Send>(
        &self,
        root: &Path,
        work: impl FnOnce(&Compiler) -> io::Result<R> + Send,
    ) -> io::Result<R> {
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr());
        bar.set_style(
            ProgressStyle::with_template("compiling {wide_bar} {pos}/{len}")
                .map_err(io::Error::other)?,
        );
        let shown = bar.clone();
        let limited = self
            .limits
            .iter()
            .fold(Compiler::new(root), |compiler, &(limit, value)| compiler.limit(limit, value));
        let mut compiler = limited.on_progress(move |_, total| {
            shown.set_length(total as u64);
            shown.inc(1);
        });
        if let Some((_, base)) = &self.base {
            compiler = compiler.base(base.clone());
        }
        if let Some(Own { game, package, content, record_option, record, .. }) = &self.own {
            let is_own = root.canonicalize().ok() == content.canonicalize().ok();
            let renew = format!(
                "cargo run -p {package} -- schema{}",
                if is_own {
                    String::new()
                } else {
                    format!(" {}", shell_word(&root.to_string_lossy()))
                }
            );
            compiler = compiler.game(game.model().map_err(io::Error::other)?, renew);
            if let Some(((table, _), file)) = record_option.zip(record.as_ref()) {
                compiler = compiler.given(table, file);
            }
        }
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.unwrap_or(0))
            .build()
            .map_err(io::Error::other)?;
        let result = pool.install(|| work(&compiler));
        bar.finish_and_clear();
        result
    }

    pub fn compile(&self, root: &Path) -> io::Result<Compiled> {
        self.with_compiler(root, Compiler::compile)
            .inspect(|compiled| self.inputs().extend(compiled.inputs.iter().cloned()))
    }

    /// Mounts each of some packs or content roots on those before it.
    pub fn stack(&self, sources: &[PathBuf]) -> Result<(Game, Revision), Failure> {
        self.stack_with(sources, |path| self.map(path), &mut |compiled| self.warn(compiled))
    }

    fn warn(&self, compiled: &Compiled) {
        if compiled.report.ok {
            self.console.diagnose(&compiled.report)
        }
    }

    /// Refuses to write over a file that this verb has read.
    pub fn spare(&self, output: &Path) -> io::Result<()> {
        if output.canonicalize().is_ok_and(|real| real.is_file() && self.inputs().contains(&real)) {
            return Err(io::Error::other(format!(
                "{} is part of the content; choose another file to write",
                output.display()
            )));
        }
        Ok(())
    }

    fn inputs(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.inputs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// As `stack`, but `open` opens each pack, and `seen` is shown each compilation.
    pub fn stack_with(
        &self,
        sources: &[PathBuf],
        open: impl Fn(&Path) -> Result<Pack, OpenError>,
        seen: &mut dyn FnMut(&Compiled),
    ) -> Result<(Game, Revision), Failure> {
        let mut context = self.clone();
        for source in sources {
            let pack = match source
                .is_dir()
                .then(|| context.compile(source))
                .transpose()?
                .inspect(|compiled| seen(compiled))
            {
                Some(Compiled { pack: Some(bytes), .. }) => {
                    Pack::from_bytes(bytes).map_err(OpenError::Pack)
                }
                Some(Compiled { report, .. }) => return Err(Failure::Refused(report)),
                None => open(source),
            };
            context.base = Some(context.mount(pack, source)?);
            context.own.iter_mut().for_each(|own| own.record = None);
        }
        Ok(context.base.ok_or_else(|| io::Error::other("no pack is given"))?)
    }

    /// Shows a report's warnings and returns it, or fails with its errors.
    pub fn accept(&self, report: Report) -> Result<Report, Failure> {
        if !report.ok {
            return Err(Failure::Refused(report));
        }
        self.console.diagnose(&report);
        Ok(report)
    }

    /// Warns of each thing that two layers write.
    pub fn conflicts(&self, revision: &Revision, report: &mut Report) {
        let mut own = Report::default();
        for conflict in revision.conflicts() {
            for report in [&mut own, &mut *report] {
                report.warn(
                    conflict.winner,
                    Code::LayerConflict,
                    conflict.to_string(),
                    String::new(),
                );
            }
        }
        self.console.diagnose(&own);
    }

    /// Maps a pack. The verb stops with a message if the file is then written to.
    pub fn map(&self, path: &Path) -> Result<Pack, OpenError> {
        mapped::open(path, !self.console.is_text())
    }

    /// Mounts a pack on the base if there is one, or else for this game, or for one made from the pack's own schema.
    pub fn mount(
        &self,
        pack: Result<Pack, OpenError>,
        path: &Path,
    ) -> Result<(Game, Revision), Failure> {
        self.inputs().extend(path.canonicalize());
        let pack = pack.map_err(|error| match error {
            OpenError::Pack(error) => refusal(path, error),
            error => io::Error::other(error).into(),
        })?;
        if let Some((game, base)) = &self.base {
            return Ok((game.clone(), base.mount([pack]).map_err(|error| refusal(path, error))?));
        }
        let game = match &self.game {
            Some(game) => game.clone(),
            None => Game::untyped(Arc::new(
                pack.archive().model().map_err(|error| refusal(path, error))?,
            )),
        };
        let revision = Revision::new(&game, pack).map_err(|error| refusal(path, error))?;
        Ok((game, revision))
    }
}

/// Text as it can be pasted into a shell.
fn shell_word(text: &str) -> String {
    if text.chars().all(|character| character.is_alphanumeric() || "/._-".contains(character)) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

pub(crate) fn refused_replay(file: &Path, error: ReplayError) -> Failure {
    let (code, help) = match error {
        ReplayError::Io { .. } | ReplayError::TooLarge => return io::Error::other(error).into(),
        ReplayError::UnsupportedVersion(_) | ReplayError::UnknownSection(_) => {
            (Code::UnsupportedVersion, "it is from a newer build")
        }
        ReplayError::NotAReplay => (Code::DamagedReplay, "`run --record` makes one"),
        _ => (Code::DamagedReplay, ""),
    };
    Failure::Refused(Report::of_file(&file.to_string_lossy(), code, error.to_string(), help.into()))
}

/// The refusal of a pack, of one of its levels, or of a save.
pub(crate) fn refusal(source: &Path, error: impl Into<LoadError>) -> Failure {
    const REBUILD: &str = "build it again from its content";
    let error = error.into();
    let (code, help) = match &error {
        LoadError::Pack(PackError::NotAPack) => {
            (Code::DamagedPack, "`build` makes a pack from a content root")
        }
        LoadError::Pack(PackError::Damaged { .. }) => (Code::DamagedPack, REBUILD),
        LoadError::Pack(PackError::UnsupportedVersion(_) | PackError::UnknownSection(_)) => {
            (Code::UnsupportedVersion, REBUILD)
        }
        LoadError::Pack(PackError::OtherSchema(_)) => (Code::OtherSchema, REBUILD),
        LoadError::Pack(PackError::BrokenRule { .. }) => {
            (Code::GameRule, "the game's own `check` shows where")
        }
        LoadError::Pack(PackError::Layer { .. }) => (Code::IncompatibleLayer, ""),
        LoadError::Save(SaveError::Io { .. }) => return io::Error::other(error).into(),
        LoadError::Save(SaveError::NotASave) => (Code::DamagedSave, "`run --save` makes one"),
        LoadError::Save(SaveError::Damaged(_)) => (Code::DamagedSave, ""),
        LoadError::Save(SaveError::UnsupportedVersion(_) | SaveError::UnknownSection(_)) => {
            (Code::UnsupportedVersion, "it is from a newer build")
        }
        LoadError::Save(SaveError::OtherGame(_) | SaveError::Incompatible { .. }) => {
            (Code::IncompatibleSave, "nothing has been changed")
        }
        _ => (Code::RunFailed, ""),
    };
    Failure::Refused(Report::of_file(
        &source.to_string_lossy(),
        code,
        error.to_string(),
        help.into(),
    ))
}
