//! Encodings and line endings, the compiler's limits, and paths that try to leave the content root.

use std::fs;

use precast_build::{Code, Limit, replace_file};
use precast_tests::Content;
use serde_json::Value;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(bytes).collect()
}

/// Writes JSON with its keys backwards, its text in escapes and its numbers spelt by `number`.
fn respell(value: &Value, number: &dyn Fn(String) -> String) -> String {
    let escaped = |text: &str| {
        format!(
            "\"{}\"",
            text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect::<String>()
        )
    };
    match value {
        Value::Number(written) => number(written.to_string()),
        Value::String(text) => escaped(text),
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(|item| respell(item, number)).collect::<Vec<_>>().join(",")
        ),
        Value::Object(members) => {
            let members = members
                .iter()
                .rev()
                .map(|(key, member)| format!("{} : {}", escaped(key), respell(member, number)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(","))
        }
        _ => value.to_string(),
    }
}

#[test]
fn however_a_file_is_saved_the_pack_is_the_same_and_fmt_restores_it() {
    let content = Content::workshop();
    let pack = content.bytes();
    for (file, records) in [("levels/floor.json", "/entities"), ("items.json", "")] {
        let text = content.read(file);
        let (value, mut reversed): (Value, Value) =
            (serde_json::from_str(&text).unwrap(), serde_json::from_str(&text).unwrap());
        reversed.pointer_mut(records).unwrap().as_array_mut().unwrap().reverse();
        let texts = [
            format!("\u{feff}{text}"),
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace("  ", "\t"),
            format!("\n\n  {}", text.trim_end()),
            value.to_string(),
            reversed.to_string(),
            respell(&value, &|number| {
                if number.contains('.') { number + "00" } else { number + ".0" }
            }),
            respell(&value, &|number| number + "E+0"),
        ];
        for bytes in texts
            .map(String::into_bytes)
            .into_iter()
            .chain([utf16(&text, u16::to_le_bytes), utf16(&text, u16::to_be_bytes)])
        {
            assert!(
                content.write(file, &bytes).bytes() == pack,
                "{}",
                String::from_utf8_lossy(&bytes)
            );
            assert_eq!(
                (content.format(), content.read(file)),
                (vec![file.to_owned()], text.clone())
            );
        }
    }
}

#[test]
fn folders_file_names_and_threads_leave_no_trace() {
    let content = Content::workshop();
    let pack = content.bytes();
    let items: Vec<Value> = serde_json::from_str(&content.read("items.json")).unwrap();
    for (mut item, name) in items.into_iter().zip(["z.json", "mes objets/é.json", "a.json"]) {
        item["$schema"] = "item.schema.json".into();
        content.write(format!("things/{name}"), item.to_string());
    }
    content
        .edit("precast.json", r#""items.json""#, r#""things/**/*.json", ".\\things\\z.json""#)
        .write("levels/.#floor.json", "an editor's lock");
    fs::rename(content.root().join("levels/yard.json"), content.root().join("levels/0 yard.json"))
        .unwrap();
    for threads in [1, 2, 5] {
        assert!(
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| content.bytes())
                == pack
        );
    }
    content.format();
    assert!(
        content
            .read("things/z.json")
            .starts_with("{\n  \"$schema\": \"item.schema.json\",\n  \"id\": \"cog\"")
    );
}

#[test]
fn each_limit_admits_its_high_water_mark_and_refuses_one_less() {
    let content = Content::workshop();
    content.edit("levels/yard.json", r#""collision": []"#, r#""collision": [
        { "id": "a", "shape": "box", "center": [0, 0], "half_extent": [1, 1] }, { "id": "b", "shape": "box", "center": [0, 0], "half_extent": [1, 1] }]"#);
    for (&limit, used) in Limit::ALL
        .iter()
        .zip(content.report().limits)
        .filter(|(limit, _)| ![Limit::Diagnostics, Limit::Cells, Limit::Expansion].contains(limit))
    {
        let codes = |value| {
            let report = content.compiler().limit(limit, value).compile().unwrap().report;
            report.diagnostics.iter().map(|found| found.code).collect::<Vec<_>>()
        };
        assert_eq!(codes(used.high_water), [], "{used:?}");
        let refused = codes(used.high_water - 1);
        assert!(
            !refused.is_empty() && refused.iter().all(|&code| code == Code::Limit),
            "{used:?}: {refused:?}"
        );
    }
}

#[test]
fn a_huge_file_or_deep_nesting_is_refused_without_being_held() {
    let content = Content::workshop();
    fs::File::create(content.root().join("levels/huge.json")).unwrap().set_len(64 << 30).unwrap();
    content.write("levels/deep.json", "[".repeat(200_000) + &"]".repeat(200_000));
    assert_eq!(
        content.report().diagnostics.iter().map(|found| found.code).collect::<Vec<_>>(),
        [Code::Limit; 2]
    );
}

