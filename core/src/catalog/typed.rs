//! Verified bytes as Rust values. Every cast here rests on the model binding `T` to the shape
//! that the bytes were verified against.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::{APPROVED, Catalog, Level, Review};
use crate::fault::OutOfMemory;
use crate::memory::try_collect;
use crate::memory::type_map::TypeMap;
use crate::model::undeclared;
use crate::pack::blobs::ArchivedLevelBlob;
use crate::schema::plain::{
    Component, Definition, Entity, LevelId, Plain, Span, read_valid, zeroed,
};

/// # Safety
/// `bytes` holds `len` verified values of `T`.
#[inline]
unsafe fn cast<T: Plain>(bytes: &[u8], len: usize) -> &[T] {
    let start = bytes.as_ptr().cast::<T>();
    assert!(start.is_aligned() && bytes.len() == len * size_of::<T>());
    // SAFETY: aligned and of the right size, as asserted; valid, by the caller's promise.
    unsafe { std::slice::from_raw_parts(start, len) }
}

/// Wraps a rule so that a review can call it on bytes, which must have been verified against `T`'s shape.
pub(super) fn on_verified<T: Plain>(
    rule: fn(&T, &mut Review<'_>),
) -> impl Fn(&[u8], &mut Review<'_>) {
    // SAFETY: verified bytes are a value of a `Plain` type.
    move |verified, review| rule(&unsafe { read_valid(verified) }, review)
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

    #[inline(always)]
    #[track_caller]
    pub(super) fn rows<T: Definition>(&self) -> &[T] {
        let Some((start, len)) = self.rows.0.get::<T>() else {
            undeclared::<T>("definition::<T>()")
        };
        // SAFETY: these are the verified, aligned rows of `T`'s table, in a pack that `self` holds.
        unsafe { std::slice::from_raw_parts(start.cast(), len) }
    }
}

/// Where each Rust type's table lies, so that reading a definition is one probe and one index.
#[derive(Default)]
pub(super) struct Rows(TypeMap<(*const u8, usize)>);

// SAFETY: it points into the immutable pack of the catalog that holds it.
unsafe impl Send for Rows {}
// SAFETY: as above.
unsafe impl Sync for Rows {}

impl Rows {
    /// Every table must have been verified.
    pub fn of(catalog: &Catalog) -> Result<Self, OutOfMemory> {
        let rows = |table| {
            let table = catalog.raw_table(table as usize);
            (table.bytes.as_ptr(), table.len())
        };
        catalog.model.table_types.map(rows).map(Self)
    }
}

/// Caches where each level lies that has passed every check. Every tick asks, and the path through the index is long.
pub(super) struct Approved(Vec<AtomicPtr<ArchivedLevelBlob>>);

impl Approved {
    pub fn new(levels: usize) -> Result<Self, OutOfMemory> {
        try_collect((0..levels).map(|_| AtomicPtr::default())).map(Self)
    }
}

impl Catalog {
    /// A level that has passed every check already.
    #[doc(hidden)]
    #[inline]
    pub fn approved_level(&self, id: LevelId) -> Option<Level<'_>> {
        let known = self.approved.0.get(id.index())?.load(Ordering::Acquire);
        // SAFETY: null, or a blob that `find_approved` borrowed from a pack that `self` holds.
        let blob = unsafe { known.as_ref() }.or_else(|| self.find_approved(id.index()))?;
        Some(Level { catalog: self, id, blob })
    }

    #[cold]
    fn find_approved(&self, level: usize) -> Option<&ArchivedLevelBlob> {
        if self.progress[self.model.tables().len() + level].load(Ordering::Relaxed) != APPROVED {
            return None;
        }
        let blob = self.level_blob(level).ok()?;
        self.approved.0[level].store(std::ptr::from_ref(blob).cast_mut(), Ordering::Release);
        Some(blob)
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
