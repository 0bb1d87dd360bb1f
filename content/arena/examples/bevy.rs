//! Arena inside a headless Bevy app. Bevy's fixed update is the clock, and each of its steps is one tick.

use std::time::Duration;

use arena::controls::{ATTACK, MOVE_X};
use bevy_app::{App, FixedUpdate, Last};
use bevy_ecs::prelude::{NonSendMut, Result};
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy};
use precast::{Engine, Input, Limits, Pack};

// Bevy's glam is another version than Precast's, so `scalar-math` does not reach it, and it keeps its SIMD.
const _: () = assert!(align_of::<bevy_math::Vec4>() == 16);

fn tick(mut engine: NonSendMut<Engine>) -> Result {
    let input = Input::default().axis(MOVE_X, 1.0).button(ATTACK, true);
    if engine.step(&[input])?.swapped {
        println!("tick {}: entered `{}`", engine.ticks(), engine.world().level().name());
    }
    Ok(())
}

/// Once a frame: loading, and all else that allocates.
fn maintain(mut engine: NonSendMut<Engine>) -> Result {
    Ok(engine.maintain(&mut ())?)
}

fn main() -> Result {
    let compiled = precast_build::Compiler::new(env!("CARGO_MANIFEST_DIR")).compile()?;
    let pack = Pack::from_bytes(compiled.pack.ok_or_else(|| compiled.report.render(false))?)?;
    let mut app = App::new();
    app.add_plugins(TimePlugin)
        .insert_resource(Time::<Fixed>::from_hz(60.0))
        // Forty frames a second, with no waiting.
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(25)))
        .insert_non_send(Engine::new(&arena::game(), pack, Limits::default())?)
        .add_systems(FixedUpdate, tick)
        .add_systems(Last, maintain);
    (0..200).for_each(|_| app.update());
    assert_eq!(app.world().non_send::<Engine>().world().level().name(), "second-room");
    Ok(())
}
