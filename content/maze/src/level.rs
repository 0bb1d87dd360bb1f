//! A level's file.

use precast::prelude::*;
use precast::{LevelId, Map, Pad, Uuid};

use crate::board::{Cell, Direction, Pose};
use crate::program::{Action, Program, Starter};

/// One level.
#[derive(Clone, Copy, Component)]
#[precast(camel_case, level_id = slug, level_uuid = id, rule = crate::proof::check)]
#[repr(C)]
pub struct Puzzle {
    /// It stays the same when the level moves in the order.
    pub id: Uuid,
    /// The level's number.
    #[precast(pattern = "^[0-9]+$", length = 1..=16)]
    pub slug: Text,
    /// Its name in each locale, of 1 to 80 characters.
    #[precast(length = 1..)]
    pub title: Map<Text>,
    /// The cells in a row.
    #[precast(range = 1..)]
    pub width: u32,
    /// The rows.
    #[precast(range = 1..)]
    pub height: u32,
    /// Rows, from the top down.
    pub map: List<List<Cell>>,
    /// Where the mouse starts.
    pub player: Player,
    /// Where the cheese is.
    pub target: Target,
    /// The blocks that a program may use.
    #[precast(length = 1.., unique)]
    pub allowed_actions: List<Action>,
    /// The program that a player starts with.
    #[precast(default = [])]
    pub default_actions: List<Starter>,
    /// Themes for kinds of cell.
    #[precast(default = {})]
    pub looks: Looks,
    /// The solution's blocks, `start` included.
    #[precast(range = 2..=99)]
    pub optimal_action_count: u16,
    /// A program that wins.
    pub optimal_solution: Program,
    /// The solution's cycles.
    #[precast(range = 1..=3_000_000_000)]
    pub optimal_iterations: u64,
}

#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Player {
    pub x: u32,
    pub y: u32,
    #[precast(default = Direction::Right)]
    pub direction: Direction,
    pub _pad: Pad<3>,
    pub color: Maybe<Text>,
}

impl Player {
    pub fn pose(&self) -> Pose {
        Pose::new(self.x, self.y, self.direction)
    }
}

#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Target {
    pub x: u32,
    pub y: u32,
    pub color: Maybe<Text>,
}

/// A theme.
#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[allow(missing_docs)]
#[repr(u8)]
pub enum Terrain {
    Default,
    Amber,
    Forest,
    Frost,
    IcyBlue,
    Legend,
    Boss,
    Stone,
    Ice,
}

#[derive(Clone, Copy, Record)]
#[repr(C)]
struct Look {
    terrain: Terrain,
}

/// The themes that a level chooses.
#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Looks {
    ground: Maybe<Look>,
    wall: Maybe<Look>,
    ice: Maybe<Look>,
    lava: Maybe<Look>,
    hole: Maybe<Look>,
}

impl Looks {
    /// Ice is always ice, and a trap with no look of its own has the ground's.
    pub fn terrain(&self, cell: Cell) -> Terrain {
        let look = match cell {
            Cell::Ice => return Terrain::Ice,
            Cell::Ground => self.ground.get(),
            Cell::Wall => self.wall.get(),
            Cell::Lava => self.lava.get().or(self.ground.get()),
            Cell::Hole => self.hole.get().or(self.ground.get()),
        };
        look.map_or(Terrain::Default, |look| look.terrain)
    }
}

impl Puzzle {
    /// Its title in `locale`, or else in the game's base locale `en`, or else in the lowest locale.
    pub fn title<'a>(&self, locale: &str, catalog: &'a Catalog) -> &'a str {
        let titles = catalog.map(self.title);
        let lowest = || Some(titles.iter().next()?.1);
        titles.get(locale).or(titles.get("en")).or_else(lowest).map_or("", |&title| &catalog[title])
    }
}

/// The levels by number, so that `2` comes before `10`.
pub fn in_order(catalog: &Catalog) -> Vec<(LevelId, &str)> {
    let mut levels = Vec::from_iter(catalog.levels());
    levels.sort_by_key(|(_, slug)| slug.parse::<u64>().ok());
    levels
}
