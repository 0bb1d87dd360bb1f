//! JSON with comments and trailing commas.

use precast_tests::Content;
use serde_json::json;

use super::{clean, clean_pack, in_file, said};

fn commented() -> String {
    format!("// Les unités\n{:#}", clean())
        .replace("true,", "true, /* \"wings\" */")
        .replace("\n  }\n]", ",},]")
}

#[test]
fn comments_and_trailing_commas_change_nothing() {
    for line_end in ["\n", "\r\n", "\r"] {
        let content = in_file("u.JSONC", commented().replace('\n', line_end));
        for name in ["precast.json", "schema.json"] {
            let text = content.read(name);
            content.write(name, format!("/* a */ {},}} // b", text.strip_suffix('}').unwrap()));
        }
        assert!(content.bytes() == clean_pack());
    }
}

#[test]
fn a_fault_is_shown_with_the_comments_of_its_line() {
    let report = in_file("u.json", "[ /* é\n, é */ { \"id\": 5 } ] // five").report();
    let at = &report.diagnostics[0].location;
    assert_eq!(
        (at.line, at.column, &*at.path, &*at.snippet),
        (2, 16, "[0].id", ", é */ { \"id\": 5 } ] // five")
    );
    assert_eq!(
        said(&in_file("u.json", "[\n/* open ]")),
        ["2 json-syntax this comment is never closed"]
    );
}

#[test]
fn fmt_leaves_a_file_that_has_a_comment() {
    let rewritten = |text: &str| {
        let (_, rewrites) = in_file("u.json", text).compiler().format().unwrap();
        rewrites.iter().any(|it| it.name == "u.json")
    };
    assert!(!rewritten(&commented()));
    assert!(rewritten(r#"[{ "id": "//", },]"#));
}

#[test]
fn a_level_stays_strict() {
    let content = Content::written(r#"{ "version": 1, "id": "none" }"#, json!([]));
    content.edit("levels/main.json", "{", "{ // a room\n");
    assert_eq!(said(&content), ["1 json-syntax JSON has no comments"]);
}

#[test]
fn another_language_is_refused_by_name() {
    for (file, name) in [
        ("u.yml", "YAML"),
        ("u.TOML", "TOML"),
        ("u.hjson", "Hjson"),
        ("u.json5", "JSON5"),
        ("u.xls", "binary"),
    ] {
        let said = said(&in_file(file, "[]"));
        assert!(
            said.len() == 1 && said[0].contains("unsupported-format") && said[0].contains(name),
            "{said:?}"
        );
    }
}
