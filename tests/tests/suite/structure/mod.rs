//! No module of a crate uses one that uses it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex_lite::Regex;

/// For each module at the top of a crate, the others that it names.
fn uses(source: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let pattern = |text| Regex::new(text).unwrap();
    let word = pattern(r"\w+");
    let comment = pattern("//.*");
    let export = pattern(r"pub use (?:crate::)?(\w+)::([^;]*);");
    let path = pattern(r"crate::(\w+|\{[^;]*)");
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    let modules = pattern(r"(?m)^(?:pub )?mod (\w+);");
    let mut homes = BTreeMap::from_iter(
        modules.captures_iter(&root).map(|it| it.extract()).map(|(_, [module])| (module, module)),
    );
    let mut uses =
        BTreeMap::from_iter(homes.keys().map(|&module| (module.to_owned(), BTreeSet::new())));
    for (_, [module, items]) in export.captures_iter(&root).map(|found| found.extract()) {
        for item in word.find_iter(items).filter(|_| uses.contains_key(module)) {
            homes.entry(item.as_str()).or_insert(module);
        }
    }
    for file in walkdir::WalkDir::new(source).into_iter().map(|entry| entry.unwrap().into_path()) {
        let top = file.strip_prefix(source).unwrap().iter().next().unwrap_or_default();
        let module = top.to_str().unwrap().trim_end_matches(".rs");
        let Some(used) = uses.get_mut(module).filter(|_| file.is_file()) else {
            continue;
        };
        let text = fs::read_to_string(&file).unwrap();
        let code = comment.replace_all(text.split("#[cfg(test)]").next().unwrap(), "");
        let names = path.find_iter(&code).flat_map(|path| word.find_iter(path.as_str()));
        used.extend(
            names
                .filter_map(|name| homes.get(name.as_str()))
                .filter(|&&home| home != module)
                .map(|&home| home.into()),
        );
    }
    uses
}

#[test]
fn the_modules_of_each_crate_have_no_cycle() {
    for folder in ["core", "content-build", "content-build/cli", "runtime", "runtime/c"] {
        let mut left =
            uses(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder).join("src"));
        assert!(left.values().any(|used| !used.is_empty()), "{folder}");
        while let Some(lowest) =
            left.iter().find(|(_, used)| used.is_empty()).map(|(module, _)| module.clone())
        {
            left.remove(&lowest);
            left.values_mut().for_each(|used| _ = used.remove(&lowest));
        }
        assert!(left.is_empty(), "in {folder}, these use a cycle or are in one: {left:#?}");
    }
}
