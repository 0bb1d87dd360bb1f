//! Precast's side of each benchmark, written as a game would write it.

pub mod armies;
pub mod bodies;
pub mod boxes;
pub mod crowds;
pub mod fragments;
pub mod measure;
pub mod units;

use std::fs;
use std::path::Path;

use precast::{Engine, Game, Limits, Pack};
use precast_build::{Compiler, schema_json};
// The C++ that build.rs compiles calls it, so it must come later in the link.
#[cfg(feature = "peers")]
use precast_c as _;

/// The swarm game's content.
pub const SWARM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../content/swarm");

/// The members of a level between its `id` and its `entities`.
const LEVEL_HEADER: &str = r#""seed": 1,
  "settings": { "bounds": { "min": [-1000, -1000], "max": [1000, 1000] }, "camera": { "center": [0, 0], "vertical_extent": 100 } },
  "collision": []"#;

/// Writes a content root whose start level is `main`, in `main.json`, with these entities.
pub fn write_content(root: &Path, game: &Game, entities: &str, breeds: Option<&str>) {
    let definitions = if breeds.is_some() { r#""breed": ["breeds.json"]"# } else { "" };
    let project = format!(
        r#"{{ "version": 1, "id": "bench", "schema": "schema.json", "start": "main", "levels": ["main.json"], "definitions": {{ {definitions} }} }}"#
    );
    let level = format!(
        "{{\n  \"version\": 1,\n  \"id\": \"main\",\n  {LEVEL_HEADER},\n  \"entities\": [\n{entities}\n  ]\n}}\n"
    );
    let schema = schema_json(&game.model().unwrap());
    for (name, text) in [
        ("precast.json", &*project),
        ("schema.json", &schema),
        ("main.json", &level),
        ("breeds.json", breeds.unwrap_or("[]")),
    ] {
        fs::write(root.join(name), text).unwrap();
    }
}

/// Compiles a content root that has no faults.
pub fn compile(root: &Path, game: &Game) -> Vec<u8> {
    let compiled = Compiler::new(root).game(game.model().unwrap(), "").compile().unwrap();
    compiled.pack.unwrap_or_else(|| panic!("{}", compiled.report.render(false)))
}

/// An engine on a level with nothing in it.
pub fn empty_engine(game: &Game, limits: Limits) -> Engine {
    Engine::empty(game, limits).unwrap()
}

/// Maps a pack that the benchmark wrote.
#[allow(unsafe_code)]
pub fn map(path: &Path) -> Pack {
    // SAFETY: the file is in the benchmark's own temporary folder, and is not written again.
    unsafe { Pack::map(path) }.unwrap()
}
