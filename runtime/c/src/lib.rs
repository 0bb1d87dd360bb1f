//! Precast's runtime for C and C++. `docs/c.md` explains it, and `include/precast.h` is generated from this crate.
//!
//! A handle is a number that is looked up and never reused, so a stale one is an error. Every call goes through
//! `ffi::status::guard`, which turns an error or a panic into a status and a message. A pointer argument is an `Option`
//! of a reference wherever it can be, so null is an error too.

// Exporting a name is unsafe. What a caller must uphold is the same for every function, and is in the docs.
#![allow(unsafe_code, clippy::missing_safety_doc)]

mod api;
mod ffi;
mod host;
mod systems;

/// Rises with each release that adds to this header.
pub const PRECAST_API_VERSION: u32 = 2;

/// The library's `PRECAST_API_VERSION`. A host that loads it at run time needs it to be at least the header's.
#[unsafe(no_mangle)]
pub extern "C" fn precast_api_version() -> u32 {
    PRECAST_API_VERSION
}
