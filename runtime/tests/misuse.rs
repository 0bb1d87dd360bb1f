//! Misuse does not compile, and the error states the fix.

#[test]
#[rustversion::attr(not(stable(1.95)), ignore = "the golden messages are those of Rust 1.95")]
fn misuse_is_a_compile_error() {
    let cases = trybuild::TestCases::new();
    // With a passing case trybuild builds instead of checking, which the errors in constants need.
    cases.pass("tests/misuse/fine.rs");
    cases.compile_fail("tests/misuse/bad_*.rs");
}
