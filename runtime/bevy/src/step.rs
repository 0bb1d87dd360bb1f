//! Runs one tick in each fixed step.

use bevy_ecs::prelude::*;
use precast::{FrameError, Input};

use crate::engine::{Precast, WorldId};
use crate::error::{Errors, PrecastError};
use crate::input::PrecastInput;

/// What the app has been told already, since the cause would be there again in every step.
#[derive(Default)]
pub(crate) struct Reported {
    /// The world whose fault it knows of.
    fault: Option<WorldId>,
    /// The highest player that it knows to be missing.
    player: usize,
}

pub(crate) fn step(
    precast: Option<ResMut<Precast>>,
    mut input: ResMut<PrecastInput>,
    mut inputs: Local<Vec<Input>>,
    mut reported: Local<Reported>,
    mut errors: Errors,
) {
    // Taken even with no engine, so that the first world does not get the taps from a loading screen.
    inputs.clear();
    inputs.extend(input.take_step());
    let Some(mut precast) = precast else { return };

    let world = precast.world_id();
    // A rollback undoes a fault, so the next one is news.
    reported.fault.take_if(|_| precast.world().fault().is_none());
    let mut result = precast.step(&inputs);
    if let Err(FrameError::TooManyPlayers { given, capacity }) = result {
        if std::mem::replace(&mut reported.player, given - 1) != given - 1 {
            errors.report(PrecastError::UnknownPlayer(given - 1));
        }
        result = precast.step(&inputs[..capacity]);
    }
    let Some(error) = result.map_or_else(Some, |frame| frame.parting_fault) else { return };
    if reported.fault.replace(world) != Some(world) {
        errors.report(PrecastError::Stopped(error));
    }
}
