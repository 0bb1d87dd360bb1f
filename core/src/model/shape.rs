//! Where the bytes of a value lie, and what they may hold. `docs/pack-format.md` has the rules.
#![warn(clippy::wildcard_enum_match_arm)]
#![allow(missing_docs)]

use std::any::TypeId;
use std::ops::Range;

use super::reference::{Leaf, SpanSort, SpanType, Target};
use super::scalar::{Floats, Integer, Scalar, TextLimits};
use crate::schema::id_index::IdIndex;
use crate::schema::plain::Rule;
use crate::schema::value::Value;
use crate::schema::{Count, Name};

#[derive(Clone, Debug)]
pub struct Shape {
    pub size: usize,
    pub align: usize,
    pub form: Form,
    /// What it holds in its own bytes, at any depth.
    pub(super) leaves: Leaf,
}

/// A field's type, with all that content must obey. Only code that reads or describes content needs so much; the
/// rest uses [`Structure`] or a [`View`](super::View).
#[derive(Clone, Debug)]
pub enum Form {
    Scalar(Scalar),
    /// A span of the text pool.
    Text(TextLimits),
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
    /// A length as wide as the alignment, then space for `capacity` items.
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

/// How a type is put together, for code that walks types. A new scalar or reference changes nothing here.
#[derive(Clone, Copy)]
pub enum Structure<'m> {
    Scalar(&'m Scalar),
    Reference(Target),
    /// Indexes [`Model::records`](super::Model::records).
    Record(usize),
    /// Indexes [`Model::unions`](super::Model::unions).
    Union(usize),
    Sequence(Sequence<'m>),
    Optional(&'m Shape),
}

/// An array or a small list, whose items lie in the value's own bytes.
#[derive(Clone, Copy)]
pub struct Sequence<'m> {
    pub item: &'m Shape,
    pub capacity: usize,
    /// Whether it is an array, which is always full.
    pub is_fixed: bool,
}

impl Shape {
    /// The lanes of a `DVec2` or a `DVec3`, which are arrays of 64-bit numbers.
    pub fn double_lanes(&self) -> Option<usize> {
        let Structure::Sequence(Sequence { item, capacity, is_fixed }) = self.structure() else {
            return None;
        };
        (is_fixed && (2..=3).contains(&capacity) && item.floats()?.width == 8).then_some(capacity)
    }
}

impl Sequence<'_> {
    /// The offset of the first item.
    pub(super) fn start(self) -> usize {
        if self.is_fixed { 0 } else { self.item.align }
    }

    /// `None` if the bytes claim more items than there is space for.
    pub(super) fn len(self, bytes: &[u8]) -> Option<usize> {
        let len = if self.is_fixed { self.capacity } else { bytes[0].into() };
        (len <= self.capacity).then_some(len)
    }
}

impl Shape {
    #[inline]
    pub fn structure(&self) -> Structure<'_> {
        let span = |sort, pool| Structure::Reference(Target::Span(SpanType { sort, pool }));
        match self.form {
            Form::Scalar(ref scalar) => Structure::Scalar(scalar),
            Form::Entity { .. } => Structure::Reference(Target::Entity),
            Form::FarEntity { .. } => Structure::Reference(Target::FarEntity),
            Form::Asset { .. } => Structure::Reference(Target::Asset),
            Form::Level => Structure::Reference(Target::Level),
            Form::Definition { table } => Structure::Reference(Target::Definition { table }),
            Form::Text(_) => Structure::Reference(Target::Span(SpanType::TEXT)),
            Form::Boxed { pool } => span(SpanSort::Boxed, pool),
            Form::List { pool, .. } => span(SpanSort::List, pool),
            Form::Map { pool, .. } => span(SpanSort::Map, pool),
            Form::Record(record) => Structure::Record(record),
            Form::Union(union) => Structure::Union(union),
            Form::SmallList { ref item, capacity, .. } => {
                Structure::Sequence(Sequence { item, capacity, is_fixed: false })
            }
            Form::Array { ref item, length } => {
                Structure::Sequence(Sequence { item, capacity: length, is_fixed: true })
            }
            Form::Optional(ref inner) => Structure::Optional(inner),
        }
    }

    /// Whether any of these can lie in its own bytes.
    #[inline]
    pub fn can_hold(&self, wanted: Leaf) -> bool {
        self.leaves.intersects(wanted)
    }

    /// What it holds if it is optional.
    pub fn optional(&self) -> Option<&Self> {
        if let Form::Optional(inner) = &self.form { Some(inner) } else { None }
    }

    /// What it holds if it is optional, and else itself.
    pub fn required(&self) -> &Self {
        self.optional().unwrap_or(self)
    }

    pub fn scalar(&self) -> Option<&Scalar> {
        if let Form::Scalar(scalar) = &self.form { Some(scalar) } else { None }
    }

    pub fn integer(&self) -> Option<&Integer> {
        if let Form::Scalar(Scalar::Integer(integer)) = &self.form { Some(integer) } else { None }
    }

    /// The ids of an enum's choices.
    pub fn choices(&self) -> Option<&[String]> {
        if let Form::Scalar(Scalar::Enum(choices)) = &self.form { Some(choices) } else { None }
    }

    pub fn floats(&self) -> Option<&Floats> {
        self.scalar()?.floats()
    }

    /// For a vector, the shape of one of its lanes.
    pub(crate) fn lane(&self) -> Option<Self> {
        let floats = Floats { lanes: 1, ..self.floats()?.clone() };
        let size = floats.width;
        Some(Self { size, align: size, form: Form::Scalar(Scalar::Floats(floats)), ..*self })
    }

