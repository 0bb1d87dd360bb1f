//! The game's types, from which its schema follows.

use precast::LevelId;
use precast::prelude::*;

/// Where an entity is and how it is drawn. +X is right and +Y is up.
#[derive(Clone, Copy, Component)]
#[precast(transform, required)]
#[repr(C)]
pub struct Transform {
    /// Its middle.
    #[precast(range = -100_000.0..=100_000.0, unit = "m")]
    pub position: Vec2,
    /// Anticlockwise. It affects only the picture.
    #[precast(range = -1000.0..=1000.0, unit = "rad")]
    pub rotation: f32,
    /// Its size, where 1 is normal.
    #[precast(above = 0.0, range = ..=1000.0)]
    pub scale: Vec2,
}

/// The player's settings.
#[derive(Clone, Copy, Component)]
#[precast(name = "player")]
#[repr(C)]
pub struct Hero {
    /// How fast it walks.
    #[precast(above = 0.0, range = ..=32.0, unit = "m/s")]
    pub speed: f32,
    /// How many blows it can take.
    #[precast(range = 1..)]
    pub health: u32,
    /// Its picture.
    #[precast(asset_kind = "image")]
    pub sprite: Asset,
}

/// Settings that enemies can share.
#[derive(Clone, Copy, Definition)]
#[repr(C)]
pub struct Breed {
    /// The key by which enemies name it.
    pub id: Text,
    /// How fast it walks.
    #[precast(above = 0.0, range = ..=32.0, unit = "m/s")]
    pub speed: f32,
    /// How many blows it can take.
    #[precast(range = 1..)]
    pub health: u32,
    /// Its picture.
    #[precast(asset_kind = "image")]
    pub sprite: Asset,
}

/// An enemy's settings.
#[derive(Clone, Copy, Component)]
#[precast(name = "enemy", inherits = breed)]
#[repr(C)]
pub struct Hunter {
    /// Supplies whichever of the settings below are left out.
    pub breed: Maybe<Def<Breed>>,
    /// How fast it walks.
    #[precast(above = 0.0, range = ..=32.0, unit = "m/s")]
    pub speed: f32,
    /// How many blows it can take.
    #[precast(range = 1..)]
    pub health: u32,
    /// Its picture.
    #[precast(asset_kind = "image")]
    pub sprite: Asset,
    /// The player that it walks at.
    pub target: Link<Hero>,
}

/// An exit's settings.
#[derive(Clone, Copy, Component)]
#[precast(name = "exit")]
#[repr(C)]
pub struct Doorway {
    /// Half its width and height.
    #[precast(above = 0.0, range = ..=100_000.0, unit = "m")]
    pub half_extent: Vec2,
    /// Where it leads.
    pub next_level: LevelId,
}

/// The one that you control.
#[derive(Clone, Copy, Kind)]
pub struct Player(pub Transform, pub Hero);

/// Hunts the player.
#[derive(Clone, Copy, Kind)]
pub struct Enemy(pub Transform, pub Hunter);

/// Leads to another level.
#[derive(Clone, Copy, Kind)]
pub struct Exit(pub Transform, pub Doorway);
