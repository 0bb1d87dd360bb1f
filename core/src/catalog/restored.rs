//! Restored packs: records that were compiled at run time, each to a pack of one level, against a catalog in use.
//!
//! A catalog's levels never change, so adding one makes a new catalog that shares the old one's content. Restored
//! levels are numbered after the content's, and so every handle into the old catalog means the same in the new.

use std::sync::atomic::{AtomicU8, Ordering};

use super::copies::Copies;
use super::{Catalog, Level, SharedPack, UNVERIFIED, share, typed};
use crate::memory::{try_box, try_collect};
use crate::pack::blobs::{Data, Index, LevelBlob, LevelEntry, NONE, owned};
use crate::pack::{Archive, PackError, PackWriter, Sealed};
use crate::schema::plain::LevelId;

pub(crate) const MAX_RESTORED_PACKS: usize = 1 << 20;

fn damaged(cause: &str) -> PackError {
    PackError::damaged("restored record", cause)
}

#[doc(hidden)]
impl Catalog {
    /// The id that the next restored pack will have: the lowest that is free.
    pub fn next_restored_id(&self) -> LevelId {
        let gap = self.restored_packs.iter().position(Option::is_none);
        self.restored_id(gap.unwrap_or(self.restored_packs.len()))
    }

    pub fn restored_id(&self, number: usize) -> LevelId {
        LevelId(self.levels().len().saturating_add(number).try_into().unwrap_or(u32::MAX))
    }

    pub fn is_restored(&self, level: LevelId) -> bool {
        level.index() >= self.levels().len()
    }

    /// Each restored level and its pack, in order.
    pub fn restored_packs(&self) -> impl Iterator<Item = (LevelId, &Archive)> {
        let numbered = self.restored_packs.iter().enumerate();
        numbered.filter_map(|(number, pack)| Some((self.restored_id(number), &**pack.as_ref()?)))
    }

    /// The pack of a level, if the level is a restored one.
    pub fn restored_pack(&self, level: LevelId) -> Option<&Archive> {
        self.restored_packs.get(level.index().checked_sub(self.levels().len())?)?.as_deref()
    }

    /// Whether a level is the same in a catalog that has other restored packs.
    pub fn shares_level(&self, other: &Self, level: LevelId) -> bool {
        let pack = |catalog: &Self| catalog.restored_pack(level).map(std::ptr::from_ref);
        pack(self) == pack(other)
    }

    /// The restored level whose pack has this id.
    pub fn find_restored(&self, id: &str) -> Option<LevelId> {
        self.restored_packs().find(|(_, pack)| pack.index().id == id).map(|(level, _)| level)
    }

    /// The level with this index, of the content or restored.
    pub fn level_at(&self, index: usize) -> Option<LevelId> {
        let level = LevelId(index.try_into().ok()?);
        (!self.is_restored(level) || self.restored_pack(level).is_some()).then_some(level)
    }

    /// This catalog with one more level, which is verified when it is first needed. It replaces any restored pack that
    /// has the same index.
    pub fn with_restored_pack(&self, index: usize, restored: Archive) -> Result<Self, PackError> {
        let number = index.checked_sub(self.levels().len()).filter(|&it| it < MAX_RESTORED_PACKS);
        let number = number.ok_or_else(|| damaged("it has no number"))?;
        let numbers = 0..self.restored_packs.len().max(number + 1);
        let mut restored_packs =
            try_collect(numbers.map(|at| self.restored_packs.get(at).cloned()?))?;
        restored_packs[number] = Some(self.admit(restored)?);
        self.with_restored_packs(restored_packs, self.copies.clone())
    }

    /// This catalog without some of its restored packs.
    pub fn without_restored_packs(&self, unused: &[LevelId]) -> Result<Self, PackError> {
        let mut restored_packs = try_collect(self.restored_packs.iter().cloned())?;
        unused.iter().for_each(|level| restored_packs[level.index() - self.levels().len()] = None);
        while restored_packs.pop_if(|last| last.is_none()).is_some() {}
        self.with_restored_packs(restored_packs, self.copies.clone())
    }

    /// The same content for a save to be loaded into: with the save's restored packs, in order, and no copies yet.
    pub(crate) fn for_save(&self, packs: Vec<(u32, Archive)>) -> Result<Self, PackError> {
        let len = packs.last().map_or(0, |&(number, _)| number as usize + 1);
        let mut restored_packs = try_collect((0..len).map(|_| None))?;
        for (number, pack) in packs {
            restored_packs[number as usize] = Some(self.admit(pack)?);
        }
        self.with_restored_packs(restored_packs, share(Copies::default())?)
    }

    fn admit(&self, restored: Archive) -> Result<SharedPack, PackError> {
        if restored.fingerprint() != self.model.fingerprint() || restored.index().levels.len() != 1
        {
            return Err(damaged("it is not one level of this schema"));
        }
        Ok(share(restored)?)
    }

    fn with_restored_packs(
        &self,
        restored_packs: Vec<Option<SharedPack>>,
        copies: triomphe::Arc<Copies>,
    ) -> Result<Self, PackError> {
        let first = self.model.tables().len() + self.levels().len();
        let is_kept =
            |number: usize| match (&restored_packs[number], self.restored_packs.get(number)) {
                (Some(new), Some(Some(old))) => SharedPack::ptr_eq(new, old),
                _ => false,
            };
        let progress = (0..first + restored_packs.len()).map(|source| {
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
            approved: typed::Approved::new(self.levels().len() + restored_packs.len())?,
            restored_packs,
            expanded: Default::default(),
            draft: false,
        })
    }

    /// Turns a pack that was restored into other content into one for this, [with names only](Level::has_names_only).
    pub(crate) fn names_only(&self, restored: &Archive) -> Result<Archive, PackError> {
        let entry = restored.index().levels.first().ok_or_else(|| damaged("it has no level"))?;
        let old = restored.level(0).map_err(damaged)?;
        let level = LevelBlob {
            mode: NONE,
            entities: old.entities.into(),
            head: Data(old.settings().to_vec()),
            boxes: owned(&old.boxes),
            tags: owned(&old.tags),
            ..LevelBlob::default()
        };
        let too_large = |_| damaged("it is too large");
        let names = restored.raw(entry.names.into()).map_err(damaged)?;
        let mut writer = PackWriter::default();
        let entry = LevelEntry {
            id: entry.id.to_string(),
            document: entry.document,
            blob: writer.add(Sealed::new(&level).map_err(too_large)?),
            names: writer.add(Sealed::raw(names.to_vec())),
        };
        let index = Index { start: NONE, levels: vec![entry], ..Index::default() };
        Archive::open(try_box(writer.finish(&self.model, index).map_err(too_large)?)?)
    }
}

impl Level<'_> {
    /// Whether it is a restored level that names its entities and has no values. It becomes so when its save is loaded on
    /// other content, since its values were compiled against the old. The save holds the entities' current values.
    pub(crate) fn has_names_only(self) -> bool {
        let blob = self.blob;
        self.catalog.is_restored(self.id)
            && blob.groups.is_empty()
            && blob.sparse.is_empty()
            && blob.pools.is_empty()
    }
}
