//! Replaces a file that a program has mapped. Windows refuses to delete one, but lets it be renamed.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::Path;

/// Lies between the name of a temporary file and that of the file which was set aside.
const MARK: &str = ".was.";

/// Sets the file at `path` aside, and puts a temporary file in its place. For a moment there is none.
pub(crate) fn replace(temporary: &Path, path: &Path) -> io::Result<()> {
    let mut aside = temporary.as_os_str().to_owned();
    aside.extend([OsStr::new(MARK), path.file_name().unwrap_or_default()]);
    fs::rename(path, &aside)?;
    fs::rename(temporary, path).inspect_err(|_| _ = fs::rename(&aside, path))?;
    // While it is mapped this fails, and a later write removes it.
    let _ = fs::remove_file(&aside);
    Ok(())
}

/// For the name of a file that was set aside, the name of the temporary file and its own former name.
pub(crate) fn parse(name: &str) -> Option<(&str, &str)> {
    name.split_once(MARK)
}
