//! Reads and writes whole files, so that a crash leaves all of the old one or all of the new.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

/// Refuses a folder, and a pipe, on which opening would wait.
pub(crate) fn open_file(path: &Path) -> io::Result<File> {
    if path.metadata()?.is_file() {
        File::open(path)
    } else {
        Err(io::Error::other("it is not a file"))
    }
}

pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open_file(path)?.read_to_end(&mut bytes).map(|_| bytes)
}

pub(crate) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Through a link, the file that it leads to is replaced.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().filter(|_| path.is_file() || !path.exists());
    let folder = folder.ok_or_else(|| io::Error::other("it is not a file"))?;
    fs::create_dir_all(folder)?;
    let mut temporary = tempfile::Builder::new()
        .prefix(".precast-")
        .make_in(folder, |path| File::create_new(path))?;
    if let Ok(old) = path.metadata() {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.write_all(bytes)?;
    temporary.as_file().sync_all()?;
    // Unlike `persist`, this replaces a file that is open on Windows too.
    fs::rename(temporary.path(), &path)?;
    temporary.disable_cleanup(true);
    // This makes the rename itself durable. Not every system can sync a folder.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
