#![no_main]

// The compiler catches the panics of the workbook reader, and libFuzzer's hook would abort before it could.
// A panic that nothing catches still counts.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |input: &[u8]| {
    precast_tests::fuzz::run("workbook", input)
});
