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

/// Sees every token, folded or not, and can stop the scan.
pub(super) trait Watch {
    type Stop;
    /// `depth` counts the containers around it, and for a container itself.
    fn value(&mut self, start: usize, depth: usize, kept: bool) -> Result<(), Self::Stop>;
    fn string(&mut self, span: Span, escaped: bool) -> Result<(), Self::Stop>;
}

impl Watch for () {
    type Stop = std::convert::Infallible;
    #[inline(always)]
    fn value(&mut self, _: usize, _: usize, _: bool) -> Result<(), Self::Stop> {
        Ok(())
    }
    #[inline(always)]
    fn string(&mut self, _: Span, _: bool) -> Result<(), Self::Stop> {
        Ok(())
    }
}

/// Reads the value that starts at or after `at`.
pub(super) fn scan<W: Watch>(
    bytes: &[u8],
    mut at: usize,
    extent: Extent,
    tokens: &mut Vec<Token>,
    watch: &mut W,
) -> Result<(), W::Stop> {
    const NONE: u32 = u32::MAX;
    tokens.clear();
    // While a container is open, its `next` holds the index of the one around it.
    let (mut open, mut depth) = (NONE, 0);
    while let Some(&byte) = bytes.get(at) {
        let (start, mut count) = (at, 0);
        at += 1;
        match byte {
            b' ' | b'\n' | b'\r' | b'\t' | b':' => {
                at += indentation(&bytes[at..]);
                continue;
            }
            b',' if depth == 1 && tokens[0].count as usize / 2 >= extent.members => break,
            b',' => continue,
            b']' | b'}' => {
                depth -= 1;
                if depth <= extent.levels {
                    let next = tokens.len() as u32;
                    let token = &mut tokens[open as usize];
                    (open, token.next, token.span.end) = (token.next, next, at as u32);
                }
                if depth == 0 { break } else { continue }
            }
            b'[' | b'{' => {}
            b'"' => {
                let escaped;
                (at, escaped) = string_end(bytes, start);
                count = escaped.into();
                watch.string(Span::new(start, at), escaped)?;
            }
            _ => {
                at += bytes[at..]
                    .iter()
                    .take_while(|&&byte| {
                        byte > b',' && byte != b']' && byte != b'}' || byte == b'+'
                    })
                    .count()
            }
        }
        let (kept, container) = (depth <= extent.levels, matches!(byte, b'[' | b'{'));
        depth += usize::from(container);
        watch.value(start, depth, kept)?;
        if kept {
            let index = tokens.len() as u32;
            if let Some(parent) = tokens.get_mut(open as usize) {
                parent.count += 1;
            }
            let next = if container { std::mem::replace(&mut open, index) } else { index + 1 };
            tokens.push(Token { span: Span::new(start, at), next, count });
        }
        if depth == 0 {
            break;
        }
    }
    Ok(())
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
