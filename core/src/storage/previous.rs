//! Components as they were before the last tick, which drawing interpolates from.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;

use super::access::Access;
use super::fetch::Fetch;
use super::registry::Registry;
use crate::memory::bits::bit;
use crate::schema::plain::Component;

/// In a query, an entity's `T` before the last tick. It is `None` for an entity that has been
/// spawned or snapped since, and if `T` is not interpolated.
pub struct Previous<T>(PhantomData<T>);

// SAFETY: it reads only what changes between ticks and at commit.
unsafe impl<T: Component> Fetch for Previous<T> {
    type Item<'a> = Option<&'a T>;
    type Slices<'a> = ();
    type Ids = usize;
    type Cursor = Option<(*const T, *const u64)>;
    const ACCESS: Access = Access::NONE;
    const SPARSE: bool = false;

    fn ids(registry: &Registry) -> usize {
        registry.model.component_of::<T>()
    }

    unsafe fn cursor(component: usize, registry: &Registry, table: usize) -> Self::Cursor {
        let table = &registry.tables[table];
        let previous = table.previous.as_ref()?;
        let mut kept = previous.columns.iter();
        let (_, values) =
            kept.find(|&&(position, _)| table.columns[position].component == component)?;
        Some((values.start().cast_const().cast(), previous.present.start().cast_const()))
    }

    #[inline(always)]
    unsafe fn item<'a, const IS_MARKED: bool>(cursor: Self::Cursor, row: usize) -> Self::Item<'a> {
        let (values, present) = cursor?;
        let (word, bit) = bit(row);
        // SAFETY: the row is committed, so it has a bit and a value, which the model binds to `T`.
        unsafe { (*present.add(word) & bit != 0).then(|| &*values.add(row)) }
    }

    unsafe fn slices<'a>(_: Self::Cursor, _: Range<usize>) -> Self::Slices<'a> {}
}
