//! Checks a column of rows: most fields in one sweep, and the rest a value at a time.

use std::fmt;
use std::ops::Range;

use super::values::Verifier;
use super::words::{Bound, WordBounds};
use super::{WORST_COST, require};
use crate::model::{Field, Leaf, PADDING, RecordShape, Shape, Target, View, is_zero};
use crate::pack::blobs::ArchivedColumn;
use crate::schema::plain::Entity;

/// A bad value, and where it is.
pub(super) struct BadValue<'a> {
    record: &'a RecordShape,
    field: &'a Field,
    row: usize,
    cause: &'static str,
}

impl fmt::Display for BadValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { record, field, row, cause } = self;
        write!(f, "`{}.{}` in row {row}: {cause}", record.name.id, field.name.id)
    }
}

impl<'a> Verifier<'a> {
    /// The work of checking one of `rows` rows, with its share of the pools if it has lists or text.
    pub fn row_cost(&self, record: &RecordShape, rows: usize) -> usize {
        let mut cost = 0;
        for field in &record.fields {
            self.catalog.model.fixed_parts(&field.shape, field.offset, &mut |shape, _| {
                let is_swept = self.word_bounds(shape).next().is_some();
                cost += shape.size * if is_swept { 1 } else { WORST_COST };
            });
        }
        let share = if record.can_hold(Leaf::SPAN) { self.pool_bytes / rows.max(1) } else { 0 };
        cost + share.saturating_mul(WORST_COST)
    }

    /// As `column`, for a component, whose inherited fields must be zeros.
    pub fn component(
        &mut self,
        column: &ArchivedColumn,
        rows: Range<usize>,
    ) -> Result<(), BadValue<'a>> {
        let model = &*self.catalog.model;
        let component = &model.components()[column.component()];
        let record = &component.record;
        let inherits_any = |_: &_| column.inherited[rows.clone()].iter().any(|&mask| mask != 0);
        let Some(inherits) = component.inherits.as_ref().filter(inherits_any) else {
            return self.column(record, &column.rows, rows);
        };
        for row in rows {
            let fields = column.record(model, row);
            if let Some(field) = fields.field_before_dirty_padding() {
                return Err(BadValue { record, field, row, cause: PADDING });
            }
            let can_inherit = inherits.definition(fields).is_some() || self.catalog.draft;
            for (index, (field, value)) in fields.iter().enumerate() {
                let checked = if column.is_inherited(row, index) {
                    let is_inheritable = can_inherit && inherits.covers(index);
                    require(is_inheritable && is_zero(value.bytes()), "it cannot be inherited")
                } else {
                    self.value(value, 0)
                };
                checked.map_err(|cause| BadValue { record, field, row, cause })?;
            }
        }
        Ok(())
    }

    /// Checks all 32-bit fields in one sweep without branches, then the rest a field at a time.
    pub fn column(
        &mut self,
        record: &'a RecordShape,
        column: &[u8],
        rows: Range<usize>,
    ) -> Result<(), BadValue<'a>> {
        let model = &*self.catalog.model;
        let bytes = &column[rows.start * record.size..rows.end * record.size];
        let is_swept = self.sweep(record, bytes);
        let numbered = || rows.clone().zip(bytes.chunks_exact(record.size));
        for (field, gap) in record.gaps() {
            let bad = |row, cause| BadValue { record, field, row, cause };
            let padding = |gap: Range<usize>| {
                let mut rows = numbered().take_while(|_| !gap.is_empty());
                let dirty = rows.find(|(_, bytes)| !is_zero(&bytes[gap.clone()]));
                dirty.map_or(Ok(()), |(row, _)| Err(bad(row, PADDING)))
            };
            let mut result = Ok(());
            let mut end = field.offset;
            model.fixed_parts(&field.shape, field.offset, &mut |shape, offset| {
                if result.is_ok() {
                    result = padding(std::mem::replace(&mut end, offset + shape.size)..offset);
                }
                let rows_bytes = bytes.chunks_exact(record.size);
                let values = rows_bytes.map(|row| View::new(model, shape, &row[offset..]));
                if result.is_ok() && !(is_swept && self.sweep_suffices(shape, values.clone())) {
                    result = rows.clone().zip(values).try_for_each(|(row, value)| {
                        self.value(value, 0).map_err(|cause| bad(row, cause))
                    });
                }
            });
            result?;
            padding(end..gap.end)?;
        }
        Ok(())
    }

    /// Whether every word of these rows that has bounds is within them. It also fails for rows that cannot be swept.
    fn sweep(&self, record: &RecordShape, rows: &[u8]) -> bool {
        let Some(mut bounds) = WordBounds::new(record.size) else { return false };
        for field in &record.fields {
            self.catalog.model.fixed_parts(&field.shape, field.offset, &mut |shape, offset| {
                for (word, bound) in self.word_bounds(shape).enumerate() {
                    bounds.set(offset / 4 + word, bound);
                }
            });
        }
        bounds.hold_for(rows)
    }

    /// The bounds of each 32-bit word of a value. A type that has none is checked a value at a time.
    fn word_bounds(&self, shape: &Shape) -> impl Iterator<Item = Bound> + use<> {
        let (first, rest, words) = if let Some(floats) = shape.floats().filter(|it| it.width == 4) {
            let bound = Bound::floats(floats.min as f32, floats.max as f32);
            (bound, bound, floats.lanes)
        } else if let Some(integer) = shape.integer().filter(|_| shape.size == 4) {
            (Bound::integers(integer.min, integer.max), Bound::ANY, 1)
        } else {
            match shape.target().filter(|_| shape.asset_kind().is_none()) {
                Some(target @ Target::Entity) => {
                    let generation = Entity::FIRST_GENERATION.into();
                    (Bound::below(self.count(target)), Bound::integers(generation, generation), 2)
                }
                Some(target @ (Target::Asset | Target::Level | Target::Definition { .. })) => {
                    (Bound::below(self.count(target)), Bound::ANY, 1)
                }
                Some(Target::FarEntity | Target::Span(_)) | None => (Bound::ANY, Bound::ANY, 0),
            }
        };
        std::iter::once(first).chain(std::iter::repeat(rest)).take(words)
    }

    /// Whether values that have passed the sweep need no other check. Links also need their targets' components.
    fn sweep_suffices<'b>(
        &self,
        shape: &Shape,
        values: impl Iterator<Item = View<'a, 'b>> + Clone,
    ) -> bool {
        let Some(targets) =
            self.targets.as_ref().filter(|_| shape.target() == Some(Target::Entity))
        else {
            return self.word_bounds(shape).next().is_some();
        };
        let ordinals = values.map(|link| link.entity().index());
        shape.required_components().iter().all(|&it| targets.all_have(ordinals.clone(), it))
    }
}
