//! An allocator that counts its calls, and can refuse them. A test that installs it has its process to itself.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// The counting allocator. Install it with `#[global_allocator]`.
pub struct Counting;

/// The counts of allocations, reallocations and frees, in that order.
static CALLS: [AtomicUsize; 3] = [const { AtomicUsize::new(0) }; 3];
static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);
/// How many more requests are granted.
static GRANTS: AtomicUsize = AtomicUsize::new(usize::MAX);
static KEEPS_REFUSING: AtomicBool = AtomicBool::new(false);
static REFUSED: AtomicBool = AtomicBool::new(false);

/// Counts a request that adds and frees these many bytes, and returns whether to grant it.
fn grants(call: usize, added: usize, freed: usize) -> bool {
    CALLS[call].fetch_add(1, SeqCst);
    let next = |left: usize| {
        Some(left.checked_sub(1).unwrap_or(if KEEPS_REFUSING.load(SeqCst) {
            0
        } else {
            usize::MAX
        }))
    };
    let granted = GRANTS.fetch_update(SeqCst, SeqCst, next) != Ok(0);
    if granted {
        LIVE_BYTES.fetch_add(added.wrapping_sub(freed), SeqCst);
    }
    REFUSED.fetch_or(!granted, SeqCst);
    granted
}

// SAFETY: it passes each call on to the system's allocator, or reports failure.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !grants(0, layout.size(), 0) {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller keeps `GlobalAlloc`'s contract, which is also that of `System`.
        unsafe { System.alloc(layout) }
    }
    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !grants(1, size, layout.size()) {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller keeps `GlobalAlloc`'s contract, which is also that of `System`.
        unsafe { System.realloc(old, layout, size) }
    }
    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        CALLS[2].fetch_add(1, SeqCst);
        LIVE_BYTES.fetch_sub(layout.size(), SeqCst);
        // SAFETY: the caller keeps `GlobalAlloc`'s contract, which is also that of `System`.
        unsafe { System.dealloc(old, layout) }
    }
}

/// The allocations, reallocations and frees that any thread makes during `work`.
pub fn heap_calls<R>(work: impl FnOnce() -> R) -> [usize; 3] {
    let before = CALLS.each_ref().map(|calls| calls.load(SeqCst));
    let _result = work();
    std::array::from_fn(|call| CALLS[call].load(SeqCst) - before[call])
}

/// The bytes that are allocated now.
pub fn live_bytes() -> usize {
    LIVE_BYTES.load(SeqCst)
}

/// Runs `work`, grants its first `granted` allocations and refuses the next. With `persistently`, it refuses all
/// later ones too. Returns the result of `work`, and whether any allocation was refused.
pub fn refusing<R>(granted: usize, persistently: bool, work: impl FnOnce() -> R) -> (R, bool) {
    KEEPS_REFUSING.store(persistently, SeqCst);
    GRANTS.store(granted, SeqCst);
    let result = work();
    GRANTS.store(usize::MAX, SeqCst);
    (result, REFUSED.swap(false, SeqCst))
}

/// The `main` of a test program with no harness. It obeys `--list`, `--skip=NAME` and name filters.
pub fn run_alone(name: &str, checks: &[(&str, fn())]) {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let filters = Vec::from_iter(arguments.iter().filter(|argument| !argument.starts_with('-')));
    let skips = Vec::from_iter(arguments.iter().filter_map(|it| it.strip_prefix("--skip=")));
    for (check, run) in checks {
        let path = format!("{name}::{check}");
        let is_chosen = filters.is_empty() || filters.iter().any(|filter| path.contains(*filter));
        if arguments.iter().any(|argument| argument == "--list") {
            println!("{path}: test");
        } else if is_chosen && !skips.iter().any(|skip| path.contains(skip)) {
            run();
            println!("test {path} ... ok");
        }
    }
}
