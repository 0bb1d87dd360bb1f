//! The bodies that rest, in a tree that outlives the pass, and when a body goes to sleep or wakes.
//!
//! An entity's bodies sleep and wake together. The contacts between sleepers are kept, and never sought again.

use precast_core::determinism::simd::Simd;
use precast_core::fault::OutOfMemory;
use precast_core::memory::bits::{bit, numbers_in};
use precast_core::memory::budget::{Budget, finish};

use super::bodies::{Block, Bodies};
use super::body::{Body, Columns, Filter};
use super::contacts::{Contact, Overflow};
use super::path::Path;
use super::shape::Aabb;
use super::sort::SortKeys;
use super::tags::Tags;
use super::tree::{Entry, Tree};

/// A body may sleep once it has rested through one whole period of this many passes.
const PERIOD: u32 = 16;
/// Fewer bodies than this are as quick to sort in each pass.
const LEAST_SLEEPERS: usize = 64;

fn entry(number: usize, body: &Body, tags: &Tags) -> Entry {
    Entry { aabb: body.aabb(), tags: tags.of(body.details.filter), item: number as u32 }
}

/// How many bodies a pass finds in each condition.
#[derive(Default)]
struct Census {
    /// Asleep until now, and changed or beside a sibling that is awake.
    waking: usize,
    /// Awake, and able to sleep.
    ready: usize,
    /// Awake, and not able to.
    moving: usize,
}

pub(super) struct Sleepers {
    tree: Tree,
    tags: Tags,
    /// For each body that is asleep, its entity's index.
    indices: Vec<u32>,
    /// A bit for each of those indices.
    asleep: Vec<u64>,
    /// The first block of each 64 rows in which anything is awake or has changed.
    stirring: Vec<u32>,
    passes: u32,
}

impl Sleepers {
    /// For entities whose indices are below `slots`.
    pub async fn new(
        bodies: &Bodies,
        slots: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let can_sleep = usize::from(bodies.capacity >= LEAST_SLEEPERS);
        let numbers = bodies.blocks.len() * 64 * can_sleep;
        Ok(Self {
            tree: Tree::new(bodies.capacity * can_sleep, numbers, budget).await?,
            tags: Tags::default(),
            indices: budget.filled(numbers, 0).await?,
            asleep: budget.filled(slots.div_ceil(64), 0).await?,
            stirring: budget.empty_vec(bodies.blocks.len(), 0).await?,
            passes: 0,
        })
    }

    /// Wakes the bodies that have changed, and puts some that rest to sleep. Returns whether any has changed or is awake.
    ///
    /// Each body that is awake must be looked up in the tree, which costs about as much as sorting one. So the tree is
    /// used only while at least about as many rest as move. Its upkeep in one pass is in proportion to the bodies that
    /// the last pass or this one has to sort anyway, so it brings no spike.
    pub fn update(&mut self, bodies: &mut Bodies, keys: &mut SortKeys) -> bool {
        let Census { waking, ready, moving } = self.take_census(&bodies.blocks);
        let staying = self.tree.len() - waking;
        let resting = staying + ready;
        if resting >= moving.max(LEAST_SLEEPERS) && 2 * (waking + ready) >= staying {
            self.rebuild(bodies, keys);
        } else if 2 * resting < moving || staying == 0 {
            self.wake_all(bodies);
        } else {
            self.adjust(bodies, 16 + (ready + moving) / 16);
        }
        self.passes = (self.passes + 1) % PERIOD;
        for &first in &self.stirring {
            for block in rows_mut(&mut bodies.blocks, first) {
                block.changed = 0;
                if self.passes == 0 {
                    block.drowsy |= !std::mem::take(&mut block.restless);
                }
            }
        }
        !self.stirring.is_empty()
    }

    fn take_census(&mut self, blocks: &[Block]) -> Census {
        let mut census = Census::default();
        let count = |bits: u64| bits.count_ones() as usize;
        self.stirring.clear();
        let mut first = 0;
        while let Some(block) = blocks.get(first) {
            let rows = &blocks[first..first + block.lanes as usize];
            let stirring = stirring(rows);
            if stirring != 0 {
                self.stirring.push(first as u32);
                let ready = ready(rows);
                for block in rows {
                    census.waking += count(block.asleep & stirring);
                    census.ready += count(block.present & ready);
                    census.moving += count(block.present & stirring & !ready);
                }
            }
            first += rows.len();
        }
        census
    }

    /// Wakes each body that must wake, and puts about `quota` to sleep, one by one.
    fn adjust(&mut self, bodies: &mut Bodies, mut quota: usize) {
        for at in 0..self.stirring.len() {
            let first = self.stirring[at];
            let rows = rows_mut(&mut bodies.blocks, first);
            let stirring = stirring(rows);
            for (index, block) in (first as usize..).zip(rows) {
                numbers_in(index, block.asleep & stirring).for_each(|number| self.wake(number));
                block.asleep &= !stirring;
            }
        }
        for at in 0..self.stirring.len() {
            let first = self.stirring[at];
            let rows = rows_mut(&mut bodies.blocks, first);
            let lanes = rows.len();
            for row in numbers_in(first as usize, ready(rows)) {
                if quota == 0 || !self.tree.has_room(lanes) {
                    return;
                }
                quota = quota.saturating_sub(lanes);
                for number in bodies.siblings(row) {
                    let body = bodies.columns().get(number);
                    if body.exists() {
                        self.note_asleep(number, &body);
                        self.tree.insert(entry(number, &body, &self.tags));
                        let (index, bit) = bit(number);
                        bodies.blocks[index].asleep |= bit;
                    }
                }
            }
        }
    }

