//! The game's types, from which its schema follows.

use precast::prelude::*;
use precast::{Interpolate, LevelId};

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

impl Interpolate for Transform {
    fn interpolate(&self, next: &Self, alpha: f32) -> Self {
        Self { position: self.position + (next.position - self.position) * alpha, ..*next }
    }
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

/// How a player or an enemy is faring.
#[derive(Clone, Copy, Default, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Fighter {
    /// How fast it walks.
    pub speed: f32,
    /// How many more blows it can take.
    pub health: u32,
    /// The ticks until it can strike again.
    pub wait: u32,
}

/// An entry of the pause menu.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Record)]
#[repr(u8)]
#[allow(missing_docs)]
pub enum Choice {
    Resume,
    Restart,
}

/// The pause menu's selected entry.
#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Selected(pub Choice);

/// How many enemies have been killed, in all levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Record)]
#[repr(C)]
pub struct Score(pub u32);

/// The one that you control.
#[derive(Clone, Copy, Kind)]
#[precast(recipe = ready_player)]
pub struct Player(pub Transform, pub Hero, pub Fighter);

fn ready_player(Player(_, hero, fighter): &mut Player, _: &Catalog) -> Result<(), Fault> {
    *fighter = Fighter { speed: hero.speed, health: hero.health, wait: 0 };
    Ok(())
}

/// Hunts the player.
#[derive(Clone, Copy, Kind)]
#[precast(recipe = ready_enemy)]
pub struct Enemy(pub Transform, pub Hunter, pub Fighter);

fn ready_enemy(Enemy(_, hunter, fighter): &mut Enemy, _: &Catalog) -> Result<(), Fault> {
    *fighter = Fighter { speed: hunter.speed, health: hunter.health, wait: 0 };
    Ok(())
}

/// Leads to another level.
#[derive(Clone, Copy, Kind)]
pub struct Exit(pub Transform, pub Doorway);

/// The pause menu. The game spawns it, so a level need not.
#[derive(Clone, Copy, Kind)]
pub struct Menu(pub Transform, pub Selected);
