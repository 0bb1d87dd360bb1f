//! Replaces a file so that a reader, or a crash, sees all of the old one or all of the new.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

/// Replaces a file through a synced temporary one beside it, keeping its permissions. A failure
/// leaves the old file whole. Returns `false`, and touches nothing, if it has these bytes already.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    replace(path, bytes).map_err(|error| {
        io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
    })
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    // Through a link, the file that it leads to is replaced.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let old = fs::metadata(&path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it is not a file"));
    }
    if old.as_ref().is_some_and(|old| old.len() == bytes.len() as u64)
        && holds(&path, bytes).unwrap_or(false)
    {
        return Ok(false);
    }
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // The leading dot keeps it from matching a wildcard. `create_new` gives the usual permissions.
    let mut temporary = tempfile::Builder::new()
        .prefix(".precast-")
        .make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = old {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.as_file_mut().write_all(bytes)?;
    temporary.as_file().sync_all()?;
    // Unlike `persist`, this replaces a file that is open on Windows too.
    fs::rename(temporary.path(), &path)?;
    temporary.disable_cleanup(true);
    // This makes the rename itself durable. Not every system can sync a folder.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(true)
}

fn holds(path: &Path, mut bytes: &[u8]) -> io::Result<bool> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    loop {
        let read = file.fill_buf()?;
        let (len, rest) = (read.len(), bytes.strip_prefix(read));
        match rest {
            Some(rest) if len > 0 => bytes = rest,
            _ => return Ok(len == 0 && bytes.is_empty()),
        }
        file.consume(len);
    }
}
