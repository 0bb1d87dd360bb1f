//! `build`: compiles content, and writes the pack.

use std::path::{Path, PathBuf};

use clap::Args;
use precast_build::{Compiled, replace_file};

use super::check::{Checked, RULES_SKIPPED};
use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, size};
use crate::watch;

/// Compile a content root to a pack
#[derive(Args)]
pub(super) struct Build {
    /// The folder that holds precast.json
    dir: Option<PathBuf>,
    /// The pack to write; a failure leaves the old one as it was
    #[arg(short, long, value_name = "PACK")]
    output: PathBuf,
    /// Keep running, and build again whenever the content changes
    #[arg(long)]
    watch: bool,
    /// Compile everything, and neither read nor write the folder .precast-cache
    #[arg(long)]
    no_cache: bool,
}

impl Verb for Build {
    const NAME: &str = "build";
    const EXAMPLES: &[&str] =
        &["my-game -o game.pack --watch", "my-mod --base game.pack -o mod.pack"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let context = &context.with_cache(!self.no_cache);
        let root = context.root(self.dir);
        let write = |compiled| write_pack(compiled, &self.output, context);
        if !self.watch {
            return write(context.compile(&root)?);
        }
        watch::each_build(
            Some(&self.output),
            |inputs| {
                let compiled = context.compile(&root)?;
                inputs.extend(compiled.inputs.iter().cloned());
                if compiled.report.ok {
                    Ok(compiled)
                } else {
                    Err(Failure::Refused(compiled.report))
                }
            },
            |compiled| _ = context.console.finish(compiled.and_then(write)),
        )
    }
}

fn write_pack(compiled: Compiled, output: &Path, context: &Context) -> Result<(), Failure> {
    let Compiled { report, pack, rules_skipped, .. } = compiled;
    let checked = Checked { report: context.accept(report)?, rules_skipped };
    let pack = pack.unwrap_or_default();
    context.check_output(output)?;
    let state = if replace_file(output, &pack)? { "written" } else { "unchanged" };
    let note = if rules_skipped { format!("; {RULES_SKIPPED}") } else { String::new() };
    Ok(context.console.print(&checked, |out| {
        writeln!(out, "{}: {state}, {}{note}", output.display(), size(pack.len()))
    })?)
}
