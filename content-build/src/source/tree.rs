//! A JSON value whose every part knows its position.

use std::borrow::Cow;
use std::sync::Arc;

use precast_core::finding::{Path, Step};

use super::scan::{Extent, Token, Watch, scan, unescape};
use super::{Source, Span};
use crate::diagnostics::{Code, Fault};
use crate::limits::{Gauge, Limit};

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
        let mut meter =
            Meter { source, gauge, deepest: 0, longest: 0, kept: 0, folded: 0, most: 0 };
        let mut tokens = Vec::new();
        scan(source.text.as_bytes(), 0, Extent::levels(levels), &mut tokens, &mut meter)?;
        gauge.admits(Limit::Values, meter.most);
        Ok(Self(tokens))
    }

    /// Reads the value at `span` of a text that passed `outline`.
    #[inline]
    pub fn read<'a>(&'a mut self, text: &'a str, span: Span, extent: Extent) -> Node<'a> {
        let Ok(()) = scan(text.as_bytes(), span.start as usize, extent, &mut self.0, &mut ());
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

    pub fn root<'a>(&'a self, text: &'a str) -> Node<'a> {
        Node { text, tokens: &self.0, index: 0 }
    }
}

struct Meter<'a> {
    source: &'a Arc<Source>,
    gauge: &'a Gauge,
    deepest: usize,
    longest: usize,
    /// Tokens in the outline, and in the current folded container: what a tree may have to hold.
    kept: usize,
    folded: usize,
    most: usize,
}

impl Meter<'_> {
    #[cold]
    fn check(
        &self,
        limit: Limit,
        seen: usize,
        span: Span,
        what: std::fmt::Arguments<'_>,
    ) -> Result<(), Box<Fault>> {
        if self.gauge.admits(limit, seen) {
            Ok(())
        } else {
            Err(Fault::over(limit, self.gauge, self.source.place(span), what).into())
        }
    }
}

impl Watch for Meter<'_> {
    type Stop = Box<Fault>;

    #[inline(always)]
    fn value(&mut self, start: usize, depth: usize, kept: bool) -> Result<(), Self::Stop> {
        let span = Span::new(start, start + 1);
        (self.kept, self.folded) =
            if kept { (self.kept + 1, 0) } else { (self.kept, self.folded + 1) };
        self.most = self.most.max(self.kept).max(self.folded);
        if self.most > self.gauge.limits.get(Limit::Values) {
            self.check(
                Limit::Values,
                self.most,
                span,
                format_args!("this is value {} of one file or record", self.most),
            )?;
        }
        if depth > self.deepest {
            self.deepest = depth;
            self.check(Limit::Nesting, depth, span, format_args!("this is nested {depth} deep"))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn string(&mut self, span: Span, escaped: bool) -> Result<(), Self::Stop> {
        let mut len = (span.end - span.start - 2) as usize;
        // No escape is more than six bytes for one, so a far longer string need not be copied.
        if escaped && len / 6 <= self.gauge.limits.get(Limit::StringBytes) {
            let half = || {
                Fault::new(
                    Code::Encoding,
                    self.source.place(span),
                    "this string has a `\\u` escape for half of a character",
                )
            };
            len = unescape(span.of(&self.source.text))
                .ok_or_else(|| half().help("type the character itself"))?
                .len();
        }
        if len > self.longest {
            self.longest = len;
            self.check(Limit::StringBytes, len, span, format_args!("this string has {len} bytes"))?;
        }
        Ok(())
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
        match self.text.as_bytes()[self.span().start as usize] {
            b'{' => Sort::Object,
            b'[' => Sort::Array,
            b'"' => Sort::String,
            b't' | b'f' => Sort::Boolean,
            b'n' => Sort::Null,
            _ => Sort::Number,
        }
    }

    #[inline]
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
        let (count, mut index) =
            (if self.sort() == sort { self.tokens[self.index].count } else { 0 }, self.index + 1);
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
        self.members()
            .find(|(found, _)| found.string().as_deref() == Some(key))
            .map(|(_, value)| value)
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
