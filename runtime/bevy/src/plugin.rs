//! The plugin, which puts the resources and systems in place.

use bevy_app::{App, FixedUpdate, Plugin, PreUpdate};
use bevy_asset::{AssetApp, AssetPath, AssetServer};
use bevy_ecs::prelude::*;
use bevy_input::InputSystems;
use bevy_input::keyboard::KeyCode;
use bevy_input::mouse::MouseButton;
use bevy_time::TimePlugin;
use precast::{Game, Limits};

use crate::engine::Precast;
use crate::error::PrecastError;
use crate::input::PrecastInput;
use crate::loading::{self, Loading};
use crate::pack::{PackLoader, PrecastPack};
use crate::sets::PrecastSystems;
use crate::{keys, mirror, step};

/// Runs a game. Add it after `DefaultPlugins`, or after `MinimalPlugins` and `AssetPlugin`.
#[must_use]
pub struct PrecastPlugin {
    game: Game,
    pack: AssetPath<'static>,
    limits: Limits,
    level: Option<String>,
}

impl PrecastPlugin {
    /// Plays `game` with the pack at this asset path, from the pack's start level.
    pub fn new(game: Game, pack: impl Into<AssetPath<'static>>) -> Self {
        Self { game, pack: pack.into(), limits: Limits::default(), level: None }
    }

    /// Sets the engine's limits. Their tick rate becomes the rate of `Time<Fixed>`.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Starts in the level with this id.
    pub fn with_level(self, level: impl Into<String>) -> Self {
        Self { level: Some(level.into()), ..self }
    }
}

impl Plugin for PrecastPlugin {
    fn build(&self, app: &mut App) {
        assert!(
            app.world().contains_resource::<AssetServer>() && app.is_plugin_added::<TimePlugin>(),
            "add `PrecastPlugin` after `AssetPlugin` and `TimePlugin`, which `DefaultPlugins` has"
        );
        app.init_asset::<PrecastPack>().register_asset_loader(PackLoader(self.game.clone()));
        let pack = app.world().resource::<AssetServer>().load(&self.pack);
        let loading =
            Loading::new(self.game.clone(), self.limits.clone(), self.level.clone(), pack);
        let load = (
            loading::receive_pack,
            loading::maintain.run_if(resource_exists::<Precast>),
            loading::start.run_if(not(resource_exists::<Precast>)),
        );
        let keys = (keys::forward::<KeyCode>, keys::forward::<MouseButton>);
        app.insert_resource(loading)
            .init_resource::<PrecastInput>()
            .add_message::<PrecastError>()
            .configure_sets(
                PreUpdate,
                PrecastSystems::Keys.after(PrecastSystems::Load).after(InputSystems),
            )
            .add_systems(PreUpdate, load.chain().in_set(PrecastSystems::Load))
            .add_systems(PreUpdate, keys.chain().in_set(PrecastSystems::Keys))
            .add_systems(FixedUpdate, step::step.in_set(PrecastSystems::Step));
        mirror::build(app);
    }
}
