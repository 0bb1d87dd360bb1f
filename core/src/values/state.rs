//! Values that a game keeps outside its entities, as bytes. One body of code can then serve the types of Rust and those
//! of a written schema.
#![allow(unsafe_code)]

use std::slice::{from_raw_parts, from_raw_parts_mut};

use crate::memory::{AnyVec, ItemType};
use crate::model::{Model, Shape, View, short_name};
use crate::schema::plain::{Plain, Record, bytes_of, read_valid};

/// The type of a resource, a timer, an order, a buffer's items or an event that is kept.
#[derive(Clone, Copy, Debug)]
pub struct StateType {
    /// Its id in the schema.
    pub id: &'static str,
    /// Its name in the game's code.
    pub name: &'static str,
    /// It has no padding that Rust leaves undefined, so each of its bytes can be read.
    item: ItemType,
    rust_shape: fn(&Model) -> Option<&Shape>,
}

impl StateType {
    /// The record `T`.
    pub fn of<T: Record>() -> Self {
        Self {
            id: T::ID,
            name: short_name::<T>(),
            item: ItemType::of::<T>(),
            rust_shape: Model::shape_of::<T>,
        }
    }

    /// The named type with this number and id in a written schema.
    pub fn untyped(model: &Model, number: usize, id: &'static str) -> Self {
        let item = ItemType::untyped(number, model.types()[number].size);
        Self { id, name: id, item, rust_shape: |_| None }
    }

    /// What tells it from other types.
    #[inline]
    pub fn item(&self) -> ItemType {
        self.item
    }

    /// For a Rust type this is the shape of that very type, so bytes that pass for it are a value.
    #[inline]
    pub fn shape<'m>(&self, model: &'m Model) -> &'m Shape {
        let written = self.item.number().map(|number| &model.types()[number]);
        written.or_else(|| (self.rust_shape)(model)).expect("the model is of the game that has it")
    }

    /// Reads a value's fields.
    #[inline]
    pub fn view<'m, 'b>(&self, model: &'m Model, value: AnyValue<&'b [u8]>) -> View<'m, 'b> {
        View::new(model, self.shape(model), value.bytes)
    }

    /// Takes bytes for a value. Any will do, as they are never read as a Rust type.
    ///
    /// # Panics
    /// If this is a Rust type, or has another size.
    #[inline]
    pub fn value<B: AsRef<[u8]>>(&self, bytes: B) -> AnyValue<B> {
        AnyValue::untyped(self.item, bytes)
    }

    /// # Safety
    /// The bytes are a value of this type.
    pub(crate) unsafe fn valid_value(&self, bytes: Vec<u8>) -> AnyValue<Vec<u8>> {
        assert!(bytes.len() == self.item.size());
        AnyValue { ty: self.item, bytes }
    }
}

/// One value of a plain type.
#[derive(Clone, Copy)]
pub struct AnyValue<B> {
    ty: ItemType,
    bytes: B,
}

impl<B: AsRef<[u8]>> AnyValue<B> {
    #[inline]
    pub(crate) fn untyped(ty: ItemType, bytes: B) -> Self {
        assert!(ty.number().is_some() && bytes.as_ref().len() == ty.size());
        Self { ty, bytes }
    }

    /// Its type.
    #[inline]
    pub fn ty(&self) -> ItemType {
        self.ty
    }

    /// The same value, borrowed.
    #[inline]
    pub fn as_ref(&self) -> AnyValue<&[u8]> {
        AnyValue { ty: self.ty, bytes: &self.bytes.as_ref()[..self.ty.size()] }
    }

    /// A copy of it.
    ///
    /// # Panics
    /// Unless it is a `T`.
    #[inline]
    pub fn get<T: Plain>(&self) -> T {
        assert!(self.ty.is::<T>());
        // SAFETY: the bytes are a value of that type.
        unsafe { read_valid(self.bytes.as_ref()) }
    }
}

