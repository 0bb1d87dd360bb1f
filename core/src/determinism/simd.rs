//! Compiles a loop twice, for AVX2 and for the baseline, and picks one at run time.
//! Rust never fuses or reorders float operations, so both give the same bits.
#![allow(unsafe_code)]

/// Which build of a loop to run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Simd {
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    avx2: bool,
    /// Whether a long loop should prefetch. That speeds one up on Intel's processors, and slows it on AMD's.
    pub prefetches: bool,
}

/// Tells the compiler that a branch is rarely taken, so that the other one gets the registers.
#[cold]
#[inline]
pub(crate) fn rarely() {}

/// Asks for a value's cache line. Hardware prefetching stops at the end of each page.
#[inline(always)]
pub fn prefetch<T>(value: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of the baseline, and a prefetch of any address changes nothing.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(value.cast());
    }
    let _ = value;
}

#[cfg(target_arch = "x86_64")]
fn is_intel() -> bool {
    // In a virtual machine, asking is slow.
    static ANSWER: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        std::arch::x86_64::__cpuid(0).ebx == u32::from_le_bytes(*b"Genu")
    });
    *ANSWER
}

#[cfg(not(target_arch = "x86_64"))]
fn is_intel() -> bool {
    false
}

impl Simd {
    /// The widest build that this processor can run, or the baseline if not `wanted`.
    pub fn detect(wanted: bool) -> Self {
        // The baseline prefetches too, so that every machine can test both ways.
        let prefetches = !wanted || is_intel();
        #[cfg(target_arch = "x86_64")]
        let wanted = wanted && is_x86_feature_detected!("avx2");
        Self { avx2: wanted, prefetches }
    }

    /// Runs `body`, which must be `#[inline(always)]` to be compiled both ways.
    ///
    /// `captured` is passed apart because only a reference that is a parameter is known not to
    /// alias the columns, and without that its contents are read again for every row.
    #[inline(always)]
    pub fn run<C, R>(self, captured: C, body: impl FnOnce(C) -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        if self.avx2 {
            #[target_feature(enable = "avx2")]
            fn wide<C, R>(captured: C, body: impl FnOnce(C) -> R) -> R {
                body(captured)
            }
            // SAFETY: `avx2` is set only when the processor has it.
            return unsafe { wide(captured, body) };
        }
        body(captured)
    }
}
