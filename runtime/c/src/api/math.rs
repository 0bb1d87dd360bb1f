//! Maths that gives the same bits on every platform, as the C library's does not.

use precast::math;

/// The sine of an angle in radians. This and the five that follow give the same bits on every platform.
#[unsafe(no_mangle)]
pub extern "C" fn precast_sin(angle: f32) -> f32 {
    math::sin(angle)
}

/// The cosine of an angle in radians.
#[unsafe(no_mangle)]
pub extern "C" fn precast_cos(angle: f32) -> f32 {
    math::cos(angle)
}

/// The angle of the point `(x, y)`.
#[unsafe(no_mangle)]
pub extern "C" fn precast_atan2(y: f32, x: f32) -> f32 {
    math::atan2(y, x)
}

/// `e` to a power.
#[unsafe(no_mangle)]
pub extern "C" fn precast_exp(power: f32) -> f32 {
    math::exp(power)
}

/// The natural logarithm.
#[unsafe(no_mangle)]
pub extern "C" fn precast_log(x: f32) -> f32 {
    math::ln(x)
}

/// A number to a power.
#[unsafe(no_mangle)]
pub extern "C" fn precast_pow(base: f32, power: f32) -> f32 {
    math::powf(base, power)
}
