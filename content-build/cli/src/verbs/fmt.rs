//! `fmt`: formats content files.

use std::path::PathBuf;

use clap::Args;
use precast_build::{Code, Compiler, Report, Rewrite};

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, OutputFile, Written};

/// Rewrite content files in canonical form
#[derive(Args)]
pub(super) struct Fmt {
    /// The folder that holds precast.json
    dir: Option<PathBuf>,
    /// Change nothing, and fail if any file would change
    #[arg(long)]
    check: bool,
}

impl Verb for Fmt {
    const NAME: &str = "fmt";
    const EXAMPLES: &[&str] = &["my-game --check"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let root = context.root(self.dir);
        let (report, rewrites) = context.with_compiler(&root, Compiler::format)?;
        let mut report = context.accept(report)?;
        if !self.check || rewrites.is_empty() {
            let files = rewrites.into_iter().map(|rewrite| OutputFile::in_root(&root, rewrite));
            return Ok(Written::write(files)?.print(report, context.console)?);
        }
        let unformatted = |rewrite: Rewrite| {
            let message = "this file is not in canonical form".into();
            Report::of_file(&rewrite.name, Code::Unformatted, message, "run `fmt`".into())
                .diagnostics
        };
        report.diagnostics = rewrites.into_iter().flat_map(unformatted).collect();
        report.ok = false;
        report.errors = report.diagnostics.len();
        report.warnings = 0;
        Err(Failure::Refused(report))
    }
}
