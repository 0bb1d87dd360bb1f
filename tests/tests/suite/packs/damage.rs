//! Damaged and forged packs are refused, or are safe to read.

use precast::Rng;
use precast::prelude::*;
use precast_tests::forge::reseal_pack;
use precast_tests::{Content, dump, workshop};
use serde_json::json;

use super::verify;

#[test]
fn damage_is_found_when_its_blob_is_first_needed() {
    let mut bytes = Content::workshop().bytes();
    let mut spoil = |marker: &[u8]| {
        let at = bytes.windows(marker.len()).position(|window| window == marker).unwrap();
        bytes[at] ^= 1;
        Engine::new(&workshop::game(), Pack::from_bytes(bytes.clone()).unwrap(), Limits::default())
    };
    let mut engine = spoil(b"Solo").unwrap();
    engine.load("yard").unwrap();
    assert_eq!(
        engine.maintain(&mut ()).unwrap_err().to_string(),
        "the pack is damaged: level `yard`: its checksum is wrong"
    );
    assert_eq!(engine.step(&[]).err(), None);
    assert_eq!(
        spoil(b"cog pixels").err().unwrap().to_string(),
        "the pack is damaged: asset `cog`: its checksum is wrong"
    );
}

#[test]
fn any_changed_byte_or_cut_is_refused() {
    let game = workshop::game();
    let whole = Content::workshop().bytes();
    assert!(verify(&game, whole.clone()).is_ok());
    for at in (0..64).chain((64..whole.len()).step_by(37)) {
        let mut flipped = whole.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(
            verify(&game, flipped).is_err() && verify(&game, whole[..at].to_vec()).is_err(),
            "at {at}"
        );
    }
}

#[test]
fn whatever_is_accepted_after_forgery_can_be_read_and_ticked() {
    let game = workshop::game();
    let content = Content::workshop();
    let whole = content.bytes();
    let original = content.pack();
    let mut rng = Rng::new(1);
    let index = original.archive().index();
    let schema = &index.blobs[index.schema.to_native() as usize];
    let schema = schema.offset.to_native() as usize..(schema.offset + schema.len) as usize;
    let mut accepted = 0;
    let mut bad_values = 0;
    for at in (64..schema.start).chain(schema.end..whole.len()) {
        let mut forged = whole.clone();
        forged[at] = [forged[at] ^ 1, forged[at].wrapping_add(2), 0xff, rng.u64() as u8]
            [rng.below(4) as usize];
        match verify(&game, reseal_pack(forged)) {
            Err(error) => bad_values += usize::from(error.to_string().contains(" in row ")),
            Ok(revision) => {
                accepted += 1;
                assert!(dump(&revision).is_object());
                for mut engine in revision.levels().filter_map(|(_, id)| {
                    Engine::at_level(&game, &revision, id, Limits::default().threads(1)).ok()
                }) {
                    assert_eq!(engine.step(&[]).err(), None, "at {at}");
                    engine.world().hash();
                }
            }
        }
    }
    assert!(accepted > 200 && bad_values > 200, "{accepted} accepted, {bad_values} bad values");
}

#[test]
fn no_byte_of_a_row_changes_without_a_value_or_a_refusal() {
    let small = json!({ "id": "small", "type": "integer", "bits": 8 });
    let wide = json!({ "id": "wide", "type": "integer" });
    let properties = json!([
        { "id": "mark", "type": "integer" },
        small,
        { "id": "pair", "type": "record", "of": "pair" },
        { "id": "maybe", "type": "record", "of": "pair", "optional": true },
        { "id": "few", "type": "list", "items": { "type": "integer" }, "capacity": 2 },
        { "id": "either", "type": "record", "of": "either" },
        { "id": "word", "type": "string", "capacity": 4 },
    ]);
    let variants =
        json!([{ "id": "short", "properties": [small] }, { "id": "long", "properties": [wide] }]);
    let types = json!([{ "id": "pair", "properties": [wide, small] }, { "id": "either", "tag": "is", "variants": variants }]);
    let schema = json!({ "version": 1, "id": "test", "components": [{ "id": "gappy", "properties": properties }], "types": types });
    let pair = json!({ "wide": 1, "small": 2 });
    let values = json!({ "mark": 0x7654_3210, "small": 1, "pair": pair, "maybe": pair, "few": [3], "either": { "is": "short", "small": 4 }, "word": "a" });
    let content = Content::written(
        &schema.to_string(),
        json!([{ "id": "one", "kind": "gappy", "properties": values }]),
    );
    let whole = content.bytes();
    let original = content.revision();
    let game = Game::untyped(original.model().clone());
    let values = dump(&original);
    let row = whole.windows(4).position(|word| word == 0x7654_3210_u32.to_le_bytes()).unwrap();
    let mut refused_as_padding = 0;
    for at in row..row + original.model().components()[0].record.size {
        let mut forged = whole.clone();
        forged[at] ^= 0x40;
        match verify(&game, reseal_pack(forged)) {
            Ok(revision) => assert_ne!(dump(&revision), values, "byte {}", at - row),
            Err(error) => refused_as_padding += usize::from(error.to_string().contains("padding")),
        }
    }
    assert_eq!(refused_as_padding, 3 + 3 + 6 + 7 + 6 + 6);
}

#[test]
fn an_empty_text_list_or_map_has_one_form() {
    let properties = json!([
        { "id": "mark", "type": "integer" },
        { "id": "text", "type": "string" },
        { "id": "list", "type": "list", "items": { "type": "integer" } },
        { "id": "map", "type": "map", "items": { "type": "integer" } },
        { "id": "filler", "type": "string" },
    ]);
    let components = json!([{ "id": "bare", "properties": properties }]);
    let values = json!({ "mark": 0x7654_3210, "text": "", "list": [], "map": {}, "filler": "abc" });
    let content = Content::written(
        &json!({ "version": 1, "id": "test", "components": components }).to_string(),
        json!([{ "id": "one", "kind": "bare", "properties": values }]),
    );
    let whole = content.bytes();
    let game = Game::untyped(content.revision().model().clone());
    let row = whole.windows(4).position(|word| word == 0x7654_3210_u32.to_le_bytes()).unwrap();
    for source_or_start in [4, 8, 16, 20, 28, 32] {
        for value in 1..4 {
            let mut forged = whole.clone();
            forged[row + source_or_start] = value;
            let error = verify(&game, reseal_pack(forged)).unwrap_err().to_string();
            assert!(error.contains("it is empty, and not all zeros"), "{error}");
        }
    }
}
