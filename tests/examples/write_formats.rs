//! Writes a small file of each stored format to the folder given, which must be new.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use precast::{Engine, Entity, Limits, Revision};
use precast_tests::garage::{garage, heirs, workshop_with_bolt};
use precast_tests::{ARENA_MOD, Content, colony, storm, town};

type Outcome = Result<(), Box<dyn Error>>;

fn write_layer(folder: &Path, [name, dump]: [&str; 2], layer: &Content) -> Outcome {
    fs::write(folder.join(name), layer.bytes())?;
    Ok(precast_build::dump(&layer.revision(), fs::File::create(folder.join(dump))?)?)
}

fn write_pack(folder: &Path, name: &str, revision: &Revision) -> Outcome {
    Ok(fs::write(folder.join(name).with_extension("pack"), revision.archive().bytes())?)
}

/// Records some play, and saves where it ends.
fn write_run(
    folder: &Path,
    name: &str,
    mut engine: Engine,
    play: impl FnOnce(&mut Engine),
) -> Outcome {
    engine.start_recording(10)?;
    play(&mut engine);
    write_pack(folder, name, engine.world().revision())?;
    let path = folder.join(name);
    engine.save()?.write(path.with_extension("save"))?;
    let replay = engine.finish_recording().ok_or("nothing was recorded")?;
    Ok(replay.write(path.with_extension("replay"))?)
}

fn main() -> Outcome {
    let folder = &PathBuf::from(env::args_os().nth(1).ok_or("give a folder")?);
    fs::create_dir(folder)?;
    let base = workshop_with_bolt().revision();
    write_pack(folder, "workshop", &base)?;
    write_layer(folder, ["garage.pack", "content.json"], &garage(&base))?;
    write_layer(folder, ["heirs.pack", "heirs.json"], &heirs(&base))?;
    let arena = Content::arena().revision();
    write_pack(folder, "arena", &arena)?;
    write_layer(
        folder,
        ["editors.pack", "editors.json"],
        &Content::copy_of(ARENA_MOD, None).over(&arena),
    )?;

    let limits = Limits::default;
    write_run(folder, "storm", storm::engine(limits()), |engine| {
        _ = storm::play(engine, 5, 70, true)
    })?;
    write_run(folder, "town", town::engine(limits()), |engine| {
        (0..70).for_each(|_| _ = engine.step(&[]).unwrap());
    })?;
    write_run(folder, "colony", colony::engine(limits()), |engine| {
        let packet = &mut engine.packet().unwrap();
        (0..70).for_each(|seed| colony::random_tick(engine, packet, seed));
        engine.send(3, colony::Dismiss, &[Entity::authored(3)]).unwrap();
    })
}
