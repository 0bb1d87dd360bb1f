//! A world's bodies, kept beside their entities' rows so that only the written ones are read again.
//!
//! Each 64 rows of a table have a *block* of 64 bodies for each of the game's queries that can match the table. Those
//! blocks lie together, and the bodies of one entity are *siblings*.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use precast_core::determinism::parallel::Threads;
use precast_core::determinism::simd::rarely;
use precast_core::fault::OutOfMemory;
use precast_core::memory::bits::{numbers_in, ones, words_of};
use precast_core::memory::budget::Budget;
use precast_core::memory::{SnapshotCopier, TrackedBuffer, TrackedSlice, try_collect, try_vec};
use precast_core::schema::plain::Entity;
use precast_core::storage::{Entities, Fetch, FindReads, MOST_COLUMNS, Watch, Watcher};

use super::body::{Body, Columns, Details, Filter};
use super::newcomers::Newcomers;
use super::shape::{Aabb, Collider};

/// How many blocks of rows a thread gathers at a time.
const BLOCKS_PER_CHUNK: usize = 32;

type Gather = dyn Fn(&Entities<'_>, &mut Chunk<'_>, usize) + Send + Sync;

/// One query whose entities are bodies.
#[derive(Clone)]
pub(super) struct BodySource {
    reads: Arc<FindReads>,
    gather: Arc<Gather>,
}

impl BodySource {
    pub fn new<Q: Fetch>(
        collider: impl Fn(Q::Item<'_>) -> Collider + Send + Sync + 'static,
    ) -> Self {
        let gather = move |entities: &Entities<'_>, chunk: &mut Chunk<'_>, lane| {
            let rows = entities.table_rows::<(Entity, Q)>(chunk.table);
            chunk.gather(
                lane,
                #[inline(always)]
                |row| {
                    let (entity, item) = rows.get(row)?;
                    Body::of(entity, collider(item))
                },
            );
        };
        Self { reads: Arc::new(|entities| entities.reads::<Q>()), gather: Arc::new(gather) }
    }

    pub fn untyped(
        components: Arc<[usize]>,
        collider: impl Fn(&[*const u8; MOST_COLUMNS]) -> Collider + Send + Sync + 'static,
    ) -> Self {
        let read = components.clone();
        let gather = move |entities: &Entities<'_>, chunk: &mut Chunk<'_>, lane| {
            let rows = entities.untyped_rows(chunk.table, &components);
            chunk.gather(lane, |row| {
                let (entity, values) = rows.get(row)?;
                Body::of(entity, collider(&values))
            });
        };
        let reads = Arc::new(move |entities: &Entities<'_>| entities.untyped_reads(&read));
        Self { reads, gather: Arc::new(gather) }
    }
}

/// What is known about 64 bodies, with a bit for each in every mask.
#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    pub present: u64,
    pub asleep: u64,
    /// Those that may no longer be as their entities say.
    stale: u64,
    /// Those that have changed since the last pass.
    pub changed: u64,
    /// Those that the gather in progress has given another entity.
    arrived: u64,
    /// Those that may go to sleep, having rested for a while or never moved.
    pub drowsy: u64,
    /// Those that have moved since the last look for ones that rest.
    pub restless: u64,
    /// The filter of all that are present, if they have the same.
    pub filter: Option<Filter>,
    pub has_circles: bool,
    /// Set during a restore that has changed more than where its bodies are.
    is_reshuffled: bool,
    /// Its position among the blocks of its rows, and how many those are.
    lane: u32,
    pub lanes: u32,
}

impl Block {
    #[inline]
    pub fn awake(&self) -> u64 {
        self.present & !self.asleep
    }

    fn summarise(&mut self, details: &[Details]) {
        let present = || ones(self.present).map(|at| details[at]);
        self.has_circles = present().any(|it| it.radius != 0.0);
        let first = present().next().map(|it| it.filter);
        self.filter = first.filter(|&first| present().all(|it| it.filter == first));
    }
}

/// The bodies of one table.
struct TableBodies {
    blocks: Range<usize>,
    /// The source of each lane.
    sources: Vec<Arc<Gather>>,
    has_stale: bool,
}

/// The columns of some blocks, to write.
struct Writer<'a> {
    entities: TrackedSlice<'a, [u32; 2]>,
    cores: TrackedSlice<'a, Aabb>,
    details: TrackedSlice<'a, Details>,
}

