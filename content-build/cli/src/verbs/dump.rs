//! `dump`: prints a pack or a save as JSON, or a table as CSV.

use std::path::{Path, PathBuf};

use clap::Args;
use precast::Save;
use precast_build::nearest_help;
use precast_core::save::Saved;

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, refused_load};
use crate::playing::files::starts_as;

/// Print the values in a pack or a save as JSON, or a table as CSV
#[derive(Args)]
pub(super) struct Dump {
    /// A save, or a pack and then any layers
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// With `--format csv`, the table to print [default: the only one]
    #[arg(long, value_name = "ID")]
    table: Option<String>,
}

impl Verb for Dump {
    const NAME: &str = "dump";
    const EXAMPLES: &[&str] = &["game.pack mod.pack", "game.pack --format csv --table unit"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        if context.console.is_csv() {
            return self.table_as_csv(context);
        } else if self.table.is_some() {
            return Err(Failure::usage("`--table` goes with `--format csv`"));
        }
        if let [path] = &self.files[..]
            && is_save(path)
        {
            let save = Save::read(path).map_err(|error| refused_load(path, error))?;
            let contents = save.contents();
            return Ok(context.console.stream(|out| precast_build::dump_save(contents, out))?);
        }
        let revision = context.mount_verified(&self.files)?;
        Ok(context.console.stream(|out| precast_build::dump(&revision, out))?)
    }
}

impl Dump {
    fn table_as_csv(&self, context: &Context) -> Result<(), Failure> {
        if self.files.iter().any(|file| is_save(file)) {
            return Err(Failure::usage("a save has no tables to print as CSV"));
        }
        let revision = context.mount_verified(&self.files)?;
        let ids = Vec::from_iter(revision.model().tables().iter().map(|it| &*it.record.name.id));
        let table = match (self.table.as_deref(), &ids[..]) {
            (_, []) => return Err(Failure::usage("this content has no tables")),
            (None, &[only]) => only,
            (None, _) => {
                return Err(Failure::usage(format!(
                    "choose a table with `--table`: {}",
                    ids.join(", ")
                )));
            }
            (Some(id), _) if ids.contains(&id) => id,
            (Some(id), _) => {
                return Err(Failure::usage(format!(
                    "there is no table `{id}`: {}",
                    nearest_help(id, ids)
                )));
            }
        };
        Ok(context.console.stream(|out| precast_build::dump_csv(&revision, table, out))?)
    }
}

fn is_save(path: &Path) -> bool {
    starts_as(path, Saved::is_one)
}
