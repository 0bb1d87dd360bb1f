//! One module for each group of verbs.

mod compile;
mod desync;
mod diff;
mod explain;
mod inspect;
mod layer;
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
        Verb::Inspect { packs, svg: false, .. } => inspect::inspect(&packs, context),
        Verb::Inspect { packs, level, output, .. } => {
            inspect::draw(&packs, level.as_deref(), output.as_deref(), context)
        }
        Verb::Explain { record, packs } => explain::explain(&record, &packs, context),
        Verb::Diff { old, new } => diff::diff([old, new], context),
        Verb::Init { dir, from, force } => rewrite::init(&dir, &from, force, context),
        Verb::Dump { files } => inspect::dump(&files, context),
        Verb::Run(arguments) => run::run(arguments, context),
        Verb::Replay { file, source, layers, states } => {
            replay::replay(&file, source, &layers, &states, context)
        }
        Verb::Desync { first, second } => desync::desync([&first, &second], context),
        Verb::Fmt { dir, check } => rewrite::fmt(&context.root(dir), check, context),
        Verb::Migrate { dir, manifest } => rewrite::migrate(&context.root(dir), &manifest, context),
        Verb::Schema { dir } => rewrite::schema(&context.root(dir), context),
        Verb::JsonSchema { dir, output } => {
            rewrite::json_schema(&context.root(dir), &output, context)
        }
    }
}