impl<'a> AnyValue<&'a [u8]> {
    /// Borrows a Rust value.
    #[inline]
    pub fn of<T: Plain>(value: &'a T) -> Self {
        Self { ty: ItemType::of::<T>(), bytes: bytes_of(value) }
    }

    /// Its bytes.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// A copy on the heap.
    pub fn to_owned(self) -> AnyValue<Vec<u8>> {
        AnyValue { ty: self.ty, bytes: self.bytes.to_vec() }
    }
}

/// Values of one plain type that lie end to end, aligned.
#[derive(Clone, Copy)]
pub struct AnySlice<'a> {
    ty: ItemType,
    bytes: &'a [u8],
    len: usize,
}

impl<'a> AnySlice<'a> {
    /// # Safety
    /// The type is plain, and there are `len` values of it from `start` that nothing writes for `'a`.
    #[inline]
    pub(crate) unsafe fn new(ty: ItemType, start: *const u8, len: usize) -> Self {
        // SAFETY: the caller's promise.
        Self { ty, bytes: unsafe { from_raw_parts(start, len * ty.size()) }, len }
    }

    /// How many values there are.
    #[inline]
    pub fn count(self) -> usize {
        self.len
    }

    /// The bytes of them all.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// One of them, which must exist.
    #[inline]
    pub fn at(self, index: usize) -> AnyValue<&'a [u8]> {
        assert!(index < self.len);
        let size = self.ty.size();
        AnyValue { ty: self.ty, bytes: &self.bytes[index * size..][..size] }
    }

    /// Each of them.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = AnyValue<&'a [u8]>> {
        (0..self.len).map(move |index| self.at(index))
    }
}

impl AnyVec {
    /// The items, which are of this type.
    #[inline]
    pub fn values(&self, ty: &StateType) -> AnySlice<'_> {
        // SAFETY: `place` checks the type, and that many have been written.
        unsafe { AnySlice::new(ty.item, self.place(ty.item, 0), self.count()) }
    }

    /// Adds an item, or returns `false` if it is full.
    #[inline]
    pub fn push_value(&mut self, AnyValue { ty, bytes }: AnyValue<&[u8]>) -> bool {
        self.push_values(AnySlice { ty, bytes, len: 1 })
    }

    /// Adds all of these, or if they do not fit, none.
    #[inline]
    pub fn push_values(&mut self, values: AnySlice<'_>) -> bool {
        let len = self.count();
        let fits = values.len <= self.capacity() - len;
        if fits {
            // SAFETY: the places are within capacity, and `place` checks the type. The vector is borrowed exclusively, so
            // the values lie elsewhere.
            unsafe {
                let place = self.place(values.ty, len);
                place.copy_from_nonoverlapping(values.bytes.as_ptr(), values.bytes.len());
                self.extend_to(len + values.len);
            }
        }
        fits
    }

    /// Replaces an item.
    #[inline]
    pub fn set_value(&mut self, index: usize, value: AnyValue<&[u8]>) {
        // SAFETY: a value of the type is written.
        unsafe { self.bytes_mut(value.ty, index) }.copy_from_slice(value.bytes);
    }

    /// An item that is of no Rust type, to change.
    pub fn untyped_mut(&mut self, ty: &StateType, index: usize) -> &mut [u8] {
        assert!(ty.item.number().is_some());
        // SAFETY: any bytes will do for such a type.
        unsafe { self.bytes_mut(ty.item, index) }
    }

    /// # Safety
    /// The type is plain, and the bytes are left as a value of it.
    #[inline]
    unsafe fn bytes_mut(&mut self, ty: ItemType, index: usize) -> &mut [u8] {
        assert!(index < self.count());
        // SAFETY: the item has been written, `place` checks its type, and the vector is borrowed exclusively.
        unsafe { from_raw_parts_mut(self.place(ty, index), ty.size()) }
    }
}
