//! Repairs the lengths and checksums of a changed file, so that the checks behind them are reached.

use precast_core::pack::blobs::ArchivedIndex;
use rkyv::rancor::Failure;
use rkyv::util::AlignedVec;
use twox_hash::{XxHash3_64, XxHash3_128};

fn sum(bytes: &[u8]) -> [u8; 8] {
    XxHash3_64::oneshot(bytes).to_le_bytes()
}

fn set(file: &mut [u8], at: usize, value: &[u8]) {
    file[at..][..value.len()].copy_from_slice(value);
}

/// Repairs the length and the checksums of a save or a replay.
pub fn reseal(mut file: Vec<u8>) -> Vec<u8> {
    if let Some(body) = file.get(40..) {
        let fields = [(file.len() as u64).to_le_bytes(), sum(body)];
        set(&mut file, 16, fields.as_flattened());
        let header = sum(&file[..32]);
        set(&mut file, 32, &header);
    }
    file
}

/// Repairs the length, the checksums and the content hash of a pack or a layer.
pub fn reseal_pack(mut pack: Vec<u8>) -> Vec<u8> {
    let Some(header) = pack.first_chunk::<64>() else { return pack };
    let index = (u64::from_le_bytes(header[24..32].try_into().unwrap()) as usize).min(pack.len());
    let mut aligned = AlignedVec::<16>::new();
    aligned.extend_from_slice(&pack[index..]);
    for extent in
        rkyv::access::<ArchivedIndex, Failure>(&aligned).iter().flat_map(|index| index.blobs.iter())
    {
        let padded = (extent.len.to_native() as usize).min(pack.len()).next_multiple_of(64);
        let blob =
            pack.get(extent.offset.to_native() as usize..).and_then(|rest| rest.get(..padded));
        let at = (&raw const extent.checksum).addr() - aligned.as_ptr().addr();
        let checksum = sum(blob.unwrap_or_default());
        set(&mut pack, index + at, &checksum);
    }
    let length = pack.len() as u64;
    let content_hash = XxHash3_128::oneshot(&pack[index..]);
    set(&mut pack, 16, &length.to_le_bytes());
    set(&mut pack, 40, &content_hash.to_le_bytes());
    let header = sum(&pack[..56]);
    set(&mut pack, 56, &header);
    pack
}
