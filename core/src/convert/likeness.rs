//! Decides whether something that a schema has gained may be something that it has lost, renamed.

use std::collections::BTreeMap;

use crate::model::{Form, Model, RecordShape, Shape};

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
        let mut old_has_like = vec![false; old.fields.len()];
        let mut new_has_like = vec![false; new.fields.len()];
        let mut shares_a_field = false;
        for (old_at, was) in old.fields.iter().enumerate() {
            for (new_at, now) in new.fields.iter().enumerate() {
                if self.may_be(&was.shape, &now.shape) {
                    (old_has_like[old_at], new_has_like[new_at]) = (true, true);
                    shares_a_field |= now.name.answers_to(&was.name.id);
                }
            }
        }
        let is_alike = shares_a_field
            || !old_has_like.contains(&false)
            || (!new.fields.is_empty() && !new_has_like.contains(&false));
        self.records.insert(key, is_alike);
        is_alike
    }

    /// Whether both hold the same sort of thing, such as a number or a text.
    pub fn may_be(&mut self, old: &'a Shape, new: &'a Shape) -> bool {
        let before = self.old;
        let now = self.new;
        match (&old.form, &new.form) {
            (Form::Optional(old), _) => self.may_be(old, new),
            (_, Form::Optional(new)) => self.may_be(old, new),
            (Form::Integer(_), Form::Floats(floats)) | (Form::Floats(floats), Form::Integer(_)) => {
                floats.lanes == 1
            }
            (Form::Text(_), Form::SmallText(_)) | (Form::SmallText(_), Form::Text(_)) => true,
            (Form::Floats(old), Form::Floats(new)) => old.lanes == new.lanes,
            (Form::Enum(old), Form::Enum(new)) => {
                old.iter().any(|choice| new.successor(choice).is_some())
            }
            (Form::Definition { table: old }, Form::Definition { table: new }) => {
                now.table_successor(&before.tables()[*old].record.name.id) == Some(*new)
            }
            (Form::Record(old), Form::Record(new)) => {
                self.record_may_be(&before.records()[*old], &now.records()[*new])
            }
            (Form::Union(old), Form::Union(new)) => {
                before.unions()[*old].variants.iter().any(|&old| {
                    let id = &before.records()[old].name.id;
                    now.unions()[*new]
                        .variants
                        .iter()
                        .any(|&new| now.records()[new].name.answers_to(id))
                })
            }
            (
                Form::Array { item: old, .. } | Form::SmallList { item: old, .. },
                Form::Array { item: new, .. } | Form::SmallList { item: new, .. },
            ) => self.may_be(old, new),
            (Form::List { .. }, Form::Array { .. } | Form::SmallList { .. })
            | (Form::Array { .. } | Form::SmallList { .. }, Form::List { .. }) => true,
            (old, new) => std::mem::discriminant(old) == std::mem::discriminant(new),
        }
    }
}
