//! What designers tune, in `units.csv` and `buildings.csv`.

use precast::prelude::*;
use precast::{Pad, Review};

/// An amount of each thing that workers gather.
#[derive(Clone, Copy, Debug, Default, PartialEq, Record)]
#[repr(C)]
pub struct Goods {
    /// From trees.
    #[precast(default = 0, range = 0..=100_000)]
    pub wood: u32,
    /// From rock.
    #[precast(default = 0, range = 0..=100_000)]
    pub stone: u32,
}

impl Goods {
    /// Both together.
    pub fn total(self) -> u32 {
        self.wood + self.stone
    }

    /// Adds more.
    pub fn add(&mut self, more: Self) {
        self.wood = self.wood.saturating_add(more.wood);
        self.stone = self.stone.saturating_add(more.stone);
    }

    /// What would be left after paying, if there is enough.
    pub fn less(self, cost: Self) -> Option<Self> {
        let wood = self.wood.checked_sub(cost.wood)?;
        Some(Self { wood, stone: self.stone.checked_sub(cost.stone)? })
    }
}

/// How a unit or a tower fights.
#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Weapon {
    /// The health that a hit takes.
    #[precast(range = 0..=10_000)]
    pub damage: i32,
    /// How far it reaches.
    #[precast(range = 1.0..=12.0, default = 1.2, unit = "cells")]
    pub range: f32,
    /// The time between attacks. With the longest range, the shortest keeps two arrows in the air.
    #[precast(range = 0.5..=60.0, default = 1.0, unit = "s")]
    pub reload: f32,
    /// Whether it looses an arrow, which takes time to land and can miss.
    #[precast(default = false)]
    pub shoots: bool,
    /// Whether it sets units and trees on fire.
    #[precast(default = false)]
    pub ignites: bool,
    _pad: Pad<2>,
}

/// What a breed does.
#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[repr(u8)]
pub enum Role {
    /// It gathers and builds.
    Worker,
    /// It fights for a player.
    Soldier,
    /// It makes for the keep.
    Raider,
}

/// A sort of unit.
#[derive(Clone, Copy, Definition)]
#[precast(rule = check_breed)]
#[repr(C)]
pub struct Breed {
    /// Its key, and its name on the screen.
    pub id: Text,
    /// Its picture.
    #[precast(asset_kind = "image")]
    pub sprite: Asset,
    /// What it starts with.
    #[precast(range = 1..=100_000)]
    pub health: i32,
    /// How fast it walks.
    #[precast(above = 0.0, range = 0.0..=8.0, unit = "cells/s")]
    pub speed: f32,
    /// For a worker, its tool.
    pub weapon: Weapon,
    /// What training it takes.
    #[precast(default = {})]
    pub cost: Goods,
    /// The building that trains it, if any does.
    pub trained_at: Maybe<Def<Design>>,
    /// How long that takes.
    #[precast(range = 0.0..=600.0, default = 4.0, unit = "s")]
    pub training: f32,
    /// What it does.
    pub role: Role,
    _pad: Pad<3>,
}

fn check_breed(breed: &Breed, review: &mut Review) {
    if breed.role == Role::Raider && breed.trained_at.get().is_some() {
        review.refuse("trained_at", "players cannot train a raider");
    }
}

/// A sort of building.
#[derive(Clone, Copy, Definition)]
#[repr(C)]
pub struct Design {
    /// Its key, and its name on the screen.
    pub id: Text,
    /// Its picture.
    #[precast(asset_kind = "image")]
    pub sprite: Asset,
    /// What it starts with.
    #[precast(range = 1..=100_000)]
    pub health: i32,
    /// What building it takes. Players cannot build one that has no cost.
    pub cost: Maybe<Goods>,
    /// With one, it is a tower.
    pub weapon: Maybe<Weapon>,
    /// The length of its sides.
    #[precast(range = 1..=4, unit = "cells")]
    pub size: u8,
    /// Whether it stores goods and can train units.
    #[precast(default = false)]
    pub is_hall: bool,
    /// Whether raiders make for it, and the game is lost when it falls.
    #[precast(default = false)]
    pub is_keep: bool,
    _pad: Pad<1>,
}
