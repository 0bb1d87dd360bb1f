//! Rolling back.

use std::mem::MaybeUninit;

use precast::Checkpoint;

use crate::ffi::arguments::guard_out;
use crate::ffi::status::{PrecastStatus, guard};
use crate::ffi::types::{PrecastCheckpoint, PrecastEngine};
use crate::host::running::{read_engine, with_engine};

/// A hash of all simulation state.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_hash(
    engine: PrecastEngine,
    out: Option<&mut MaybeUninit<u64>>,
) -> PrecastStatus {
    guard_out(out, || read_engine(engine, |engine| Ok(engine.hash())))
}

/// Copies all state, in place of the oldest copy. It makes no heap call.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_capture(
    engine: PrecastEngine,
    out: Option<&mut MaybeUninit<PrecastCheckpoint>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_engine(engine, |engine| Ok(PrecastCheckpoint { opaque: engine.capture()?.to_words() }))
    })
}

/// Puts all state back as it was, even after a fault. It makes no heap call.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_roll_back(
    engine: PrecastEngine,
    checkpoint: PrecastCheckpoint,
) -> PrecastStatus {
    guard(|| {
        with_engine(engine, |engine| {
            Ok(engine.roll_back(Checkpoint::from_words(checkpoint.opaque))?)
        })
    })
}

/// Promises never to roll back to before a checkpoint. A system's travel waits until one from after it is confirmed.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_confirm(
    engine: PrecastEngine,
    checkpoint: PrecastCheckpoint,
) -> PrecastStatus {
    guard(|| {
        with_engine(engine, |engine| Ok(engine.confirm(Checkpoint::from_words(checkpoint.opaque))?))
    })
}
