//! The promises that let a value be treated as bytes, and verified bytes as a value.
//! The derives make these promises, and prove them with compile-time assertions.
#![allow(unsafe_code)]

use bytemuck::Pod;

use super::{Declarations, Packer, Unpacker};
use crate::schema::{ComponentSchema, IfGone, Property, RecordSchema, TypeSchema};

/// Data that can live in a pack, a column and the state hash.
///
/// # Safety
/// The type has no padding, all zeros is a value of it, and `describe` gives a property with
/// the same layout, every verified value of which is a value of the type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not plain data",
    label = "this cannot be stored in a pack or a column",
    note = "use numbers, `bool`, glam vectors, arrays, Precast's own types, or a type with `#[derive(Record)]`",
    note = "an enum with fields goes in `Tagged<_>`"
)]
pub unsafe trait Plain: Copy + Send + Sync + 'static {
    /// As many bytes as the type's alignment in a pack, so that it can sit beside one with no padding.
    #[doc(hidden)]
    type Flag: Pod + Send + Sync;
    #[doc(hidden)]
    const OPTIONAL: bool = false;
    #[doc(hidden)]
    fn describe(declarations: &mut Declarations) -> Property;
}

/// A struct of plain data, for use as a field, a list item or a world resource.
///
/// # Safety
/// `record` lists the fields in the order and at the offsets that they have in the type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a record",
    note = "add `#[derive(Record)]` to it; an enum goes in a field of a struct, as `Tagged<{Self}>` if its variants have fields"
)]
pub unsafe trait Record: Plain {
    /// Its id in the schema.
    const ID: &'static str;
    #[doc(hidden)]
    fn record(declarations: &mut Declarations) -> RecordSchema;
}

/// A record that entities carry.
///
/// # Safety
/// `SPARSE` and `LIST` agree with `options`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component)]` to it"
)]
pub unsafe trait Component: Record {
    #[doc(hidden)]
    const SPARSE: bool;
    #[doc(hidden)]
    const LIST: bool = false;
    #[doc(hidden)]
    fn options() -> ComponentSchema;
}

/// A component that comes and goes on a live entity.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be added to or removed from a live entity",
    note = "mark the component `#[precast(sparse)]`"
)]
pub trait Sparse: Component {}

/// A component that is a list, which each entity can grow.
///
/// # Safety
/// Its one field is a `List<Self::Item>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list",
    note = "mark a component whose one field is a `List<T>` with `#[precast(list)]`"
)]
pub unsafe trait ListComponent: Component {
    /// What it is a list of.
    type Item: Plain;
}

/// A component whose link can be followed backwards.
///
/// # Safety
/// Its `options` name the link.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no link that can be followed backwards",
    note = "mark the component `#[precast(indexed = field)]`"
)]
pub unsafe trait Indexed: Component {}

/// A component that a spawned entity can take from a definition.
///
/// # Safety
/// Its `inherits` field names that table.
#[diagnostic::on_unimplemented(
    message = "a spawned entity cannot take `{Self}` from a definition",
    note = "mark the component `#[precast(inherits = field, follows)]`"
)]
pub unsafe trait Follows: Component {
    /// The table that it inherits from.
    type Definition: Definition;
}

/// A record of an immutable table, shared by all that name its key.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a definition",
    note = "add `#[derive(Definition)]` to it"
)]
pub trait Definition: Record {
    #[doc(hidden)]
    const KEY: &'static [&'static str];
    #[doc(hidden)]
    const BASE: Option<&'static str>;
    #[doc(hidden)]
    fn if_gone() -> IfGone;
}

/// An enum with fields, stored in a [`Tagged`](super::Tagged).
///
/// # Safety
/// `pack` and `unpack` visit each variant's fields in the order that `union` lists them, and
/// `Storage` has the size and alignment of that union.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an enum with fields and `#[derive(Record)]`"
)]
pub unsafe trait Union: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    const ID: &'static str;
    #[doc(hidden)]
    type Flag: Pod + Send + Sync;
    #[doc(hidden)]
    type Storage: Pod + Send + Sync;
    #[doc(hidden)]
    fn union(declarations: &mut Declarations) -> TypeSchema;
    /// Returns the tag.
    #[doc(hidden)]
    fn pack(self, fields: &mut Packer<'_>) -> u8;
    #[doc(hidden)]
    fn unpack(tag: u8, fields: &mut Unpacker<'_>) -> Self;
}

/// A value's bytes.
pub fn bytes_of<T: Plain>(value: &T) -> &[u8] {
    // SAFETY: `Plain` has no padding, so every byte is initialised.
    unsafe { std::slice::from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<T>()) }
}

pub(crate) const fn zeroed<T: Plain>() -> T {
    // SAFETY: `Plain` promises that all zeros is a value.
    unsafe { std::mem::zeroed() }
}

/// # Safety
/// The bytes are a value of `T`: they came from one, or were verified against its shape.
pub(crate) unsafe fn read_valid<T: Plain>(bytes: &[u8]) -> T {
    // SAFETY: the slice is long enough; the rest is the caller's promise.
    unsafe { bytes[..size_of::<T>()].as_ptr().cast::<T>().read_unaligned() }
}

impl Unpacker<'_> {
    /// The variant's next field.
    #[inline]
    pub fn field<T: Plain>(&mut self) -> T {
        // SAFETY: only `Union::unpack` gets an unpacker. It asks for the types that `pack` wrote
        // here, or that the verifier checked here, and `next` returns enough bytes.
        unsafe { read_valid(self.next::<T>()) }
    }
}

/// Zeroes `bytes` and lends them as `len` values.
///
/// # Panics
/// If they are misaligned, or not the size of that many values.
pub fn zeroed_slice<T: Plain>(bytes: &mut [u8], len: usize) -> &mut [T] {
    let start = bytes.as_mut_ptr().cast::<T>();
    assert!(start.is_aligned() && len.checked_mul(size_of::<T>()) == Some(bytes.len()));
    // SAFETY: the size and alignment are right, zeros are a `T`, and a `T` has no padding to
    // leave behind in the bytes.
    unsafe {
        start.write_bytes(0, len);
        std::slice::from_raw_parts_mut(start, len)
    }
}
