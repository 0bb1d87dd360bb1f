//! Checks what C passes.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::status::{Failed, PRECAST_INVALID_ARGUMENT, fail};

pub fn given<T>(argument: Option<T>, name: &str) -> Result<T, Failed> {
    argument.ok_or_else(|| fail(PRECAST_INVALID_ARGUMENT, format_args!("`{name}` is null")))
}

/// Checks where a result goes, before working it out. It is written only if that succeeds.
pub fn answer<T>(
    out: Option<&mut MaybeUninit<T>>,
    work: impl FnOnce() -> Result<T, Failed>,
) -> Result<(), Failed> {
    given(out, "out")?.write(work()?);
    Ok(())
}

pub fn below(number: u32, count: usize, noun: &str) -> Result<usize, Failed> {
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
pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str, Failed> {
    // SAFETY: the caller's promise.
    let bytes = given((!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }), name)?;
    bytes
        .to_str()
        .map_err(|_| fail(PRECAST_INVALID_ARGUMENT, format_args!("`{name}` is not UTF-8")))
}

/// # Safety
/// The pointer is null, or leads to `count` items that outlast the call.
pub unsafe fn items<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T], Failed> {
    // SAFETY: the caller's promise.
    let items = (!pointer.is_null()).then(|| unsafe { std::slice::from_raw_parts(pointer, count) });
    given(items.or((count == 0).then_some(&[])), name)
}
