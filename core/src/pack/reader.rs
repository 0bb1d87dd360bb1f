//! Opens a pack, and checks each blob's checksum and structure when it is first asked for.
#![allow(unsafe_code)]

use std::fmt;
use std::hash::Hasher;
use std::sync::atomic::{AtomicU8, Ordering};

use rkyv::api::low::LowValidator;
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::Failure;
use twox_hash::xxhash3_64::{RawHasher, SecretBuffer};
use twox_hash::{XxHash3_64, XxHash3_128};

use super::blobs::{ArchivedIndex, Blob, DATA_ALIGN, LevelBlob, NamesBlob, SchemaBlob, TableBlob};
use super::changes::{
    ArchivedFamily, ArchivedLevelPatch, ArchivedMerge, FamiliesBlob, LayerBlob, LevelPatchesBlob,
    MergesBlob,
};
use super::editors::{
    ArchivedEditorsBlob, ArchivedSceneBlob, ArchivedTilesBlob, EditorsBlob, SceneBlob, TilesBlob,
};
use super::header::Header;
use super::sections::{self, Section};
use super::{PackError, metadata};
use crate::memory::budget::Budget;
use crate::memory::{ALIGN, Region, try_box, try_collect};
use crate::model::Model;
use crate::schema::{Schema, tokens};

const UNCHECKED: u8 = 0;
const SUMMED: u8 = 1;

/// Whatever holds a pack's bytes: a mapping, a buffer, or the program itself.
pub type Backing = Box<dyn AsRef<[u8]> + Send + Sync>;

/// A pack whose header and index are checked. Blobs are checked on demand.
pub struct Archive {
    /// Borrowed from `owner`, once, so that it cannot answer with other bytes later.
    bytes: *const [u8],
    /// Both are raw pointers: moving a `Box` would invalidate the borrow, and a reference must outlast the drop.
    owner: *mut (dyn AsRef<[u8]> + Send + Sync),
    header: Header,
    /// For each blob, `UNCHECKED`, `SUMMED`, or the role that its structure was checked as.
    checked: Vec<AtomicU8>,
}

// SAFETY: the owner is `Send` and `Sync`, and is only read until it is dropped.
unsafe impl Send for Archive {}
// SAFETY: as above.
unsafe impl Sync for Archive {}

impl Drop for Archive {
    fn drop(&mut self) {
        // SAFETY: from `Box::into_raw`, and `bytes` never leaves with more than our lifetime.
        drop(unsafe { Box::from_raw(self.owner) });
    }
}

impl AsRef<[u8]> for Region {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Archive {
    /// Checks the header and the index. Bytes that are not aligned to 16 are copied first.
    pub fn open(backing: Backing) -> Result<Self, PackError> {
        let owner = Box::into_raw(backing);
        // SAFETY: the owner stays in place, shared, until the archive is dropped.
        let bytes = unsafe { &*owner }.as_ref();
        let mut archive =
            Self { bytes, owner, header: bytemuck::Zeroable::zeroed(), checked: Vec::new() };
        archive.header = Header::read(bytes)?;
        if !bytes.as_ptr().addr().is_multiple_of(DATA_ALIGN) {
            return Self::open(try_box(Region::copy_of(bytes)?)?);
        }
        let blobs = check_index(bytes, &archive.header)
            .map_err(|cause| PackError::damaged("index", cause))?;
        sections::check(archive.sections())?;
        archive.checked = try_collect((0..blobs).map(|_| AtomicU8::new(UNCHECKED)))?;
        Ok(archive)
    }

    /// The whole pack.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the owner lives, shared, for as long as `self`.
        unsafe { &*self.bytes }
    }

    /// The version of the format that it is written in.
    pub fn version(&self) -> u32 {
        self.header.version
    }

    fn sections(&self) -> &[Section] {
        let bytes = &self.bytes()[self.header.index_offset as usize..];
        sections::table(bytes, self.header.sections()).unwrap_or_default()
    }

