//! A copy of one component's values, which tells exactly how the written rows have changed.
//!
//! It is derived, and a rollback needs no care: the marks say what to compare again.

use std::ops::Range;

use super::column::by_size;
use super::reaction_log::Block;
use super::registry::Registry;
use super::row_set::RowSet;
use crate::fault::OutOfMemory;
use crate::memory::bits::{bytes_to_bits, numbers_in, ones};
use crate::memory::marks::Reader;
use crate::memory::{Buffer, Carver, Zone};

/// An entity's slot, and its value.
pub(super) type Held<'a> = Option<(u32, &'a [u8])>;

/// What a mirror reports to.
pub(super) trait Observer {
    /// A row holds another entity, or another value.
    fn row(&mut self, old: Held<'_>, new: Held<'_>);

    /// Takes many changes at once, or returns `false` to be told of each row.
    fn block(&mut self, _: Block<'_>) -> bool {
        false
    }
}

impl<F: FnMut(Held<'_>, Held<'_>)> Observer for F {
    #[inline(always)]
    fn row(&mut self, old: Held<'_>, new: Held<'_>) {
        self(old, new);
    }
}

/// A table that has a column of the component.
struct MirroredTable {
    number: usize,
    /// Its first place in the copy.
    first: usize,
    /// How many rows it had at the last update.
    len: usize,
}

/// For each place, one more than the slot of its entity or else 0, and the bytes of its value.
struct Copies {
    slots: Buffer<u32>,
    values: Buffer<u8>,
    size: usize,
}

impl Copies {
    /// Makes a place hold something else, and reports that.
    #[inline(always)]
    fn replace(&mut self, place: usize, new: Held<'_>, report: &mut impl Observer) {
        let value = &mut self.values[place * self.size..][..self.size];
        report.row(self.slots[place].checked_sub(1).map(|slot| (slot, &*value)), new);
        self.slots[place] = new.map_or(0, |(slot, _)| slot + 1);
        new.into_iter().for_each(|(_, bytes)| value.copy_from_slice(bytes));
    }

    fn holds(&self, place: usize, new: Held<'_>) -> bool {
        let value = &self.values[place * self.size..][..self.size];
        self.slots[place].checked_sub(1).map(|slot| (slot, value)) == new
    }
}

pub(super) struct Mirror {
    pub component: usize,
    /// The bytes of each value that it copies.
    part: Range<usize>,
    reader: Reader,
    copies: Copies,
    /// Empty for a sparse component, whose places are world rows.
    tables: Vec<MirroredTable>,
    /// For a sparse component, a bit for each place that is held, and the words of those that must be compared.
    held: Buffer<u64>,
    written: RowSet,
}

impl Mirror {
    /// A mirror of `part` of each value, which as yet holds none.
    pub fn new(
        registry: &Registry,
        (component, part): (usize, Range<usize>),
        reader: Reader,
        carver: &mut Carver,
    ) -> Result<Self, OutOfMemory> {
        let having =
            || registry.tables.iter().enumerate().filter(|(_, it)| it.column(component).is_some());
        let mut tables = carver.vector(having().count())?;
        let mut places = 0usize;
        for (number, table) in having() {
            tables.push(MirroredTable { number, first: places, len: 0 });
            places = places.saturating_add(table.capacity);
        }
        let is_sparse = registry.model.components()[component].sparse;
        let words = if is_sparse { registry.world_rows / 64 } else { 0 };
        let (zone, places) =
            if is_sparse { (Zone::Lazy, registry.world_rows) } else { (Zone::Resident, places) };
        let copies = Copies {
            slots: carver.take_from(zone, places),
            values: carver.take_from(zone, places.saturating_mul(part.len())),
            size: part.len(),
        };
        let held = carver.take_from(Zone::Lazy, words);
        let written = RowSet::new(words, Zone::Packed, carver);
        Ok(Self { component, part, reader, copies, tables, held, written })
    }

    /// Catches up with the store. It reports what each row held and now holds, where those differ, in the order of rows.
    #[inline]
    pub fn update(&mut self, registry: &Registry, report: &mut impl Observer) {
        match registry.index.set_of(self.component) {
            Some(set) => self.update_sparse(registry, set, report),
            None => self.update_dense(registry, report),
        }
    }

