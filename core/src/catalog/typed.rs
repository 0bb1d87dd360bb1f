//! Verified bytes as Rust values. Every cast here rests on the model binding `T` to the shape
//! that the bytes were verified against.
#![allow(unsafe_code)]

use std::any::TypeId;

use super::{Catalog, Level};
use crate::plain::{Component, Definition, Entity, Plain, Span, zeroed};

/// # Safety
/// `bytes` holds `len` verified values of `T`.
#[inline]
unsafe fn cast<T: Plain>(bytes: &[u8], len: usize) -> &[T] {
    let start = bytes.as_ptr().cast::<T>();
    assert!(start.is_aligned() && bytes.len() == len * size_of::<T>());
    // SAFETY: aligned and of the right size, as asserted; valid, by the caller's promise.
    unsafe { std::slice::from_raw_parts(start, len) }
}

impl Catalog {
    /// A span's items, or none if it is not a span of `T`s in this catalog.
    #[inline]
    pub(super) fn slice<T: Plain>(&self, span: Span) -> &[T] {
        match self.span(span) {
            Some((pool, bytes)) if self.model.pools()[pool].native == Some(TypeId::of::<T>()) => {
                // SAFETY: every item of a verified blob's pool is verified, and this one holds `T`s.
                unsafe { cast(bytes, span.len as usize) }
            }
            _ => &[],
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn rows<T: Definition>(&self) -> &[T] {
        let table = self.raw_table(self.model.table_of::<T>());
        // SAFETY: tables are verified before a catalog is handed out, and this one is `T`'s.
        unsafe { cast(table.bytes, table.len()) }
    }
}

impl<'a> Level<'a> {
    /// Every entity that is authored with a `T`, kind by kind, with inherited fields filled in.
    pub fn each<T: Component>(self) -> impl Iterator<Item = (Entity, T)> + 'a {
        self.columns(self.catalog.model.component_of::<T>()).flat_map(move |(group, column)| {
            group.ordinals.iter().enumerate().map(move |(row, ordinal)| {
                let mut value = zeroed::<T>();
                // SAFETY: `T` has no padding, and `read_row` writes one verified `T` over it.
                let bytes = unsafe {
                    std::slice::from_raw_parts_mut((&raw mut value).cast(), size_of::<T>())
                };
                self.read_row(column, row, bytes);
                (Entity::authored(ordinal.to_native()), value)
            })
        })
    }
}
