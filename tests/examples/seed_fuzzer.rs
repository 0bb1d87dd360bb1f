//! Writes each fuzz target's seeds to `tests/fuzz/corpus`, where `cargo fuzz` looks for them.

use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    for target in precast_tests::fuzz::TARGETS {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/corpus").join(target.name);
        fs::create_dir_all(&folder)?;
        for (number, seed) in (target.seeds)().into_iter().enumerate() {
            assert!((target.run)(&seed), "`{}` refuses its seed {number}", target.name);
            fs::write(folder.join(format!("seed-{number}")), seed)?;
        }
    }
    Ok(())
}
