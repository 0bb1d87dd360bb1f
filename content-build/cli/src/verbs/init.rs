//! `init`: makes a content root from an editor's files.

use std::path::PathBuf;

use clap::Args;
use precast_build::Rewrite;

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, OutputFile, Written};

/// Write precast.json and a schema for LDtk or Tiled files
#[derive(Args)]
pub(super) struct Init {
    /// The folder that holds them
    dir: PathBuf,
    /// The LDtk projects and Tiled maps
    #[arg(long, required = true, num_args = 1.., value_name = "FILE")]
    from: Vec<PathBuf>,
    /// Replace a precast.json or schema.json that is there
    #[arg(long)]
    force: bool,
}

impl Verb for Init {
    const NAME: &str = "init";
    const EXAMPLES: &[&str] = &["my-game --from my-game/world.ldtk"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let root = &self.dir;
        let (report, rewrites) =
            context.with_compiler(root, |compiler| compiler.init(&self.from))?;
        if !report.ok {
            return Err(Failure::Refused(report));
        }
        let would_change = |rewrite: &&Rewrite| {
            std::fs::read(&rewrite.path).is_ok_and(|bytes| bytes != rewrite.text.as_bytes())
        };
        if let Some(existing) = rewrites.iter().find(would_change)
            && !self.force
        {
            let path = root.join(&existing.name);
            let why = format!("{} is there already; `--force` replaces it", path.display());
            return Err(Failure::usage(why));
        }
        // The files are written before they are checked, so that a fault in a level can be mended against them.
        let written =
            Written::write(rewrites.into_iter().map(|rewrite| OutputFile::in_root(root, rewrite)))?;
        let report = context.accept(context.untyped().compile(root)?.report)?;
        Ok(written.print(report, context.console)?)
    }
}
