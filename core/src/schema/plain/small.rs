//! Lists and strings of fixed capacity, which live inside a component and can change in a tick.
//! Their spare capacity is kept zero, so that equal contents hash alike.

use std::fmt;
use std::ops::{Deref, DerefMut};

use super::layout::{flag, flag_value};
use super::{Plain, zeroed};

/// A [`SmallList`] or [`SmallText`] was full, and is unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a small list or text is full at {capacity}; raise the capacity in its type")]
#[non_exhaustive]
pub struct TooLong {
    /// In items, or bytes of text.
    pub capacity: usize,
}

/// Up to `N` items, at most 255. It dereferences to a slice.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SmallList<T: Plain, const N: usize> {
    len: T::Flag,
    items: [T; N],
    /// The last field decides whether a type is `Sized`. This marker lets a type refer to itself through this one.
    end: (),
}

impl<T: Plain, const N: usize> SmallList<T, N> {
    /// Adds an item at the end.
    pub fn push(&mut self, item: T) -> Result<(), TooLong> {
        self.extend_from_slice(&[item])
    }

    /// Adds all of `items` at the end, or none of them.
    pub fn extend_from_slice(&mut self, items: &[T]) -> Result<(), TooLong> {
        let range = self.len()..self.len() + items.len();
        let len = u8::try_from(range.end).map_err(|_| TooLong { capacity: N })?;
        self.items.get_mut(range).ok_or(TooLong { capacity: N })?.copy_from_slice(items);
        self.len = flag(len);
        Ok(())
    }

    /// Takes the last item.
    pub fn pop(&mut self) -> Option<T> {
        let last = *self.last()?;
        self.truncate(self.len() - 1);
        Some(last)
    }

    /// Keeps the items that `keep` accepts, in order.
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        let mut kept = 0;
        for index in 0..self.len() {
            if keep(&self.items[index]) {
                self.items[kept] = self.items[index];
                kept += 1;
            }
        }
        self.truncate(kept);
    }

    /// Keeps the first `len` items.
    pub fn truncate(&mut self, len: usize) {
        if let Some(dropped) = self.get_mut(len..) {
            dropped.fill(zeroed());
            self.len = flag(len as u8);
        }
    }
}

impl<T: Plain, const N: usize> Default for SmallList<T, N> {
    fn default() -> Self {
        zeroed()
    }
}

impl<T: Plain, const N: usize> Deref for SmallList<T, N> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        &self.items[..flag_value(&self.len).into()]
    }
}

impl<T: Plain, const N: usize> DerefMut for SmallList<T, N> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..flag_value(&self.len).into()]
    }
}

impl<T: Plain + PartialEq, const N: usize> PartialEq for SmallList<T, N> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Plain + fmt::Debug, const N: usize> fmt::Debug for SmallList<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// Up to `N` bytes of text, at most 255. It dereferences to `str`, and `write!` appends to it.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub struct SmallText<const N: usize>(SmallList<u8, N>);

impl<const N: usize> SmallText<N> {
    /// A copy of `text`.
    pub fn new(text: &str) -> Result<Self, TooLong> {
        let mut small = Self::default();
        small.push_str(text).map(|()| small)
    }

    /// A copy of `text`, or if that does not fit, of its start and `…`.
    pub fn shortened(text: &str) -> Self {
        Self::new(text).unwrap_or_else(|_| {
            let end = text.floor_char_boundary(N.saturating_sub("…".len()));
            let mut start = Self::new(&text[..end]).unwrap_or_default();
            // With space for fewer than three bytes, there is no mark either.
            let _ = start.push_str("…");
            start
        })
    }

    /// Adds all of `text` at the end, or none of it.
    pub fn push_str(&mut self, text: &str) -> Result<(), TooLong> {
        self.0.extend_from_slice(text.as_bytes())
    }
}

impl<const N: usize> Deref for SmallText<N> {
    type Target = str;
    fn deref(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default()
    }
}

impl<const N: usize> fmt::Write for SmallText<N> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text).map_err(|_| fmt::Error)
    }
}

impl<const N: usize> fmt::Debug for SmallText<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::plain::bytes_of;

    #[test]
    fn equal_contents_have_equal_bytes() {
        let mut shrunk = SmallList::<u32, 4>::default();
        let mut direct = SmallList::<u32, 4>::default();
        shrunk.extend_from_slice(&[7, 8, 9, 10]).unwrap();
        assert_eq!(shrunk.pop(), Some(10));
        shrunk.retain(|&item| item != 7);
        direct.extend_from_slice(&[8, 9]).unwrap();
        assert_eq!(bytes_of(&shrunk), bytes_of(&direct));
    }

    #[test]
    fn what_does_not_fit_changes_nothing() {
        let mut text = SmallText::<4>::new("abc").unwrap();
        assert_eq!(text.push_str("é"), Err(TooLong { capacity: 4 }));
        assert_eq!(&*text, "abc");
        assert_eq!(
            ["aééé", "aé"].map(|text| SmallText::<5>::shortened(text).to_string()),
            ["a…", "aé"]
        );
    }
}
