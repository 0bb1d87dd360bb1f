//! Fuzz targets for the files that people write. An input's first byte picks a file, and the rest replaces its text.

use std::sync::LazyLock;

use precast::Revision;
use precast::prelude::*;

use super::Target;
use super::exercise::{exercise, untyped};
use crate::garage::{garage, heirs, workshop_with_bolt};
use crate::{ARENA, ARENA_MOD, Content, LETTERS, WORKSHOP, rooms};

pub const CONTENT: Target = Target {
    name: "content",
    run: |input| run(&CONTENT_FILES, input),
    seeds: || seeds(&CONTENT_FILES),
};
pub const SCHEMA: Target = Target {
    name: "schema",
    run: |input| run(&SCHEMA_FILES, input),
    seeds: || seeds(&SCHEMA_FILES),
};
pub const EDITOR: Target = Target {
    name: "editor",
    run: |input| run(&EDITOR_FILES, input),
    seeds: || seeds(&EDITOR_FILES),
};

/// The file that the fuzzer replaces, in a content root that is otherwise valid.
struct Sample {
    content: Content,
    name: &'static str,
    original: String,
}

fn samples<const N: usize>(content: impl Fn() -> Content, names: [&'static str; N]) -> Vec<Sample> {
    let sample = |name| {
        let content = content();
        Sample { original: content.read(name), content, name }
    };
    names.map(sample).into()
}

fn bestiary() -> Content {
    let content = Content::empty();
    let rows = "wolf,3,1.5,no,fang|pelt,\"[1, \"\"a\"\"]\"\nbat,1,,yes,wing,\"[2, \"\"b\"\"]\"";
    content.write("unit.csv", format!("id,stats.hp,stats.speed,flies,drops,aura\n{rows}"));
    content.init(&["unit.csv"]);
    content
}

static CONTENT_FILES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let base = workshop_with_bolt().revision();
    let roots = [
        samples(
            Content::workshop,
            ["precast.json", "levels/floor.json", "items.json", "store.json", "assets.json"],
        ),
        samples(|| rooms::content(&rooms::game()), ["levels/main.json"]),
        samples(|| garage(&base), ["items.json", "precast.json"]),
        samples(Content::arena, ["levels/second-room.json"]),
        samples(
            || Content::copy_of(LETTERS, Some(letters::game())),
            ["levels/2.json", "maps/2.txt"],
        ),
        samples(bestiary, ["unit.csv"]),
        samples(|| heirs(&base), ["items.json", "floor.json"]),
    ];
    roots.into_iter().flatten().collect()
});

static SCHEMA_FILES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    [WORKSHOP, ARENA]
        .into_iter()
        .flat_map(|root| samples(|| Content::copy_of(root, None), ["schema.json"]))
        .collect()
});

static EDITOR_FILES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let base = Content::arena().revision();
    let names = [
        "levels/cellar.ldtk",
        "levels/crypt.tmx",
        "levels/vault.tmj",
        "levels/stone.tsx",
        "levels/wraith.tx",
    ];
    samples(|| Content::copy_of(ARENA_MOD, Some(arena::game())).over(&base), names)
});

fn seeds(samples: &[Sample]) -> Vec<Vec<u8>> {
    (0..)
        .zip(samples)
        .map(|(which, sample)| [&[which], sample.original.as_bytes()].concat())
        .collect()
}

fn run(samples: &[Sample], input: &[u8]) -> bool {
    let Some((&which, text)) = input.split_first() else { return false };
    let Sample { content, name, .. } = &samples[usize::from(which) % samples.len()];
    let compiler = content.write(name, text).compiler();
    if [".ldtk", ".tmx", ".tmj"].iter().any(|ending| name.ends_with(ending)) {
        let _ = compiler.init(&[name.into()]);
    }
    let Some(bytes) = compile_and_use(content) else { return false };
    let (_, rewrites) = compiler.format().expect("sound content formats");
    if let Some(rewrite) = rewrites.iter().find(|rewrite| rewrite.name == *name) {
        assert!(
            content.write(name, &rewrite.text).bytes() == bytes,
            "formatting changes no meaning"
        );
    }
    true
}

/// Gives the pack, if the content is accepted.
pub fn compile_and_use(content: &Content) -> Option<Vec<u8>> {
    let compiled = content.compiler().compile().expect("the root is there");
    let shown = compiled.report.render(false);
    assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "a diagnostic is only text");
    assert_eq!(compiled.pack.is_some(), compiled.report.ok, "a refusal has a cause");
    let bytes = compiled.pack?;

    let pack = Pack::from_bytes(bytes.clone()).expect("a compiled pack opens");
    let game = content.game.clone().or_else(|| untyped(&pack)).expect("a compiled schema is sound");
    let revision = match &content.base {
        Some(base) => base.mount([pack]),
        None => Revision::new(&game, pack),
    };
    let revision = revision.expect("a compiled pack mounts");
    revision.verify_all().expect("a compiled pack verifies");
    exercise(&game, &revision);
    precast_build::c_header(revision.model());
    precast_build::json_schemas(revision.model());
    Some(bytes)
}
