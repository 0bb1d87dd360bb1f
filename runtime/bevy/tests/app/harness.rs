//! An app whose clock the tests turn by hand, with its pack in a temporary folder.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use bevy_app::{App, TaskPoolPlugin, Update};
use bevy_asset::{AssetPlugin, AssetServer};
use bevy_ecs::prelude::*;
use bevy_input::InputPlugin;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::components::Transform;
use precast::{Edit, Fault, Limits, OfKind};
use precast_bevy::*;

use crate::game::{self, Burning, Curtain, Heal, Health, Place, Rock, Ship, Tether, Ticked};

const PACK: &str = "test.pack";
const TICK: Duration = Duration::from_millis(20);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub enum Look {
    Rock,
    Ship,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Bar(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Flames(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Rope(pub Option<precast::Entity>);

/// Every message that `Update` has read.
#[derive(Resource, Default)]
pub struct Heard {
    pub ticks: Vec<Ticked>,
    pub repeats: usize,
    pub curtains: Vec<Curtain>,
    pub errors: Vec<String>,
    pub worlds: usize,
}

fn listen(
    mut heard: ResMut<Heard>,
    mut ticks: MessageReader<PrecastEvent<Ticked>>,
    mut curtains: MessageReader<PrecastEvent<Curtain>>,
    mut errors: MessageReader<PrecastError>,
    mut worlds: MessageReader<PrecastWorldOpened>,
) {
    for tick in ticks.read() {
        heard.ticks.push(tick.event);
        heard.repeats += usize::from(tick.is_repeat);
    }
    heard.curtains.extend(curtains.read().map(|curtain| curtain.event));
    heard.errors.extend(errors.read().map(ToString::to_string));
    heard.worlds += worlds.read().count();
}

/// The errors that any test has logged.
pub struct Log(pub Mutex<Vec<String>>);

pub static LOG: Log = Log(Mutex::new(Vec::new()));

impl log::Log for Log {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

pub fn limits() -> Limits {
    Limits::default().tick_rate(50).threads(1).checkpoints(4)
}

pub fn plugin() -> PrecastPlugin {
    PrecastPlugin::new(game::game(), PACK).with_limits(limits())
}

pub struct Harness {
    pub app: App,
    assets: tempfile::TempDir,
}

impl Harness {
    /// An app that has run no frame, and mirrors nothing. With no bytes, the pack's file is missing.
    pub fn bare(plugin: PrecastPlugin, pack: Option<&[u8]>) -> Self {
        _ = log::set_logger(&LOG);
        log::set_max_level(log::LevelFilter::Error);
        let assets = tempfile::tempdir().unwrap();
        if let Some(pack) = pack {
            std::fs::write(assets.path().join(PACK), pack).unwrap();
        }
        let file_path = assets.path().display().to_string();
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), TimePlugin, InputPlugin))
            .add_plugins((AssetPlugin { file_path, ..AssetPlugin::default() }, plugin))
            .add_precast_event::<Ticked>()
            .add_precast_event::<Curtain>()
            .add_precast_order::<Heal>()
            .init_resource::<Heard>()
            .add_systems(Update, listen);
        Self { app, assets }
    }

    /// An app that mirrors the rocks and ships of its first world, which has not ticked.
    pub fn started(plugin: PrecastPlugin, rocks: usize) -> Self {
        let mut test = Self::bare(plugin, Some(&game::pack(rocks)));
        test.app
            .mirror::<OfKind<Rock>, _>(|()| Look::Rock)
            .mirror::<OfKind<Ship>, _>(|()| Look::Ship)
            .mirror::<&Health, _>(|health| Bar(health.0))
            .mirror::<&Burning, _>(|burning| Flames(burning.0))
            .mirror::<&Tether, _>(|tether| Rope(tether.to.get()))
            .mirror_transform::<Place, precast::With<Health>>(|at| {
                Transform::from_xyz(at.0, 0.0, 0.0)
            });
        test.wait(0.0, |test| test.heard().worlds == 1);
        test
    }

    pub fn new() -> Self {
        Self::started(plugin(), 2)
    }

    /// Runs one frame that lasts this many ticks.
    pub fn frame(&mut self, ticks: f64) {
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(TICK.mul_f64(ticks)));
        self.app.update();
    }

    /// Runs frames of this many ticks until `is_done`, since files are read on other threads.
    #[track_caller]
    pub fn wait(&mut self, ticks: f64, is_done: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !is_done(self) {
            assert!(Instant::now() < deadline, "timed out, with {:?}", self.heard().errors);
            self.frame(ticks);
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Writes the pack's file, and tells the asset server as its file watcher would.
    pub fn replace_pack(&mut self, bytes: &[u8]) {
        std::fs::write(self.assets.path().join(PACK), bytes).unwrap();
        self.app.world().resource::<AssetServer>().reload(PACK);
    }

    pub fn heard(&self) -> &Heard {
        self.app.world().resource()
    }

    pub fn precast(&mut self) -> Mut<'_, Precast> {
        self.app.world_mut().resource_mut()
    }

    pub fn world(&self) -> &precast::World {
        self.app.world().resource::<Precast>().world()
    }

    #[track_caller]
    pub fn edit<R>(&mut self, edit: impl FnOnce(&mut Edit<'_>) -> Result<R, Fault>) -> R {
        self.precast().edit(edit).unwrap()
    }

    pub fn find(&self, id: &str) -> precast::Entity {
        self.world().find(id).unwrap()
    }

    pub fn mirror_of(&self, entity: precast::Entity) -> Option<Entity> {
        self.app.world().resource::<PrecastEntities>().get(entity)
    }

    /// A component of a Precast entity's mirror.
    pub fn get<C: Component + Copy>(&self, entity: precast::Entity) -> Option<C> {
        self.app.world().get(self.mirror_of(entity)?).copied()
    }

    pub fn x_of(&self, entity: precast::Entity) -> f32 {
        self.get::<Transform>(entity).unwrap().translation.x
    }

    pub fn mirrors(&mut self) -> usize {
        self.app.world_mut().query::<&PrecastEntity>().iter(self.app.world()).count()
    }

    /// Compares every Bevy entity with a full reading of the world. The clock must be at a whole tick.
    #[track_caller]
    pub fn assert_in_step(&mut self) {
        let world = self.world();
        let entities = world.entities();
        let mut chosen = 0;
        for entity in entities.read::<precast::Entity>() {
            let health = entities.get::<Health>(entity).ok();
            let burning = entities.get::<Burning>(entity).ok();
            let tether = entities.get::<Tether>(entity).ok();
            let is_chosen = health.is_some() || burning.is_some();
            chosen += usize::from(is_chosen);
            let source = self.get::<PrecastEntity>(entity).map(|it| (it.entity(), it.handle()));
            assert_eq!(source, is_chosen.then(|| (entity, world.handle(entity))));
            let look = health.map(|_| if tether.is_some() { Look::Ship } else { Look::Rock });
            assert_eq!(self.get(entity), look);
            assert_eq!(self.get(entity), health.map(|it| Bar(it.0)));
            assert_eq!(self.get(entity), burning.map(|it| Flames(it.0)));
            assert_eq!(self.get(entity), tether.map(|it| Rope(it.to.get())));
            assert_eq!(self.get::<Transform>(entity).is_some(), health.is_some());
        }
        for (entity, at, ()) in entities.read::<(precast::Entity, &Place, precast::With<Health>)>()
        {
            // A ship may be shown a tick behind.
            let speed = entities.get::<game::Speed>(entity).map_or(0.0, |it| it.0);
            assert!([at.0, at.0 - speed].contains(&self.x_of(entity)), "{}", world.show(entity));
        }
        assert_eq!(self.mirrors(), chosen);
    }
}
