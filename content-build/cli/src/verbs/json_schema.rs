//! `json-schema`: describes a game's content files to a text editor.

use std::path::PathBuf;

use clap::Args;
use precast_build::{Compiler, json_schemas};

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, OutputFile, Written};

/// Write JSON Schemas, with which an editor completes and checks content
#[derive(Args)]
pub(super) struct JsonSchema {
    /// The folder that holds precast.json
    dir: Option<PathBuf>,
    /// The folder to write them to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Verb for JsonSchema {
    const NAME: &str = "json-schema";
    const EXAMPLES: &[&str] = &["my-game -o my-game/schemas"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let (report, model) = context.with_compiler(&context.root(self.dir), Compiler::model)?;
        let report = context.accept(report)?;
        let schemas = model.iter().flat_map(|model| json_schemas(model));
        let files = schemas.map(|(name, text)| OutputFile::at(self.output.join(name), text));
        Ok(Written::write(files)?.print(report, context.console)?)
    }
}
