//! `maze run`, through a real process.

use std::process::{Command, Output};

use serde_json::{Value, json};

fn run(level: &str, program: &Value, format: &str) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("{program:#}")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_maze"));
    command.args(["run", "--level", level, "--format", format, "--limit=nesting=248", "--program"]);
    command.arg(file.path()).output().unwrap()
}

fn report(level: &str, program: &Value, status: i32) -> Value {
    let output = run(level, program, "json");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(status), "{report}");
    report
}

fn action(name: &str) -> Value {
    json!({ "action": name })
}

#[test]
fn a_program_ends_in_each_outcome_with_its_blocks_and_cycles() {
    let [go, left, right] = ["move-forward", "turn-left", "turn-right"].map(action);
    let wrap = |body, _| json!({ "action": "for", "count": 1, "children": [body] });
    for (level, program, outcome, blocks, cycles) in [
        ("1", json!([go, go, go, go]), "won", 5, 4),
        ("2", json!([left, go]), "blocked", 3, 2),
        ("6", json!([go, go]), "trapped", 3, 2),
        ("8", json!([go, go]), "trapped", 3, 2),
        ("1", json!([]), "not-reached", 1, 0),
        ("7", json!([{ "action": "while", "children": [right] }]), "infinite-loop", 3, 17),
        ("3", json!([(0..100).fold(go.clone(), wrap)]), "too-complex", 102, 398),
    ] {
        let ran = report(level, &program, 0);
        assert_eq!(
            json!([ran["outcome"], ran["probes"]["blocks"], ran["probes"]["cycles"]]),
            json!([outcome, f64::from(blocks), f64::from(cycles)]),
            "{ran}"
        );
    }
}

#[test]
fn the_run_is_drawn_move_by_move() {
    let shown = run("1", &json!([action("move-forward")]), "text");
    assert!(shown.status.success());
    let expected = "First Steps\n> . . C\n\nFirst Steps\n. > . C\n\noutcome  not-reached\n";
    assert_eq!(String::from_utf8(shown.stdout).unwrap()[..expected.len()], *expected);
}

#[test]
fn a_faulty_program_is_refused_with_its_cause() {
    let found = &report("1", &json!([action("move-forwards")]), 1)["diagnostics"][0];
    assert_eq!(json!([found["line"], found["path"]]), json!([3, "[0].action"]));
    let found = &report("1", &json!([action("turn-left")]), 1)["diagnostics"][0];
    assert!(found["message"].as_str().unwrap().contains("does not allow"), "{found}");
}
