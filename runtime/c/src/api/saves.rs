//! Saving, and loading a saved world.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use precast::Engine;

use super::content::CONTENT;
use super::files::{FILES, File};
use crate::ffi::arguments::guard_out;
use crate::ffi::status::{PrecastStatus, guard};
use crate::ffi::types::{PrecastContent, PrecastEngine, PrecastFile, PrecastGame};
use crate::host::running::{Driver, ENGINES, Running, with_engine};

/// Copies all state, by name, so that it still loads when the content and the schema have changed. It allocates. It is
/// refused, with the name of the field, if a system has written something that is no value of its type.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_save(
    engine: PrecastEngine,
    out: Option<&mut MaybeUninit<PrecastFile>>,
) -> PrecastStatus {
    guard_out(out, || {
        ENGINES.with(engine.id, |running| {
            running.check_values()?;
            Ok(File::of_save(running.driver.engine().save()?))
        })
    })
}

/// Asks for a saved world, from the content that is playing now. It arrives as that of `precast_engine_load` does. To
/// play on with new content, use `precast_engine_reload`.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_load_save(
    engine: PrecastEngine,
    save: PrecastFile,
) -> PrecastStatus {
    guard(|| {
        let save = FILES.get(save.id)?.save()?;
        with_engine(engine, |engine| {
            engine.load_save(&save);
            Ok(())
        })
    })
}

/// As `precast_engine_create`, for a saved world.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_resume(
    game: PrecastGame,
    content: PrecastContent,
    save: PrecastFile,
    out: Option<&mut MaybeUninit<PrecastEngine>>,
) -> PrecastStatus {
    guard_out(out, || {
        let save = FILES.get(save.id)?.save()?;
        Running::start(game, |game, limits| {
            let startup = Engine::resume(game, &*CONTENT.get(content.id)?, &save, limits)?;
            Ok(Driver::Host(startup.finish(&mut ())?))
        })
    })
}

/// What had to change for the active world to load from its save, a line for each. It lasts until the engine next gives text.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_migrations(
    engine: PrecastEngine,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> PrecastStatus {
    guard_out(out, || {
        ENGINES.with(engine.id, |running| {
            let all = running.driver.engine().world().migrations().iter();
            let lines = String::from_iter(all.map(|migration| format!("{migration}\n")));
            Ok(running.give_text(&lines))
        })
    })
}
