//! Refuses what is not JSON, and names the likely cause.

use std::sync::Arc;

use serde::de::IgnoredAny;

use crate::diagnostics::{Code, Fault};
use crate::text::{Source, Span};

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

fn explain(text: &str, error: &serde_json::Error) -> Cause {
    if text.trim().is_empty() {
        return cause(0, 0, "the file is empty", "write its contents, or delete it");
    }
    if error.is_eof() {
        let last = text.floor_char_boundary(text.trim_end().len() - 1);
        return cause(
            last,
            1,
            "the file ends in the middle of a value",
            "close each `{`, `[` and `\"`, or restore the part that is cut off",
        );
    }
    // serde_json counts columns in bytes, up to and including the faulty one.
    let line_start: usize =
        text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let at = text.floor_char_boundary((line_start + error.column()).saturating_sub(1));
    let said = error.to_string();
    let said = said.split(" at line ").next().unwrap_or_default();
    if said.starts_with("control character") {
        return control_character(text, at);
    }
    if said.starts_with("invalid escape") {
        let backslash = text[..text.ceil_char_boundary(at + 1)].rfind('\\').unwrap_or(at);
        return cause(
            backslash,
            2,
            "this is not an escape that JSON has",
            "write a backslash as `\\\\`, and use `/` in paths",
        );
    }
    curly_string(text, line_start, at).or_else(|| stray(text, at)).unwrap_or_else(|| {
        let (message, help) = match said {
            "expected `,` or `}`" | "expected `,` or `]`" => {
                (said, "a comma may be missing before this")
            }
            "key must be a string" => ("expected a key in double quotes", ""),
            "trailing characters" => (
                "there is more after the end of the value",
                "a file holds one object or array; look for an extra bracket",
            ),
            "invalid number" => (
                "this is not a JSON number",
                "write numbers like `0.5` or `-12`, with no leading zeros",
            ),
            "expected ident" | "expected value" => (
                "expected a value",
                "put text in double quotes; `true`, `false` and `null` are in lower case",
            ),
            _ => (said, ""),
        };
        cause(at, 1, message, help)
    })
}

fn control_character(text: &str, near: usize) -> Cause {
    let at = text.as_bytes()[near..]
        .iter()
        .position(|&byte| byte < b' ')
        .map_or(near, |ahead| near + ahead);
    let line_start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    if !text[at..].starts_with(['\r', '\n']) {
        return cause(
            at,
            1,
            "a string holds a raw control character",
            "write a tab as `\\t`, and others as `\\u0001`",
        );
    }
    curly_string(text, line_start, at).unwrap_or_else(|| {
        let opening = text[..at].rfind('"').unwrap_or(at);
        cause(
            opening,
            at - opening,
            "this string is not closed on its line",
            "add the closing `\"`, or write a line break as `\\n`",
        )
    })
}

fn curly(at: usize) -> Cause {
    cause(
        at,
        1,
        "this is a curly quote, which JSON does not take for `\"`",
        "type a straight quote, and turn off smart quotes in the editor",
    )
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
    line.match_indices(CURLY_QUOTES)
        .filter(|&(index, _)| index > recent)
        .find(closes)
        .map(|(index, _)| curly(line_start + index))
}

/// Things that people write which are not JSON.
fn stray(text: &str, at: usize) -> Option<Cause> {
    let (before, rest) = text.split_at(at);
    let word_start = before.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '-').len();
    let word = &text[word_start..];
    let word =
        &word[..word.find(|c: char| !c.is_ascii_alphabetic() && c != '-').unwrap_or(word.len())];
    let first = rest.chars().next()?;
    Some(if CONFLICT_MARKERS.iter().any(|marker| rest.starts_with(marker)) {
        cause(
            at,
            7,
            "this is a merge conflict marker",
            "finish the merge: keep one side, and delete the markers",
        )
    } else if rest.starts_with("//") || rest.starts_with("/*") || first == '#' {
        cause(
            at,
            rest.find(['\r', '\n']).unwrap_or(rest.len()),
            "JSON has no comments",
            "delete the comment",
        )
    } else if CURLY_QUOTES.contains(&first) {
        curly(at)
    } else if first == '\'' {
        cause(at, 1, "JSON does not take single quotes", "use `\"`")
    } else if ["nan", "inf", "infinity"]
        .iter()
        .any(|name| word.trim_start_matches('-').eq_ignore_ascii_case(name))
    {
        Cause {
            start: word_start,
            len: word.len(),
            message: format!("`{word}` is not a JSON number"),
            help: "numbers must be finite",
        }
    } else if rest.starts_with("```") {
        cause(
            at,
            3,
            "this is a Markdown code fence",
            "delete the fence lines, and keep what is between them",
        )
    } else if first == '.' || first == '+' {
        cause(at, 1, "this is not a JSON number", "start it with a digit or `-`, as in `0.5`")
    } else if first.is_ascii_alphabetic() && before.ends_with(|c: char| c.is_ascii_digit()) {
        cause(at, 1, "a JSON number has no suffix or unit", "delete it")
    } else if first.is_ascii_digit()
        && before
            .strip_suffix(',')
            .is_some_and(|whole| whole.ends_with(|c: char| c.is_ascii_digit()))
    {
        cause(at - 1, 1, "a JSON number has no comma", "use `.` for a decimal point")
    } else if matches!(first, ']' | '}') && before.trim_end().ends_with(',') {
        cause(
            before.trim_end().len() - 1,
            1,
            "JSON does not allow a trailing comma",
            "delete the comma",
        )
    } else if !first.is_ascii()
        && (first.is_whitespace() || matches!(first, '\u{200b}' | '\u{feff}'))
    {
        let message = format!("this is an invisible character, U+{:04X}", u32::from(first));
        Cause { start: at, len: 1, message, help: "delete it, or type a plain space" }
    } else {
        return None;
    })
}
