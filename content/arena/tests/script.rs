//! Arena's binary, played from a script.
#![cfg(feature = "tools")]

use std::process::Command;

fn run(script: &str, ticks: &str) -> (Option<i32>, String) {
    let arguments = ["run", "--input", script, "--ticks", ticks];
    let output = Command::new(env!("CARGO_BIN_EXE_arena"))
        .args(arguments)
        .env("NO_COLOR", "1")
        .output()
        .unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn the_script_kills_the_doorman_and_leaves_by_the_door() {
    let (status, said) = run("scripts/first-room.json", "330");
    assert!(
        status == Some(0)
            && said.starts_with("level    second-room")
            && said.contains("score    1"),
        "{said}"
    );
}

#[test]
fn a_faulty_script_is_refused_with_every_fault() {
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/faulty-script.json");
    let steps =
        r#"[{ "tick": -1, "player": 8, "set": { "atack": true, "move-x": 2, "pause": 1 } }]"#;
    std::fs::write(path, format!(r#"{{ "version": 1, "steps": {steps} }}"#)).unwrap();
    let (status, said) = run(path, "1");
    assert_eq!((status, said.matches("error[").count()), (Some(1), 5), "{said}");
    assert!(said.contains("did you mean `attack`?"), "{said}");
    assert_eq!(run("no-such-script.json", "1").0, Some(2));
}
