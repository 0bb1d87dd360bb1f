//! Splits JSON into tokens, without recursion. Malformed text gives tokens that mean nothing.

use crate::diagnostics::{Span, repeated, string_end, unescape};

/// A value or a key. An open container is followed by the tokens of its contents. A folded
/// container is one token, whose contents are skipped and can be tokenised later.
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
    pub depth: usize,
    /// Reading stops after this many members of the outermost object.
    pub members: usize,
}

impl Extent {
    pub const ALL: Self = Self::depth(usize::MAX);

    pub const fn depth(depth: usize) -> Self {
        Self { depth, members: usize::MAX }
    }

    pub const fn first_members(members: usize) -> Self {
        Self { depth: 1, members }
    }
}

/// The greatest depth, string length and number of values, either as seen or as allowed.
#[derive(Clone, Copy, Default)]
pub(super) struct Measures {
    pub depth: usize,
    pub string_bytes: usize,
    /// Tokens in the outline, or in one folded container: what a tree may have to hold.
    pub values: usize,
}

#[derive(Default)]
pub(super) struct Meter {
    pub limits: Measures,
    pub seen: Measures,
}

const NO_PARENT: u32 = u32::MAX;

const SEPARATOR: u8 = 1;
const GAP: u8 = 2;
const QUOTE: u8 = 4;
const OPEN: u8 = 8;
const CLOSE: u8 = 16;

/// The class of each byte outside a string. The bytes of numbers, `true`, `false` and `null` have
/// class 0.
const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b',' | b':' => SEPARATOR | GAP,
            b' ' | b'\t' | b'\r' | b'\n' => GAP,
            b'"' => QUOTE,
            b'[' | b'{' => OPEN,
            b']' | b'}' => CLOSE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// Reads the value that starts at or after `at`.
///
/// With `MEASURE` it also measures the value, folded parts included, and stops at a token that
/// passes the meter's limits or is a string with half a character. It returns that token's place.
///
/// It uses `if` chains instead of a `match`, since some processors never predict an indirect jump.
pub(super) fn scan<const MEASURE: bool>(
    text: &str,
    mut at: usize,
    extent: Extent,
    meter: &mut Meter,
    tokens: &mut Vec<Token>,
) -> Result<(), Span> {
    let bytes = text.as_bytes();
    tokens.clear();
    // While a container is open, its token's `next` and `count` save the `open` and `children` of
    // its parent, so no stack is needed.
    let mut open = NO_PARENT;
    let mut children = 0;
    let mut depth = 0;
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        let class = CLASSES[usize::from(byte)];
        let index = tokens.len() as u32;
        at += 1;
        if class & GAP != 0 {
            if byte == b'\n' {
                at += indentation(&bytes[at..]);
            }
            continue;
        }
        let mut count = 0;
        if class & QUOTE != 0 {
            let escaped;
            (at, escaped) = meter.string::<MEASURE>(text, start)?;
            count = escaped.into();
        } else if class & (OPEN | CLOSE) == 0 {
            while bytes.get(at).is_some_and(|&byte| CLASSES[usize::from(byte)] == 0) {
                at += 1;
            }
        } else if class & CLOSE != 0 {
            let Some(token) = tokens.get_mut(open as usize) else { break };
            (open, children, token.next, token.count, token.span.end) =
                (token.next, token.count, index, children, at as u32);
            depth -= 1;
            if depth == 0 { break } else { continue }
        } else if depth < extent.depth {
            tokens.push(Token { span: Span::new(start, at), next: open, count: children + 1 });
            (open, children, depth) = (index, 0, depth + 1);
            meter.check::<MEASURE>(depth, tokens.len(), start)?;
            continue;
        } else {
            at = skip::<MEASURE>(text, start, depth, meter)?;
        }
        tokens.push(Token { span: Span::new(start, at), next: index + 1, count });
        meter.check::<MEASURE>(depth, tokens.len(), start)?;
        children += 1;
        if depth <= 1 && (depth == 0 || children as usize / 2 >= extent.members) {
            tokens[0].count = if depth == 0 { count } else { children };
            break;
        }
    }
    Ok(())
}

/// Finds the end of the container that opens at `at`, inside `outside` others.
fn skip<const MEASURE: bool>(
    text: &str,
    mut at: usize,
    outside: usize,
    meter: &mut Meter,
) -> Result<usize, Span> {
    // Every value but the first of a container follows a comma or a colon.
    let bytes = text.as_bytes();
    let mut depth = outside;
    let mut values = 1;
    while let Some(&byte) = bytes.get(at) {
        let class = CLASSES[usize::from(byte)];
        values += usize::from(class & SEPARATOR);
        at += 1;
        if class & (QUOTE | OPEN | CLOSE) == 0 {
            continue;
        }
        if class & QUOTE != 0 {
            at = meter.string::<MEASURE>(text, at - 1)?.0;
        } else if class & OPEN != 0 {
            (depth, values) = (depth + 1, values + 1);
            meter.check::<MEASURE>(depth, values, at - 1)?;
        } else {
            depth -= 1;
            if depth == outside {
                break;
            }
        }
    }
    meter.check::<MEASURE>(depth, values, at - 1).map(|()| at)
}

impl Meter {
    #[inline(always)]
    fn check<const MEASURE: bool>(
        &mut self,
        depth: usize,
        values: usize,
        at: usize,
    ) -> Result<(), Span> {
        if MEASURE && (depth > self.seen.depth) | (values > self.seen.values) {
            (self.seen.depth, self.seen.values) =
                (self.seen.depth.max(depth), self.seen.values.max(values));
            if depth > self.limits.depth || values > self.limits.values {
                return Err(Span::new(at, at + 1));
            }
        }
        Ok(())
    }

    /// As `string_end`, and with `MEASURE` also checks the string's length and escapes.
    #[inline(always)]
    fn string<const MEASURE: bool>(
        &mut self,
        text: &str,
        start: usize,
    ) -> Result<(usize, bool), Span> {
        let (end, escaped) = string_end(text.as_bytes(), start);
        let written = (end - start).saturating_sub(2);
        if MEASURE && escaped | (written > self.seen.string_bytes) {
            let quoted = Span::new(start, end);
            let len = if escaped {
                decoded_len(quoted.of(text), self.limits).ok_or(quoted)?
            } else {
                written
            };
            self.seen.string_bytes = self.seen.string_bytes.max(len);
            if len > self.limits.string_bytes {
                return Err(quoted);
            }
        }
        Ok((end, escaped))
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