impl Writer<'_> {
    fn split_off(&mut self, blocks: usize) -> Self {
        Self {
            entities: self.entities.split_off(blocks * 64),
            cores: self.cores.split_off(blocks * 64),
            details: self.details.split_off(blocks * 64),
        }
    }

    /// Replaces the stale bodies of a block. Only what differs is written, so that checkpoints copy no more.
    #[inline(always)]
    fn replace_stale(
        &mut self,
        index: usize,
        block: &mut Block,
        mut new: impl FnMut(usize) -> Option<Body>,
    ) {
        let mut entities = self.entities.block(index);
        let mut cores = self.cores.block(index);
        let mut details = self.details.block(index);
        let mut missing = 0;
        for at in ones(block.stale) {
            let body = new(at).unwrap_or_else(|| {
                rarely();
                missing |= 1 << at;
                Body::zeroed()
            });
            if !body.core.is(cores[at]) {
                cores.set(at, body.core);
            }
            if body.entity != Entity::from_parts(entities[at]) {
                rarely();
                entities.set(at, body.entity.parts());
            }
            if !body.details.is(details[at]) {
                rarely();
                details.set(at, body.details);
            }
        }
        let changed = cores.written() | entities.written() | details.written();
        let new = changed & !block.present;
        block.present = (block.present | block.stale) & !missing;
        block.changed |= changed;
        block.arrived = entities.written() & !missing;
        block.drowsy = block.drowsy & !changed | new;
        block.restless |= changed & !new;
        block.stale = 0;
        if details.written() | new != 0 {
            block.summarise(&*details);
        }
    }
}

/// Some rows of one table, for one thread to gather.
struct Chunk<'a> {
    table: usize,
    first_row: usize,
    sources: &'a [Arc<Gather>],
    blocks: &'a mut [Block],
    writer: Writer<'a>,
}

impl Chunk<'_> {
    /// Replaces the stale bodies of one lane.
    #[inline(always)]
    fn gather(&mut self, lane: usize, body_in: impl Fn(usize) -> Option<Body>) {
        let blocks = self.blocks.iter_mut().enumerate().skip(lane).step_by(self.sources.len());
        for ((index, block), first_row) in blocks.zip((self.first_row..).step_by(64)) {
            if block.stale != 0 {
                self.writer.replace_stale(
                    index,
                    block,
                    #[inline(always)]
                    |at| body_in(first_row + at),
                );
            }
        }
    }
}

struct Buffers {
    entities: TrackedBuffer<[u32; 2]>,
    cores: TrackedBuffer<Aabb>,
    details: TrackedBuffer<Details>,
}

impl Buffers {
    fn writer(&mut self) -> Writer<'_> {
        Writer {
            entities: self.entities.writer(),
            cores: self.cores.writer(),
            details: self.details.writer(),
        }
    }
}

pub(super) struct Bodies {
    all: Buffers,
    pub blocks: Vec<Block>,
    /// The most bodies that there can be at once.
    pub capacity: usize,
    /// Whether any entity can have more than one.
    pub has_siblings: bool,
    pub newcomers: Newcomers,
    watch: Watch,
    /// One for each of the watch's tables.
    tables: Vec<TableBodies>,
}

impl Bodies {
    pub fn untouched_bytes(&self) -> usize {
        let Buffers { entities, cores, details } = &self.all;
        entities.untouched_bytes() + cores.untouched_bytes() + details.untouched_bytes()
    }

    pub async fn new(
        sources: &[BodySource],
        checkpoints: usize,
        slots: usize,
        entities: &Entities<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let mut reads = try_vec(sources.len())?;
        for source in sources {
            reads.push((source.reads)(entities)?);
        }
        let watch = Watch::new(Watcher::Collision, &reads, entities)?;
        let mut tables = try_vec(watch.tables().len())?;
        let mut capacity = 0usize;
        let mut end = 0usize;
        for table in watch.tables() {
            let mut lanes = try_collect(sources.iter().map(|source| source.gather.clone()))?;
            let mut reads = reads.iter();
            lanes.retain(|_| reads.next().is_some_and(|reads| reads.has_table(table.number)));
            let start = end;
            end = end.saturating_add(table.capacity.div_ceil(64).saturating_mul(lanes.len()));
            capacity = capacity.saturating_add(table.capacity.saturating_mul(lanes.len()));
            tables.push(TableBodies { blocks: start..end, sources: lanes, has_stale: true });
        }
        if end >= (1 << 30) / 64 {
            return Err(OutOfMemory::of::<Body>(capacity));
        }
        let mut blocks = budget.filled(end, Block { stale: u64::MAX, ..Block::default() }).await?;
        for table in &tables {
            let lanes = table.sources.len() as u32;
            for (block, lane) in blocks[table.blocks.clone()].iter_mut().zip((0..lanes).cycle()) {
                (block.lane, block.lanes) = (lane, lanes);
            }
        }
        let has_siblings = tables.iter().any(|table| table.sources.len() > 1);
        let all = Buffers {
            entities: TrackedBuffer::new(end * 64, checkpoints, budget).await?,
            cores: TrackedBuffer::new(end * 64, checkpoints, budget).await?,
            details: TrackedBuffer::new(end * 64, checkpoints, budget).await?,
        };
        let newcomers = Newcomers::new(slots, budget).await?;
        Ok(Self { all, blocks, capacity, has_siblings, newcomers, watch, tables })
    }

