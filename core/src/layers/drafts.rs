//! A record that is still being built, from its base and its patches.

use super::copier::{Copier, SourceBlob, zeros};
use super::members::{self, Missing, Overruled};
use super::stack::{Layer, MemberWrite};
use crate::convert::{Basis, ConvertError, Converter, Encoder, INVALID, predecessor};
use crate::model::{RecordShape, RecordView, RecordWriter};
use crate::pack::blobs::ArchivedTableBlob;
use crate::pack::changes::ArchivedMember;

/// One pack's rows of a table.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub source: SourceBlob<'a>,
    /// The table as that pack has it.
    record: &'a RecordShape,
    bytes: &'a [u8],
}

impl<'a> Rows<'a> {
    pub fn new(
        layer: Option<&'a Layer>,
        record: &'a RecordShape,
        blob: &'a ArchivedTableBlob,
    ) -> Self {
        Self { source: SourceBlob::new(layer, &blob.pools), record, bytes: &blob.rows }
    }

    /// Makes these the copier's source, and gives one of them.
    fn row(self, copier: &mut Copier<'a>, row: usize) -> Result<RecordView<'a, 'a>, ConvertError> {
        copier.source = self.source;
        let bytes = self.bytes.chunks_exact(self.record.size).nth(row).ok_or(INVALID)?;
        Ok(RecordView::new(copier.old_model(), self.record, bytes))
    }

    /// Takes the field with this index whole from a row.
    pub fn copy_field(
        self,
        copier: &mut Copier<'a>,
        (row, index): (usize, usize),
        to: &mut RecordWriter<'a, '_>,
    ) -> Result<(), ConvertError> {
        let field = &to.record.fields[index];
        let mut to = to.field(field);
        to.clear();
        let copied =
            self.row(copier, row).and_then(|from| match predecessor(self.record, field, index) {
                Some(old) => {
                    copier.convert(from.field(&self.record.fields[old]), to, Basis::Nothing)
                }
                None => {
                    let layer = self.source.layer;
                    layer.map_or(Ok(()), |layer| layer.undeclared.may_drop_any(self.record))?;
                    copier.fill(field, to, Basis::Nothing)
                }
            });
        copied.map_err(|error| error.under(format_args!(".{}", field.name.id)))
    }

    pub fn copy_row(
        self,
        copier: &mut Copier<'a>,
        row: usize,
        mut to: RecordWriter<'a, '_>,
    ) -> Result<(), ConvertError> {
        (0..to.record.fields.len())
            .try_for_each(|index| self.copy_field(copier, (row, index), &mut to))
    }
}

/// A record whose spans are those of a scratch copier. Items never change there, so a copy may share its base's.
#[derive(Clone)]
pub(super) struct Draft<'a> {
    record: &'a RecordShape,
    pub bytes: Vec<u8>,
    pub missing: Missing,
}

impl<'a> Draft<'a> {
    fn blank(record: &'a RecordShape) -> Result<Self, ConvertError> {
        Ok(Self { record, bytes: zeros(1, record.size)?, missing: Missing::default() })
    }

    /// A record that has no base.
    pub fn of_row(
        scratch: &mut Copier<'a>,
        record: &'a RecordShape,
        (rows, row): (Rows<'a>, usize),
    ) -> Result<Self, ConvertError> {
        let mut draft = Self::blank(record)?;
        rows.copy_row(scratch, row, RecordWriter::new(scratch.model(), record, &mut draft.bytes))?;
        Ok(draft)
    }

    /// A relative, whose `members` lie in this row, over its base if it has one. It gives the members that it wrote too.
    pub fn of_relative(
        scratch: &mut Copier<'a>,
        (record, base): (&'a RecordShape, Option<&Self>),
        (rows, row, members): (Rows<'a>, usize, &'a [ArchivedMember]),
        is_overruled: Overruled<'_>,
    ) -> Result<(Self, Vec<MemberWrite>), ConvertError> {
        let mut draft = base.map_or_else(|| Self::blank(record), |base| Ok(base.clone()))?;
        let from = rows.row(scratch, row)?;
        let to = RecordWriter::new(scratch.model(), record, &mut draft.bytes);
        let writes = members::apply(
            scratch,
            (members, from),
            (to, &mut draft.missing),
            base.is_none(),
            is_overruled,
        )?;
        Ok((draft, writes))
    }

    /// Takes the field with this index whole from a row.
    pub fn replace(
        &mut self,
        scratch: &mut Copier<'a>,
        (rows, row): (Rows<'a>, usize),
        index: usize,
    ) -> Result<(), ConvertError> {
        self.missing.clear(std::slice::from_ref(&self.record.fields[index].name.id));
        let mut to = RecordWriter::new(scratch.model(), self.record, &mut self.bytes);
        rows.copy_field(scratch, (row, index), &mut to)
    }

    /// Applies `members`, which lie in this row.
    pub fn merge(
        &mut self,
        scratch: &mut Copier<'a>,
        (rows, row, members): (Rows<'a>, usize, &'a [ArchivedMember]),
        is_overruled: Overruled<'_>,
    ) -> Result<Vec<MemberWrite>, ConvertError> {
        let from = rows.row(scratch, row)?;
        let to = RecordWriter::new(scratch.model(), self.record, &mut self.bytes);
        members::apply(scratch, (members, from), (to, &mut self.missing), false, is_overruled)
    }

    /// The path of each value that neither it nor a base gives, as content writes it.
    pub fn missing_paths(&self) -> impl Iterator<Item = &[String]> {
        let flattened = self.record.flattened.map(|at| &self.record.fields[at].name.id);
        self.missing.0.iter().map(move |path| match &path[..] {
            [first, rest @ ..] if Some(first) == flattened && !rest.is_empty() => rest,
            whole => whole,
        })
    }

    /// Writes it as a row of the copier's blob.
    pub fn write(
        &self,
        (copier, scratch): (&mut Copier<'a>, &Copier<'a>),
        row: &mut [u8],
    ) -> Result<(), ConvertError> {
        if let Some(path) = self.missing_paths().next() {
            let error = ConvertError::from("neither it nor a base gives that");
            return Err(error.under(format_args!(".{}", path.join("."))));
        }
        row.copy_from_slice(&self.bytes);
        copier.adopt(scratch, self.record, row)
    }
}
