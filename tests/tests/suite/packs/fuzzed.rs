//! The fuzzer's seeds, and the inputs with which it has found a fault.

use std::fs;

use precast_tests::fuzz::TARGETS;

#[test]
fn each_target_accepts_its_seeds_and_survives_its_cases() {
    for target in TARGETS {
        assert!((target.seeds)().iter().all(|seed| (target.run)(seed)), "{}", target.name);
        assert!(!(target.run)(b"\0?"), "{}", target.name);
        let cases =
            fs::read_dir(format!("{}/fuzz/cases/{}", env!("CARGO_MANIFEST_DIR"), target.name));
        for case in cases.into_iter().flatten().map(|case| case.unwrap().path()) {
            println!("{}", case.display());
            (target.run)(&fs::read(case).unwrap());
        }
    }
}
