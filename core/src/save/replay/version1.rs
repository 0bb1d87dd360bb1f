//! Reads a replay of format version 1, which names no layers and has no sections.

use rkyv::rancor::Failure;
use rkyv::{Archive, Deserialize};

use super::format::{Entry, ReplayBlob};

#[derive(Archive, Deserialize)]
struct Root {
    content: String,
    content_hash: [u8; 16],
    tick_rate: u32,
    level: String,
    save: Option<Vec<u8>>,
    entries: Vec<Entry>,
    attachments: Vec<Vec<u8>>,
}

pub(super) fn read(body: &[u8]) -> Result<ReplayBlob, Failure> {
    let root = rkyv::from_bytes::<Root, Failure>(body)?;
    Ok(ReplayBlob {
        content: root.content,
        content_hash: root.content_hash,
        layers: Vec::new(),
        has_version1_hashes: true,
        tick_rate: root.tick_rate,
        level: root.level,
        save: root.save,
        entries: root.entries,
        attachments: root.attachments,
        packets: Vec::new(),
        sections: Vec::new(),
    })
}