    /// Whether it is an integer or one float.
    pub fn is_number(&self) -> bool {
        self.integer().is_some() || self.floats().is_some_and(|it| it.lanes == 1)
    }

    pub fn sequence(&self) -> Option<Sequence<'_>> {
        if let Structure::Sequence(sequence) = self.structure() { Some(sequence) } else { None }
    }

    #[inline]
    pub fn target(&self) -> Option<Target> {
        if let Structure::Reference(target) = self.structure() { Some(target) } else { None }
    }

    /// The components that a link's target must have.
    pub fn required_components(&self) -> &[usize] {
        let (Form::Entity { requires } | Form::FarEntity { requires }) = &self.form else {
            return &[];
        };
        requires
    }

    /// How many keys a map may have.
    pub fn allowed_keys(&self) -> Count {
        if let Form::Map { count, .. } = self.form { count } else { Count::default() }
    }

    /// For a list or a small list, the shape of an item, and whether no two may be equal.
    pub fn list_item<'m>(&'m self, pools: &'m [PoolShape]) -> Option<(&'m Self, bool)> {
        if let Form::List { pool, unique, .. } = self.form {
            return Some((&pools[pool].item, unique));
        }
        let Form::SmallList { item, unique, .. } = &self.form else { return None };
        Some((item, *unique))
    }

    /// How many bytes of text a small text can hold.
    pub fn text_capacity(&self) -> usize {
        self.size - 1
    }

    /// The kind that an asset must be of.
    pub fn asset_kind(&self) -> Option<&str> {
        if let Form::Asset { kind } = &self.form { kind.as_deref() } else { None }
    }

    /// Whether content may give it so many items, keys or characters.
    pub(crate) fn allows_len(&self, len: usize) -> bool {
        match self.form {
            Form::Text(TextLimits { length: count, .. })
            | Form::List { count, .. }
            | Form::Map { count, .. }
            | Form::SmallList { count, .. } => count.allows(len),
            Form::Array { length, .. } => len == length,
            Form::Boxed { .. } => len == 1,
            Form::Scalar(_)
            | Form::Entity { .. }
            | Form::FarEntity { .. }
            | Form::Asset { .. }
            | Form::Level
            | Form::Definition { .. }
            | Form::Record(_)
            | Form::Union(_)
            | Form::Optional(_) => false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct RecordShape {
    pub name: Name,
    pub size: usize,
    pub align: usize,
    pub fields: Vec<Field>,
    /// Whether content writes it as an array.
    pub is_tuple: bool,
    /// In a table, the field that is a union whose tag and fields are written among the others.
    pub flattened: Option<usize>,
    /// The ids of fields that are gone for good, sorted.
    pub(super) retired: Vec<String>,
    pub(super) index: IdIndex,
    pub(crate) rule: Option<Rule>,
    pub(super) leaves: Leaf,
}

impl RecordShape {
    /// The index of the field that has this id.
    pub fn field(&self, id: &str) -> Option<usize> {
        self.index.find(id)
    }

    /// The index of the field that has this id, or had it.
    pub fn field_successor(&self, id: &str) -> Option<usize> {
        self.index.successor(id)
    }

    /// Whether the game has said that the field with this id is gone for good.
    pub fn has_retired(&self, id: &str) -> bool {
        self.retired.binary_search_by(|retired| retired.as_str().cmp(id)).is_ok()
    }

    /// Whether any of these can lie in its own bytes.
    #[inline]
    pub fn can_hold(&self, wanted: Leaf) -> bool {
        self.leaves.intersects(wanted)
    }

    /// For a record whose first field is a list, a record that lies as one of its items does.
    pub(super) fn of_item(&self, pools: &[PoolShape]) -> Option<Self> {
        let list = self.fields.first()?;
        let shape = pools[list.shape.target()?.span()?.pool].item.clone();
        let Shape { size, align, leaves, .. } = shape;
        let fields = vec![Field { name: list.name.clone(), offset: 0, shape, default: None }];
        Some(Self { size, align, leaves, fields, ..self.clone() })
    }

    /// A tuple's items as an object of its fields. `None` if it is no array, or is too long.
    pub(crate) fn named_items(&self, tuple: &Value) -> Option<Value> {
        let items = tuple.as_list().filter(|items| items.len() <= self.fields.len())?;
        Some(Value::object(
            self.fields.iter().map(|field| &field.name.id).zip(items.iter().cloned()),
        ))
    }

    /// Each field, and the padding that follows it.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = (&Field, Range<usize>)> {
        let ends = self.fields.iter().skip(1).map(|next| next.offset).chain([self.size]);
        self.fields.iter().zip(ends).map(|(field, end)| (field, field.range().end..end))
    }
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
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.offset..self.offset + self.shape.size
    }

    pub fn may_be_left_out(&self) -> bool {
        self.default.is_some() || self.shape.optional().is_some()
    }
}

/// A tag byte, then from offset `align` the fields of the variant that it names.
#[derive(Clone, Debug)]
pub struct UnionShape {
    pub name: Name,
    /// Empty for an `either`, which content writes as the one field of a variant.
    pub tag: String,
    pub align: usize,
    /// Indexes [`Model::records`](super::Model::records).
    pub variants: Vec<usize>,
}

impl UnionShape {
    /// Whether it is an `either`: each variant is written as its one field, with no tag.
    pub fn is_untagged(&self) -> bool {
        self.tag.is_empty()
    }
}

/// The items of every list made from one property lie together, in a pool of each blob.
#[derive(Clone, Debug)]
pub struct PoolShape {
    pub item: Shape,
    pub(crate) native: Option<TypeId>,
}
