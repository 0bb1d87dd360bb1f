//! A JSON value whose every part knows its position.

use std::borrow::Cow;
use std::sync::Arc;

use precast_core::schema::finding::{Path, Step};

use super::scan::{Extent, Measures, Meter, Token, scan};
use crate::diagnostics::{Code, Fault, Gauge, Limit, Source, Span, unescape};

/// The tokens of one JSON value. One tree is reused for record after record, to save allocations.
#[derive(Default)]
pub(crate) struct Tree(Vec<Token>);

impl Tree {
    /// Tokenises a whole file, folding what is deeper than `open_depth`, and checks all of it against
    /// the limits.
    pub(super) fn outline(
        source: &Arc<Source>,
        open_depth: usize,
        gauge: &Gauge,
    ) -> Result<Self, Box<Fault>> {
        const LIMITS: [Limit; 3] = [Limit::Nesting, Limit::StringBytes, Limit::Values];
        let [depth, string_bytes, values] = LIMITS.map(|limit| gauge.limits.get(limit));
        let mut tokens = Vec::new();
        let mut meter =
            Meter { limits: Measures { depth, string_bytes, values }, ..Meter::default() };
        let stop =
            scan::<true>(&source.text, 0, Extent::depth(open_depth), &mut meter, &mut tokens).err();
        let Measures { depth, string_bytes, values } = meter.seen;
        let passed = LIMITS
            .into_iter()
            .zip([depth, string_bytes, values])
            .filter(|&(limit, seen)| !gauge.admits(limit, seen))
            .fold(None, |_, (limit, _)| Some(limit));
        let Some(place) = stop.map(|span| source.place(span)) else { return Ok(Self(tokens)) };
        let Some(limit) = passed else {
            let message = "this string has a `\\u` escape for half of a character";
            let fault = Fault::new(Code::Encoding, place, message);
            return Err(fault.help("type the character itself").into());
        };
        let what = match limit {
            Limit::Nesting => format!("this is nested {depth} deep"),
            Limit::StringBytes => format!("this string has {string_bytes} bytes"),
            _ => format!("this is value {values} of one file or record"),
        };
        Err(Fault::over(limit, gauge, place, what).into())
    }

    /// Reads the value at `span` of a text that passed `outline`.
    #[inline]
    pub fn read<'a>(&'a mut self, text: &'a str, span: Span, extent: Extent) -> Node<'a> {
        // Only measuring can stop a scan.
        let _ =
            scan::<false>(text, span.start as usize, extent, &mut Meter::default(), &mut self.0);
        self.root(text)
    }

    /// The values of some keys of the object at `span`. Those keys usually come first, and then the
    /// rest of the object is not read.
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
            let whole = self.read(text, span, Extent::depth(1));
            found = keys.map(|key| whole.get(key).map(Node::index));
        }
        found.map(|index| Some(self.root(text).node_at(index?)))
    }

    /// Prefetches tokens that another core wrote, so that the cache misses overlap.
    pub(super) fn touch(&self) {
        let lines = self.0.iter().step_by(64 / size_of::<Token>());
        std::hint::black_box(lines.fold(0, |all, token| all | token.span.start));
    }

    pub fn root<'a>(&'a self, text: &'a str) -> Node<'a> {
        Node { text, tokens: &self.0, index: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JsonType {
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

    /// The node's text, exactly as it is written.
    #[inline]
    pub fn raw(self) -> &'a str {
        self.span().of(self.text)
    }

    #[inline]
    pub fn json_type(self) -> JsonType {
        // A table, since a `match` here becomes an indirect jump.
        const TYPES: [JsonType; 256] = {
            let mut types = [JsonType::Number; 256];
            types[b'{' as usize] = JsonType::Object;
            types[b'[' as usize] = JsonType::Array;
            types[b'"' as usize] = JsonType::String;
            types[b't' as usize] = JsonType::Boolean;
            types[b'f' as usize] = JsonType::Boolean;
            types[b'n' as usize] = JsonType::Null;
            types
        };
        TYPES[usize::from(self.text.as_bytes()[self.span().start as usize])]
    }

    pub fn is_container(self) -> bool {
        matches!(self.json_type(), JsonType::Array | JsonType::Object)
    }

    /// Whether this is a string with these contents.
    #[inline(always)]
    pub fn is_text(self, text: &str) -> bool {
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
        match (self.json_type(), count) {
            (JsonType::String, 0) => {
                Some(Cow::Borrowed(&self.text[span.start as usize + 1..span.end as usize - 1]))
            }
            (JsonType::String, _) => unescape(self.raw()),
            _ => None,
        }
    }

    #[inline]
    fn children(self, json_type: JsonType) -> impl ExactSizeIterator<Item = Self> + Clone {
        let count = if self.json_type() == json_type { self.tokens[self.index].count } else { 0 };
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
        self.children(JsonType::Array)
    }

    /// The items of an object's array `key`, if it has one.
    pub fn items_at(self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.get(key).into_iter().flat_map(Self::items)
    }

    /// An object's keys and values, duplicates included; anything else has none.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> + Clone {
        let mut children = self.children(JsonType::Object);
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// An array's items or an object's values; anything else has none.
    pub fn values(self) -> Vec<Self> {
        self.items().chain(self.members().map(|(_, value)| value)).collect()
    }

    /// The key of a member's value.
    pub fn key(self) -> Self {
        Self { index: self.index - 1, ..self }
    }

    /// The node's position in its tree, which is smaller to keep than the node. `node_at` turns it
    /// back.
    #[inline]
    pub fn index(self) -> u32 {
        self.index as u32
    }

    /// The node with this index in the same tree.
    #[inline]
    pub fn node_at(self, index: u32) -> Self {
        Self { index: index as usize, ..self }
    }

    /// An object's first member with this key.
    #[inline]
    pub fn get(self, key: &str) -> Option<Self> {
        for (found, value) in self.members() {
            if found.is_text(key) {
                return Some(value);
            }
        }
        None
    }

    /// The node at `path`, or the deepest node on the way if the rest of the path is not written.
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

/// Compares two slices of equal length. Keys are short, and comparing two overlapping words is
/// faster than calling `memcmp`.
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
