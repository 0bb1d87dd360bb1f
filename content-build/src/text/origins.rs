//! Leads from text that was made from an editor's files back to those files.

use super::Place;

#[derive(Default)]
pub(crate) struct Origins {
    /// Where each part of the made text starts, and what it was made from.
    parts: Vec<(u32, Place)>,
    /// Where each level or object starts, and what a message calls it.
    owners: Vec<(u32, String)>,
}

impl Origins {
    pub fn start_part(&mut self, at: usize, origin: &Place) {
        self.parts.push((at as u32, origin.clone()));
    }

    pub fn start_owner(&mut self, at: usize, title: String) {
        self.owners.push((at as u32, title));
    }

    /// The origin of a position, and its owner's title.
    pub fn of(&self, position: u32) -> Option<(&Place, &str)> {
        Some((last_started(&self.parts, position)?, last_started(&self.owners, position)?))
    }
}

fn last_started<T>(starts: &[(u32, T)], position: u32) -> Option<&T> {
    let after = starts.partition_point(|(start, _)| *start <= position);
    Some(&starts[after.checked_sub(1)?].1)
}
