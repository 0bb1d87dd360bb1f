//! A world's indexes of neighbours, and when each is built again.

use std::any::{TypeId, type_name};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use precast_core::determinism::float_mode::StandardFloats;
use precast_core::determinism::parallel::Threads;
use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::memory::{try_collect, try_vec};
use precast_core::schema::plain::Entity;
use precast_core::storage::{Entities, Fetch, FindReads, MOST_COLUMNS, Watch, Watcher};

use super::grid::{PointGrid, SMALL};
use super::near::Near;
use super::point::{Entry, Gathered, Point};

/// Writes an entry for each of some rows of a table that has a finite point.
type Gather = dyn Fn(&Entities<'_>, usize, Range<usize>, &mut [Entry]) -> Gathered + Send + Sync;

/// What a game declares about one index.
#[derive(Clone)]
pub(crate) struct NeighbourSpec {
    /// `None` in a game that has no Rust types.
    pub query: Option<TypeId>,
    axes: usize,
    reads: Arc<FindReads>,
    gather: Arc<Gather>,
}

impl NeighbourSpec {
    pub fn new<Q: Fetch + 'static, P: Point>(
        point: impl Fn(Q::Item<'_>) -> P + Send + Sync + 'static,
    ) -> Self {
        let gather =
            move |entities: &Entities<'_>, table, rows: Range<usize>, entries: &mut [Entry]| {
                let items = entities.table_rows::<(Entity, Q)>(table);
                let items = rows.filter_map(|row| items.get(row));
                Gathered::write(
                    entries,
                    items.map(|(entity, item)| (entity, point(item).coordinates())),
                )
            };
        Self {
            query: Some(TypeId::of::<Q>()),
            axes: P::AXES,
            reads: Arc::new(|entities| entities.reads::<Q>()),
            gather: Arc::new(gather),
        }
    }

    pub fn untyped(
        components: Arc<[usize]>,
        point: impl Fn(&[*const u8; MOST_COLUMNS]) -> [f32; 3] + Send + Sync + 'static,
        axes: usize,
    ) -> Self {
        let read = components.clone();
        let gather =
            move |entities: &Entities<'_>, table, rows: Range<usize>, entries: &mut [Entry]| {
                let items = entities.untyped_rows(table, &components);
                let items = rows.filter_map(|row| items.get(row));
                Gathered::write(entries, items.map(|(entity, values)| (entity, point(&values))))
            };
        let reads = Arc::new(move |entities: &Entities<'_>| entities.untyped_reads(&read));
        Self { query: None, axes, reads, gather: Arc::new(gather) }
    }
}

struct Index {
    spec: NeighbourSpec,
    /// The numbers of the tables that its query can match, in order.
    tables: Vec<usize>,
    grid: PointGrid,
    /// Room to sort its entries in.
    spare: Vec<Entry>,
    is_stale: bool,
    /// Whether one thread has just built it, beside others.
    is_built_alone: bool,
}

impl Index {
    fn rows(&self, entities: &Entities<'_>) -> usize {
        self.tables.iter().map(|&table| entities.table_len(table)).sum()
    }

    fn build(&mut self, entities: &Entities<'_>, threads: Threads<'_>) {
        let rows = self.rows(entities);
        let tables = || self.tables.iter().map(|&table| (table, entities.table_len(table)));
        let gather = |mut skip: usize, entries: &mut [Entry]| {
            let mut left = entries.len();
            let mut written = Gathered::NOTHING;
            for (table, len) in tables() {
                let rows = skip.min(len)..len.min(skip + left);
                skip -= rows.start;
                left -= rows.len();
                if !rows.is_empty() {
                    let room = &mut entries[written.len..][..rows.len()];
                    written = written.and((self.spec.gather)(entities, table, rows, room));
                }
            }
            written
        };
        self.grid.fill(rows, gather, &mut self.spare, threads);
        self.is_stale = false;
    }
}

/// Every index of a world.
pub struct Indexes {
    all: Vec<Index>,
    watch: Watch,
    /// For each of the watch's tables, whether it has been written.
    is_written: Vec<bool>,
}

