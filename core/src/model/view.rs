//! Reads typed bytes without knowing where anything lies. A view never allocates, and takes any bytes, valid or
//! not, as long as there are enough for its shape.
#![allow(missing_docs)]

use std::ops::Range;

use super::Model;
use super::reference::{Leaf, Reference, Target};
use super::scalar::{PADDING, Scalar, is_zero, read_small_text, read_unsigned};
use super::shape::{Field, RecordShape, Shape, Structure, UnionShape};
use crate::schema::plain::Entity;

/// One value.
#[derive(Clone, Copy)]
pub struct View<'m, 'b> {
    pub(super) model: &'m Model,
    pub shape: &'m Shape,
    pub(super) bytes: &'b [u8],
    /// Where it starts in the outermost value.
    pub(super) offset: usize,
}

/// What a value holds, one level down.
pub enum Contents<'m, 'b> {
    Scalar(&'m Scalar),
    Reference(Reference),
    Record(RecordView<'m, 'b>),
    /// The variant that a union holds.
    Variant(&'m UnionShape, RecordView<'m, 'b>),
    /// The items of an array or a small list.
    Items(Items<'m, 'b>),
    Optional(Option<View<'m, 'b>>),
    /// A tag or a length that the type does not have. Verified bytes never give this.
    Invalid,
}

impl<'m, 'b> View<'m, 'b> {
    /// The value at the start of `bytes`.
    #[inline]
    pub fn new(model: &'m Model, shape: &'m Shape, bytes: &'b [u8]) -> Self {
        Self { model, shape, bytes: &bytes[..shape.size], offset: 0 }
    }

    #[inline]
    pub fn bytes(self) -> &'b [u8] {
        self.bytes
    }

    /// Its bytes within those of the outermost value.
    pub fn range(self) -> Range<usize> {
        self.offset..self.offset + self.bytes.len()
    }

    #[inline]
    pub fn contents(self) -> Contents<'m, 'b> {
        let Self { model, bytes, offset, .. } = self;
        let fields = |record: usize, at: usize| {
            let record = &model.records[record];
            RecordView { model, record, bytes: &bytes[at..][..record.size], offset: offset + at }
        };
        match self.shape.structure() {
            Structure::Scalar(scalar) => Contents::Scalar(scalar),
            Structure::Reference(target) => Contents::Reference(Reference::read(target, bytes)),
            Structure::Record(record) => Contents::Record(fields(record, 0)),
            Structure::Union(union) => {
                let union = &model.unions[union];
                match union.variants.get(usize::from(bytes[0])) {
                    Some(&variant) => Contents::Variant(union, fields(variant, union.align)),
                    None => Contents::Invalid,
                }
            }
            Structure::Sequence(sequence) => {
                let Some(len) = sequence.len(bytes) else { return Contents::Invalid };
                let shape = sequence.item;
                let bytes = &bytes[sequence.start()..][..len * shape.size];
                Contents::Items(Items { model, shape, bytes, offset: offset + sequence.start() })
            }
            Structure::Optional(inner) => Contents::Optional(
                (bytes[inner.size] != 0).then(|| Self { offset, ..Self::new(model, inner, bytes) }),
            ),
        }
    }

    /// What it holds if it is optional, and else itself.
    pub fn required(self) -> Option<Self> {
        if let Contents::Optional(inner) = self.contents() { inner } else { Some(self) }
    }

    #[inline]
    pub fn reference(self) -> Option<Reference> {
        Some(Reference::read(self.shape.target()?, self.bytes))
    }

    /// The fields of a record, or of a union's variant.
    pub fn fields(self) -> Option<RecordView<'m, 'b>> {
        let (Contents::Record(fields) | Contents::Variant(_, fields)) = self.contents() else {
            return None;
        };
        Some(fields)
    }

    /// The handle in a value that is known to be a link.
    #[inline]
    pub fn entity(self) -> Entity {
        Reference::read(Target::Entity, self.bytes).entity()
    }

    /// The index of a value that is known to be a choice.
    pub fn choice(self) -> usize {
        read_unsigned(self.bytes) as usize
    }

    /// The position of the variant in a value that is known to be a union.
    pub fn tag(self) -> usize {
        self.bytes[0].into()
    }

    /// The text of a value that is known to be a small text.
    pub fn small_text(self) -> Option<&'b str> {
        read_small_text(self.bytes)
    }

    /// For a float or a vector, the [range](Self::range) of each lane that is not a number.
    pub(crate) fn nans(self) -> impl Iterator<Item = Range<usize>> {
        self.shape.floats().into_iter().flat_map(move |floats| {
            let starts = self.range().step_by(floats.width).zip(floats.read(self.bytes));
            starts.filter(|(_, lane)| lane.is_nan()).map(|(start, _)| start..start + floats.width)
        })
    }

