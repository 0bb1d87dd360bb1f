//! A JSON value whose every part knows its position.

use std::borrow::Cow;
use std::sync::Arc;

use precast_core::schema::finding::{Path, Step};

use super::scan::{Extent, Measures, Meter, Token, scan};
use crate::diagnostics::{Code, Fault};
use crate::limits::{Gauge, Limit};
use crate::text::{Source, Span, unescape};

/// Tokens. One tree is reused for record after record.
#[derive(Default)]
pub(crate) struct Tree(Vec<Token>);

impl Tree {
    /// Reads a whole file down to `levels`, and checks all of it against the limits.
    pub(super) fn outline(
        source: &Arc<Source>,
        levels: usize,
        gauge: &Gauge,
    ) -> Result<Self, Box<Fault>> {
        const LIMITS: [Limit; 3] = [Limit::Nesting, Limit::StringBytes, Limit::Values];
        let [depth, string_bytes, values] = LIMITS.map(|limit| gauge.limits.get(limit));
        let mut tokens = Vec::new();
        let mut meter =
            Meter { limits: Measures { depth, string_bytes, values }, ..Meter::default() };
        let stop =
            scan::<true>(&source.text, 0, Extent::levels(levels), &mut meter, &mut tokens).err();
        let Measures { depth, string_bytes, values } = meter.seen;
        let passed = LIMITS
            .into_iter()
            .zip([depth, string_bytes, values])
            .filter(|&(limit, seen)| !gauge.admits(limit, seen))
            .fold(None, |_, (limit, _)| Some(limit));
        let Some(place) = stop.map(|span| source.place(span)) else { return Ok(Self(tokens)) };
        Err(Box::new(match passed {
            Some(limit @ Limit::Nesting) => {
                Fault::over(limit, gauge, place, format_args!("this is nested {depth} deep"))
            }
            Some(limit @ Limit::StringBytes) => Fault::over(
                limit,
                gauge,
                place,
                format_args!("this string has {string_bytes} bytes"),
            ),
            Some(limit) => Fault::over(
                limit,
                gauge,
                place,
                format_args!("this is value {values} of one file or record"),
            ),
            None => Fault::new(
                Code::Encoding,
                place,
                "this string has a `\\u` escape for half of a character",
            )
            .help("type the character itself"),
        }))
    }

    /// Reads the value at `span` of a text that passed `outline`.
    #[inline]
    pub fn read<'a>(&'a mut self, text: &'a str, span: Span, extent: Extent) -> Node<'a> {
        // Only measuring can stop a scan.
        let _ =
            scan::<false>(text, span.start as usize, extent, &mut Meter::default(), &mut self.0);
        self.root(text)
    }

    /// An object's values for some keys. They usually come first, and then the rest is not read.
    #[inline]
    pub fn peek<'a, const N: usize>(
        &'a mut self,
        text: &'a str,
        span: Span,
        keys: [&str; N],
    ) -> [Option<Node<'a>>; N] {
        let start = self.read(text, span, Extent::first_members(N));
        let mut found = keys.map(|key| start.get(key).map(Node::index));
        if found.contains(&None) {
            let whole = self.read(text, span, Extent::levels(1));
            found = keys.map(|key| whole.get(key).map(Node::index));
        }
        found.map(|index| Some(self.root(text).sibling(index?)))
    }

    /// Brings tokens that another core wrote into this one's cache, with the misses overlapped.
    pub(super) fn touch(&self) {
        let lines = self.0.iter().step_by(64 / size_of::<Token>());
        std::hint::black_box(lines.fold(0, |all, token| all | token.span.start));
    }

    pub fn root<'a>(&'a self, text: &'a str) -> Node<'a> {
        Node { text, tokens: &self.0, index: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sort {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

/// A value or a key in a tree. A folded container has no children.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    text: &'a str,
    tokens: &'a [Token],
    index: usize,
}

impl<'a> Node<'a> {
    #[inline]
    pub fn span(self) -> Span {
        self.tokens[self.index].span
    }

    /// As written.
    #[inline]
    pub fn raw(self) -> &'a str {
        self.span().of(self.text)
    }

    #[inline]
    pub fn sort(self) -> Sort {
        // A table, since a `match` here becomes an indirect jump.
        const SORTS: [Sort; 256] = {
            let mut sorts = [Sort::Number; 256];
            sorts[b'{' as usize] = Sort::Object;
            sorts[b'[' as usize] = Sort::Array;
            sorts[b'"' as usize] = Sort::String;
            sorts[b't' as usize] = Sort::Boolean;
            sorts[b'f' as usize] = Sort::Boolean;
            sorts[b'n' as usize] = Sort::Null;
            sorts
        };
        SORTS[usize::from(self.text.as_bytes()[self.span().start as usize])]
    }

    /// Whether this is a string with these contents.
    #[inline(always)]
    pub fn says(self, text: &str) -> bool {
        let Token { span, count, .. } = self.tokens[self.index];
        if count != 0 {
            return self.string().as_deref() == Some(text);
        }
        let quoted = &self.text.as_bytes()[span.start as usize..span.end as usize];
        quoted.len() == text.len() + 2
            && quoted[0] == b'"'
            && same(&quoted[1..=text.len()], text.as_bytes())
    }

    #[inline(always)]
    pub fn string(self) -> Option<Cow<'a, str>> {
        let Token { span, count, .. } = self.tokens[self.index];
        match (self.sort(), count) {
            (Sort::String, 0) => {
                Some(Cow::Borrowed(&self.text[span.start as usize + 1..span.end as usize - 1]))
            }
            (Sort::String, _) => unescape(self.raw()),
            _ => None,
        }
    }

    #[inline]
    fn children(self, sort: Sort) -> impl ExactSizeIterator<Item = Self> + Clone {
        let count = if self.sort() == sort { self.tokens[self.index].count } else { 0 };
        let mut index = self.index + 1;
        (0..count).map(move |_| {
            let child = Self { index, ..self };
            index = self.tokens[index].next as usize;
            child
        })
    }

    /// An array's items; anything else has none.
    #[inline]
    pub fn items(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        self.children(Sort::Array)
    }

    /// An object's keys and values, duplicates included; anything else has none.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> + Clone {
        let mut children = self.children(Sort::Object);
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// The key of a member's value.
    pub fn key(self) -> Self {
        Self { index: self.index - 1, ..self }
    }

    /// Its place in its tree, which is smaller to keep than a node.
    #[inline]
    pub fn index(self) -> u32 {
        self.index as u32
    }

    /// The node with this index in the same tree.
    #[inline]
    pub fn sibling(self, index: u32) -> Self {
        Self { index: index as usize, ..self }
    }

    /// An object's first member with this key.
    #[inline]
    pub fn get(self, key: &str) -> Option<Self> {
        for (found, value) in self.members() {
            if found.says(key) {
                return Some(value);
            }
        }
        None
    }

    /// The node at `path`, or if that is not written out, the nearest one on the way.
    pub fn follow(self, path: &Path) -> Self {
        let mut node = self;
        for step in &path.0 {
            let next = match step {
                Step::Key(key) => node.get(key),
                Step::Index(index) => node.items().nth(*index),
            };
            let Some(next) = next else { break };
            node = next;
        }
        node
    }
}

/// Compares bytes of equal length. Keys are short, and two overlapping words beat a call.
#[inline(always)]
fn same(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    match a.len() {
        2..4 => ends::<2>(a, b),
        4..8 => ends::<4>(a, b),
        8..=16 => ends::<8>(a, b),
        _ => a == b,
    }
}
