//! The names that Windows does not let a file have.

use std::io::{self, ErrorKind};
use std::path::Path;

/// Whether Windows would refuse a file of this name, change the name, or take it for a device or a stream.
pub fn is_reserved_on_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end_matches(' ');
    let stem = stem.to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
        || port.is_some_and(|port| port.parse().is_ok_and(|it: char| "123456789¹²³".contains(it)))
        || name.ends_with(['.', ' '])
        || name.contains(|it| it < ' ' || r#"<>:"/\|?*"#.contains(it))
}

/// Refuses a path if its file, or a folder that would be made for it, has a reserved name.
pub(crate) fn check(path: &Path) -> io::Result<()> {
    let names = path.ancestors().take_while(|it| !it.is_dir()).filter_map(Path::file_name);
    match names.map(|name| name.to_string_lossy()).find(|name| is_reserved_on_windows(name)) {
        Some(name) => {
            let why = format!("Windows does not allow the name `{name}`");
            Err(io::Error::new(ErrorKind::InvalidFilename, why))
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn devices_streams_and_names_that_would_be_trimmed_are_reserved() {
        for name in
            ["NUL", "con.save", "Com1.a.b", "lpt²", "aux .x", "a.", "a ", "ab:c", "a*", "a\n"]
        {
            assert!(is_reserved_on_windows(name), "{name:?}");
        }
        for name in ["null", "com", "com10", "a.con", ".gitignore", "a b", "é%3A.json"] {
            assert!(!is_reserved_on_windows(name), "{name:?}");
        }
    }
}
