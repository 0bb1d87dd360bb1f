//! What a program that calls the compiler can ask of it, beyond compiling a folder.

use std::sync::mpsc;

use precast::{Game, Pack, Revision};
use precast_build::Limit;
use precast_tests::{Content, dump};
use serde_json::json;

#[test]
fn progress_counts_each_step_once_and_ends_at_the_total() {
    let content = Content::workshop();
    let (sender, reports) = mpsc::channel();
    let compiler =
        content.compiler().on_progress(move |done, all| sender.send((done, all)).unwrap());
    assert!(compiler.compile().unwrap().report.ok);
    let mut reports = Vec::from_iter(reports.try_iter());
    reports.sort();
    assert!(reports.len() > 1 && reports.iter().map(|report| report.0).eq(1..=reports.len()));
    assert!(reports.iter().all(|(done, all)| done <= all), "{reports:?}");
    assert_eq!(reports.last(), Some(&(reports.len(), reports.len())));
}

#[test]
fn a_given_file_outside_the_root_becomes_a_checked_record() {
    let moves = json!({ "id": "moves", "type": "list", "items": { "type": "integer" } });
    let properties = json!([{ "id": "id", "type": "string" }, moves]);
    let table = json!({ "id": "plan", "key": "id", "properties": properties });
    let schema = json!({ "version": 1, "id": "test", "definitions": [table] });
    let content = Content::written(&schema.to_string(), json!([]));
    let compile = |text: &str| {
        std::fs::write(content.outside("mine.json"), text).unwrap();
        content.compiler().given("plan", content.outside("mine.json")).compile().unwrap()
    };
    let pack = Pack::from_bytes(compile("[3, 1]").pack.unwrap()).unwrap();
    let game = Game::untyped(pack.archive().model().unwrap().into());
    let plans = &dump(&Revision::new(&game, pack).unwrap())["definitions"]["plan"];
    assert_eq!(*plans, json!({ "given": { "id": "given", "moves": [3, 1] } }));
    let location = &compile("[3, true]").report.diagnostics[0].location;
    assert!(location.file.ends_with("mine.json") && location.path == "[1]", "{location:?}");
}

#[test]
fn the_schema_is_offered_for_renewal_only_when_it_is_stale() {
    let content = Content::workshop();
    let fresh = content.read("schema.json");
    assert!(content.compiler().renew_schema().unwrap().1.is_none());
    let stale = content.edit("schema.json", "How heavy it is.", "Mass.").read("schema.json");
    let rewrite = content.compiler().renew_schema().unwrap().1.unwrap();
    assert_eq!((&*rewrite.name, rewrite.text), ("schema.json", fresh));
    assert_eq!(content.read("schema.json"), stale, "the caller does the writing");
}

#[test]
fn a_project_sets_each_limit_by_the_name_that_the_report_gives_it() {
    let content = Content::workshop();
    let limits = serde_json::Map::from_iter(
        Limit::ALL.iter().map(|limit| (limit.name().to_owned(), json!(limit.most().min(99_999)))),
    );
    content.edit("precast.json", "{", &format!(r#"{{ "limits": {},"#, json!(limits)));
    let report = content.report();
    assert!(report.ok && !report.limits.is_empty(), "{}", report.render(false));
    assert!(report.limits.iter().all(|used| limits[used.name] == used.limit), "{report:?}");
}
