//! Tells an index that is kept between ticks which rows it must read again, and lets it read them one by one.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;

use super::entities::Entities;
use super::fetch::{Fetch, can_match, matches};
use super::registry::Registry;
use super::table::Table;
use crate::determinism::parallel::Executor;
use crate::determinism::simd::Simd;
use crate::fault::OutOfMemory;
use crate::memory::marks::Reader;
use crate::memory::{try_collect, try_push};

/// What a query depends on.
pub struct Reads {
    /// The tables that can ever have a match, in order.
    pub(super) tables: Vec<usize>,
    pub(super) components: Vec<usize>,
}

/// Finds them for one query, in any store.
pub type FindReads = dyn Fn(&Entities<'_>) -> Result<Reads, OutOfMemory> + Send + Sync;

impl Reads {
    /// Whether a table can ever have a match.
    pub fn has_table(&self, table: usize) -> bool {
        self.tables.binary_search(&table).is_ok()
    }
}

/// Whose marks a [`Watch`] takes. A store can have only one watch for each.
#[derive(Clone, Copy)]
pub enum Watcher {
    /// The bodies.
    Collision,
    /// Every index of neighbours.
    Neighbours,
    /// A host that keeps its own copy of the entities.
    Host,
}

impl Watcher {
    /// The reader whose bit it takes in a component's marks, or with no component, in those of a table's slots.
    ///
    /// Every bit has an owner, so the host borrows one whose owner never reads these marks. There is none for a
    /// component that is both an indexed link and interpolated.
    fn reader(self, registry: &Registry, component: Option<usize>) -> Option<Reader> {
        let is_indexed = || registry.links.iter().any(|index| Some(index.component) == component);
        let is_interpolated = |table: &Table| {
            let mut kept = table.previous.iter().flat_map(|previous| &previous.columns);
            kept.any(|&(at, _)| Some(table.columns[at].component) == component)
        };
        match self {
            Self::Collision => Some(Reader::Collision),
            Self::Neighbours => Some(Reader::Neighbours),
            Self::Host if !is_indexed() => Some(Reader::Links),
            Self::Host if registry.tables.iter().any(is_interpolated) => None,
            Self::Host => Some(Reader::Interpolation),
        }
    }
}

/// One table of a [`Watch`].
pub struct WatchedTable {
    /// Its number in the store.
    pub number: usize,
    /// The most rows that it can have.
    pub capacity: usize,
    /// The positions of the columns that are read.
    columns: Vec<usize>,
}

/// Follows the writes to all that some queries depend on.
pub struct Watch {
    watcher: Watcher,
    tables: Vec<WatchedTable>,
    sets: Vec<usize>,
}

impl Watch {
    /// Watches these queries in the store of `entities`.
    pub fn new(
        watcher: Watcher,
        queries: &[Reads],
        entities: &Entities<'_>,
    ) -> Result<Self, OutOfMemory> {
        let registry = entities.registry;
        let mut tables = Vec::new();
        for (number, table) in registry.tables.iter().enumerate() {
            let matching = || queries.iter().filter(|query| query.has_table(number));
            if matching().next().is_some() {
                let mut columns = try_collect(0..table.columns.len())?;
                columns.retain(|&at| {
                    matching().any(|query| query.components.contains(&table.columns[at].component))
                });
                try_push(&mut tables, WatchedTable { number, capacity: table.capacity, columns })?;
            }
        }
        let mut sets = try_collect(0..registry.sparse.len())?;
        sets.retain(|&set| {
            let component = registry.sparse[set].values.component;
            queries.iter().any(|query| query.components.contains(&component))
        });
        Ok(Self { watcher, tables, sets })
    }

    /// The tables that any of the queries can match, in order.
    pub fn tables(&self) -> &[WatchedTable] {
        &self.tables
    }

    /// Visits at least the rows that have changed, come or gone since the last call, with the index of their table
    /// among [`tables`](Self::tables). A row may come more than once.
    pub fn drain(&self, entities: &Entities<'_>, mut visit: impl FnMut(usize, Range<usize>)) {
        let registry = entities.registry;
        let mut visit = |index: usize, rows: Range<usize>| {
            let rows = rows.start..rows.end.min(self.tables[index].capacity);
            if !rows.is_empty() {
                visit(index, rows);
            }
        };
        for (index, watched) in self.tables.iter().enumerate() {
            let table = &registry.tables[watched.number];
            let columns = watched.columns.iter().map(|&at| &table.columns[at]);
            let columns = columns.map(|column| (&column.bytes.marks, Some(column.component)));
            for (marks, component) in columns.chain([(&table.slots.marks, None)]) {
                match self.watcher.reader(registry, component) {
                    Some(reader) => marks.drain_rows(reader, table.len, |rows| visit(index, rows)),
                    None => visit(index, 0..table.len),
                }
            }
        }
        for set in self.sets.iter().map(|&set| &registry.sparse[set]) {
            let reader = self.watcher.reader(registry, Some(set.values.component));
            let reader = reader.expect("a sparse component is never interpolated");
            set.present.marks.drain_rows(reader, 0, |words| {
                self.split_by_table(registry, words.start * 64..words.end * 64, &mut visit);
            });
            set.values.bytes.marks.drain_rows(reader, set.pool_rows(), |places| {
                set.rows_served_by(places)
                    .for_each(|rows| self.split_by_table(registry, rows, &mut visit));
            });
        }
    }

    /// Visits the parts of some world rows that lie in the watched tables.
    fn split_by_table(
        &self,
        registry: &Registry,
        rows: Range<usize>,
        visit: &mut impl FnMut(usize, Range<usize>),
    ) {
        let start = |table: &WatchedTable| registry.tables[table.number].first_row;
        let first = self.tables.partition_point(|it| start(it) + it.capacity <= rows.start);
        let starts = (first..).zip(self.tables[first..].iter().map(start));
        for (index, start) in starts.take_while(|&(_, start)| start < rows.end) {
            visit(index, rows.start.saturating_sub(start)..rows.end - start);
        }
    }
}

/// Reads a query's items in one table, by row.
pub struct TableRows<'a, Q: Fetch> {
    cursor: Q::Cursor,
    len: usize,
    borrows: PhantomData<&'a ()>,
}

