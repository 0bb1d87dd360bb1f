//! The portable functions of `math` are the functions that their names say. tests/golden checks their exact bits.

use precast::math;

#[track_caller]
fn assert_close(name: &str, found: f32, exact: f64) {
    let error = (f64::from(found) - exact).abs();
    assert!(error <= 2.0 * f64::from(f32::EPSILON) * exact.abs(), "{name}: {found} for {exact}");
}

#[test]
fn each_function_agrees_with_the_standard_librarys_in_double_precision() {
    macro_rules! check {
        ($($name:ident)* => $arguments:tt) => {$(check!($name $arguments);)*};
        ($name:ident ($($x:ident),*)) => {
            assert_close(stringify!($name), math::$name($($x),*), f64::$name($($x.into()),*))
        };
    }
    for x in [0.05f32, 0.3, 0.9] {
        let y = -2.5f32;
        check!(sin cos tan asin acos atan tanh exp cbrt ln log2 log10 => (x));
        check!(atan2 powf hypot min max => (x, y));
    }
}