    /// Visits each wanted float or reference in its own bytes, in order.
    pub fn leaves(self, wanted: Leaf, visit: &mut impl FnMut(Self)) {
        if !self.shape.can_hold(wanted) {
            return;
        }
        match self.contents() {
            Contents::Scalar(_) | Contents::Reference(_) => visit(self),
            Contents::Record(fields) | Contents::Variant(_, fields) => fields.leaves(wanted, visit),
            Contents::Items(items) => items.for_each(|item| item.leaves(wanted, visit)),
            Contents::Optional(Some(inner)) => inner.leaves(wanted, visit),
            Contents::Optional(None) | Contents::Invalid => {}
        }
    }

    /// Checks the bytes that belong to no value inside it: its tag, length or flag, and its padding. The state hash
    /// covers padding and a save does not keep it, so only zero survives both.
    pub(crate) fn verify_layout(self) -> Result<(), &'static str> {
        let bytes = self.bytes;
        let is_clean = match self.contents() {
            Contents::Scalar(_) | Contents::Reference(_) => true,
            Contents::Record(fields) => fields.field_before_dirty_padding().is_none(),
            Contents::Variant(union, fields) => {
                is_zero(&bytes[1..union.align])
                    && is_zero(&bytes[union.align + fields.bytes.len()..])
                    && fields.field_before_dirty_padding().is_none()
            }
            Contents::Items(items) => {
                let (length, rest) = bytes.split_at(items.offset - self.offset);
                is_zero(length.get(1..).unwrap_or_default()) && is_zero(&rest[items.bytes.len()..])
            }
            Contents::Optional(Some(inner)) if bytes[inner.shape.size] == 1 => {
                is_zero(&bytes[inner.shape.size + 1..])
            }
            Contents::Optional(None) if is_zero(bytes) => true,
            Contents::Optional(_) => return Err("it is neither present nor absent"),
            Contents::Invalid if self.model.union_of(self.shape).is_some() => {
                return Err("its variant is unknown");
            }
            Contents::Invalid => return Err("it is too long"),
        };
        is_clean.then_some(()).ok_or(PADDING)
    }
}

/// The fields of a component, a definition, a record or a variant.
#[derive(Clone, Copy)]
pub struct RecordView<'m, 'b> {
    model: &'m Model,
    pub record: &'m RecordShape,
    bytes: &'b [u8],
    offset: usize,
}

impl<'m, 'b> RecordView<'m, 'b> {
    /// The record at the start of `bytes`.
    #[inline]
    pub fn new(model: &'m Model, record: &'m RecordShape, bytes: &'b [u8]) -> Self {
        Self { model, record, bytes: &bytes[..record.size], offset: 0 }
    }

    pub fn bytes(self) -> &'b [u8] {
        self.bytes
    }

    /// The value of one of this record's fields.
    #[inline]
    pub fn field(self, field: &'m Field) -> View<'m, 'b> {
        let bytes = &self.bytes[field.range()];
        View { model: self.model, shape: &field.shape, bytes, offset: self.offset + field.offset }
    }

    pub fn iter(self) -> impl Iterator<Item = (&'m Field, View<'m, 'b>)> + Clone {
        self.record.fields.iter().map(move |field| (field, self.field(field)))
    }

    /// Visits each wanted float or reference in its own bytes, in order.
    pub fn leaves(self, wanted: Leaf, visit: &mut impl FnMut(View<'m, 'b>)) {
        self.iter().for_each(|(_, value)| value.leaves(wanted, visit));
    }

    /// The first field that is followed by padding which is not zero.
    pub(crate) fn field_before_dirty_padding(self) -> Option<&'m Field> {
        let mut gaps = self.record.gaps();
        gaps.find(|(_, gap)| !is_zero(&self.bytes[gap.clone()])).map(|(field, _)| field)
    }
}

/// Values of one shape that lie end to end.
#[derive(Clone)]
pub struct Items<'m, 'b> {
    model: &'m Model,
    shape: &'m Shape,
    bytes: &'b [u8],
    offset: usize,
}

impl<'m, 'b> Items<'m, 'b> {
    pub fn new(model: &'m Model, shape: &'m Shape, bytes: &'b [u8]) -> Self {
        Self { model, shape, bytes, offset: 0 }
    }
}

impl<'m, 'b> Iterator for Items<'m, 'b> {
    type Item = View<'m, 'b>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (bytes, rest) = self.bytes.split_at_checked(self.shape.size)?;
        let item = View { model: self.model, shape: self.shape, bytes, offset: self.offset };
        self.bytes = rest;
        self.offset += bytes.len();
        Some(item)
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        let bytes = skipped.saturating_mul(self.shape.size).min(self.bytes.len());
        self.bytes = &self.bytes[bytes..];
        self.offset += bytes;
        self.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        // The layout refuses items that take no bytes.
        let len = self.bytes.len() / self.shape.size;
        (len, Some(len))
    }
}

impl ExactSizeIterator for Items<'_, '_> {}
