//! Values that point into a catalog. They mean nothing outside the revision that they came from.

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

/// A run of items in one pool of one blob. An empty one is all zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    /// The blob's place among the tables and levels, shifted left by the model's pool bits, and the pool.
    pub source: u32,
    /// The first item.
    pub start: u32,
    /// The number of items.
    pub len: u32,
}

impl Span {
    /// The span that a value's bytes hold.
    pub fn read(bytes: &[u8]) -> Self {
        bytemuck::pod_read_unaligned(bytes)
    }

    /// The bytes that it covers, in a pool of items of `size`.
    pub(crate) fn bytes(self, size: usize) -> Option<std::ops::Range<usize>> {
        let start = (self.start as usize).checked_mul(size)?;
        Some(start..start.checked_add((self.len as usize).checked_mul(size)?)?)
    }
}

/// The usual traits, without the bounds on `T` that deriving them would add.
macro_rules! handle_traits {
    ($($name:ident),*) => {$(
        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }
        impl<T> Copy for $name<T> {}
        impl<T> PartialEq for $name<T> {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }
        impl<T> Eq for $name<T> {}
        impl<T> std::fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.0).finish()
            }
        }
    )*};
}
pub(super) use handle_traits;

/// A string in the catalog: read it with `&catalog[text]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Text(pub(crate) Span);

/// An array of any length in the catalog: read it with `&catalog[list]`.
#[repr(transparent)]
pub struct List<T>(pub(crate) Span, pub(crate) PhantomData<fn() -> T>);

/// An object with free keys in the catalog: read it with `catalog.map(map)`.
#[repr(transparent)]
pub struct Map<T>(pub(crate) Span, pub(crate) PhantomData<fn() -> T>);

/// One record in the catalog, which lets a type contain itself: read it with `catalog[nested]`.
#[repr(transparent)]
pub struct Nested<T>(pub(crate) Span, pub(crate) PhantomData<fn() -> T>);

/// A row of a definition table: a key in JSON, an index at run time. Read it with `catalog[def]`.
#[repr(transparent)]
pub struct Def<T>(u32, PhantomData<fn() -> T>);

handle_traits!(List, Map, Nested, Def);

impl<T> List<T> {
    /// The number of items.
    pub const fn len(self) -> usize {
        self.0.len as usize
    }

    /// Whether there are no items.
    pub const fn is_empty(self) -> bool {
        self.0.len == 0
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Span::default(), PhantomData)
    }
}

impl<T> Default for Map<T> {
    fn default() -> Self {
        Self(Span::default(), PhantomData)
    }
}

impl<T> Def<T> {
    pub(crate) const fn new(row: usize) -> Self {
        Self(row as u32, PhantomData)
    }

    /// Its place in its table. The base pack's come first, in key order.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// An asset: a key in JSON, an index at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Asset(pub(crate) u32);

impl Asset {
    /// Its place among the catalog's assets: an index into a host's own array.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// A level: its id in JSON, an index at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct LevelId(pub(crate) u32);

impl LevelId {
    /// Its place among the catalog's levels.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}
