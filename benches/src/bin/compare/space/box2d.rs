//! Box2D 3's dynamic trees, used as its own broad phase uses them.
//!
//! Each box has a margin. Only one that leaves its margin is moved in its tree and looked up again, and the pairs whose
//! margins overlap are kept between ticks.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};

use boxdd_sys::ffi::{self, b2AABB, b2DynamicTree, b2Vec2};
use precast_benches::boxes::Drifting;
use precast_benches::crowds::Crowds;

use super::pairs::{Corners, corners, overlap};

fn aabb(corners: Corners) -> b2AABB {
    let [lower, upper] = corners.map(|corner| b2Vec2 { x: corner.x, y: corner.y });
    b2AABB { lowerBound: lower, upperBound: upper }
}

struct Tree(b2DynamicTree);

// Each call is given a live tree, and only the ids that it has returned.
impl Tree {
    /// A tree of some boxes with their margins, and the id of each.
    fn new(margins: &[Corners], first: usize) -> (Self, Vec<c_int>) {
        // SAFETY: see above.
        unsafe {
            let mut tree = ffi::b2DynamicTree_Create(margins.len() as c_int);
            let add =
                |(number, &it)| ffi::b2DynamicTree_CreateProxy(&mut tree, aabb(it), 1, number);
            let ids = (first as u64..).zip(margins).map(add).collect();
            ffi::b2DynamicTree_Rebuild(&mut tree, true);
            (Self(tree), ids)
        }
    }

    fn enlarge(&mut self, id: c_int, to: Corners) {
        // SAFETY: see above.
        unsafe { ffi::b2DynamicTree_EnlargeProxy(&mut self.0, id, aabb(to)) }
    }

    fn rebuild_enlarged(&mut self) {
        // SAFETY: see above.
        unsafe { ffi::b2DynamicTree_Rebuild(&mut self.0, false) };
    }

    fn query<F: FnMut(u32)>(&self, within: Corners, mut visit: F) {
        unsafe extern "C" fn call<F: FnMut(u32)>(
            _: c_int,
            number: u64,
            visit: *mut c_void,
        ) -> bool {
            // SAFETY: the context is the closure below.
            unsafe { (*visit.cast::<F>())(number as u32) };
            true
        }
        let context = (&raw mut visit).cast();
        // SAFETY: see above, and the closure outlives the call.
        unsafe { ffi::b2DynamicTree_Query(&self.0, aabb(within), 1, Some(call::<F>), context) };
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        // SAFETY: see above.
        unsafe { ffi::b2DynamicTree_Destroy(&mut self.0) }
    }
}

pub struct Box2d {
    boxes: Vec<Drifting>,
    margins: Vec<Corners>,
    walkers: usize,
    has_bullets: bool,
    tick: u64,
    /// Bullets are in no tree, since nothing looks for them.
    walker_tree: (Tree, Vec<c_int>),
    target_tree: (Tree, Vec<c_int>),
    has_moved: Vec<bool>,
    candidates: Vec<[u32; 2]>,
    pub pairs: Vec<[u32; 2]>,
}

/// Wider than Box2D's own, which these boxes would leave in most ticks.
const MARGIN: f32 = 0.2;

fn with_margin(it: &Drifting) -> Corners {
    let [min, max] = corners(it);
    let margin = if it.step == precast::glam::Vec2::ZERO { 0.0 } else { MARGIN };
    [min - margin, max + margin]
}

impl Box2d {
    pub fn new(Crowds { walkers, targets, has_bullets, .. }: Crowds) -> Self {
        let count = walkers.len();
        let boxes = [walkers, targets].concat();
        let margins = Vec::from_iter(boxes.iter().map(with_margin));
        Self {
            walker_tree: Tree::new(&margins[..if has_bullets { 0 } else { count }], 0),
            target_tree: Tree::new(&margins[count..], count),
            has_moved: vec![true; count],
            boxes,
            margins,
            walkers: count,
            has_bullets,
            tick: 0,
            candidates: Vec::new(),
            pairs: Vec::new(),
        }
    }

    pub fn step(&mut self) {
        self.pairs.clear();
        if self.has_bullets {
            self.shoot()
        } else {
            self.walk()
        }
        self.tick += 1;
    }

    /// Moves a box, and returns whether it has left its margin.
    fn advance(&mut self, number: usize) -> bool {
        self.boxes[number].advance(self.tick);
        let [[min, max], margin] = [corners(&self.boxes[number]), self.margins[number]];
        let has_left = min.cmplt(margin[0]).any() || max.cmpgt(margin[1]).any();
        if has_left {
            self.margins[number] = with_margin(&self.boxes[number]);
        }
        has_left
    }

    fn walk(&mut self) {
        for number in 0..self.walkers {
            if self.advance(number) {
                self.has_moved[number] = true;
                self.walker_tree.0.enlarge(self.walker_tree.1[number], self.margins[number]);
            }
        }
        self.walker_tree.0.rebuild_enlarged();
        let Self { has_moved, candidates, .. } = self;
        let moved = |number: u32| has_moved.get(number as usize) == Some(&true);
        candidates.retain(|&[a, b]| !moved(a) && !moved(b));
        for number in (0..self.walkers as u32).filter(|&number| moved(number)) {
            for (tree, _) in [&self.walker_tree, &self.target_tree] {
                tree.query(self.margins[number as usize], |other| {
                    if !moved(other) || other > number {
                        candidates.push([number, other]);
                    }
                });
            }
        }
        has_moved.fill(false);
        let corners = |number: u32| corners(&self.boxes[number as usize]);
        self.pairs.extend(candidates.iter().filter(|&&[a, b]| overlap(corners(a), corners(b))));
    }

    /// A bullet leaves any margin at once, so each is looked up in every tick.
    fn shoot(&mut self) {
        for number in self.walkers..self.boxes.len() {
            if self.advance(number) {
                let id = self.target_tree.1[number - self.walkers];
                self.target_tree.0.enlarge(id, self.margins[number]);
            }
        }
        self.target_tree.0.rebuild_enlarged();
        for number in 0..self.walkers {
            self.boxes[number].advance(self.tick);
            let own = corners(&self.boxes[number]);
            self.target_tree.0.query(own, |other| {
                if overlap(own, corners(&self.boxes[other as usize])) {
                    self.pairs.push([number as u32, other]);
                }
            });
        }
    }
}
