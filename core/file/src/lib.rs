//! Opens ordinary files, and replaces one so that a reader, or a crash, sees all of the old one or all of the new.
//!
//! The compiler and the runtime both need this, and the core that they share does no I/O. It is not for games to use.

mod aside;
mod names;
mod rename;
mod sync;
mod temporary;

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

pub use names::is_reserved_on_windows;
use sync::{sync, sync_folder};

/// Opens an ordinary file. It refuses a folder, and a pipe, on which opening would wait.
pub fn open(path: &Path) -> io::Result<File> {
    if path.metadata()?.is_file() { File::open(path) } else { Err(not_a_file()) }
}

/// Reads the whole of a file that [`open`] accepts.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).map(|_| bytes)
}

/// The number that its drive knows a file by, which changes when another file takes its name. It is 0 if there is
/// none. Unix has it in the file's metadata, and Windows gives it only for an open file.
pub fn number(path: &Path, metadata: &Metadata) -> u64 {
    let _ = (path, metadata);
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::ino(metadata);
    #[cfg(windows)]
    return {
        // Asking for no access keeps no other program from the file.
        let file =
            std::os::windows::fs::OpenOptionsExt::access_mode(&mut File::options(), 0).open(path);
        file.and_then(winapi_util::file::information).map_or(0, |it| it.file_index())
    };
    #[cfg(not(any(unix, windows)))]
    0
}

fn not_a_file() -> io::Error {
    io::Error::other("it is not a file")
}

/// Replaces a file through a synced temporary one beside it, keeping its permissions. A read-only file is refused.
///
/// It first removes the temporary files that killed writes have left in that folder.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    const RETRIES: usize = 8;
    if cfg!(windows) {
        names::check(path)?;
    }
    // Through a link, the file that it leads to is replaced.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().filter(|_| path.is_file() || !path.exists());
    let folder = folder.ok_or_else(not_a_file)?;
    let permissions = writable_permissions(&path)?;
    fs::create_dir_all(folder)?;
    temporary::remove_abandoned(folder);

    let attempt = || write_and_rename(folder, &path, bytes, permissions.as_ref());
    let mut written = attempt();
    // Another writer can take the temporary file for an abandoned one in the moments that it is not locked.
    for _ in 0..RETRIES {
        if written.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            written = attempt();
        }
    }
    written?;
    // This makes the rename itself durable. Not every system can sync a folder.
    let _ = sync_folder(folder);
    Ok(())
}

