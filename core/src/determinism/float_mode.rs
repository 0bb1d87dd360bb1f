//! Runs the simulation in the floating-point mode that Rust assumes, whatever the host has set.
//!
//! Audio and physics libraries often have their threads flush subnormal numbers to zero, and a new thread may
//! inherit that. It changes results, and so does another way of rounding.
#![allow(unsafe_code)]

use std::marker::PhantomData;

/// While this lives, its thread rounds to nearest, keeps subnormals and traps on nothing. Dropping it puts the
/// host's mode back. The compiler keeps loads and stores on their side of each change, and nothing else.
#[must_use]
pub struct StandardFloats {
    /// The host's mode, if it had to be changed.
    host: Option<register::Bits>,
    /// The mode belongs to a thread.
    not_send: PhantomData<*const ()>,
}

impl StandardFloats {
    /// Costs one read of a register if the mode is right already.
    #[inline]
    pub fn enter() -> Self {
        let bits = register::read();
        let host = (bits & register::MODE != register::STANDARD).then_some(bits);
        if host.is_some() {
            register::write(register::STANDARD);
        }
        Self { host, not_send: PhantomData }
    }
}

impl Drop for StandardFloats {
    #[inline]
    fn drop(&mut self) {
        if let Some(bits) = self.host {
            register::write(bits);
        }
    }
}

/// MXCSR.
#[cfg(target_feature = "sse2")]
mod register {
    use std::arch::asm;

    pub type Bits = u32;
    /// The six bits below these only record what has happened.
    pub const MODE: Bits = !0x3f;
    /// Every exception is masked.
    pub const STANDARD: Bits = 0x1f80;

    #[inline]
    pub fn read() -> Bits {
        let mut bits = 0;
        // SAFETY: this writes the four bytes of `bits`, and nothing else.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        bits
    }

    #[inline]
    pub fn write(bits: Bits) {
        // SAFETY: the mode is the one that Rust assumes, or the one that the host called us in.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack)) };
    }
}

/// FPCR.
#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub type Bits = u64;
    pub const MODE: Bits = !0;
    pub const STANDARD: Bits = 0;

    #[inline]
    pub fn read() -> Bits {
        let bits;
        // SAFETY: any program may read this register.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nomem, nostack, preserves_flags)) };
        bits
    }

    #[inline]
    pub fn write(bits: Bits) {
        // SAFETY: the mode is the one that Rust assumes, or the one that the host called us in.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack)) };
    }
}

/// WebAssembly has only the standard mode. On any other processor the host must keep to it.
#[cfg(not(any(target_feature = "sse2", target_arch = "aarch64")))]
mod register {
    pub type Bits = u32;
    pub const MODE: Bits = !0;
    pub const STANDARD: Bits = 0;

    pub fn read() -> Bits {
        STANDARD
    }

    pub fn write(_: Bits) {}
}
