//! Parses the command line, and hands it to a verb.

mod command;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{io, panic, thread};

use clap::{ArgMatches, Args, Command, FromArgMatches};
use command::RECORD_OPTION;
use precast::{Engine, Game, Limits};

use crate::context::{Common, Context, GameBinary};
use crate::output::{Console, Failure};
use crate::verbs::VERBS;

/// Reads the arguments of a verb that a game has added, and runs it.
type GameVerb = dyn Fn(&ArgMatches) -> io::Result<()>;

/// A command-line program with Precast's verbs.
#[must_use]
pub struct App {
    binary: Option<GameBinary>,
    verbs: Vec<(Command, Box<GameVerb>)>,
}

impl App {
    /// The `precast` command.
    pub fn tool() -> Self {
        Self { binary: None, verbs: Vec::new() }
    }

    /// The binary of the game in the Cargo package `package`. [`app!`](crate::app) fills these in.
    pub fn game(game: Game, package: &'static str, content: impl Into<PathBuf>) -> Self {
        let binary = GameBinary {
            game,
            package,
            content: content.into(),
            limits: Limits::default(),
            picture: None,
            outcome: None,
            #[cfg(feature = "play")]
            paint: None,
            record_option: None,
            record: None,
        };
        Self { binary: Some(binary), verbs: Vec::new() }
    }

    /// Gives every verb's engine the limits that the game ships with, so that `budget` judges those.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.binary.iter_mut().for_each(|binary| binary.limits = limits.clone());
        self
    }

    /// Has `run` show the world as text, after each tick that changes the picture.
    pub fn picture(mut self, draw: fn(&Engine) -> String) -> Self {
        self.binary.iter_mut().for_each(|binary| binary.picture = Some(draw));
        self
    }

    /// Has `run` report how the game stands at the end, as `outcome`.
    pub fn outcome(mut self, describe: fn(&Engine) -> String) -> Self {
        self.binary.iter_mut().for_each(|binary| binary.outcome = Some(describe));
        self
    }

    /// Says how `play` shows the world. Without it, each entity is a dot. It runs once a frame, and may keep state of
    /// its own, such as a selection.
    #[cfg(feature = "play")]
    pub fn paint(
        mut self,
        paint: impl FnMut(&mut Engine, &mut crate::canvas::Canvas<'_>) + Send + 'static,
    ) -> Self {
        if let Some(binary) = &mut self.binary {
            binary.paint = Some(std::sync::Arc::new(std::sync::Mutex::new(paint)));
        }
        self
    }

    /// Gives `run`, and each verb that plays a replay, the option `--TABLE FILE`, which compiles the content with one more record in that table.
    /// The table has a text key, which will be `given`, and one other property, whose value the file holds.
    /// If the verb has an option of that name already, the built-in one is renamed `--precast-TABLE`.
    pub fn record_option(mut self, table: &'static str, help: &'static str) -> Self {
        self.binary.iter_mut().for_each(|binary| binary.record_option = Some((table, help)));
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
        let command = self.command();
        let mut words = Vec::from_iter(std::env::args_os());
        if self.binary.is_some() && command::lacks_verb(&command, &words) {
            words.insert(words.len().min(1), "run".into());
        }
        let matches = command.clone().get_matches_from(words);
        let common = Common::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        let console = Console::new(common.format);
        let (name, arguments) = matches.subcommand().expect("clap requires a verb");
        if console.is_csv() && name != "dump" {
            return console.finish(Err(Failure::usage("only `dump` prints CSV")));
        }

        if let Some((_, run)) = self.verbs.iter().find(|(verb, _)| verb.get_name() == name) {
            return console.finish(match run(arguments) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                result => result.map_err(Failure::from),
            });
        }
        if let Some(binary) = &mut self.binary {
            binary.record = arguments.try_get_one(RECORD_OPTION).ok().flatten().cloned();
        }
        let verb = VERBS.iter().find(|verb| verb.name == name).expect("clap knows no other verb");
        let binary = self.binary;
        console.finish(with_large_stack(|| {
            (verb.run)(arguments, &Context::new(binary, command, &common, console)?)
        }))
    }

    /// The built-in command line, with the game's verbs added or put in place of those of the same name.
    fn command(&self) -> Command {
        self.verbs.iter().fold(command::built_in(self.binary.as_ref()), |command, (verb, _)| {
            match command.find_subcommand(verb.get_name()) {
                Some(_) => command.mut_subcommand(verb.get_name(), |_| verb.clone()),
                None => command.subcommand(verb.clone()),
            }
        })
    }
}

/// Runs a verb with the 8 MiB of stack that a main thread has on Linux and macOS. On Windows that has 1 MiB, and any
/// thread may open a window.
fn with_large_stack(verb: impl FnOnce() -> Result<(), Failure> + Send) -> Result<(), Failure> {
    if !cfg!(windows) {
        return verb();
    }
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("main".into()).stack_size(8 << 20);
        builder.spawn_scoped(scope, verb)?.join().unwrap_or_else(|it| panic::resume_unwind(it))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(windows)]
    fn a_verb_may_use_megabytes_of_stack() {
        let verb = || {
            std::hint::black_box(&mut [1u8; 3 << 20]);
            Err(Failure::Reported)
        };
        assert!(matches!(with_large_stack(verb), Err(Failure::Reported)));
    }

    #[test]
    fn a_games_own_names_take_the_place_of_built_in_ones() {
        #[derive(Args)]
        struct Mine {
            #[arg(long)]
            mine: bool,
        }
        let app = App::game(Game::new("g"), "g", "")
            .record_option("level", "")
            .verb("dump", |_: Mine| Ok(()));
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
}