    /// Checks all the metadata, and gives the entry with this name.
    fn metadata(&self, name: &str) -> Result<Option<&[u8]>, PackError> {
        let start = self.index().blobs.last().map_or(Header::SIZE, |last| {
            (last.offset.to_native() + last.len.to_native()).next_multiple_of(ALIGN as u64) as usize
        });
        metadata::find(&self.bytes()[start..self.header.index_offset as usize], name)
            .map_err(|cause| PackError::damaged("metadata", cause))
    }

    /// The fingerprint of the schema that it was built for.
    pub fn fingerprint(&self) -> u64 {
        self.header.fingerprint
    }

    /// A hash of all its content.
    pub fn content_hash(&self) -> u128 {
        u128::from_le_bytes(self.header.content_hash)
    }

    /// What it holds.
    #[inline]
    pub fn index(&self) -> &ArchivedIndex {
        // SAFETY: `open` checked these bytes as this type.
        unsafe { rkyv::access_unchecked(&self.bytes()[self.header.index_offset as usize..]) }
    }

    /// A blob's size in bytes, or 0 if there is no such blob.
    pub fn size_of(&self, blob: u32) -> u64 {
        self.index().blobs.get(blob as usize).map_or(0, |extent| extent.len.to_native())
    }

    /// A blob's bytes with their padding, its length without, and its checksum.
    #[inline(always)]
    fn extent(&self, blob: u32) -> Result<(&[u8], usize, u64), &'static str> {
        let extent = self.index().blobs.get(blob as usize).ok_or("its blob is missing")?;
        let offset = extent.offset.to_native() as usize;
        let len = extent.len.to_native() as usize;
        Ok((&self.bytes()[offset..][..len.next_multiple_of(ALIGN)], len, extent.checksum.into()))
    }

    /// A blob's bytes, once their checksum is right.
    pub fn raw(&self, blob: u32) -> Result<&[u8], &'static str> {
        let (bytes, len, checksum) = self.extent(blob)?;
        let checked = &self.checked[blob as usize];
        // Relaxed is enough: the bytes never change, and the note publishes nothing else.
        if checked.load(Ordering::Relaxed) == UNCHECKED {
            if XxHash3_64::oneshot(bytes) != checksum {
                return Err("its checksum is wrong");
            }
            checked.fetch_max(SUMMED, Ordering::Relaxed);
        }
        Ok(&bytes[..len])
    }

    /// As `raw`, a slice at a time.
    pub(crate) async fn sum(&self, blob: u32, budget: &mut Budget<'_>) -> Result<(), &'static str> {
        let (bytes, _, checksum) = self.extent(blob)?;
        let checked = &self.checked[blob as usize];
        if checked.load(Ordering::Relaxed) == UNCHECKED {
            let mut hasher = RawHasher::new(SecretBuffer::default());
            budget.rows(bytes.len(), 1, |part| hasher.write(&bytes[part])).await;
            if hasher.finish() != checksum {
                return Err("its checksum is wrong");
            }
            checked.fetch_max(SUMMED, Ordering::Relaxed);
        }
        Ok(())
    }

    /// A blob's length and checksum, which tell its bytes from others without reading them.
    pub(crate) fn digest(&self, blob: u32) -> Option<(u64, u64)> {
        let extent = self.index().blobs.get(blob as usize)?;
        Some((extent.len.to_native(), extent.checksum.to_native()))
    }

    /// Private, so that only this crate's types, whose roles differ, can be asked for.
    #[inline(always)]
    fn blob<T>(&self, blob: u32) -> Result<&T::Archived, &'static str>
    where
        T: Blob<Archived: for<'a> CheckBytes<LowValidator<'a, Failure>>>,
    {
        let role = self.checked.get(blob as usize).map(|checked| checked.load(Ordering::Relaxed));
        if role != Some(T::ROLE) {
            self.check::<T>(blob)?;
        }
        let (bytes, len, _) = self.extent(blob)?;
        // SAFETY: these bytes were checked as this type, just now or earlier.
        Ok(unsafe { rkyv::access_unchecked(&bytes[..len]) })
    }

    #[cold]
    fn check<T>(&self, blob: u32) -> Result<(), &'static str>
    where
        T: Blob<Archived: for<'a> CheckBytes<LowValidator<'a, Failure>>>,
    {
        rkyv::api::low::access::<T::Archived, Failure>(self.raw(blob)?)
            .map_err(|_| "its structure is broken")?;
        self.checked[blob as usize].store(T::ROLE, Ordering::Relaxed);
        Ok(())
    }

    #[inline]
    pub(crate) fn table(&self, table: usize) -> Result<&rkyv::Archived<TableBlob>, &'static str> {
        self.blob::<TableBlob>(self.index().tables[table].blob.to_native())
    }

    /// A level by its place in the index. Its values are not verified.
    #[inline(always)]
    pub fn level(&self, level: usize) -> Result<&rkyv::Archived<LevelBlob>, &'static str> {
        self.blob::<LevelBlob>(self.index().levels[level].blob.to_native())
    }

    /// A level whose structure is checked, and whose checksum is left to the caller.
    pub(crate) fn unsummed_level(
        &self,
        blob: u32,
    ) -> Result<&rkyv::Archived<LevelBlob>, &'static str> {
        let (bytes, len, _) = self.extent(blob)?;
        rkyv::api::low::access::<_, Failure>(&bytes[..len]).map_err(|_| "its structure is broken")
    }

    pub(crate) fn names(&self, level: usize) -> Result<&rkyv::Archived<NamesBlob>, &'static str> {
        self.blob::<NamesBlob>(self.index().levels[level].names.to_native())
    }

    /// What it changes, if it is a layer.
    pub fn layer(&self) -> Result<Option<&rkyv::Archived<LayerBlob>>, PackError> {
        let blob = self.index().layer.as_ref().map(|blob| self.blob::<LayerBlob>(blob.to_native()));
        blob.transpose().map_err(|cause| PackError::damaged("its list of changes", cause))
    }

    /// The section with this name, if it has one.
    pub(crate) fn section<T>(&self, name: &str) -> Result<Option<&T::Archived>, PackError>
    where
        T: Blob<Archived: for<'a> CheckBytes<LowValidator<'a, Failure>>>,
    {
        let found = self.sections().iter().find(|section| section.name() == name.as_bytes());
        let blob = found.map(|section| self.blob::<T>(section.blob)).transpose();
        blob.map_err(|cause| PackError::damaged(format_args!("its section `{name}`"), cause))
    }

    /// The fields that its patches give in part.
    pub(crate) fn merges(&self) -> Result<&[ArchivedMerge], PackError> {
        Ok(self.section::<MergesBlob>(MergesBlob::SECTION)?.map_or(&[], |blob| &blob.merges))
    }

    /// The records of one of its own tables that have a base or are abstract.
    pub(crate) fn family(&self, table: usize) -> Result<Option<&ArchivedFamily>, PackError> {
        let all = self.section::<FamiliesBlob>(FamiliesBlob::SECTION)?;
        let all = all.map_or(&[][..], |blob| &blob.families);
        let found = all.binary_search_by_key(&table, |it| it.table.to_native() as usize);
        Ok(found.ok().map(|at| &all[at]))
    }

    /// What it changes in the levels of the packs beneath it.
    pub fn level_patches(&self) -> Result<&[ArchivedLevelPatch], PackError> {
        let blob = self.section::<LevelPatchesBlob>(LevelPatchesBlob::SECTION)?;
        Ok(blob.map_or(&[], |blob| &blob.patches))
    }

    #[inline]
    pub(crate) fn editors(&self) -> Result<Option<&ArchivedEditorsBlob>, PackError> {
        self.section::<EditorsBlob>(EditorsBlob::SECTION)
    }

    #[inline]
    pub(crate) fn scene(&self, blob: u32) -> Result<&ArchivedSceneBlob, &'static str> {
        self.blob::<SceneBlob>(blob)
    }

    #[inline]
    pub(crate) fn tiles(&self, blob: u32) -> Result<&ArchivedTilesBlob, &'static str> {
        self.blob::<TilesBlob>(blob)
    }

    /// Checks the checksum of every blob, and of the metadata.
    pub fn sum_all(&self) -> Result<(), PackError> {
        self.metadata(metadata::WHOLE_SCHEMA)?;
        (0..self.index().blobs.len() as u32).try_for_each(|blob| {
            let damaged = |cause| PackError::damaged(format_args!("blob {blob}"), cause);
            self.raw(blob).map(drop).map_err(damaged)
        })
    }

    /// The model of the schema that it was built for, with those options of its components that no fingerprint covers.
    pub fn model(&self) -> Result<Model, PackError> {
        let mut schema = self.schema()?;
        // Content can be read without them, and `verify` reports any damage.
        if let Ok(Some(whole)) = self.whole_schema() {
            schema.take_play_options(&whole);
        }
        Model::new(schema).map_err(|findings| PackError::damaged("schema", &findings[0]))
    }

    /// The schema that it was built for, without help text or runtime components.
    pub fn schema(&self) -> Result<Schema, PackError> {
        let damaged = |cause: &dyn fmt::Display| PackError::damaged("schema", cause);
        let blob = self.blob::<SchemaBlob>(self.index().schema.to_native());
        let blob = blob.map_err(|cause| damaged(&cause))?;
        let (_, value) = tokens::rebuild(&mut blob.tokens.iter(), 0)
            .ok_or_else(|| damaged(&"it is not a value"))?;
        if tokens::hash(&value) != self.fingerprint() {
            return Err(damaged(&"it does not match the header's fingerprint"));
        }
        Schema::from_value(&value).map_err(|findings| damaged(&findings[0]))
    }

    /// The game's schema as the compiler knew it, with runtime components and the types of resources and other
    /// state, and without help text. Layers and packs of version 1 have none.
    pub fn whole_schema(&self) -> Result<Option<Schema>, PackError> {
        let Some(bytes) = self.metadata(metadata::WHOLE_SCHEMA)? else { return Ok(None) };
        let damaged = |cause| PackError::damaged("whole schema", cause);
        let schema = str::from_utf8(bytes).ok().and_then(Schema::from_compact);
        let schema = schema.ok_or_else(|| damaged("it is not a schema"))?;
        if tokens::hash(&schema.stored().to_value()) != self.fingerprint() {
            return Err(damaged("it does not match the header's fingerprint"));
        }
        Ok(Some(schema))
    }
}

