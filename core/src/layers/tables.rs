//! Writes each table that a layer changes anew. A record starts from its base, as that is once patched. It then takes
//! what it gives itself, and then each of its own patches.

use std::collections::{BTreeMap, BTreeSet};

use super::copier::{Copier, zeros};
use super::drafts::{Draft, Rows};
use super::lineage::Lineage;
use super::members::{self, Overruled};
use super::stack::{Culprit, MemberWrite, Operation, Refusal, Stack, Write, blame, too_large};
use crate::convert::{ConvertError, INVALID};
use crate::model::{RecordShape, RecordWriter};
use crate::pack::blobs::{Data, Index, NONE, NamesBlob, TableBlob, TableEntry};
use crate::pack::changes::ArchivedFamily;
use crate::pack::{PackError, PackWriter, Sealed};

/// The bytes of a pack that holds the merged index and tables, and the `names` of patched levels. Fills `member_writes`.
pub(super) fn merge(
    stack: &Stack,
    mut index: Index,
    names: BTreeMap<u32, NamesBlob>,
    member_writes: &mut BTreeMap<usize, Vec<MemberWrite>>,
) -> Result<Vec<u8>, Refusal> {
    let mut writer = PackWriter::default();
    let top = stack.pack(stack.layers.len());
    for (table, model) in stack.base.model().tables().iter().enumerate() {
        let start = stack.writes.partition_point(|write| write.table < table);
        let writes = stack.writes[start..].iter().take_while(|write| write.table == table);
        let added = writes.filter(|write| matches!(write.operation, Operation::Add { .. }));
        let rows = added.last().map_or(0, |write| write.row + 1);
        let rows = rows.max(stack.base.raw_table(table).len() as u32);
        let mut blob = NONE;
        if let Some(lineage) = stack.lineages.get(&table) {
            let mut merger = Table::new(stack, table, lineage)?;
            blob = writer.add(Sealed::new(&merger.write(rows)?).map_err(too_large(top))?);
            member_writes.append(&mut merger.member_writes);
        }
        index.tables.push(TableEntry::new(&model.record.name.id, rows, blob));
    }
    for (level, names) in names {
        index.levels[level as usize].names =
            writer.add(Sealed::new(&names).map_err(too_large(top))?);
    }
    Ok(writer.finish(stack.base.model(), index).map_err(too_large(top))?)
}

/// Whether a write replaces the value at `path` whole.
fn replaces((stack, record): (&Stack, &RecordShape), write: Write, path: &[String]) -> bool {
    match write.operation {
        Operation::Patch { field, .. } => path.first() == Some(&record.fields[field].name.id),
        Operation::Merge { merge, .. } => stack
            .pack(write.pack)
            .merges()
            .is_ok_and(|all| members::replace(&all[merge].members, path)),
        Operation::Add { .. } | Operation::Remove => false,
    }
}

/// What one pack has of a table.
#[derive(Clone, Copy)]
struct Part<'a> {
    rows: Rows<'a>,
    /// Its relatives, and the values that they give.
    family: Option<(&'a ArchivedFamily, Rows<'a>)>,
}

/// A table whose records are being built.
pub(super) struct Table<'a> {
    stack: &'a Stack,
    table: usize,
    record: &'a RecordShape,
    pub lineage: &'a Lineage,
    /// For each pack, if it has the table.
    parts: Vec<Option<Part<'a>>>,
    copier: Copier<'a>,
    pub scratch: Copier<'a>,
    drafts: BTreeMap<u32, Draft<'a>>,
    /// For each of the stack's writes that is a merge, by its index, the members that it wrote.
    pub member_writes: BTreeMap<usize, Vec<MemberWrite>>,
    /// The same for each relative, by its number, if that is wanted.
    pub own_writes: Option<BTreeMap<u32, Vec<MemberWrite>>>,
}

