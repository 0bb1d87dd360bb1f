//! Moves some boxes and finds their pairs, where most rest or cannot meet each other. Each peer is told which is which,
//! and has a tree for each crowd. Precast is not, and also sorts the pairs and tells which have begun and ended.

use parry2d::partitioning::{Bvh, BvhBuildStrategy, BvhWorkspace};
use precast::Limits;
use precast_benches::boxes::Drifting;
use precast_benches::crowds::{self, Crowds};

use super::box2d::Box2d;
use super::grids::PairGrids;
use super::pairs::{corners, digest, digest_of_contacts, overlap, parry_aabb};
use crate::race::{Race, Row, step};

struct Parry {
    crowds: Crowds,
    tick: u64,
    /// The walkers', which is empty for bullets, and the targets'.
    trees: [Bvh; 2],
    workspace: BvhWorkspace,
    pairs: Vec<[u32; 2]>,
}

impl Parry {
    fn new(crowds: Crowds) -> Self {
        let tree = |boxes: &[Drifting]| {
            Bvh::from_iter(BvhBuildStrategy::Binned, boxes.iter().map(parry_aabb).enumerate())
        };
        let walkers = if crowds.has_bullets { &[] } else { &crowds.walkers[..] };
        let trees = [walkers, &crowds.targets].map(tree);
        Self { crowds, tick: 0, trees, workspace: BvhWorkspace::default(), pairs: Vec::new() }
    }

    /// With `joins`, it walks the two trees together, and otherwise looks each walker up.
    fn step(&mut self, joins: bool) {
        let Self { crowds: Crowds { walkers, targets, has_bullets, .. }, trees, pairs, .. } = self;
        let (moving, tree) = if *has_bullets {
            (&mut *targets, &mut trees[1])
        } else {
            (&mut *walkers, &mut trees[0])
        };
        for (index, it) in (0..).zip(moving) {
            it.advance(self.tick);
            tree.insert_or_update_partially(parry_aabb(it), index, 0.0);
        }
        tree.optimize_incremental(&mut self.workspace);
        tree.refit(&mut self.workspace);
        pairs.clear();
        let first = walkers.len() as u32;
        if *has_bullets {
            walkers.iter_mut().for_each(|it| it.advance(self.tick));
        } else {
            tree.traverse_bvtt_single_tree::<false>(&mut self.workspace, &mut |a, b| {
                pairs.push([a, b])
            });
        }
        if joins {
            let met = trees[0].leaf_pairs(&trees[1], |a, b| a.intersects(b));
            pairs.extend(met.map(|(a, b)| [a, first + b]));
        } else {
            for (index, it) in (0..).zip(&*walkers) {
                pairs.extend(trees[1].intersect_aabb(&parry_aabb(it)).map(|b| [index, first + b]));
            }
        }
        self.tick += 1;
    }

    /// parry also reports boxes that only touch, so those are filtered out.
    fn digest(&mut self) -> u64 {
        let all = [&self.crowds.walkers[..], &self.crowds.targets].concat();
        let corners = |number: u32| corners(&all[number as usize]);
        digest(self.pairs.iter().copied().filter(|&[a, b]| overlap(corners(a), corners(b))))
    }
}

pub fn run(case: &'static str, crowds: Crowds) -> Row {
    let mut race = Race::default();
    let engine = crowds::engine(crowds.clone(), Limits::default().threads(1));
    race.add("precast", engine, step, digest_of_contacts);
    race.add("limit", PairGrids::new(crowds.clone()), PairGrids::step, |grids| {
        digest(grids.pairs.iter().copied())
    });
    race.add("box2d", Box2d::new(crowds.clone()), Box2d::step, |it| {
        digest(it.pairs.iter().copied())
    });
    race.add("parry", Parry::new(crowds.clone()), |parry| parry.step(false), Parry::digest);
    if !crowds.has_bullets {
        race.add("parry-join", Parry::new(crowds.clone()), |parry| parry.step(true), Parry::digest);
    }
    race.run(case, crowds.walkers.len() + crowds.targets.len(), 1, 14, 31).in_microseconds()
}
