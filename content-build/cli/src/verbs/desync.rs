//! `--states`, which keeps the state after each tick, and `desync`, which compares two sets of those.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use precast::{Difference, Engine, Save};
use precast_build::printable;
use serde_json::json;

use crate::arguments::StateFiles;
use crate::console::{Failure, grouped};
use crate::context::{Context, refusal};
use crate::mapped;

pub(super) struct States {
    folder: Option<PathBuf>,
    from: u64,
}

impl States {
    /// Files of an earlier run would be taken for this one's.
    pub fn new(StateFiles { states, states_from }: &StateFiles) -> io::Result<Self> {
        match states {
            Some(folder) if folder.is_dir() && !state_files(folder)?.is_empty() => {
                Err(io::Error::other(format!(
                    "{} has states in it already; choose an empty folder",
                    folder.display()
                )))
            }
            _ => Ok(Self { folder: states.clone(), from: *states_from }),
        }
    }

    pub fn write(&self, engine: &Engine) -> Result<(), Failure> {
        let is_wanted = engine.ticks() >= self.from && engine.world().fault().is_none();
        let Some(folder) = self.folder.as_ref().filter(|_| is_wanted) else { return Ok(()) };
        mapped::stop_if_changed();
        let path = folder.join(format!("{:010}.save", engine.ticks()));
        engine.save().and_then(|save| save.write(&path)).map_err(|error| refusal(&path, error))
    }
}

fn state_files(folder: &Path) -> io::Result<BTreeSet<PathBuf>> {
    let names = folder.read_dir()?.map(|entry| Ok(PathBuf::from(entry?.file_name())));
    let names: BTreeSet<_> = names.collect::<io::Result<_>>()?;
    Ok(names
        .into_iter()
        .filter(|name| name.extension().is_some_and(|extension| extension == "save"))
        .collect())
}

pub(super) fn as_json(
    Difference { tick, entity, component, field, values, .. }: &Difference,
) -> serde_json::Value {
    json!({ "tick": tick, "entity": entity, "component": component, "field": field, "values": values })
}

pub(super) fn desync(sides: [&Path; 2], context: &Context) -> Result<(), Failure> {
    let pairs = if sides.iter().all(|side| side.is_dir()) {
        let ours = state_files(sides[0])?;
        let theirs = state_files(sides[1])?;
        ours.intersection(&theirs).map(|name| sides.map(|side| side.join(name))).collect()
    } else {
        vec![sides.map(Path::to_owned)]
    };
    if pairs.is_empty() {
        return Err(io::Error::other(
            "the two folders have no tick in common; write them with `--states`",
        )
        .into());
    }
    let mut compared = 0usize;
    let mut difference = None;
    for [ours, theirs] in &pairs {
        let read = |path: &PathBuf| Save::read(path).map_err(|error| refusal(path, error));
        let ours = read(ours)?;
        let theirs = read(theirs)?;
        compared += 1;
        difference = (ours.hash() != theirs.hash()).then(|| ours.difference(&theirs)).flatten();
        if difference.is_some() {
            break;
        }
    }
    let result = json!({ "ok": difference.is_none(), "compared": compared, "difference": difference.as_ref().map(as_json) });
    context.console.print(&result, |out| match &difference {
        Some(difference) => writeln!(out, "{}", printable(&difference.to_string())),
        None => writeln!(out, "no difference in {} states", grouped(compared)),
    })?;
    difference.map_or(Ok(()), |_| Err(Failure::Reported))
}
