//! Comments and trailing commas, which all JSON but a level's may have.

use crate::diagnostics::{Span, string_end};

/// The text with a space for each byte of a comment or a trailing comma, so that all else keeps its place, and whether it
/// had any comment. The error is the start of a comment that is never closed.
pub(super) fn blank(text: &str) -> Result<(String, bool), Span> {
    let mut bytes = text.as_bytes().to_vec();
    let mut has_comments = false;
    // Where the last token lies, and whether the one before that ends a value.
    let mut last = None;
    let mut is_after_value = false;
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let rest = &bytes[at..];
        let comment = match rest {
            [b'/', b'/', ..] => Some(memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len())),
            [b'/', b'*', inside @ ..] => {
                Some(4 + memchr::memmem::find(inside, b"*/").ok_or(Span::new(at, at + 2))?)
            }
            _ => None,
        };
        if let Some(len) = comment {
            bytes[at..at + len].fill(b' ');
            has_comments = true;
        } else if !byte.is_ascii_whitespace() {
            let before = last.replace(at);
            if let Some(comma) = before
                .filter(|&it| bytes[it] == b',' && is_after_value && matches!(byte, b']' | b'}'))
            {
                bytes[comma] = b' ';
            }
            is_after_value =
                before.is_some_and(|it| !matches!(bytes[it], b'[' | b'{' | b',' | b':'));
        }
        at = if byte == b'"' { string_end(&bytes, at).0 } else { at + comment.unwrap_or(1) };
    }
    Ok((String::from_utf8(bytes).expect("a comment is whole characters"), has_comments))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_comments_and_a_comma_after_the_last_value_go() {
        for (text, blanked) in [
            ("[1,/* é */]", "[1         ]"),
            ("{\"a\": \"//,]\", // b\r}", "{\"a\": \"//,]\"      \r}"),
            ("[\"\\\"/*\",[],]//", "[\"\\\"/*\",[] ]  "),
            ("[,]", "[,]"),
            ("[1,,]", "[1,,]"),
            ("[1/**/2]", "[1    2]"),
        ] {
            assert_eq!(blank(text).unwrap().0, blanked);
        }
        assert_eq!(blank("[1 /*/ ]"), Err(Span::new(3, 5)));
    }
}
