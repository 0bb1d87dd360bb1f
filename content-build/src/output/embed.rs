//! Compiling from a build script.

use std::path::{Path, PathBuf};
use std::{env, process};

use super::replace::replace_file;
use crate::compile::Compiler;

/// For a `build.rs`: compiles the content at `root` to `OUT_DIR/<name>`, and has Cargo do so again
/// when it changes. It works from `schema.json`; the game's own rules run when the pack is loaded.
///
/// ```no_run
/// // build.rs
/// precast_build::embed("content", "game.pack");
/// ```
///
/// The game then opens it with `precast::include_pack!(concat!(env!("OUT_DIR"), "/game.pack"))`.
/// If the content has errors, this prints them and ends the build.
pub fn embed(root: impl AsRef<Path>, name: &str) {
    if let Err(why) = try_embed(root.as_ref(), name) {
        eprintln!("{why}");
        process::exit(1);
    }
}

fn try_embed(root: &Path, name: &str) -> Result<(), Box<dyn std::error::Error>> {
    let out = PathBuf::from(
        env::var_os("OUT_DIR").ok_or("`embed` is for build scripts, and OUT_DIR is not set")?,
    );
    let compiled = Compiler::new(root).compile()?;
    // Cargo watches a folder's whole tree, so watching a folder that holds the build's own output
    // would rebuild every time.
    let out_of_tree =
        |input: &&PathBuf| !out.canonicalize().is_ok_and(|out| out.starts_with(input));
    for input in compiled.inputs.iter().filter(out_of_tree) {
        // A line break in a name would start another instruction to Cargo, so the nearest folder
        // above it with none is watched instead.
        let mut names = dunce::simplified(input).ancestors().map(Path::to_string_lossy);
        let name = names.find(|name| !name.contains(char::is_control)).unwrap_or_default();
        println!("cargo::rerun-if-changed={name}");
    }
    let text = compiled.report.render(false);
    let pack = compiled.pack.ok_or_else(|| text.clone())?;
    text.lines().for_each(|line| println!("cargo::warning={line}"));
    replace_file(&out.join(name), &pack)?;
    Ok(())
}
