//! Vectors and boxes that give an error when memory runs out, where the standard ones abort.

use super::pages::prefer_huge_pages;
use crate::fault::OutOfMemory;

/// An empty vector that can hold `capacity` items.
pub fn try_vec<T>(capacity: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity).map_err(|_| OutOfMemory::of::<T>(capacity))?;
    prefer_huge_pages(items.spare_capacity_mut());
    Ok(items)
}

/// Collects without aborting when memory runs out.
pub fn try_collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, OutOfMemory> {
    let mut collected = try_vec(items.len())?;
    collected.extend(items);
    Ok(collected)
}

/// Pushes without aborting when memory runs out.
pub fn try_push<T>(items: &mut Vec<T>, item: T) -> Result<(), OutOfMemory> {
    items.try_reserve(1).map_err(|_| OutOfMemory::of::<T>(items.len() + 1))?;
    items.push(item);
    Ok(())
}

/// Boxes without aborting when memory runs out.
#[allow(unsafe_code)]
pub fn try_box<T>(value: T) -> Result<Box<T>, OutOfMemory> {
    let one = try_collect([value].into_iter())?.into_boxed_slice();
    // SAFETY: a slice of one item has the layout of the item.
    Ok(unsafe { Box::from_raw(Box::into_raw(one).cast()) })
}
