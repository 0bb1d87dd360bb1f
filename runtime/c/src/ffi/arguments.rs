//! Checks what C passes.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;

use super::status::{
    Failed, PRECAST_INVALID_ARGUMENT, PRECAST_OK, PrecastStatus, fail, guard, invalid, outcome,
};

/// Refuses a null argument, by name.
pub fn non_null<T>(argument: Option<T>, name: &str) -> Result<T, Failed> {
    argument.ok_or_else(|| fail(PRECAST_INVALID_ARGUMENT, format_args!("`{name}` is null")))
}

/// As `guard`, for a function with a result. `out` is checked first, and written only if `work` succeeds.
pub fn guard_out<T>(
    out: Option<&mut MaybeUninit<T>>,
    work: impl FnOnce() -> Result<T, Failed>,
) -> PrecastStatus {
    guard(|| {
        non_null(out, "out")?.write(work()?);
        Ok(())
    })
}

/// Checks that `number` indexes one of `count` things, which the message calls `noun`.
pub fn index_below(number: u32, count: usize, noun: &str) -> Result<usize, Failed> {
    let unknown = || {
        fail(
            PRECAST_INVALID_ARGUMENT,
            format_args!("there is no {noun} {number}, as there are {count}"),
        )
    };
    Some(number as usize).filter(|&number| number < count).ok_or_else(unknown)
}

/// Gives each item to a visitor of the host's, until it returns anything but `PRECAST_OK`.
pub struct Visit<T> {
    visitor: unsafe extern "C" fn(*const T, *mut c_void) -> PrecastStatus,
    user: *mut c_void,
    status: PrecastStatus,
}

impl<T> Visit<T> {
    /// # Safety
    /// The visitor may be called with `user`.
    pub unsafe fn new(
        visitor: Option<unsafe extern "C" fn(*const T, *mut c_void) -> PrecastStatus>,
        user: *mut c_void,
    ) -> Result<Self, Failed> {
        Ok(Self { visitor: non_null(visitor, "visitor")?, user, status: PRECAST_OK })
    }

    /// For a search that cannot be stopped. Once the visitor has failed, this does nothing.
    #[inline]
    pub fn item(&mut self, item: T) -> bool {
        if self.status == PRECAST_OK {
            // SAFETY: the promise made to `new`.
            self.status = unsafe { (self.visitor)(&item, self.user) };
        }
        self.status == PRECAST_OK
    }

    pub fn finish(self) -> Result<(), Failed> {
        outcome(self.status)
    }

    #[inline]
    pub fn all(mut self, mut items: impl Iterator<Item = T>) -> Result<(), Failed> {
        items.all(|item| self.item(item));
        self.finish()
    }
}

/// A function of the host's, and what it is to be called with.
#[derive(Clone, Copy)]
pub struct Callback<F> {
    function: F,
    user: *mut c_void,
}

// SAFETY: `user` is only handed back to the host, on the threads that the header says.
unsafe impl<F> Send for Callback<F> {}
// SAFETY: as above.
unsafe impl<F> Sync for Callback<F> {}

impl<F: Copy> Callback<F> {
    pub fn new(function: Option<F>, name: &str, user: *mut c_void) -> Result<Self, Failed> {
        Ok(Self { function: non_null(function, name)?, user })
    }

    #[inline]
    pub fn parts(&self) -> (F, *mut c_void) {
        (self.function, self.user)
    }
}

/// # Safety
/// The pointer is null, or leads to a string that ends with a zero and outlasts the call.
pub unsafe fn c_str<'a>(pointer: *const c_char, name: &str) -> Result<&'a str, Failed> {
    // SAFETY: the caller's promise.
    let bytes = non_null((!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }), name)?;
    bytes
        .to_str()
        .map_err(|_| fail(PRECAST_INVALID_ARGUMENT, format_args!("`{name}` is not UTF-8")))
}

/// # Safety
/// The pointer is null, or leads to `count` items that outlast the call.
pub unsafe fn c_slice<'a, T>(
    pointer: *const T,
    count: usize,
    name: &str,
) -> Result<&'a [T], Failed> {
    if count > isize::MAX as usize / size_of::<T>().max(1) {
        return Err(invalid(format_args!("`{name}` cannot have {count} items")));
    } else if !pointer.is_aligned() {
        return Err(invalid(format_args!("`{name}` is not aligned")));
    }
    // SAFETY: the caller's promise.
    let items = (!pointer.is_null()).then(|| unsafe { std::slice::from_raw_parts(pointer, count) });
    non_null(items.or((count == 0).then_some(&[])), name)
}
