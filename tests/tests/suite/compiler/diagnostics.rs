//! For each code: a fixture, the message that the command prints for it, and a line in the docs.

use precast_build::Code;
use precast_tests::rooms::uuid;
use precast_tests::{ARENA, Content};
use serde_json::json;

use crate::support::{run, run_ok};

const FLOOR: &str = "levels/floor.json";

/// Breaks the workshop's content so that the returned command reports `code`.
fn fixture(code: Code, content: &Content) -> &'static str {
    let edit = |file, old, new| _ = content.edit(file, old, new);
    let pack = |bytes: &[u8]| std::fs::write(content.outside("game.pack"), bytes).unwrap();
    let manifest = |paths: &[&str]| {
        let entry = |(n, path)| json!({ "path": path, "document": uuid(n), "objects": [] });
        let documents = Vec::from_iter(paths.iter().enumerate().map(entry));
        let manifest =
            json!({ "format": "ludus.identity-migration", "version": 1, "documents": documents });
        content.write("ids.json", format!("{manifest:#}"));
        "migrate content --manifest content/ids.json"
    };
    match code {
        Code::MissingFile => edit("precast.json", "items.json", "item.json"),
        #[cfg(unix)]
        Code::UnreadableFile => {
            std::os::unix::fs::symlink("loop.json", content.root().join("levels/loop.json"))
                .unwrap()
        }
        Code::PathEscapes => edit("assets.json", "art/cog.bin", "../secrets.txt"),
        Code::Encoding => {
            _ = content
                .write("items.json", b"[{ \"id\": \"caf\xe9\", \"parts\": [\"walker\", \"cog\"] }]")
        }
        Code::JsonSyntax => edit(FLOOR, r#""seed": 5,"#, r#""seed": 5, // lucky"#),
        Code::Limit => return "check content --limit entities=2",
        Code::UnsupportedVersion => {
            edit(FLOOR, r#""version": 1"#, r#""version": 3, "future": true"#)
        }
        Code::DuplicateKey => {
            edit(FLOOR, r#""weight": 12,"#, "\"weight\": 12,\n        \"weight\": 13,")
        }
        Code::UnknownField => edit("levels/yard.json", "weight", "wieght"),
        Code::MissingField => edit("levels/yard.json", r#""weight": 7,"#, ""),
        Code::WrongType => edit(FLOOR, r#""weight": 12"#, r#""weight": "12""#),
        Code::OutOfRange => edit(FLOOR, r#""weight": 12"#, r#""weight": 120"#),
        Code::UnknownChoice => edit("items.json", "very-rare", "very_rare"),
        Code::PatternMismatch => edit("items.json", "WLK", "Wlk"),
        Code::DuplicateItem => {
            edit("items.json", r#"["cog", "spring"]"#, r#"["cog", "spring", "cog"]"#)
        }
        Code::InvalidId => edit("levels/yard.json", "solo", "Han Solo"),
        Code::DuplicateId => {
            _ = content.write("levels/yard-copy.json", content.read("levels/yard.json"))
        }
        Code::UnknownKind => edit(FLOOR, r#""crate""#, r#""create""#),
        Code::UnknownReference => edit(FLOOR, r#""friend": "zed""#, r#""friend": "zedd""#),
        Code::IncompatibleReference => edit(FLOOR, r#""friend": "zed""#, r#""friend": "box-1""#),
        Code::InheritanceLoop => {
            edit("items.json", r#""id": "cog","#, r#""id": "cog", "$base": "spring","#);
            edit("items.json", r#""id": "spring","#, r#""id": "spring", "$base": "cog","#)
        }
        Code::MissingAsset => edit("items.json", r#""icon": "cog""#, r#""icon": "cogs""#),
        Code::InvalidSchema => {
            edit("schema.json", r#""boolean""#, r#""bool""#);
            return "tool check content";
        }
        Code::StaleSchema => edit("schema.json", r#""max": 9"#, r#""max": 8"#),
        Code::GameRule => edit("items.json", "18446744073709551615", "2"),
        Code::Unformatted => {
            edit(FLOOR, r#""seed": 5"#, r#""seed": 5.0"#);
            return "fmt content --check";
        }
        Code::DamagedPack => {
            let mut bytes = content.bytes();
            bytes[70] ^= 1;
            pack(&bytes);
            return "inspect game.pack";
        }
        Code::OtherSchema => {
            pack(&Content::copy_of(ARENA, None).bytes());
            return "run game.pack";
        }
        Code::DamagedSave | Code::DamagedReplay => {
            run_ok(content, "run content --ticks 2 --save a.save --record a.replay");
            for name in ["a.save", "a.replay"] {
                let mut bytes = std::fs::read(content.outside(name)).unwrap();
                bytes[70] ^= 1;
                std::fs::write(content.outside(name), bytes).unwrap();
            }
            let is_save = code == Code::DamagedSave;
            return if is_save { "run content --load a.save" } else { "replay a.replay content" };
        }
        Code::IncompatibleSave => {
            run_ok(content, "run content --level yard --ticks 2 --save a.save");
            content.write(
                "levels/yard.json",
                content.read("levels/yard.json").replace("\"yard\"", "\"lawn\""),
            );
            content.write(FLOOR, content.read(FLOOR).replace("\"yard", "\"lawn"));
            return "run content --load a.save";
        }
        Code::OtherContent => {
            run_ok(content, "run content --ticks 2 --record a.replay");
            edit(FLOOR, r#""weight": 12"#, r#""weight": 13"#);
            return "replay a.replay content";
        }
        Code::Desync => {
            run_ok(content, "run content --ticks 2 --record a.replay");
            return "tool replay a.replay content";
        }
        Code::RunFailed => {
            edit(FLOOR, r#""weight": 12"#, r#""weight": 100"#);
            return "run content";
        }
        Code::IncompatibleLayer | Code::LayerConflict => {
            pack(&content.bytes());
            let change = match code {
                Code::LayerConflict => json!({ "id": "spring", "$patch": true, "weight": 1 }),
                _ => json!({ "id": "spring", "$remove": true }),
            };
            for id in ["first", "second"] {
                let project = json!({ "version": 1, "id": id, "extends": "workshop", "definitions": { "item": ["items.json"] } });
                content
                    .write(format!("{id}/precast.json"), project.to_string())
                    .write(format!("{id}/items.json"), format!("{change:#}"));
            }
            let conflict = "run game.pack --layer content/first --layer content/second --ticks 1";
            return if code == Code::LayerConflict {
                conflict
            } else {
                "check content/first --base game.pack"
            };
        }
        Code::EditorFile => {
            let map = r#"<map orientation="orthogonal" tilewidth="8" tileheight="8">
 <layer name="ground" width="2" height="2"><data encoding="csv">0,0,0</data></layer>
</map>"#;
            content.write("shed.tmx", map).edit(
                "precast.json",
                r#""levels/*.json""#,
                r#""levels/*.json", "shed.tmx""#,
            );
        }
        Code::Spreadsheet => {
            edit("precast.json", r#""items.json""#, r#""items.json", "more.csv""#);
            content.write("more.csv", "id,weight\nnut,#REF!\n");
        }
        Code::UnsupportedFormat => edit("precast.json", "items.json", "items.yaml"),
        Code::UnsortedManifest => return manifest(&["levels/yard.json", FLOOR]),
        Code::ManifestMismatch => {
            run_ok(content, "migrate content --manifest other.json");
            let mut record: serde_json::Value = serde_json::from_str(&content.read(FLOOR)).unwrap();
            record["document"] = json!(uuid(7));
            content.write(FLOOR, format!("{record:#}"));
            return manifest(&[FLOOR]);
        }
        _ => panic!("`{}` has no fixture", code.name()),
    }
    "check content"
}

#[test]
#[cfg(unix)]
fn every_code_has_a_fixture_a_golden_message_and_a_line_in_the_docs() {
    let docs = include_str!("../../../../docs/diagnostics.md");
    let mut golden = String::new();
    for &code in Code::ALL {
        let content = Content::workshop();
        let command = fixture(code, &content);
        let text = run(&content, command);
        let json = run(&content, &format!("{command} --format json"));
        assert_eq!(
            text.status,
            match code {
                Code::LayerConflict => 0,
                Code::UnreadableFile => 2,
                _ => 1,
            },
            "{}",
            code.name()
        );
        assert_eq!(json.status, text.status, "{}", code.name());
        let codes: Vec<_> = json.json()["diagnostics"]
            .as_array()
            .unwrap()
            .iter()
            .map(|found| found["code"].clone())
            .collect();
        assert_eq!(codes, [code.name()], "{}", text.stderr);
        assert!(
            docs.contains(&format!("| `{}` |", code.name())),
            "docs/diagnostics.md lacks `{}`",
            code.name()
        );
        golden += &format!("$ {command}\n{}\n", text.stderr);
    }
    insta::assert_snapshot!("codes", golden);
}

#[test]
fn what_is_not_json_is_refused_with_its_cause() {
    let slips = [
        (r#""weight": 7"#, r#""weight": NaN"#),
        (r#""weight": 7"#, r#""weight": -Infinity"#),
        (r#""weight": 7"#, r#""weight": 07"#),
        (r#""weight": 7"#, r#""weight": True"#),
        (r#""weight": 7,"#, r#""weight": 7"#),
        (r#""weight": 7"#, r#"weight: 7"#),
        (r#""weight": 7"#, "\"weight\":\u{a0}7"),
        (r#""weight": 7"#, r#"/* heavy */ "weight": 7"#),
        (r#""weight": 7"#, r#""weight": .5"#),
        (r#""weight": 7"#, r#""weight": 7,5"#),
        (r#""weight": 7"#, r#""weight": 7kg"#),
        ("[0, 0, 0]", "[0, 0, 0,]"),
        (r#""Solo""#, r#""Solo","#),
        (r#""Solo""#, "“Solo”"),
        (r#""Solo""#, "\"Solo”"),
        (r#""en""#, "\"en”"),
        (r#""Solo""#, "'Solo'"),
        (r#""Solo""#, "\"Solo"),
        (r#""Solo""#, "\"So\tlo\""),
        (r#""Solo""#, r#""C:\Users""#),
        (r#"  "seed""#, "<<<<<<< HEAD\n  \"seed\""),
        ("  ]\n}", "  ]"),
        ("  ]\n}", "  ]\n}}"),
    ];
    let content = Content::workshop();
    let whole = content.read("levels/yard.json");
    let texts = slips.iter().map(|(old, new)| whole.replacen(old, new, 1)).chain([" \n".into()]);
    let explain = |text: String| {
        let [found] = &content.write("levels/yard.json", text).report().diagnostics[..] else {
            panic!("{:?}", content.faults())
        };
        assert_eq!(found.code, Code::JsonSyntax);
        let at: String =
            found.location.snippet.chars().skip(found.location.column - 1).take(9).collect();
        format!("{at:?}: {}; {}\n", found.message, found.help)
    };
    insta::assert_snapshot!("syntax", texts.map(explain).collect::<String>());
}

#[test]
fn help_fits_what_was_named() {
    let help = |content: &Content| content.report().render(false);
    let content = Content::workshop();
    let floor: serde_json::Value =
        serde_json::from_str(&content.read("levels/floor.json")).unwrap();
    let link = format!(r#""friend": {}"#, floor["collision"][0]["id"]);
    assert!(
        help(content.edit("levels/floor.json", r#""friend": "zed""#, &link))
            .contains("not entities")
    );
    assert!(
        help(Content::workshop().edit("assets.json", "art/cog.bin", "art"))
            .contains("name one file")
    );
}

#[test]
fn a_long_line_is_cut_and_content_cannot_steer_the_terminal() {
    let content = Content::workshop();
    let minified: serde_json::Value = serde_json::from_str(&content.read(FLOOR)).unwrap();
    let text = minified.to_string().replace(r#""friend":"zed""#, r#""friend":"\u001b[2J""#);
    let report = content.write(FLOOR, &text).report().rooted_at("content");
    let location = &report.diagnostics[0].location;
    assert_eq!(
        (location.line, location.column),
        (1, text[..text.find(r#""\u001b"#).unwrap()].chars().count() + 1)
    );
    insta::assert_snapshot!("long_line", report.render(false));
}
