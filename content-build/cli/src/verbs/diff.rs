//! `diff`: compares two versions of some content.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use precast_build::{Compiler, Diff as Changes, printable};

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, shortened};

/// List what an update adds, removes and changes, and say whether old saves will open
#[derive(Args)]
pub(super) struct Diff {
    /// The pack that players have
    old: PathBuf,
    /// The pack that replaces it
    new: PathBuf,
    /// Exit with status 1 if old saves may be refused, or lose what was played
    #[arg(long)]
    check: bool,
}

impl Verb for Diff {
    const NAME: &str = "diff";
    const EXAMPLES: &[&str] = &["v1.pack v2.pack", "shipped.pack content --check"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let sources = [self.old, self.new];
        // An old pack may have an old schema, so each pack is read by its own schema and not by the game's types.
        let untyped = context.untyped();
        let old = untyped.mount_verified(&sources[..1])?;
        let extends = match untyped.map(&sources[1]) {
            Ok(pack) => pack.extends().map(String::from),
            Err(_) => Compiler::new(&sources[1]).extends(),
        };
        // If the new pack is a layer, it is mounted on the old one, unless both are layers of `--base`.
        let is_on_old =
            extends.is_some_and(|id| context.base.is_none() || old.layers().last() == Some(&id));
        let new = untyped.mount_verified(if is_on_old { &sources } else { &sources[1..] })?;
        // The game's own types are what will load the saves, so they are preferred to the new pack's schema.
        let game = context.game.as_ref().and_then(|game| game.model().ok());
        let game = game.filter(|game| game.fingerprint() == new.model().fingerprint());
        let live = Vec::from_iter(context.game.iter().flat_map(precast::Game::live_grids));
        let diff = precast_build::diff_for(game.as_ref(), &live, &old, &new)?;
        context.console.print(&diff, |out| show(&diff, out))?;
        if self.check && diff.breaks_saves { Err(Failure::Reported) } else { Ok(()) }
    }
}

fn show(diff: &Changes, out: &mut dyn Write) -> io::Result<()> {
    let renamed = BTreeSet::from_iter(diff.renamed.iter().flat_map(|(old, new)| [old, new]));
    let mut lines = Vec::new();
    for (sort, names) in [("", &diff.records), ("level ", &diff.levels), ("asset ", &diff.assets)] {
        for (sign, names) in [('+', &names.added), ('-', &names.removed)] {
            let names = names.iter().filter(|name| !renamed.contains(name));
            lines.extend(names.map(|name| format!("{sign} {sort}{name}")));
        }
    }
    lines.extend(diff.renamed.iter().map(|(old, new)| format!("> {old} is now {new}")));
    for changes in diff.fields.chunk_by(|a, b| a.owner == b.owner) {
        lines.push(format!("~ {}", changes[0].owner));
        lines.extend(changes.iter().map(|change| match (&change.old, &change.new) {
            (Some(old), Some(new)) => {
                format!("    {}: {} -> {}", change.path, shortened(old), shortened(new))
            }
            (None, Some(new)) => format!("  + {}: {}", change.path, shortened(new)),
            _ => format!("  - {}", change.path),
        }));
    }
    if lines.is_empty() {
        lines.push("no record, level or asset differs".into());
    }
    lines.push(match (diff.breaks_saves, diff.covers_runtime) {
        (true, _) => "old saves may be refused, or lose what was played:".into(),
        (false, true) if diff.has_buffers => {
            "old saves will open, unless the game's code now gives a buffer another length".into()
        }
        (false, true) => "old saves will open".into(),
        (false, false) => {
            "old saves will open, unless a runtime component or a resource has changed, which a pack of format version 1 cannot show".into()
        }
    });
    lines.extend(diff.reasons.iter().map(|reason| format!("  {reason}")));
    lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))
}
