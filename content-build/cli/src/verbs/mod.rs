//! One module for each group of verbs.

mod compile;
mod desync;
mod diff;
mod explain;
mod inspect;
mod layer;
mod live;
mod new;
mod outcome;
mod pictures;
mod replay;
mod rewrite;
mod rollback;
mod run;
mod script;
mod snapshot;
mod source;
mod times;
#[cfg(feature = "play")]
pub(crate) mod viewer;
mod watch;

use crate::arguments::Verb;
use crate::console::Failure;
use crate::context::Context;

pub(crate) fn run(
    verb: Verb,
    mut command: clap::Command,
    context: &Context,
) -> Result<(), Failure> {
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
        #[cfg(feature = "play")]
        Verb::Play(arguments) => viewer::play(arguments, context),
        #[cfg(not(feature = "play"))]
        Verb::Play(_) => Err(std::io::Error::other(
            "this program was built without a window; build it with `--features play`",
        )
        .into()),
        Verb::New { dir, git, path } => new::new(&dir, git, path, context),
        Verb::CHeader { dir, output } => rewrite::c_header(&context.root(dir), &output, context),
        Verb::Completions { shell } => {
            let name = command.get_name().to_owned();
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command, name, &mut script);
            Ok(context.console.stream(|out| out.write_all(&script))?)
        }
        Verb::Schema { dir } => rewrite::schema(&context.root(dir), context),
        Verb::JsonSchema { dir, output } => {
            rewrite::json_schema(&context.root(dir), &output, context)
        }
    }
}
