//! Moves every box, and finds each pair that overlaps. parry has one thread. Precast also sorts the pairs, and tells
//! which have begun and ended.

use parry2d::partitioning::{Bvh, BvhBuildStrategy, BvhWorkspace};
use precast::Limits;
use precast_benches::boxes::{self, Drifting};

use super::pairs::{corners, digest, digest_of_contacts, overlap, parry_aabb};
use crate::race::{Race, Row, step};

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
            self.tree.insert_or_update_partially(parry_aabb(it), index, 0.0);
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
        let corners = |number: u32| corners(&self.boxes[number as usize]);
        digest(self.pairs.iter().copied().filter(|&[a, b]| overlap(corners(a), corners(b))))
    }
}

pub fn run(case: &'static str, boxes: Vec<Drifting>, threads: usize) -> Row {
    let mut race = Race::default();
    let engine = boxes::engine(boxes.clone(), Limits::default().threads(threads));
    race.add("precast", engine, step, digest_of_contacts);
    for (name, rebuilds) in [("parry-refit", false), ("parry-rebuild", true)] {
        let tree =
            Bvh::from_iter(BvhBuildStrategy::Binned, boxes.iter().map(parry_aabb).enumerate());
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
