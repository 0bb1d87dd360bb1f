//! `check` and `build`.

use std::path::Path;

use precast_build::{Compiled, replace_file};

use crate::console::{Failure, grouped, size, table};
use crate::context::Context;

pub(super) fn check(root: &Path, show_limits: bool, context: &Context) -> Result<(), Failure> {
    let report = context.compile(root)?.report;
    if show_limits && context.console.is_text() {
        let rows = report
            .limits
            .iter()
            .map(|used| [used.name.into(), grouped(used.high_water), grouped(used.limit)]);
        context.console.stream(|out| {
            table(["limit", "most seen", "set to"], rows, out).and_then(|()| writeln!(out))
        })?;
    }
    let report = context.accept(report)?;
    Ok(context.console.print(&report, |out| writeln!(out, "{}: no errors", root.display()))?)
}

pub(super) fn build(compiled: Compiled, output: &Path, context: &Context) -> Result<(), Failure> {
    let (report, pack) = (context.accept(compiled.report)?, compiled.pack.unwrap_or_default());
    context.spare(output)?;
    let state = if replace_file(output, &pack)? { "written" } else { "unchanged" };
    Ok(context.console.print(&report, |out| {
        writeln!(out, "{}: {state}, {}", output.display(), size(pack.len()))
    })?)
}
