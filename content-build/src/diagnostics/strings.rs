//! Finds the end and the contents of a quoted JSON string, for the tokeniser and for locating
//! faults.

use std::borrow::Cow;

pub(crate) const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// The position just past the string that opens at `start`, and whether the string has escapes. An
/// unclosed string ends where the text does.
#[inline(always)]
pub(crate) fn string_end(bytes: &[u8], start: usize) -> (usize, bool) {
    let mut at = start + 1;
    let mut escaped = false;
    loop {
        // Eight bytes at a time: most strings are too short to repay a call to memchr.
        if let Some(&word) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
            let zeros = |word: u64| word.wrapping_sub(repeated(1)) & !word & repeated(0x80);
            let word = u64::from_le_bytes(word);
            let found = zeros(word ^ repeated(b'"')) | zeros(word ^ repeated(b'\\'));
            at += found.trailing_zeros() as usize / 8;
            if found == 0 {
                continue;
            }
        }
        match bytes.get(at) {
            None => return (bytes.len(), escaped),
            Some(b'"') => return (at + 1, escaped),
            Some(b'\\') => (at, escaped) = (at + 2, true),
            Some(_) => at += 1,
        }
    }
}

/// The contents of a quoted string. `None` if it is malformed, or holds half a character.
pub(crate) fn unescape(quoted: &str) -> Option<Cow<'_, str>> {
    if quoted.contains('\\') {
        return serde_json::from_str(quoted).ok().map(Cow::Owned);
    }
    quoted.strip_prefix('"')?.strip_suffix('"').map(Cow::Borrowed)
}