/// Returns the number of blobs, which must fill the pack from the header to the metadata.
fn check_index(pack: &[u8], header: &Header) -> Result<usize, &'static str> {
    let bytes = usize::try_from(header.index_offset).ok().and_then(|offset| pack.get(offset..));
    let bytes = bytes.ok_or("it lies outside the pack")?;
    if !header.index_offset.is_multiple_of(ALIGN as u64) {
        return Err("it is not aligned");
    }
    if XxHash3_128::oneshot(bytes).to_le_bytes() != header.content_hash {
        return Err("its checksum is wrong");
    }
    let index = rkyv::api::low::access::<ArchivedIndex, Failure>(bytes)
        .map_err(|_| "its structure is broken")?;
    sections::table(bytes, header.sections()).ok_or("its table of sections is cut short")?;
    let end = index.blobs.iter().try_fold(Header::SIZE as u64, |end, extent| {
        let padded = extent.len.to_native().checked_next_multiple_of(ALIGN as u64)?;
        end.checked_add(padded).filter(|_| extent.offset == end)
    });
    let metadata = end.and_then(|end| header.index_offset.checked_sub(end));
    if metadata.is_some_and(|len| len == 0 || header.allows_metadata()) {
        Ok(index.blobs.len())
    } else {
        Err("its blobs do not fill the pack")
    }
}
