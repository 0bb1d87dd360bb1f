//! Compares a name with how the folders spell it.
//!
//! Windows and macOS find a file by a name in any case, and Windows also by a short name or with a stream's name
//! after it. Linux does not, so content that relied on that would give another pack there, or none.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use unicode_normalization::UnicodeNormalization;

/// The names in one folder, in order, each after its lower-case form.
type Listing = Vec<(String, String)>;

/// The folders that one build has listed. `None` stands for one that cannot be listed.
#[derive(Default)]
pub(super) struct Spellings(Mutex<BTreeMap<PathBuf, Option<Arc<Listing>>>>);

/// macOS may list an accent apart from its letter, where Git and editors write them as one.
fn composed(name: &str) -> String {
    if name.is_ascii() { name.into() } else { name.nfc().collect() }
}

impl Spellings {
    /// The first folder on the way from `root` to `name` that does not list its part of the name, letter for letter.
    pub fn first_mismatch(&self, root: &Path, name: &str) -> Option<PathBuf> {
        let mut folder = root.to_owned();
        for part in name.split('/').filter(|part| !part.is_empty()) {
            if self.listed(&folder, part).is_none_or(|listed| listed != composed(part)) {
                return Some(folder);
            }
            folder.push(part);
        }
        None
    }

    /// The name as the folders spell it, if they have it in any case.
    pub fn corrected(&self, root: &Path, name: &str) -> Option<String> {
        let mut folder = root.to_owned();
        let correct = |part: &str| {
            let listed = self.listed(&folder, part)?;
            let part = if listed == composed(part) { part.into() } else { listed };
            folder.push(&part);
            Some(part)
        };
        Some(name.split('/').map(correct).collect::<Option<Vec<_>>>()?.join("/"))
    }

    /// The entry of a folder that has this name, or else one that has it in another case.
    fn listed(&self, folder: &Path, part: &str) -> Option<String> {
        let part = composed(part);
        // A folder may let its files be read, and not be listed.
        let Some(listing) = self.listing(folder) else { return Some(part) };
        let lower = part.to_lowercase();
        let from = listing.partition_point(|(it, _)| *it < lower);
        let alike = listing[from..].iter().take_while(|(it, _)| *it == lower);
        alike.map(|(_, name)| name).min_by_key(|name| **name != part).cloned()
    }

    fn listing(&self, folder: &Path) -> Option<Arc<Listing>> {
        let list = || {
            let names =
                folder.read_dir().ok()?.flatten().flat_map(|it| it.file_name().into_string());
            let names = names.map(|name| composed(&name));
            let mut listing = Vec::from_iter(names.map(|name| (name.to_lowercase(), name)));
            listing.sort_unstable();
            Some(Arc::new(listing))
        };
        let mut listings = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        listings.entry(folder.to_owned()).or_insert_with(list).clone()
    }
}
