//! `dump`: prints a pack or a save as JSON.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use precast::Save;
use precast_core::save::Saved;

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, refused_load};

/// Print the values in a pack or a save, as JSON
#[derive(Args)]
pub(super) struct Dump {
    /// A save, or a pack and then any layers
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Verb for Dump {
    const NAME: &str = "dump";
    const EXAMPLES: &[&str] = &["game.pack mod.pack"];

    fn run(self, context: &Context) -> Result<(), Failure> {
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

/// Whether a file starts as a save does, whatever its name.
fn is_save(path: &Path) -> bool {
    let mut start = [0; 8];
    precast_file::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && Saved::is_one(&start)
}
