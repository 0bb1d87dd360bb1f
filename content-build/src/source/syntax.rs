//! Refuses what is not JSON, and names the likely cause.

use std::sync::Arc;

use serde::de::IgnoredAny;

use crate::diagnostics::{Code, Fault, Source, Span};

const CURLY_QUOTES: [char; 5] = ['\u{201c}', '\u{201d}', '\u{201e}', '\u{2018}', '\u{2019}'];
const CONFLICT_MARKERS: [&str; 4] = ["<<<<<<<", "=======", ">>>>>>>", "|||||||"];

struct Cause {
    start: usize,
    len: usize,
    message: String,
    help: &'static str,
}

pub(super) fn check(source: &Arc<Source>) -> Result<(), Box<Fault>> {
    let Err(error) = serde_json::from_str::<IgnoredAny>(&source.text) else { return Ok(()) };
    let Cause { start, len, message, help } = explain(&source.text, &error);
    let span = Span::new(start, source.text.ceil_char_boundary(start + len));
    Err(Box::new(Fault::new(Code::JsonSyntax, source.place(span), message).help(help)))
}

fn cause(start: usize, len: usize, message: &str, help: &'static str) -> Cause {
    Cause { start, len, message: message.into(), help }
}

/// Finds the cause of an error from its position and the text around it.
fn explain(text: &str, error: &serde_json::Error) -> Cause {
    if text.trim().is_empty() {
        return cause(0, 0, "the file is empty", "write its contents, or delete it");
    }
    if error.is_eof() {
        let last = text.floor_char_boundary(text.trim_end().len() - 1);
        let help = "close each `{`, `[` and `\"`, or restore the part that is cut off";
        return cause(last, 1, "the file ends in the middle of a value", help);
    }
    // serde_json counts columns in bytes, up to and including the faulty one.
    let line_start: usize =
        text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let at = text.floor_char_boundary((line_start + error.column()).saturating_sub(1));
    match expected_at(text.as_bytes(), at) {
        Ok(expected) => curly_string(text, line_start, at)
            .or_else(|| stray(text, at))
            .unwrap_or_else(|| unexpected(text, at, expected)),
        Err(at) if text[at..].starts_with('\\') => {
            let help = "write a backslash as `\\\\`, and use `/` in paths";
            cause(at, 2, "this is not an escape that JSON has", help)
        }
        Err(at) => control_character(text, at),
    }
}

/// What JSON's grammar allows at some position.
#[derive(Clone, Copy, PartialEq)]
enum Expected {
    Value,
    Key,
    Colon,
    /// A comma or this closing bracket.
    CommaOr(char),
    EndOfFile,
}

/// What may come at `end`, given that the tokens before it are in a valid order. If one of the
/// strings up to there is malformed, the error is the position of its bad byte.
fn expected_at(bytes: &[u8], end: usize) -> Result<Expected, usize> {
    let after_value =
        |closers: &[char]| closers.last().map_or(Expected::EndOfFile, |&it| Expected::CommaOr(it));
    let mut closers = Vec::new();
    let mut expected = Expected::Value;
    let mut at = 0;
    loop {
        let byte = bytes.get(at).copied().unwrap_or_default();
        let starts_string = byte == b'"' && matches!(expected, Expected::Value | Expected::Key);
        if at > end || (at == end && !starts_string) {
            return Ok(expected);
        }
        at = if starts_string { skip_string(bytes, at)? } else { at + 1 };
        match byte {
            b'{' => closers.push('}'),
            b'[' => closers.push(']'),
            b'}' | b']' => _ = closers.pop(),
            _ => {}
        }
        expected = match (byte, expected) {
            (b' ' | b'\t' | b'\r' | b'\n', _) => expected,
            (b'{', _) | (b',', Expected::CommaOr('}')) => Expected::Key,
            (b'[' | b',' | b':', _) => Expected::Value,
            (b'"', Expected::Key) => Expected::Colon,
            _ => after_value(&closers),
        };
    }
}

/// The end of the string that opens at `start`, or the position of a bad escape or a control
/// character in it.
fn skip_string(bytes: &[u8], start: usize) -> Result<usize, usize> {
    let mut at = start + 1;
    loop {
        at += match bytes[at..] {
            [b'"', ..] => return Ok(at + 1),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => 6,
            [] | [b'\\' | ..b' ', ..] => return Err(at),
            _ => 1,
        };
    }
}

/// The cause of an error that is no known mistake: a broken number or word, or a missing token.
fn unexpected(text: &str, at: usize, expected: Expected) -> Cause {
    let (before, rest) = text.split_at(at);
    let is_in_literal = |it: char| it.is_ascii_alphanumeric() || matches!(it, '-' | '+' | '.');
    let literal = &before[before.trim_end_matches(is_in_literal).len()..];
    let is_broken = !literal.is_empty() && serde_json::from_str::<IgnoredAny>(literal).is_err();
    let is_number = literal.starts_with(|it: char| it == '-' || it.is_ascii_digit());
    if is_number && (is_broken || rest.starts_with(|it: char| it.is_ascii_digit())) {
        let help = "write numbers like `0.5` or `-12`, with no leading zeros";
        return cause(at, 1, "this is not a JSON number", help);
    }
    match if is_broken { Expected::Value } else { expected } {
        Expected::Value => {
            let help = "put text in double quotes; `true`, `false` and `null` are in lower case";
            cause(at, 1, "expected a value", help)
        }
        Expected::Key => cause(at, 1, "expected a key in double quotes", ""),
        Expected::Colon => cause(at, 1, "expected `:`", ""),
        Expected::CommaOr(closer) => {
            let message = format!("expected `,` or `{closer}`");
            cause(at, 1, &message, "a comma may be missing before this")
        }
        Expected::EndOfFile => {
            let help = "a file holds one object or array; look for an extra bracket";
            cause(at, 1, "there is more after the end of the value", help)
        }
    }
}

