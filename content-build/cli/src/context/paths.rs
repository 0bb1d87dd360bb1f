//! Compares paths, and writes one in a command, by the rules of this system.

use std::io;
use std::path::Path;

/// Whether two whole paths name one file. The usual drives of Windows and macOS ignore case.
pub(crate) fn is_same(first: &Path, second: &Path) -> bool {
    let lower = |path: &Path| path.to_string_lossy().to_lowercase();
    first == second || (cfg!(any(windows, target_os = "macos")) && lower(first) == lower(second))
}

/// A path as one word of a command that the user is to type.
pub(super) fn as_word(path: &Path) -> io::Result<String> {
    let path = dunce::simplified(path).to_string_lossy();
    if cfg!(windows) {
        return Ok(as_windows_word(&path));
    }
    shlex::try_quote(&path).map(String::from).map_err(io::Error::other)
}

/// cmd, PowerShell and Git's Bash all take `/` and double quotes. They differ over `\` and single quotes.
fn as_windows_word(path: &str) -> String {
    let word = path.replace('\\', "/");
    let is_plain = word.chars().all(|it| it.is_alphanumeric() || "/:._-".contains(it));
    if is_plain { word } else { format!("\"{word}\"") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_one_word_in_the_systems_shell() {
        assert_eq!(as_windows_word(r"C:\games\mine"), "C:/games/mine");
        assert_eq!(as_windows_word(r"..\Ann's game\"), r#""../Ann's game/""#);
        let expected = if cfg!(windows) { r#""my game""# } else { "'my game'" };
        assert_eq!(as_word("my game".as_ref()).unwrap(), expected);
    }
}
