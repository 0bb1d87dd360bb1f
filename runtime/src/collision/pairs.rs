//! Finds the contacts of the bodies that are awake, on every thread and in no order.

use std::sync::{Mutex, PoisonError};

use precast_core::determinism::parallel::{Executor, Threads};
use precast_core::determinism::simd::Simd;
use precast_core::memory::bits::numbers_in;
use precast_core::memory::prefetch;

use super::bodies::Bodies;
use super::contacts::{Found, Overflow};
use super::movers::{Group, Movers};
use super::sieve::Sieve;
use super::sleepers::Sleepers;
use super::strips::{Band, Members};
use super::sweep::{BATCH, Sweep};

/// A sieve pays once this many times as many bodies go through it as are in it.
const SIEVED: usize = 4;

pub(super) struct PairSearch<'a, 'b> {
    pub bodies: &'a Bodies,
    pub executor: &'a dyn Executor,
    pub simd: Simd,
    pub found: Mutex<Found<'b>>,
}

impl PairSearch<'_, '_> {
    /// Finds each pair once. It also indexes the groups that are on the channels of `asked`.
    pub fn run(&self, movers: &Movers, sleepers: &Sleepers, asked: u32) {
        let groups = || movers.groups(self.bodies.columns());
        for group in groups() {
            let summary = group.summary;
            if summary.count > 1 && summary.filter.meets(summary.filter) {
                self.within(group);
            } else if summary.filter.channels & asked != 0 {
                group.build_strips(self.threads(group), &|_| {});
            }
        }
        for (index, group) in groups().enumerate() {
            let can_meet = |other: &Group<'_>| group.summary.filter.meets(other.summary.filter);
            for other in groups().take(index).filter(can_meet) {
                let mut pair = [group, other];
                pair.sort_unstable_by_key(|group| group.summary.count);
                self.between(pair);
            }
            if sleepers.can_meet(group.summary.filter) {
                self.threads(group).each(group.parts(), |part| {
                    let report = |pairs: &[[u32; 2]]| self.report::<true>(pairs);
                    _ = sleepers.pairs(
                        self.bodies.columns(),
                        self.simd,
                        group.numbers(part),
                        report,
                    );
                });
            }
        }
    }

    fn threads(&self, group: Group<'_>) -> Threads<'_> {
        Threads::for_items(self.executor, group.summary.count)
    }

    fn within(&self, group: Group<'_>) {
        let is_simple = group.summary.aabbs_decide() && !self.bodies.has_siblings;
        let sweep = if is_simple { Self::sweep::<false> } else { Self::sweep::<true> };
        group.build_strips(self.threads(group), &|band| _ = sweep(self, band));
    }

    fn sweep<const NARROW: bool>(&self, band: &Band<'_>) -> Result<(), Overflow> {
        let mut sweep = Sweep::<NARROW, _>::new(|pairs| self.report::<NARROW>(pairs));
        let entities = self.bodies.columns().entities.as_ptr();
        let foresee = move |number| prefetch(entities.wrapping_add(number));
        band.strips().try_for_each(|strip| sweep.along(&strip, foresee))?;
        sweep.report()
    }

    /// Looks each of the `many` up in the index of the `few`.
    fn between(&self, [few, many]: [Group<'_>; 2]) {
        let strips = few.build_strips(self.threads(few), &|_| {});
        let count = few.summary.count;
        let sieve = (count <= Sieve::MOST_AABBS && many.summary.count >= SIEVED * count.max(64))
            .then(|| {
                let numbers = few.parts().flat_map(|part| few.numbers(part));
                Sieve::new(few.spread().extent, numbers.map(|number| few.aabbs().get(number)))
            });
        self.threads(many).each(many.parts(), |part| {
            let aabbs = many.aabbs();
            let mut batch = [[0; 2]; BATCH];
            let mut len = 0;
            let mut result = Ok(());
            for (block, members) in many.blocks_of(part) {
                let passed =
                    sieve.as_ref().map_or(members, |sieve| sieve.sift(aabbs, block, members));
                for number in numbers_in(block, passed) {
                    strips.near(aabbs.get(number), |other| {
                        batch[len] = [number as u32, other as u32];
                        len = (len + 1) % BATCH;
                        if len == 0 {
                            result = self.report::<true>(&batch);
                        }
                    });
                    if result.is_err() {
                        return;
                    }
                }
            }
            _ = self.report::<true>(&batch[..len]);
        });
    }

    /// Keeps those of some pairs of bodies that are contacts. Without `NARROW`, they all are.
    #[inline(never)]
    fn report<const NARROW: bool>(&self, pairs: &[[u32; 2]]) -> Result<(), Overflow> {
        let bodies = self.bodies.columns();
        if NARROW {
            // The tests are too long for the processor to look ahead to the next pair's cache misses.
            for &[_, other] in pairs {
                prefetch(bodies.cores.as_ptr().wrapping_add(other as usize));
                prefetch(bodies.details.as_ptr().wrapping_add(other as usize));
                prefetch(bodies.entities.as_ptr().wrapping_add(other as usize));
            }
        }
        let mut contacts = [[0; 2]; 2 * BATCH];
        let mut len = 0;
        for pair in pairs {
            let [first, second] = pair.map(|number| number as usize);
            let [a, b] = [first, second].map(|number| bodies.entities[number][0]);
            contacts[len % (2 * BATCH)] = [a.min(b), a.max(b)];
            let mut is_contact = !NARROW || bodies.get(first).overlaps(&bodies.get(second));
            if NARROW && self.bodies.has_siblings && is_contact {
                is_contact = a != b && self.is_first_overlap(first, second);
            }
            len += usize::from(is_contact);
        }
        self.found.lock().unwrap_or_else(PoisonError::into_inner).add(&contacts[..len])
    }

    /// Whether no earlier pair of the same two entities' bodies overlaps, so that this one stands for their contact.
    fn is_first_overlap(&self, first: usize, second: usize) -> bool {
        // Blocks of siblings interleave, so the order of two entities must not depend on which bodies they show.
        let lowest = |number| self.bodies.siblings(number).next();
        let [first, second] =
            if lowest(first) < lowest(second) { [first, second] } else { [second, first] };
        let seconds = self.bodies.siblings(second);
        let pairs = self.bodies.siblings(first).flat_map(|a| seconds.clone().map(move |b| [a, b]));
        !pairs.take_while(|&pair| pair != [first, second]).any(|pair| {
            let [a, b] = pair.map(|number| self.bodies.columns().get(number));
            a.overlaps(&b) && a.aabb().touches(b.aabb())
        })
    }
}
