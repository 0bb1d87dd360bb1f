//! `check`: compiles content, and only reports.

use std::path::PathBuf;

use clap::Args;
use precast_build::{Compiled, Report};
use serde::Serialize;

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, grouped, table};

/// Report every fault in a content root
#[derive(Args)]
pub(super) struct Check {
    /// The folder that holds precast.json
    dir: Option<PathBuf>,
    /// Also show each limit and how near the content comes to it
    #[arg(long)]
    show_limits: bool,
}

impl Verb for Check {
    const NAME: &str = "check";
    const EXAMPLES: &[&str] = &["my-game --format json"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let root = context.root(self.dir);
        let Compiled { report, rules_skipped, .. } = context.compile(&root)?;
        if self.show_limits && context.console.is_text() {
            let rows = report
                .limits
                .iter()
                .map(|used| [used.name.into(), grouped(used.high_water), grouped(used.limit)]);
            context.console.stream(|out| {
                table(["limit", "most seen", "set to"], rows, out).and_then(|()| writeln!(out))
            })?;
        }
        let checked = Checked { report: context.accept(report)?, rules_skipped };
        Ok(context.console.print(&checked, |out| match rules_skipped {
            true => writeln!(out, "{}: fits the schema, but {RULES_SKIPPED}", root.display()),
            false => writeln!(out, "{}: no errors", root.display()),
        })?)
    }
}

pub(super) const RULES_SKIPPED: &str =
    "the game's rules were not run, since only its own binary has them";

/// The result of `check` and of `build`, as JSON output has it.
#[derive(Serialize)]
pub(super) struct Checked {
    #[serde(flatten)]
    pub report: Report,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rules_skipped: bool,
}
