//! Gives the peers what Precast picks for itself: AVX2, huge pages, and a calling thread that shares the work.
#![allow(unsafe_code)]

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

/// How many threads each contender has in a parallel case.
pub const THREADS: usize = 2;

static AVX2: AtomicBool = AtomicBool::new(false);

/// Makes [`wide`] use AVX2, if the processor has it.
pub fn share_avx2() {
    #[cfg(target_arch = "x86_64")]
    AVX2.store(is_x86_feature_detected!("avx2"), Ordering::Relaxed);
}

/// Whether the peers' tuned loops use AVX2.
#[inline(always)]
pub fn has_avx2() -> bool {
    AVX2.load(Ordering::Relaxed)
}

/// Runs a peer's loop with the instruction set of Precast's tuned loops. Only what is inlined here gets it, so
/// `body` must be `#[inline(always)]`.
#[inline(always)]
pub fn wide<R>(body: impl FnOnce() -> R) -> R {
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
    unsafe fn with_avx2<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
    // SAFETY: the flag is set only when the processor has AVX2.
    if has_avx2() { unsafe { with_avx2(body) } } else { body() }
}

/// Makes `malloc` ask for huge pages, for Rust, C and C++ alike, here and in child processes. glibc reads that
/// setting only at startup, so this runs the program again and exits with its status.
pub fn share_huge_pages() {
    const TUNABLES: &str = "GLIBC_TUNABLES";
    const HUGE_PAGES: &str = "glibc.malloc.hugetlb=1";
    // Precast asks for huge pages only on Linux.
    if !cfg!(target_os = "linux") {
        return;
    }
    let tunables = std::env::var(TUNABLES).unwrap_or_default();
    if !tunables.contains(HUGE_PAGES) {
        let status = Command::new(std::env::current_exe().unwrap())
            .args(std::env::args_os().skip(1))
            .env(TUNABLES, format!("{HUGE_PAGES}:{tunables}"))
            .status()
            .unwrap();
        std::process::exit(status.code().unwrap_or(1));
    }
    if !malloc_gives_huge_pages() {
        eprintln!(
            "warning: the peers have no huge pages, though Precast may; they need glibc 2.35"
        );
    }
}

fn malloc_gives_huge_pages() -> bool {
    let _touched = std::hint::black_box(vec![1u8; 8 << 20]);
    let sizes = std::fs::read_to_string("/proc/self/smaps_rollup").unwrap_or_default();
    let huge = sizes.lines().find_map(|line| line.strip_prefix("AnonHugePages:"));
    huge.is_some_and(|size| size.trim() != "0 kB")
}

/// Starts the peers' thread pools. This thread is one of rayon's, so rayon pays for no hand-over. Worlds are built
/// on it too, since glibc gives the heaps of other threads no huge pages.
pub fn start_threads() {
    bevy_tasks::ComputeTaskPool::get_or_init(|| {
        bevy_tasks::TaskPoolBuilder::new().num_threads(THREADS).build()
    });
    rayon::ThreadPoolBuilder::new()
        .num_threads(THREADS)
        .use_current_thread()
        .build_global()
        .unwrap();
}