/// The cause of a control character in a string. A line break usually means a missing quote.
fn control_character(text: &str, at: usize) -> Cause {
    let line_start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    if !text[at..].starts_with(['\r', '\n']) {
        let help = "write a tab as `\\t`, and others as `\\u0001`";
        return cause(at, 1, "a string holds a raw control character", help);
    }
    curly_string(text, line_start, at).unwrap_or_else(|| {
        let opening = text[..at].rfind('"').unwrap_or(at);
        let help = "add the closing `\"`, or write a line break as `\\n`";
        cause(opening, at - opening, "this string is not closed on its line", help)
    })
}

fn curly(at: usize) -> Cause {
    let help = "type a straight quote, and turn off smart quotes in the editor";
    cause(at, 1, "this is a curly quote, which JSON does not take for `\"`", help)
}

/// A curly quote that was meant to close a string, which then ran on to the next straight one.
fn curly_string(text: &str, line_start: usize, at: usize) -> Option<Cause> {
    let line = text.get(line_start..at)?;
    let closes = |&(index, quote): &(usize, &str)| {
        let after = line[index + quote.len()..].trim_start();
        after.is_empty() || after.starts_with([':', ',', '}', ']'])
    };
    // Only the last two straight quotes can be the ends of that string.
    let recent = line.rmatch_indices('"').nth(1).map_or(0, |(index, _)| index);
    let mut quotes = line.match_indices(CURLY_QUOTES).filter(|&(index, _)| index > recent);
    quotes.find(closes).map(|(index, _)| curly(line_start + index))
}

/// Things that people write which are not JSON.
fn stray(text: &str, at: usize) -> Option<Cause> {
    let (before, rest) = text.split_at(at);
    let word_start = before.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '-').len();
    let word = &text[word_start..];
    let word =
        &word[..word.find(|c: char| !c.is_ascii_alphabetic() && c != '-').unwrap_or(word.len())];
    let first = rest.chars().next()?;
    let is_word = |name: &&str| word.trim_start_matches('-').eq_ignore_ascii_case(name);
    let ends_in_digit = |text: &str| text.ends_with(|c: char| c.is_ascii_digit());
    Some(if CONFLICT_MARKERS.iter().any(|marker| rest.starts_with(marker)) {
        let help = "finish the merge: keep one side, and delete the markers";
        cause(at, 7, "this is a merge conflict marker", help)
    } else if rest.starts_with("//") || rest.starts_with("/*") || first == '#' {
        let help = match first {
            '#' => "delete the comment, or outside a level, start it with `//`",
            _ => "delete the comment",
        };
        cause(at, rest.find(['\r', '\n']).unwrap_or(rest.len()), "JSON has no comments", help)
    } else if CURLY_QUOTES.contains(&first) {
        curly(at)
    } else if first == '\'' {
        cause(at, 1, "JSON does not take single quotes", "use `\"`")
    } else if ["nan", "inf", "infinity"].iter().any(is_word) {
        let message = format!("`{word}` is not a JSON number");
        cause(word_start, word.len(), &message, "numbers must be finite")
    } else if rest.starts_with("```") {
        let help = "delete the fence lines, and keep what is between them";
        cause(at, 3, "this is a Markdown code fence", help)
    } else if first == '.' || first == '+' {
        cause(at, 1, "this is not a JSON number", "start it with a digit or `-`, as in `0.5`")
    } else if first.is_ascii_alphabetic() && ends_in_digit(before) {
        cause(at, 1, "a JSON number has no suffix or unit", "delete it")
    } else if first.is_ascii_digit() && before.strip_suffix(',').is_some_and(ends_in_digit) {
        cause(at - 1, 1, "a JSON number has no comma", "use `.` for a decimal point")
    } else if matches!(first, ']' | '}') && before.trim_end().ends_with(',') {
        let help = "delete the comma";
        cause(before.trim_end().len() - 1, 1, "JSON does not allow a trailing comma", help)
    } else if !first.is_ascii()
        && (first.is_whitespace() || matches!(first, '\u{200b}' | '\u{feff}'))
    {
        let message = format!("this is an invisible character, U+{:04X}", u32::from(first));
        cause(at, 1, &message, "delete it, or type a plain space")
    } else {
        return None;
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_follows_from_the_text_before_the_error() {
        for (text, start, message) in [
            (r#"{"a" 1}"#, 5, "expected `:`"),
            (r#"{"a": [1 2]}"#, 9, "expected `,` or `]`"),
            (r#"{"a": ["]"] "b"}"#, 12, "expected `,` or `}`"),
            (r#"{"a": 1, 2: 3}"#, 9, "expected a key in double quotes"),
            ("[tru]", 4, "expected a value"),
            ("[1.]", 3, "this is not a JSON number"),
            (r#"["\u1", "\n"]"#, 2, "this is not an escape that JSON has"),
            ("[\"\n\"]", 1, "this string is not closed on its line"),
        ] {
            let cause = explain(text, &serde_json::from_str::<IgnoredAny>(text).unwrap_err());
            assert_eq!((cause.start, &*cause.message), (start, message), "{text}");
        }
    }
}