    #[inline]
    pub fn columns(&self) -> Columns<'_> {
        let Buffers { entities, cores, details } = &self.all;
        Columns { entities, cores, details }
    }

    /// Brings every body up to date with its entity.
    pub fn gather(&mut self, entities: &Entities<'_>) {
        let Self { all, blocks, watch, tables, .. } = self;
        let mut written = 0;
        watch.drain(entities, |table, rows| {
            written += rows.len();
            tables[table].mark_stale(blocks, rows);
        });
        let mut blocks = &mut blocks[..];
        let mut writer = all.writer();
        let chunks = tables.iter().zip(watch.tables()).flat_map(|(table, watched)| {
            let mut writer = writer.split_off(table.blocks.len());
            let blocks = blocks.split_off_mut(..table.blocks.len()).filter(|_| table.has_stale);
            let chunks =
                blocks.unwrap_or_default().chunks_mut(BLOCKS_PER_CHUNK * table.sources.len());
            chunks.enumerate().map(move |(index, blocks)| Chunk {
                table: watched.number,
                first_row: index * BLOCKS_PER_CHUNK * 64,
                sources: &table.sources,
                writer: writer.split_off(blocks.len()),
                blocks,
            })
        });
        Threads::for_items(entities.executor(), written).each(chunks, |mut chunk| {
            for (lane, gather) in chunk.sources.iter().enumerate() {
                gather(entities, &mut chunk, lane);
            }
        });
        for table in &mut self.tables {
            let gathered = table.blocks.clone().take_while(|_| table.has_stale);
            for index in gathered {
                let arrived = numbers_in(index, std::mem::take(&mut self.blocks[index].arrived));
                arrived
                    .for_each(|number| self.newcomers.add(self.all.entities[number][0] as usize));
            }
            table.has_stale = false;
        }
    }

    /// Makes the next pass rely on nothing that an earlier one found.
    pub fn count_all_as_new(&mut self) {
        self.blocks.iter_mut().for_each(|it| (it.changed, it.drowsy) = (u64::MAX, u64::MAX));
        self.newcomers.add_all();
    }

    /// Replaces all the bodies, none of which may be asleep, with as many of these as fit. They keep their order, but
    /// lie beside no rows until the next `gather`.
    pub fn replace(&mut self, new: impl Iterator<Item = Body>) {
        let mut new = new.take(self.capacity).fuse();
        let mut writer = self.all.writer();
        for (index, block) in self.blocks.iter_mut().enumerate() {
            block.stale = u64::MAX;
            writer.replace_stale(index, block, |_| new.next());
            block.stale = u64::MAX;
        }
        self.tables.iter_mut().for_each(|table| table.has_stale = true);
    }

    /// Every body, in the order of their numbers.
    pub fn present(&self) -> impl Iterator<Item = Body> {
        let blocks = self.blocks.iter().enumerate();
        let numbers = blocks.flat_map(|(index, block)| numbers_in(index, block.present));
        numbers.map(|number| self.columns().get(number))
    }

    /// The numbers that the bodies of one entity can have, given one of them.
    #[inline]
    pub fn siblings(&self, number: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        let Block { lane, lanes, .. } = self.blocks[number / 64];
        (number - 64 * lane as usize..).step_by(64).take(lanes as usize)
    }

    /// Captures or restores the bodies. `wakes` is given each sleeper that a restore overwrites, and says whether it
    /// has woken it.
    pub fn checkpoint(
        &mut self,
        copier: &mut SnapshotCopier<'_>,
        mut wakes: impl FnMut(usize, &Body) -> bool,
    ) {
        let Self { all, blocks, tables, capacity: _, has_siblings: _, newcomers: _, watch: _ } =
            self;
        let Buffers { entities, cores, details } = all;
        // Its entity may have been written before the checkpoint, and a later pass has taken that mark.
        let mut mark_stale = |numbers, is_new: bool| {
            for (index, bits) in words_of(numbers) {
                blocks[index].stale |= bits;
                blocks[index].is_reshuffled |= is_new;
            }
        };
        cores.checkpoint(copier, |numbers| mark_stale(numbers, false));
        entities.checkpoint(copier, |numbers| mark_stale(numbers, true));
        details.checkpoint(copier, |numbers| mark_stale(numbers, true));
        if !copier.is_restoring() {
            return;
        }
        tables.iter_mut().for_each(|table| table.has_stale = true);
        let columns = Columns { entities, cores, details };
        for (index, block) in blocks.iter_mut().enumerate().filter(|(_, block)| block.stale != 0) {
            let body = |at: usize| columns.get(index * 64 + at);
            if std::mem::take(&mut block.is_reshuffled) {
                block.present =
                    (0..64).fold(0, |bits, at| bits | u64::from(body(at).exists()) << at);
                block.summarise(&details[index * 64..]);
            }
            for at in
                ones(block.asleep & block.stale).filter(|&at| wakes(index * 64 + at, &body(at)))
            {
                block.asleep &= !(1 << at);
                // Its siblings must wake too, even if it is gone.
                block.changed |= 1 << at;
            }
        }
    }
}

impl TableBodies {
    fn mark_stale(&mut self, blocks: &mut [Block], rows: Range<usize>) {
        self.has_stale = true;
        let lanes = self.sources.len();
        for (word, bits) in words_of(rows) {
            let siblings = &mut blocks[self.blocks.start + word * lanes..][..lanes];
            siblings.iter_mut().for_each(|block| block.stale |= bits);
        }
    }
}
