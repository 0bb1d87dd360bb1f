//! What each built-in verb implements.

use clap::{ArgMatches, Args, Command};

use crate::context::Context;
use crate::output::Failure;

/// The arguments of one verb, and its work. The doc comments of the type and its fields are the verb's help.
pub(super) trait Verb: Args {
    /// The word that names the verb on the command line.
    const NAME: &str;
    /// Arguments that show how the verb is used, for the end of its help. A test parses each.
    const EXAMPLES: &[&str];

    fn run(self, context: &Context) -> Result<(), Failure>;
}

/// A [`Verb`] without its type, so that all of them can be in one list.
pub(crate) struct BuiltIn {
    pub name: &'static str,
    pub examples: &'static [&'static str],
    pub add_arguments: fn(Command) -> Command,
    /// Reads the verb's arguments from the matches of its subcommand, and runs it.
    pub run: fn(&ArgMatches, &Context) -> Result<(), Failure>,
}

impl BuiltIn {
    pub(super) const fn of<V: Verb>() -> Self {
        Self {
            name: V::NAME,
            examples: V::EXAMPLES,
            add_arguments: V::augment_args,
            run: |matches, context| {
                V::from_arg_matches(matches).unwrap_or_else(|error| error.exit()).run(context)
            },
        }
    }
}
