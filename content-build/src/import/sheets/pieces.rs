//! Reads a large CSV file a piece at a time, in parallel.
//!
//! Only each piece's JSON is kept. Its cells take several times the memory, and are read again if a message points at
//! one. Any fault here gives `None`, and the file is then read whole, which reports it.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use precast_core::determinism::float_mode::StandardFloats;
use precast_core::model::Model;
use rayon::prelude::*;

use super::columns::Table;
use super::header::Names;
use super::records::{SheetConventions, write_rows};
use super::sheet::{LOWEST_ROW, Sheet};
use super::{delimited, doubtful};
use crate::diagnostics::{Faults, Gauge, Limit, Origins, Source};
use crate::import::generated::GeneratedText;
use crate::source::Document;

/// A piece's cells and JSON fit in a core's cache. The size does not depend on the threads, so no result does.
const PIECE_BYTES: usize = 256 << 10;

/// All that it takes to turn any piece into JSON.
struct Pieces {
    file: Arc<Source>,
    delimiter: u8,
    parts: Vec<Range<usize>>,
    model: Arc<Model>,
    table: usize,
    /// The first piece, which has the header.
    head: Sheet,
    /// As the first piece shows them.
    habits: SheetConventions,
    /// For each piece, once all have been read.
    rows_above: OnceLock<Vec<u32>>,
    gauge: Gauge,
}

pub(super) fn records(
    (file, delimiter): (&Arc<Source>, u8),
    (model, table): (&Arc<Model>, usize),
    gauge: &Gauge,
    faults: &Faults,
) -> Option<Document> {
    let parts = delimited::parts(file, PIECE_BYTES);
    (parts.len() > 1).then_some(())?;
    let head = delimited::read_part(file, delimiter, parts[0].clone(), gauge)?.0.finish();
    (head.cells().rows.len() >= LOWEST_ROW).then_some(())?;
    let columns = Table::new(&head, &mut Names::new(model, table), &mut faults.fork())?;
    let mut doubts = faults.fork();
    doubtful::report_record_above(&columns, &mut doubts);
    (doubts.mark() == 0).then_some(())?;
    let habits = SheetConventions::of(&columns);
    let pieces = Arc::new(Pieces {
        file: file.clone(),
        delimiter,
        parts,
        model: model.clone(),
        table,
        head,
        habits,
        rows_above: OnceLock::new(),
        gauge: Gauge::new(gauge.limits),
    });
    pieces.documents(gauge, faults)
}

impl Pieces {
    fn columns(&self, faults: &mut Faults) -> Option<Table<'_, '_>> {
        Table::new(&self.head, &mut Names::new(&self.model, self.table), faults)
    }

    fn documents(self: &Arc<Self>, gauge: &Gauge, faults: &Faults) -> Option<Document> {
        let columns = self.columns(&mut faults.fork())?;
        let totals =
            [Limit::Cells, Limit::FileBytes, Limit::Values].map(|it| (it, AtomicUsize::new(0)));
        let convert = |at: usize| {
            let mut faults = faults.fork();
            let (sheet, rows) = self.read(at, 0)?;
            self.habits.hold_in(&sheet, &columns).then_some(())?;
            let is_last = at + 1 == self.parts.len();
            (!is_last || !doubtful::may_end_in_totals(&columns, &sheet)).then_some(())?;
            let (json, _) = self.write(at, &sheet, &columns, &mut faults);
            let pieces = self.clone();
            let origins = Origins::later(move || pieces.origins(at).unwrap_or_default());
            let text = GeneratedText::of(json, origins, "as JSON, this sheet");
            let document = text.into_document(&self.file.name, 1, gauge, &mut faults).ok()?;
            let sizes = [sheet.cells().all.len(), document.bytes(), document.root().items().len()];
            let fits = totals.iter().zip(sizes).all(|((limit, total), size)| {
                total.fetch_add(size, Ordering::Relaxed) + size <= gauge.limits.get(*limit)
            });
            (fits && faults.mark() == 0).then_some((document, rows))
        };
        let converted: Vec<_> =
            (0..self.parts.len()).into_par_iter().map(convert).collect::<Option<_>>()?;
        totals.into_iter().for_each(|(limit, total)| _ = gauge.admits(limit, total.into_inner()));
        let add_up =
            |above: &mut u32, &(_, rows): &_| Some(std::mem::replace(above, *above + rows));
        self.rows_above.get_or_init(|| converted.iter().scan(0, add_up).collect());
        let mut documents = converted.into_iter().map(|(document, _)| document);
        let mut first = documents.next()?;
        first.rest = documents.collect();
        Some(first)
    }

    /// A piece's cells, and how many rows it spans.
    fn read(&self, at: usize, rows_above: u32) -> Option<(Sheet, u32)> {
        let part = self.parts[at].clone();
        let (sheet, rows) = delimited::read_part(&self.file, self.delimiter, part, &self.gauge)?;
        Some((sheet.moved_down(rows_above).finish(), rows))
    }

    fn write(
        &self,
        at: usize,
        sheet: &Sheet,
        columns: &Table<'_, '_>,
        faults: &mut Faults,
    ) -> (Vec<u8>, Origins) {
        let _mode = StandardFloats::enter();
        let first = if at == 0 { columns.header + 1 } else { 0 };
        write_rows(columns, (sheet, first), self.habits, (&self.model, &self.gauge), faults)
    }

    fn origins(&self, at: usize) -> Option<Origins> {
        let faults = &mut Faults::new(&self.gauge);
        let (sheet, _) = self.read(at, self.rows_above.get()?[at])?;
        Some(self.write(at, &sheet, &self.columns(faults)?, faults).1)
    }
}
