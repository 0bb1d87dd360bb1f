//! The cache's folder, which has one file for each file of levels and each table.
//!
//! A file is written in place and never synced. Every byte has a checksum, so one that is torn or damaged is only a miss.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;

use precast_core::memory::ALIGN;
use precast_core::pack::Sealed;
use rkyv::rancor::Failure;
use rkyv::util::AlignedVec;
use twox_hash::XxHash3_128;

use super::entry::{Entry, archived};

/// It starts with a dot, so no pattern matches what it holds.
pub(super) const FOLDER: &str = ".precast-cache";

/// What keeps the folder out of version control and backups. The signature is that of <https://bford.info/cachedir/>.
const MARKERS: [(&str, &str); 2] =
    [(".gitignore", "*\n"), ("CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n")];

/// The entry's length, and its hash.
const HEAD: usize = size_of::<u64>() + size_of::<u128>();

pub(super) struct Store {
    folder: PathBuf,
    /// The files that it had when it was opened.
    slots: BTreeSet<u128>,
}

/// A file whose entry has been read, and whose blobs come next.
pub(super) struct Opened {
    pub entry: Entry,
    file: File,
    /// The length and the checksum of each blob.
    blobs: Vec<(u64, u64)>,
}

fn name_of(slot: u128) -> String {
    format!("{slot:032x}")
}

impl Store {
    /// `None` if something else has the folder's name, such as a link that would lead writes elsewhere.
    pub fn open(folder: PathBuf) -> Option<Self> {
        if folder.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
            return None;
        }
        let files = folder.read_dir().into_iter().flatten().flatten();
        let files = files.filter(|file| file.file_type().is_ok_and(|it| it.is_file()));
        let slot =
            |name: String| u128::from_str_radix(&name, 16).ok().filter(|&it| name_of(it) == name);
        let slots = files.filter_map(|file| slot(file.file_name().into_string().ok()?)).collect();
        Some(Self { folder, slots })
    }

    pub fn read(&self, slot: u128) -> Option<Opened> {
        self.slots.get(&slot)?;
        let mut file = File::open(self.folder.join(name_of(slot))).ok()?;
        let mut head = [0; HEAD];
        file.read_exact(&mut head).ok()?;
        let (len, hash) = head.split_first_chunk()?;
        let mut bytes = Vec::new();
        (&mut file).take(u64::from_le_bytes(*len)).read_to_end(&mut bytes).ok()?;
        (XxHash3_128::oneshot(&bytes).to_le_bytes() == hash).then_some(())?;
        let (blobs, entry): (Vec<(u64, u64)>, _) = archived(&bytes)?;
        let size = file.metadata().ok()?.len();
        blobs.iter().all(|&(len, _)| len <= size).then_some(Opened { entry, file, blobs })
    }

    pub fn write(&self, slot: u128, entry: Entry, blobs: &[&Sealed]) -> io::Result<()> {
        if fs::create_dir(&self.folder).is_ok() {
            MARKERS.iter().try_for_each(|(name, text)| fs::write(self.folder.join(name), text))?;
        }
        let sums = Vec::from_iter(blobs.iter().map(|blob| (blob.size() as u64, blob.checksum())));
        let bytes: AlignedVec =
            rkyv::to_bytes::<Failure>(&(sums, entry)).map_err(io::Error::other)?;
        let hash = XxHash3_128::oneshot(&bytes).to_le_bytes();
        let path = self.folder.join(name_of(slot));
        // A new file, since the old one may be a link, or open in another build.
        _ = fs::remove_file(&path);
        let mut file = File::create_new(path)?;
        file.write_all(&[&(bytes.len() as u64).to_le_bytes()[..], &hash, &bytes].concat())?;
        blobs.iter().try_for_each(|blob| file.write_all(blob.bytes()))
    }

    /// Deletes the files of what the project no longer has, or no longer caches.
    pub fn keep_only(&self, slots: &BTreeSet<u128>) {
        for &slot in self.slots.difference(slots) {
            _ = fs::remove_file(self.folder.join(name_of(slot)));
        }
    }
}

impl Opened {
    pub fn blobs(&mut self) -> Option<Vec<Sealed>> {
        let read = |&(len, checksum): &(u64, u64)| {
            let padded = usize::try_from(len).ok()?.next_multiple_of(ALIGN);
            let mut bytes = precast_core::memory::try_vec(padded).ok()?;
            (&mut self.file).take(len).read_to_end(&mut bytes).ok()?;
            Some(Sealed::raw(bytes))
                .filter(|it| (it.size() as u64, it.checksum()) == (len, checksum))
        };
        self.blobs.iter().map(read).collect()
    }
}
