//! Finds the images that a level's editor shows, for drawing it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;

use precast_core::catalog::Level;

use crate::diagnostics::{Faults, Gauge, Limits, Place};
use crate::source::Root;

/// The content root of each pack that has one here, by the pack's id.
#[doc(hidden)]
#[derive(Default)]
pub struct Images(pub BTreeMap<String, PathBuf>);

impl Images {
    /// The image at this path: its asset in the pack, or else its file in the content root.
    pub fn read<'a>(&self, level: Level<'a>, path: &str) -> Option<Cow<'a, [u8]>> {
        let editor = level.editor()?;
        if let Some(asset) = editor.asset_of(path) {
            return level.catalog().asset(asset).bytes().ok()?.map(Cow::Borrowed);
        }
        let gauge = Gauge::new(Limits::default());
        let root = Root::new(self.0.get(editor.pack_id())?, &gauge).ok()?;
        let name = root.name(path, &Place::of_file(path), &mut Faults::new(&gauge))?;
        root.read(&name).ok()?.map(Cow::Owned)
    }
}
