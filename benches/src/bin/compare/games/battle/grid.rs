//! The peers' index of one army: a counting sort into cells, whose size and bounds are tuned to this battle.

use precast::glam::Vec2;

use super::rules::{ELBOW_ROOM, Place, REACH, Surroundings};

/// Sizes from 2 to 4 are about as fast.
const CELL: f32 = 3.0;
/// With a margin, so that no search needs to check the edges.
const ORIGIN: f32 = -REACH - 12.0;
const SIDE: usize = (-2.0 * ORIGIN / CELL) as usize + 1;
/// The low bits of a distance, which say whose it is.
const SLOT: u64 = 0xffff;

#[derive(Default)]
pub struct Grid {
    starts: Vec<u16>,
    cells: Vec<u32>,
    /// Each unit's place, and the index of its entity.
    entries: Vec<(Vec2, u32)>,
}

#[inline(always)]
fn cell_of(at: Vec2) -> [usize; 2] {
    ((at - ORIGIN) * (1.0 / CELL)).as_ivec2().to_array().map(|it| it as usize)
}

impl Grid {
    #[inline(always)]
    pub fn fill(&mut self, places: &[Place], entities: impl Iterator<Item = u32>) {
        let Self { starts, cells, entries } = self;
        cells.clear();
        cells.extend(
            places.iter().map(|place| cell_of(place.0)).map(|[x, y]| (y * SIDE + x) as u32),
        );
        starts.clear();
        starts.resize(SIDE * SIDE + 2, 0);
        cells.iter().for_each(|&cell| starts[cell as usize + 2] += 1);
        starts.iter_mut().fold(0, |sum, start| {
            *start += sum;
            *start
        });
        entries.resize(places.len(), Default::default());
        for ((&cell, place), entity) in cells.iter().zip(places).zip(entities) {
            let next = &mut starts[cell as usize + 1];
            entries[usize::from(*next)] = (place.0, entity);
            *next += 1;
        }
    }

    /// Visits the entries in the cells that a square touches, with their slots.
    #[inline(always)]
    fn each_in_square(&self, at: Vec2, reach: f32, mut visit: impl FnMut(usize, Vec2)) {
        let [[left, bottom], [right, top]] = [at - reach, at + reach].map(cell_of);
        for row in bottom..top + 1 {
            let [first, end] = [left, right + 1].map(|x| usize::from(self.starts[row * SIDE + x]));
            for (slot, entry) in (first..).zip(&self.entries[first..end]) {
                visit(slot, entry.0);
            }
        }
    }
}

pub struct Sides<'a> {
    pub friends: &'a Grid,
    pub foes: &'a Grid,
}

impl Surroundings for Sides<'_> {
    type Handle = u32;

    /// Distances are doubles, as Precast's are, since floats would pick another foe now and then.
    #[inline(always)]
    fn nearest_foe(&self, at: Vec2, range: f32) -> Option<(u32, Vec2)> {
        // A distance's bits sort as it does, so one minimum finds the nearest with no branch.
        let rank_of = |reach: f32| (f64::from(reach) * f64::from(reach)).to_bits() | SLOT;
        let search = |reach: f32| {
            let mut best = rank_of(range);
            self.foes.each_in_square(at, reach, |slot, foe| {
                let distance = foe.as_dvec2().distance_squared(at.as_dvec2());
                best = best.min(distance.to_bits() & !SLOT | slot as u64);
            });
            best
        };
        let near = search(CELL / 2.0);
        let best = match near < rank_of(CELL / 2.0) {
            true => near,
            false => search(f64::from_bits(near).sqrt() as f32 + 0.01),
        };
        let &(foe, entity) = self.foes.entries.get((best & SLOT) as usize)?;
        Some((entity, foe - at))
    }

    #[inline(always)]
    fn each_friend(&self, at: Vec2, mut visit: impl FnMut(Vec2)) {
        self.friends.each_in_square(at, ELBOW_ROOM, |_, friend| visit(friend - at));
    }
}
