//! Temporary files, and the removal of those whose writer was killed.
//!
//! A writer locks its file, and the system drops the lock when the process ends, however that happens.

use std::fs::{self, DirEntry, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::NamedTempFile;

use crate::aside;

/// The leading dot keeps a temporary file from matching a wildcard.
const PREFIX: &str = ".precast-";
/// The length of the random part of a name. It is long, so that no user's file has a name of the same form.
const RANDOM_CHARACTERS: usize = 16;
const SUFFIX: &str = ".tmp";

/// A folder with more entries than this is not listed at every write, since filling it would then take quadratic
/// time.
const ENTRIES_PER_WRITE: usize = 256;
/// The last folder that had more than `ENTRIES_PER_WRITE` entries, and how many writes to it may pass before it is
/// listed again.
static LARGE_FOLDER: Mutex<Option<(PathBuf, usize)>> = Mutex::new(None);

pub(crate) fn create_locked(folder: &Path) -> io::Result<NamedTempFile> {
    // `create_new` gives the usual permissions, where tempfile's own would let only the owner read.
    let temporary = tempfile::Builder::new()
        .prefix(PREFIX)
        .rand_bytes(RANDOM_CHARACTERS)
        .suffix(SUFFIX)
        .make_in(folder, |path| File::create_new(path))?;
    let _ = temporary.as_file().try_lock();
    Ok(temporary)
}

/// Removes the temporary files in a folder that no writer has locked. A failure here is no reason to fail a write,
/// so none is reported.
pub(crate) fn remove_abandoned(folder: &Path) {
    let large_folder = || LARGE_FOLDER.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((large, writes_left @ 1..)) = &mut *large_folder()
        && large == folder
    {
        *writes_left -= 1;
        return;
    }
    let mut entries = 0;
    for entry in folder.read_dir().into_iter().flatten().map_while(Result::ok) {
        entries += 1;
        if entry.file_type().is_ok_and(|sort| sort.is_file()) && is_left_over(folder, &entry) {
            let _ = fs::remove_file(entry.path());
        }
    }
    if entries > ENTRIES_PER_WRITE {
        *large_folder() = Some((folder.to_owned(), entries / ENTRIES_PER_WRITE));
    }
}

fn is_left_over(folder: &Path, entry: &DirEntry) -> bool {
    let name = entry.file_name();
    let name = name.to_str().unwrap_or_default();
    match aside::parse(name) {
        // If a write was killed between its two renames, this is the only copy.
        Some((temporary, former)) => is_temporary(temporary) && folder.join(former).is_file(),
        None => is_temporary(name) && is_abandoned(&entry.path()).unwrap_or(false),
    }
}

fn is_temporary(name: &str) -> bool {
    let random = name.strip_prefix(PREFIX).and_then(|name| name.strip_suffix(SUFFIX));
    random.is_some_and(|random| {
        random.len() == RANDOM_CHARACTERS && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

/// Whether no program has the file open. The lock is not enough here: a writer drops it before the rename, and
/// Windows may put off a deletion until the file is closed, by which time it has its new name.
#[cfg(windows)]
fn is_abandoned(path: &Path) -> io::Result<bool> {
    use std::os::windows::fs::OpenOptionsExt;
    File::options().read(true).share_mode(0).open(path).map(|_| true)
}

#[cfg(not(windows))]
fn is_abandoned(path: &Path) -> io::Result<bool> {
    use std::fs::TryLockError;
    use std::time::Duration;
    /// On a drive that has no locks, a file is abandoned once it is this old.
    const LONGEST_WRITE: Duration = Duration::from_secs(60 * 60);
    let file = File::open(path)?;
    Ok(match file.try_lock_shared() {
        Ok(()) => true,
        Err(TryLockError::WouldBlock) => false,
        Err(TryLockError::Error(_)) => {
            file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > LONGEST_WRITE)
        }
    })
}
