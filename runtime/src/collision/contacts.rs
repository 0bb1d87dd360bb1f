//! The pairs that overlap, in order, and how they changed in the last pass.

use bytemuck::Zeroable;
use precast_core::determinism::parallel::{Executor, Threads};
use precast_core::fault::OutOfMemory;
use precast_core::memory::bits::{bit, numbers_in};
use precast_core::memory::budget::Budget;
use precast_core::memory::{LazyBuffer, SnapshotCopier};
use precast_core::schema::plain::Entity;

use super::contact_copies::ContactCopies;
use super::sort::{self, BUCKETS, take};

/// Two entities whose bodies overlap, the lower [`Entity`] first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Zeroable)]
#[repr(C)]
pub struct Contact(pub Entity, pub Entity);

impl Contact {
    /// The pair both ways round, for a rule that tells its two sides apart.
    pub fn both_ways(self) -> [(Entity, Entity); 2] {
        [(self.0, self.1), (self.1, self.0)]
    }
}

/// There are more contacts than the pool holds.
#[derive(Clone, Copy)]
pub(super) struct Overflow;

/// The contacts that a pass has found so far. A key is two entities' indices, of `bits` bits each.
pub(super) struct Found<'a> {
    keys: &'a mut [u64],
    pub tally: Tally,
}

#[derive(Clone, Copy)]
pub(super) struct Tally {
    /// Above the capacity, if they do not fit.
    len: usize,
    bits: u32,
    /// The range of the first entities' indices.
    lowest: u32,
    highest: u32,
}

