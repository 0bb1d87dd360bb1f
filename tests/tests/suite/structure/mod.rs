//! The shape of the source: which modules each crate has, and which may import from which.

mod guides;
mod imports;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use imports::{Import, imports};

/// The folders of each main library. A folder may import only from those before it.
const ORDERS: [(&str, &str); 3] = [
    (
        "core",
        "determinism memory schema model pack convert catalog layers values storage save orders",
    ),
    ("content-build", "diagnostics source import decode compile output"),
    (
        "runtime",
        "workers content grids collision neighbours world game_instance loading persistence engine game net inspector",
    ),
];

/// The only files that lie directly in a main library's `src`: its root and its errors.
const LOOSE_FILES: [&str; 3] = ["lib.rs", "error.rs", "fault.rs"];

const CRATES: [&str; 13] = [
    "core",
    "core/derive",
    "core/file",
    "content-build",
    "content-build/cli",
    "runtime",
    "runtime/bevy",
    "runtime/c",
    "content/arena",
    "content/letters",
    "content/maze",
    "content/siege",
    "content/swarm",
];

/// The folders whose files still import from each other in a cycle. Take a folder out once its cycle is broken.
const FOLDERS_WITH_A_CYCLE: &[&str] = &[
    "core/src/catalog",
    "core/src/catalog/verify",
    "core/src/save",
    "core/src/save/update",
    "core/src/schema",
    "core/src/schema/plain",
    "runtime/src/engine",
    "runtime/src/workers",
    "runtime/src/world",
];

fn source_of(package: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(package).join("src")
}

fn describe(package: &str, import: &Import) -> String {
    let path = [&["crate".to_owned()], &import.named[..]].concat().join("::");
    format!("{package}/src/{} uses {path}::{}", import.user.join("/"), import.item)
}

#[test]
fn each_main_library_has_its_folders_and_no_loose_files() {
    for (package, order) in ORDERS {
        let entries = fs::read_dir(source_of(package)).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let found = BTreeSet::from_iter(names.filter(|name| !LOOSE_FILES.contains(&&**name)));
        assert_eq!(found, order.split(' ').map(String::from).collect(), "in {package}/src");
    }
}

#[test]
fn a_folder_imports_only_from_those_before_it() {
    let mut backward = BTreeSet::new();
    for (package, order) in ORDERS {
        let rank = |module: &[String]| {
            order.split(' ').position(|folder| module.first().is_some_and(|top| top == folder))
        };
        for import in imports(&source_of(package)) {
            if rank(&import.user).is_some_and(|user| Some(user) < rank(&import.owner)) {
                backward.insert(describe(package, &import));
            }
        }
    }
    assert!(backward.is_empty(), "these import from a later folder: {backward:#?}");
}

#[test]
fn no_module_imports_through_its_crates_root() {
    let mut through_root = BTreeSet::new();
    for package in CRATES {
        for import in imports(&source_of(package)) {
            if import.named.is_empty() && !import.owner.is_empty() && !import.user.is_empty() {
                through_root.insert(describe(package, &import));
            }
        }
    }
    assert!(through_root.is_empty(), "import these by their module's path: {through_root:#?}");
}

/// Each folder that has a cycle, and the imports between its entries that form it.
///
/// A subfolder counts as one entry, and the folder's own `mod.rs` or `lib.rs` is the entry `.`.
fn cycles(source: &Path) -> BTreeMap<String, BTreeSet<(String, String)>> {
    let mut folders = BTreeMap::<String, BTreeSet<_>>::new();
    for Import { user, owner, .. } in imports(source).iter().filter(|it| it.user != it.owner) {
        let depth = user.iter().zip(owner).take_while(|(a, b)| a == b).count();
        let entry = |module: &[String]| module.get(depth).cloned().unwrap_or(".".into());
        let folder = String::from_iter(user[..depth].iter().map(|name| format!("/{name}")));
        folders.entry(folder).or_default().insert((entry(user), entry(owner)));
    }
    for edges in folders.values_mut() {
        // An import can be in a cycle only if another leads to its user, and another leads on from its owner.
        while let Some(outside) = edges.iter().find(|(user, owner)| {
            !edges.iter().any(|edge| edge.1 == *user) || !edges.iter().any(|edge| edge.0 == *owner)
        }) {
            edges.remove(&outside.clone());
        }
    }
    folders.retain(|_, edges| !edges.is_empty());
    folders
}

#[test]
fn the_files_of_a_folder_import_in_no_cycle() {
    let mut found = BTreeMap::new();
    for package in CRATES {
        for (folder, edges) in cycles(&source_of(package)) {
            let edges = edges.iter().map(|(user, owner)| format!("{user} -> {owner}"));
            found.insert(format!("{package}/src{folder}"), Vec::from_iter(edges).join(", "));
        }
    }
    for &folder in FOLDERS_WITH_A_CYCLE {
        assert!(found.remove(folder).is_some(), "{folder} has no cycle now; take it off the list");
    }
    assert!(found.is_empty(), "these import in a cycle: {found:#?}");
}

#[test]
fn imports_are_followed_through_exports_and_not_into_comments_or_tests() {
    let content = precast_tests::Content::empty();
    content
        .write("lib.rs", "mod a; mod b; pub use crate::a::One;")
        .write("a/mod.rs", "mod one; mod two; pub use one::One;")
        .write("a/one.rs", "use super::two::{self, Two}; // crate::b::B")
        .write(
            "a/two.rs",
            "fn f() { crate::a::One::new(); } #[cfg(test)] mod tests { use crate::b; }",
        )
        .write("b.rs", "use crate::{One, a::One as Same};");
    let found = imports(&content.root());
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| (describe("x", it), it.owner.join("/")))),
        [
            ("x/src/a/one uses crate::a::two::", "a/two"),
            ("x/src/a/one uses crate::a::two::Two", "a/two"),
            ("x/src/a/two uses crate::a::One", "a/one"),
            ("x/src/b uses crate::One", "a/one"),
            ("x/src/b uses crate::a::One", "a/one"),
        ]
        .map(|(import, owner)| (import.to_owned(), owner.to_owned()))
    );
    assert_eq!(Vec::from_iter(cycles(&content.root()).into_keys()), ["/a"]);
}
