//! A level's file, and the rule that the compiler checks it by.

use precast::prelude::*;
use precast::{LevelId, Map, Pad, Review, Uuid};

use crate::board::{Board, Cell, Direction, Pose};
use crate::program::{Action, Program, Starter, count_blocks};
use crate::proof::{check_actions, check_place, check_size, prove};

/// One level.
#[derive(Clone, Copy, Component)]
#[precast(camel_case, level_id = slug, level_uuid = id, rule = check)]
#[repr(C)]
pub struct Puzzle {
    /// The level's identity, which stays the same when its number changes.
    pub id: Uuid,
    /// The level's number.
    #[precast(pattern = "^[0-9]+$", length = 1..=16)]
    pub slug: Text,
    /// Its name in each locale, of 1 to 80 characters.
    #[precast(length = 1..)]
    pub title: Map<Text>,
    /// How many cells a row has.
    #[precast(range = 1..)]
    pub width: u32,
    /// How many rows the map has.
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
    /// How many blocks the solution has, `start` included.
    #[precast(range = 2..=99)]
    pub optimal_action_count: u16,
    /// A program that wins.
    pub optimal_solution: Program,
    /// How many cycles the solution takes.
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
    /// The level's map.
    pub fn board<'a>(&self, catalog: &'a Catalog) -> Board<'a> {
        let Self { width, height, target, .. } = *self;
        Board { catalog, rows: &catalog[self.map], width, height, target: [target.x, target.y] }
    }

    /// Its title in `locale`, or else in the game's base locale `en`, or else in the lowest locale.
    pub fn title<'a>(&self, locale: &str, catalog: &'a Catalog) -> &'a str {
        let titles = catalog.map(self.title);
        let lowest = || Some(titles.iter().next()?.1);
        titles.get(locale).or(titles.get("en")).or_else(lowest).map_or("", |&title| &catalog[title])
    }
}

const MAX_TITLE: usize = 80;

fn check(puzzle: &Puzzle, review: &mut Review) {
    let catalog = review.catalog();
    for (locale, &title) in catalog.map(puzzle.title).iter() {
        let length = catalog[title].chars().count();
        if !(1..=MAX_TITLE).contains(&length) {
            let message =
                format_args!("a title has 1 to {MAX_TITLE} characters, and this has {length}");
            review.out_of_range(&format!("title.{locale}"), message);
        }
    }
    let allowed = &catalog[puzzle.allowed_actions];
    check_actions(puzzle.default_actions, "defaultActions", allowed, review);
    check_actions(puzzle.optimal_solution, "optimalSolution", allowed, review);

    let blocks = count_blocks(puzzle.optimal_solution, catalog);
    if blocks != u64::from(puzzle.optimal_action_count) {
        let message = format_args!("the solution has {blocks} blocks, `start` included");
        review.out_of_range("optimalActionCount", message);
    }
    let Puzzle { player, target, .. } = puzzle;
    let board = puzzle.board(catalog);
    // `&` checks both places, so that both faults are reported.
    if check_size(&board, review)
        && (check_place(&board, "player", [player.x, player.y], review)
            & check_place(&board, "target", [target.x, target.y], review))
    {
        prove(&board, player.pose(), puzzle.optimal_solution, puzzle.optimal_iterations, review);
    }
}

/// The levels by number, so that `2` comes before `10`.
pub fn in_order(catalog: &Catalog) -> Vec<(LevelId, &str)> {
    let mut levels = Vec::from_iter(catalog.levels());
    levels.sort_by_key(|(_, slug)| slug.parse::<u64>().ok());
    levels
}
