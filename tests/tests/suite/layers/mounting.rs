//! Compiling, mounting and unmounting layers, and the conflicts between them.

use precast::prelude::*;
use precast::{Revision, Rng};
use precast_tests::garage::{garage, item, patch, remove, workshop_with_bolt};
use precast_tests::workshop::{self, Chassis, Item};
use precast_tests::{Content, dump};
use serde_json::{Value, json};

use super::refusal;
use crate::support::{run, run_ok};

#[test]
fn a_layer_adds_patches_and_removes_and_the_base_is_read_in_place() {
    let game = workshop::game();
    let base = Revision::new(&game, workshop_with_bolt().pack()).unwrap();
    let tidy = Content::layer("tidy", &base, json!([remove("bolt")]));
    let both = base.mount([garage(&base).pack(), tidy.pack()]).unwrap();
    let items = both.table::<Item>();
    assert_eq!(
        Vec::from_iter(items.iter().map(|(_, item)| &both[item.id])),
        ["axle", "cog", "spring", "walker"]
    );
    assert!(items.find("bolt").is_none());
    let axle = &items[items.find("axle").unwrap()];
    assert_eq!(
        Vec::from_iter(both[axle.parts].iter().map(|&part| &both[items[part].id])),
        ["spring", "cog"]
    );
    assert_eq!(both.asset(axle.icon.get().unwrap()).bytes().unwrap(), Some(&b"steel"[..]));

    let places = |revision: &Revision| {
        let floor = revision.level(revision.find_level("floor").unwrap()).unwrap();
        (
            floor.boxes().as_ptr().addr(),
            revision
                .asset(revision.find_asset("cog").unwrap())
                .bytes()
                .unwrap()
                .unwrap()
                .as_ptr()
                .addr(),
        )
    };
    assert_eq!(places(&both), places(&base));
    for (level, id) in [("floor", "ada"), ("bay", "w")] {
        let mut engine = Engine::at_level(&game, &both, level, Limits::default()).unwrap();
        engine.step(&[]).unwrap();
        assert_eq!(
            engine
                .world()
                .entities()
                .get::<Chassis>(engine.world().find(id).unwrap())
                .unwrap()
                .weight,
            7.0
        );
    }

    let one = both.unmount("garage").unwrap();
    assert_eq!((Vec::from_iter(one.layers()), one.find_level("bay")), (vec!["tidy"], None));
    assert_eq!(one.unmount("tidy").unwrap().content_hash(), base.content_hash());
    assert_eq!(dump(&base)["definitions"]["item"]["walker"]["weight"], 40.5);
}

#[test]
fn a_running_engine_takes_a_mount_and_an_unmount_as_reloads() {
    let game = workshop::game();
    let base = Revision::new(&game, Content::workshop().pack()).unwrap();
    let mut engine = Engine::at_level(&game, &base, "floor", Limits::default()).unwrap();
    let modded = base.mount([garage(&base).pack()]).unwrap();
    for (revision, weight) in [(&modded, 7.0), (&modded.unmount("garage").unwrap(), 40.5)] {
        engine.reload(revision);
        engine.activate(&mut ()).unwrap();
        assert_eq!(
            engine
                .world()
                .entities()
                .get::<Chassis>(engine.world().find("ada").unwrap())
                .unwrap()
                .weight,
            weight
        );
    }
}

#[test]
fn a_watched_pack_is_reloaded_beneath_the_layers_in_use() {
    let game = workshop::game();
    let content = Content::workshop();
    let base = Revision::new(&game, content.pack()).unwrap();
    let path = content.outside("pack");
    let modded = base.mount([garage(&base).pack()]).unwrap();
    let mut engine = Engine::at_level(&game, &modded, "bay", Limits::default()).unwrap();
    engine.watch(&path);
    let mut reload = |content: &Content| {
        precast_build::replace_file(&path, &content.bytes()).unwrap();
        let loaded = engine.maintain(&mut ()).and_then(|()| engine.activate(&mut ()));
        (loaded, dump(engine.world().revision())["definitions"]["item"].take())
    };

    let (loaded, items) =
        reload(content.edit("items.json", "[", &format!("[{},", item("anvil", &[]))));
    assert!(loaded.unwrap().swapped);
    assert_eq!([&items["anvil"]["price"], &items["walker"]["weight"]], [9, 7]);

    let (loaded, kept) = reload(content.edit("items.json", "anvil", "axle"));
    assert!(loaded.unwrap_err().to_string().contains("`garage`"));
    assert_eq!(kept, items);
}

