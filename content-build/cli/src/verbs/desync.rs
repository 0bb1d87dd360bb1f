//! `desync`: finds the first difference between two saves, or two folders of them.

use std::path::PathBuf;

use clap::Args;
use precast::Save;
use precast_build::printable;
use precast_core::save::replay::ReplayBlob;
use serde_json::json;

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, grouped, refused_load};
use crate::playing::files;
use crate::playing::states::{difference_as_json, saves_in};

/// Name the first tick, entity, field and system at which two runs differ
#[derive(Args)]
pub(super) struct Desync {
    /// A folder that `--states` wrote, or one save
    first: PathBuf,
    /// Another
    second: PathBuf,
}

impl Verb for Desync {
    const NAME: &str = "desync";
    const EXAMPLES: &[&str] = &["states-here states-there"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let is_replay = |path| files::starts_as(path, ReplayBlob::is_one);
        if self.first.is_dir() != self.second.is_dir()
            && self.first.exists()
            && self.second.exists()
        {
            return Err(Failure::usage(
                "give two saves or two folders of them, and not one of each",
            ));
        } else if is_replay(&self.first) || is_replay(&self.second) {
            return Err(Failure::usage(
                "a replay holds no states; write them with `replay FILE --states DIR`",
            ));
        }
        let pairs = if self.first.is_dir() && self.second.is_dir() {
            let firsts = saves_in(&self.first)?;
            let mut seconds = saves_in(&self.second)?;
            let pair = |(tick, first)| Some([first, seconds.remove(&tick)?]);
            firsts.into_iter().filter_map(pair).collect()
        } else {
            vec![[self.first, self.second]]
        };
        if pairs.is_empty() {
            let why = "the two folders have no tick in common; write them with `--states`";
            return Err(Failure::usage(why));
        }
        let mut compared = 0usize;
        let mut difference = None;
        for [first, second] in &pairs {
            let read = |path: &PathBuf| Save::read(path).map_err(|error| refused_load(path, error));
            let (first, second) = (read(first)?, read(second)?);
            compared += 1;
            difference =
                (first.hash() != second.hash()).then(|| first.difference(&second)).flatten();
            if difference.is_some() {
                break;
            }
        }
        let result = json!({
            "ok": difference.is_none(),
            "compared": compared,
            "difference": difference.as_ref().map(difference_as_json),
        });
        context.console.print(&result, |out| match &difference {
            Some(difference) => writeln!(out, "{}", printable(&difference.to_string())),
            None => writeln!(out, "no difference in {} states", grouped(compared)),
        })?;
        difference.map_or(Ok(()), |_| Err(Failure::Reported))
    }
}
