//! Levels that were compiled at run time, against a catalog that is in use.
//!
//! A catalog never changes, so an annex makes a new one that shares the old one's pack. Annexes are
//! numbered after the pack's levels, and so every handle into the old catalog means the same in the new.

use std::sync::atomic::{AtomicU8, Ordering};

use super::{Catalog, UNVERIFIED, share, typed};
use crate::memory::try_vec;
use crate::pack::{Archive, PackError};
use crate::plain::LevelId;

#[doc(hidden)]
impl Catalog {
    /// The id that the next annex will have.
    pub fn next_annex(&self) -> LevelId {
        LevelId((self.levels().len() + self.annexes.len()) as u32)
    }

    pub fn is_annex(&self, level: LevelId) -> bool {
        level.index() >= self.levels().len()
    }

    /// The annex whose pack has this id.
    pub fn find_annex(&self, id: &str) -> Option<LevelId> {
        let found = self.annexes.iter().position(|annex| annex.index().id == id)?;
        Some(LevelId((self.levels().len() + found) as u32))
    }

    /// The level or annex with this index.
    pub fn level_at(&self, index: usize) -> Option<LevelId> {
        (index < self.next_annex().index()).then_some(LevelId(index as u32))
    }

    pub fn annex_packs(&self) -> impl Iterator<Item = &[u8]> {
        self.annexes.iter().map(|annex| annex.bytes())
    }

    pub fn annex_bytes(&self) -> usize {
        self.annex_packs().map(<[u8]>::len).sum()
    }

    /// This catalog and one more level, which is verified when it is first needed.
    pub fn with_annex(&self, annex: Archive) -> Result<Self, PackError> {
        if annex.fingerprint() != self.model.fingerprint() || annex.index().levels.len() != 1 {
            return Err(PackError::damaged("annex", "it is not one level of this schema"));
        }
        let (mut annexes, mut progress) =
            (try_vec(self.annexes.len() + 1)?, try_vec(self.progress.len() + 1)?);
        annexes.extend(self.annexes.iter().cloned().chain([share(annex)?]));
        let known = self.progress.iter().map(|progress| progress.load(Ordering::Relaxed));
        progress.extend(known.chain([UNVERIFIED]).map(AtomicU8::new));
        let (archive, stack, model) =
            (self.archive.clone(), self.stack.clone(), self.model.clone());
        Ok(Self {
            archive,
            stack,
            annexes,
            model,
            progress,
            rows: typed::Rows::of(self)?,
            approved: typed::Approved::new(self.next_annex().index() + 1)?,
            draft: false,
        })
    }

    /// The pack that a level lies in, and its place among that pack's levels.
    #[inline]
    pub(super) fn home(&self, level: usize) -> (&Archive, usize) {
        match level.checked_sub(self.archive.index().levels.len()) {
            None => self
                .stack
                .as_ref()
                .map_or((&self.archive, level), |stack| stack.home(&stack.levels, level)),
            Some(annex) => (&self.annexes[annex], 0),
        }
    }
}
