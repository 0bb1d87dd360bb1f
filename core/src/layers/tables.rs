//! Writes each table that a layer changes anew. A field comes from the last pack that set it, with the members
//! that later packs changed.

use std::collections::BTreeMap;
use std::ops::Range;

use super::copier::{Copier, SourceBlob, zeros};
use super::members;
use super::stack::{MemberWrite, Operation, Stack, blame, too_large};
use crate::convert::{Basis, ConvertError, Converter, Encoder, INVALID, predecessor};
use crate::model::{RecordShape, RecordView, RecordWriter, Writer};
use crate::pack::blobs::{ArchivedMerge, Data, Index, NONE, TableBlob, TableEntry};
use crate::pack::{PackError, PackWriter, Sealed};

/// One pack's rows of a table.
#[derive(Clone, Copy)]
struct Rows<'a> {
    source: SourceBlob<'a>,
    record: &'a RecordShape,
    bytes: &'a [u8],
}

/// The bytes of a pack that holds the merged index and tables. Fills `member_writes`.
pub(super) fn merge(
    stack: &Stack,
    mut index: Index,
    member_writes: &mut BTreeMap<usize, Vec<MemberWrite>>,
) -> Result<Vec<u8>, PackError> {
    let mut writer = PackWriter::default();
    let top = stack.pack(stack.layers.len());
    for (table, model) in stack.base.model().tables().iter().enumerate() {
        let start = stack.writes.partition_point(|write| write.table < table);
        let end = stack.writes.partition_point(|write| write.table <= table);
        let written_rows = stack.writes[start..end].last().map_or(0, |write| write.row + 1);
        let rows = written_rows.max(stack.base.raw_table(table).len() as u32);
        let blob = if start == end {
            NONE
        } else {
            let merged = merge_table(stack, table, rows, start..end, member_writes)?;
            writer.add(Sealed::new(&merged).map_err(too_large(top))?)
        };
        index.tables.push(TableEntry::new(&model.record.name.id, rows, blob));
    }
    writer.finish(stack.base.model(), index).map_err(too_large(top))
}

/// For each pack, its rows if it has the table.
fn rows_of(stack: &Stack, table: usize) -> Result<Vec<Option<Rows<'_>>>, PackError> {
    let id = &stack.base.model().tables()[table].record.name.id;
    let layers = [None].into_iter().chain(stack.layers.iter().map(Some));
    let rows = layers.enumerate().map(|(pack, layer)| {
        let archive = stack.pack(pack);
        let model = layer.map_or(stack.base.model(), |layer| &layer.model);
        let Some(own) = layer.map_or(Some(table), |layer| layer.own_table(table)) else {
            return Ok(None);
        };
        let damaged =
            |cause| blame(archive, PackError::damaged(format_args!("table `{id}`"), cause));
        let blob = archive.table(own).map_err(damaged)?;
        let record = &model.tables()[own].record;
        let source = SourceBlob { layer, pools: &blob.pools };
        Ok(Some(Rows { source, record, bytes: &blob.rows }))
    });
    rows.collect()
}

/// `writes` are the table's, among those of the stack.
fn merge_table(
    stack: &Stack,
    table: usize,
    count: u32,
    mut writes: Range<usize>,
    member_writes: &mut BTreeMap<usize, Vec<MemberWrite>>,
) -> Result<TableBlob, PackError> {
    let record = &stack.base.model().tables()[table].record;
    let packs = rows_of(stack, table)?;
    let sources = packs.iter().flatten().map(|rows| rows.source);
    let mut copier = Copier::new(&stack.base, table, sources);
    let mut merger = Table { stack, table, record, packs, member_writes };
    let mut rows =
        zeros(count as usize, record.size).map_err(|error| merger.refuse(0, "", error))?;
    for (row, to) in (0..).zip(rows.chunks_exact_mut(record.size)) {
        let own = stack.writes[writes.clone()].iter().take_while(|write| write.row == row).count();
        let own = writes.start..writes.start + own;
        writes.start = own.end;
        let mut to = RecordWriter::new(stack.base.model(), record, to);
        for (index, field) in record.fields.iter().enumerate() {
            merger.field(&mut copier, row as usize, index, own.clone(), to.field(field))?;
        }
    }
    Ok(TableBlob { rows: Data(rows), pools: copier.finish() })
}

/// A table that is being written.
struct Table<'a, 'w> {
    stack: &'a Stack,
    table: usize,
    record: &'a RecordShape,
    packs: Vec<Option<Rows<'a>>>,
    member_writes: &'w mut BTreeMap<usize, Vec<MemberWrite>>,
}

