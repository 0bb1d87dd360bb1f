//! The cells of the map, and what the systems ask of them most often.

use precast::prelude::*;
use precast::{Level, TileInfo};

/// The layer of the Tiled map that play changes.
pub const GROUND: &str = "ground";
/// The class of the tile under a building.
pub(crate) const FOUNDATION: &str = "foundation";

/// Goes between places and the numbers of cells. Nothing enters the outermost cells, so all others have four neighbours.
#[derive(Clone, Copy)]
pub struct Map {
    origin: Vec2,
    /// In cells.
    pub width: usize,
    /// In cells.
    pub height: usize,
    /// The corners of the part that can be entered.
    inner: [Vec2; 2],
}

impl Map {
    /// The map of a level.
    pub fn of(level: Level) -> Self {
        let bounds = level.bounds();
        let size = bounds.max - bounds.min;
        let inner = [bounds.min + 1.01, bounds.max - 1.01];
        Self { origin: bounds.min, width: size.x as usize, height: size.y as usize, inner }
    }

    pub(crate) fn cells(level: Level) -> usize {
        let map = Self::of(level);
        map.width * map.height
    }

    /// The nearest place that can be entered.
    #[inline(always)]
    pub fn clamp(self, at: Vec2) -> Vec2 {
        at.max(self.inner[0]).min(self.inner[1])
    }

    /// The cell at a place, or else the nearest that can be entered.
    #[inline(always)]
    pub fn cell(self, at: Vec2) -> usize {
        let cell = (self.clamp(at) - self.origin).as_ivec2();
        cell.y as usize * self.width + cell.x as usize
    }

    /// The middle of a cell.
    #[inline]
    pub fn center(self, cell: usize) -> Vec2 {
        self.origin + Vec2::new((cell % self.width) as f32, (cell / self.width) as f32) + 0.5
    }

    /// The cells of the square with this middle and side, less those that cannot be entered.
    #[inline]
    pub fn square(self, center: Vec2, side: u8) -> impl Iterator<Item = usize> + Clone {
        let reach = f32::from(side - 1) / 2.0;
        let [first, last] = [center - reach, center + reach].map(|corner| self.cell(corner));
        let across = (last - first) % self.width;
        (first..=last).step_by(self.width).flat_map(move |start| start..=start + across)
    }

    /// The nearest place at which a building of this size covers whole cells of the map.
    pub fn snap(self, at: Vec2, size: u8) -> Vec2 {
        let reach = f32::from(size - 1) / 2.0;
        let at = at.max(self.inner[0] + reach).min(self.inner[1] - reach);
        self.center(self.cell(at - reach)) + reach
    }
}

/// What a cell's tile means to those who walk.
#[derive(Clone, Copy, Default, Record)]
#[repr(C)]
pub struct Ground {
    /// Whether it stops the players' units. They have gates in their own walls.
    pub is_solid: bool,
    /// How many cells a raider would go out of its way rather than break through. It is 0 for open ground.
    pub detour: u8,
}

impl Ground {
    /// The detour of a cell that raiders cannot break through, such as water.
    pub(crate) const NO_WAY: u8 = u8::MAX;

    pub(crate) fn of(tile: TileInfo) -> Self {
        let properties = tile.properties();
        let is_solid = properties.is_true("solid");
        let detour = (properties.number("detour").unwrap_or(0.0) as u8).max(is_solid.into());
        let can_pass = detour == 0 || properties.text("yields").is_some() || tile.is(FOUNDATION);
        Self {
            is_solid,
            detour: if can_pass { detour.min(Self::NO_WAY - 1) } else { Self::NO_WAY },
        }
    }

    /// Whether raiders can walk on it.
    #[inline(always)]
    pub fn is_open(self) -> bool {
        self.detour == 0
    }
}

/// The tree, rock, building or blueprint on a cell.
#[derive(Clone, Copy, Default, Record)]
#[repr(C)]
pub struct Occupant(pub Entity);
