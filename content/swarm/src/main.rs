//! Precast's verbs for swarm, and `generate`.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::PathBuf;
use std::process::ExitCode;

use precast_cli::clap;

/// Write a level of any size with every entity authored
#[derive(clap::Args)]
struct Generate {
    /// How many entities it places
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    entities: usize,
    /// Its id
    #[arg(long, default_value = "generated", value_parser = level_id)]
    id: String,
    /// Its seed, which also scatters its entities
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The file to write, which must not exist yet [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn level_id(id: &str) -> Result<String, &'static str> {
    let valid = (1..=64).contains(&id.len())
        && id.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'));
    if valid { Ok(id.into()) } else { Err("use 1 to 64 lower-case letters, digits and `-`") }
}

fn generate(Generate { entities, id, seed, output }: Generate) -> io::Result<()> {
    let write = |out: &mut dyn io::Write| {
        swarm::generate::write_level(&id, entities, seed, BufWriter::new(out))
    };
    let Some(path) = output else { return write(&mut io::stdout().lock()) };
    let named = |error: io::Error| {
        io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
    };
    let mut file = File::create_new(&path).map_err(named)?;
    write(&mut file).inspect_err(|_| drop(std::fs::remove_file(&path))).map_err(named)
}

fn main() -> ExitCode {
    #[cfg(feature = "play")]
    let app = precast_cli::app!(swarm::paint::drawn(swarm::game())).paint(swarm::paint::paint);
    #[cfg(not(feature = "play"))]
    let app = precast_cli::app!(swarm::game());
    app.verb("generate", generate).main()
}
