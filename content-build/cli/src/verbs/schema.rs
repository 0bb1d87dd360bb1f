//! `schema`: brings `schema.json` up to date. Only a game's own binary can run it.

use std::path::PathBuf;

use clap::Args;
use precast_build::Compiler;

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, OutputFile, Written};

/// Write schema.json from the game's types
#[derive(Args)]
pub(super) struct Schema {
    /// The folder that holds precast.json
    dir: Option<PathBuf>,
}

impl Verb for Schema {
    const NAME: &str = "schema";
    const EXAMPLES: &[&str] = &["my-game"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        if context.binary.is_none() {
            let why = "`schema` needs a game's types: run it from the game's own binary";
            return Err(Failure::usage(why));
        }
        let root = context.root(self.dir);
        let (report, rewrite) = context.with_compiler(&root, Compiler::renew_schema)?;
        let report = context.accept(report)?;
        let file = rewrite.map(|rewrite| OutputFile::in_root(&root, rewrite));
        Ok(Written::write(file)?.print(report, context.console)?)
    }
}
