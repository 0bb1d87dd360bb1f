//! Writes an output file, unless it is current.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

/// Replaces a file through a synced temporary one beside it, keeping its permissions. A failure
/// leaves the old file whole. Returns `false`, and touches nothing, if it has these bytes already.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    // Only a file is opened, since opening a pipe would wait.
    let same_size =
        path.metadata().is_ok_and(|old| old.is_file() && old.len() == bytes.len() as u64);
    if same_size && holds(path, bytes).unwrap_or(false) {
        return Ok(false);
    }
    precast_file::replace(path, bytes).map(|()| true).map_err(|error| {
        let path = dunce::simplified(path).display();
        io::Error::new(error.kind(), format!("cannot write {path}: {error}"))
    })
}

fn holds(path: &Path, mut bytes: &[u8]) -> io::Result<bool> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    loop {
        let read = file.fill_buf()?;
        let len = read.len();
        let rest = bytes.strip_prefix(read);
        match rest {
            Some(rest) if len > 0 => bytes = rest,
            _ => return Ok(len == 0 && bytes.is_empty()),
        }
        file.consume(len);
    }
}
