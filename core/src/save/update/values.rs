//! Compares a saved type with its successor, as the converter would meet their values.

use std::collections::BTreeSet;

use super::{Holder, Unmatched};
use crate::convert::scalars::{self, Fit};
use crate::convert::{can_start_blank, keeps_target, predecessor};
use crate::model::{Field, Model, RecordShape, Shape, SpanType, Structure};

/// What a new field with no default starts as.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Start {
    /// Zeros, and then what the kind's recipe gives it.
    Recipe,
    /// As in the value that the game declares, which says nothing of the inside of an optional, a union or a list.
    Initial,
    Nothing,
}

impl Start {
    fn inside(self) -> Self {
        if self == Self::Recipe { self } else { Self::Nothing }
    }
}

pub(super) struct Comparison<'a> {
    pub old: &'a Model,
    pub new: &'a Model,
    /// What the value in hand is a part of, in each schema.
    pub holders: [Holder; 2],
    pub hazards: Vec<String>,
    pub removed: Vec<Unmatched<'a>>,
    pub added: Vec<Unmatched<'a>>,
    /// Each old thing that shares its successor with another, and the successor's id.
    pub merged: Vec<(Unmatched<'a>, &'a str)>,
    /// The pairs of records that have been compared, since types can be shared many times over, or hold themselves.
    seen: BTreeSet<([Holder; 2], [usize; 2], Start)>,
    /// Lists can nest as deeply as a schema has types, so they wait here and not on the stack.
    lists: Vec<(String, [SpanType; 2])>,
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a Model, new: &'a Model) -> Self {
        Self {
            old,
            new,
            holders: [Holder::Component(0); 2],
            hazards: Vec::new(),
            removed: Vec::new(),
            added: Vec::new(),
            merged: Vec::new(),
            seen: BTreeSet::new(),
            lists: Vec::new(),
        }
    }

    /// Checks that a field which old values lack has something to start from.
    pub fn new_field(&mut self, path: &str, field: &Field, start: Start) {
        let lack = match start {
            _ if field.may_be_left_out() => return,
            Start::Nothing => "has no default",
            Start::Recipe if !can_start_blank(self.new, &field.shape) => {
                "must name something, and has no default"
            }
            Start::Recipe | Start::Initial => return,
        };
        self.hazards.push(format!("`{path}.{}` is new, and {lack}", field.name.id));
    }

    pub fn record(&mut self, path: &str, old: &'a RecordShape, new: &'a RecordShape, start: Start) {
        self.fields(path, old, new, start);
        self.finish_lists();
    }

    pub fn shape(&mut self, path: &str, old: &'a Shape, new: &'a Shape, start: Start) {
        self.value(path, old, new, start);
        self.finish_lists();
    }

    /// A save's copy of a list is converted if content no longer has the list.
    fn finish_lists(&mut self) {
        while let Some((path, [old, new])) = self.lists.pop() {
            self.value(&path, self.old.item(old), self.new.item(new), Start::Nothing);
        }
    }

    fn fields(&mut self, path: &str, old: &'a RecordShape, new: &'a RecordShape, start: Start) {
        let unmatched = |holder, field: &'a Field| Unmatched {
            holder,
            parent: Some((path.into(), field)),
            record: None,
            id: &field.name.id,
        };
        let mut is_kept = vec![false; old.fields.len()];
        for (index, field) in new.fields.iter().enumerate() {
            if let Some(at) = predecessor(old, field, index) {
                is_kept[at] = true;
                let path = format!("{path}.{}", field.name.id);
                self.value(&path, &old.fields[at].shape, &field.shape, start);
                continue;
            }
            self.added.push(unmatched(self.holders[1], field));
            self.new_field(path, field, start);
        }
        for (field, _) in old.fields.iter().zip(is_kept).filter(|(_, is_kept)| !is_kept) {
            if let Some(successor) = new.field_successor(&field.name.id).map(|at| &new.fields[at]) {
                self.merged.push((unmatched(self.holders[0], field), &successor.name.id));
            } else if !new.has_retired(&field.name.id) {
                self.removed.push(unmatched(self.holders[0], field));
            }
        }
    }

    fn named(&mut self, path: &str, records @ [old, new]: [usize; 2], start: Start) {
        if self.seen.insert((self.holders, records, start)) {
            self.fields(path, &self.old.records()[old], &self.new.records()[new], start);
        }
    }

    fn value(&mut self, path: &str, old: &'a Shape, new: &'a Shape, start: Start) {
        let before = self.old;
        let now = self.new;
        let holds_all = match (old.structure(), new.structure()) {
            (Structure::Optional(old), Structure::Optional(new)) => {
                return self.value(path, old, new, start.inside());
            }
            (Structure::Optional(_), _) => false,
            (_, Structure::Optional(new)) => return self.value(path, old, new, start.inside()),
            (Structure::Scalar(_), _) => scalars::fit(old, new) == Fit::Lossless,
            (Structure::Reference(old), Structure::Reference(new)) => {
                let is_kept = keeps_target([before, now], old, new);
                let spans = old.span().zip(new.span()).filter(|_| is_kept);
                self.lists.extend(spans.map(|spans| (path.into(), spans.into())));
                is_kept
            }
            (Structure::Record(old), Structure::Record(new)) => {
                return self.named(path, [old, new], start);
            }
            (Structure::Union(old), Structure::Union(new)) => {
                before.unions()[old].variants.iter().all(|&old| {
                    let successor = now.variant_successor(new, &before.records()[old].name.id);
                    let new = successor.map(|(tag, _)| now.unions()[new].variants[tag]);
                    new.map(|new| self.named(path, [old, new], start.inside())).is_some()
                })
            }
            (Structure::Sequence(old), Structure::Sequence(new)) if !new.is_fixed => {
                self.value(path, old.item, new.item, start.inside());
                old.capacity <= new.capacity
            }
            (Structure::Sequence(old), Structure::Sequence(new)) if old.is_fixed => {
                self.value(path, old.item, new.item, start);
                let has_grown = old.capacity < new.capacity;
                if has_grown && start != Start::Initial && !can_start_blank(now, new.item) {
                    let hazard =
                        format!("`{path}` has grown, and its new items must name something");
                    self.hazards.push(hazard);
                }
                old.capacity <= new.capacity
            }
            (
                Structure::Reference(_)
                | Structure::Record(_)
                | Structure::Union(_)
                | Structure::Sequence(_),
                _,
            ) => false,
        };
        if !holds_all {
            self.hazards.push(format!("`{path}` no longer holds every value that it did"));
        }
    }
}
