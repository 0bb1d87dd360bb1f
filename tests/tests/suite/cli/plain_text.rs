//! Text from content cannot act as a terminal escape, as markup or as C code in any output.

use precast_tests::Content;
use serde_json::json;

use crate::support::{run, run_ok};

const ODD: &str = "\u{1b}]0;x\u{7}\u{9b}2J\u{7f}\u{202e}\u{2028}*/???/<script>]]>&\"\\";

fn content(value: serde_json::Value) -> Content {
    let note = json!({ "id": "note", "help": ODD, "properties": [{ "id": "text", "type": "string", "help": ODD }] });
    let schema = json!({ "version": 1, "id": "precast", "components": [note] });
    Content::written(
        &schema.to_string(),
        json!([{ "id": "a", "kind": "note", "properties": { "text": value } }]),
    )
}

#[test]
fn nothing_that_a_verb_prints_can_steer_a_terminal() {
    let sound = content(json!(ODD));
    let faulty = content(json!([ODD]));
    let lines =
        ["dump content", "inspect content --svg", "check content", "check content --format json"];
    for (content, line) in
        [&sound, &faulty].into_iter().flat_map(|content| lines.map(|line| (content, line)))
    {
        let ran = run(content, &format!("tool {line}"));
        let printed = ran.stdout + &ran.stderr;
        assert_eq!(ran.status, i32::from(std::ptr::eq(content, &faulty)), "{printed}");
        assert!(!printed.replace('\n', "").contains(precast_build::steers_terminal), "{printed:?}");
    }
    let dumped = run_ok(&sound, "tool dump content").json();
    assert_eq!(dumped["levels"]["main"]["entities"][0]["components"]["note"]["text"], ODD);
}

#[test]
fn help_cannot_leave_its_comment_in_a_header() {
    let header =
        precast_build::c_header(&content(json!("")).compiler().model().unwrap().1.unwrap());
    let comments = Vec::from_iter(
        header
            .lines()
            .filter(|line| line.trim_start().starts_with("/*") && line.contains("<script>")),
    );
    assert_eq!(comments.len(), 2);
    for comment in comments {
        assert_eq!(comment.find("*/"), Some(comment.len() - 2));
        assert!(!comment.contains("??") && !comment.contains(precast_build::steers_terminal));
    }
    assert!(header.contains("#ifndef PRECAST_GENERATED_GAME_PRECAST_H"));
}
