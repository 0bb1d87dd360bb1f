//! Notices that a pack's file has changed.

use std::path::PathBuf;
use std::time::SystemTime;

use super::loader::Loader;
use crate::game_instance::{Stage, Ticket};

/// A file's time, length and number. Replacing it always changes the last.
type Stamp = (Option<SystemTime>, u64, u64);

pub(crate) struct Watch {
    pub path: PathBuf,
    /// The file as it was when last read.
    seen: Option<Stamp>,
    /// The reload that this watch has asked for, until that has ended.
    pub reload: Option<Ticket>,
}

impl Watch {
    pub fn new(path: PathBuf) -> Self {
        let mut watch = Self { path, seen: None, reload: None };
        watch.seen = watch.stamp();
        watch
    }

    fn stamp(&self) -> Option<Stamp> {
        let file = self.path.metadata().ok()?;
        Some((file.modified().ok(), file.len(), precast_file::number(&self.path, &file)))
    }

    /// Whether to reload now. Any other load comes first, and a reload that one has replaced is tried again.
    /// `Engine::cancel` clears `reload`, so a reload that the host cancels is not.
    pub fn is_due(&mut self, loader: &Loader) -> bool {
        if let Some(ended) = self.reload.take_if(|reload| Some(*reload) != loader.pending())
            && !matches!(loader.stage(ended), Some(Stage::Active | Stage::Failed))
        {
            self.seen = None;
        }
        if loader.pending() != self.reload {
            return false;
        }
        let now = self.stamp();
        now.is_some() && std::mem::replace(&mut self.seen, now) != now
    }
}
