//! Parses the command line, and hands it to a verb.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};
use precast::{Engine, Game};

use crate::arguments::{Common, EXAMPLES, Verb};
use crate::console::{Console, Failure};
use crate::context::{Context, Own};
use crate::verbs;

/// The verbs that play content.
const PLAYING: [&str; 2] = ["run", "replay"];

const RECORD_OPTION: &str = "record-option";

type OwnVerb = dyn Fn(&ArgMatches) -> io::Result<()>;

/// A command-line program with Precast's verbs.
#[must_use]
pub struct App {
    own: Option<Own>,
    verbs: Vec<(Command, Box<OwnVerb>)>,
}

impl App {
    /// The `precast` command.
    pub fn tool() -> Self {
        Self { own: None, verbs: Vec::new() }
    }

    /// The binary of the game in the Cargo package `package`. [`app!`](crate::app) fills these in.
    pub fn game(game: Game, package: &'static str, content: impl Into<PathBuf>) -> Self {
        let own = Own {
            game,
            package,
            content: content.into(),
            picture: None,
            outcome: None,
            #[cfg(feature = "play")]
            paint: None,
            record_option: None,
            record: None,
        };
        Self { own: Some(own), verbs: Vec::new() }
    }

    /// Has `run` show the world as text, after each tick that changes the picture.
    pub fn picture(mut self, draw: fn(&Engine) -> String) -> Self {
        self.own.iter_mut().for_each(|own| own.picture = Some(draw));
        self
    }

    /// Has `run` report how the game stands at the end, as `outcome`.
    pub fn outcome(mut self, describe: fn(&Engine) -> String) -> Self {
        self.own.iter_mut().for_each(|own| own.outcome = Some(describe));
        self
    }

