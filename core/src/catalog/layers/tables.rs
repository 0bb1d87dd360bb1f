//! Writes each table that a layer changes anew. Every field comes from the last pack that set it.

use super::carry::{Carrier, Donor, zeros};
use super::{Deed, Stack, Write, blame, too_large};
use crate::catalog::convert::{Basis, Convert, Flaw, INVALID, namesake};
use crate::model::{Field, RecordShape};
use crate::pack::blobs::{Bits, Data, Index, NONE, TableBlob, TableEntry};
use crate::pack::{PackError, Sealed, Writer};

/// One pack's rows of a table.
#[derive(Clone, Copy)]
struct Rows<'a> {
    donor: Donor<'a>,
    record: &'a RecordShape,
    bytes: &'a [u8],
}

/// The bytes of a pack that holds the merged index and tables.
pub(super) fn merge(stack: &Stack, mut index: Index) -> Result<Vec<u8>, PackError> {
    let (mut writer, top) = (Writer::default(), stack.pack(stack.layers.len()));
    for (table, model) in stack.base.model.tables().iter().enumerate() {
        let start = stack.writes.partition_point(|write| write.table < table);
        let writes =
            &stack.writes[start..stack.writes.partition_point(|write| write.table <= table)];
        let rows = writes
            .last()
            .map_or(0, |write| write.row + 1)
            .max(stack.base.raw_table(table).len() as u32);
        let blob = match writes {
            [] => NONE,
            _ => writer.add(
                Sealed::new(&merge_table(stack, table, rows, writes)?).map_err(too_large(top))?,
            ),
        };
        index.tables.push(TableEntry {
            id: model.record.name.id.clone(),
            rows,
            blob,
            placed: Bits::default(),
        });
    }
    writer.finish(&stack.base.model, index).map_err(too_large(top))
}

/// For each pack, its rows if it has the table.
fn rows_of<'a>(stack: &'a Stack, id: &str) -> Result<Vec<Option<Rows<'a>>>, PackError> {
    let layers = [None].into_iter().chain(stack.layers.iter().map(Some));
    let rows = layers.enumerate().map(|(pack, layer)| {
        let (archive, model) =
            (stack.pack(pack), layer.map_or(&stack.base.model, |layer| &layer.model));
        let Some(own) = model.table(id) else { return Ok(None) };
        let damaged =
            |cause| blame(archive, PackError::damaged(format_args!("table `{id}`"), cause));
        let (blob, record) = (archive.table(own).map_err(damaged)?, &model.tables()[own].record);
        Ok(Some(Rows { donor: Donor { layer, pools: &blob.pools }, record, bytes: &blob.rows }))
    });
    rows.collect()
}

fn merge_table(
    stack: &Stack,
    table: usize,
    count: u32,
    mut writes: &[Write],
) -> Result<TableBlob, PackError> {
    let record = &stack.base.model.tables()[table].record;
    let (noun, packs) = (&record.name.id, rows_of(stack, &record.name.id)?);
    let mut carrier =
        Carrier::new(&stack.base, table, packs.iter().flatten().map(|rows| rows.donor));
    let refuse = |pack: usize, field: &str, Flaw { path, cause, .. }| {
        let cause = format!("its `{noun}{field}{path}` does not fit `{}`: {cause}", stack.id(0));
        PackError::layer(stack.id(pack.max(1)), cause)
    };
    let mut rows = zeros(count as usize, record.size).map_err(|flaw| refuse(0, "", flaw))?;
    for (row, to) in (0..).zip(rows.chunks_exact_mut(record.size)) {
        let own;
        (own, writes) = writes.split_at(writes.iter().take_while(|write| write.row == row).count());
        for (index, field) in record.fields.iter().enumerate() {
            let (pack, from) = own
                .iter()
                .rev()
                .find_map(|write| Some((write.pack, write.deed.sets(index)?)))
                .unwrap_or((0, row as usize));
            carry(&mut carrier, packs[pack], from, (index, field), &mut to[field.range()])
                .map_err(|flaw| refuse(pack, &format!(".{}", field.name.id), flaw))?;
        }
    }
    Ok(TableBlob { rows: Data(rows), pools: carrier.pools })
}

fn carry<'a>(
    carrier: &mut Carrier<'a>,
    rows: Option<Rows<'a>>,
    row: usize,
    (index, field): (usize, &'a Field),
    to: &mut [u8],
) -> Result<(), Flaw> {
    let Rows { donor, record, bytes } = rows.ok_or(INVALID)?;
    let from = bytes.chunks_exact(record.size).nth(row).ok_or(INVALID)?;
    carrier.donor = donor;
    match donor
        .layer
        .map_or(Some(index), |_| namesake(record, field, index))
        .map(|old| &record.fields[old])
    {
        Some(old) => {
            carrier.convert(&old.shape, &from[old.range()], &field.shape, to, Basis::Nothing)
        }
        None => carrier.fill(field, to, Basis::Nothing),
    }
}

impl Deed {
    /// The layer's row that has a value for this field.
    pub(super) fn sets(self, index: usize) -> Option<usize> {
        match self {
            Self::Add { from } => Some(from),
            Self::Patch { from, field } => (field == index).then_some(from),
            Self::Remove => None,
        }
    }
}
