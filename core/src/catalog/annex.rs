//! Levels that were compiled at run time, against a catalog that is in use.
//!
//! A catalog's levels never change, so an annex makes a new catalog that shares the old one's pack. Annexes are
//! numbered after the pack's levels, and so every handle into the old catalog means the same in the new.

use std::sync::atomic::{AtomicU8, Ordering};

use super::copies::Copies;
use super::{Catalog, Level, SharedPack, UNVERIFIED, share, typed};
use crate::memory::{try_box, try_collect};
use crate::pack::blobs::{Index, LevelBlob, LevelEntry, NONE, owned};
use crate::pack::{Archive, PackError, PackWriter, Sealed};
use crate::schema::plain::LevelId;

pub(crate) const MOST_ANNEXES: usize = 1 << 20;

#[doc(hidden)]
impl Catalog {
    /// The id that the next annex will have: the lowest that is free.
    pub fn next_annex(&self) -> LevelId {
        let gap = self.annexes.iter().position(Option::is_none);
        self.annex_id(gap.unwrap_or(self.annexes.len()))
    }

    pub fn annex_id(&self, number: usize) -> LevelId {
        LevelId(self.levels().len().saturating_add(number).try_into().unwrap_or(u32::MAX))
    }

    pub fn is_annex(&self, level: LevelId) -> bool {
        level.index() >= self.levels().len()
    }

    /// Each annex and its pack, in order.
    pub fn annexes(&self) -> impl Iterator<Item = (LevelId, &Archive)> {
        let numbered = self.annexes.iter().enumerate();
        numbered.filter_map(|(number, pack)| Some((self.annex_id(number), &**pack.as_ref()?)))
    }

    /// The pack of a level, if that is an annex.
    pub fn annex(&self, level: LevelId) -> Option<&Archive> {
        self.annexes.get(level.index().checked_sub(self.levels().len())?)?.as_deref()
    }

    /// The annex whose pack has this id.
    pub fn find_annex(&self, id: &str) -> Option<LevelId> {
        self.annexes().find(|(_, pack)| pack.index().id == id).map(|(level, _)| level)
    }

    /// The level or annex with this index.
    pub fn level_at(&self, index: usize) -> Option<LevelId> {
        let level = LevelId(index.try_into().ok()?);
        (!self.is_annex(level) || self.annex(level).is_some()).then_some(level)
    }

    /// This catalog with one more level, which is verified when it is first needed. It replaces any annex that
    /// has the same index.
    pub fn with_annex(&self, index: usize, annex: Archive) -> Result<Self, PackError> {
        let number = index.checked_sub(self.levels().len()).filter(|&it| it < MOST_ANNEXES);
        let number = number.ok_or_else(|| PackError::damaged("annex", "it has no number"))?;
        let mut annexes = try_collect(
            (0..self.annexes.len().max(number + 1)).map(|at| self.annexes.get(at).cloned()?),
        )?;
        annexes[number] = Some(self.admit(annex)?);
        self.with_annexes(annexes, self.copies.clone())
    }

    /// This catalog without some of its annexes.
    pub fn without_annexes(&self, unused: &[LevelId]) -> Result<Self, PackError> {
        let mut annexes = try_collect(self.annexes.iter().cloned())?;
        unused.iter().for_each(|level| annexes[level.index() - self.levels().len()] = None);
        while annexes.pop_if(|last| last.is_none()).is_some() {}
        self.with_annexes(annexes, self.copies.clone())
    }

    /// The same content for a save to be loaded into: with the save's annexes, in order, and no copies yet.
    pub(crate) fn for_save(&self, packs: Vec<(u32, Archive)>) -> Result<Self, PackError> {
        let len = packs.last().map_or(0, |&(number, _)| number as usize + 1);
        let mut annexes = try_collect((0..len).map(|_| None))?;
        for (number, pack) in packs {
            annexes[number as usize] = Some(self.admit(pack)?);
        }
        self.with_annexes(annexes, share(Copies::default())?)
    }

    fn admit(&self, annex: Archive) -> Result<SharedPack, PackError> {
        if annex.fingerprint() != self.model.fingerprint() || annex.index().levels.len() != 1 {
            return Err(PackError::damaged("annex", "it is not one level of this schema"));
        }
        Ok(share(annex)?)
    }

    fn with_annexes(
        &self,
        annexes: Vec<Option<SharedPack>>,
        copies: triomphe::Arc<Copies>,
    ) -> Result<Self, PackError> {
        let first = self.model.tables().len() + self.levels().len();
        let is_kept = |number: usize| match (&annexes[number], self.annexes.get(number)) {
            (Some(new), Some(Some(old))) => SharedPack::ptr_eq(new, old),
            _ => false,
        };
        let progress = (0..first + annexes.len()).map(|source| {
            let is_known = source.checked_sub(first).is_none_or(is_kept);
            if is_known { self.progress[source].load(Ordering::Relaxed) } else { UNVERIFIED }
        });
        Ok(Self {
            archive: self.archive.clone(),
            overlay: self.overlay.clone(),
            copies,
            model: self.model.clone(),
            progress: try_collect(progress.map(AtomicU8::new))?,
            rows: typed::Rows::of(self)?,
            approved: typed::Approved::new(self.levels().len() + annexes.len())?,
            annexes,
            draft: false,
        })
    }

    /// An annex of other content, as a [roster](Level::is_roster) for this.
    pub(crate) fn roster_of(&self, annex: &Archive) -> Result<Archive, PackError> {
        let damaged = |cause| PackError::damaged("annex", cause);
        let entry = annex.index().levels.first().ok_or_else(|| damaged("it has no level"))?;
        let old = annex.level(0).map_err(damaged)?;
        let roster = LevelBlob {
            mode: NONE,
            entities: old.entities.into(),
            settings: owned(&old.settings),
            boxes: owned(&old.boxes),
            tags: owned(&old.tags),
            ..LevelBlob::default()
        };
        let too_large = |_| damaged("it is too large");
        let names = annex.raw(entry.names.into()).map_err(damaged)?;
        let mut writer = PackWriter::default();
        let entry = LevelEntry {
            id: entry.id.to_string(),
            document: entry.document,
            blob: writer.add(Sealed::new(&roster).map_err(too_large)?),
            names: writer.add(Sealed::raw(names.to_vec())),
        };
        let index = Index { start: NONE, levels: vec![entry], ..Index::default() };
        Archive::open(try_box(writer.finish(&self.model, index).map_err(too_large)?)?)
    }
}

impl Level<'_> {
    /// Whether it is an annex that only names its entities. A restored record becomes one when its save is loaded
    /// on other content, since its values were compiled against the old. The save has all that they have become.
    pub(crate) fn is_roster(self) -> bool {
        let blob = self.blob;
        self.catalog.is_annex(self.id)
            && blob.groups.is_empty()
            && blob.sparse.is_empty()
            && blob.pools.is_empty()
    }
}