    /// Says how `play` shows the world. Without it, each entity is a dot.
    #[cfg(feature = "play")]
    pub fn paint(mut self, paint: fn(&mut Engine, &mut crate::canvas::Canvas<'_>)) -> Self {
        self.own.iter_mut().for_each(|own| own.paint = Some(paint));
        self
    }

    /// Gives `run` and `replay` the option `--TABLE FILE`, which compiles the content with one more record in that table.
    /// The table has a text key, which will be `given`, and one other property, whose value the file holds.
    /// An option that the verb has already becomes `--precast-TABLE`.
    pub fn record_option(mut self, table: &'static str, help: &'static str) -> Self {
        self.own.iter_mut().for_each(|own| own.record_option = Some((table, help)));
        self
    }

    /// Adds a verb of the game's own, in place of any built-in one of that name. If it fails, the program exits with status 2.
    pub fn verb<A: Args>(
        mut self,
        name: &'static str,
        run: impl Fn(A) -> io::Result<()> + 'static,
    ) -> Self {
        let parse_and_run = move |matches: &ArgMatches| {
            run(A::from_arg_matches(matches).map_err(io::Error::other)?)
        };
        self.verbs.push((A::augment_args(Command::new(name)), Box::new(parse_and_run)));
        self
    }

    /// Runs the verb that the command line names. The status is 0 when done, 1 when content or a
    /// pack is refused, and 2 for wrong usage or an I/O failure.
    pub fn main(mut self) -> ExitCode {
        let matches = self.command().get_matches_from(self.words());
        let common = Common::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        let console = Console::new(common.format);
        if let Some((own, run)) =
            self.own.as_mut().zip(PLAYING.iter().find_map(|verb| matches.subcommand_matches(verb)))
        {
            own.record = run.try_get_one(RECORD_OPTION).ok().flatten().cloned();
        }
        let own_verb = matches.subcommand().and_then(|(name, matches)| {
            self.verbs
                .iter()
                .find(|(command, _)| command.get_name() == name)
                .map(|(_, run)| run(matches))
        });
        console.finish(match own_verb {
            Some(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            Some(result) => result.map_err(Failure::from),
            None => {
                let verb = Verb::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
                let command = self.command();
                Context::new(self.own, &common, console)
                    .and_then(|context| verbs::run(verb, command, &context))
            }
        })
    }

    fn command(&self) -> Command {
        let command = Common::augment_args(Verb::augment_subcommands(Command::new("precast")))
            .version(env!("CARGO_PKG_VERSION"))
            .subcommand_required(true)
            .arg_required_else_help(true);
        let command = match self.own.as_ref().and_then(|own| own.record_option) {
            Some((table, help)) => PLAYING.iter().fold(command, |command, verb| {
                command.mut_subcommand(verb, |run| {
                    let file = clap::value_parser!(PathBuf);
                    let give_way = |built_in: clap::Arg| match built_in.get_long() == Some(table) {
                        true => built_in.long(format!("precast-{table}")),
                        false => built_in,
                    };
                    run.mut_args(give_way).arg(
                        clap::Arg::new(RECORD_OPTION)
                            .long(table)
                            .value_name("FILE")
                            .value_parser(file)
                            .help(help),
                    )
                })
            }),
            None => command,
        };
        let command = match &self.own {
            Some(Own { package, .. }) => {
                command.mut_subcommand("new", |new| new.hide(true)).name(package).about(format!(
                    "Compiles and runs the content of {package}; with no verb, runs it"
                ))
            }
            None => command
                .about("Compiles game content from JSON to packs")
                .mut_subcommand("schema", |schema| schema.hide(true)),
        };
        let program = command.get_name().to_owned();
        let with_examples = |command: Command, verb: &str| {
            let examples = EXAMPLES.iter().filter(|example| example.0 == verb);
            let lines: String = examples
                .map(|(verb, rest)| format!("\n  {program} {}", format!("{verb} {rest}").trim()))
                .collect();
            if lines.is_empty() { command } else { command.after_help(format!("Examples:{lines}")) }
        };
        let command = with_examples(command, "").mut_subcommands(|verb| {
            let name = verb.get_name().to_owned();
            with_examples(verb, &name)
        });
        self.verbs.iter().fold(command, |command, (own, _)| {
            match command.find_subcommand(own.get_name()) {
                Some(_) => command.mut_subcommand(own.get_name(), |_| own.clone()),
                None => command.subcommand(own.clone()),
            }
        })
    }

    /// The command line, with `run` put in where a game is given no verb.
    fn words(&self) -> Vec<OsString> {
        let mut words: Vec<_> = std::env::args_os().collect();
        let command = self.command();
        let is_verb = |word: &OsString| word == "help" || command.find_subcommand(word).is_some();
        let mut rest = words.iter().skip(1);
        let first = loop {
            match rest.next() {
                Some(word)
                    if ["--format", "--threads", "--limit", "--base"]
                        .iter()
                        .any(|option| word == option) =>
                {
                    rest.next();
                }
                Some(word)
                    if ["--format=", "--threads=", "--limit=", "--base="]
                        .iter()
                        .any(|option| word.to_string_lossy().starts_with(option)) => {}
                first => break first,
            }
        };
        // A word that is neither an option nor a path is left for clap to call a misspelt verb.
        let belongs_to_run = |word: &OsString| {
            let asks_about_program =
                ["-h", "--help", "-V", "--version"].iter().any(|flag| word == flag);
            !is_verb(word)
                && !asks_about_program
                && (word.to_string_lossy().starts_with('-') || PathBuf::from(word).exists())
        };
        if self.own.is_some() && first.is_none_or(belongs_to_run) {
            words.insert(words.len().min(1), "run".into());
        }
        words
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_games_own_names_take_the_place_of_built_in_ones() {
        #[derive(Args)]
        struct Own {
            #[arg(long)]
            mine: bool,
        }
        let app = App::game(Game::new("g"), "g", "")
            .record_option("level", "")
            .verb("dump", |_: Own| Ok(()));
        let parse = |line: &str| {
            app.command()
                .try_get_matches_from(line.split(' '))
                .unwrap()
                .remove_subcommand()
                .unwrap()
                .1
        };
        assert!(parse("g dump --mine").get_flag("mine"));
        let run = parse("g run --level file --precast-level id");
        assert_eq!(run.get_one::<PathBuf>(RECORD_OPTION).unwrap(), "file");
        assert_eq!(run.get_one::<String>("level").unwrap(), "id");
    }

    #[test]
    fn every_verb_has_an_example_and_every_example_parses() {
        let command = App::tool().command();
        assert!(command.get_subcommands().all(|verb| verb.get_after_help().is_some()));
        for (verb, rest) in EXAMPLES {
            command
                .clone()
                .try_get_matches_from(format!("precast {verb} {rest}").split_whitespace())
                .unwrap();
        }
    }
}
