//! The table of sections, by which the format grows without a new version.

use bytemuck::{Pod, Zeroable};

use super::PackError;
use super::changes::{FamiliesBlob, LevelPatchesBlob, MergesBlob};

use super::editors::EditorsBlob;

/// The sections that this release reads.
const KNOWN: &[&str] =
    &[MergesBlob::SECTION, FamiliesBlob::SECTION, LevelPatchesBlob::SECTION, EditorsBlob::SECTION];

/// ASCII, padded with zeros.
pub(super) type Name = [u8; 16];

pub(super) fn padded_name(name: &str) -> Name {
    let mut padded = Name::default();
    padded[..name.len()].copy_from_slice(name.as_bytes());
    padded
}

/// One entry of the table, which lies just before the index.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Section {
    name: Name,
    pub blob: u32,
    /// Zero if a reader that does not know the section may pass over it.
    required: u32,
}

/// What a reader that does not know a section must do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfUnknown {
    /// Pass over it: the rest of the pack means the same without it.
    Skip,
    /// Refuse the pack.
    Refuse,
}

impl Section {
    pub fn new(name: &str, blob: u32, if_unknown: IfUnknown) -> Self {
        Self { name: padded_name(name), blob, required: (if_unknown == IfUnknown::Refuse).into() }
    }

    pub fn name(&self) -> &[u8] {
        self.name.split(|&byte| byte == 0).next().unwrap_or_default()
    }
}

/// The table at the start of `bytes`, which are aligned.
pub(super) fn table(bytes: &[u8], count: usize) -> Option<&[Section]> {
    bytemuck::try_cast_slice(bytes.get(..count.checked_mul(size_of::<Section>())?)?).ok()
}

/// Refuses a pack that cannot be read rightly without a section that this release does not know.
pub(super) fn check(sections: &[Section]) -> Result<(), PackError> {
    let is_known = |section: &Section| KNOWN.iter().any(|name| name.as_bytes() == section.name());
    match sections.iter().find(|section| section.required != 0 && !is_known(section)) {
        Some(section) => Err(PackError::UnknownSection(section.name().escape_ascii().to_string())),
        None => Ok(()),
    }
}
