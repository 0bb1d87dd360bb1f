//! `init`: makes a content root from an editor's files, or from tables.

use std::path::{Path, PathBuf};

use clap::Args;
use precast_build::{Code, Compiler, Rewrite, rust_types};
use serde_json::Value;

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, OutputFile, Written};

/// Write precast.json and a schema for LDtk files, Tiled files or tables
#[derive(Args)]
pub(super) struct Init {
    /// The folder that holds them
    dir: PathBuf,
    /// The LDtk projects, Tiled maps, JSON files and spreadsheets
    #[arg(long, required = true, num_args = 1.., value_name = "FILE")]
    from: Vec<PathBuf>,
    /// Also write the tables as Rust types
    #[arg(long, value_name = "FILE")]
    rust: Option<PathBuf>,
    /// Replace any of those files that is there
    #[arg(long)]
    force: bool,
}

impl Verb for Init {
    const NAME: &str = "init";
    const EXAMPLES: &[&str] =
        &["my-game --from my-game/world.ldtk", "data --from data/units.csv --rust src/tables.rs"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        if context.base.is_some() {
            return Err(Failure::usage(
                "a layer has its base's schema, so `init` cannot make one; write its precast.json with `extends`",
            ));
        }
        let root = &self.dir;
        let (report, rewrites) =
            context.with_compiler(root, |compiler| compiler.init(&self.from))?;
        if !report.ok {
            return Err(Failure::Refused(report));
        }
        if let Some(path) = &self.rust {
            self.check_rust(path, &rewrites)?;
        }
        let files = Vec::from_iter(rewrites.into_iter().map(|it| OutputFile::in_root(root, it)));
        files.iter().try_for_each(|file| self.may_write(file))?;
        // The files are written before they are checked, so that a fault in a level can be mended against them.
        let mut written = Written::write(files)?;
        let mut checked = context.untyped().compile(root)?.report;
        // With a schema, titles and notes are no longer guesses, so only the first report has these.
        let guesses = report.diagnostics.into_iter().filter(|it| it.code == Code::Spreadsheet);
        checked.diagnostics.extend(guesses.inspect(|_| checked.warnings += 1));
        let report = context.accept(checked)?;
        if let Some(path) = &self.rust {
            let (refusal, model) = context.untyped().with_compiler(root, Compiler::model)?;
            let model = model.ok_or(Failure::Refused(refusal))?;
            let file = OutputFile::at(path.clone(), rust_types(&model));
            self.may_write(&file)?;
            written.add(file)?;
        }
        Ok(written.print(report, context.console)?)
    }
}

impl Init {
    /// Refuses `--rust` before anything is written, if it cannot be done.
    fn check_rust(&self, path: &Path, rewrites: &[Rewrite]) -> Result<(), Failure> {
        let has_levels = |it: &Rewrite| {
            serde_json::from_str::<Value>(&it.text).is_ok_and(|it| it.get("levels").is_some())
        };
        if rewrites.iter().any(has_levels) {
            return Err(Failure::usage("`--rust` is for tables alone, with no editor's file"));
        }
        // With a new schema, the types are new too.
        let is_new = rewrites.iter().any(|it| !it.path.exists());
        if is_new { self.may_write(&OutputFile::at(path.into(), String::new())) } else { Ok(()) }
    }

    fn may_write(&self, file: &OutputFile) -> Result<(), Failure> {
        match file.would_replace().filter(|_| !self.force) {
            Some(path) => Err(Failure::usage(format!(
                "{} is there already; `--force` replaces it, and any edits to it are lost",
                path.display()
            ))),
            None => Ok(()),
        }
    }
}