impl Found<'_> {
    /// Adds pairs of indices, the lower first.
    pub fn add(&mut self, pairs: &[[u32; 2]]) -> Result<(), Overflow> {
        let Tally { len, bits, mut lowest, mut highest } = self.tally;
        self.tally.len = (len + pairs.len()).min(self.keys.len() + 1);
        let keys = self.keys.get_mut(len..len + pairs.len()).ok_or(Overflow)?;
        for (key, &[first, second]) in keys.iter_mut().zip(pairs) {
            *key = u64::from(first) << bits | u64::from(second);
            lowest = lowest.min(first);
            highest = highest.max(first);
        }
        (self.tally.lowest, self.tally.highest) = (lowest, highest);
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
struct ContactCounts {
    current: usize,
    began: usize,
    ended: usize,
}

pub(super) struct Contacts {
    lens: ContactCounts,
    current: LazyBuffer<Contact>,
    /// Not written when every contact has just begun, as in the first pass.
    began: LazyBuffer<Contact>,
    ended: LazyBuffer<Contact>,
    copies: ContactCopies<Contact>,
    /// The rest is the room of the pass in progress.
    next: LazyBuffer<Contact>,
    keys: LazyBuffer<u64>,
    spare: LazyBuffer<u64>,
    ending: Vec<u64>,
}

impl Contacts {
    /// The memory for `expected` contacts is touched now.
    pub async fn new(
        capacity: usize,
        expected: usize,
        checkpoints: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let changing = (expected / 8).max(expected.min(1024));
        Ok(Self {
            lens: ContactCounts::default(),
            current: LazyBuffer::new(capacity, expected, budget).await?,
            began: LazyBuffer::new(capacity, changing, budget).await?,
            ended: LazyBuffer::new(capacity, changing, budget).await?,
            copies: ContactCopies::new(
                checkpoints,
                capacity.saturating_mul(3),
                expected + 2 * changing,
                budget,
            )
            .await?,
            next: LazyBuffer::new(capacity, expected, budget).await?,
            keys: LazyBuffer::new(capacity, expected, budget).await?,
            spare: LazyBuffer::new(capacity, expected, budget).await?,
            ending: budget.filled(capacity / 64 + BUCKETS, 0).await?,
        })
    }

    #[inline]
    pub fn current(&self) -> &[Contact] {
        &self.current[..self.lens.current]
    }

    #[inline]
    pub fn began(&self) -> &[Contact] {
        let ContactCounts { current, began, .. } = self.lens;
        if began == current { self.current() } else { &self.began[..began] }
    }

    #[inline]
    pub fn ended(&self) -> &[Contact] {
        &self.ended[..self.lens.ended]
    }

    pub fn forget_changes(&mut self) {
        self.lens = ContactCounts { current: self.lens.current, began: 0, ended: 0 };
    }

    /// Replaces the contacts with some that are in order and fit.
    pub fn set(&mut self, contacts: impl ExactSizeIterator<Item = Contact>) {
        self.lens = ContactCounts { current: contacts.len(), began: 0, ended: 0 };
        let places = self.current.first_mut(contacts.len()).iter_mut();
        places.zip(contacts).for_each(|(place, contact)| *place = contact);
    }

    /// Starts a pass over entities whose indices are below `slots`.
    pub fn begin(&mut self, slots: usize) -> Found<'_> {
        let bits = slots.next_power_of_two().ilog2();
        Found { keys: &mut self.keys, tally: Tally { len: 0, bits, lowest: u32::MAX, highest: 0 } }
    }

    /// Makes the contacts those that were found, and those of the old ones that `stays`. If they do not fit, nothing
    /// changes. Unless `is_newcomer` holds for an index, the old contacts have its present entity.
    pub fn finish(
        &mut self,
        Tally { len, bits, lowest, highest }: Tally,
        executor: &dyn Executor,
        entity: impl Fn(usize) -> Entity + Copy + Sync,
        is_newcomer: impl Fn(usize) -> bool + Copy + Sync,
        stays: impl Fn(Contact) -> bool + Copy + Sync,
    ) -> Result<(), Overflow> {
        let capacity = self.current.len();
        if len > capacity {
            return Err(Overflow);
        }
        let mut old = &self.current[..self.lens.current];
        let threads = Threads::for_items(executor, len + old.len() / 8);
        let contact = move |key: u64| {
            Contact(entity((key >> bits) as usize), entity((key & ((1 << bits) - 1)) as usize))
        };

        // Each share of the work has the contacts whose first entity's index is in one range.
        let [lowest, highest] = [lowest.min(highest), highest].map(u64::from);
        let most_shares = 1 << sort::bucket_bits(len);
        let is_few = |shift: &u32| (highest >> shift) - (lowest >> shift) < most_shares;
        let shift = (0..u32::BITS).find(is_few).unwrap_or(u32::BITS);
        let first = lowest >> shift;
        let count = ((highest >> shift) - first) as usize + 1;
        let [mut keys, mut spare] = [self.spare.first_mut(len), self.keys.first_mut(len)];
        let parts = spare.chunks(len.div_ceil(sort::parts_for(len)).max(1));
        let share_of = move |key: &u64| ((key >> bits >> shift) - first) as usize;
        let lens = sort::deal(threads, parts, keys, count, share_of);
        let mut ending = &mut self.ending[..];
        let mut shares = [const { None }; BUCKETS];
        for (index, share) in shares[..count].iter_mut().enumerate() {
            let is_own = |it: &Contact| it.0.index() as u64 >> shift <= first + index as u64;
            let own = if index + 1 < count { old.partition_point(is_own) } else { old.len() };
            *share = Some(Share {
                old: old.split_off(..own).unwrap_or_default(),
                keys: take(&mut keys, lens[index]),
                positions: take(&mut spare, lens[index]),
                ending: take(&mut ending, own.div_ceil(64)),
                began: 0,
                ended: 0,
            });
        }
        threads.each(shares[..count].iter_mut().flatten(), |share| {
            share.sort(bits + shift);
            let is_same = move |old: Contact, key| {
                !(is_newcomer(old.0.index()) | is_newcomer(old.1.index())) || old == contact(key)
            };
            share.compare(bits, is_same, stays);
        });

        let shares = || shares[..count].iter().flatten();
        let began = shares().map(|share| share.began).sum();
        let ended = shares().map(|share| share.ended).sum();
        let lens = ContactCounts { current: self.lens.current + began - ended, began, ended };
        if lens.current > capacity {
            return Err(Overflow);
        }
        if began + ended > 0 {
            let lists_began = usize::from(began != lens.current);
            let mut next = self.next.first_mut(lens.current);
            let mut began = self.began.first_mut(began * lists_began);
            let mut ended = self.ended.first_mut(ended);
            let tasks = shares().map(|share| {
                let next = take(&mut next, share.old.len() + share.began - share.ended);
                let began = take(&mut began, share.began * lists_began);
                (share, [next, began, take(&mut ended, share.ended)])
            });
            threads.each(tasks, |(share, lists)| share.write(contact, lists));
            std::mem::swap(&mut self.current, &mut self.next);
        }
        self.lens = lens;
        Ok(())
    }

    /// The bytes that are reserved and have never been needed.
    pub fn untouched_bytes(&self) -> usize {
        let lists = [&self.current, &self.began, &self.ended, &self.next];
        lists.map(LazyBuffer::untouched_bytes).iter().sum::<usize>()
            + self.copies.untouched_bytes()
            + self.keys.untouched_bytes()
            + self.spare.untouched_bytes()
    }

    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self { lens, current, began, ended, copies, next: _, keys: _, spare: _, ending: _ } =
            self;
        copier.value(lens);
        let listed = if lens.began == lens.current { 0 } else { lens.began };
        let lists = [(current, lens.current), (began, listed), (ended, lens.ended)];
        copies.checkpoint(copier, lists.map(|(list, len)| list.first_mut(len)));
    }
}

