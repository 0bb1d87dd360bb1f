//! One entity's list, to change.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut, Range};
use std::slice::SliceIndex;

use super::list_pool::{Header, ListPool, room_for};
use crate::fault::Full;
use crate::schema::plain::Plain;

/// One entity's list, which reads and writes as a slice, and grows as a `Vec` does.
///
/// Growing fails if the pool is full, and then changes nothing. In a parallel loop it fails the system too, since which
/// entity meets the end of the pool depends on the threads.
pub struct ListMut<'a, T> {
    pool: &'a ListPool,
    stored: &'a mut Header,
    /// A copy of `stored` that can stay in registers, since that would be read again after each write to an item.
    header: Header,
    /// The first item. As a raw pointer it keeps the list on its thread, so only a parallel loop can grow two at once.
    first: *mut T,
    slot: usize,
    /// Whether every item has been marked as written, which takes time in a long list.
    is_marked: bool,
    items: PhantomData<&'a mut [T]>,
}

impl<'a, T: Plain> ListMut<'a, T> {
    /// # Safety
    /// The pool has this slot and holds `T`s, and nothing else borrows the list for `'a`.
    #[inline(always)]
    pub(super) unsafe fn new(pool: &'a ListPool, slot: usize) -> Self {
        // SAFETY: the caller's promise.
        let stored = unsafe { &mut *pool.header(slot) };
        let (header, first) = (*stored, pool.first(*stored, size_of::<T>()));
        Self { pool, stored, header, first, slot, is_marked: false, items: PhantomData }
    }

    #[inline(always)]
    fn set_len(&mut self, len: usize) {
        self.header.len = len as u32;
        self.stored.len = len as u32;
    }

    #[inline(always)]
    fn mark(&self, items: Range<usize>) {
        // SAFETY: the promise made to `new`.
        unsafe { self.pool.mark(self.slot, self.header, items) };
    }

    /// Adds places for more items, which the caller must fill, and returns the old length.
    #[inline(always)]
    fn lengthen(&mut self, more: usize) -> Result<usize, Full> {
        let len = self.len();
        if len + more > self.header.room() {
            // SAFETY: the promise made to `new`.
            self.header = unsafe { self.pool.grow(self.slot, self.header, room_for(len + more))? };
            *self.stored = self.header;
            self.first = self.pool.first(self.header, size_of::<T>());
        }
        self.set_len(len + more);
        self.mark(len..len + more);
        Ok(len)
    }

    /// Adds an item at the end.
    #[inline(always)]
    pub fn push(&mut self, item: T) -> Result<(), Full> {
        let place = self.lengthen(1)?;
        // SAFETY: the block has room for it.
        unsafe { self.first.add(place).write(item) };
        Ok(())
    }

    /// Adds all of these at the end, or none.
    #[inline]
    pub fn extend_from_slice(&mut self, items: &[T]) -> Result<(), Full> {
        let place = self.lengthen(items.len())?;
        // SAFETY: the block has room for them, and is borrowed exclusively, so they lie elsewhere.
        unsafe { self.first.add(place).copy_from_nonoverlapping(items.as_ptr(), items.len()) };
        Ok(())
    }

    /// Adds an item at an index, and moves the later ones up.
    ///
    /// # Panics
    /// If the index is past the end.
    #[inline]
    #[track_caller]
    pub fn insert(&mut self, index: usize, item: T) -> Result<(), Full> {
        assert!(index <= self.len(), "a list of {} items has no index {index}", self.len());
        self.push(item)?;
        self[index..].rotate_right(1);
        Ok(())
    }

    /// Takes the last item.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        let last = *self.last()?;
        self.truncate(self.len() - 1);
        Some(last)
    }

    /// Takes the item at an index, and moves the later ones down.
    ///
    /// # Panics
    /// If there is no such item.
    #[inline]
    #[track_caller]
    pub fn remove(&mut self, index: usize) -> T {
        let item = self[index];
        self.copy_within(index + 1.., index);
        self.truncate(self.len() - 1);
        item
    }

    /// Keeps only the items that `keep` accepts, in order.
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        let Some(mut len) = self.iter().position(|item| !keep(item)) else { return };
        let items = &mut **self;
        for at in len + 1..items.len() {
            if keep(&items[at]) {
                items[len] = items[at];
                len += 1;
            }
        }
        self.truncate(len);
    }

    /// Keeps only the first `len` items.
    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        if len < self.len() {
            self.set_len(len);
            self.mark(0..0);
            self.pool.note_shorter(self.slot, self.header);
        }
    }

    /// Removes every item.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.truncate(0);
    }
}

impl<T: Plain> Deref for ListMut<'_, T> {
    type Target = [T];
    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the block holds that many `T`s, at a multiple of their size from the start of a cache line.
        unsafe { std::slice::from_raw_parts(self.first, self.header.len as usize) }
    }
}

impl<T: Plain> DerefMut for ListMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        if !std::mem::replace(&mut self.is_marked, true) {
            self.mark(0..self.len());
        }
        // SAFETY: as for `deref`, and the list is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.first, self.header.len as usize) }
    }
}

impl<T: Plain, I: SliceIndex<[T]>> Index<I> for ListMut<'_, T> {
    type Output = I::Output;
    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &I::Output {
        &(**self)[index]
    }
}

impl<T: Plain, I: SliceIndex<[T]>> IndexMut<I> for ListMut<'_, T> {
    /// Marks only what it lends.
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        // SAFETY: as for `deref_mut`.
        let part = &mut unsafe { std::slice::from_raw_parts_mut(self.first, self.len()) }[index];
        let size = size_of::<T>().max(1);
        let start = (std::ptr::from_ref(part).addr() - self.first.addr()) / size;
        self.mark(start..start + size_of_val(part) / size);
        part
    }
}

impl<T: Plain + std::fmt::Debug> std::fmt::Debug for ListMut<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (**self).fmt(f)
    }
}
