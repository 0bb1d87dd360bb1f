//! Saves that are loaded by the game and content that wrote them. `updates` covers later releases.

mod damage;
mod files;
mod round_trip;
mod sections;

use precast::prelude::*;
use precast_tests::storm::{self, play};

/// An engine that has played long enough to have every kind of state.
fn stormy() -> Engine {
    let mut engine = storm::engine(Limits::default());
    play(&mut engine, 11, 30, false);
    engine
}
