//! Describes the command line to clap.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Arg, Args, Command};

use crate::context::{Common, GameBinary};
use crate::verbs::VERBS;

/// The id of the argument that `App::record_option` adds.
pub(super) const RECORD_OPTION: &str = "record-option";

/// The examples at the end of the program's own help.
const EXAMPLES: &[&str] =
    &["check my-game", "run my-game --ticks 60", "build my-game -o game.pack"];

/// The common options and the built-in verbs, for a game's binary or for the plain command.
pub(super) fn built_in(binary: Option<&GameBinary>) -> Command {
    let program = binary.map_or("precast", |binary| binary.package);
    let verbs = VERBS.iter().map(|verb| {
        let examples = examples_help(&format!("{program} {}", verb.name), verb.examples);
        (verb.add_arguments)(Command::new(verb.name)).after_help(examples)
    });
    let command = Common::augment_args(Command::new(program).subcommands(verbs))
        .version(env!("CARGO_PKG_VERSION"))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .after_help(examples_help(program, EXAMPLES));
    let Some(binary) = binary else {
        return command
            .about("Compiles game content from JSON to packs")
            .mut_subcommand("schema", |schema| schema.hide(true));
    };
    let mut command =
        command.about(format!("Compiles and runs the content of {program}; with no verb, runs it"));
    if let Some((table, help)) = binary.record_option {
        for verb in ["run", "replay", "view", "blame", "budget"] {
            command = command.mut_subcommand(verb, |verb| with_record_option(verb, table, help));
        }
    }
    command.mut_subcommand("new", |new| new.hide(true))
}

fn examples_help(start: &str, examples: &[&str]) -> String {
    let lines: String = examples.iter().map(|rest| format!("\n  {start} {rest}")).collect();
    format!("Examples:{lines}")
}

fn with_record_option(verb: Command, table: &'static str, help: &'static str) -> Command {
    let rename_if_same = |built_in: Arg| match built_in.get_long() == Some(table) {
        true => built_in.long(format!("precast-{table}")),
        false => built_in,
    };
    let file = clap::value_parser!(PathBuf);
    let option = Arg::new(RECORD_OPTION).long(table).value_name("FILE").value_parser(file);
    verb.mut_args(rename_if_same).arg(option.help(help))
}

/// Whether a command line holds only what `run` would take, with no verb. `words` starts with the program's name.
pub(super) fn lacks_verb(command: &Command, words: &[OsString]) -> bool {
    let is_common =
        |long: &str| command.get_arguments().any(|option| option.get_long() == Some(long));
    let mut words = words.iter().skip(1);
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        // The common options may come before the verb, and each takes a value.
        match text.strip_prefix("--") {
            Some(long) if is_common(long) => _ = words.next(),
            Some(option) if option.split_once('=').is_some_and(|(long, _)| is_common(long)) => {}
            _ if ["help", "-h", "--help", "-V", "--version"].contains(&&*text) => return false,
            _ if command.find_subcommand(word).is_some() => return false,
            // A word that is neither an option nor a path is left for clap to call a misspelt verb.
            _ => return text.starts_with('-') || Path::new(word).exists(),
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_verb_has_help_and_an_example_and_every_example_parses() {
        let parse = |line: &str| {
            built_in(None).try_get_matches_from(format!("precast {line}").split(' ')).unwrap()
        };
        EXAMPLES.iter().for_each(|line| drop(parse(line)));
        for verb in VERBS {
            assert!(!verb.examples.is_empty(), "{}", verb.name);
            verb.examples.iter().for_each(|rest| drop(parse(&format!("{} {rest}", verb.name))));
        }
        assert!(built_in(None).get_subcommands().all(|verb| verb.get_about().is_some()));
    }
}
