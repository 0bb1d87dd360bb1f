//! A pack's version and its optional sections.

use precast::PackError;
use precast::prelude::*;
use precast_core::pack::blobs::{Index, NONE};
use precast_core::pack::{IfUnknown, PackWriter, Sealed};
use precast_core::schema::{Name, State};
use precast_tests::forge::reseal_pack;
use precast_tests::{Content, workshop};

use super::verify;

#[test]
fn a_newer_format_is_not_called_damaged() {
    let mut bytes = Content::workshop().bytes();
    bytes[8] = 3;
    assert_eq!(Pack::from_bytes(reseal_pack(bytes)).unwrap_err(), PackError::UnsupportedVersion(3));
    assert_eq!(Pack::from_bytes(b"{}").unwrap_err(), PackError::NotAPack);
}

#[test]
fn an_unknown_section_is_passed_over_unless_it_is_required() {
    let game = Game::new("bare");
    let with_section = |if_unknown| {
        let mut writer = PackWriter::default();
        writer.add_section("weather", Sealed::raw(b"drizzle".to_vec()), if_unknown);
        let index = Index { id: "bare".into(), start: NONE, ..Index::default() };
        writer.finish(&game.model().unwrap(), index).unwrap()
    };
    let optional = with_section(IfUnknown::Skip);
    assert_eq!(verify(&game, optional.clone()).unwrap().id(), "bare");

    let error = Pack::from_bytes(with_section(IfUnknown::Refuse)).unwrap_err();
    assert_eq!(error, PackError::UnknownSection("weather".into()));
    assert!(error.to_string().contains("from a newer release"));

    // The checksums cover a section and its entry, so damage is not taken for a newer pack.
    for (marker, offset) in [(b"drizzle", 0), (b"weather", 20)] {
        let mut damaged = optional.clone();
        let at = damaged.windows(7).position(|window| window == marker).unwrap();
        damaged[at + offset] ^= 1;
        assert!(verify(&game, damaged).unwrap_err().to_string().contains("damaged"));
    }
    let mut overlong = optional;
    overlong[12..16].fill(0xff);
    assert!(verify(&game, reseal_pack(overlong)).unwrap_err().to_string().contains("cut short"));
}

#[test]
fn the_whole_schema_travels_outside_the_content_hash() {
    #[derive(Clone, Copy, Record)]
    #[repr(C)]
    struct Purse {
        /// This comment becomes help text, which a pack must leave out.
        gold: u32,
    }
    let richer = workshop::game().resource(Purse { gold: 0 });
    let content = Content::copy_of(precast_tests::WORKSHOP, Some(richer.clone()));
    let pack = content.pack();
    assert_eq!(pack.content_hash(), Content::workshop().pack().content_hash());

    let whole = pack.archive().whole_schema().unwrap().unwrap();
    let purse = whole.types.iter().find(|it| it.record.name.id == "purse").unwrap();
    assert_eq!(purse.state, [State::Resource]);
    assert_eq!(purse.record.properties[0].name, Name::new("gold", ""));
    let charge = whole.components.iter().find(|it| it.record.name.id == "charge");
    assert_eq!(charge.unwrap().record.properties.len(), 1);
    assert_eq!(whole.kinds[0].components, ["charge", "papers", "place", "robot"]);
    assert!(pack.archive().schema().unwrap().types.iter().all(|it| it.record.name.id != "purse"));

    // The plain command knows as much from schema.json.
    let plain = Content::copy_of(precast_tests::WORKSHOP, None);
    plain.write("schema.json", precast_build::schema_json(&richer.model().unwrap()));
    assert!(plain.bytes() == content.bytes());

    let mut damaged = content.bytes();
    let at = damaged.windows(5).position(|window| window == b"purse").unwrap();
    damaged[at] ^= 1;
    let error = Pack::from_bytes(damaged.clone()).unwrap().archive().whole_schema().unwrap_err();
    assert_eq!(error.to_string(), "the pack is damaged: metadata: its checksum is wrong");
    assert!(verify(&richer, damaged).is_err());

    let old = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/formats/1/workshop.pack");
    assert_eq!(Pack::read(old).unwrap().archive().whole_schema(), Ok(None));
}
