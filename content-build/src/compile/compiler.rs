//! `Compiler`, the entry point: it opens a content root and runs the stages that each command
//! needs.

use std::collections::BTreeMap;
use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use precast_core::catalog::Catalog;
use precast_core::determinism::float_mode::StandardFloats;
use precast_core::model::Model;
use precast_core::pack::Archive;

use super::assemble::{Purpose, assemble};
use super::cache::Cache;
use super::inputs::{Inputs, Progress};
use super::project::Project;
use super::rewrite::{format, migrate};
use super::schema::LoadedSchema;
use super::{project, schema};
use crate::diagnostics::{Code, Fault, Faults, Gauge, Limit, Limits, Location, Report};
use crate::import::{init, parse_json};
use crate::source::conventions::PROJECT_FILE;
use crate::source::{Document, Node, Reader, Rewrite, Root, schema_json, unreadable};

/// Compiles one content root. Files are read and compiled in parallel, on rayon's current pool.
///
/// ```
/// # fn example() -> std::io::Result<()> {
/// let compiled = precast_build::Compiler::new("content").compile()?;
/// eprint!("{}", compiled.report.render(false));
/// # Ok(()) }
/// ```
#[must_use]
pub struct Compiler {
    root: PathBuf,
    /// A game's own model, and the command that renews its `schema.json`.
    game: Option<(Arc<Model>, String)>,
    given: Option<(String, PathBuf)>,
    base: Option<Box<dyn Deref<Target = Catalog> + Send + Sync>>,
    limits: Limits,
    located: Option<String>,
    is_cached: bool,
    progress: Box<Progress>,
}

/// The outcome of compiling.
#[derive(Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// Every fault, and how near the limits are.
    pub report: Report,
    /// The pack's bytes, unless there are errors.
    pub pack: Option<Vec<u8>>,
    /// The files that were read and the folders that were searched.
    pub inputs: Vec<PathBuf>,
    /// Whether the game has rules that were not run, since the compiler was not given its types.
    pub rules_skipped: bool,
    /// Where each record of the table given to `locate` is written, by its key.
    #[doc(hidden)]
    pub records: BTreeMap<String, Location>,
}

