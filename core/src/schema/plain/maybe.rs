//! An optional value with no padding.

use std::fmt;

use super::layout::{flag, flag_value};
use super::{Plain, zeroed};

/// A value or none: plain data's `Option`. In JSON it may be left out, or be `null`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Maybe<T: Plain> {
    /// All zeros when absent, so that every none hashes alike.
    value: T,
    present: T::Flag,
    /// The last field decides whether a type is `Sized`. If that were the flag, a type could not refer to itself.
    end: (),
}

impl<T: Plain> Maybe<T> {
    /// No value.
    pub const NONE: Self = zeroed();

    /// A value.
    #[inline]
    pub fn some(value: T) -> Self {
        Self { value, present: flag(1), end: () }
    }

    /// The value, if there is one.
    #[inline]
    pub fn get(self) -> Option<T> {
        self.is_some().then_some(self.value)
    }

    /// The value, to change in place.
    #[inline]
    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.is_some().then_some(&mut self.value)
    }

    /// Whether there is a value.
    #[inline]
    pub fn is_some(&self) -> bool {
        flag_value(&self.present) != 0
    }
}

impl<T: Plain> Default for Maybe<T> {
    fn default() -> Self {
        Self::NONE
    }
}

impl<T: Plain> From<Option<T>> for Maybe<T> {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::NONE, Self::some)
    }
}

impl<T: Plain + PartialEq> PartialEq for Maybe<T> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: Plain + fmt::Debug> fmt::Debug for Maybe<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
