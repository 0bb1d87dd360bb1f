//! The small games, content and helpers that the tests and the fuzzer share.

pub mod allocator;
pub mod bustle;
pub mod colony;
pub mod commander;
pub mod forge;
pub mod fuzz;
pub mod garage;
pub mod page;
pub mod rooms;
pub mod scribble;
pub mod storm;
pub mod tables;
pub mod things;
pub mod town;
pub mod voyage;
pub mod workbook;
pub mod workshop;

use std::fs;
use std::path::{Path, PathBuf};

use precast::{Game, Pack, Revision};
use precast_build::{Compiled, Compiler, Report};
use serde_json::{Value, json};

/// Runs the program of each guide.
#[cfg(doctest)]
#[doc = include_str!("../../docs/guides/3d.md")]
#[doc = include_str!("../../docs/guides/changing-map.md")]
#[doc = include_str!("../../docs/guides/from-bevy-or-hecs.md")]
#[doc = include_str!("../../docs/guides/game-state.md")]
#[doc = include_str!("../../docs/guides/mods.md")]
#[doc = include_str!("../../docs/guides/multiplayer.md")]
#[doc = include_str!("../../docs/guides/rooms-and-prefabs.md")]
#[doc = include_str!("../../docs/guides/shipping-an-update.md")]
#[doc = include_str!("../../docs/guides/sizing-pools.md")]
#[doc = include_str!("../../docs/guides/spreadsheets-and-tiled.md")]
#[doc = include_str!("../../docs/guides/testing-a-system.md")]
struct Guides;

/// The content of [`workshop::game`].
pub const WORKSHOP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/workshop");
/// The content of the arena game.
pub const ARENA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../content/arena");
/// A layer for arena, with a level in each editor's format.
pub const ARENA_MOD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../content/arena-mod");
/// The content of the maze game.
pub const MAZE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../content/maze");
/// The content of the letters game.
pub const LETTERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../content/letters");
/// The content of the siege game.
pub const SIEGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../content/siege");
/// A layer for siege, with a new unit and tougher raiders.
pub const SIEGE_MOD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../content/siege-mod");
/// The content of the swarm game.
pub const SWARM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../content/swarm");

/// The input at each tick of a playthrough of letters. Level 2 begins at about tick 250.
pub fn letters_input(tick: u64) -> precast::Input {
    let input = precast::Input::default().button(letters::JUMP, [110, 130, 312].contains(&tick));
    input.axis(letters::WALK, f32::from(!(300..310).contains(&tick)))
}

/// The JSON of a level file with these entities, and with no collision boxes.
pub fn level(id: &str, entities: Value) -> Value {
    let settings = json!({ "bounds": { "min": [-9, -9], "max": [9, 9] }, "camera": { "center": [0, 0], "vertical_extent": 18 } });
    json!({ "version": 1, "id": id, "seed": 1, "settings": settings, "collision": [], "entities": entities })
}

/// A content root in a temporary folder.
pub struct Content {
    folder: tempfile::TempDir,
    game: Option<Game>,
    base: Option<Revision>,
}

impl Content {
    /// A copy of a content root, compiled with a game's types or else from its `schema.json`.
    pub fn copy_of(source: &str, game: Option<Game>) -> Self {
        let content = Self { game, ..Self::empty() };
        for entry in walkdir::WalkDir::new(source)
            .into_iter()
            .map(Result::unwrap)
            .filter(|entry| entry.file_type().is_file())
        {
            content
                .write(entry.path().strip_prefix(source).unwrap(), fs::read(entry.path()).unwrap());
        }
        content
    }

    /// A copy of the workshop's content.
    pub fn workshop() -> Self {
        Self::copy_of(WORKSHOP, Some(workshop::game()))
    }

    /// A copy of arena's content.
    pub fn arena() -> Self {
        Self::copy_of(ARENA, Some(arena::game()))
    }

    /// A copy of siege's content.
    pub fn siege() -> Self {
        Self::copy_of(SIEGE, Some(siege::game()))
    }

    /// Content with a `schema.json` and no Rust types, whose start level `main` has these entities.
    pub fn written(schema: &str, entities: Value) -> Self {
        let content = Self::empty();
        let project = json!({ "version": 1, "id": "test", "schema": "schema.json", "start": "main", "levels": ["levels/*.json"] });
        content.write("precast.json", project.to_string()).write("schema.json", schema);
        content.write("levels/main.json", level("main", entities).to_string());
        content
    }

