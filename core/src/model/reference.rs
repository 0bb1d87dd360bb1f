//! Values that lead outside their own bytes, and so mean something in only one revision or one world.
#![allow(missing_docs)]

use crate::schema::plain::{Entity, Span};

/// The pool in which every blob keeps its text.
pub const TEXT_POOL: usize = 0;

/// What a reference leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Entity,
    /// An entity of any level.
    FarEntity,
    Asset,
    Level,
    Definition {
        table: usize,
    },
    /// Items in one of a blob's pools.
    Span(SpanType),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpanType {
    pub sort: SpanSort,
    /// Indexes [`Model::pools`](super::Model::pools).
    pub pool: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanSort {
    Text,
    /// Exactly one record.
    Boxed,
    List,
    Map,
}

impl SpanType {
    pub const TEXT: Self = Self { sort: SpanSort::Text, pool: TEXT_POOL };

    /// For a map, the list of its keys. That has the same start and length as the values, in the next pool.
    pub fn keys(self) -> Option<Self> {
        (self.sort == SpanSort::Map).then_some(Self { sort: SpanSort::List, pool: self.pool + 1 })
    }
}

bitflags::bitflags! {
    /// The sorts of value that a walk may look for. Each shape knows which it holds, so a walk skips the rest.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Leaf: u8 {
        const FLOAT = 1;
        const ENTITY = 1 << 1;
        const FAR_ENTITY = 1 << 2;
        const ASSET = 1 << 3;
        const LEVEL = 1 << 4;
        const DEFINITION = 1 << 5;
        const TEXT = 1 << 6;
        /// A list, a map or a boxed record, whose items may hold anything.
        const CONTAINER = 1 << 7;
        const SPAN = Self::TEXT.bits() | Self::CONTAINER.bits();
        const REFERENCE = !Self::FLOAT.bits();
    }
}

impl Target {
    pub(crate) fn leaf(self) -> Leaf {
        match self {
            Self::Entity => Leaf::ENTITY,
            Self::FarEntity => Leaf::FAR_ENTITY,
            Self::Asset => Leaf::ASSET,
            Self::Level => Leaf::LEVEL,
            Self::Definition { .. } => Leaf::DEFINITION,
            Self::Span(SpanType::TEXT) => Leaf::TEXT,
            Self::Span(_) => Leaf::CONTAINER,
        }
    }

    /// Whether zeros mean "none" or "empty". For the other targets, zeros are index 0: a real asset, level or row.
    pub(crate) fn can_be_empty(self) -> bool {
        match self {
            Self::Entity => true,
            Self::Span(span) => span.sort != SpanSort::Boxed,
            Self::FarEntity | Self::Asset | Self::Level | Self::Definition { .. } => false,
        }
    }

    /// Whether content may write `""` for an optional one that is absent, as editors do.
    pub fn empty_text_is_none(self) -> bool {
        match self {
            Self::Entity | Self::FarEntity | Self::Asset => true,
            Self::Level | Self::Definition { .. } | Self::Span(_) => false,
        }
    }

    /// Whether both are the same sort of thing. They may belong to different schemas, so tables and pools are ignored.
    pub(crate) fn is_like(self, other: Self) -> bool {
        self.leaf() == other.leaf()
            && self.span().map(|it| it.sort) == other.span().map(|it| it.sort)
    }

    pub fn span(self) -> Option<SpanType> {
        if let Self::Span(span) = self { Some(span) } else { None }
    }
}

/// A reference as it was read.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub target: Target,
    words: [u32; 3],
}

impl Reference {
    #[inline]
    pub(crate) fn read(target: Target, bytes: &[u8]) -> Self {
        let words = bytes.as_chunks().0;
        let word = |index: usize| words.get(index).map_or(0, |&word| u32::from_le_bytes(word));
        Self { target, words: [word(0), word(1), word(2)] }
    }

    /// The index of an asset, a level, a far link's level or a definition's row. In a save, every reference is a
    /// number.
    pub fn number(self) -> u32 {
        self.words[0]
    }

    pub fn index(self) -> usize {
        self.number() as usize
    }

    /// For a far link, the entity's place in its level's id order.
    pub fn ordinal(self) -> u32 {
        self.words[1]
    }

    pub fn entity(self) -> Entity {
        Entity { slot: self.words[0], generation: self.words[1] }
    }

    pub fn span(self) -> Span {
        bytemuck::cast(self.words)
    }
}
