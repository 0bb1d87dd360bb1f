//! Replaces a file so that a reader, or a crash, sees all of the old one or all of the new.
//!
//! The compiler and the runtime both need this, and the core that they share does no I/O. It is not for games to use.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Replaces a file through a synced temporary one beside it, keeping its permissions.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Through a link, the file that it leads to is replaced.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().filter(|_| path.is_file() || !path.exists());
    let folder = folder.ok_or_else(|| io::Error::other("it is not a file"))?;
    fs::create_dir_all(folder)?;
    // The leading dot keeps it from matching a wildcard. `create_new` gives the usual permissions.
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