    /// Content for a game, whose start level `main` has these entities.
    pub fn of(game: &Game, entities: Value) -> Self {
        Self {
            game: Some(game.clone()),
            ..Self::written(&precast_build::schema_json(&game.model().unwrap()), entities)
        }
    }

    /// A folder with nothing in it.
    pub fn empty() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), game: None, base: None }
    }

    /// A layer for `base`, with these records for its table `item`.
    pub fn layer(id: &str, base: &Revision, items: Value) -> Self {
        let content = Self::empty().over(base);
        let project = json!({ "version": 1, "id": id, "extends": base.id(), "definitions": { "item": ["items.json"] } });
        content.write("precast.json", project.to_string()).write("items.json", items.to_string());
        content
    }

    /// Makes this content a layer that is compiled against `base`.
    pub fn over(self, base: &Revision) -> Self {
        Self { base: Some(base.clone()), ..self }
    }

    /// Writes the project and the schema that `init` gives for these files.
    #[track_caller]
    pub fn init(&self, files: &[&str]) -> &Self {
        let files = Vec::from_iter(files.iter().map(PathBuf::from));
        let (report, rewrites) = self.compiler().init(&files).unwrap();
        assert!(report.ok, "{}", report.render(false));
        rewrites.iter().for_each(|rewrite| _ = self.write(&rewrite.name, &rewrite.text));
        self
    }

    /// Compiles the content and opens it, fully verified. A layer is mounted on its base.
    #[track_caller]
    pub fn revision(&self) -> Revision {
        let pack = self.pack();
        let game = self
            .game
            .clone()
            .unwrap_or_else(|| Game::untyped(pack.archive().model().unwrap().into()));
        let revision = match &self.base {
            Some(base) => base.mount([pack]).unwrap(),
            None => Revision::new(&game, pack).unwrap(),
        };
        revision.verify_all().unwrap();
        revision
    }

    /// The content root.
    pub fn root(&self) -> PathBuf {
        self.folder.path().join("content")
    }

    /// A path beside the content root.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A file's text.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root().join(name)).unwrap()
    }

    /// Writes a file.
    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.root().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    /// Replaces the first `old` in a file.
    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(old), "{name} has no {old}");
        self.write(name, text.replacen(old, new, 1))
    }

    /// A compiler for this root, which knows the game's types and the base pack if there are any.
    pub fn compiler(&self) -> Compiler {
        let compiler = self.base.iter().cloned().fold(Compiler::new(self.root()), Compiler::base);
        match &self.game {
            Some(game) => compiler.game(game.model().unwrap(), "renew"),
            None => compiler,
        }
    }

    /// Compiles the content, and returns the compiler's report.
    pub fn report(&self) -> Report {
        self.compiler().compile().unwrap().report
    }

    /// Compiles the content, and returns each diagnostic as `code path`.
    pub fn faults(&self) -> Vec<String> {
        self.report()
            .diagnostics
            .iter()
            .map(|found| {
                format!("{} {}", found.code.name(), found.location.path).trim_end().to_owned()
            })
            .collect()
    }

    /// Compiles content that must have no errors, and returns the pack's bytes.
    #[track_caller]
    pub fn bytes(&self) -> Vec<u8> {
        let Compiled { report, pack, .. } = self.compiler().compile().unwrap();
        assert!(report.ok, "{}", report.render(false));
        pack.unwrap()
    }

    /// Compiles content that must have no errors, and opens the pack.
    #[track_caller]
    pub fn pack(&self) -> Pack {
        Pack::from_bytes(self.bytes()).unwrap()
    }

    /// Rewrites the files in canonical form, and returns the names of those that changed.
    #[track_caller]
    pub fn format(&self) -> Vec<String> {
        let (report, rewrites) = self.compiler().format().unwrap();
        assert!(report.ok, "{}", report.render(false));
        rewrites
            .into_iter()
            .inspect(|rewrite| fs::write(&rewrite.path, &rewrite.text).unwrap())
            .map(|rewrite| rewrite.name)
            .collect()
    }
}

/// What `dump` prints for a catalog.
pub fn dump(catalog: &precast::Catalog) -> Value {
    let mut text = Vec::new();
    precast_build::dump(catalog, &mut text).unwrap();
    serde_json::from_slice(&text).unwrap()
}