impl<'a> Table<'a> {
    pub fn new(stack: &'a Stack, table: usize, lineage: &'a Lineage) -> Result<Self, PackError> {
        let record = &stack.base.model().tables()[table].record;
        let mut copier = Copier::new(stack.base.model(), Some(stack), table);
        let mut parts = Vec::new();
        for pack in 0..=stack.layers.len() {
            let archive = stack.pack(pack);
            let part = stack.own_table(pack, table).map(|(own, model)| {
                let rows = |blob| Rows::new(stack.layer(pack), &model.tables()[own].record, blob);
                let damaged =
                    |cause| PackError::damaged(format_args!("table `{}`", record.name.id), cause);
                let family = archive.family(own)?.map(|family| (family, rows(&family.values)));
                Ok(Part { rows: rows(archive.table(own).map_err(damaged)?), family })
            });
            let part = part.transpose().map_err(|error| blame(archive, error))?;
            let all = part.into_iter().flat_map(|it| [Some(it.rows), it.family.map(|it| it.1)]);
            all.flatten().for_each(|rows| copier.open(rows.source));
            parts.push(part);
        }
        Ok(Self {
            stack,
            table,
            record,
            lineage,
            parts,
            scratch: copier.scratch(),
            copier,
            drafts: BTreeMap::new(),
            member_writes: BTreeMap::new(),
            own_writes: None,
        })
    }

    fn write(&mut self, count: u32) -> Result<TableBlob, Refusal> {
        let Self { stack, record, lineage, .. } = *self;
        let mut rows =
            zeros(count as usize, record.size).map_err(|error| self.refuse(0, 0, error))?;
        let relatives = lineage.relatives.iter().flat_map(|(&own, it)| [Some(own), it.base]);
        let start = stack.writes.partition_point(|write| write.table < self.table);
        let writes = stack.writes[start..].iter().take_while(|write| write.table == self.table);
        // The other rows are the base's as they are, and need no draft.
        let drafted = BTreeSet::from_iter(relatives.flatten().chain(writes.map(|write| write.row)));
        drafted.iter().try_for_each(|&record| self.draft(record).map(drop))?;
        for (row, to) in (0..).zip(rows.chunks_exact_mut(record.size)) {
            let written = match self.drafts.get(&row) {
                Some(draft) => draft.write((&mut self.copier, &self.scratch), to),
                None => self.part(0).and_then(|part| {
                    let to = RecordWriter::new(stack.base.model(), record, to);
                    part.rows.copy_row(&mut self.copier, row as usize, to)
                }),
            };
            written.map_err(|error| {
                let refusal = self.refuse(self.origin(row).0, row, error);
                Refusal { culprit: self.copier.dangling.take().or(refusal.culprit), ..refusal }
            })?;
        }
        let copier = std::mem::replace(&mut self.copier, self.scratch.scratch());
        Ok(TableBlob { rows: Data(rows), pools: copier.finish() })
    }

