//! Named entries for tools, which lie between the blobs and the table of sections.
//!
//! The index does not list them, so they are no part of the content hash, and each has its own checksum.

use bytemuck::{Pod, Zeroable};
use twox_hash::XxHash3_64;

use super::sections::{Name, padded_name};
use crate::memory::ALIGN;

/// The game's schema with its runtime components and other state, in the compact form.
pub(super) const WHOLE_SCHEMA: &str = "whole-schema";

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    /// Covers the rest of the entry, with its padding.
    checksum: u64,
    len: u64,
    name: Name,
}

const HEAD: usize = size_of::<Head>();
const CHECKSUM: usize = size_of::<u64>();

/// The bytes of one entry.
pub(super) fn entry(name: &str, data: &[u8]) -> Vec<u8> {
    let head = Head { checksum: 0, len: data.len() as u64, name: padded_name(name) };
    let mut entry = [bytemuck::bytes_of(&head), data].concat();
    entry.resize(entry.len().next_multiple_of(ALIGN), 0);
    let checksum = XxHash3_64::oneshot(&entry[CHECKSUM..]);
    entry[..CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
    entry
}

/// Checks every entry, and gives the data of the one with this name.
pub(super) fn find<'a>(
    mut entries: &'a [u8],
    name: &str,
) -> Result<Option<&'a [u8]>, &'static str> {
    const CUT_SHORT: &str = "an entry is cut short";
    let mut found = None;
    while !entries.is_empty() {
        let head: Head = bytemuck::pod_read_unaligned(entries.get(..HEAD).ok_or(CUT_SHORT)?);
        let len = usize::try_from(head.len).ok().filter(|&len| len <= entries.len());
        let end = HEAD + len.ok_or(CUT_SHORT)?;
        let (entry, rest) =
            entries.split_at_checked(end.next_multiple_of(ALIGN)).ok_or(CUT_SHORT)?;
        if XxHash3_64::oneshot(&entry[CHECKSUM..]) != head.checksum {
            return Err("its checksum is wrong");
        }
        if head.name == padded_name(name) {
            found = Some(&entry[HEAD..end]);
        }
        entries = rest;
    }
    Ok(found)
}
