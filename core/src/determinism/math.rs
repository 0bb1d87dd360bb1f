//! Maths that gives the same bits on every platform.
//!
//! The standard library's trigonometry, logarithms and powers call the system's own, whose last digits vary.
//! Its `min` and `max` may give either of two zeros. Arithmetic, `sqrt`, `abs`, `clamp` and rounding are exact
//! everywhere, and so are the methods of `precast::glam`, which is built with `scalar-math`.

macro_rules! from_libm {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) = $libm:ident;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name($($argument: f32),*) -> f32 {
            libm::$libm($($argument),*)
        }
    )*};
}

from_libm! {
    /// The sine of an angle in radians.
    sin(angle) = sinf;
    /// The cosine.
    cos(angle) = cosf;
    /// The tangent.
    tan(angle) = tanf;
    /// The angle that has this sine.
    asin(sine) = asinf;
    /// The angle that has this cosine.
    acos(cosine) = acosf;
    /// The angle that has this tangent.
    atan(tangent) = atanf;
    /// The angle of the point `(x, y)`.
    atan2(y, x) = atan2f;
    /// The hyperbolic tangent.
    tanh(x) = tanhf;
    /// `e` to a power.
    exp(power) = expf;
    /// The natural logarithm.
    ln(x) = logf;
    /// The logarithm to base 2.
    log2(x) = log2f;
    /// The logarithm to base 10.
    log10(x) = log10f;
    /// A number to a power.
    powf(base, power) = powf;
    /// The cube root.
    cbrt(x) = cbrtf;
    /// The distance of `(x, y)` from the origin.
    hypot(x, y) = hypotf;
}

/// The lesser of two numbers, or `b` if neither is less.
#[inline]
pub fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The greater of two numbers, or `b` if neither is greater.
#[inline]
pub fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
