//! The bodies that are awake, in groups by their channels, and each group's index.
//!
//! All the bodies that can meet their like are one group. Pairs within it that cannot meet are then no more than a few
//! times those that can. Each filter that does not meet itself, as a bullet's, has a group of its own. A group is
//! indexed only when a pass or a query first needs that.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Mutex, PoisonError};

use precast_core::determinism::float_mode::StandardFloats;
use precast_core::determinism::parallel::Threads;
use precast_core::fault::OutOfMemory;
use precast_core::memory::OncePool;
use precast_core::memory::bits::{numbers_in, ones};
use precast_core::memory::budget::Budget;

use super::bodies::Bodies;
use super::body::{Aabbs, Columns, Details, Filter};
use super::quantizer::{Spread, sample_step};
use super::sort::{self, SortKeys, take};
use super::strips::{self, Band, Layout, Members, Strips};

/// The first two are those below. Filters that find no group free share the last.
const MOST_GROUPS: usize = 16;
const SOCIABLE: usize = 0;
const QUERY_ONLY: usize = 1;

/// What is known about some bodies together.
#[derive(Clone, Copy)]
pub(super) struct Summary {
    pub count: usize,
    /// Meets whatever any of them does.
    pub filter: Filter,
    /// The channels that every one is on, and that every one meets.
    common_channels: u32,
    has_circles: bool,
}

impl Summary {
    fn none() -> Self {
        Self { count: 0, filter: Filter::default(), common_channels: u32::MAX, has_circles: false }
    }

    #[inline]
    fn of(bodies: u64, filter: Filter, has_circles: bool) -> Self {
        let common_channels = filter.channels & filter.mask;
        Self { count: bodies.count_ones() as usize, filter, common_channels, has_circles }
    }

    #[inline]
    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.filter = self.filter.union(other.filter);
        self.common_channels &= other.common_channels;
        self.has_circles |= other.has_circles;
    }

    /// Whether any two overlap if their AABBs do, so that no narrow phase is needed.
    pub fn aabbs_decide(&self) -> bool {
        !self.has_circles && self.common_channels != 0
    }
}

pub(super) struct Movers {
    /// The index of each block that has a body awake.
    blocks: Vec<u32>,
    /// For each of those and each group, the group's bodies.
    members: Vec<u64>,
    /// The positions in `blocks` of each part that a thread takes.
    parts: Vec<Range<usize>>,
    /// For each part, a summary of each group.
    part_summaries: Vec<Summary>,
    summaries: Vec<Summary>,
    /// A bit for each group that has bodies.
    used_groups: u64,
    indexes: OncePool<Layout>,
    keys: Mutex<SortKeys>,
    /// The channels that queries have asked for lately. A pass indexes those, since it has the threads.
    asked: AtomicU32,
}

impl Movers {
    pub async fn new(bodies: &Bodies, budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        // Each group takes some memory however few it has, and a small world needs no more.
        let groups = (bodies.capacity / 16).clamp(3, MOST_GROUPS);
        let parts = sort::parts_for(bodies.capacity);
        let words = strips::words_for(bodies.capacity) + groups * strips::words_for(0);
        Ok(Self {
            blocks: budget.empty_vec(bodies.blocks.len(), 0).await?,
            members: budget.filled(bodies.blocks.len() * groups, 0).await?,
            parts: budget.empty_vec(parts, 0..0).await?,
            part_summaries: budget.filled(parts * groups, Summary::none()).await?,
            summaries: budget.filled(groups, Summary::none()).await?,
            used_groups: 0,
            indexes: OncePool::new(groups, words, budget).await?,
            keys: Mutex::new(SortKeys::new(strips::keys_for(bodies.capacity), budget).await?),
            asked: AtomicU32::new(0),
        })
    }

    /// Room to sort a key for each body.
    pub fn keys(&mut self) -> &mut SortKeys {
        self.keys.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// The channels that queries have asked for since the last call.
    pub fn take_asked(&mut self) -> u32 {
        std::mem::take(self.asked.get_mut())
    }

    /// Finds the bodies that are awake and groups them, and forgets every index. `threads` is given about how many there are.
    pub fn regroup<'a>(&mut self, bodies: &Bodies, threads: impl FnOnce(usize) -> Threads<'a>) {
        self.indexes.clear();
        self.blocks.clear();
        let mut count = 0;
        for (index, block) in (0..).zip(&bodies.blocks).filter(|(_, block)| block.awake() != 0) {
            self.blocks.push(index);
            count += block.awake().count_ones() as usize;
        }
        let parts = sort::parts_for(count);
        let cut = |part: usize| self.blocks.len() * part / parts;
        self.parts.clear();
        self.parts.extend((0..parts).map(|part| cut(part)..cut(part + 1)));

        let groups = self.summaries.len();
        let filters = FilterTable { keys: Default::default(), groups };
        let mut members = &mut self.members[..];
        let tasks = self.parts.iter().zip(self.part_summaries.chunks_mut(groups));
        let tasks = tasks.map(|(part, summaries)| {
            (&self.blocks[part.clone()], take(&mut members, part.len() * groups), summaries)
        });
        threads(count).each(tasks, |(blocks, members, summaries)| {
            members.fill(0);
            summaries.fill(Summary::none());
            for (&index, members) in blocks.iter().zip(members.chunks_mut(groups)) {
                let block = &bodies.blocks[index as usize];
                let mut add = |alike, filter| {
                    let group = filters.group_of(filter);
                    members[group] |= alike;
                    summaries[group].add(Summary::of(alike, filter, block.has_circles));
                };
                match block.filter {
                    Some(filter) => add(block.awake(), filter),
                    None => each_alike(
                        &bodies.columns().details[index as usize * 64..],
                        block.awake(),
                        add,
                    ),
                }
            }
        });
        self.used_groups = 0;
        for (group, summary) in self.summaries.iter_mut().enumerate() {
            *summary = Summary::none();
            (0..parts).for_each(|part| summary.add(self.part_summaries[part * groups + group]));
            self.used_groups |= u64::from(summary.count > 0) << group;
        }
    }

