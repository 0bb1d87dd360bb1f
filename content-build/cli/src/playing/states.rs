//! `--states`, which writes a save after each tick, for `desync` to compare.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use precast::{Difference, Engine};
use serde_json::json;

use crate::output::{Failure, mapped, refused_load};

const EXTENSION: &str = "save";

#[derive(Args)]
pub(crate) struct StateFiles {
    /// Write the state after each tick to this folder, for `desync`
    #[arg(long, value_name = "DIR")]
    states: Option<PathBuf>,
    /// Leave out the states before this tick
    #[arg(long, value_name = "TICK", default_value_t = 0, requires = "states")]
    states_from: u64,
}

impl StateFiles {
    pub fn is_wanted(&self) -> bool {
        self.states.is_some()
    }

    /// Refuses a folder that has states in it, since `desync` would take those for this run's.
    pub fn check_folder(&self) -> Result<(), Failure> {
        let Some(folder) = &self.states else { return Ok(()) };
        if folder.is_dir() && !saves_in(folder)?.is_empty() {
            let why =
                format!("{} has states in it already; choose an empty folder", folder.display());
            return Err(Failure::usage(why));
        }
        Ok(())
    }

    /// Writes the engine's present state, if the options ask for it.
    pub fn write(&self, engine: &Engine) -> Result<(), Failure> {
        let is_wanted = engine.ticks() >= self.states_from && engine.world().fault().is_none();
        let Some(folder) = self.states.as_ref().filter(|_| is_wanted) else { return Ok(()) };
        mapped::stop_if_changed();
        let path = folder.join(format!("{:010}.{EXTENSION}", engine.ticks()));
        engine.save().and_then(|save| save.write(&path)).map_err(|error| refused_load(&path, error))
    }
}

/// The path of each save in a folder, by its name without the extension, and so in order of ticks.
///
/// The extension may be in any case, since some drives and transfers change it.
pub(crate) fn saves_in(folder: &Path) -> io::Result<BTreeMap<OsString, PathBuf>> {
    let mut saves = BTreeMap::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if let Some((stem, extension)) = path.file_stem().zip(path.extension())
            && extension.eq_ignore_ascii_case(EXTENSION)
        {
            saves.insert(stem.to_owned(), path);
        }
    }
    Ok(saves)
}

/// Where two states differ, as JSON output has it.
pub(crate) fn difference_as_json(difference: &Difference) -> serde_json::Value {
    let Difference { tick, entity, component, field, values, system, .. } = difference;
    json!({ "tick": tick, "entity": entity, "component": component, "field": field, "values": values, "system": system })
}
