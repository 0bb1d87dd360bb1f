//! The first 64 bytes of a pack. Only this module tells the versions apart.

use bytemuck::{Pod, Zeroable};
use twox_hash::XxHash3_64;

use super::{FORMAT_VERSION, PackError};

const MAGIC: [u8; 8] = *b"PRECAST\x1a";

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Header {
    magic: [u8; 8],
    pub version: u32,
    sections: u32,
    length: u64,
    pub index_offset: u64,
    pub fingerprint: u64,
    /// The hash of the table of sections and the index, which holds the checksum of every blob.
    pub content_hash: [u8; 16],
    checksum: u64,
}

impl Header {
    pub const SIZE: usize = size_of::<Self>();

    pub fn new(
        length: u64,
        index_offset: u64,
        sections: u32,
        fingerprint: u64,
        content_hash: [u8; 16],
    ) -> Self {
        let header = Self {
            magic: MAGIC,
            version: FORMAT_VERSION,
            sections,
            length,
            index_offset,
            fingerprint,
            content_hash,
            ..Self::zeroed()
        };
        Self { checksum: header.checksum(), ..header }
    }

    /// How many sections the pack has. Version 1 is version 2 with none, and did not use the field.
    pub fn sections(&self) -> usize {
        if self.version == 1 { 0 } else { self.sections as usize }
    }

    /// Whether anything may lie between the blobs and the table of sections.
    pub fn allows_metadata(&self) -> bool {
        self.version > 1
    }

    fn checksum(&self) -> u64 {
        XxHash3_64::oneshot(&bytemuck::bytes_of(self)[..std::mem::offset_of!(Self, checksum)])
    }

    pub fn read(pack: &[u8]) -> Result<Self, PackError> {
        if !pack.starts_with(&MAGIC) {
            return Err(PackError::NotAPack);
        }
        let damaged = |cause| PackError::damaged("header", cause);
        let bytes = pack.get(..Self::SIZE).ok_or_else(|| damaged("it is cut short"))?;
        let header: Self = bytemuck::pod_read_unaligned(bytes);
        // Every version keeps the checksum here, so damage is never mistaken for a newer pack.
        if header.checksum != header.checksum() {
            return Err(damaged("its checksum is wrong"));
        }
        if header.version == 0 {
            return Err(damaged("its version is 0"));
        }
        if header.version > FORMAT_VERSION {
            return Err(PackError::UnsupportedVersion(header.version));
        }
        if header.length != pack.len() as u64 {
            let cause = format!("it has {} bytes, and should have {}", pack.len(), header.length);
            return Err(PackError::damaged("file", cause));
        }
        Ok(header)
    }
}