    fn part(&self, pack: usize) -> Result<Part<'a>, ConvertError> {
        Ok(self.parts[pack].ok_or(INVALID)?)
    }

    /// The pack that gave a record, its row in that pack's table, and the writes to it since, with their indices.
    pub fn origin(
        &self,
        record: u32,
    ) -> (usize, usize, impl Iterator<Item = (usize, Write)> + use<'a>) {
        let stack = self.stack;
        let mut since = stack.writes_to(self.table, record);
        let mut origin =
            (self.lineage.relatives.get(&record).map_or(0, |it| it.pack), record as usize);
        for at in since.clone() {
            if let Operation::Add { from } = stack.writes[at].operation {
                origin = (stack.writes[at].pack, from);
                since.start = at + 1;
            }
        }
        (origin.0, origin.1, since.map(|at| (at, stack.writes[at])))
    }

    /// Builds a record, after those of its bases that have not been built.
    pub fn draft(&mut self, record: u32) -> Result<&Draft<'a>, Refusal> {
        let is_new = |record: &u32| !self.drafts.contains_key(record);
        for next in
            Vec::from_iter(self.lineage.ancestry(record).take_while(is_new)).into_iter().rev()
        {
            let (pack, row, writes) = self.origin(next);
            let writes = Vec::from_iter(writes);
            let (stack, shape) = (self.stack, self.record);
            let after = |done: usize| {
                let later = &writes[done..];
                move |path: &[String]| {
                    later.iter().any(|&(_, write)| replaces((stack, shape), write, path))
                }
            };
            let mut draft = self
                .start(next, (pack, row), &after(0))
                .map_err(|error| self.refuse(pack, next, error))?;
            for (done, &(at, write)) in (1..).zip(&writes) {
                self.patch(&mut draft, at, &after(done))
                    .map_err(|error| self.refuse_patch(write, error))?;
            }
            self.drafts.insert(next, draft);
        }
        Ok(&self.drafts[&record])
    }

    /// A record before its own patches.
    fn start(
        &mut self,
        record: u32,
        (pack, row): (usize, usize),
        is_overruled: Overruled<'_>,
    ) -> Result<Draft<'a>, ConvertError> {
        let Some(relative) = self.lineage.relatives.get(&record) else {
            let rows = self.part(pack)?.rows;
            return Draft::of_row(&mut self.scratch, self.record, (rows, row));
        };
        let (family, rows) = self.part(relative.pack)?.family.ok_or(INVALID)?;
        let base =
            relative.base.map(|base| self.drafts.get(&base).ok_or("its bases go round in a loop"));
        let given = (rows, relative.index, &*family.relatives[relative.index].members);
        let (draft, writes) = Draft::of_relative(
            &mut self.scratch,
            (self.record, base.transpose()?),
            given,
            is_overruled,
        )?;
        if let Some(all) = &mut self.own_writes {
            all.insert(record, writes);
        }
        Ok(draft)
    }

    /// Applies the write with this index.
    fn patch(
        &mut self,
        draft: &mut Draft<'a>,
        at: usize,
        is_overruled: Overruled<'_>,
    ) -> Result<(), ConvertError> {
        let Write { pack, operation, .. } = self.stack.writes[at];
        let rows = self.part(pack)?.rows;
        match operation {
            Operation::Patch { from, field } => {
                draft.replace(&mut self.scratch, (rows, from), field)?
            }
            Operation::Merge { from, merge, .. } => {
                let members = &self.stack.pack(pack).merges().map_err(|_| INVALID)?[merge].members;
                self.member_writes.insert(
                    at,
                    draft.merge(&mut self.scratch, (rows, from, members), is_overruled)?,
                );
            }
            Operation::Add { .. } | Operation::Remove => {}
        }
        Ok(())
    }

    /// A record's key, as the pack that gave it has it.
    pub fn key(&self, record: u32) -> String {
        let (pack, row, _) = self.origin(record);
        let of_relative = || {
            let relative = self.lineage.relatives.get(&record)?;
            Some(self.parts[relative.pack]?.family?.0.relatives[relative.index].key.to_string())
        };
        let of_pack = || match self.stack.pack(pack).layer().ok()? {
            Some(layer) => {
                let (own, _) = self.stack.own_table(pack, self.table)?;
                Some(layer.tables[own].added.get(row)?.to_string())
            }
            None => Some(self.stack.base.raw_table(self.table).key(row)?.to_string()),
        };
        of_relative().or_else(of_pack).unwrap_or_default()
    }

    /// Each pack that has written a record or one of its bases.
    fn authors(&self, record: u32) -> BTreeSet<usize> {
        let of_one = |record| {
            let (pack, _, writes) = self.origin(record);
            writes.map(|(_, write)| write.pack).chain([pack])
        };
        self.lineage.ancestry(record).flat_map(of_one).collect()
    }

    /// Refuses a record that `pack` gave.
    fn refuse(&self, pack: usize, record: u32, error: ConvertError) -> Refusal {
        // A record that was sound in its own pack is made unsound by a later one.
        let blamed = self.authors(record).pop_last().filter(|&last| last > 0);
        let blamed = blamed.unwrap_or(self.stack.layers.len());
        let subject = if blamed == pack { "its" } else { "with it," };
        self.refusal((blamed, subject), record, self.stack.id(0), error)
    }

    fn refuse_patch(&self, write: Write, error: ConvertError) -> Refusal {
        let mut authors = self.authors(write.row);
        authors.retain(|&pack| pack != write.pack);
        let beneath = Vec::from_iter(authors.into_iter().map(|pack| self.stack.id(pack)));
        self.refusal((write.pack, "its patch of"), write.row, &beneath.join("` with `"), error)
    }

    fn refusal(
        &self,
        (pack, subject): (usize, &str),
        record: u32,
        beneath: &str,
        ConvertError { path, cause, .. }: ConvertError,
    ) -> Refusal {
        let keys = Vec::from_iter(self.lineage.ancestry(record).map(|record| self.key(record)));
        let noun = &self.record.name.id;
        let cause =
            format!("{subject} `{noun}/{}{path}` does not fit `{beneath}`: {cause}", keys[0]);
        let culprit = Culprit::Record { table: self.table, keys, path };
        Refusal {
            error: PackError::layer(self.stack.id(pack), cause),
            culprit: Some(culprit.into()),
        }
    }
}
