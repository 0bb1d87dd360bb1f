//! `diff`.

use std::io::{self, Write};
use std::path::PathBuf;

use precast_build::{Compiler, Diff, printable};

use super::inspect::verified;
use crate::console::Failure;
use crate::context::Context;

/// How much of a value is shown as text.
const LONGEST_VALUE: usize = 60;

pub(super) fn diff(sources: [PathBuf; 2], context: &Context) -> Result<(), Failure> {
    // An old pack may have an old schema, so each is read by its own.
    let typed = context;
    let context = &context.untyped();
    let old = verified(&sources[..1], context)?;
    let extends = match context.map(&sources[1]) {
        Ok(pack) => pack.extends().map(String::from),
        Err(_) => Compiler::new(&sources[1]).extends(),
    };
    // A layer is compared as mounted on the first, unless both are layers of `--base`.
    let is_on_first =
        extends.is_some_and(|id| context.base.is_none() || old.layers().last() == Some(&id));
    let new = verified(&sources[usize::from(!is_on_first)..], context)?;
    // The game's own types are what will load the saves, whatever a pack or `schema.json` remembers of them.
    let game = typed.game.as_ref().and_then(|game| game.model().ok());
    let game = game.filter(|game| game.fingerprint() == new.model().fingerprint());
    let diff = precast_build::diff_for(game.as_ref(), &old, &new)?;
    Ok(context.console.print(&diff, |out| show(&diff, out))?)
}

fn show(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    let renamed = std::collections::BTreeSet::from_iter(
        diff.renamed.iter().flat_map(|(old, new)| [old, new]),
    );
    let mut lines = Vec::new();
    for (sort, names) in [("", &diff.records), ("level ", &diff.levels), ("asset ", &diff.assets)] {
        for (sign, names) in [('+', &names.added), ('-', &names.removed)] {
            lines.extend(
                names
                    .iter()
                    .filter(|name| !renamed.contains(name))
                    .map(|name| format!("{sign} {sort}{name}")),
            );
        }
    }
    lines.extend(diff.renamed.iter().map(|(old, new)| format!("> {old} is now {new}")));
    for changes in diff.fields.chunk_by(|a, b| a.owner == b.owner) {
        lines.push(format!("~ {}", changes[0].owner));
        lines.extend(changes.iter().map(|change| match (&change.old, &change.new) {
            (Some(old), Some(new)) => {
                format!("    {}: {} -> {}", change.path, short(old), short(new))
            }
            (None, Some(new)) => format!("  + {}: {}", change.path, short(new)),
            _ => format!("  - {}", change.path),
        }));
    }
    if lines.is_empty() {
        lines.push("no record, level or asset differs".into());
    }
    lines.push(match (diff.breaks_saves, diff.covers_runtime) {
        (true, _) => "old saves may be refused, or lose what was played:".into(),
        (false, true) => "old saves will open".into(),
        (false, false) => {
            "old saves will open, unless a runtime component or a resource has changed, which a pack of format version 1 cannot show".into()
        }
    });
    lines.extend(diff.reasons.iter().map(|reason| format!("  {reason}")));
    lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))
}

pub(super) fn short(value: &serde_json::Value) -> String {
    let text = value.to_string();
    let end = text.floor_char_boundary(LONGEST_VALUE);
    format!("{}{}", &text[..end], if end < text.len() { "..." } else { "" })
}
