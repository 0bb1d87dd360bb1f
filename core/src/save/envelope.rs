//! The header and the sections that saves and replays share. `docs/save-format.md` specifies them.
#![allow(missing_docs, reason = "rkyv derives fields that have none")]

use bytemuck::{Pod, Zeroable};
use rkyv::api::high::{HighSerializer, to_bytes_in};
use rkyv::rancor::Failure;
use rkyv::ser::allocator::ArenaHandle;
use twox_hash::XxHash3_64;

use crate::fault::OutOfMemory;
use crate::memory::Region;
use crate::pack::BoundedBytes;

/// Why bytes are not a whole save or replay.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    Foreign,
    Version(u32),
    Section(String),
    Damaged(&'static str),
    OutOfMemory(OutOfMemory),
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    version: u32,
    reserved: u32,
    length: u64,
    body_checksum: u64,
    checksum: u64,
}

const SIZE: usize = size_of::<Header>();

impl Header {
    fn checksum(&self) -> u64 {
        XxHash3_64::oneshot(&bytemuck::bytes_of(self)[..std::mem::offset_of!(Self, checksum)])
    }
}

/// Something that a later release has added to a save or a replay, with no new version of the format.
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Section {
    pub name: String,
    /// Whether a reader that does not know it must refuse the file.
    pub is_required: bool,
    pub bytes: Vec<u8>,
}

/// Refuses a required section, since this release knows none.
pub(crate) fn check_sections(sections: &[Section]) -> Result<(), Refusal> {
    match sections.iter().find(|section| section.is_required) {
        Some(section) => Err(Refusal::Section(section.name.clone())),
        None => Ok(()),
    }
}

/// The magic number and the version of one sort of file.
#[derive(Clone, Copy)]
pub(crate) struct Envelope {
    pub magic: [u8; 8],
    /// The version that is written. Every earlier version is read too.
    pub version: u32,
}

impl Envelope {
    /// A whole file with this body, or `None` if the body would pass 2 GiB.
    pub fn seal<T>(self, body: &T) -> Option<Vec<u8>>
    where
        T: for<'a> rkyv::Serialize<HighSerializer<BoundedBytes, ArenaHandle<'a>, Failure>>,
    {
        let Self { magic, version } = self;
        let body = to_bytes_in(body, BoundedBytes::default()).ok()?.0;
        let length = (SIZE + body.len()) as u64;
        let body_checksum = XxHash3_64::oneshot(&body);
        let header = Header { magic, version, length, body_checksum, ..Header::zeroed() };
        let header = Header { checksum: header.checksum(), ..header };
        Some([bytemuck::bytes_of(&header), &body].concat())
    }

    /// The file's version and an aligned copy of its body, once its checksum is right.
    pub fn open(self, file: &[u8]) -> Result<(u32, Region), Refusal> {
        if !file.starts_with(&self.magic) {
            return Err(Refusal::Foreign);
        }
        let (header, body) =
            file.split_at_checked(SIZE).ok_or(Refusal::Damaged("it is cut short"))?;
        let header: Header = bytemuck::pod_read_unaligned(header);
        // Every version keeps this checksum, so damage is never mistaken for a newer file.
        if header.checksum != header.checksum() {
            return Err(Refusal::Damaged("its header's checksum is wrong"));
        }
        if !(1..=self.version).contains(&header.version) {
            return Err(Refusal::Version(header.version));
        }
        if header.length != file.len() as u64 {
            return Err(Refusal::Damaged(if header.length > file.len() as u64 {
                "it is cut short"
            } else {
                "it has bytes past its end"
            }));
        }
        if header.body_checksum != XxHash3_64::oneshot(body) {
            return Err(Refusal::Damaged("its checksum is wrong"));
        }
        Ok((header.version, Region::copy_of(body).map_err(Refusal::OutOfMemory)?))
    }
}
