//! Compares a saved type with its successor, as the converter would meet their values.

use std::collections::BTreeSet;

use super::{Holder, Orphan};
use crate::convert::{can_be_blank, namesake};
use crate::model::{Field, Form, Model, RecordShape, Shape};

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
    /// Of the value in hand, in each schema.
    pub holders: [Holder; 2],
    pub hazards: Vec<String>,
    pub gone: Vec<Orphan<'a>>,
    pub came: Vec<Orphan<'a>>,
    /// What has a successor that something else has too, and that one's id.
    pub merged: Vec<(Orphan<'a>, &'a str)>,
    /// The pairs of records that have been compared, since types can be shared many times over, or hold themselves.
    seen: BTreeSet<([Holder; 2], [usize; 2], Start)>,
    /// Lists can nest as deeply as a schema has types, so they wait here and not on the stack.
    lists: Vec<(String, [usize; 2])>,
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a Model, new: &'a Model) -> Self {
        Self {
            old,
            new,
            holders: [Holder::Component(0); 2],
            hazards: Vec::new(),
            gone: Vec::new(),
            came: Vec::new(),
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
            Start::Recipe if !can_be_blank(self.new, &field.shape) => {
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
            self.value(
                &path,
                &self.old.pools()[old].item,
                &self.new.pools()[new].item,
                Start::Nothing,
            );
        }
    }

    fn fields(&mut self, path: &str, old: &'a RecordShape, new: &'a RecordShape, start: Start) {
        let orphan = |holder, field: &'a Field| Orphan {
            holder,
            parent: Some((path.into(), field)),
            record: None,
            id: &field.name.id,
        };
        let mut is_kept = vec![false; old.fields.len()];
        for (index, field) in new.fields.iter().enumerate() {
            if let Some(at) = namesake(old, field, index) {
                is_kept[at] = true;
                let path = format!("{path}.{}", field.name.id);
                self.value(&path, &old.fields[at].shape, &field.shape, start);
                continue;
            }
            self.came.push(orphan(self.holders[1], field));
            self.new_field(path, field, start);
        }
        for (field, _) in old.fields.iter().zip(is_kept).filter(|(_, is_kept)| !is_kept) {
            if let Some(heir) = new.fields.iter().find(|it| it.name.answers_to(&field.name.id)) {
                self.merged.push((orphan(self.holders[0], field), &heir.name.id));
            } else if !new.retired.contains(&field.name.id) {
                self.gone.push(orphan(self.holders[0], field));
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
        let holds_all = match (&old.form, &new.form) {
            (Form::Optional(old), Form::Optional(new)) => {
                return self.value(path, old, new, start.inside());
            }
            (Form::Optional(_), _) => false,
            (_, Form::Optional(new)) => return self.value(path, old, new, start.inside()),
            (Form::Record(old), Form::Record(new)) => return self.named(path, [*old, *new], start),
            (Form::Union(old), Form::Union(new)) => {
                before.unions()[*old].variants.iter().all(|&old| {
                    let mut variants = now.unions()[*new].variants.iter();
                    let id = &before.records()[old].name.id;
                    let new = variants.find(|&&new| now.records()[new].name.answers_to(id));
                    new.map(|&new| self.named(path, [old, new], start.inside())).is_some()
                })
            }
            (Form::Floats(old), Form::Floats(new)) => {
                old.lanes == new.lanes && old.width <= new.width
            }
            // A float holds every integer of half its width.
            (Form::Integer(_), Form::Floats(floats)) => {
                floats.lanes == 1 && old.size < floats.width
            }
            (Form::Integer(a), Form::Integer(b)) if a.signed == b.signed => new.size >= old.size,
            (Form::Integer(_), Form::Integer(b)) => b.signed && new.size > old.size,
            (Form::Enum(old), Form::Enum(new)) => {
                old.iter().all(|choice| new.successor(choice).is_some())
            }
            (Form::SmallText(_), Form::SmallText(_)) => new.size >= old.size,
            (Form::Definition { table: old }, Form::Definition { table: new }) => {
                now.table_successor(&before.tables()[*old].record.name.id) == Some(*new)
            }
            (
                Form::Array { item: old, length: most }
                | Form::SmallList { item: old, capacity: most, .. },
                Form::SmallList { item, capacity, .. },
            ) => {
                self.value(path, old, item, start.inside());
                most <= capacity
            }
            (Form::Array { item: old, length: was }, Form::Array { item, length }) => {
                self.value(path, old, item, start);
                if was < length && start != Start::Initial && !can_be_blank(now, item) {
                    let hazard =
                        format!("`{path}` has grown, and its new items must name something");
                    self.hazards.push(hazard);
                }
                was <= length
            }
            (old, new) if std::mem::discriminant(old) != std::mem::discriminant(new) => false,
            (old, new) => {
                self.lists
                    .extend(old.pool().zip(new.pool()).map(|pools| (path.into(), pools.into())));
                true
            }
        };
        if !holds_all {
            self.hazards.push(format!("`{path}` no longer holds every value that it did"));
        }
    }
}
