//! What each verb prints and writes, and its exit status.

use std::fs;

use precast_tests::Content;
use serde_json::json;

use crate::support::{run, run_ok};

#[test]
fn a_pack_is_built_inspected_dumped_and_run_by_either_binary() {
    let content = Content::workshop();
    assert_eq!(
        run_ok(&content, "tool build content -o out/game.pack --format json").json()["ok"],
        true
    );
    for binary in ["tool", ""] {
        let json = |line: &str| run_ok(&content, &format!("{binary} {line} --format json")).json();
        let inspected = json("inspect out/game.pack");
        let ran = json("run out/game.pack --level yard --ticks 3 --threads 2");
        assert_eq!(
            (&inspected["levels"][0]["links"], &inspected["definitions"]),
            (&json!(2), &json!({ "item": 3, "shelf": 3 }))
        );
        assert_eq!(json("dump out/game.pack")["definitions"]["item"]["cog"]["weight"], 0.1);
        assert_eq!(
            json!([ran["level"], ran["ticks"], ran["entities"], ran["faulted"]]),
            json!(["yard", 3, 1, false])
        );
        assert_eq!(json("run content --level yard --ticks 3")["hash"], ran["hash"]);
    }
    assert_eq!(run_ok(&content, "--format json --ticks 2").json()["level"], "floor");
}

#[test]
fn wrong_usage_and_io_failures_exit_with_2_and_refusals_with_1() {
    let content = Content::workshop();
    let cases = [
        ("chek content", 2, "check"),
        ("tool", 2, "Usage"),
        ("tool schema content", 2, "the game's own binary"),
        ("check nowhere", 2, "nowhere"),
        ("check content/levels", 2, "no precast.json"),
        ("check --limit entitys=1", 2, "did you mean `entities`"),
        ("inspect nothing.pack", 2, "nothing.pack"),
        ("build content -o content/items.json", 2, "part of the content"),
        ("build content -o content/levels", 2, "not a file"),
        ("run content --input moves --save ./moves", 2, "--input and --save both name"),
        ("run content --input moves --record moves", 2, "--input and --record both name"),
        ("run content --load old --record old", 2, "--load and --record both name"),
        ("run content --save out --record out", 2, "--save and --record both name"),
        ("inspect content/items.json", 1, "not a Precast pack"),
        ("run content --level yrad", 1, "did you mean `yard`"),
    ];
    for (line, status, words) in cases {
        let ran = run(&content, line);
        assert!(
            ran.status == status && ran.stderr.contains(words),
            "{line}: {} {}",
            ran.status,
            ran.stderr
        );
    }
}

#[test]
#[cfg(unix)]
fn an_unchanged_or_failed_build_leaves_the_pack_untouched() {
    use std::os::unix::fs::MetadataExt;
    let content = Content::workshop();
    run_ok(&content, "build content -o game.pack");
    let identity = || {
        content
            .outside("game.pack")
            .metadata()
            .map(|file| (file.ino(), file.modified().unwrap()))
            .unwrap()
    };
    let before = identity();
    assert!(run_ok(&content, "build content -o game.pack").stdout.contains("unchanged"));

    // With a limit on file sizes, the write itself fails midway.
    content.edit("items.json", "40.5", "41");
    let cut_short =
        super::run_limited(&content, "trap '' XFSZ && ulimit -f 2", "build content -o game.pack");
    assert_eq!(cut_short.status.code(), Some(2));
    assert_eq!(
        run(content.edit("items.json", "41", "410"), "build content -o game.pack").status,
        1
    );
    assert_eq!((identity(), fs::read_dir(content.outside("")).unwrap().count()), (before, 2));
}

#[test]
fn schema_renews_a_stale_or_missing_file_and_fmt_leaves_faulty_content_alone() {
    let content = Content::workshop();
    let fresh = content.read("schema.json");
    let checked = run(content.edit("schema.json", "How heavy it is.", "Mass."), "check content");
    assert!(
        checked.status == 0
            && checked.stderr.contains("renew it with `cargo run -p workshop -- schema content`"),
        "{}",
        checked.stderr
    );
    fs::remove_file(content.root().join("schema.json")).unwrap();
    assert_eq!(
        [run(&content, "check content").status, run(&content, "schema content").status],
        [1, 0]
    );
    assert_eq!(content.read("schema.json"), fresh);

    assert_eq!(
        run_ok(&content, "json-schema content -o editor --format json").json()["written"]
            .as_array()
            .unwrap()
            .len(),
        5
    );
    let faulty = content.edit("items.json", "40.5", "4000.0").read("items.json");
    assert_eq!((run(&content, "fmt content").status, content.read("items.json")), (1, faulty));
}

#[test]
fn the_plain_command_says_when_it_has_skipped_a_games_rules() {
    let content = Content::workshop();
    let skips = |line: &str| {
        let said = run_ok(&content, line).stdout;
        let skipped =
            run_ok(&content, &format!("{line} --format json")).json()["rules_skipped"] == true;
        assert_eq!(said.contains("rules were not run"), skipped, "{line}: {said}");
        assert!(!said.is_empty() && (!skipped || !said.contains("no errors")), "{line}: {said}");
        skipped
    };
    let layer = Content::layer("more", &content.revision(), json!([]));
    let check_layer = format!("check {} --base game.pack", layer.root().display());
    for line in ["check content", "build content -o game.pack", &check_layer] {
        assert!(!skips(line) && skips(&format!("tool {line}")), "{line}");
    }

    // The `rules` key does not affect the pack's content hash.
    let hash = content.pack().content_hash();
    content.edit("schema.json", r#""rules": true"#, r#""rules": false"#);
    assert!(!skips("tool check content"));
    assert_eq!(
        Content::copy_of(content.root().to_str().unwrap(), None).pack().content_hash(),
        hash
    );
    assert_eq!(content.faults(), ["stale-schema"]);
}
