//! The pairs that overlap, in order, and how they changed in the last pass.

use precast_core::fault::OutOfMemory;
use precast_core::memory::SnapshotCopier;
use precast_core::memory::budget::{Budget, finish};
use precast_core::schema::plain::Entity;

use super::radix::Sorter;

/// Two entities whose bodies overlap, the lower [`Entity`] first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Contact(pub Entity, pub Entity);

impl Contact {
    /// The pair both ways round, for a rule that tells its two sides apart.
    pub fn both_ways(self) -> [(Entity, Entity); 2] {
        [(self.0, self.1), (self.1, self.0)]
    }
}

pub(super) struct Contacts {
    pub current: Vec<Contact>,
    pub began: Vec<Contact>,
    pub ended: Vec<Contact>,
    /// The contacts of the pass in progress.
    found: Vec<Contact>,
}

impl Contacts {
    pub async fn new(capacity: usize, budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        Ok(Self {
            current: budget.empty_vec(capacity, Contact::default()).await?,
            began: budget.empty_vec(capacity, Contact::default()).await?,
            ended: budget.empty_vec(capacity, Contact::default()).await?,
            found: budget.empty_vec(capacity, Contact::default()).await?,
        })
    }

    /// Makes the first `count` of the sorter's keys the current contacts. A key is two entities' indices, of `bits`
    /// bits each.
    #[inline(never)]
    pub fn replace(
        &mut self,
        sorter: &mut Sorter,
        count: usize,
        bits: u32,
        entity: impl Fn(usize) -> Entity,
    ) {
        // Few keys have the same upper bits, so it is quicker to sort by those and then fix the ties.
        let unsorted = (2 * bits).saturating_sub(2 * Sorter::digit(count));
        let pairs =
            finish(sorter.sort_by_bits(count, unsorted..2 * bits, &mut Budget::unlimited()));
        let repeats = sort_ties(pairs, unsorted);
        let low = (1 << bits) - 1;
        self.found.clear();
        self.found.extend(pairs.iter().map(move |&pair| {
            Contact(entity((pair >> bits) as usize), entity((pair & low) as usize))
        }));
        // An entity may have several bodies.
        if repeats {
            self.found.dedup();
        }
        self.compare();
        std::mem::swap(&mut self.current, &mut self.found);
    }

    /// Works out `began` and `ended`, by merging the old contacts with the new.
    fn compare(&mut self) {
        self.forget_changes();
        let mut old = &self.current[..];
        let mut new = &self.found[..];
        loop {
            let same = old.iter().zip(new).take_while(|(before, now)| before == now).count();
            (old, new) = (&old[same..], &new[same..]);
            let (Some(&before), Some(&now)) = (old.first(), new.first()) else { break };
            if before < now {
                self.ended.push(before);
                old = &old[1..];
            } else {
                self.began.push(now);
                new = &new[1..];
            }
        }
        self.ended.extend_from_slice(old);
        self.began.extend_from_slice(new);
    }

    pub fn forget_changes(&mut self) {
        self.began.clear();
        self.ended.clear();
    }

    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self { current, began, ended, found: _ } = self;
        [current, began, ended].into_iter().for_each(|pairs| copier.vec(pairs));
    }
}

/// Finishes sorting keys that are in order but for their lowest bits. Returns whether any two are equal.
#[inline(never)]
fn sort_ties(mut keys: &mut [u64], unsorted: u32) -> bool {
    let mut repeats = false;
    while let Some(at) = keys.array_windows().position(|[key, next]| key >= next) {
        let upper = keys[at] >> unsorted;
        let is_tied = |key: &&u64| **key >> unsorted == upper;
        let start = at - keys[..at].iter().rev().take_while(is_tied).count();
        let end = at + keys[at..].iter().take_while(is_tied).count();
        keys[start..end].sort_unstable();
        repeats |= keys[start..end].array_windows().any(|[key, next]| key == next);
        keys = &mut keys[end..];
    }
    repeats
}
