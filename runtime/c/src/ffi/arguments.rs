//! Checks what C passes.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use super::status::{Failed, PRECAST_INVALID_ARGUMENT, PrecastStatus, fail, guard};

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
    // SAFETY: the caller's promise.
    let items = (!pointer.is_null()).then(|| unsafe { std::slice::from_raw_parts(pointer, count) });
    non_null(items.or((count == 0).then_some(&[])), name)
}
