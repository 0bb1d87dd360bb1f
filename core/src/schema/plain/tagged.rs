//! Enums with fields, as plain data.

use std::fmt;

use bytemuck::Zeroable;

use super::{Plain, Union, bytes_of};

/// Holds an enum with fields. Rust leaves the unused bytes of such an enum undefined; here they
/// are zero, so the value can be hashed and stored.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tagged<T: Union> {
    storage: T::Storage,
    /// The last field decides whether a type is `Sized`. This marker lets a type refer to itself through this one.
    end: (),
}

impl<T: Union> Tagged<T> {
    /// The enum, to match on.
    #[inline]
    pub fn get(&self) -> T {
        let (tag, bytes) = bytemuck::bytes_of(&self.storage).split_at(size_of::<T::Flag>());
        T::unpack(tag[0], &mut Unpacker { bytes, end: 0 })
    }
}

impl<T: Union> From<T> for Tagged<T> {
    #[inline]
    fn from(value: T) -> Self {
        let mut storage = T::Storage::zeroed();
        let (tag, bytes) = bytemuck::bytes_of_mut(&mut storage).split_at_mut(size_of::<T::Flag>());
        tag[0] = value.pack(&mut Packer { bytes, end: 0 });
        Self { storage, end: () }
    }
}

impl<T: Union + PartialEq> PartialEq for Tagged<T> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: Union + fmt::Debug> fmt::Debug for Tagged<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// Writes a variant's fields in order.
pub struct Packer<'a> {
    bytes: &'a mut [u8],
    end: usize,
}

/// Reads a variant's fields in order.
pub struct Unpacker<'a> {
    bytes: &'a [u8],
    end: usize,
}

#[inline]
fn place<T: Plain>(end: &mut usize) -> std::ops::Range<usize> {
    let start = end.next_multiple_of(size_of::<T::Flag>());
    *end = start + size_of::<T>();
    start..*end
}

impl Packer<'_> {
    /// Writes the variant's next field.
    #[inline]
    pub fn field<T: Plain>(&mut self, value: T) {
        self.bytes[place::<T>(&mut self.end)].copy_from_slice(bytes_of(&value));
    }
}

impl Unpacker<'_> {
    #[inline]
    pub(super) fn next<T: Plain>(&mut self) -> &[u8] {
        &self.bytes[place::<T>(&mut self.end)]
    }
}