impl<'a> Table<'a, '_> {
    /// Writes one field of one row. `writes` are the row's.
    fn field(
        &mut self,
        copier: &mut Copier<'a>,
        row: usize,
        index: usize,
        writes: Range<usize>,
        to: Writer<'a, '_>,
    ) -> Result<(), PackError> {
        let stack = self.stack;
        let writes = writes.map(|at| (at, stack.writes[at]));
        let mut writes = writes.filter(|(_, write)| write.operation.changes(index));
        if !writes.clone().any(|(_, write)| matches!(write.operation, Operation::Merge { .. })) {
            let last = writes.next_back().map(|(_, write)| (write.pack, write.operation));
            let (pack, from) = match last {
                Some((pack, Operation::Add { from } | Operation::Patch { from, .. })) => {
                    (pack, from)
                }
                _ => (0, row),
            };
            return self.replace(copier, pack, from, index, to);
        }
        let field = &self.record.fields[index];
        let kept = copier.without_garbage(to, |copier, mut to| {
            let mut beneath = Vec::new();
            if row < stack.base.raw_table(self.table).len() {
                self.replace(copier, 0, row, index, to.reborrow())?;
                beneath.push(stack.id(0));
            }
            for (at, write) in writes {
                match write.operation {
                    Operation::Add { from } | Operation::Patch { from, .. } => {
                        self.replace(copier, write.pack, from, index, to.reborrow())?
                    }
                    Operation::Merge { from, merge, .. } => {
                        let merge = &stack.pack(write.pack).merges()?[merge];
                        let written = self.merge(copier, write.pack, from, merge, to.reborrow());
                        let written = written
                            .map_err(|why| self.refuse_merge(write.pack, merge, &beneath, why))?;
                        self.member_writes.insert(at, written);
                    }
                    Operation::Remove => {}
                }
                beneath.push(stack.id(write.pack));
            }
            Ok::<_, PackError>(())
        })?;
        kept.map_err(|error| self.refuse(stack.layers.len(), &format!(".{}", field.name.id), error))
    }

    /// Makes a pack the source, and gives one of its rows.
    fn row(
        &self,
        copier: &mut Copier<'a>,
        pack: usize,
        row: usize,
    ) -> Result<RecordView<'a, 'a>, ConvertError> {
        let Rows { source, record, bytes } = self.packs[pack].ok_or(INVALID)?;
        copier.source = source;
        let bytes = bytes.chunks_exact(record.size).nth(row).ok_or(INVALID)?;
        Ok(RecordView::new(copier.old_model(), record, bytes))
    }

    /// Takes a field whole from a row of a pack.
    fn replace(
        &self,
        copier: &mut Copier<'a>,
        pack: usize,
        row: usize,
        index: usize,
        mut to: Writer<'a, '_>,
    ) -> Result<(), PackError> {
        let field = &self.record.fields[index];
        to.clear();
        let copied = self.row(copier, pack, row).and_then(|from| {
            let record = from.record;
            let old = if pack == 0 { Some(index) } else { predecessor(record, field, index) };
            match old.map(|old| &record.fields[old]) {
                Some(old) => copier.convert(from.field(old), to, Basis::Nothing),
                None => {
                    let layer = copier.source.layer;
                    layer.map_or(Ok(()), |layer| layer.undeclared.may_drop_any(record))?;
                    copier.fill(field, to, Basis::Nothing)
                }
            }
        });
        copied.map_err(|error| self.refuse(pack, &format!(".{}", field.name.id), error))
    }

    fn merge(
        &self,
        copier: &mut Copier<'a>,
        pack: usize,
        row: usize,
        merge: &'a ArchivedMerge,
        to: Writer<'a, '_>,
    ) -> Result<Vec<MemberWrite>, ConvertError> {
        let from = self.row(copier, pack, row)?;
        let id = merge.members[0].name.as_str();
        let old = &from.record.fields[from.record.field(id).ok_or(INVALID)?];
        members::apply(copier, &merge.members, from.field(old), to)
    }

    fn refuse(&self, pack: usize, field: &str, error: ConvertError) -> PackError {
        let ConvertError { path, cause, .. } = error;
        let noun = &self.record.name.id;
        let cause =
            format!("its `{noun}{field}{path}` does not fit `{}`: {cause}", self.stack.id(0));
        PackError::layer(self.stack.id(pack.max(1)), cause)
    }

    /// `beneath` are the packs that made the value which the patch met.
    fn refuse_merge(
        &self,
        pack: usize,
        merge: &ArchivedMerge,
        beneath: &[&str],
        ConvertError { path, cause, .. }: ConvertError,
    ) -> PackError {
        let edits = self.stack.pack(pack).layer().ok().flatten();
        let key = edits.map_or("", |edits| {
            let patches = &edits.tables[merge.table.to_native() as usize].patches;
            &patches[merge.patch.to_native() as usize].key
        });
        let cause = format!(
            "its patch of `{}/{key}.{}{path}` does not fit `{}`: {cause}",
            self.record.name.id,
            merge.members[0].name,
            beneath.join("` with `")
        );
        PackError::layer(self.stack.id(pack), cause)
    }
}
