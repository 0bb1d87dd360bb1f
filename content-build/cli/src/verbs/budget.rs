//! `budget`: plays replays, and says how large each pool should be.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use precast::inspector::{self, PoolBudget};
use precast_build::printable;
use serde_json::json;

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, grouped, mapped, size, table};
use crate::playing::{Content, files};

/// Play replays, and give each pool's peak and a capacity to set
#[derive(Args)]
pub(super) struct Budget {
    /// What `run --record` wrote
    #[arg(required = true, value_name = "REPLAY")]
    replays: Vec<PathBuf>,
    /// The content root or the pack that they were recorded with
    #[arg(long, value_name = "SOURCE")]
    source: Option<PathBuf>,
    /// A layer to mount on it; repeat it in order
    #[arg(long = "layer", value_name = "PACK")]
    layers: Vec<PathBuf>,
    /// Exit with status 1 if a peak is within the margin of its capacity
    #[arg(long)]
    check: bool,
    /// How much of each capacity should stay free
    #[arg(long, value_name = "PERCENT", default_value_t = inspector::Budget::MARGIN, value_parser = clap::value_parser!(u8).range(0..=100))]
    margin: u8,
}

impl Verb for Budget {
    const NAME: &str = "budget";
    const EXAMPLES: &[&str] =
        &["cave.replay boss.replay --source my-game", "cave.replay --check --margin 30"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let content = Content::new(self.source.clone(), &self.layers, false, context)?;
        let mut budget = inspector::Budget::new(self.margin);
        for file in &self.replays {
            let mut playback =
                files::play_back(file, &files::read_replay(file)?, &content, context)?;
            budget.note(playback.engine());
            while playback
                .advance(&mut ())
                .map_err(|error| files::refused_playback(file, error, context))?
            {
                budget.note(playback.engine());
                mapped::poll(playback.engine().ticks());
            }
            // The tick that faulted, if one did, is the one that matters most.
            budget.note(playback.engine());
            if let Some(fault) = playback.engine().world().fault() {
                context.console.note(&printable(&format!(
                    "note: {} ends in a fault: {fault}",
                    file.display()
                )));
            }
            budget.next_run();
        }

        let (fixed, pools): (Vec<_>, Vec<_>) = budget.pools().partition(|pool| pool.is_fixed);
        let is_ok = !self.check || pools.iter().all(|pool| !pool.is_tight);
        let as_json =
            |pools: &[PoolBudget]| Vec::from_iter(pools.iter().map(|it| self.as_json(it)));
        let result = json!({ "ok": is_ok, "pools": as_json(&pools), "fixed": as_json(&fixed) });
        context.console.print(&result, |out| self.show(&pools, out))?;
        if is_ok { Ok(()) } else { Err(Failure::Reported) }
    }
}

impl Budget {
    fn as_json(&self, pool: &PoolBudget) -> serde_json::Value {
        json!({
            "name": pool.name,
            "peak": pool.peak,
            "capacity": pool.capacity,
            "suggested": pool.suggested,
            "bytes": pool.bytes,
            "tick": pool.tick,
            "replay": self.replays[pool.run].to_string_lossy(),
            "line": pool.line,
            "tight": pool.is_tight,
        })
    }

    fn show(&self, pools: &[PoolBudget], out: &mut dyn Write) -> io::Result<()> {
        let tight =
            Vec::from_iter(pools.iter().filter(|pool| pool.is_tight).map(|pool| &*pool.name));
        match tight.is_empty() {
            true => writeln!(out, "every pool kept more than {}% free", self.margin)?,
            false => {
                writeln!(out, "within {}% of full: {}", self.margin, printable(&tight.join(", ")))?
            }
        }
        let rows = pools.iter().map(|pool| {
            let when = match (pool.peak, &self.replays[..]) {
                (0, _) if pool.line.is_none() => "unused".into(),
                (_, [_]) => grouped(pool.tick),
                (_, replays) => {
                    format!("{} of {}", grouped(pool.tick), replays[pool.run].display())
                }
            };
            [
                pool.name.clone(),
                grouped(pool.peak),
                when,
                grouped(pool.capacity),
                size(pool.bytes),
                grouped(pool.suggested),
            ]
        });
        table(["pool", "peak", "at tick", "capacity", "costs", "suggested"], rows, out)?;
        let lines = |is_tight| {
            let pools = pools.iter().filter(|pool| pool.is_tight == is_tight);
            BTreeSet::from_iter(pools.filter_map(|pool| pool.line.as_deref()))
        };
        // Several pools may share a line.
        let (needed, others) = (lines(true), lines(false));
        for (heading, lines) in [
            ("add to the game's `Limits`:", needed.clone()),
            ("if the replays have the game at its busiest, these fit too:", &others - &needed),
        ] {
            if !lines.is_empty() {
                writeln!(out, "\n{heading}\n    {}", Vec::from_iter(lines).join("\n    "))?;
            }
        }
        Ok(())
    }
}
