//! Keeps what C has passed, for a runtime that expects a game's names to be constants.

use std::any::Any;
use std::sync::{Mutex, PoisonError};

/// It only grows. Leaking would do, but a host's leak check would then list every name.
#[derive(Default)]
pub struct Kept(Mutex<Vec<Box<dyn Any + Send>>>);

impl Kept {
    /// # Safety
    /// The copy is not used once this has been dropped.
    pub unsafe fn items<T: Copy + Send + 'static>(&self, items: &[T]) -> &'static [T] {
        let copy = items.to_vec();
        let start = copy.as_ptr();
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(Box::new(copy));
        // SAFETY: the caller's promise, and the vector is never changed.
        unsafe { std::slice::from_raw_parts(start, items.len()) }
    }

    /// # Safety
    /// As for `items`.
    pub unsafe fn text(&self, text: &str) -> &'static str {
        // SAFETY: the caller's promise, and these are the bytes of a `str`.
        unsafe { str::from_utf8_unchecked(self.items(text.as_bytes())) }
    }
}
