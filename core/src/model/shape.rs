//! Where the bytes of a value lie, and what they may hold. `docs/pack-format.md` has the rules.
#![allow(missing_docs)]

use std::any::TypeId;

use crate::schema::plain::Rule;
use crate::schema::value::Value;
use crate::schema::{Choices, Count, Name, Range};

/// The pool in which every blob keeps its text.
pub const TEXT_POOL: usize = 0;

#[derive(Clone, Debug)]
pub struct Shape {
    pub size: usize,
    pub align: usize,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub enum Form {
    Boolean,
    Integer(Integer),
    Floats(Floats),
    Uuid,
    /// A span of the text pool.
    Text(TextLimits),
    /// A length byte, then the text.
    SmallText(TextLimits),
    Enum(Choices),
    Entity {
        requires: Vec<usize>,
    },
    /// A level, then an entity's place in its id order.
    FarEntity {
        requires: Vec<usize>,
    },
    Asset {
        kind: Option<String>,
    },
    Level,
    Definition {
        table: usize,
    },
    /// Indexes [`Model::records`](super::Model::records).
    Record(usize),
    /// Indexes [`Model::unions`](super::Model::unions).
    Union(usize),
    /// A span of one item.
    Boxed {
        pool: usize,
    },
    List {
        pool: usize,
        count: Count,
        unique: bool,
    },
    /// A span of values; their sorted keys have the same span of the next pool.
    Map {
        pool: usize,
        count: Count,
    },
    /// A length as wide as the alignment, then room for `capacity` items.
    SmallList {
        item: Box<Shape>,
        capacity: usize,
        count: Count,
        unique: bool,
    },
    Array {
        item: Box<Shape>,
        length: usize,
    },
    /// The value, then a flag as wide as its alignment.
    Optional(Box<Shape>),
}

#[derive(Clone, Debug)]
pub struct Integer {
    pub signed: bool,
    pub min: i128,
    pub max: i128,
}

impl Integer {
    pub fn read(&self, bytes: &[u8]) -> i128 {
        let unused = 128 - 8 * bytes.len() as u32;
        let bits = i128::from(unsigned(bytes));
        if self.signed { bits << unused >> unused } else { bits }
    }
}

/// One float, or the lanes of a vector.
#[derive(Clone, Debug)]
pub struct Floats {
    pub lanes: usize,
    pub width: usize,
    pub min: f64,
    pub max: f64,
    /// The bounds as the schema words them, for messages.
    pub range: Range,
}

impl Floats {
    pub fn new(lanes: usize, bits: u32, range: &Range) -> Self {
        let (min, max) = range.floats(bits);
        Self { lanes, width: bits as usize / 8, min, max, range: range.clone() }
    }

    /// Reads one lane.
    pub fn read(&self, bytes: &[u8]) -> f64 {
        let bits = unsigned(bytes);
        if self.width == 4 { f64::from(f32::from_bits(bits as u32)) } else { f64::from_bits(bits) }
    }

    pub fn allows(&self, number: f64) -> bool {
        (self.min..=self.max).contains(&number)
    }
}

#[derive(Clone, Debug, Default)]
pub struct TextLimits {
    /// In characters.
    pub length: Count,
    pub pattern: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct RecordShape {
    pub name: Name,
    pub size: usize,
    pub align: usize,
    pub fields: Vec<Field>,
    /// The ids of fields that are gone for good.
    pub retired: Vec<String>,
    pub(crate) rule: Option<Rule>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Name,
    pub offset: usize,
    pub shape: Shape,
    pub default: Option<Value>,
}

impl Field {
    /// This field's bytes within its record's.
    pub fn range(&self) -> std::ops::Range<usize> {
        self.offset..self.offset + self.shape.size
    }

    pub fn may_be_left_out(&self) -> bool {
        self.default.is_some() || matches!(self.shape.form, Form::Optional(_))
    }
}

/// A tag byte, then from offset `align` the fields of the variant that it names.
#[derive(Clone, Debug)]
pub struct UnionShape {
    pub name: Name,
    pub tag: String,
    pub align: usize,
    /// Indexes [`Model::records`](super::Model::records).
    pub variants: Vec<usize>,
}

/// The items of every list made from one property lie together, in a pool of each blob.
#[derive(Clone, Debug)]
pub struct PoolShape {
    pub item: Shape,
    pub(crate) native: Option<TypeId>,
}

/// Reads a little-endian unsigned integer of up to eight bytes.
#[inline]
pub fn unsigned(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
    }
}
