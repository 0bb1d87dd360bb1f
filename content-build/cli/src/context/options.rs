//! The options that every verb takes.

use std::path::PathBuf;

use clap::Args;
use precast_build::{Limit, nearest_help};

use crate::output::Format;

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub(crate) struct Common {
    /// How to print results; `json` prints one object, and `csv` is for `dump`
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

/// Parses the value of `--limit`.
fn limit(text: &str) -> Result<(Limit, usize), String> {
    let (name, value) =
        text.split_once('=').ok_or("write it as NAME=N, such as `entities=8000000`")?;
    let Some(&limit) = Limit::ALL.iter().find(|limit| limit.name() == name) else {
        let help = nearest_help(name, Limit::ALL.iter().map(|limit| limit.name()));
        return Err(format!("there is no limit `{name}`: {help}"));
    };
    match value.parse() {
        Ok(value) if (1..=limit.most()).contains(&value) => Ok((limit, value)),
        _ => Err(format!("`{name}` must be a whole number from 1 to {}", limit.most())),
    }
}
