//! Decides whether something that a schema has gained may be something that it has lost, renamed.

use std::collections::BTreeMap;

use super::scalars::{self, Fit};
use crate::model::{Model, RecordShape, Shape, SpanSort, Structure, Target};

/// Compares the types of an old and a new schema, and remembers its answers.
pub(crate) struct Likeness<'a> {
    pub old: &'a Model,
    pub new: &'a Model,
    /// By the addresses of a pair of records. A pair that is being compared counts as unlike.
    records: BTreeMap<[usize; 2], bool>,
}

impl<'a> Likeness<'a> {
    pub fn new(old: &'a Model, new: &'a Model) -> Self {
        Self { old, new, records: BTreeMap::new() }
    }

    /// Records are alike if they share a field, or if each field of one has a like field in the other.
    pub fn record_may_be(&mut self, old: &'a RecordShape, new: &'a RecordShape) -> bool {
        let key = [old, new].map(|record| std::ptr::from_ref(record).addr());
        if let Some(&known) = self.records.get(&key) {
            return known;
        }
        self.records.insert(key, false);
        let shares_a_field = old.fields.iter().any(|was| {
            let now = new.field_successor(&was.name.id).map(|at| &new.fields[at]);
            now.is_some_and(|now| self.may_be(&was.shape, &now.shape))
        });
        let is_alike = shares_a_field
            || old
                .fields
                .iter()
                .all(|was| new.fields.iter().any(|now| self.may_be(&was.shape, &now.shape)))
            || (!new.fields.is_empty()
                && new
                    .fields
                    .iter()
                    .all(|now| old.fields.iter().any(|was| self.may_be(&was.shape, &now.shape))));
        self.records.insert(key, is_alike);
        is_alike
    }

    /// Whether both hold the same sort of thing, such as a number or a text.
    pub fn may_be(&mut self, old: &'a Shape, new: &'a Shape) -> bool {
        let old = old.required();
        let new = new.required();
        match (old.structure(), new.structure()) {
            (Structure::Scalar(_), Structure::Scalar(_)) => scalars::fit(old, new) > Fit::Unrelated,
            (Structure::Reference(old), Structure::Reference(new)) => {
                keeps_target([self.old, self.new], old, new)
            }
            (Structure::Record(old), Structure::Record(new)) => {
                self.record_may_be(&self.old.records()[old], &self.new.records()[new])
            }
            (Structure::Union(old), Structure::Union(new)) => {
                let mut variants = self.old.variants(old);
                variants.any(|old| self.new.variant_successor(new, &old.name.id).is_some())
            }
            (Structure::Sequence(old), Structure::Sequence(new)) => self.may_be(old.item, new.item),
            (old, new) => is_inline_form_of(old, new) || is_inline_form_of(new, old),
        }
    }
}

/// Whether an old reference leads to the same sort of thing as a new one, and to the same table if to any.
pub(crate) fn keeps_target([before, now]: [&Model; 2], old: Target, new: Target) -> bool {
    if let (Target::Definition { table: old }, Target::Definition { table: new }) = (old, new) {
        return now.table_successor(&before.tables()[old].record.name.id) == Some(new);
    }
    old.is_like(new)
}

/// Whether one holds in its own bytes what the other points to, as a small text does a text.
fn is_inline_form_of(inline: Structure<'_>, span: Structure<'_>) -> bool {
    let Structure::Reference(Target::Span(span)) = span else { return false };
    match span.sort {
        SpanSort::Text => matches!(inline, Structure::Scalar(scalar) if scalars::is_text(scalar)),
        SpanSort::List => matches!(inline, Structure::Sequence(_)),
        SpanSort::Boxed | SpanSort::Map => false,
    }
}