#[test]
fn layers_that_start_at_different_levels_conflict() {
    let base = Content::workshop().revision();
    let starting = |(id, level): (&str, &str)| {
        Content::layer(id, &base, json!([]))
            .edit("precast.json", "{", &format!(r#"{{ "start": "{level}","#))
            .pack()
    };
    let all =
        base.mount([("one", "yard"), ("two", "yard"), ("three", "floor")].map(starting)).unwrap();
    let conflicts = Vec::from_iter(all.conflicts().iter().map(ToString::to_string));
    assert_eq!(conflicts, ["`two` and `three` both change `start`, and `three` wins"]);
    assert_eq!(all.start(), all.find_level("floor"));
}

#[test]
fn the_merged_catalog_is_checked_again_and_both_packs_are_named() {
    let base = workshop_with_bolt().revision();
    let layer = |id, change| Content::layer(id, &base, json!([change]));
    let tidy = layer("tidy", remove("bolt"));
    let frames = layer("frames", item("frame", &["bolt"]));
    let dear = layer("dear", json!({ "id": "bolt", "$patch": true, "price": 10 }));
    let cases: [(&[&Content], _); 5] = [
        (&[&frames, &tidy], ["`tidy`", "`frames`", "`bolt`"]),
        (&[&tidy, &frames], ["`tidy`", "`frames`", "`bolt`"]),
        (&[&frames, &dear], ["`dear`", "`frames`", "costs more"]),
        (&[&frames, &layer("twin", item("frame", &[]))], ["`twin`", "`frames`", "`frame`"]),
        (&[&tidy, &tidy], ["`tidy`", "mounted", "already"]),
    ];
    for (layers, words) in cases {
        let message = refusal(&base, layers);
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
    assert!(
        Revision::new(&workshop::game(), tidy.pack())
            .unwrap_err()
            .to_string()
            .contains("needs `workshop`")
    );
}

#[test]
fn a_layers_own_faults_are_found_when_it_is_compiled() {
    let base = Content::workshop().revision();
    let cases = [
        (patch("walkr", 1), "unknown-reference [0].id"),
        (patch("walker", 101), "out-of-range [0].weight"),
        (item("cog", &[]), "duplicate-id [0].id"),
        (item("gear", &[]), "incompatible-layer extends"),
        (json!({ "id": "cog", "$patch": true, "wieght": 1 }), "unknown-field [0].wieght"),
        (remove("spring"), "incompatible-layer [0].id"),
        // Only a level of the base refers to `walker`.
        (remove("walker"), "incompatible-layer [0].id"),
    ];
    for (change, fault) in cases {
        assert_eq!(Content::layer("mod", &base, json!([change])).faults(), [fault]);
    }
}

#[test]
fn a_reference_to_what_the_layer_removes_says_so() {
    let base = workshop_with_bolt().revision();
    let layer = Content::layer("mod", &base, json!([remove("bolt"), item("nut", &["bolt"])]));
    let message = layer.report().render(false);
    assert!(message.contains("this layer removes it"), "{message}");
}

#[test]
fn a_layers_integer_key_is_written_as_the_base_writes_it() {
    let table =
        json!({ "id": "item", "key": "id", "properties": [{ "id": "id", "type": "integer" }] });
    let base = Content::written(
        &json!({ "version": 1, "id": "test", "definitions": [table] }).to_string(),
        json!([]),
    );
    base.edit("precast.json", "{", r#"{ "definitions": { "item": ["items.json"] },"#);
    let base = base.write("items.json", r#"[{ "id": 7 }]"#).revision();
    for verb in ["$patch", "$remove"] {
        let faults =
            |key: Value| Content::layer("mod", &base, json!([{ "id": key, verb: true }])).faults();
        assert_eq!(
            (faults(json!(7)).len(), faults(json!("7"))),
            (0, vec!["wrong-type [0].id".into()])
        );
    }
}

#[test]
fn diff_mounts_a_layer_on_the_layer_that_it_extends() {
    let content = Content::workshop();
    let first = garage(&content.revision());
    let second = Content::layer("second", &first.revision(), json!([patch("axle", 3)]));
    second.edit("precast.json", r#""workshop""#, r#""garage""#);
    std::fs::write(content.outside("first.pack"), first.bytes()).unwrap();
    std::fs::write(content.outside("second.pack"), second.bytes()).unwrap();
    let ran = run_ok(&content, "diff first.pack second.pack --base content");
    assert!(
        ran.stdout.starts_with("~ item/axle\n    weight: 1 -> 3\n~ level bay"),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
}

#[test]
fn whatever_is_mounted_after_forgery_can_be_read_and_ticked() {
    let game = workshop::game();
    let base = Revision::new(&game, Content::workshop().pack()).unwrap();
    let layer = garage(&base);
    let beneath = Content::layer("beneath", &base, json!([item("anvil", &[])]));
    let bytes = layer.bytes();
    let original = layer.pack();
    let shifted = base.mount([beneath.pack()]).unwrap();
    let mut rng = Rng::new(8);
    let mut outcomes = [0; 2];
    for round in 0..4000 {
        let mut changed = bytes.clone();
        // The schema is most of the pack, and has a test of its own.
        let blobs = &original.archive().index().blobs;
        let skipped = &blobs[original.archive().index().schema.to_native() as usize];
        let at =
            64 + rng.below((bytes.len() as u64 - 64 - skipped.len.to_native()) as u32) as usize;
        let at = if at < skipped.offset.to_native() as usize {
            at
        } else {
            at + skipped.len.to_native() as usize
        };
        changed[at] = [0, 1, 2, 0xff, changed[at] ^ 4][rng.below(5) as usize];
        let changed = precast_tests::forge::reseal_pack(changed);
        let mounted = Pack::from_bytes(changed)
            .ok()
            .and_then(|pack| [&base, &shifted][round % 2].mount([pack]).ok());
        let accepted = mounted.filter(|revision| revision.verify_all().is_ok());
        outcomes[usize::from(accepted.is_some())] += 1;
        if let Some(revision) = accepted {
            precast_build::dump(&revision, std::io::sink()).unwrap();
            _ = Engine::at_level(&game, &revision, "bay", Limits::default().threads(1))
                .map(|mut engine| engine.step(&[]).is_ok());
        }
    }
    assert!(outcomes.iter().all(|&count| count > 400), "{outcomes:?}");
}

#[test]
fn explain_says_which_pack_set_each_field() {
    let content = workshop_with_bolt();
    let base = content.revision();
    let changes = [
        json!([patch("cog", 2), remove("bolt")]),
        json!([{ "id": "cog", "$patch": true, "weight": 3, "fragile": true }]),
    ];
    for (id, changes) in ["one", "two"].into_iter().zip(changes) {
        std::fs::write(content.outside(id), Content::layer(id, &base, changes).bytes()).unwrap();
    }
    let lines = [
        ("explain item/cog content one two", 0),
        ("explain item/bolt content one", 0),
        ("explain item/cgo content", 1),
        ("inspect one", 0),
        ("dump two", 1),
    ];
    let said = lines.map(|(line, status)| {
        let ran = run(&content, line);
        assert_eq!(ran.status, status, "{line}");
        format!("$ {line}\n{}{}", ran.stdout, ran.stderr)
    });
    insta::assert_snapshot!("explain", said.concat());
    assert_eq!(
        run_ok(&content, "inspect content one two --format json").json()["conflicts"],
        json!(["`one` and `two` both change `item/cog.weight`, and `two` wins"])
    );
}
