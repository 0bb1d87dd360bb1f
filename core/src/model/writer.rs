//! Writes typed bytes without knowing where anything lies.
//!
//! A method that names a sort of value, such as `set_integer` or `variant`, is for a writer of that shape only.
#![allow(missing_docs)]

use std::convert::Infallible;

use uuid::Uuid;

use super::Model;
use super::reference::{Leaf, Reference};
use super::scalar::{Floats, write_float, write_integer, write_small_text};
use super::shape::{Field, RecordShape, Sequence, Shape, Structure};
use super::view::{RecordView, View};
use crate::schema::plain::{Entity, Span, bytes_of};
use crate::schema::value::Value;

/// The place for one value.
pub struct Writer<'m, 'b> {
    model: &'m Model,
    pub shape: &'m Shape,
    bytes: &'b mut [u8],
    /// Where it starts in the outermost value.
    offset: usize,
}

impl<'m, 'b> Writer<'m, 'b> {
    /// A writer over the start of `bytes`, which it leaves as they are until told otherwise.
    #[inline]
    pub fn new(model: &'m Model, shape: &'m Shape, bytes: &'b mut [u8]) -> Self {
        Self { model, shape, bytes: &mut bytes[..shape.size], offset: 0 }
    }

    /// A writer for each of the values that lie end to end in `bytes`.
    pub fn each(
        model: &'m Model,
        shape: &'m Shape,
        bytes: &'b mut [u8],
    ) -> impl ExactSizeIterator<Item = Self> {
        bytes.chunks_exact_mut(shape.size).map(move |bytes| Self::new(model, shape, bytes))
    }

    /// What it holds so far.
    #[inline]
    pub fn view(&self) -> View<'m, '_> {
        View { model: self.model, shape: self.shape, bytes: self.bytes, offset: self.offset }
    }

    /// The same place, for a function that takes a writer by value.
    #[inline]
    pub fn reborrow(&mut self) -> Writer<'m, '_> {
        self.inner(self.shape, 0)
    }

    #[inline]
    fn inner(&mut self, shape: &'m Shape, at: usize) -> Writer<'m, '_> {
        let bytes = &mut self.bytes[at..][..shape.size];
        Writer { model: self.model, shape, bytes, offset: self.offset + at }
    }

    /// Makes it all zeros: absent, empty, false, or the first choice.
    #[inline]
    pub fn clear(&mut self) {
        self.bytes.fill(0);
    }

    /// Copies a value that lies exactly as this one does.
    #[inline]
    pub fn set_bytes(&mut self, bytes: &[u8]) {
        self.bytes.copy_from_slice(bytes);
    }

    #[inline]
    pub fn set_boolean(&mut self, boolean: bool) {
        self.bytes[0] = boolean.into();
    }

    /// Also sets the index of a choice. A number that does not fit loses its high bits.
    #[inline]
    pub fn set_integer(&mut self, number: i128) {
        write_integer(number, self.bytes);
    }

    #[inline]
    pub fn set_lane(&mut self, floats: &Floats, lane: usize, number: f64) {
        write_float(number, &mut self.bytes[lane * floats.width..][..floats.width]);
    }

    pub fn set_uuid(&mut self, uuid: Uuid) {
        self.set_bytes(uuid.as_bytes());
    }

    /// Writes into a small text that is empty. Fails with its capacity in bytes if the text does not fit.
    pub fn set_small_text(&mut self, text: &str) -> Result<(), usize> {
        write_small_text(text, self.bytes).ok_or(self.bytes.len() - 1)
    }

    /// Writes a scalar as JSON gives it, over zeros. `None` if the type cannot hold it.
    pub(crate) fn set_scalar(&mut self, value: &Value) -> Option<()> {
        self.shape.scalar()?.write_value(value, self.bytes)
    }

    /// Sets [`Reference::number`], and clears the rest of the reference.
    #[inline]
    pub fn set_number(&mut self, number: u32) {
        let (first, rest) = self.bytes.split_at_mut(4);
        first.copy_from_slice(&number.to_le_bytes());
        rest.iter_mut().for_each(|byte| *byte = 0);
    }

    #[inline]
    pub fn set_entity(&mut self, entity: Entity) {
        self.set_bytes(bytes_of(&entity));
    }

    pub fn set_far_link(&mut self, level: u32, ordinal: u32) {
        self.set_bytes(bytemuck::bytes_of(&[level, ordinal]));
    }

    #[inline]
    pub fn set_span(&mut self, span: Span) {
        self.set_bytes(bytemuck::bytes_of(&span));
    }

    /// Marks an optional as present, and gives the place for its value. Any other value gives its own place.
    #[inline]
    pub fn some(&mut self) -> Writer<'m, '_> {
        if let Some(inner) = self.shape.optional() {
            self.bytes[inner.size] = 1;
        }
        self.inner(self.shape.required(), 0)
    }

