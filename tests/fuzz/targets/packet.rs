#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| precast_tests::fuzz::run("packet", input));
