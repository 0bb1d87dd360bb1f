//! Splits well-formed JSON into tokens, without recursion.

use std::borrow::Cow;

use super::Span;

/// A value or a key. A container is followed by its contents, unless it is folded.
#[derive(Clone, Copy)]
pub(super) struct Token {
    pub span: Span,
    /// The index of the token after this one's contents.
    pub next: u32,
    /// For an open container, how many tokens lie directly inside; for a string, 1 if it has escapes.
    pub count: u32,
}

/// How much of a value to read.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    /// Containers deeper than this are folded.
    pub levels: usize,
    /// Reading stops after this many members of the outermost object.
    pub members: usize,
}

impl Extent {
    pub const ALL: Self = Self::levels(usize::MAX);

    pub const fn levels(levels: usize) -> Self {
        Self { levels, members: usize::MAX }
    }

    pub const fn first_members(members: usize) -> Self {
        Self { levels: 1, members }
    }
}

/// The extremes of a text, or the most that each may be.
#[derive(Clone, Copy, Default)]
pub(super) struct Measures {
    pub depth: usize,
    pub string_bytes: usize,
    /// Tokens in the outline, or in one folded container: what a tree may have to hold.
    pub values: usize,
}

const NO_PARENT: u32 = u32::MAX;

/// Reads the value that starts at or after `at`.
///
/// With `MEASURE` it also measures the value, folded parts included, and stops at a token that
/// passes `limits` or is a string with half a character. It returns that token's place.
pub(super) fn scan<const MEASURE: bool>(
    text: &str,
    mut at: usize,
    extent: Extent,
    limits: Measures,
    tokens: &mut Vec<Token>,
) -> (Measures, Option<Span>) {
    let bytes = text.as_bytes();
    tokens.clear();
    // While a container is open, its `next` and `count` hold those of the one around it.
    let (mut open, mut children, mut depth) = (NO_PARENT, 0, 0);
    let (mut seen, mut folded) = (Measures::default(), 0);
    loop {
        // Comparisons instead of a `match`: some processors never predict its indirect jump.
        let byte = loop {
            let Some(&byte) = bytes.get(at) else { return (seen, None) };
            at += 1;
            if byte == b'\n' {
                at += indentation(&bytes[at..]);
            } else if (byte > b' ') & (byte != b',') & (byte != b':') {
                break byte;
            }
        };
        let (start, kept, mut escaped) = (at - 1, depth <= extent.levels, false);
        // Setting this bit turns square brackets into curly ones.
        let (opens, closes) = (byte | 0x20 == b'{', byte | 0x20 == b'}');
        if byte == b'"' {
            (at, escaped) = string_end(bytes, start);
            if MEASURE {
                let quoted = Span::new(start, at);
                let Some(len) = (if escaped {
                    decoded_len(quoted.of(text), limits)
                } else {
                    Some(at - start - 2)
                }) else {
                    return (seen, Some(quoted));
                };
                seen.string_bytes = seen.string_bytes.max(len);
            }
        } else if closes {
            depth -= 1;
            if depth <= extent.levels {
                let next = tokens.len() as u32;
                let token = &mut tokens[open as usize];
                (open, children, token.next, token.count, token.span.end) =
                    (token.next, token.count, next, children, at as u32);
            }
        } else if opens {
            depth += 1;
        } else {
            at += bytes[at..]
                .iter()
                .take_while(|&&byte| (byte > b',') & (byte | 0x20 != b'}') | (byte == b'+'))
                .count();
        }
        if !closes {
            if kept {
                let (index, span) = (tokens.len() as u32, Span::new(start, at));
                children += 1;
                tokens.push(if opens {
                    Token {
                        span,
                        next: std::mem::replace(&mut open, index),
                        count: std::mem::take(&mut children),
                    }
                } else {
                    Token { span, next: index + 1, count: escaped.into() }
                });
            }
            if MEASURE {
                folded = if kept { 0 } else { folded + 1 };
                (seen.depth, seen.values) =
                    (seen.depth.max(depth), seen.values.max(folded).max(tokens.len()));
                if (seen.depth > limits.depth)
                    | (seen.values > limits.values)
                    | (seen.string_bytes > limits.string_bytes)
                {
                    return (seen, Some(Span::new(start, at)));
                }
            }
        }
        if depth == 0 {
            return (seen, None);
        }
        if depth == 1 && children as usize / 2 >= extent.members {
            tokens[0].count = children;
            return (seen, None);
        }
    }
}

#[cold]
fn decoded_len(quoted: &str, limits: Measures) -> Option<usize> {
    // No escape is more than six bytes for one, so a far longer string need not be copied.
    if quoted.len() / 6 > limits.string_bytes {
        Some(quoted.len() - 2)
    } else {
        unescape(quoted).map(|text| text.len())
    }
}

/// How many spaces `bytes` starts with, up to eight.
#[inline(always)]
fn indentation(bytes: &[u8]) -> usize {
    bytes.first_chunk().map_or(0, |&word| {
        (u64::from_le_bytes(word) ^ repeated(b' ')).trailing_zeros() as usize / 8
    })
}

const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// Where the string that opens at `start` ends, or the text does, and whether it has escapes.
#[inline(always)]
pub(crate) fn string_end(bytes: &[u8], start: usize) -> (usize, bool) {
    let (mut at, mut escaped) = (start + 1, false);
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
