//! The limits: grids that a game would write for one case, knowing the size of its world and of its bodies.

use std::ops::Range;

use precast::glam::Vec2;
use precast_benches::armies::RANGE;
use precast_benches::boxes::Drifting;
use precast_benches::crowds::Crowds;

use super::pairs::{Corners, corners, overlap};

const END: u32 = u32::MAX;

/// Square cells over a square world, with a border that nothing reaches.
#[derive(Clone, Copy)]
struct Cells {
    origin: f32,
    scale: f32,
    side: usize,
}

impl Cells {
    fn new(reach: f32, size: f32) -> Self {
        let origin = -reach - 4.0 * size;
        Self { origin, scale: 1.0 / size, side: (-2.0 * origin / size) as usize + 1 }
    }

    #[inline(always)]
    fn along(self, coordinate: f32) -> usize {
        ((coordinate - self.origin) * self.scale) as u32 as usize
    }

    #[inline(always)]
    fn at(self, point: Vec2) -> usize {
        self.along(point.y) * self.side + self.along(point.x)
    }

    /// The cells of each row between two corners.
    #[inline(always)]
    fn rows(self, [min, max]: Corners) -> impl Iterator<Item = Range<usize>> {
        let [left, right] = [min.x, max.x].map(|x| self.along(x));
        (self.along(min.y)..self.along(max.y) + 1)
            .map(move |y| y * self.side + left..y * self.side + right + 1)
    }
}

/// Items that a counting sort has put in order of their cells.
struct Sorted<T> {
    cells: Cells,
    starts: Vec<u32>,
    items: Vec<(T, u32)>,
}

impl<T: Copy + Default> Sorted<T> {
    fn new(cells: Cells) -> Self {
        Self { cells, starts: vec![0; cells.side * cells.side + 2], items: Vec::new() }
    }

    fn fill(&mut self, boxes: &[Drifting], first: usize, item: impl Fn(&Drifting) -> (Vec2, T)) {
        self.starts.fill(0);
        boxes.iter().for_each(|it| self.starts[self.cells.at(item(it).0) + 2] += 1);
        self.starts.iter_mut().fold(0, |sum, count| {
            *count += sum;
            *count
        });
        self.items.resize(boxes.len(), Default::default());
        for (number, (at, item)) in (first as u32..).zip(boxes.iter().map(item)) {
            let next = &mut self.starts[self.cells.at(at) + 1];
            self.items[*next as usize] = (item, number);
            *next += 1;
        }
    }

    #[inline(always)]
    fn within(&self, cells: Range<usize>) -> &[(T, u32)] {
        &self.items[self.starts[cells.start] as usize..self.starts[cells.end] as usize]
    }
}

/// A list for each cell, which is emptied by visiting only the cells in use.
struct Linked {
    cells: Cells,
    heads: Vec<u32>,
    /// A box, its number, its cell, and the next entry there.
    entries: Vec<(Corners, u32, u32, u32)>,
}

impl Linked {
    fn new(cells: Cells) -> Self {
        Self { cells, heads: vec![END; cells.side * cells.side], entries: Vec::new() }
    }

    fn clear(&mut self) {
        self.entries.drain(..).for_each(|(_, _, cell, _)| self.heads[cell as usize] = END);
    }

    #[inline(always)]
    fn add(&mut self, cell: usize, corners: Corners, number: u32) {
        let next = std::mem::replace(&mut self.heads[cell], self.entries.len() as u32);
        self.entries.push((corners, number, cell as u32, next));
    }

    #[inline(always)]
    fn overlapping(&self, cell: usize, corners: Corners, mut visit: impl FnMut(u32)) {
        let mut at = self.heads[cell];
        while let Some(&(other, number, _, next)) = self.entries.get(at as usize) {
            if overlap(corners, other) {
                visit(number);
            }
            at = next;
        }
    }
}

/// For `still-bodies`, one grid that is made once and one for the walkers. For `bullets`, one of the enemies.
pub struct PairGrids {
    crowds: Crowds,
    tick: u64,
    still: Sorted<Corners>,
    moving: Linked,
    pub pairs: Vec<[u32; 2]>,
}

impl PairGrids {
    pub fn new(crowds: Crowds) -> Self {
        let mut still = Sorted::new(Cells::new(crowds.reach, 2.0));
        still.fill(&crowds.targets, crowds.walkers.len(), |it| (corners(it)[0], corners(it)));
        let moving =
            Linked::new(Cells::new(crowds.reach, if crowds.has_bullets { 2.0 } else { 4.0 }));
        Self { crowds, tick: 0, still, moving, pairs: Vec::new() }
    }

    pub fn step(&mut self) {
        self.moving.clear();
        self.pairs.clear();
        if self.crowds.has_bullets {
            self.shoot()
        } else {
            self.walk()
        }
        self.tick += 1;
    }

    /// A box is kept in the cell of its lower left corner, and none is larger than 1.
    fn walk(&mut self) {
        let Self { crowds, tick, still, moving, pairs } = self;
        for (number, it) in (0..).zip(&mut crowds.walkers) {
            it.advance(*tick);
            let own = corners(it);
            let near = [own[0] - 1.0, own[1]];
            for row in still.cells.rows(near) {
                let met = still.within(row).iter().filter(|other| overlap(own, other.0));
                pairs.extend(met.map(|other| [number, other.1]));
            }
            for cell in moving.cells.rows(near).flatten() {
                moving.overlapping(cell, own, |other| pairs.push([number, other]));
            }
            moving.add(moving.cells.at(own[0]), own, number);
        }
    }

    /// An enemy is in each cell from which a bullet's middle could reach it, so a bullet looks in one.
    fn shoot(&mut self) {
        let Self { crowds, tick, moving, pairs, .. } = self;
        for (number, it) in (crowds.walkers.len() as u32..).zip(&mut crowds.targets) {
            it.advance(*tick);
            let own = corners(it);
            for cell in moving.cells.rows([own[0] - 0.11, own[1] + 0.11]).flatten() {
                moving.add(cell, own, number);
            }
        }
        let tick = *tick;
        for (number, it) in (0..).zip(&mut crowds.walkers) {
            it.advance(tick);
            let cell = moving.cells.at(it.center);
            moving.overlapping(cell, corners(it), |other| pairs.push([number, other]));
        }
    }
}

/// For `nearest`: a grid of one army, in which the nine nearest cells are searched first.
pub struct NearestGrid(Sorted<Vec2>);

impl NearestGrid {
    const CELL: f32 = RANGE / 2.0;

    pub fn new(reach: f32) -> Self {
        Self(Sorted::new(Cells::new(reach, Self::CELL)))
    }

    pub fn fill(&mut self, units: &[Drifting], first: usize) {
        self.0.fill(units, first, |it| (it.center, it.center));
    }

    #[inline(always)]
    pub fn nearest(&self, at: Vec2) -> u32 {
        // A distance's bits sort as it does, so one minimum finds the nearest with no branch.
        let rank = |distance: f32, number| u64::from(distance.to_bits()) << 32 | u64::from(number);
        let home = self.0.cells.at(at);
        let search = |rings: usize| {
            let first = home - rings * self.0.cells.side - rings;
            let rows = (0..=2 * rings).map(|row| first + row * self.0.cells.side);
            rows.flat_map(|start| self.0.within(start..start + 2 * rings + 1))
                .map(|&(point, number)| rank(point.distance_squared(at), number))
                .fold(rank(RANGE * RANGE, END), u64::min)
        };
        let near = search(1);
        (if near < rank(Self::CELL * Self::CELL, 0) { near } else { search(2) }) as u32
    }
}