impl<'a, Q: Fetch> TableRows<'a, Q> {
    /// A row's item, if the row is in use and matches.
    #[inline(always)]
    pub fn get(&self, row: usize) -> Option<Q::Item<'a>> {
        // SAFETY: the row is committed and matches, `Q` only reads, and nothing writes while the entities are shared.
        unsafe {
            (row < self.len && matches::<Q>(self.cursor, row))
                .then(|| Q::item::<true>(self.cursor, row))
        }
    }
}

#[doc(hidden)]
impl Entities<'_> {
    pub fn executor(&self) -> &dyn Executor {
        self.executor
    }

    pub fn simd(&self) -> Simd {
        self.registry.simd
    }

    /// Every living entity's index is below this.
    pub fn used_slots(&self) -> usize {
        self.registry.used_slots
    }

    pub fn table_len(&self, table: usize) -> usize {
        self.registry.tables[table].len
    }

    pub fn reads<Q: Fetch>(&self) -> Result<Reads, OutOfMemory> {
        const { assert!(!Q::LISTS, "a collider or a point cannot be made from a list") };
        let registry = self.registry;
        let ids = Q::ids(registry);
        let mut tables = try_collect(0..registry.tables.len())?;
        // SAFETY: each table exists.
        tables.retain(|&at| registry.tables[at].is_spare || unsafe { can_match::<Q>(ids, at) });
        let mut components = Vec::new();
        let mut pushed = Ok(());
        Q::components(registry, &mut |it| pushed = pushed.and(try_push(&mut components, it)));
        pushed.map(|()| Reads { tables, components })
    }

    #[inline(always)]
    pub fn table_rows<Q: Fetch>(&self, table: usize) -> TableRows<'_, Q> {
        const { Q::ACCESS.assert_read_only() };
        let len = self.table_len(table);
        let ids = Q::ids(self.registry);
        // SAFETY: the table exists, and gets a cursor only if it is among `Q`'s.
        let found = unsafe {
            can_match::<Q>(ids, table).then(|| (Q::cursor(ids, self.registry, table), len))
        };
        let (cursor, len) = found.unwrap_or_default();
        TableRows { cursor, len, borrows: PhantomData }
    }
}