    /// The groups that have bodies.
    #[inline]
    pub fn groups<'a>(&'a self, bodies: Columns<'a>) -> impl Iterator<Item = Group<'a>> {
        let group =
            move |index| Group { movers: self, bodies, index, summary: &self.summaries[index] };
        ones(self.used_groups).map(group)
    }

    /// The groups that a query on these channels can meet.
    #[inline]
    pub fn groups_on<'a>(
        &'a self,
        mask: u32,
        bodies: Columns<'a>,
    ) -> impl Iterator<Item = Group<'a>> {
        // Reading first keeps the line shared between threads.
        if mask & !self.asked.load(Relaxed) != 0 {
            self.asked.fetch_or(mask, Relaxed);
        }
        self.groups(bodies).filter(move |group| group.summary.filter.channels & mask != 0)
    }
}

/// Visits each filter among the bodies that have a bit in `chosen`, with the bits of those that have it.
fn each_alike(details: &[Details], mut chosen: u64, mut visit: impl FnMut(u64, Filter)) {
    while chosen != 0 {
        let filter = details[chosen.trailing_zeros() as usize].filter;
        let alike =
            ones(chosen).fold(0, |bits, at| bits | u64::from(details[at].filter == filter) << at);
        visit(alike, filter);
        chosen ^= alike;
    }
}

/// Gives groups to filters as threads come upon them. Which gets which changes no result.
struct FilterTable {
    keys: [AtomicU64; MOST_GROUPS],
    groups: usize,
}

impl FilterTable {
    #[inline]
    fn group_of(&self, filter: Filter) -> usize {
        let key = u64::from(filter.channels) << 32 | u64::from(filter.mask);
        if filter.is_query_only() || key == 0 {
            return QUERY_ONLY;
        }
        if filter.meets(filter) {
            return SOCIABLE;
        }
        let is_own = |&group: &usize| {
            let slot = &self.keys[group];
            match slot.load(Relaxed) {
                0 => slot.compare_exchange(0, key, Relaxed, Relaxed).err().unwrap_or(key) == key,
                taken => taken == key,
            }
        };
        (QUERY_ONLY + 1..self.groups).find(is_own).unwrap_or(self.groups - 1)
    }
}

/// The bodies of one group.
#[derive(Clone, Copy)]
pub(super) struct Group<'a> {
    movers: &'a Movers,
    bodies: Columns<'a>,
    index: usize,
    pub summary: &'a Summary,
}

impl<'a> Group<'a> {
    /// Its index, which is built on this thread if there is none yet.
    #[inline]
    pub fn strips(self) -> Strips<'a> {
        self.build_strips(Threads::NONE, &|_| {})
    }

    /// Its index. If there is none yet, `built` is given each band.
    #[inline]
    pub fn build_strips(
        self,
        threads: Threads<'_>,
        built: &(dyn Fn(&Band<'_>) + Sync),
    ) -> Strips<'a> {
        let len = || strips::words_for(self.summary.count);
        let (layout, words) = self.movers.indexes.get_or_fill(self.index, len, |words| {
            // A host's query may be the first, and ticks will use what it builds.
            let _mode = StandardFloats::enter();
            let mut keys = self.movers.keys.lock().unwrap_or_else(PoisonError::into_inner);
            Layout::build(words, &self, &mut keys, threads, built)
        });
        Strips::new(layout, words)
    }

    #[inline]
    pub fn numbers(self, part: usize) -> impl Iterator<Item = usize> {
        let blocks = self.blocks(self.movers.parts[part].clone());
        blocks.flat_map(|(block, members)| numbers_in(block, members))
    }

    pub fn parts(self) -> Range<usize> {
        0..self.movers.parts.len()
    }

    /// Each block at some positions among those that are awake, with the bits of the group's bodies.
    #[inline]
    fn blocks(self, positions: Range<usize>) -> impl Iterator<Item = (usize, u64)> + use<'a> {
        let Movers { blocks, members, summaries, .. } = self.movers;
        positions.map(move |at| (blocks[at] as usize, members[at * summaries.len() + self.index]))
    }
}

impl Members for Group<'_> {
    fn count(&self) -> usize {
        self.summary.count
    }

    #[inline]
    fn aabbs(&self) -> Aabbs<'_> {
        self.bodies.aabbs(self.summary.has_circles)
    }

    fn spread(&self) -> Spread {
        let step = sample_step(self.summary.count);
        let mut skip = step / 2;
        let samples = self.blocks(0..self.movers.blocks.len()).flat_map(|(block, members)| {
            let count = members.count_ones() as usize;
            let first = skip;
            skip =
                if first < count { step - 1 - (count - first - 1) % step } else { first - count };
            numbers_in(block, if first < count { members } else { 0 }).skip(first).step_by(step)
        });
        Spread::new(samples.map(|number| self.aabbs().get(number)))
    }

    fn part_lens(&self) -> impl Iterator<Item = usize> + Clone {
        let groups = self.movers.summaries.len();
        self.parts().map(move |part| self.movers.part_summaries[part * groups + self.index].count)
    }

    #[inline]
    fn blocks_of(&self, part: usize) -> impl Iterator<Item = (usize, u64)> {
        self.blocks(self.movers.parts[part].clone())
    }
}
