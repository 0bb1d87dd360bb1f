//! `migrate`: upgrades level files from World record 1 to 2.

use std::path::PathBuf;

use clap::Args;
use precast_build::Rewrite;

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, OutputFile, Written};

/// Give every level and object a UUID, and rewrite levels as World record 2
#[derive(Args)]
pub(super) struct Migrate {
    /// The folder that holds precast.json
    dir: Option<PathBuf>,
    /// The record of every UUID given, which is created or extended; commit it with the content
    #[arg(long, value_name = "FILE")]
    manifest: PathBuf,
}

impl Verb for Migrate {
    const NAME: &str = "migrate";
    const EXAMPLES: &[&str] = &["my-game --manifest my-game/ids.json"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let root = context.root(self.dir);
        let (report, rewrites) =
            context.with_compiler(&root, |compiler| compiler.migrate(&self.manifest))?;
        let report = context.accept(report)?;
        let file = |rewrite: Rewrite| match rewrite.path == self.manifest {
            true => OutputFile::at(rewrite.path, rewrite.text),
            false => OutputFile::in_root(&root, rewrite),
        };
        Ok(Written::write(rewrites.into_iter().map(file))?.print(report, context.console)?)
    }
}