/// The old contacts and the found ones of a range of entities.
struct Share<'a> {
    old: &'a [Contact],
    /// After `compare`, the first `began` of these are the new contacts, and how many old ones come before each.
    keys: &'a mut [u64],
    positions: &'a mut [u64],
    /// A bit for each old contact that ends.
    ending: &'a mut [u64],
    began: usize,
    ended: usize,
}

impl Share<'_> {
    /// Sorts keys that differ only in their lowest `bits`.
    fn sort(&mut self, bits: u32) {
        // Few keys have the same upper bits, so it is quicker to sort by those and then fix the ties.
        let unsorted = bits.saturating_sub(2 * sort::digit(self.keys.len()));
        sort::sort_by_bits(self.keys, self.positions, unsorted..bits);
        let mut keys = &mut *self.keys;
        while let Some(at) = keys.array_windows().position(|[key, next]| key > next) {
            let upper = keys[at] >> unsorted;
            let is_tied = |key: &&u64| **key >> unsorted == upper;
            let start = at - keys[..at].iter().rev().take_while(is_tied).count();
            let end = at + keys[at..].iter().take_while(is_tied).count();
            keys[start..end].sort_unstable();
            keys = &mut keys[end..];
        }
    }

    /// Works out which contacts begin and which end. `is_same` is asked about a contact and a key with its indices.
    #[inline(never)]
    fn compare(
        &mut self,
        bits: u32,
        is_same: impl Fn(Contact, u64) -> bool,
        stays: impl Fn(Contact) -> bool,
    ) {
        let Self { old, ref mut keys, ref mut positions, ref mut ending, .. } = *self;
        ending.fill(0);
        let key_of = |it: Contact| (it.0.index() as u64) << bits | it.1.index() as u64;
        let mut began = 0;
        let mut ended = 0;
        let mut pass_over = |at: usize| {
            if !stays(old[at]) {
                let (word, bit) = bit(at);
                ending[word] |= bit;
                ended += 1;
            }
        };
        let [mut at, mut next] = [0; 2];
        loop {
            let pairs = old[at..].iter().zip(&keys[next..]);
            let same =
                pairs.take_while(|&(&old, &key)| key_of(old) == key && is_same(old, key)).count();
            (at, next) = (at + same, next + same);
            let Some(&key) = keys.get(next) else { break };
            if old.get(at).is_some_and(|&old| key_of(old) <= key) {
                pass_over(at);
                at += 1;
            } else {
                (keys[began], positions[began]) = (key, at as u64);
                began += 1;
                next += 1;
            }
        }
        (at..old.len()).for_each(pass_over);
        (self.began, self.ended) = (began, ended);
    }

    /// Writes its part of each list. `began` may be empty, if it is not wanted.
    #[inline(never)]
    fn write(
        &self,
        contact: impl Fn(u64) -> Contact,
        [mut next, began, ended]: [&mut [Contact]; 3],
    ) {
        let ending =
            self.ending.iter().enumerate().flat_map(|(word, &bits)| numbers_in(word, bits));
        let mut ending = ending.peekable();
        let mut ended = ended.iter_mut();
        let mut copied = 0;
        let mut copy_old = |next: &mut &mut [Contact], end: usize| {
            while let Some(at) = ending.next_if(|&at| at < end) {
                take(next, at - copied).copy_from_slice(&self.old[copied..at]);
                ended.next().into_iter().for_each(|place| *place = self.old[at]);
                copied = at + 1;
            }
            take(next, end - copied).copy_from_slice(&self.old[copied..end]);
            copied = end;
        };
        for index in 0..self.began {
            copy_old(&mut next, self.positions[index] as usize);
            let new = contact(self.keys[index]);
            take(&mut next, 1)[0] = new;
            began.get_mut(index).into_iter().for_each(|place| *place = new);
        }
        copy_old(&mut next, self.old.len());
    }
}
