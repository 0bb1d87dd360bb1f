//! `c-header`: generates the header that a C host includes for a game's types.

use std::path::PathBuf;

use clap::Args;
use precast_build::Compiler;

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, OutputFile, Written};

/// Write the game's structs as a header for C and C++
#[derive(Args)]
pub(super) struct CHeader {
    /// The folder that holds precast.json
    dir: Option<PathBuf>,
    /// The header to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Also give each type's number to precast.hpp
    #[arg(long)]
    cpp: bool,
}

impl Verb for CHeader {
    const NAME: &str = "c-header";
    const EXAMPLES: &[&str] = &["my-game -o game.h", "my-game --cpp -o game.hpp"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let root = context.root(self.dir);
        let (report, model) = context.with_compiler(&root, Compiler::model)?;
        // Only compiling tells which files are content, and so must not be replaced.
        if self.output.exists() {
            context.compile(&root)?;
            context.check_output(&self.output)?;
        }
        let report = context.accept(report)?;
        let write = if self.cpp { precast_build::cpp_header } else { precast_build::c_header };
        let file = model.map(|model| OutputFile::at(self.output, write(&model)));
        Ok(Written::write(file)?.print(report, context.console)?)
    }
}
