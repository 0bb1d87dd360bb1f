//! What may keep a value of one schema from converting to another, told from the schemas alone.

use std::collections::BTreeSet;

use super::namesake;
use crate::model::{Form, Model, RecordShape, Shape};

#[doc(hidden)]
impl Model {
    /// Each change since `old` for which some saved entity would be refused.
    pub fn hazards_since(&self, old: &Self) -> Vec<String> {
        let mut walk = Walk { models: [old, self], seen: BTreeSet::new(), found: Vec::new() };
        if old.schema().id != self.schema().id {
            walk.found.push(format!("the schema's id is no longer `{}`", old.schema().id));
        }
        for kind in old.kinds() {
            let Some(now) = self.kinds().iter().find(|now| now.id == kind.id) else {
                walk.found.push(format!("the kind `{}` is gone", kind.id));
                continue;
            };
            let had = |id: &str| old.component(id).is_some_and(|at| kind.components.contains(&at));
            for gained in now
                .components
                .iter()
                .map(|&at| &self.components()[at])
                .filter(|it| !it.runtime && !had(&it.record.name.id))
            {
                walk.record(&gained.record.name.id, &RecordShape::default(), &gained.record);
            }
        }
        for component in self.components().iter().filter(|component| !component.runtime) {
            let id = &component.record.name.id;
            old.component(id)
                .into_iter()
                .for_each(|at| walk.record(id, &old.components()[at].record, &component.record));
        }
        walk.found
    }
}

struct Walk<'a> {
    models: [&'a Model; 2],
    /// The pairs of records that have been compared, since types can be shared many times over.
    seen: BTreeSet<[usize; 2]>,
    found: Vec<String>,
}

impl Walk<'_> {
    fn record(&mut self, path: &str, old: &RecordShape, new: &RecordShape) {
        for (index, field) in new.fields.iter().enumerate() {
            let path = format!("{path}.{}", field.name.id);
            match namesake(old, field, index) {
                Some(at) => self.shape(&path, &old.fields[at].shape, &field.shape),
                None if field.may_be_left_out() => {}
                None => self.found.push(format!("`{path}` is new, and has no default")),
            }
        }
    }

    fn named(&mut self, path: &str, records: [usize; 2]) {
        if self.seen.insert(records) {
            self.record(
                path,
                &self.models[0].records()[records[0]],
                &self.models[1].records()[records[1]],
            );
        }
    }

    fn shape(&mut self, path: &str, old: &Shape, new: &Shape) {
        let [before, now] = self.models;
        let holds_all = match (&old.form, &new.form) {
            (Form::Optional(old), Form::Optional(new)) => return self.shape(path, old, new),
            (Form::Optional(_), _) => false,
            (_, Form::Optional(new)) => return self.shape(path, old, new),
            (Form::Record(old), Form::Record(new)) => return self.named(path, [*old, *new]),
            (Form::Union(old), Form::Union(new)) => {
                before.unions()[*old].variants.iter().all(|&old| {
                    let id = &before.records()[old].name.id;
                    let new = now.unions()[*new]
                        .variants
                        .iter()
                        .find(|&&new| now.records()[new].name.id == *id);
                    new.map(|&new| self.named(path, [old, new])).is_some()
                })
            }
            (Form::Floats(old), Form::Floats(new)) => old.lanes == new.lanes,
            (Form::Integer(_), Form::Floats(floats)) => floats.lanes == 1,
            (Form::Integer(a), Form::Integer(b)) => {
                if a.signed == b.signed {
                    new.size >= old.size
                } else {
                    b.signed && new.size > old.size
                }
            }
            (Form::Enum(old), Form::Enum(new)) => old.iter().all(|choice| new.contains(choice)),
            (Form::SmallText(_), Form::SmallText(_)) => new.size >= old.size,
            (Form::Definition { table: old }, Form::Definition { table: new }) => {
                before.tables()[*old].record.name.id == now.tables()[*new].record.name.id
            }
            (
                Form::Array { item: old, length: most }
                | Form::SmallList { item: old, capacity: most, .. },
                Form::SmallList { item, capacity, .. },
            ) => {
                self.shape(path, old, item);
                most <= capacity
            }
            (Form::Array { item: old, length: was }, Form::Array { item, length }) => {
                self.shape(path, old, item);
                was == length
            }
            (old, new) => std::mem::discriminant(old) == std::mem::discriminant(new),
        };
        if !holds_all {
            self.found.push(format!("`{path}` no longer holds every value that it did"));
        }
    }
}
