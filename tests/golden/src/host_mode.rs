//! Sets the floating-point mode as a host might: subnormals flushed to zero, and rounding towards zero.
#![allow(unsafe_code)]

/// Runs `work` in the odd floating-point mode, and checks that the mode is still set afterwards.
#[inline(never)]
pub fn in_odd_mode<R>(work: impl FnOnce() -> R) -> R {
    let usual = swap(ODD);
    let result = std::hint::black_box(work)();
    assert_eq!(swap(usual), ODD, "the host's mode was not put back");
    result
}

#[cfg(target_arch = "x86_64")]
const ODD: u64 = 0xffc0;

#[cfg(target_arch = "x86_64")]
fn swap(mode: u64) -> u64 {
    let mut old = 0u32;
    let new = mode as u32;
    // SAFETY: both pointers are to four bytes, and the mode is a valid one.
    unsafe { std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &new) };
    // The lowest six bits are exception flags, and no part of the mode.
    u64::from(old & !0x3f)
}

#[cfg(target_arch = "aarch64")]
const ODD: u64 = 0x1c0_0000;

#[cfg(target_arch = "aarch64")]
fn swap(mode: u64) -> u64 {
    let old;
    // SAFETY: any program may set this register, and the mode is a valid one.
    unsafe { std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) mode) };
    old
}

/// WebAssembly has only one mode.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const ODD: u64 = 0;

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn swap(_: u64) -> u64 {
    ODD
}
