//! `blame`: lists each change to a field in a replay, and the system that made it.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use precast::inspector::{BlameError, Change, blame};
use precast_build::{Code, json_value, nearest_help, printable};
use serde_json::json;

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, grouped, shortened};
use crate::playing::{Content, files};

/// List each change to a field in a replay, with its tick and the system that made it
#[derive(Args)]
pub(super) struct Blame {
    /// What `run --record` wrote
    replay: PathBuf,
    /// An id such as `cave/guard`, a handle such as `12v1`, `#12` as `desync` prints it, or `world`
    entity: String,
    /// A field such as `transform.position`, or for `world` one such as `resources.score.points`
    field: String,
    /// The content root or the pack that it was recorded with
    #[arg(long, value_name = "SOURCE")]
    source: Option<PathBuf>,
    /// A layer to mount on it; repeat it in order
    #[arg(long = "layer", value_name = "PACK")]
    layers: Vec<PathBuf>,
    /// Stop after this many ticks [default: at the end]
    #[arg(long, value_name = "N")]
    tick: Option<u64>,
}

impl Verb for Blame {
    const NAME: &str = "blame";
    const EXAMPLES: &[&str] = &[
        "cave.replay cave/guard health.points --source my-game",
        "cave.replay world resources.score --tick 300",
    ];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let Self { replay: file, entity, field, source, layers, tick } = self;
        let replay = files::read_replay(&file)?;
        let content = Content::new(source, &layers, false, context)?;
        let playback = files::play_back(&file, &replay, &content, context)?;
        let changes = blame(playback, &entity, &field, tick).map_err(|error| match error {
            BlameError::Playback(error) => files::refused_playback(&file, *error, context),
            BlameError::Unknown { message, word, known } => {
                let help = (!known.is_empty())
                    .then(|| nearest_help(&word, known.iter().map(String::as_str)));
                Failure::refused(&file, Code::UnknownReference, message, &help.unwrap_or_default())
            }
        })?;
        let as_json = changes.iter().map(|Change { tick, system, from, to }| {
            json!({ "tick": tick, "system": system, "from": json_value(from), "to": json_value(to) })
        });
        let result = json!({ "ok": true, "changes": Vec::from_iter(as_json) });
        Ok(context.console.print(&result, |out| show(&changes, &field, out))?)
    }
}

fn show(changes: &[Change], field: &str, out: &mut dyn Write) -> io::Result<()> {
    let Some(last) = changes.last() else {
        return writeln!(out, "`{}` never changes", printable(field));
    };
    let ticks = grouped(last.tick).len();
    let systems = changes.iter().map(|change| change.system.len()).max().unwrap_or(0);
    changes.iter().try_for_each(|Change { tick, system, from, to }| {
        let [from, to] = [from, to].map(|value| printable(&shortened(&json_value(value))));
        writeln!(out, "tick {:>ticks$}  {system:<systems$}  {from} -> {to}", grouped(*tick))
    })
}