    /// Makes a new tree of all the bodies that stay asleep or are ready to.
    fn rebuild(&mut self, bodies: &mut Bodies, keys: &mut SortKeys) {
        for &first in &self.stirring {
            let rows = rows_mut(&mut bodies.blocks, first);
            let [stirring, ready] = [stirring(rows), ready(rows)];
            rows.iter_mut().for_each(|it| it.asleep = it.asleep & !stirring | it.present & ready);
        }
        self.asleep.fill(0);
        self.tags = Tags::default();
        let blocks = bodies.blocks.iter().enumerate();
        let numbers = blocks.flat_map(|(index, block)| numbers_in(index, block.asleep));
        let columns = bodies.columns();
        let mut count = 0;
        for (number, key) in numbers.zip(&mut keys.keys) {
            self.note_asleep(number, &columns.get(number));
            *key = number as u64;
            count += 1;
        }
        let entry = |number| entry(number, &columns.get(number), &self.tags);
        finish(self.tree.build(count, entry, keys, &mut Budget::unlimited()));
    }

    fn wake_all(&mut self, bodies: &mut Bodies) {
        if self.tree.len() > 0 {
            self.tree.clear();
            self.tags = Tags::default();
            self.asleep.fill(0);
            bodies.blocks.iter_mut().for_each(|block| block.asleep = 0);
        }
    }

    fn note_asleep(&mut self, number: usize, &Body { entity, details, .. }: &Body) {
        self.tags.add(details.filter);
        self.indices[number] = entity.parts()[0];
        let (word, bit) = bit(entity.index());
        self.asleep[word] |= bit;
    }

    fn wake(&mut self, number: usize) {
        self.tree.remove(number);
        let (word, bit) = bit(self.indices[number] as usize);
        self.asleep[word] &= !bit;
    }

    /// Wakes a sleeper that a rollback has overwritten, unless it is as the tree has it. Returns whether it woke.
    pub fn wake_unless_same(&mut self, number: usize, body: &Body) -> bool {
        let is_same = body.exists()
            && self.tree.get(number).is(entry(number, body, &self.tags))
            && self.tags.covers(body.details.filter)
            && self.indices[number] as usize == body.entity.index();
        if !is_same {
            self.wake(number);
        }
        !is_same
    }

    /// Tells whether both sides of a contact are asleep.
    #[inline]
    pub fn keeper(&self) -> impl Fn(Contact) -> bool + Copy + Sync {
        let asleep = &*self.asleep;
        move |Contact(first, second)| {
            let bit = |index: usize| asleep.get(index / 64).map_or(0, |word| word >> (index % 64));
            bit(first.index()) & bit(second.index()) & 1 != 0
        }
    }

    pub fn untouched_bytes(&self) -> usize {
        self.tree.untouched_bytes()
    }

    pub fn can_meet(&self, filter: Filter) -> bool {
        self.tree.root_entry().tags & self.tags.met_by(filter) != 0
    }

    /// Reports each of some bodies with each sleeper that it may meet, and whose AABB it overlaps or touches.
    #[inline]
    pub fn pairs(
        &self,
        bodies: Columns<'_>,
        simd: Simd,
        numbers: impl Iterator<Item = usize>,
        report: impl FnMut(&[[u32; 2]]) -> Result<(), Overflow>,
    ) -> Result<(), Overflow> {
        // Neighbours mostly have one filter.
        let mut last = (Filter::default(), self.tags.met_by(Filter::default()));
        let probe = move |number: usize| {
            let body = bodies.get(number);
            if body.details.filter != last.0 {
                last = (body.details.filter, self.tags.met_by(body.details.filter));
            }
            Entry { aabb: body.aabb(), tags: last.1, item: number as u32 }
        };
        self.tree.pairs(numbers.map(probe), simd, report)
    }

    /// Visits at least each sleeper on the channels of `mask` whose AABB overlaps or touches `aabb`.
    #[inline]
    pub fn near(&self, aabb: Aabb, mask: u32, mut visit: impl FnMut(usize)) {
        self.tree.near(aabb, self.tags.on(mask), &mut |entry| visit(entry.item as usize));
    }

    /// As `near`, for a path.
    pub fn along(&self, path: &Path<'_>, mask: u32, mut visit: impl FnMut(usize)) {
        self.tree.along(path, self.tags.on(mask), &mut |entry| visit(entry.item as usize));
    }
}

/// The blocks of 64 rows, given the first.
fn rows_mut(blocks: &mut [Block], first: u32) -> &mut [Block] {
    let lanes = blocks[first as usize].lanes;
    &mut blocks[first as usize..(first + lanes) as usize]
}

/// Which of 64 rows have a body that is awake or has changed.
#[inline]
fn stirring(rows: &[Block]) -> u64 {
    rows.iter().fold(0, |stirring, block| stirring | block.changed | block.awake())
}

/// Which of those can sleep.
#[inline]
fn ready(rows: &[Block]) -> u64 {
    let busy = rows.iter().fold(0, |busy, it| busy | it.changed | it.awake() & !it.drowsy);
    stirring(rows) & !busy
}
