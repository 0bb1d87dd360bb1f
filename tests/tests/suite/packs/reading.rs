//! What a game can read from a pack before any world is made of it.

use precast::{DocumentId, Revision, SourceObjectId, Uuid};
use precast_tests::workshop::Item;
use precast_tests::{Content, garage, rooms};

#[test]
fn a_pack_has_its_id_and_a_layer_also_has_that_of_its_base() {
    let content = Content::workshop();
    let base = content.pack();
    let layer = garage::garage(&content.revision()).pack();
    assert_eq!((base.id(), base.extends()), ("workshop", None));
    assert_eq!((layer.id(), layer.extends()), ("garage", Some("workshop")));
}

#[test]
fn an_asset_has_what_its_manifest_or_its_game_declares() {
    let revision = Content::workshop().revision();
    let describe = |key| {
        let asset = revision.find_asset(key).unwrap();
        assert_eq!(revision.assets().nth(asset.index()).unwrap().key(), key);
        let info = revision.asset(asset);
        (info.kind(), info.has_file(), info.is_optional(), info.pixels_per_unit())
    };
    assert_eq!(describe("cog"), ("image", true, false, Some(32.0)));
    assert_eq!(describe("shine"), ("image", true, true, None));
    assert_eq!(describe("hum"), ("audio", false, false, None));
}

#[test]
fn a_list_knows_its_length_without_the_catalog() {
    let revision = Content::workshop().revision();
    let parts = |key| revision[revision.table::<Item>().find(key).unwrap()].parts;
    let lengths = ["cog", "walker"].map(parts).map(|list| (list.len(), list.is_empty()));
    assert_eq!(lengths, [(0, true), (2, false)]);
}

fn level<'a>(revision: &'a Revision, id: &str) -> precast::Level<'a> {
    revision.level(revision.find_level(id).unwrap()).unwrap()
}

#[test]
fn a_level_file_names_its_entities_and_boxes_and_has_no_uuids() {
    let revision = Content::workshop().revision();
    let floor = level(&revision, "floor");
    let names = floor.names().unwrap();
    assert_eq!(floor.entity_count(), 3);
    assert_eq!([0, 1].map(|index| names.of_box(index)), [Some("bench"), None]);
    assert_eq!((names.document(), names.object_of(names.find("ada").unwrap())), (None, None));
}

#[test]
fn a_world_record_finds_its_entities_by_uuid_and_their_uuids_by_entity() {
    let uuid = |number| rooms::uuid(number).parse::<Uuid>().unwrap();
    let revision = rooms::content(&rooms::game()).revision();
    let names = level(&revision, "vault").names().unwrap();
    assert_eq!(names.document(), Some(DocumentId::new(uuid(9200))));
    assert_eq!(names.document().unwrap().uuid(), uuid(9200));
    for number in 0..3 {
        let lever = names.find(&format!("lever-{number}")).unwrap();
        assert_eq!(names.object_of(lever).unwrap().uuid(), uuid(200 + number));
        assert_eq!(names.find_object(SourceObjectId::new(uuid(200 + number))), Some(lever));
    }
    assert_eq!(names.find_object(SourceObjectId::new(uuid(100))), None);
}
