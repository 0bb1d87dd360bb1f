//! Loading the next world while the active one goes on.

mod assets;
mod failures;
mod publication;
mod reloads;
mod simulator;
mod stages;
mod starting_values;
mod threads;

use precast::prelude::*;
use precast_tests::voyage::Hull;

fn hull(engine: &Engine) -> u32 {
    engine.world().entities().get::<Hull>(engine.world().find("ship-0").unwrap()).unwrap().0
}
