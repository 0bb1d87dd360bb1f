//! A game inside a Bevy app with no window: `cargo run --example headless`.
//!
//! A ship flies while a key is held. Then its pack is replaced, first by a broken one and then by a good one.

use std::time::{Duration, Instant};

use bevy_app::{App, TaskPoolPlugin, Update};
use bevy_asset::{AssetPlugin, AssetServer};
use bevy_ecs::prelude::*;
use bevy_input::keyboard::KeyCode;
use bevy_input::{ButtonInput, InputPlugin};
use bevy_time::TimePlugin;
use bevy_transform::components::Transform;
use precast_bevy::{PrecastAppExt, PrecastError, PrecastEvent, PrecastPlugin};

/// The simulation, which knows nothing of Bevy.
mod game {
    use precast::prelude::*;
    use precast::{Action, Interpolate, LevelBuilder};

    const THRUST: usize = 0;

    #[derive(Clone, Copy, Component)]
    #[repr(C)]
    pub struct Place(pub Vec2);

    impl Interpolate for Place {
        fn interpolate(&self, next: &Self, alpha: f32) -> Self {
            Self(self.0.lerp(next.0, alpha))
        }
    }

    #[derive(Clone, Copy, Kind)]
    pub struct Ship(Place);

    #[derive(Clone, Copy)]
    pub struct Ignited;

    fn fly(t: &mut Tick) -> Result<(), Fault> {
        let controls = t.input.player(0);
        if controls.pressed(THRUST) {
            t.events.emit(Ignited)?;
        }
        if controls.held(THRUST) {
            let dt = t.dt;
            t.entities.query::<&mut Place>().for_each(move |place| place.0.x += 10.0 * dt);
        }
        Ok(())
    }

    pub fn game() -> Game {
        Game::new("flight")
            .kind::<Ship>(0)
            .event::<Ignited>(1)
            .action("thrust", Action::Button(THRUST))
            .bind("Space", "thrust", 1.0)
            .system(fly)
    }

    /// A real game has the compiler make its pack from content files.
    pub fn pack(height: f32) -> Result<Vec<u8>, Box<dyn std::error::Error + Send + Sync>> {
        let mut level = LevelBuilder::new("sky");
        level.place("ship", Ship(Place(Vec2::new(0.0, height))));
        let mut pack = game().pack_builder("flight")?;
        pack.add_level(level);
        Ok(pack.finish()?.to_vec())
    }
}

// Bevy's glam is another version than Precast's, so `scalar-math` does not reach it, and it keeps its SIMD.
#[cfg(target_arch = "x86_64")]
const _: () = assert!(align_of::<Transform>() == 16);

#[derive(Resource, Default)]
struct Failures(usize);

fn report(
    mut ignitions: MessageReader<PrecastEvent<game::Ignited>>,
    mut errors: MessageReader<PrecastError>,
    mut failures: ResMut<Failures>,
) {
    for _ in ignitions.read() {
        println!("ignition");
    }
    for error in errors.read() {
        println!("{error}");
        failures.0 += 1;
    }
}

/// Runs frames until the ship and the count of failures are as `is_done` wants them.
fn run_until(app: &mut App, is_done: impl Fn(&Transform, usize) -> bool) -> Result {
    let deadline = Instant::now() + Duration::from_secs(60);
    let mut ships = app.world_mut().query::<&Transform>();
    while Instant::now() < deadline {
        app.update();
        let failures = app.world().resource::<Failures>().0;
        if let Some(ship) = ships.iter(app.world()).find(|ship| is_done(ship, failures)) {
            println!("the ship is at {:.1}", ship.translation);
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Err("the ship did not do as expected within a minute".into())
}

fn main() -> Result {
    let assets = tempfile::tempdir()?;
    let file = assets.path().join("flight.pack");
    std::fs::write(&file, game::pack(1.0)?)?;

    let mut app = App::new();
    let file_path = assets.path().display().to_string();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, InputPlugin))
        .add_plugins(AssetPlugin { file_path, ..AssetPlugin::default() })
        .add_plugins(PrecastPlugin::new(game::game(), "flight.pack"))
        .mirror_transform::<game::Place, ()>(|place| Transform::from_xyz(place.0.x, place.0.y, 0.0))
        .add_precast_event::<game::Ignited>()
        .init_resource::<Failures>()
        .add_systems(Update, report);
    run_until(&mut app, |ship, _| ship.translation.y == 1.0)?;

    app.world_mut().resource_mut::<ButtonInput<KeyCode>>().press(KeyCode::Space);
    run_until(&mut app, |ship, _| ship.translation.x > 2.0)?;

    // With Bevy's feature `file_watcher`, writing the file is enough.
    let server = app.world().resource::<AssetServer>().clone();
    std::fs::write(&file, "not a pack")?;
    server.reload("flight.pack");
    run_until(&mut app, |ship, failures| failures > 0 && ship.translation.x > 4.0)?;

    std::fs::write(&file, game::pack(7.0)?)?;
    server.reload("flight.pack");
    run_until(&mut app, |ship, _| ship.translation.y == 7.0)
}
