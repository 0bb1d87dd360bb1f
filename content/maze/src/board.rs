//! The map, and how the mouse moves on it.

use precast::Pad;
use precast::prelude::*;

use crate::program::Condition;

/// What a cell of the map is.
#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[allow(missing_docs)]
#[repr(u8)]
pub enum Cell {
    Ground,
    Wall,
    Ice,
    Lava,
    Hole,
}

impl Cell {
    pub(crate) fn is_trap(self) -> bool {
        matches!(self, Self::Lava | Self::Hole)
    }
}

/// A facing.
#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[allow(missing_docs)]
#[repr(u8)]
pub enum Direction {
    Up,
    Right,
    Down,
    Left,
}

/// Where the mouse is, and where it looks.
#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Pose {
    /// The column, from the left.
    pub x: u32,
    /// The row, from the top.
    pub y: u32,
    /// Where a move takes it.
    pub facing: Direction,
    _pad: Pad<3>,
}

impl PartialEq for Pose {
    fn eq(&self, other: &Self) -> bool {
        (self.x, self.y, self.facing) == (other.x, other.y, other.facing)
    }
}

impl Pose {
    pub(crate) fn new(x: u32, y: u32, facing: Direction) -> Self {
        Self { x, y, facing, _pad: Pad::default() }
    }

    pub(crate) fn right(self) -> Self {
        use Direction::{Down, Left, Right, Up};
        Self { facing: [Right, Down, Left, Up][self.facing as usize], ..self }
    }

    pub(crate) fn left(self) -> Self {
        self.right().right().right()
    }

    /// Past the top or left edge, a coordinate wraps to one that no map has.
    fn ahead(self) -> Self {
        let (x, y) = [(0, -1), (1, 0), (0, 1), (-1, 0)][self.facing as usize];
        Self { x: self.x.wrapping_add_signed(x), y: self.y.wrapping_add_signed(y), ..self }
    }
}

/// A level's map and its cheese, read in place.
pub struct Board<'a> {
    pub(crate) catalog: &'a Catalog,
    pub(crate) rows: &'a [List<Cell>],
    /// The size that the level states, which its rule checks against `rows`.
    pub(crate) width: u32,
    pub(crate) height: u32,
    /// The X and Y of the cheese.
    pub(crate) target: [u32; 2],
}

impl Board<'_> {
    /// The cell at a place. Everything outside the map is wall.
    pub fn cell(&self, x: u32, y: u32) -> Cell {
        let row = self.rows.get(y as usize);
        row.and_then(|&row| self.catalog[row].get(x as usize).copied()).unwrap_or(Cell::Wall)
    }

    pub(crate) fn is_target(&self, pose: Pose) -> bool {
        [pose.x, pose.y] == self.target
    }

    fn step(&self, pose: Pose) -> Option<Pose> {
        Some(pose.ahead()).filter(|next| self.cell(next.x, next.y) != Cell::Wall)
    }

    pub(crate) fn holds(&self, condition: Condition, pose: Pose) -> bool {
        let looking = match condition {
            Condition::PathAhead => pose,
            Condition::PathLeft => pose.left(),
            Condition::PathRight => pose.right(),
        };
        self.step(looking).is_some()
    }

    /// Where a move ends, its slide included, unless its first step is blocked.
    pub(crate) fn forward(&self, pose: Pose) -> Option<Pose> {
        let slides = |at: &Pose| self.cell(at.x, at.y) == Cell::Ice && !self.is_target(*at);
        std::iter::successors(self.step(pose), |at| self.step(*at).filter(|_| slides(at))).last()
    }
}
