//! One module for each group of verbs.

mod compile;
mod desync;
mod inspect;
mod live;
mod outcome;
mod pictures;
mod replay;
mod rewrite;
mod rollback;
mod run;
mod script;
mod source;
mod times;
mod watch;

use crate::arguments::Verb;
use crate::console::Failure;
use crate::context::Context;

pub(crate) fn run(verb: Verb, context: &Context) -> Result<(), Failure> {
    match verb {
        Verb::Check { dir, show_limits } => {
            compile::check(&context.root(dir), show_limits, context)
        }
        Verb::Build { dir, output, watch: false } => {
            compile::build(context.compile(&context.root(dir))?, &output, context)
        }
        Verb::Build { dir, output, watch: true } => {
            watch::watch(&context.root(dir), &output, context)
        }
        Verb::Inspect { pack } => inspect::inspect(&pack, context),
        Verb::Dump { file } => inspect::dump(&file, context),
        Verb::Run(arguments) => run::run(arguments, context),
        Verb::Replay { file, source, states } => replay::replay(&file, source, &states, context),
        Verb::Desync { first, second } => desync::desync([&first, &second], context),
        Verb::Fmt { dir, check } => rewrite::fmt(&context.root(dir), check, context),
        Verb::Migrate { dir, manifest } => rewrite::migrate(&context.root(dir), &manifest, context),
        Verb::Schema { dir } => rewrite::schema(&context.root(dir), context),
        Verb::JsonSchema { dir, output } => {
            rewrite::json_schema(&context.root(dir), &output, context)
        }
    }
}

/// Shows a report's warnings and returns it, or fails with its errors.
fn accept(
    report: precast_build::Report,
    context: &Context,
) -> Result<precast_build::Report, Failure> {
    if !report.ok {
        return Err(Failure::Refused(report));
    }
    context.console.diagnose(&report);
    Ok(report)
}
