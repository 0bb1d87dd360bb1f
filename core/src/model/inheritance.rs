//! Components that take the fields which an entity leaves out from a definition.

use super::reference::Target;
use super::shape::{Field, RecordShape};
use super::view::RecordView;
use super::writer::RecordWriter;
use super::{Model, TableModel};

/// How one component inherits.
#[derive(Debug)]
pub struct Inheritance {
    /// The index of the component's field that names the definition.
    pub source: usize,
    /// The table that the definition is in.
    pub table: usize,
    /// For each of the component's fields, the offset of the definition's field with the same id.
    offsets: Vec<Option<usize>>,
}

impl Inheritance {
    pub(super) fn new(
        source_id: &str,
        record: &RecordShape,
        tables: &[TableModel],
    ) -> Option<Self> {
        let source = record.field(source_id)?;
        let Target::Definition { table } = record.fields[source].shape.required().target()? else {
            return None;
        };
        let offset = |own: &Field| {
            let definition = &tables[table].record;
            let shared = &definition.fields[definition.field(&own.name.id)?];
            (own.name.id != source_id).then_some(shared.offset)
        };
        Some(Self { source, table, offsets: record.fields.iter().map(offset).collect() })
    }

    /// Whether the definition has the component's field with this index.
    #[inline]
    pub fn covers(&self, field: usize) -> bool {
        self.offsets[field].is_some()
    }

    /// The row of the definition that a component names, if it names one.
    #[inline]
    pub fn definition(&self, component: RecordView<'_, '_>) -> Option<usize> {
        let source = component.field(&component.record.fields[self.source]);
        Some(source.required()?.reference()?.index())
    }

    /// Makes a component name a definition, and gives it each field that the definition covers.
    pub(crate) fn apply(
        &self,
        model: &Model,
        record: &RecordShape,
        (row, definition): (usize, &[u8]),
        component: &mut [u8],
    ) {
        let mut fields = RecordWriter::new(model, record, component);
        fields.field(&record.fields[self.source]).some().set_number(row as u32);
        self.copy(record, definition, component, |_| true);
    }

    /// Copies from a definition's bytes to a component's each field that it covers and whose index `chosen` accepts.
    #[inline]
    pub fn copy(
        &self,
        record: &RecordShape,
        definition: &[u8],
        component: &mut [u8],
        mut chosen: impl FnMut(usize) -> bool,
    ) {
        for (index, (field, offset)) in record.fields.iter().zip(&self.offsets).enumerate() {
            if let Some(offset) = offset.filter(|_| chosen(index)) {
                component[field.range()].copy_from_slice(&definition[offset..][..field.shape.size]);
            }
        }
    }
}