    fn update_dense(&mut self, registry: &Registry, report: &mut impl Observer) {
        let Self { component, part, reader, copies, tables, .. } = self;
        for mirrored in tables {
            let table = &registry.tables[mirrored.number];
            let Some(column) = table.column(*component) else { continue };
            let len = if registry.index.is_shown(*component, table, mirrored.number) {
                table.len
            } else {
                0
            };
            let old_len = std::mem::replace(&mut mirrored.len, len);
            column.bytes.marks.drain_rows(*reader, len, |rows| {
                let end = rows.end.min(len);
                for start in (rows.start..end).step_by(64) {
                    let rows = start..end.min(start + 64);
                    let slots = table.slots.rows(rows.clone());
                    let values = &column.bytes.rows(rows)[part.start..];
                    let first = mirrored.first + start;
                    let (changed, any_moved) =
                        differences(copies, first, slots, values, column.size);
                    if changed != 0 && !any_moved && part.len() == column.size {
                        let old = &mut copies.values[first * column.size..][..values.len()];
                        if report.block(Block { changed, slots, old, new: values }) {
                            old.copy_from_slice(values);
                            continue;
                        }
                    }
                    for at in ones(changed) {
                        let value = &values[at * column.size..][..part.len()];
                        copies.replace(first + at, Some((slots[at], value)), report);
                    }
                }
            });
            for row in len..old_len {
                copies.replace(mirrored.first + row, None, report);
            }
        }
    }

    fn update_sparse(&mut self, registry: &Registry, set: usize, report: &mut impl Observer) {
        let Self { part, reader, copies, held, written, .. } = self;
        let set = &registry.sparse[set];
        set.present
            .marks
            .drain_rows(*reader, 0, |words| words.for_each(|word| written.insert(word)));
        set.values.bytes.marks.drain_rows(*reader, set.pool_rows(), |places| {
            let rows = set.rows_served_by(places).filter(|rows| rows.start < registry.world_rows);
            rows.for_each(|rows| written.insert(rows.start / 64));
        });
        written.drain_words(|index, words| {
            for word in numbers_in(index, words) {
                let rows = set.present[word] | held[word];
                if rows == 0 {
                    continue;
                }
                held[word] = set.present[word];
                let table = &registry.tables[registry.table_at(word * 64)];
                for row in numbers_in(word, rows) {
                    let new = set
                        .get(row)
                        .map(|value| (table.slots[row - table.first_row], &value[part.clone()]));
                    if !copies.holds(row, new) {
                        copies.replace(row, new, report);
                    }
                }
            }
        });
    }
}

/// A bit for each of up to 64 rows that is not as the copies from `first` on have it, and whether any has another entity.
/// The values are `stride` apart.
#[inline(never)]
fn differences(
    copies: &Copies,
    first: usize,
    slots: &[u32],
    values: &[u8],
    stride: usize,
) -> (u64, bool) {
    let old_slots = &copies.slots[first..][..slots.len()];
    let size = copies.size;
    let old_values = &copies.values[first * size..][..slots.len() * size];
    // A byte for each row lets the comparisons run side by side.
    let mut differs = [0; 64];
    let moves = || old_slots.iter().zip(slots).map(|(&old, &new)| old ^ new.wrapping_add(1));
    let any_moved = moves().fold(0, |any, moved| any | moved) != 0;
    if any_moved {
        differs
            .iter_mut()
            .zip(moves())
            .for_each(|(differs, moved)| *differs = u8::from(moved != 0));
    } else if size == stride && old_values == values {
        return (0, false);
    }
    let differs_so_far = &mut differs[..slots.len()];
    by_size!(size => if size == stride && size > 0 {
        let pairs = old_values.chunks_exact(size).zip(values.chunks_exact(size));
        for (differs, (old, new)) in differs_so_far.iter_mut().zip(pairs) {
            *differs |= u8::from(old != new);
        }
    } else {
        for (at, differs) in differs_so_far.iter_mut().enumerate() {
            *differs |= u8::from(old_values[at * size..][..size] != values[at * stride..][..size]);
        }
    });
    let eights =
        differs.as_chunks::<8>().0.iter().map(|&eight| bytes_to_bits(u64::from_le_bytes(eight)));
    (eights.rev().fold(0, |all, eight| all << 8 | eight), any_moved)
}
