//! The same content gives the same pack on every system, however it was checked out or built.

use std::fs;
use std::time::{Duration, SystemTime};

use twox_hash::XxHash3_64;

use crate::support::{Folder, WORKSHOP, files_in};

/// Each content root, the one that it extends, and the hash of its pack. Between them they have JSON, CSV, text maps,
/// assets, LDtk and Tiled. After a change to one, or to the format, take the new hashes from a failure on Linux.
const PACKS: [(&str, Option<&str>, &str); 4] = [
    (WORKSHOP, None, "8cb5b49922dde516"),
    ("content/letters", None, "e41fded8ba12edeb"),
    ("content/siege", None, "f367a716d778f6f9"),
    ("content/arena-mod", Some("content/arena"), "f5e4b14a589b888a"),
];

fn end_lines_as_windows_does(folder: &Folder) {
    let text = ["json", "csv", "txt", "ldtk", "tmx", "tmj", "tsx", "tx"];
    for file in files_in(&folder.path("")) {
        if file.extension().is_some_and(|extension| text.iter().any(|it| extension == *it)) {
            fs::write(&file, fs::read_to_string(&file).unwrap().replace('\n', "\r\n")).unwrap();
        }
    }
}

#[test]
fn each_pack_has_the_bytes_that_it_has_on_linux_whatever_its_line_ends_and_threads() {
    let hashes = PACKS.map(|(root, base, _)| {
        let folder = Folder::with(root);
        base.inspect(|base| folder.add(base, "base"));
        let build = |threads: usize| {
            let base = if base.is_some() { " --base base" } else { "" };
            folder.run(&format!("build content -o game.pack --no-cache --threads {threads}{base}"));
            folder.read("game.pack")
        };
        let pack = build(1);
        end_lines_as_windows_does(&folder);
        assert!(build(4) == pack, "{root}");
        format!("{:016x}", XxHash3_64::oneshot(&pack))
    });
    assert_eq!(hashes, PACKS.map(|(_, _, hash)| hash));
}

#[test]
fn the_cache_is_used_renewed_and_cleared() {
    let folder = Folder::with("content/swarm");
    let level = folder.path("content/levels/large.json");
    let generate = |seed| {
        swarm::generate::write_level("large", 300, seed, fs::File::create(&level).unwrap()).unwrap()
    };
    let clean = || {
        folder.run("build content -o clean.pack --no-cache");
        folder.read("clean.pack")
    };
    generate(1);
    let first = folder.build();
    let entries = || files_in(&folder.path("content/.precast-cache"));
    let entry = entries().into_iter().find(|it| it.extension().is_none()).unwrap();

    // An entry that is used is not written again, so it keeps this time.
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30);
    let is_kept = || entry.metadata().unwrap().modified().unwrap() == long_ago;
    fs::File::options().write(true).open(&entry).unwrap().set_modified(long_ago).unwrap();
    assert!(folder.build() == first && first == clean() && is_kept());

    // Another build may have the entry open.
    let held = fs::File::open(&entry).unwrap();
    generate(2);
    let second = clean();
    assert!(second != first && folder.build() == second);
    drop(held);
    assert!(folder.build() == second && !is_kept());

    fs::remove_file(level).unwrap();
    folder.build();
    assert!(!entry.exists());
}
