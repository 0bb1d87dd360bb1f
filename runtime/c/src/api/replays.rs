//! Recording a run, and playing it back.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use precast::{Cut, Playback, Replay};

use super::content::CONTENT;
use super::files::{FILES, File};
use crate::ffi::arguments::guard_out;
use crate::ffi::status::{
    PRECAST_NOT_ALLOWED, PRECAST_NOT_FOUND, PrecastStatus, clear_message, fail, guard, invalid,
};
use crate::ffi::types::{PrecastContent, PrecastEngine, PrecastFile, PrecastGame};
use crate::host::running::{Driver, ENGINES, Running, with_engine};

/// Starts a recording, in place of any other. It has the hash after every `hash_every` ticks, from 1 to 65,536. If
/// anything has happened since the engine was made, it starts with a save.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_start_recording(
    engine: PrecastEngine,
    hash_every: u32,
) -> PrecastStatus {
    guard(|| {
        if !(1..=65_536).contains(&hash_every) {
            return Err(invalid(format_args!(
                "`hash_every` is from 1 to 65,536, and not {hash_every}"
            )));
        }
        ENGINES.with(engine.id, |running| {
            running.check_values()?;
            Ok(running.driver.engine_mut()?.start_recording(hash_every)?)
        })
    })
}

/// Ends the recording. Ticks that were rolled back are not in it. An edit or a load ends it earlier, as
/// `precast_file_cut_short` tells.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_finish_recording(
    engine: PrecastEngine,
    out: Option<&mut MaybeUninit<PrecastFile>>,
) -> PrecastStatus {
    guard_out(out, || {
        let replay = with_engine(engine, |engine| Ok(engine.finish_recording()))?;
        let replay =
            replay.ok_or_else(|| fail(PRECAST_NOT_FOUND, "the engine is not recording"))?;
        Ok(File::of_bytes(replay.to_bytes()?))
    })
}

/// Why a replay ends before its recording was finished, or `""` if it does not. The text lasts for ever.
#[unsafe(no_mangle)]
pub extern "C" fn precast_file_cut_short(
    replay: PrecastFile,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> PrecastStatus {
    guard_out(out, || {
        let why = match Replay::from_bytes(FILES.get(replay.id)?.bytes()?)?.cut_short() {
            None => c"",
            Some(Cut::Edited) => c"the host changed the world between ticks",
            Some(Cut::Reloaded) => c"other content, or a save, was loaded",
            Some(Cut::RolledAway) => c"a checkpoint from before the recording was restored",
            Some(Cut::NoRoom) => {
                c"`precast_engine_maintain` was called too seldom, or could not get memory"
            }
            Some(_) => c"a tick could not be finished",
        };
        Ok(why.as_ptr())
    })
}

/// Makes an engine that a replay drives, on the content that it was recorded with. It can be advanced, read and saved.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_play_back(
    game: PrecastGame,
    content: PrecastContent,
    replay: PrecastFile,
    out: Option<&mut MaybeUninit<PrecastEngine>>,
) -> PrecastStatus {
    guard_out(out, || {
        let replay = Replay::from_bytes(FILES.get(replay.id)?.bytes()?)?;
        Running::start(game, |game, limits| {
            let content = CONTENT.get(content.id)?;
            Ok(Driver::Replay(Playback::new(game, &content, &replay, limits, &mut ())?))
        })
    })
}

/// Runs a replay's next tick, and checks its hash. It gives `false` at the end, when there was no tick to run.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_advance(
    engine: PrecastEngine,
    out: Option<&mut MaybeUninit<bool>>,
) -> PrecastStatus {
    guard_out(out, || {
        clear_message();
        ENGINES.with(engine.id, |running| match &mut running.driver {
            Driver::Replay(playback) => Ok(playback.advance(&mut ())?),
            Driver::Host(_) => Err(fail(PRECAST_NOT_ALLOWED, "no replay drives this engine")),
        })
    })
}
