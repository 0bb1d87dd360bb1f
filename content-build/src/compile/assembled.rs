//! The result of both passes, which the game's rules and the rewriting commands read.

use std::collections::BTreeSet;

use super::{definitions, level};
use crate::decode::Scope;

pub(crate) struct Assembled<'a> {
    /// The pack. If there are errors, it is absent or only a draft for running the game's rules.
    pub pack: Option<Vec<u8>>,
    pub asset_files: BTreeSet<String>,
    pub tables: Vec<definitions::TableOutline<'a>>,
    pub levels: Vec<(level::LevelOutline<'a>, level::DecodedLevel)>,
    pub scope: Scope<'a>,
}