/// The permissions of the file, if there is one, or an error if it is read-only. A rename needs only the folder's
/// permission, so the file's must be checked here.
fn writable_permissions(path: &Path) -> io::Result<Option<Permissions>> {
    let Ok(old) = path.metadata() else { return Ok(None) };
    // The read-only flag refuses an administrator too, who could open the file. Opening it finds what ownership
    // and access lists forbid.
    let is_denied = |error: io::Error| error.kind() == ErrorKind::PermissionDenied;
    if old.permissions().readonly() || File::options().write(true).open(path).is_err_and(is_denied)
    {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    Ok(Some(old.permissions()))
}

fn write_and_rename(
    folder: &Path,
    path: &Path,
    bytes: &[u8],
    permissions: Option<&Permissions>,
) -> io::Result<()> {
    let mut temporary = temporary::create_locked(folder)?;
    let mut file = temporary.as_file();
    // A drive that gives all files the same permissions may refuse to set any.
    if let Some(permissions) = permissions
        && *permissions != file.metadata()?.permissions()
    {
        file.set_permissions(permissions.clone())?;
    }
    file.write_all(bytes)?;
    sync(file)?;
    // On Windows and SMB the lock would keep readers out of the renamed file.
    let _ = file.unlock();
    rename::over(temporary.path(), path)?;
    temporary.disable_cleanup(true);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(folder: &Path) -> usize {
        folder.read_dir().unwrap().count()
    }

    fn abandon(folder: &Path) {
        temporary::create_locked(folder).unwrap().keep().unwrap();
    }

    #[test]
    fn a_read_only_file_is_refused_and_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("slot");
        replace(&path, b"old").unwrap();
        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&path, permissions).unwrap();
        assert_eq!(replace(&path, b"new").unwrap_err().kind(), ErrorKind::PermissionDenied);
        assert_eq!((fs::read(&path).unwrap(), count(folder.path())), (b"old".to_vec(), 1));
    }

    #[test]
    #[allow(unsafe_code)]
    fn a_mapped_file_is_replaced_and_its_reader_keeps_the_old_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("game.pack");
        replace(&path, b"old").unwrap();
        // SAFETY: nothing writes to the file in place.
        let mapped = unsafe { memmap2::Mmap::map(&open(&path).unwrap()) }.unwrap();
        for bytes in [b"new", b"end"] {
            replace(&path, bytes).unwrap();
            assert_eq!((&read(&path).unwrap()[..], &mapped[..]), (&bytes[..], &b"old"[..]));
        }
        drop(mapped);
        replace(&path, b"").unwrap();
        assert_eq!(count(folder.path()), 1);
    }

    #[test]
    fn a_file_keeps_its_number_until_it_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("slot");
        let now = || number(&path, &path.metadata().unwrap());
        replace(&path, b"old").unwrap();
        let old = now();
        fs::write(&path, b"odd").unwrap();
        assert_eq!(now(), old);
        replace(&path, b"new").unwrap();
        assert_ne!(now(), old);
    }

    #[test]
    fn a_folder_is_synced() {
        sync_folder(tempfile::tempdir().unwrap().path()).unwrap();
    }

    #[test]
    #[cfg(windows)]
    fn a_name_that_windows_reserves_is_refused_and_nothing_is_written() {
        let folder = tempfile::tempdir().unwrap();
        // With the prefix that `canonicalize` adds, Windows itself would make such files.
        for start in [folder.path().to_owned(), folder.path().canonicalize().unwrap()] {
            for name in ["nul", "Aux.save", "slot.", "slot:1", "why?", "con/slot"] {
                let error = replace(&start.join(name), b"new").unwrap_err();
                assert_eq!(error.kind(), ErrorKind::InvalidFilename, "{name}: {error}");
            }
        }
        assert_eq!(count(folder.path()), 0);
    }

    #[test]
    #[cfg(windows)]
    fn a_write_waits_for_a_program_that_holds_the_file_and_says_so_if_it_stays() {
        use std::os::windows::fs::OpenOptionsExt;
        const FILE_SHARE_READ: u32 = 1;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("slot");
        replace(&path, b"old").unwrap();
        let held = File::options().read(true).share_mode(FILE_SHARE_READ).open(&path).unwrap();
        let error = replace(&path, b"new").unwrap_err();
        assert!(error.to_string().contains("another program"), "{error}");
        assert_eq!((fs::read(&path).unwrap(), count(folder.path())), (b"old".to_vec(), 1));
        std::thread::scope(|scope| {
            let write = scope.spawn(|| replace(&path, b"new"));
            while count(folder.path()) == 1 && !write.is_finished() {
                std::thread::yield_now();
            }
            std::thread::sleep(std::time::Duration::from_millis(100));
            drop(held);
            write.join().unwrap().unwrap();
        });
        assert_eq!(fs::read(&path).unwrap(), b"new");
    }

    /// A writer unlocks its file before it renames it. Windows would delete that file after the rename.
    #[test]
    #[cfg(windows)]
    fn a_temporary_file_that_is_open_is_not_abandoned() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(".precast-0123456789abcdef.tmp");
        let unlocked = File::create_new(&path).unwrap();
        temporary::remove_abandoned(folder.path());
        drop(unlocked);
        assert!(path.exists());
    }

    #[test]
    fn a_write_removes_abandoned_files_and_no_others() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let own = [".precast-backup", ".precast-notes.tmp", "slot.tmp"];
        own.iter().for_each(|name| fs::write(folder.join(name), "mine").unwrap());
        let in_use = temporary::create_locked(folder).unwrap();
        (0..3).for_each(|_| abandon(folder));
        replace(&folder.join("slot"), b"new").unwrap();
        assert!(in_use.path().exists() && own.iter().all(|name| folder.join(name).exists()));
        assert_eq!(count(folder), own.len() + 2);
    }

    #[test]
    fn a_file_that_was_set_aside_stays_until_it_has_a_successor() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let aside = folder.join(".precast-0123456789abcdef.tmp.was.slot");
        fs::write(&aside, "old").unwrap();
        replace(&folder.join("slot"), b"new").unwrap();
        assert!(aside.exists());
        replace(&folder.join("other"), b"").unwrap();
        assert!(!aside.exists());
    }

    #[test]
    fn a_large_folder_is_cleared_within_a_few_writes() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        (0..600).for_each(|name| fs::write(folder.join(name.to_string()), "").unwrap());
        replace(&folder.join("0"), b"").unwrap();
        abandon(folder);
        (0..3).for_each(|_| replace(&folder.join("0"), b"").unwrap());
        assert_eq!(count(folder), 600);
    }

    #[test]
    fn writers_that_share_a_folder_all_succeed() {
        let folder = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for writer in 0..8 {
                let path = folder.path().join(writer.to_string());
                scope.spawn(move || {
                    for round in 0..25 {
                        replace(&path, &[writer, round]).unwrap();
                        assert_eq!(fs::read(&path).unwrap(), [writer, round]);
                    }
                });
            }
        });
        assert_eq!(count(folder.path()), 8);
    }
}
