//! Indexes two armies, finds each unit's nearest enemy in range, and moves them all.

use kiddo::{ImmutableKdTree, SquaredEuclidean};
use precast::Limits;
use precast::glam::Vec2;
use precast_benches::armies::{self, Aim, RANGE};
use precast_benches::boxes::Drifting;

use super::grids::NearestGrid;
use crate::race::{Race, Row, step, sum_in_order};

struct Armies {
    units: Vec<Drifting>,
    aims: Vec<u32>,
    tick: u64,
}

impl Armies {
    /// `aim` is given the enemies, the number of the first, the units that look for them and their aims.
    fn step(&mut self, mut aim: impl FnMut(&[Drifting], usize, &[Drifting], &mut [u32])) {
        let half = self.units.len() / 2;
        let (reds, blues) = self.units.split_at(half);
        aim(blues, half, reds, &mut self.aims[..half]);
        aim(reds, 0, blues, &mut self.aims[half..]);
        self.units.iter_mut().for_each(|it| it.advance(self.tick));
        self.tick += 1;
    }

    fn digest(&mut self) -> u64 {
        sum_in_order(self.aims.iter().copied())
    }
}

pub fn run(n: usize) -> Row {
    let mut race = Race::default();
    let units = armies::units(n);
    let armies = || Armies { units: units.clone(), aims: vec![0; n], tick: 0 };
    race.add("precast", armies::engine(units.clone(), Limits::default().threads(1)), step, |it| {
        sum_in_order(it.world().entities().read::<&Aim>().into_iter().map(|aim| aim.0))
    });

    let mut grid = NearestGrid::new(armies::reach(n));
    let with_grid = move |armies: &mut Armies| {
        armies.step(|enemies, first, units, aims| {
            grid.fill(enemies, first);
            aims.iter_mut().zip(units).for_each(|(aim, it)| *aim = grid.nearest(it.center));
        });
    };
    race.add("limit", armies(), with_grid, Armies::digest);

    let mut points = Vec::new();
    let with_kiddo = move |armies: &mut Armies| {
        armies.step(|enemies, first, units, aims| {
            points.clear();
            points.extend(enemies.iter().map(|it| Vec2::to_array(&it.center)));
            let tree = ImmutableKdTree::<f32, 2>::new_from_slice(&points).unwrap();
            for (aim, it) in aims.iter_mut().zip(units) {
                let at = it.center.to_array();
                let found = tree.query(&at).nearest_one::<SquaredEuclidean<f32>>().execute();
                let is_in_range = found.distance <= RANGE * RANGE;
                *aim = if is_in_range { first as u32 + found.item } else { u32::MAX };
            }
        });
    };
    race.add("kiddo", armies(), with_kiddo, Armies::digest);
    race.run("nearest", n, 1, 4, 31).in_microseconds()
}