impl Compiler {
    /// A compiler for the folder that holds `precast.json`, working from its `schema.json`.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            game: None,
            given: None,
            base: None,
            limits: Limits::default(),
            located: None,
            is_cached: false,
            progress: Box::new(|_, _| {}),
        }
    }

    /// Works from a game's own types and rules, as `Game::model` gives them. A `schema.json` that
    /// differs is reported, with the command `renew`.
    pub fn game(self, model: Arc<Model>, renew: impl Into<String>) -> Self {
        Self { game: Some((model, renew.into())), ..self }
    }

    /// Has `compile` add a record with the key `given` to a table that has a text key and one other
    /// property. The file, which may lie anywhere, holds that property's value.
    pub fn given(self, table: impl Into<String>, file: impl Into<PathBuf>) -> Self {
        Self { given: Some((table.into(), file.into())), ..self }
    }

    /// Gives the content that a layer is compiled against: a `Revision` of its base pack, with any layers that it
    /// needs mounted. The schema and the rules are that revision's.
    pub fn base(self, base: impl Deref<Target = Catalog> + Send + Sync + 'static) -> Self {
        Self { base: Some(Box::new(base)), ..self }
    }

    /// Sets a limit, to at least 1 and at most [`Limit::most`], whatever the project says.
    pub fn limit(self, limit: Limit, value: usize) -> Self {
        Self { limits: self.limits.with(limit, value), ..self }
    }

    /// Has `compile` keep its work on large levels and tables in the content root's `.precast-cache` folder, and do again
    /// only what has changed. The pack and the report are the same as without it.
    pub fn cached(self) -> Self {
        Self { is_cached: true, ..self }
    }

    /// Has `compile` say where the records of a table are written.
    #[doc(hidden)]
    pub fn locate(self, table: impl Into<String>) -> Self {
        Self { located: Some(table.into()), ..self }
    }

    /// Calls `progress`, from any thread, with how many steps are done and how many there are.
    pub fn on_progress(self, progress: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Checks the content and builds its pack. It is an error only if there is no project here;
    /// faults in the content are in the report.
    pub fn compile(&self) -> io::Result<Compiled> {
        // Entries record neither a base, nor a given record, nor where records are written.
        let is_plain = self.base.is_none() && self.given.is_none() && self.located.is_none();
        let mut cache = Cache::new(self.is_cached && is_plain);
        loop {
            let compiled = self.attempt(&mut cache)?;
            let Some(next) = cache.retry(!compiled.report.ok) else { return Ok(compiled) };
            cache = next;
        }
    }

    fn attempt(&self, cache: &mut Cache) -> io::Result<Compiled> {
        let given = self.given.as_ref().map(|(table, file)| {
            let named = |error| unreadable(file, error);
            let path = std::path::absolute(file).map_err(named)?;
            io::Result::Ok((table, path, std::fs::read(file).map_err(named)?))
        });
        let given = given.transpose()?;
        let mut rules_skipped = false;
        let mut records = BTreeMap::new();
        let (report, pack, inputs) = self.run(|run| {
            let mut inputs = run.read(cache)?;
            rules_skipped = inputs.lacks_rules();
            inputs.given = given.and_then(|(table, file, bytes)| {
                run.given(&inputs.schema.model, table, &file, bytes)
            });
            let assembled = assemble(&inputs, Purpose::Compile, cache, run.faults);
            let located = self.located.as_ref().and_then(|id| inputs.schema.model.table(id));
            records = located.map(|table| assembled.locate_records(table)).unwrap_or_default();
            assembled.pack.filter(|_| !run.faults.has_errors())
        })?;
        Ok(Compiled { report, pack, inputs, rules_skipped, records })
    }

    /// The files that are not in canonical form, with that form. Content with errors gives none.
    pub fn format(&self) -> io::Result<(Report, Vec<Rewrite>)> {
        let (report, rewrites, _) = self.run(|run| {
            let cache = &mut Cache::default();
            let inputs = run.read(cache)?;
            let mut assembled = assemble(&inputs, Purpose::Format, cache, run.faults);
            let pack = assembled.pack.take().filter(|_| !run.faults.has_errors())?;
            let draft = Archive::open(Box::new(pack))
                .and_then(|pack| inputs.draft(pack).map_err(|it| it.error));
            Some(draft.and_then(|catalog| format::rewrites(&catalog, &inputs, &assembled)))
        })?;
        Ok((report, rewrites.transpose().map_err(io::Error::other)?.unwrap_or_default()))
    }

    /// The files that migrating would write, in the order to write them: the manifest if it is new
    /// or extended, then each level that is not yet a complete World record 2. If the content or
    /// the manifest has errors, there are none.
    pub fn migrate(&self, manifest: &Path) -> io::Result<(Report, Vec<Rewrite>)> {
        let bytes = migrate::read_manifest(manifest)?;
        let (report, rewrites, _) = self.run(|run| {
            let cache = &mut Cache::default();
            let inputs = run.read(cache)?;
            let assembled = assemble(&inputs, Purpose::Migrate, cache, run.faults);
            migrate::plan(&inputs, &assembled, (manifest, bytes), run.faults)
        })?;
        Ok((report, rewrites.unwrap_or_default()))
    }

    /// The model that content is compiled against, unless the schema has errors.
    pub fn model(&self) -> io::Result<(Report, Option<Arc<Model>>)> {
        let (report, model, _) = self.run(|run| Some(run.schema()?.model))?;
        Ok((report, model))
    }

    /// The project's `schema.json` as the game's types would write it, or `None` if it is up to
    /// date.
    pub fn renew_schema(&self) -> io::Result<(Report, Option<Rewrite>)> {
        let (report, rewrite, _) = self.run(|run| {
            let text = schema_json(&self.game.as_ref()?.0);
            let file = run.project.schema.as_ref()?;
            let current =
                run.root.read(&file.name).map_err(|fault| run.faults.error(|| *fault)).ok()?;
            let path = run.root.destination(&file.name, &file.place, run.faults)?;
            let is_stale = current.as_deref() != Some(text.as_bytes());
            is_stale.then(|| Rewrite { name: file.name.clone(), path, text })
        })?;
        Ok((report, rewrite))
    }

    /// A `schema.json` and a `precast.json` for these LDtk files, Tiled files and files of data, which lie in the content root. The
    /// schema follows an editor's definitions, and holds every value of the data. Levels that a `precast.json` there lists already keep their ids
    /// if they can. Files with errors give none.
    pub fn init(&self, files: &[PathBuf]) -> io::Result<(Report, Vec<Rewrite>)> {
        let gauge = Gauge::new(self.limits);
        let root = Root::new(&self.root, &gauge).map_err(|error| self.unopened(error))?;
        let mut faults = Faults::new(&gauge);
        let names = files.iter().map(|file| root.name_of(file)).collect::<io::Result<Vec<_>>>()?;
        let earlier = self.run(|run| {
            let listed = run.project.levels.found.keys();
            let namings = listed.map(|(name, _)| (name.clone(), run.project.naming(name)));
            Some(namings.collect())
        });
        let earlier = earlier.ok().and_then(|(_, namings, _)| namings).unwrap_or_default();
        let rewrites = init(&root, &names, &earlier, &mut faults);
        Ok((faults.report(&self.root, &gauge), rewrites))
    }

    /// The id of the content that its project extends, if it is a layer.
    #[doc(hidden)]
    pub fn extends(&self) -> Option<String> {
        self.peek(|project, _| Some(project.get("extends")?.string().unwrap_or_default().into()))?
    }

    /// Reads from `precast.json` before the limits are known. Faults are dropped, since `run` reads
    /// the file again and reports them.
    fn peek<R>(&self, read: impl FnOnce(Node<'_>, &mut Reader<'_>) -> R) -> Option<R> {
        let gauge = Gauge::new(self.limits);
        let root = Root::new(&self.root, &gauge).ok()?;
        let mut faults = Faults::new(&gauge);
        let document =
            parse_json(PROJECT_FILE, root.read(PROJECT_FILE).ok()??, 2, &gauge, &mut faults)
                .ok()?;
        Some(read(document.root(), &mut Reader::new(&document.source, &mut faults)))
    }

    fn unopened(&self, error: io::Error) -> io::Error {
        let message = format!("cannot open the content root {}: {error}", self.root.display());
        io::Error::new(error.kind(), message)
    }

    fn run<R>(
        &self,
        work: impl FnOnce(&mut Run<'_, '_>) -> Option<R>,
    ) -> io::Result<(Report, Option<R>, Vec<PathBuf>)> {
        let _mode = StandardFloats::enter();
        let in_root = |error| self.unopened(error);
        let gauge = Gauge::new(self.limits.or(self.peek(project::limits).unwrap_or_default()));
        let root = Root::new(&self.root, &gauge).map_err(in_root)?;
        let mut faults = Faults::new(&gauge);
        let document = match root.read(PROJECT_FILE) {
            Ok(Some(bytes)) => {
                parse_json(PROJECT_FILE, bytes, usize::MAX, &gauge, &mut faults).ok()
            }
            Ok(None) => {
                let why = match self.root.is_dir() {
                    true => "it has no precast.json",
                    false => "it is a file; give the folder that holds precast.json",
                };
                return Err(in_root(io::Error::new(io::ErrorKind::NotFound, why)));
            }
            Err(fault) => {
                faults.error(|| *fault);
                None
            }
        };
        let result = document.as_ref().and_then(|document| {
            let project = Project::read(document, &root, &mut faults)?;
            work(&mut Run { compiler: self, root: &root, project: &project, faults: &mut faults })
        });
        Ok((faults.report(&self.root, &gauge), result, root.into_inputs()))
    }
}