    /// Sets a union's tag, and gives the variant's fields. The caller clears a union that held another variant.
    pub fn variant(&mut self, tag: usize) -> RecordWriter<'m, '_> {
        self.bytes[0] = tag as u8;
        self.fields()
    }

    /// The fields of a record, or of the variant that a union holds.
    #[inline]
    pub fn fields(&mut self) -> RecordWriter<'m, '_> {
        let record = self.view().fields().expect("the value has fields").record;
        let at = self.model.union_of(self.shape).map_or(0, |union| union.align);
        let bytes = &mut self.bytes[at..][..record.size];
        RecordWriter { model: self.model, record, bytes, offset: self.offset + at }
    }

    fn sequence(&self) -> Sequence<'m> {
        self.shape.sequence().expect("the value is an array or a small list")
    }

    /// Sets the length of a small list, which must have space for that many. An array has no length to set.
    pub fn set_len(&mut self, len: usize) {
        if !self.sequence().is_fixed {
            self.bytes[0] = len as u8;
        }
    }

    /// The place for an item of an array or a small list.
    pub fn item(&mut self, index: usize) -> Writer<'m, '_> {
        let sequence = self.sequence();
        self.inner(sequence.item, sequence.start() + index * sequence.item.size)
    }

    /// The places for all the items that an array or a small list has space for.
    pub fn items(&mut self) -> impl ExactSizeIterator<Item = Writer<'m, '_>> {
        let sequence = self.sequence();
        let start = self.offset + sequence.start();
        let items = Writer::each(self.model, sequence.item, &mut self.bytes[sequence.start()..]);
        items
            .enumerate()
            .map(move |(at, item)| Writer { offset: start + at * item.shape.size, ..item })
    }

    /// Visits each wanted reference in its own bytes, in order, with the place to rewrite it. As in a view, a union or a
    /// small list that is not valid holds none.
    pub fn try_rewrite<E>(
        &mut self,
        wanted: Leaf,
        visit: &mut impl FnMut(Reference, Writer<'m, '_>) -> Result<(), E>,
    ) -> Result<(), E> {
        if !self.shape.can_hold(wanted) {
            return Ok(());
        }
        match self.shape.structure() {
            Structure::Scalar(_) => Ok(()),
            Structure::Reference(target) => {
                visit(Reference::read(target, self.bytes), self.reborrow())
            }
            Structure::Union(_) if self.view().fields().is_none() => Ok(()),
            Structure::Record(_) | Structure::Union(_) => self.fields().try_rewrite(wanted, visit),
            Structure::Sequence(sequence) => {
                let len = sequence.len(self.bytes).unwrap_or(0);
                self.items().take(len).try_for_each(|mut item| item.try_rewrite(wanted, visit))
            }
            Structure::Optional(inner) if self.bytes[inner.size] == 0 => Ok(()),
            Structure::Optional(inner) => self.inner(inner, 0).try_rewrite(wanted, visit),
        }
    }

    /// As `try_rewrite`, for a visitor that cannot fail.
    pub fn rewrite(&mut self, wanted: Leaf, mut visit: impl FnMut(Reference, Writer<'m, '_>)) {
        let Ok(()) = self.try_rewrite(wanted, &mut |reference, place| {
            visit(reference, place);
            Ok::<_, Infallible>(())
        });
    }
}

/// The places for the fields of a component, a definition, a record or a variant.
pub struct RecordWriter<'m, 'b> {
    model: &'m Model,
    pub record: &'m RecordShape,
    bytes: &'b mut [u8],
    offset: usize,
}

impl<'m, 'b> RecordWriter<'m, 'b> {
    /// A writer over the start of `bytes`.
    #[inline]
    pub fn new(model: &'m Model, record: &'m RecordShape, bytes: &'b mut [u8]) -> Self {
        Self { model, record, bytes: &mut bytes[..record.size], offset: 0 }
    }

    /// What it holds so far.
    pub fn view(&self) -> RecordView<'m, '_> {
        RecordView::new(self.model, self.record, self.bytes)
    }

    /// The place for one of this record's fields.
    #[inline]
    pub fn field(&mut self, field: &'m Field) -> Writer<'m, '_> {
        let bytes = &mut self.bytes[field.range()];
        Writer { model: self.model, shape: &field.shape, bytes, offset: self.offset + field.offset }
    }

    /// As [`Writer::try_rewrite`], for each field.
    pub fn try_rewrite<E>(
        &mut self,
        wanted: Leaf,
        visit: &mut impl FnMut(Reference, Writer<'m, '_>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.record.fields.iter().try_for_each(|field| self.field(field).try_rewrite(wanted, visit))
    }

    /// As [`Writer::rewrite`], for each field.
    pub fn rewrite(&mut self, wanted: Leaf, mut visit: impl FnMut(Reference, Writer<'m, '_>)) {
        self.record.fields.iter().for_each(|field| self.field(field).rewrite(wanted, &mut visit));
    }
}
