//! Writes a small file of each stored format to the folder given, which must be new.

use std::path::PathBuf;
use std::{env, fs};

use precast::Limits;
use precast_tests::garage::{garage, workshop_with_bolt};
use precast_tests::storm;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("give a folder")?);
    fs::create_dir(&folder)?;
    let base = workshop_with_bolt().revision();
    let layer = garage(&base);
    fs::write(folder.join("workshop.pack"), base.archive().bytes())?;
    fs::write(folder.join("garage.pack"), layer.bytes())?;
    precast_build::dump(&layer.revision(), fs::File::create(folder.join("content.json"))?)?;

    let mut engine = storm::engine(Limits::default());
    engine.start_recording(10)?;
    storm::play(&mut engine, 5, 70, true);
    fs::write(folder.join("storm.pack"), engine.world().revision().archive().bytes())?;
    engine.save()?.write(folder.join("storm.save"))?;
    engine.finish_recording().ok_or("nothing was recorded")?.write(folder.join("storm.replay"))?;
    Ok(())
}
