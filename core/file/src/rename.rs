//! Renames one file over another, which Windows refuses while a program is using that.

use std::io;
use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use crate::aside;

/// How long to wait after each refusal. A virus scanner, an indexer or a backup holds a new file for a moment.
const WAITS_MS: [u64; 8] = [5, 10, 20, 40, 80, 160, 320, 640];

pub(crate) fn over(temporary: &Path, path: &Path) -> io::Result<()> {
    let mut waits = WAITS_MS.into_iter();
    loop {
        // Unlike tempfile's `persist`, this replaces a file that is only open.
        let error = match fs::rename(temporary, path) {
            Err(error) if is_in_use(&error) => error,
            renamed => return renamed,
        };
        if aside::replace(temporary, path).is_ok() {
            return Ok(());
        }
        let Some(wait) = waits.next() else {
            let why = format!("another program may have it open: {error}");
            return Err(io::Error::new(error.kind(), why));
        };
        thread::sleep(Duration::from_millis(wait));
    }
}

fn is_in_use(error: &io::Error) -> bool {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    const USER_MAPPED_FILE: i32 = 1224;
    cfg!(windows)
        && matches!(
            error.raw_os_error(),
            Some(ACCESS_DENIED | SHARING_VIOLATION | USER_MAPPED_FILE)
        )
}
