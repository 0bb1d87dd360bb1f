//! Saves that are damaged, forged, of another game or of a later format.

use precast::prelude::*;
use precast::{Save, SaveError};
use precast_tests::forge::reseal;
use precast_tests::rooms;
use precast_tests::storm::{self, WRECK};

use super::stormy;

#[test]
fn every_truncation_and_every_flipped_bit_is_refused() {
    let bytes = stormy().save().unwrap().to_bytes().unwrap();
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1 << (at % 8);
        for damaged in [&bytes[..at], &flipped] {
            let refusal = Save::from_bytes(damaged).unwrap_err();
            assert!(
                matches!((&refusal, at), (SaveError::NotASave, ..8) | (SaveError::Damaged(_), 8..)),
                "{at}: {refusal}"
            );
        }
    }
    let mut newer = bytes.clone();
    newer[8] = 3;
    assert!(matches!(Save::from_bytes(&reseal(newer)), Err(SaveError::UnsupportedVersion(3))));
}

#[test]
fn a_forged_save_is_refused_or_plays() {
    let mut engine = stormy();
    let mut rng = precast::Rng::new(5);
    let mut loaded = 0;
    let sound = engine.save().unwrap();
    let bytes = sound.to_bytes().unwrap();
    for _ in 0..1500 {
        // The schema is the first two thirds, and damage to it is mostly refused at once.
        let mut forged = bytes.clone();
        let from = if rng.chance(0.8) { bytes.len() * 2 / 3 } else { 40 };
        forged[rng.range(from as i32, bytes.len() as i32 - 1) as usize] =
            *rng.pick(&[0, 1, 2, 3, 9, 0x7f, 0x80, 0xff]).unwrap();
        let Ok(save) = Save::from_bytes(&reseal(forged)) else { continue };
        save.difference(&sound);
        let before = engine.hash();
        engine.load_save(&save);
        if engine.activate(&mut ()).is_ok() {
            loaded += 1;
            (0..3).for_each(|tick| _ = engine.step(&storm::inputs(1, tick, false)));
        } else {
            assert_eq!(engine.hash(), before);
        }
    }
    assert!(loaded > 100, "{loaded}");
}

#[test]
fn a_faulted_world_and_another_game_s_save_are_refused() {
    let mut engine = stormy();
    engine.load_save(&rooms::engine(&rooms::game(), Limits::default()).save().unwrap());
    assert_eq!(
        engine.activate(&mut ()).unwrap_err().to_string(),
        "the save is of another game, `rooms`"
    );
    engine.set_paused(false);
    engine.step(&[Input::default().button(WRECK, true)]).unwrap_err();
    assert!(matches!(engine.save(), Err(SaveError::Faulted)));
}

#[test]
fn a_section_from_a_later_release_is_passed_over_or_refused_by_name() {
    use precast_core::save::format::{SaveBlob, Section};
    use rkyv::rancor::Failure;

    let mut engine = stormy();
    let bytes = engine.save().unwrap().to_bytes().unwrap();
    let with_section = |is_required| {
        let mut body = rkyv::util::AlignedVec::<16>::new();
        body.extend_from_slice(&bytes[40..]);
        let mut blob = rkyv::from_bytes::<SaveBlob, Failure>(&body).unwrap();
        blob.sections.push(Section { name: "weather".into(), is_required, bytes: vec![1] });
        let mut file = [&bytes[..40], &rkyv::to_bytes::<Failure>(&blob).unwrap()].concat();
        let length = file.len() as u64;
        file[16..24].copy_from_slice(&length.to_le_bytes());
        Save::from_bytes(&reseal(file))
    };
    assert!(
        matches!(with_section(true), Err(SaveError::UnknownSection(name)) if name == "weather")
    );
    engine.load_save(&with_section(false).unwrap());
    engine.activate(&mut ()).unwrap();
    assert_eq!(
        engine.world().migrations()[0].change,
        "the section `weather` is gone, and is dropped"
    );
}
