//! The command line.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use precast_build::{Limit, nearest_help};

/// The options that every verb takes.
#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub(crate) struct Common {
    /// How to print results; `json` prints one object
    #[arg(long, global = true, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    /// Threads to compile and tick on [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Change one of the compiler's limits; `check --show-limits` lists them
    #[arg(long = "limit", global = true, value_name = "NAME=N", value_parser = limit)]
    pub limits: Vec<(Limit, usize)>,
    /// The pack that a layer is for; repeat it for each layer beneath this one
    #[arg(long = "base", global = true, value_name = "PACK")]
    pub bases: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

#[derive(Subcommand)]
pub(crate) enum Verb {
    /// Report every fault in a content root
    Check {
        /// The folder that holds precast.json
        dir: Option<PathBuf>,
        /// Also show each limit and how near the content comes to it
        #[arg(long)]
        show_limits: bool,
    },
    /// Compile a content root to a pack
    Build {
        /// The folder that holds precast.json
        dir: Option<PathBuf>,
        /// The pack to write; a failure leaves the old one as it was
        #[arg(short, long, value_name = "PACK")]
        output: PathBuf,
        /// Keep running, and build again whenever the content changes
        #[arg(long)]
        watch: bool,
    },
    /// Verify every byte of a pack, then list its contents and sizes
    Inspect {
        /// The pack, then any layers
        #[arg(required = true, value_name = "PACK")]
        packs: Vec<PathBuf>,
        /// Draw a level instead, with its grids, entities and links
        #[arg(long)]
        svg: bool,
        /// The level to draw [default: the start level, or the only one]
        #[arg(long, value_name = "ID", requires = "svg")]
        level: Option<String>,
        /// The file to draw to [default: standard output]
        #[arg(short, long, value_name = "FILE", requires = "svg")]
        output: Option<PathBuf>,
    },
    /// Print the values in a pack or a save, as JSON
    Dump {
        /// A save, or a pack and then any layers
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Say which pack set each field of a record
    Explain {
        /// The record
        #[arg(value_name = "TABLE/KEY")]
        record: String,
        /// The pack, then any layers
        #[arg(required = true, value_name = "PACK")]
        packs: Vec<PathBuf>,
    },
    /// List what an update adds, removes and changes, and say whether old saves will open
    Diff {
        /// The pack that players have
        old: PathBuf,
        /// The pack that replaces it
        new: PathBuf,
    },
    /// Write precast.json and a schema for LDtk or Tiled files
    Init {
        /// The folder that holds them
        dir: PathBuf,
        /// The LDtk projects and Tiled maps
        #[arg(long, required = true, num_args = 1.., value_name = "FILE")]
        from: Vec<PathBuf>,
        /// Replace a precast.json or schema.json that is there
        #[arg(long)]
        force: bool,
    },
    /// Load a level and tick it as fast as possible
    Run(Run),
    /// Play in a window, and reload whenever the content changes
    Play(Play),
    /// Run a recording again, and check its hashes
    Replay {
        /// What `run --record` wrote
        file: PathBuf,
        /// The content root or the pack that it was recorded with
        source: Option<PathBuf>,
        /// A layer to mount on it; repeat it in order
        #[arg(long = "layer", value_name = "PACK")]
        layers: Vec<PathBuf>,
        #[command(flatten)]
        states: StateFiles,
    },
    /// Name the first tick, entity, component and field at which two runs differ
    Desync {
        /// A folder that `--states` wrote, or one save
        first: PathBuf,
        /// Another
        second: PathBuf,
    },
    /// Rewrite content files in canonical form
    Fmt {
        /// The folder that holds precast.json
        dir: Option<PathBuf>,
        /// Change nothing, and fail if any file would change
        #[arg(long)]
        check: bool,
    },
    /// Give every level and object a UUID, and rewrite levels as World record 2
    Migrate {
        /// The folder that holds precast.json
        dir: Option<PathBuf>,
        /// The record of every UUID given, which is created or extended; commit it with the content
        #[arg(long, value_name = "FILE")]
        manifest: PathBuf,
    },
    /// Write schema.json from the game's types
    Schema {
        /// The folder that holds precast.json
        dir: Option<PathBuf>,
    },
    /// Write the game's structs as a header for C and C++
    CHeader {
        /// The folder that holds precast.json
        dir: Option<PathBuf>,
        /// The header to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Start a game, with a level, a test and completion for your editor
    New {
        /// The folder to make, whose name is the game's
        dir: PathBuf,
        /// Depend on Precast in this git repository
        #[arg(long, value_name = "URL")]
        git: Option<String>,
        /// Depend on Precast in this checkout, or this folder of unpacked packages [default: where this program was built]
        #[arg(long, value_name = "DIR", conflicts_with = "git")]
        path: Option<PathBuf>,
    },
    /// Print completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write JSON Schemas, with which an editor completes and checks content
    JsonSchema {
        /// The folder that holds precast.json
        dir: Option<PathBuf>,
        /// The folder to write them to
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
    },
}

#[derive(Args)]
pub(crate) struct Run {
    /// A content root, which is compiled first, or a pack
    pub source: Option<PathBuf>,
    /// A mod or DLC to mount on it, as a pack or a content root; repeat it in order
    #[arg(long = "layer", value_name = "PACK")]
    pub layers: Vec<PathBuf>,
    /// The level to load [default: the start level, or the only one]
    #[arg(long, value_name = "ID")]
    pub level: Option<String>,
    /// How many ticks to run, across levels [default: 600, or no end with --watch]
    #[arg(long, value_name = "N")]
    pub ticks: Option<u64>,
    /// A script of the players' input
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Play in real time, and reload whenever the content or the pack changes
    #[arg(long, conflicts_with = "states")]
    pub watch: bool,
    /// Also show how long each system takes
    #[arg(long)]
    pub timings: bool,
    /// With --watch, keep the live state when the content changes, instead of restarting the level
    #[arg(long, requires = "watch")]
    pub keep_state: bool,
    /// Start from a save
    #[arg(long, value_name = "FILE", conflicts_with = "level")]
    pub load: Option<PathBuf>,
    /// Write a save at the end
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Write a recording, for `replay`
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    pub record: Option<PathBuf>,
    /// How many ticks apart the recording's hashes are
    #[arg(long, value_name = "N", default_value_t = 60, requires = "record", value_parser = clap::value_parser!(u32).range(1..=1 << 16))]
    pub hash_every: u32,
    /// After each tick, roll back this many, run them again and compare
    #[arg(long, value_name = "N", conflicts_with = "watch", value_parser = clap::value_parser!(u16).range(0..=1024))]
    pub rollback: Option<u16>,
    #[command(flatten)]
    pub states: StateFiles,
}

#[derive(Args)]
pub(crate) struct Play {
    /// A content root or a pack
    pub source: Option<PathBuf>,
    /// A mod or DLC to mount on it, as a pack or a content root; repeat it in order
    #[arg(long = "layer", value_name = "PACK")]
    pub layers: Vec<PathBuf>,
    /// The level to load [default: the start level, or the only one]
    #[arg(long, value_name = "ID")]
    pub level: Option<String>,
    /// Keep the live state when the content changes, instead of restarting the level
    #[arg(long)]
    pub keep_state: bool,
}

#[derive(Args)]
pub(crate) struct StateFiles {
    /// Write the state after each tick to this folder, for `desync`
    #[arg(long, value_name = "DIR")]
    pub states: Option<PathBuf>,
    /// Leave out the states before this tick
    #[arg(long, value_name = "TICK", default_value_t = 0, requires = "states")]
    pub states_from: u64,
}

fn limit(text: &str) -> Result<(Limit, usize), String> {
    let (name, value) =
        text.split_once('=').ok_or("write it as NAME=N, such as `entities=8000000`")?;
    let unknown = || {
        format!(
            "there is no limit `{name}`: {}",
            nearest_help(name, Limit::ALL.iter().map(|limit| limit.name()))
        )
    };
    let limit = *Limit::ALL.iter().find(|limit| limit.name() == name).ok_or_else(unknown)?;
    let value = value.parse().ok().filter(|value| (1..=limit.most()).contains(value));
    Ok((
        limit,
        value
            .ok_or_else(|| format!("`{name}` must be a whole number from 1 to {}", limit.most()))?,
    ))
}

/// A verb, or `""` for the program, and a way to call it.
pub(crate) const EXAMPLES: &[(&str, &str)] = &[
    ("", "check my-game"),
    ("", "run my-game --ticks 60"),
    ("", "build my-game -o game.pack"),
    ("check", "my-game --format json"),
    ("build", "my-game -o game.pack --watch"),
    ("build", "my-mod --base game.pack -o mod.pack"),
    ("inspect", "game.pack"),
    ("inspect", "game.pack --svg --level cave -o cave.svg"),
    ("dump", "game.pack mod.pack"),
    ("explain", "item/axe game.pack mod.pack"),
    ("diff", "v1.pack v2.pack"),
    ("init", "my-game --from my-game/world.ldtk"),
    ("run", "my-game --level cave --input script.json --record cave.replay"),
    ("run", "game.pack --layer mod.pack"),
    ("play", "my-game --keep-state"),
    ("replay", "cave.replay game.pack"),
    ("desync", "states-here states-there"),
    ("fmt", "my-game --check"),
    ("migrate", "my-game --manifest my-game/ids.json"),
    ("schema", "my-game"),
    ("c-header", "my-game -o game.h"),
    ("new", "my-game --path ../precast"),
    ("completions", "bash"),
    ("json-schema", "my-game -o my-game/schemas"),
];
