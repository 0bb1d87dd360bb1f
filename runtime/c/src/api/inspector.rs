//! Serving the inspector's page, in a library that was built with it.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use crate::ffi::arguments::guard_out;
use crate::ffi::status::{self, Failed, PrecastStatus, fail};
use crate::ffi::types::PrecastEngine;
use crate::host::running::{ENGINES, Running};

#[cfg(feature = "inspector")]
fn start(running: &mut Running, port: u16) -> Result<*const c_char, Failed> {
    let engine = running.driver.engine_mut()?;
    if running.inspector.is_none() {
        let started = precast::inspector::Inspector::start(engine, port);
        let refuse = |why| {
            fail(status::PRECAST_IO, format_args!("the inspector cannot use port {port}: {why}"))
        };
        running.inspector = Some(started.map_err(refuse)?);
        // Its threads may still show the game's names once the engine has gone.
        std::mem::forget(running.layouts.clone());
    }
    let url = String::from_iter(running.inspector.as_ref().map(|it| it.url()));
    Ok(running.give_text(&url))
}

#[cfg(not(feature = "inspector"))]
fn start(_: &mut Running, _: u16) -> Result<*const c_char, Failed> {
    let why = "this library has no inspector; build it with `--features inspector`";
    Err(fail(status::PRECAST_NOT_ALLOWED, why))
}

pub fn serve_page(_running: &mut Running) {
    #[cfg(feature = "inspector")]
    if let Running {
        inspector: Some(page),
        driver: crate::host::running::Driver::Host(engine),
        ..
    } = _running
    {
        page.serve(engine);
    }
}

pub fn is_paused_by_page(_running: &Running) -> bool {
    #[cfg(feature = "inspector")]
    if let Some(page) = &_running.inspector {
        return page.is_paused();
    }
    false
}

/// Starts the inspector on the loopback address, with port 0 on any free port, and gives the address to open. That lasts
/// until the engine next gives text. To show the past, the inspector runs the game's systems again on threads of its own.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_inspect(
    engine: PrecastEngine,
    port: u16,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> PrecastStatus {
    guard_out(out, || ENGINES.with(engine.id, |running| start(running, port)))
}
