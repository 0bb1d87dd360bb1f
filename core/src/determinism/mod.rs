//! Arithmetic and parallel work that give the same bits on every platform and thread count.

pub mod float_mode;
pub mod math;
pub mod parallel;
pub mod simd;