impl Indexes {
    /// Builds each index again whose tables have been written.
    pub(crate) fn refresh(&mut self, entities: &Entities<'_>) {
        let Self { all, watch, is_written } = self;
        watch.drain(entities, |table, _| is_written[table] = true);
        for (table, is_written) in watch.tables().iter().zip(is_written) {
            if std::mem::take(is_written) {
                let has_table =
                    |index: &&mut Index| index.tables.binary_search(&table.number).is_ok();
                all.iter_mut().filter(has_table).for_each(|index| index.is_stale = true);
            }
        }
        // Several small ones are built fastest side by side.
        let small_rows = |index: &Index| {
            Some(index.rows(entities)).filter(|&rows| index.is_stale && rows <= SMALL)
        };
        let (sum, most) = all
            .iter()
            .filter_map(small_rows)
            .fold((0, 0), |(sum, most), it| (sum + it, it.max(most)));
        if 2 * (sum - most) > most {
            let threads = Threads::for_items(entities.executor(), sum - most);
            all.iter_mut().for_each(|index| index.is_built_alone = small_rows(index).is_some());
            let small = all.iter_mut().filter(|index| index.is_built_alone);
            threads.each(small, |it| it.build(entities, Threads::NONE));
            // Each is now in one core's cache. Reading it in order brings it to the others much sooner than searches would.
            let small = || all.iter().filter(|index| index.is_built_alone);
            threads.on_all(&|| small().for_each(|index| index.grid.read_through()));
        }
        for index in all.iter_mut().filter(|index| index.is_stale) {
            index.build(entities, Threads::for_items(entities.executor(), index.rows(entities)));
        }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn near<Q: 'static>(&self) -> Near<'_> {
        let Some(index) = self.all.iter().find(|index| index.spec.query == Some(TypeId::of::<Q>()))
        else {
            let query = type_name::<Q>();
            panic!(
                "the game has no neighbours for `{query}`; add `.neighbours::<{query}, _>(...)` to its `Game`"
            );
        };
        Near { grid: &index.grid, axes: index.spec.axes }
    }

    /// The index with this number, and how many axes it has.
    #[inline]
    pub fn numbered(&self, number: usize) -> Option<(Near<'_>, usize)> {
        let Index { grid, spec, .. } = self.all.get(number)?;
        Some((Near { grid, axes: spec.axes }, spec.axes))
    }
}

/// Holds the indexes, so that a host that only borrows the world can have them brought up to date, and one that never
/// asks pays nothing between ticks. They are in one field or the other.
pub(crate) struct Neighbours {
    stale: Mutex<Option<Indexes>>,
    fresh: OnceLock<Indexes>,
}

impl Neighbours {
    pub async fn new(
        specs: &[NeighbourSpec],
        entities: &Entities<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let mut reads = try_vec(specs.len())?;
        for spec in specs {
            reads.push((spec.reads)(entities)?);
        }
        let watch = Watch::new(Watcher::Neighbours, &reads, entities)?;
        let mut all = try_vec(specs.len())?;
        for (spec, reads) in specs.iter().zip(&reads) {
            let mut tables = try_collect(watch.tables().iter().map(|table| table.number))?;
            tables.retain(|&table| reads.has_table(table));
            let own = watch.tables().iter().filter(|table| reads.has_table(table.number));
            let capacity = own.map(|table| table.capacity).sum();
            let grid = PointGrid::new(capacity, spec.axes, budget).await?;
            let spare = budget.filled(capacity, Entry::default()).await?;
            all.push(Index {
                spec: spec.clone(),
                tables,
                grid,
                spare,
                is_stale: true,
                is_built_alone: false,
            });
        }
        let is_written = budget.filled(watch.tables().len(), false).await?;
        let indexes = Indexes { all, watch, is_written };
        Ok(Self { stale: Mutex::new(Some(indexes)), fresh: OnceLock::new() })
    }

    /// The indexes, which count as stale from now on. Whatever changes the entities must call this.
    #[inline]
    pub fn expire(&mut self) -> &mut Indexes {
        let stale = self.stale.get_mut().unwrap_or_else(PoisonError::into_inner);
        if let Some(indexes) = self.fresh.take() {
            *stale = Some(indexes);
        }
        stale.as_mut().expect("they are in one field or the other")
    }

    /// The indexes, up to date with `entities`.
    pub fn get(&self, entities: &Entities<'_>) -> &Indexes {
        self.fresh.get_or_init(|| {
            let _mode = StandardFloats::enter();
            let mut stale = self.stale.lock().unwrap_or_else(PoisonError::into_inner);
            stale.iter_mut().for_each(|indexes| indexes.refresh(entities));
            stale.take().expect("they are in one field or the other")
        })
    }
}
