//! Reads a crate's source, and finds which of its files import from which.
//!
//! It follows paths in the text, so it does not see a call to a method that another file's `impl` block adds.

use std::collections::BTreeMap;
use std::fs;
use std::iter::successors;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The names that lead from a crate's root to a module or an item. The root's own path is empty.
pub type ModulePath = Vec<String>;

/// One use of an item, by a `use` line or by a path in the code.
pub struct Import {
    /// The module whose file has the path.
    pub user: ModulePath,
    /// The module that the path takes the item from.
    pub named: ModulePath,
    /// The module that defines the item. It differs from `named` if that re-exports the item.
    pub owner: ModulePath,
    pub item: String,
}

/// A path as it is written in a file.
#[derive(Default, Clone)]
struct Written {
    names: Vec<String>,
    /// The name that a `use` line gives to the item, or `None` for a path in the code.
    binds: Option<String>,
    is_export: bool,
}

/// Every import within the crate that has this source folder. Re-exports and unit tests do not count as imports.
pub fn imports(source: &Path) -> Vec<Import> {
    let files = read_modules(source);
    // Splits a path from the root into the longest part that is a module, and the name after it.
    let split = |path: &[String]| {
        let len = (0..=path.len()).rfind(|&len| files.contains_key(&path[..len])).unwrap();
        (path[..len].to_vec(), path.get(len).cloned().unwrap_or_default())
    };
    // Finds the module and the item that a path means in a module. A path into another crate gives `None`.
    let resolve = |module: &[String], written: &Written| {
        let mut path = module.to_vec();
        for (at, name) in written.names.iter().enumerate() {
            match name.as_str() {
                "crate" => path.clear(),
                "super" => _ = path.pop(),
                "self" => {}
                _ => path.push(name.clone()),
            }
            if at == 0 && !files.contains_key(&path) {
                return None;
            }
        }
        Some(split(&path))
    };
    let follow = |(module, item): &(ModulePath, String)| {
        let line = files[module].iter().find(|written| written.binds.as_ref() == Some(item))?;
        resolve(module, line).filter(|next| next.0 != *module)
    };
    let mut imports = Vec::new();
    for (user, paths) in &files {
        for found in paths.iter().filter(|it| !it.is_export).filter_map(|it| resolve(user, it)) {
            let (owner, _) = successors(Some(found.clone()), follow).last().unwrap();
            let (named, item) = found;
            imports.push(Import { user: user.clone(), named, owner, item });
        }
    }
    imports
}

/// The paths that are written in each module's file.
fn read_modules(source: &Path) -> BTreeMap<ModulePath, Vec<Written>> {
    let mut modules = BTreeMap::new();
    for entry in walkdir::WalkDir::new(source) {
        let file = entry.unwrap().into_path();
        let name = file.strip_prefix(source).unwrap().with_extension("");
        // A program's `main.rs` is the root of a crate of its own.
        if file.extension() != Some("rs".as_ref()) || name == Path::new("main") {
            continue;
        }
        let mut module = Vec::from_iter(name.iter().map(|part| part.to_str().unwrap().to_owned()));
        module.pop_if(|last| last == "mod" || last == "lib");
        let mut paths = Vec::new();
        find_paths(fs::read_to_string(&file).unwrap().parse().unwrap(), &mut paths);
        modules.insert(module, paths);
    }
    modules
}

fn find_paths(code: TokenStream, paths: &mut Vec<Written>) {
    let tokens = Vec::from_iter(code);
    let is = |at: usize, word: &str| tokens.get(at).is_some_and(|token| is_word(token, word));
    let mut at = 0;
    while let Some(token) = tokens.get(at) {
        let start = at;
        at += 1;
        match token {
            TokenTree::Group(group) => find_paths(group.stream(), paths),
            _ if is(start, "mod") && is(at, "tests") => at += 2,
            // A macro's `$crate` is for other crates, which have only the root to go through.
            _ if is(start, "$") => at += 1,
            _ if is(start, "use") && !is(at, "<") => {
                // `pub(crate)` is two tokens.
                let is_export = (start.saturating_sub(2)..start).any(|at| is(at, "pub"));
                at = (at..tokens.len()).find(|&at| is(at, ";")).unwrap();
                let line = Written { is_export, ..Written::default() };
                flatten(&tokens[start + 1..at], line, paths);
            }
            TokenTree::Ident(first) => {
                let mut names = vec![first.to_string()];
                while is(at, ":")
                    && is(at + 1, ":")
                    && let Some(TokenTree::Ident(name)) = tokens.get(at + 2)
                {
                    names.push(name.to_string());
                    at += 3;
                }
                paths.extend((names.len() > 1).then_some(Written { names, ..Written::default() }));
            }
            _ => {}
        }
    }
}

/// Adds each path of a `use` line. `a::{b, c as d}` gives `a::b`, which binds `b`, and `a::c`, which binds `d`.
fn flatten(tree: &[TokenTree], mut path: Written, paths: &mut Vec<Written>) {
    let mut is_alias = false;
    for token in tree {
        match token {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                let inner = Vec::from_iter(group.stream());
                for branch in inner.split(|it| is_word(it, ",")).filter(|it| !it.is_empty()) {
                    flatten(branch, path.clone(), paths);
                }
                return;
            }
            TokenTree::Ident(name) if name == "as" => is_alias = true,
            TokenTree::Ident(name) if name != "self" => {
                path.binds = Some(name.to_string());
                path.names.extend((!is_alias).then(|| name.to_string()));
            }
            _ => {}
        }
    }
    paths.push(path);
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    match token {
        TokenTree::Ident(name) => name == word,
        TokenTree::Punct(sign) => word.starts_with(sign.as_char()),
        TokenTree::Group(_) | TokenTree::Literal(_) => false,
    }
}
