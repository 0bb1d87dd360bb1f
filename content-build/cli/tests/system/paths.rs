//! Paths mean the same on every system, and are shown as that system writes them.

use std::fs;
use std::path::MAIN_SEPARATOR_STR;

use precast_build::Compiler;
use serde_json::Value;

use crate::support::{Folder, WORKSHOP};

/// The code and the help of the first fault of the workshop, after one edit.
fn first_fault(file: &str, old: &str, new: &str) -> Option<(&'static str, String)> {
    let folder = Folder::with(WORKSHOP);
    folder.edit(&format!("content/{file}"), old, new);
    let report = Compiler::new(folder.path("content")).compile().unwrap().report;
    report.diagnostics.into_iter().next().map(|it| (it.code.name(), it.help))
}

fn code_of_asset_at(path: &str) -> Option<&'static str> {
    let written = Value::from(path).to_string();
    first_fault("assets.json", r#""art/cog.bin""#, &written).map(|(code, _)| code)
}

#[test]
fn no_drive_share_or_device_leads_out_of_the_root() {
    assert_eq!(code_of_asset_at(r".\art\..\art\cog.bin"), None);
    for path in [
        r"C:\cog.bin",
        "C:cog.bin",
        "./C:/cog.bin",
        r"art\..\C:cog.bin",
        r"\cog.bin",
        r"..\cog.bin",
        r"\\?\C:\cog.bin",
        r"\\.\C:\cog.bin",
    ] {
        assert_eq!(code_of_asset_at(path), Some("path-escapes"), "{path}");
    }
}

#[test]
fn a_file_is_found_only_by_the_name_that_it_has() {
    for path in ["art/COG.bin", "art/cog.bin.", "art /cog.bin", "art/cog.bin::$DATA", "art/nul"] {
        assert_eq!(code_of_asset_at(path), Some("missing-asset"), "{path}");
    }
    let help = "did you mean `art/cog.bin`? Case matters on every system";
    let fault = first_fault("assets.json", "art/cog.bin", "Art/Cog.bin");
    assert_eq!(fault, Some(("missing-asset", help.into())));
    for (old, new) in [
        ("items.json", "Items.json"),
        (r#""levels/*.json""#, r#""levels/*.json", "Levels/*.json""#),
        (r#""start""#, r#""level_root": "Levels", "start""#),
    ] {
        let code = first_fault("precast.json", old, new).map(|(code, _)| code);
        assert_eq!(code, Some("missing-file"), "{new}");
    }
}

#[test]
fn a_watched_run_notices_that_a_files_case_is_corrected() {
    let folder = Folder::with(WORKSHOP);
    let run = folder.start("run content --level yard --watch");
    run.says("the content has no errors");
    folder.edit("content/precast.json", "items.json", "Items.json");
    run.says("play goes on");
    // Wine takes a rename that changes only case for none.
    fs::rename(folder.path("content/items.json"), folder.path("items.json")).unwrap();
    fs::rename(folder.path("items.json"), folder.path("content/Items.json")).unwrap();
    run.says("the content has no errors");
}

#[test]
fn a_report_has_slashes_in_json_and_the_systems_own_paths_in_text() {
    let folder = Folder::with(WORKSHOP);
    let native = |path: &str| path.replace('/', MAIN_SEPARATOR_STR);
    folder.edit("content/levels/yard.json", r#""seed": 6"#, r#""seed":6"#);
    assert_eq!(folder.run("fmt content")["written"][0], native("content/levels/yard.json"));

    fs::write(folder.path("ids.json"), "{").unwrap();
    let report = folder.ends(1, "migrate content --manifest ids.json");
    let manifest = dunce::canonicalize(folder.path("ids.json")).unwrap();
    assert_eq!(report["diagnostics"][0]["file"], manifest.to_str().unwrap());

    folder.edit("content/levels/yard.json", r#""weight": 7"#, r#""weight": 700"#);
    assert_eq!(folder.ends(1, "check content")["diagnostics"][0]["file"], "levels/yard.json");
    let text = String::from_utf8(folder.command("check content").output().unwrap().stderr).unwrap();
    assert!(text.contains(&native("--> content/levels/yard.json:")), "{text}");
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let folder = Folder::with(WORKSHOP);
    let items = folder.read("content/items.json");
    let recased = |name: &str| if cfg!(windows) { name.to_uppercase() } else { name.into() };
    let refused = folder.ends(2, &format!("build content -o {}", recased("content/items.json")));
    assert!(refused["error"].as_str().unwrap().contains("part of the content"), "{refused}");
    let refused = folder.ends(2, &format!("run content --save out --record {}", recased("out")));
    assert!(refused["error"].as_str().unwrap().contains("both name"), "{refused}");
    assert!(folder.read("content/items.json") == items && folder.list("") == ["content"]);
}

#[test]
fn a_new_game_has_a_name_and_paths_that_cargo_can_use_on_windows() {
    let folder = Folder::with(WORKSHOP);
    // The folder's name is allowed, and would give the game a device's.
    assert_eq!(folder.run("new (aux)")["name"], "game-aux");
    let manifest = String::from_utf8(folder.read("(aux)/Cargo.toml")).unwrap();
    let line = manifest.lines().find(|line| line.starts_with("precast = ")).unwrap();
    let mut strings =
        serde_json::Deserializer::from_str(line.split_once("path = ").unwrap().1).into_iter();
    let path: String = strings.next().unwrap().unwrap();
    assert!(
        !path.starts_with(r"\\?\") && fs::exists(format!("{path}/Cargo.toml")).unwrap(),
        "{path}"
    );
    assert_eq!(folder.run("run (aux) --ticks 1")["entities"], 3);
}

#[test]
fn each_tables_json_schema_has_a_file_of_its_own() {
    let folder = Folder::with(WORKSHOP);
    let table = |id| serde_json::json!({ "id": id, "key": "id", "properties": [{ "id": "id", "type": "string" }] });
    let tables = ["Unit", "unit", "mod:Gun"].map(table);
    let schema = serde_json::json!({ "version": 1, "id": "a", "definitions": tables });
    let project = r#"{ "version": 1, "id": "a", "schema": "schema.json" }"#;
    fs::write(folder.path("content/schema.json"), schema.to_string()).unwrap();
    fs::write(folder.path("content/precast.json"), project).unwrap();
    folder.run("json-schema content -o schemas");
    let names = folder.list("schemas");
    let stems =
        names.iter().filter_map(|it| it.strip_prefix("table.")?.strip_suffix(".schema.json"));
    assert_eq!(Vec::from_iter(stems), ["%55nit", "mod%3AGun", "unit"]);
}
