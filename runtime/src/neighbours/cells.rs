//! How a grid of points cuts up space.

use glam::DVec3;
use wide::f32x4;

use super::point::{Entry, Extent};

/// The largest coordinate, and the most cells to the unit, with which a search in floats cannot overflow.
pub(super) const MODEST: f32 = 1e12;

/// Cuts space into cubes. What lies outside is in the nearest.
#[derive(Clone, Copy)]
pub(super) struct Cells {
    pub origin: [f64; 3],
    /// Cells to the unit, and the reverse.
    pub scale: f64,
    pub size: f64,
    pub counts: [usize; 3],
    /// One less than the counts.
    last: [f64; 3],
}

impl Cells {
    pub const ONE: Self =
        Self { origin: [0.0; 3], scale: 1.0, size: 1.0, counts: [1; 3], last: [0.0; 3] };

    /// At most `most` cells over an extent. An axis along which that is thinner than a cell has one.
    pub fn new(Extent { min, max }: Extent, most: usize) -> Self {
        let sides = (max.as_dvec3() - min.as_dvec3()).to_array();
        let counts_at = |scale: f64| sides.map(|side| (side * scale) as usize + 1);
        let longest = DVec3::from_array(sides).max_element();
        if longest == 0.0 {
            return Self::ONE;
        }
        // A search, unlike a cube root, gives the same bits everywhere.
        let mut along_longest = 0;
        for step in (0..=most.ilog2()).rev().map(|power| 1 << power) {
            let counts = counts_at((along_longest + step) as f64 / longest);
            if counts.into_iter().fold(1, usize::saturating_mul) <= most {
                along_longest += step;
            }
        }
        if along_longest == 0 {
            return Self::ONE;
        }
        let scale = along_longest as f64 / longest;
        Self {
            origin: min.as_dvec3().to_array(),
            scale,
            size: 1.0 / scale,
            counts: counts_at(scale),
            last: counts_at(scale).map(|count| (count - 1) as f64),
        }
    }

    /// A coordinate, in cells from the origin.
    #[inline(always)]
    pub fn position(&self, axis: usize, coordinate: f64) -> f64 {
        (coordinate - self.origin[axis]) * self.scale
    }

    /// The cell at a position along an axis. A position on a border may be in either.
    #[inline(always)]
    pub fn cell(&self, axis: usize, position: f64) -> usize {
        // A cast to an integer takes several instructions. Adding 2^52 rounds, and leaves the integer in the low bits.
        let middle = if position > 0.5 { position - 0.5 } else { 0.0 };
        let middle = if middle < self.last[axis] { middle } else { self.last[axis] };
        (middle + (1u64 << 52) as f64).to_bits() as u32 as usize
    }

    /// The number of the first cell of a row.
    #[inline(always)]
    pub fn row(&self, y: usize, z: usize) -> usize {
        (z * self.counts[1] + y) * self.counts[0]
    }

    #[inline(always)]
    pub fn cells_of(&self, at: [f32; 3]) -> [usize; 3] {
        std::array::from_fn(|axis| self.cell(axis, self.position(axis, at[axis].into())))
    }

    /// Gives each entry the number of its cell.
    pub fn mark(self, entries: &mut [Entry]) {
        for entry in entries {
            let cell = |axis: usize| self.cell(axis, self.position(axis, entry.at[axis].into()));
            let z = if self.counts[2] > 1 { cell(2) } else { 0 };
            entry.mark = (self.row(cell(1), z) + cell(0)) as u32;
        }
    }
}

/// The cells of a 2D grid in floats. Each field holds X and Y twice, to work on two corners of a square at once.
#[derive(Clone, Copy)]
pub(super) struct FlatCells {
    pub origin: f32x4,
    pub scale: f32x4,
    pub last: f32x4,
}

impl FlatCells {
    /// `None` if floats cannot hold the cells, or the distances between points in this extent.
    pub fn new(cells: &Cells, Extent { min, max }: Extent) -> Option<Self> {
        let twice = |[x, y, _]: [f64; 3]| f32x4::from_array([x, y, x, y].map(|it| it as f32));
        let fits = min.abs().max(max.abs()).max_element() <= MODEST
            && cells.scale <= MODEST.into()
            && cells.counts.iter().all(|&count| count <= 1 << f32::MANTISSA_DIGITS);
        fits.then(|| Self {
            origin: twice(cells.origin),
            scale: twice([cells.scale; 3]),
            last: twice(cells.last),
        })
    }
}
