//! `check` and `build`.

use std::path::Path;

use precast_build::{Compiled, Report, replace_file};
use serde::Serialize;

use crate::console::{Failure, grouped, size, table};
use crate::context::Context;

const RULES_SKIPPED: &str = "the game's rules were not run, since only its own binary has them";

#[derive(Serialize)]
struct Checked {
    #[serde(flatten)]
    report: Report,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    rules_skipped: bool,
}

pub(super) fn check(root: &Path, show_limits: bool, context: &Context) -> Result<(), Failure> {
    let Compiled { report, rules_skipped, .. } = context.compile(root)?;
    if show_limits && context.console.is_text() {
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

pub(super) fn build(compiled: Compiled, output: &Path, context: &Context) -> Result<(), Failure> {
    let Compiled { report, pack, rules_skipped, .. } = compiled;
    let checked = Checked { report: context.accept(report)?, rules_skipped };
    let pack = pack.unwrap_or_default();
    context.spare(output)?;
    let state = if replace_file(output, &pack)? { "written" } else { "unchanged" };
    let note = if rules_skipped { format!("; {RULES_SKIPPED}") } else { String::new() };
    Ok(context.console.print(&checked, |out| {
        writeln!(out, "{}: {state}, {}{note}", output.display(), size(pack.len()))
    })?)
}
