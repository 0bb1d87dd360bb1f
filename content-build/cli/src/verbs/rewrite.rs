//! `init`, `fmt`, `migrate`, `schema`, `json-schema` and `c-header`: the verbs that write text files.

use std::io;
use std::path::{Path, PathBuf};

use precast_build::{Code, Compiler, Report, Rewrite, json_schemas, printable, replace_file};
use serde::Serialize;

use crate::console::Failure;
use crate::context::Context;

#[derive(Serialize)]
struct Written {
    #[serde(flatten)]
    report: Report,
    written: Vec<String>,
}

/// Writes files, each given as its path, the name to show and its text.
fn write(
    files: impl IntoIterator<Item = (PathBuf, PathBuf, String)>,
    report: Report,
    context: &Context,
) -> Result<(), Failure> {
    show(Written { report, written: replace(files)? }, context)
}

/// Gives the names of those that changed.
fn replace(files: impl IntoIterator<Item = (PathBuf, PathBuf, String)>) -> io::Result<Vec<String>> {
    let mut written = Vec::new();
    for (path, shown, text) in files {
        if replace_file(&path, text.as_bytes())? {
            written.push(shown.to_string_lossy().into_owned());
        }
    }
    Ok(written)
}

fn show(result: Written, context: &Context) -> Result<(), Failure> {
    Ok(context.console.print(&result, |out| match &result.written[..] {
        [] => writeln!(out, "nothing to change"),
        names => names.iter().try_for_each(|name| writeln!(out, "wrote {}", printable(name))),
    })?)
}

fn under(root: &Path) -> impl Fn(Rewrite) -> (PathBuf, PathBuf, String) {
    |Rewrite { name, path, text, .. }| (path, root.join(name), text)
}

/// The files are written before they are checked, so that a fault in a level can be mended against them.
pub(super) fn init(
    root: &Path,
    files: &[PathBuf],
    force: bool,
    context: &Context,
) -> Result<(), Failure> {
    let (report, rewrites) = context.with_compiler(root, |compiler| compiler.init(files))?;
    if !report.ok {
        return Err(Failure::Refused(report));
    }
    let is_anothers = |rewrite: &&Rewrite| {
        std::fs::read(&rewrite.path).is_ok_and(|bytes| bytes != rewrite.text.as_bytes())
    };
    if let Some(kept) = rewrites.iter().find(is_anothers).filter(|_| !force) {
        return Err(io::Error::other(format!(
            "{} is there already; `--force` replaces it",
            root.join(&kept.name).display()
        ))
        .into());
    }
    let written = replace(rewrites.into_iter().map(under(root)))?;
    let checked = context.untyped().compile(root)?.report;
    show(Written { report: context.accept(checked)?, written }, context)
}

pub(super) fn fmt(root: &Path, check: bool, context: &Context) -> Result<(), Failure> {
    let (report, rewrites) = context.with_compiler(root, Compiler::format)?;
    let mut report = context.accept(report)?;
    if !check || rewrites.is_empty() {
        return write(rewrites.into_iter().map(under(root)), report, context);
    }
    let unformatted = |rewrite: Rewrite| {
        Report::of_file(
            &rewrite.name,
            Code::Unformatted,
            "this file is not in canonical form".into(),
            "run `fmt`".into(),
        )
    };
    report.diagnostics =
        rewrites.into_iter().flat_map(|rewrite| unformatted(rewrite).diagnostics).collect();
    (report.ok, report.errors, report.warnings) = (false, report.diagnostics.len(), 0);
    Err(Failure::Refused(report))
}

pub(super) fn migrate(root: &Path, manifest: &Path, context: &Context) -> Result<(), Failure> {
    let (report, rewrites) = context.with_compiler(root, |compiler| compiler.migrate(manifest))?;
    let shown = |rewrite: Rewrite| match rewrite.path == manifest {
        true => (rewrite.path.clone(), rewrite.path, rewrite.text),
        false => under(root)(rewrite),
    };
    write(rewrites.into_iter().map(shown), context.accept(report)?, context)
}

pub(super) fn schema(root: &Path, context: &Context) -> Result<(), Failure> {
    if context.own.is_none() {
        return Err(io::Error::other(
            "`schema` needs a game's types: run it from the game's own binary",
        )
        .into());
    }
    let (report, rewrite) = context.with_compiler(root, Compiler::renew_schema)?;
    write(rewrite.map(under(root)), context.accept(report)?, context)
}

pub(super) fn json_schema(root: &Path, output: &Path, context: &Context) -> Result<(), Failure> {
    let (report, model) = context.with_compiler(root, Compiler::model)?;
    let report = context.accept(report)?;
    let files = model
        .iter()
        .flat_map(|model| json_schemas(model))
        .map(|(name, text)| (output.join(&name), output.join(name), text));
    write(files, report, context)
}

pub(super) fn c_header(root: &Path, output: &Path, context: &Context) -> Result<(), Failure> {
    let (report, model) = context.with_compiler(root, Compiler::model)?;
    // Only compiling tells which files are content.
    if output.exists() {
        context.compile(root).and_then(|_| context.spare(output))?;
    }
    write(
        model.map(|model| (output.into(), output.into(), precast_build::c_header(&model))),
        context.accept(report)?,
        context,
    )
}
