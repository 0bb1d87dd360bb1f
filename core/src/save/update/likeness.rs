//! Decides whether something that is new may be something that is gone, renamed or moved.

use std::collections::{BTreeMap, BTreeSet};

use super::{Holder, Orphan};
use crate::model::{Field, Form, Model, RecordShape, Shape};
use crate::schema::State;

pub(super) struct Likeness<'a> {
    old: &'a Model,
    new: &'a Model,
    /// By the addresses of a pair of records. A pair that is being compared counts as unlike.
    records: BTreeMap<[usize; 2], bool>,
}

impl<'a> Likeness<'a> {
    pub fn new(old: &'a Model, new: &'a Model) -> Self {
        Self { old, new, records: BTreeMap::new() }
    }

    /// Why `came` may be `gone`, and what settles it.
    pub fn doubt(&mut self, gone: &Orphan<'a>, came: &Orphan<'a>) -> Option<String> {
        if !self.are_near(gone.holder, came.holder) {
            return None;
        }
        let (id, name) = (gone.id, came.name());
        if self.may_be_renamed(gone, came) {
            return Some(format!(
                "and {name} is new and could be it; give that `was: \"{id}\"` if it is, or else list `{id}` as `retired`"
            ));
        }
        let (old, new) = (inner_fields(self.old, gone), inner_fields(self.new, came));
        // Two components may well both have an `x`, so wholes are judged by all their fields.
        let is_whole = gone.parent.is_none() && came.parent.is_none();
        let moved = old.iter().filter(|_| !is_whole).find(|old| {
            new.iter().any(|new| new.name.id == old.name.id && self.may_be(&old.shape, &new.shape))
        })?;
        let part =
            if moved.name.id == id { String::new() } else { format!("its `{}` ", moved.name.id) };
        Some(format!(
            "and {part}may have moved to {name}, where a save cannot follow it; leave it where it was, or list `{id}` as `retired` to drop it"
        ))
    }

    fn may_be_renamed(&mut self, gone: &Orphan<'a>, came: &Orphan<'a>) -> bool {
        match (&gone.parent, &came.parent) {
            (Some((path, old)), Some((new_path, new))) => {
                path == new_path && self.may_be(&old.shape, &new.shape)
            }
            (None, None) => {
                let is_same_sort = match (gone.holder, came.holder) {
                    (Holder::Component(_), Holder::Component(_)) => true,
                    (Holder::State(old), Holder::State(new)) => {
                        let is_single = |state| matches!(state, State::Resource | State::Instance);
                        old == new || gone.id == came.id || (is_single(old) && is_single(new))
                    }
                    _ => gone.id == came.id,
                };
                let shapes = self.old.named(gone.id).zip(self.new.named(came.id));
                is_same_sort
                    && match gone.record.zip(came.record) {
                        Some((old, new)) => self.record_may_be(old, new),
                        None => shapes.is_some_and(|(old, new)| self.may_be(old, new)),
                    }
            }
            _ => false,
        }
    }

    /// Components are near if one entity can have had the first and have the second.
    fn are_near(&self, old: Holder, new: Holder) -> bool {
        let (Holder::Component(old), Holder::Component(new)) = (old, new) else { return true };
        let has_both = |kind: &crate::model::KindModel| {
            let successor = self.new.kind_successor(&kind.id);
            kind.components.contains(&old)
                && successor.is_some_and(|at| self.new.kinds()[at].components.contains(&new))
        };
        self.old.components()[old].sparse
            || self.new.components()[new].sparse
            || self.old.kinds().is_empty()
            || self.old.kinds().iter().any(has_both)
    }

    /// Records are alike if they share a field, or if each field of one has a like field in the other.
    fn record_may_be(&mut self, old: &'a RecordShape, new: &'a RecordShape) -> bool {
        let key = [old, new].map(|record| std::ptr::from_ref(record).addr());
        if let Some(&known) = self.records.get(&key) {
            return known;
        }
        self.records.insert(key, false);
        let (mut old_has_like, mut new_has_like) =
            (vec![false; old.fields.len()], vec![false; new.fields.len()]);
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
    fn may_be(&mut self, old: &'a Shape, new: &'a Shape) -> bool {
        let (before, now) = (self.old, self.new);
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
            (old, new) => std::mem::discriminant(old) == std::mem::discriminant(new),
        }
    }
}

/// An orphan that is a field, and the fields of every record in it.
fn inner_fields<'a>(model: &'a Model, orphan: &Orphan<'a>) -> Vec<&'a Field> {
    let mut fields = Vec::from_iter(orphan.parent.iter().map(|&(_, field)| field));
    fields.extend(orphan.record.iter().flat_map(|record| &record.fields));
    let (mut seen, mut next) = (BTreeSet::new(), 0);
    while let Some(field) = fields.get(next) {
        let shape =
            if let Form::Optional(inner) = &field.shape.form { inner } else { &field.shape };
        if let Form::Record(record) = shape.form
            && seen.insert(record)
        {
            fields.extend(&model.records()[record].fields);
        }
        next += 1;
    }
    fields
}
