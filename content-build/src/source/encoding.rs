//! Bytes to text: UTF-8, or UTF-16 with a byte-order mark.

use std::borrow::Cow;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

use super::document::UnusableFile;
use crate::diagnostics::{Code, Fault, Faults, Source, Span};

/// How much text is kept after a bad byte. Replacing bad bytes can triple a file's length, which
/// could pass what a `Span` can hold.
const KEPT_AFTER_FAULT: usize = 64 << 20;

/// Decodes a file. If it is not text, the fault is reported, and what can be read of it is kept.
pub(crate) fn decode_text(
    name: &str,
    mut bytes: Vec<u8>,
    faults: &mut Faults,
) -> Result<Arc<Source>, UnusableFile> {
    let mark = Encoding::for_bom(&bytes).map_or(0, |(_, length)| length);
    let (text, encoding, has_errors) = UTF_8.decode(&bytes);
    // Wide characters that are read as narrow ones have zeros among their first bytes.
    let is_misread = text.chars().take(2).any(|character| character == '\0');
    let flaw = if is_misread {
        Some((0, "this file looks like UTF-32, or like UTF-16 with no byte-order mark"))
    } else if !has_errors {
        None
    } else if encoding == UTF_8 {
        let at = Encoding::utf8_valid_up_to(&bytes[mark..]);
        Some((at, "this byte is not UTF-8; the file may be in a Windows code page"))
    } else {
        let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        Some((at, "this is half of a UTF-16 character"))
    };
    let mut text = match text {
        Cow::Owned(text) => text,
        // The bytes are valid UTF-8. Keeping them saves holding a large file twice.
        Cow::Borrowed(_) => {
            bytes.drain(..mark);
            String::from_utf8(bytes).unwrap_or_default()
        }
    };
    if let Some((at, _)) = flaw {
        let kept = if is_misread { 0 } else { at + KEPT_AFTER_FAULT };
        text.truncate(text.floor_char_boundary(kept));
    }
    let source = Arc::new(Source { has_bom: mark > 0, ..Source::plain(name, text) });
    let Some((at, message)) = flaw else { return Ok(source) };
    let place = source.place(Span::new(at, source.text.ceil_char_boundary(at + 1)));
    let help = match name.to_ascii_lowercase().ends_with(".csv") {
        true => "save the file as UTF-8, which Excel calls \"CSV UTF-8\"",
        false => "save the file as UTF-8",
    };
    faults.error(|| Fault::new(Code::Encoding, place, message).help(help));
    Err(UnusableFile(Some(source)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostics::{Gauge, Limits};

    #[test]
    fn what_is_not_text_is_refused_with_its_cause_and_column() {
        let cases: [(&[u8], _, _); 8] = [
            (b"\xff\xfe\0\0[\0\0\0", "UTF-32", 1),
            (b"\0\0\xfe\xff\0\0\0[", "UTF-32", 1),
            (b"[\0]\0", "no byte-order mark", 1),
            (b"\0[\0]", "no byte-order mark", 1),
            (b"\xff\xfe[\0\0\xd8]\0", "half of a UTF-16 character", 2),
            (b"\xfe\xff\0[\0]\0", "half of a UTF-16 character", 3),
            (b"\xef\xbb\xbf[\xe9]", "not UTF-8", 2),
            // The file has a replacement character of its own before the bad byte.
            (b"[\xef\xbf\xbd\xe9]", "not UTF-8", 3),
        ];
        let gauge = Gauge::new(Limits::default());
        for (bytes, cause, column) in cases {
            let mut faults = Faults::new(&gauge);
            assert!(decode_text("a.json", bytes.into(), &mut faults).is_err());
            let found = &faults.report("".as_ref(), &gauge).diagnostics[0];
            assert!(found.message.contains(cause), "{bytes:?}: {}", found.message);
            assert_eq!(found.location.column, column, "{bytes:?}");
        }
    }
}