/// One command's work on a project that has been read.
struct Run<'a, 'f> {
    compiler: &'a Compiler,
    root: &'a Root<'a>,
    project: &'a Project<'a>,
    faults: &'f mut Faults,
}

impl<'a> Run<'a, '_> {
    fn schema(&mut self) -> Option<LoadedSchema> {
        if self.project.extends.is_some() || self.compiler.base.is_some() {
            return schema::of_model(self.base()?.model(), "<the base's schema>", self.faults);
        }
        match &self.compiler.game {
            Some((model, renew)) => {
                schema::of_game(model, renew, self.project.schema.as_ref(), self.root, self.faults)
            }
            None => schema::read(self.project.schema.as_ref()?, self.root, self.faults),
        }
    }

    /// The catalog that a layer is compiled against. It reports a base that is missing, is not the
    /// one that the project extends, or is given for a project that is no layer.
    fn base(&mut self) -> Option<&'a Catalog> {
        let document = self.project.document;
        let base = self.compiler.base.as_ref().map(|base| &***base);
        let mut reader = Reader::new(&document.source, self.faults);
        let extends = self.project.extends.map(|node| reader.key(node));
        let (message, help) = match (extends, base) {
            (Some(None), _) => return None,
            (Some(Some(id)), Some(base))
                if base.layers().chain([base.id()]).any(|known| known == id) =>
            {
                return Some(base);
            }
            (Some(Some(id)), Some(base)) => (
                format!("this is a layer for `{id}`, and the base is `{}`", base.id()),
                "repeat `--base` for each pack that it needs, from the lowest",
            ),
            (Some(Some(id)), None) => (
                format!("this is a layer for `{id}`, and no base is given"),
                "give that pack with `--base PACK`",
            ),
            (None, _) => (
                "a base is given, and this is no layer".into(),
                "a layer has `extends` in place of `schema`",
            ),
        };
        let span = self.project.extends.map_or(Default::default(), |node| node.span());
        reader.fail(span, Code::IncompatibleLayer, &message, help)
    }

    /// Parses the file of `Compiler::given`, and finds the table `id` that it is for.
    fn given(
        &mut self,
        model: &Model,
        id: &str,
        file: &Path,
        bytes: Vec<u8>,
    ) -> Option<(usize, Document)> {
        let document =
            parse_json(&file.to_string_lossy(), bytes, 0, self.root.gauge, self.faults).ok()?;
        let table = model.tables().iter().position(|table| {
            table.record.name.id == id
                && table.record.fields.len() == 2
                && table.keys.len() == 1
                && !table.has_integer_keys()
        });
        if table.is_none() {
            let message =
                format!("there is no table `{id}` with a text key and one other property");
            let place = document.source.place(Default::default());
            self.faults.error(|| Fault::new(Code::UnknownReference, place, message));
        }
        table.zip(Some(document))
    }

    fn read(&mut self, cache: &mut Cache) -> Option<Inputs<'a>> {
        let schema = self.schema();
        let base = self.compiler.base.as_ref().map(|base| &***base);
        Inputs::read(
            (self.root, self.project),
            schema,
            base,
            &*self.compiler.progress,
            cache,
            self.faults,
        )
    }
}
