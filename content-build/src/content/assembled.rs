//! What both passes leave, for the review and the writers.

use std::collections::BTreeSet;

use super::{definitions, level};
use crate::decode::Scope;

pub(crate) struct Assembled<'a> {
    /// With errors, a draft or nothing.
    pub pack: Option<Vec<u8>>,
    pub asset_files: BTreeSet<String>,
    pub tables: Vec<definitions::Outline<'a>>,
    pub levels: Vec<(level::Survey<'a>, level::Decoded)>,
    pub scope: Scope<'a>,
}
