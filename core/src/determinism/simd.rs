//! Compiles a loop twice, for AVX2 and for the baseline, and picks one at run time.
//! Rust never fuses or reorders float operations, so both give the same bits.
#![allow(unsafe_code)]

/// Which build of a loop to run.
#[derive(Clone, Copy, Debug)]
pub struct Simd {
    wide: Option<Wide>,
    /// Whether a long loop should prefetch. That speeds one up on Intel's processors, and slows it on AMD's.
    pub prefetches: bool,
}

/// Proof that the processor has AVX2.
#[derive(Clone, Copy, Debug)]
pub struct Wide(());

/// Tells the compiler that a branch is rarely taken, so that the other one gets the registers.
#[cold]
#[inline]
pub fn rarely() {}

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
        #[cfg(target_arch = "x86_64")]
        let has_avx2 = is_x86_feature_detected!("avx2");
        #[cfg(not(target_arch = "x86_64"))]
        let has_avx2 = false;
        // A debug build prefetches too, so that every machine tests that way.
        Self {
            wide: (wanted && has_avx2).then_some(Wide(())),
            prefetches: cfg!(debug_assertions) || is_intel(),
        }
    }

    /// `None` for the baseline. On other targets that is a constant, so a loop is compiled once.
    #[inline(always)]
    pub fn wide(self) -> Option<Wide> {
        self.wide.filter(|_| cfg!(target_arch = "x86_64"))
    }

    /// As [`Wide::run`], or else runs `body` as it is.
    #[inline(always)]
    pub fn run<C, R>(self, captured: C, body: impl FnOnce(C) -> R) -> R {
        match self.wide() {
            Some(wide) => wide.run(captured, body),
            None => body(captured),
        }
    }
}

impl Wide {
    /// Runs `body` with AVX2. Only what is inlined gets that, so it must be `#[inline(always)]`.
    ///
    /// `captured` is passed apart because only a reference that is a parameter is known not to
    /// alias the columns, and without that its contents are read again for every row.
    #[inline(always)]
    pub fn run<C, R>(self, captured: C, body: impl FnOnce(C) -> R) -> R {
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
        unsafe fn with_avx2<C, R>(captured: C, body: impl FnOnce(C) -> R) -> R {
            body(captured)
        }
        // SAFETY: there is a `Wide` only if the processor has AVX2.
        unsafe { with_avx2(captured, body) }
    }
}
