//! Finds a tree's items by box, along a path, and for many boxes at once.

use precast_core::determinism::simd::Simd;
use precast_core::memory::bits::ones;
use precast_core::memory::prefetch;

use super::Tree;
use super::node::{Entry, WIDTH};
use crate::collision::path::Path;
use crate::collision::shape::Aabb;
use crate::collision::sweep::BATCH;

/// How many probes go down the tree together.
const PROBES: usize = 128;
/// How many visits ahead a node is prefetched.
const AHEAD: usize = 6;

impl Tree {
    /// Visits each item that has one of `tags`, and overlaps or touches `aabb`.
    #[inline]
    pub fn near(&self, aabb: Aabb, tags: u32, visit: &mut impl FnMut(Entry)) {
        if self.height > 0 {
            self.near_in(self.root, self.height, aabb, tags, visit);
        }
    }

    fn near_in(
        &self,
        node: usize,
        level: usize,
        aabb: Aabb,
        tags: u32,
        visit: &mut impl FnMut(Entry),
    ) {
        let node = &self.nodes[node];
        for slot in ones(node.touching(aabb).into()).filter(|&slot| node.tags[slot] & tags != 0) {
            match level {
                1 => visit(node.get(slot)),
                _ => self.near_in(node.items[slot] as usize, level - 1, aabb, tags, visit),
            }
        }
    }

    /// Visits at least each item that has one of `tags` and lies on a path, roughly from its start. The path may be
    /// shortened meanwhile.
    #[inline]
    pub fn along(&self, path: &Path<'_>, tags: u32, visit: &mut dyn FnMut(Entry)) {
        if self.height > 0 {
            self.along_in(self.root, self.height, path.bounds(), path, tags, visit);
        }
    }

    /// `bounds` holds the part of the path that is in the node.
    fn along_in(
        &self,
        node: usize,
        level: usize,
        bounds: Aabb,
        path: &Path<'_>,
        tags: u32,
        visit: &mut dyn FnMut(Entry),
    ) {
        let node = &self.nodes[node];
        let mut met = [(0.0, 0); WIDTH];
        let mut len = 0;
        for slot in ones(node.touching(bounds).into()).filter(|&slot| node.tags[slot] & tags != 0) {
            if let Some([enters, _]) = path.span_in(node.get(slot).aabb) {
                met[len] = (enters, slot);
                len += 1;
            }
        }
        met[..len].sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for &(_, slot) in met[..len].iter().take_while(|&&(enters, _)| enters <= path.end()) {
            let entry = node.get(slot);
            if level == 1 {
                visit(entry);
            } else if let Some(bounds) = path.bounds_in(entry.aabb) {
                self.along_in(entry.item as usize, level - 1, bounds, path, tags, visit);
            }
        }
    }

    /// Reports the item of each probe with each item that `near` would visit for it, in batches. The tree must have some.
    ///
    /// Many probes go down a level at a time. No visit then waits for another, and few branches are mispredicted.
    #[inline]
    pub fn pairs<E>(
        &self,
        probes: impl Iterator<Item = Entry>,
        simd: Simd,
        mut report: impl FnMut(&[[u32; 2]]) -> Result<(), E>,
    ) -> Result<(), E> {
        let at_root: [_; PROBES] = std::array::from_fn(|probe| [probe as u32, self.root as u32]);
        let mut batch = Probes { all: [Entry::NONE; PROBES], simd };
        let mut len = 0;
        for probe in probes {
            batch.all[len % PROBES] = probe;
            len += 1;
            if len == PROBES {
                self.descend(self.height, &batch, &at_root, &mut report)?;
                len = 0;
            }
        }
        self.descend(self.height, &batch, &at_root[..len], &mut report)
    }

    /// Each visit is a probe and a node of this level.
    fn descend<E>(
        &self,
        level: usize,
        probes: &Probes,
        mut visits: &[[u32; 2]],
        report: &mut impl FnMut(&[[u32; 2]]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut next = [[0; 2]; 2 * BATCH];
        while !visits.is_empty() {
            let len = self.visit_some(probes, &mut visits, level <= 2, &mut next);
            let next = &mut next[..len];
            if level > 1 {
                self.descend(level - 1, probes, next, report)?;
            } else {
                next.iter_mut().for_each(|[probe, _]| *probe = probes.all[*probe as usize].item);
                report(next)?;
            }
        }
        Ok(())
    }

    /// Makes visits until `next` is nearly full of what they have met, and returns how many those are.
    #[inline(never)]
    fn visit_some(
        &self,
        probes: &Probes,
        visits: &mut &[[u32; 2]],
        is_cold: bool,
        next: &mut [[u32; 2]; 2 * BATCH],
    ) -> usize {
        let (nodes, mut left) = (&self.nodes[..], *visits);
        let len;
        (left, len) = probes.simd.run(
            next,
            #[inline(always)]
            |next| {
                let mut len = 0;
                while let [[probe, node], ref rest @ ..] = *left
                    && len < 2 * BATCH - WIDTH
                {
                    left = rest;
                    if let Some(&[_, ahead]) = rest.get(AHEAD).filter(|_| is_cold) {
                        let ahead = nodes.as_ptr().wrapping_add(ahead as usize).cast::<[u8; 64]>();
                        (0..6).for_each(|line| prefetch(ahead.wrapping_add(line)));
                    }
                    let node = &nodes[node as usize];
                    let mut met = node.meeting(&probes.all[probe as usize % PROBES]);
                    // Two are written whether or not they are kept, and there are rarely more.
                    loop {
                        for _ in 0..2 {
                            let slot = (met | 1 << WIDTH).trailing_zeros() as usize % WIDTH;
                            next[len % (2 * BATCH)] = [probe, node.items[slot]];
                            len += usize::from(met != 0);
                            met &= met.wrapping_sub(1);
                        }
                        if met == 0 {
                            break;
                        }
                    }
                }
                (left, len)
            },
        );
        *visits = left;
        len
    }
}

struct Probes {
    all: [Entry; PROBES],
    simd: Simd,
}
