//! Components as they were before the last tick, which drawing interpolates from.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;

use super::access::Access;
use super::fetch::Fetch;
use super::mask::bit;
use super::registry::Registry;
use crate::model::Model;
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

    fn ids(model: &Model) -> usize {
        model.component_of::<T>()
    }

    fn cursor(component: usize, registry: &Registry, table: usize) -> Option<Self::Cursor> {
        let mut kept = registry.tables[table].previous.iter();
        let kept = kept.find(|kept| kept.column.component == component);
        Some(kept.map(|kept| {
            (kept.column.bytes.start().cast_const().cast(), kept.present.start().cast_const())
        }))
    }

    #[inline(always)]
    unsafe fn item<'a>(cursor: Self::Cursor, row: usize) -> Self::Item<'a> {
        let (values, present) = cursor?;
        let (word, bit) = bit(row);
        // SAFETY: the row is committed, so it has a bit and a value, which the model binds to `T`.
        unsafe { (*present.add(word) & bit != 0).then(|| &*values.add(row)) }
    }

    unsafe fn slices<'a>(_: Self::Cursor, _: Range<usize>) -> Self::Slices<'a> {}
}
