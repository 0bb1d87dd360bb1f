//! Moves every box, and finds each pair that overlaps, on one thread. Precast also sorts the pairs, and tells which
//! have begun and ended.

use parry2d::bounding_volume::Aabb;
use parry2d::partitioning::{Bvh, BvhBuildStrategy, BvhWorkspace};
use precast::Rng;
use precast_benches::boxes::{self, Drifting};

use crate::race::{Race, Row, step};

fn digest(pairs: impl Iterator<Item = [usize; 2]>) -> u64 {
    pairs.map(|[a, b]| Rng::new((a.min(b) as u64) << 32 | a.max(b) as u64).u64() >> 24).sum()
}

fn aabb(it: &Drifting) -> Aabb {
    Aabb::new(
        (it.center - it.half_extent).to_array().into(),
        (it.center + it.half_extent).to_array().into(),
    )
}

struct Parry {
    boxes: Vec<Drifting>,
    tick: u64,
    tree: Bvh,
    workspace: BvhWorkspace,
    pairs: Vec<[u32; 2]>,
}

impl Parry {
    fn step(&mut self, rebuilds: bool) {
        for (index, it) in (0..).zip(&mut self.boxes) {
            it.advance(self.tick);
            self.tree.insert_or_update_partially(aabb(it), index, 0.0);
        }
        if rebuilds {
            self.tree.rebuild(&mut self.workspace, BvhBuildStrategy::Ploc);
        } else {
            self.tree.optimize_incremental(&mut self.workspace);
        }
        self.tree.refit(&mut self.workspace);
        self.pairs.clear();
        self.tree.traverse_bvtt_single_tree::<false>(&mut self.workspace, &mut |a, b| {
            self.pairs.push([a, b])
        });
        self.tick += 1;
    }

    /// Digests the pairs that overlap. parry also reports boxes that only touch, so those are filtered out.
    fn digest(&mut self) -> u64 {
        let overlap = |pair: &[usize; 2]| {
            let [a, b] = pair.map(|at| aabb(&self.boxes[at]));
            a.mins.cmplt(b.maxs).all() && b.mins.cmplt(a.maxs).all()
        };
        digest(self.pairs.iter().map(|pair| pair.map(|at| at as usize)).filter(overlap))
    }
}

pub fn run(case: &'static str, boxes: Vec<Drifting>) -> Row {
    let mut race = Race::default();
    race.add("precast", boxes::engine(boxes.clone(), 1), step, |engine| {
        digest(
            engine.world().space().contacts().iter().map(|pair| [pair.0.index(), pair.1.index()]),
        )
    });
    for (name, rebuilds) in [("parry-refit", false), ("parry-rebuild", true)] {
        let tree = Bvh::from_iter(BvhBuildStrategy::Binned, boxes.iter().map(aabb).enumerate());
        let parry = Parry {
            boxes: boxes.clone(),
            tick: 0,
            tree,
            workspace: BvhWorkspace::default(),
            pairs: Vec::new(),
        };
        race.add(name, parry, move |parry| parry.step(rebuilds), Parry::digest);
    }
    race.run(case, boxes.len(), 1, 2, 15).in_milliseconds()
}
