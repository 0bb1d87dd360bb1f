//! Opens and reads ordinary files.

use std::fs::File;
use std::io::{self, Read};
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