#[test]
fn content_as_deep_as_the_limit_allows_compiles_loads_and_formats() {
    let content = Content::workshop();
    let nested = r#"{ "do": "undo", "action": "#.repeat(Limit::Nesting.most() - 6)
        + r#"{ "do": "stop" }"#
        + &"}".repeat(Limit::Nesting.most() - 6);
    let compiler = content
        .edit("levels/yard.json", r#""program": []"#, &format!(r#""program": [{nested}]"#))
        .edit(
            "precast.json",
            "{",
            &format!(r#"{{ "limits": {{ "nesting": {} }},"#, Limit::Nesting.most()),
        )
        .compiler();
    let pack = precast::Pack::from_bytes(compiler.compile().unwrap().pack.unwrap()).unwrap();
    precast::Revision::new(&precast_tests::workshop::game(), pack).unwrap().verify_all().unwrap();
    assert_eq!(compiler.format().unwrap().1.len(), 2);
    assert!(!compiler.limit(Limit::Nesting, 100).compile().unwrap().report.ok);
    content.edit("precast.json", r#""limits": {"#, r#""limits": { "entites": 1, "cells": 0,"#);
    assert_eq!(
        content.faults()[..2],
        ["unknown-field limits.entites", "out-of-range limits.cells"]
    );
}

#[test]
#[cfg(unix)]
fn no_path_or_link_leaves_the_root() {
    use std::os::unix::fs::symlink;
    let attempts: [fn(&Content); 6] = [
        |content| _ = content.edit("precast.json", "levels/*.json", "../*/*.json"),
        |content| _ = content.edit("precast.json", "items.json", "/etc/passwd"),
        |content| _ = content.edit("precast.json", "assets.json", r"C:\\assets.json"),
        |content| {
            symlink(content.outside("away/level.json"), content.root().join("levels/link.json"))
                .unwrap()
        },
        |content| {
            symlink(
                "../away",
                content
                    .edit("precast.json", r#""levels/*.json""#, r#""levels/*.json", "more/*.json""#)
                    .root()
                    .join("more"),
            )
            .unwrap()
        },
        |content| {
            symlink(
                "../away",
                content.edit("assets.json", "art/cog.bin", "more/level.json").root().join("more"),
            )
            .unwrap()
        },
    ];
    for attempt in attempts {
        let content = Content::workshop();
        content.write("../away/level.json", "never read");
        attempt(&content);
        assert_eq!(
            content.report().diagnostics.iter().map(|found| found.code).collect::<Vec<_>>(),
            [Code::PathEscapes]
        );
    }
    let content = Content::workshop();
    let pack = content.bytes();
    fs::rename(content.root().join("levels"), content.root().join("stages")).unwrap();
    symlink("stages", content.root().join("levels")).unwrap();
    assert!(content.bytes() == pack);
}

#[test]
fn a_missing_optional_asset_is_only_a_warning() {
    let content = Content::workshop();
    content.edit(
        "assets.json",
        "\"shine\": {\n    \"file\": \"art/cog.bin\"",
        "\"shine\": {\n    \"file\": \"art/shine.bin\"",
    );
    assert_eq!(content.faults(), ["missing-asset shine.file"]);
    let revision =
        precast::Revision::new(&precast_tests::workshop::game(), content.pack()).unwrap();
    let shine = revision.asset(revision.find_asset("shine").unwrap());
    assert_eq!((shine.bytes(), shine.placeholder()), (Ok(None), revision.find_asset("cog")));
}

#[test]
#[cfg(unix)]
fn replacing_a_file_keeps_its_mode_and_leaves_open_readers_the_old_one() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    assert!(replace_file(&path, b"old").unwrap());
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    let reader = fs::File::open(&path).unwrap();
    assert_eq!(
        [replace_file(&path, b"new").unwrap(), replace_file(&path, b"new").unwrap()],
        [true, false]
    );
    assert_eq!(
        (std::io::read_to_string(reader).unwrap(), fs::read(&path).unwrap()),
        ("old".into(), b"new".into())
    );
    assert_eq!(
        (
            path.metadata().unwrap().permissions().mode() & 0o777,
            fs::read_dir(&folder).unwrap().count()
        ),
        (0o640, 1)
    );
}

#[test]
fn a_fault_has_the_same_line_and_column_however_lines_end() {
    let content = Content::workshop();
    let text = content.read("levels/floor.json").replace(r#""high": 4"#, r#""high": "4x""#);
    let places = ["\n", "\r\n", "\r"].map(|end| {
        let found = content
            .write("levels/floor.json", text.replace('\n', end))
            .report()
            .diagnostics
            .remove(0)
            .location;
        (found.line, found.column, found.snippet)
    });
    assert!(places[0].0 > 1 && places.iter().all(|place| *place == places[0]), "{places:?}");
}
