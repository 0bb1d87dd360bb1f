//! Puts blobs together into a pack.

use rkyv::api::high::{HighSerializer, to_bytes_in};
use rkyv::rancor::{Failure, Source};
use rkyv::ser::allocator::ArenaHandle;
use rkyv::ser::{Positional, Writer as Sink};
use twox_hash::{XxHash3_64, XxHash3_128};

use super::blobs::{Extent, Index, SchemaBlob};
use super::header::Header;
use super::metadata;
use super::sections::{IfUnknown, Section};
use crate::memory::ALIGN;
use crate::model::Model;
use crate::schema::tokens;

/// The largest blob. rkyv's offsets are signed 32-bit numbers, and it panics when one overflows.
pub const MAX_BLOB: usize = i32::MAX as usize - 4096;

/// A blob would pass what the format can address.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("it compiles to more than 2 GiB, the most that one level or table may take")]
pub struct TooLarge;

/// A finished blob, padded and checksummed. Blobs can be sealed on any thread.
#[derive(Clone)]
pub struct Sealed {
    padded: Vec<u8>,
    len: usize,
    checksum: u64,
}

/// Refuses to grow past [`MAX_BLOB`].
#[derive(Default)]
pub struct BoundedBytes(pub(crate) Vec<u8>);

impl Positional for BoundedBytes {
    fn pos(&self) -> usize {
        self.0.len()
    }
}

impl<E: Source> Sink<E> for BoundedBytes {
    fn write(&mut self, bytes: &[u8]) -> Result<(), E> {
        if bytes.len() > MAX_BLOB - self.0.len() {
            return Err(E::new(TooLarge));
        }
        self.0.extend_from_slice(bytes);
        Ok(())
    }
}

impl Sealed {
    /// Archives a blob.
    pub fn new<T>(blob: &T) -> Result<Self, TooLarge>
    where
        T: for<'a> rkyv::Serialize<HighSerializer<BoundedBytes, ArenaHandle<'a>, Failure>>,
    {
        Ok(Self::raw(to_bytes_in(blob, BoundedBytes::default()).map_err(|_| TooLarge)?.0))
    }

    /// The same for two blobs of the same bytes.
    pub fn checksum(&self) -> u64 {
        self.checksum
    }

    /// In bytes, without its padding.
    pub fn size(&self) -> usize {
        self.len
    }

    /// Its bytes, without their padding.
    pub fn bytes(&self) -> &[u8] {
        &self.padded[..self.len]
    }

    /// A blob of bytes as they are.
    pub fn raw(mut bytes: Vec<u8>) -> Self {
        let len = bytes.len();
        bytes.reserve_exact(len.next_multiple_of(ALIGN) - len);
        bytes.resize(len.next_multiple_of(ALIGN), 0);
        Self { checksum: XxHash3_64::oneshot(&bytes), padded: bytes, len }
    }
}

/// A pack being written.
#[derive(Default)]
pub struct PackWriter {
    blobs: Vec<Sealed>,
    sections: Vec<Section>,
    metadata: Vec<u8>,
}

impl PackWriter {
    /// Adds a blob, and returns the number by which the index names it.
    pub fn add(&mut self, blob: Sealed) -> u32 {
        self.blobs.push(blob);
        self.blobs.len() as u32 - 1
    }

    /// Adds a blob as a section, whose name has at most 16 bytes.
    pub fn add_section(&mut self, name: &str, blob: Sealed, if_unknown: IfUnknown) {
        let blob = self.add(blob);
        self.sections.push(Section::new(name, blob, if_unknown));
    }

    /// Adds what [`Archive::whole_schema`](super::Archive::whole_schema) reads.
    pub fn add_whole_schema(&mut self, model: &Model) {
        let text = model.schema().whole().to_compact();
        self.metadata.extend(metadata::entry(metadata::WHOLE_SCHEMA, text.as_bytes()));
    }

    /// Adds the schema, completes the index, and returns the pack's bytes.
    pub fn finish(mut self, model: &Model, mut index: Index) -> Result<Vec<u8>, TooLarge> {
        let tokens = tokens::flatten(&model.schema().stored().to_value());
        index.schema = self.add(Sealed::new(&SchemaBlob { tokens })?);
        let mut index_offset = Header::SIZE as u64;
        for blob in &self.blobs {
            let len = blob.len as u64;
            index.blobs.push(Extent { offset: index_offset, len, checksum: blob.checksum });
            index_offset += blob.padded.len() as u64;
        }
        index_offset += self.metadata.len() as u64;
        let Sealed { padded, len, .. } = Sealed::new(&index)?;
        let index = &[bytemuck::cast_slice(&self.sections), &padded[..len]].concat();
        let length = index_offset + index.len() as u64;
        let sections = self.sections.len() as u32;
        let content_hash = XxHash3_128::oneshot(index).to_le_bytes();
        let header = Header::new(length, index_offset, sections, model.fingerprint(), content_hash);

        let mut pack = Vec::with_capacity(length as usize);
        pack.extend_from_slice(bytemuck::bytes_of(&header));
        self.blobs.into_iter().for_each(|blob| pack.extend_from_slice(&blob.padded));
        pack.extend_from_slice(&self.metadata);
        pack.extend_from_slice(index);
        Ok(pack)
    }
}
