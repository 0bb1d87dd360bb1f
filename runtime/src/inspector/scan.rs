//! Visits every entity, a slice at a time, so that no frame of a live game waits long.

use std::ops::Range;
use std::time::Instant;

use precast_core::schema::plain::Entity;

use crate::world::World;

/// How many entities are visited between two looks at the clock.
const BATCH: usize = 1024;

/// Gathers something from the entities. A live game plays on between slices, so an entity that moves to another row
/// may be missed or met twice.
pub(super) trait Scan: Send + 'static {
    /// Visits some rows of one table.
    fn visit(&mut self, world: &World, table: usize, rows: Range<usize>);

    fn wants(&self, _: &World, _table: usize) -> bool {
        true
    }
}

/// How far a scan has got.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    table: usize,
    row: usize,
}

impl Cursor {
    /// Scans on until the deadline. Returns where to go on from, unless it has finished.
    pub fn scan(
        self,
        scan: &mut impl Scan,
        world: &World,
        deadline: Option<Instant>,
    ) -> Option<Self> {
        let entities = world.entities();
        let tables = entities.table_lengths().enumerate().skip(self.table);
        for (table, len) in tables.filter(|&(_, len)| len > 0) {
            let first = if table == self.table { self.row } else { 0 };
            let end = if scan.wants(world, table) { len } else { 0 };
            for row in (first..end).step_by(BATCH) {
                scan.visit(world, table, row..end.min(row + BATCH));
                if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                    return Some(Self { table, row: row + BATCH });
                }
            }
        }
        None
    }
}

/// Each living entity, in the order of a save.
pub(super) fn all(world: &World) -> impl Iterator<Item = Entity> {
    let tables = 0..world.entities().table_lengths().count();
    tables.flat_map(|table| {
        let entities = world.entities();
        (0..).map_while(move |row| entities.in_row(table, row))
    })
}
