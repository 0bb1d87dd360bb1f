//! Finds the parts of a value that lead outside its own bytes: links, keys, text and lists.

use super::{Form, Model, RecordShape, Shape};

/// Is given a reference's shape, the whole of the bytes, and the reference's offset in them.
type Visit<'a, 'm, B> = dyn FnMut(&'m Shape, &mut B, usize) + 'a;

#[doc(hidden)]
impl Model {
    /// Whether a value of this shape can hold, among its own bytes, a reference that `wanted` accepts.
    pub fn can_hold(&self, shape: &Shape, wanted: fn(&Form) -> bool) -> bool {
        match &shape.form {
            Form::Record(record) => self.record_can_hold(&self.records[*record], wanted),
            Form::Union(union) => {
                let mut variants = self.unions[*union].variants.iter();
                variants.any(|&variant| self.record_can_hold(&self.records[variant], wanted))
            }
            Form::Optional(item) | Form::Array { item, .. } | Form::SmallList { item, .. } => {
                self.can_hold(item, wanted)
            }
            form => form.is_reference() && wanted(form),
        }
    }

    pub fn record_can_hold(&self, record: &RecordShape, wanted: fn(&Form) -> bool) -> bool {
        record.fields.iter().any(|field| self.can_hold(&field.shape, wanted))
    }

    /// Visits each reference that the valid value at offset `at` holds. `B` is a shared or a mutable
    /// slice, so that `visit` can read or rewrite.
    pub fn references<'m, B: AsRef<[u8]>>(
        &'m self,
        shape: &'m Shape,
        bytes: &mut B,
        at: usize,
        visit: &mut Visit<'_, 'm, B>,
    ) {
        let byte = |offset: usize| usize::from(bytes.as_ref()[at + offset]);
        let (item, first, count) = match &shape.form {
            Form::Record(record) => {
                return self.record_references(&self.records[*record], bytes, at, visit);
            }
            Form::Union(union) => {
                let union = &self.unions[*union];
                let variant = &self.records[union.variants[byte(0)]];
                return self.record_references(variant, bytes, at + union.align, visit);
            }
            Form::Optional(inner) => (inner, at, byte(inner.size)),
            Form::Array { item, length } => (item, at, *length),
            Form::SmallList { item, .. } => (item, at + shape.align, byte(0)),
            form if form.is_reference() => return visit(shape, bytes, at),
            _ => return,
        };
        (0..count).for_each(|index| self.references(item, bytes, first + index * item.size, visit));
    }

    pub fn record_references<'m, B: AsRef<[u8]>>(
        &'m self,
        record: &'m RecordShape,
        bytes: &mut B,
        at: usize,
        visit: &mut Visit<'_, 'm, B>,
    ) {
        for field in &record.fields {
            self.references(&field.shape, bytes, at + field.offset, visit);
        }
    }
}

impl Form {
    /// Whether it means something only in one revision or one world.
    pub fn is_reference(&self) -> bool {
        self.pool().is_some()
            || matches!(
                self,
                Self::Text(_)
                    | Self::Entity { .. }
                    | Self::FarEntity { .. }
                    | Self::Asset { .. }
                    | Self::Level
                    | Self::Definition { .. }
            )
    }

    /// Whether it must name something, so that zeros would name the first of its sort.
    pub(crate) fn has_no_empty_value(&self) -> bool {
        matches!(
            self,
            Self::Definition { .. }
                | Self::Asset { .. }
                | Self::Level
                | Self::FarEntity { .. }
                | Self::Boxed { .. }
        )
    }

    /// The pool of the items that it leads to, if it is a list, a map or a boxed record.
    pub fn pool(&self) -> Option<usize> {
        match *self {
            Self::List { pool, .. } | Self::Map { pool, .. } | Self::Boxed { pool } => Some(pool),
            _ => None,
        }
    }
}
