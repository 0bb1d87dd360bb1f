//! What the guides for contributors say of the source.

use std::fs;
use std::path::Path;

use regex_lite::Regex;

/// The path from the root of each Rust file of the product and its tests, with `/` between its parts.
fn source_files(root: &Path) -> Vec<String> {
    let folders = ["core", "content-build", "runtime", "tests/tests"];
    let entries = folders.into_iter().flat_map(|folder| walkdir::WalkDir::new(root.join(folder)));
    let files = entries.map(|entry| entry.unwrap().into_path());
    let files = files.filter(|file| file.extension() == Some("rs".as_ref()));
    files
        .map(|file| file.strip_prefix(root).unwrap().to_str().unwrap().replace('\\', "/"))
        .collect()
}

#[test]
fn every_file_that_a_guide_names_exists() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let files = source_files(&root);
    let path = Regex::new(r"`([a-z0-9_/-]+\.rs)`").unwrap();
    for guide in ["docs/architecture.md", "docs/extending.md"] {
        let text = fs::read_to_string(root.join(guide)).unwrap();
        let named = Vec::from_iter(path.captures_iter(&text).map(|it| it.extract::<1>().1[0]));
        assert!(named.len() > 20, "{guide}");
        for name in named {
            let is_it = |file: &String| file == name || file.ends_with(&format!("/{name}"));
            assert!(files.iter().any(is_it), "{guide} names `{name}`");
        }
    }
}

/// A new field type must fail to compile wherever it has to be handled.
#[test]
fn each_file_that_matches_on_a_form_is_in_the_recipe_and_refuses_wildcards() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let recipe = fs::read_to_string(root.join("docs/extending.md")).unwrap();
    let variant = Regex::new(r"\b(Form|Scalar)::[A-Z]").unwrap();
    let mut found = 0;
    for file in source_files(&root).into_iter().filter(|file| file.contains("/src/")) {
        let text = fs::read_to_string(root.join(&file)).unwrap();
        if variant.is_match(&text) {
            found += 1;
            assert!(
                recipe.contains(&file),
                "use `View` or `Structure` in {file}, or add it to the recipe"
            );
            assert!(text.contains("#![warn(clippy::wildcard_enum_match_arm)]"), "{file}");
        }
    }
    assert!((1..=15).contains(&found), "{found}");
}
