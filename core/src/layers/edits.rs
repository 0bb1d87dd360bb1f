//! What each pack did at each place in a record, which conflicts and provenance are both told from.

use std::collections::BTreeSet;

use super::stack::{Effect, MemberWrite, Operation, Stack, Write};
use crate::model::{Model, RecordShape};

/// Something that a pack did at one place in a record.
#[derive(Clone)]
pub(super) struct Edit<'a> {
    pub pack: usize,
    /// As content writes it. It is empty for the whole record.
    pub path: Vec<&'a str>,
    pub effect: Effect,
}

impl Stack {
    /// What a write did, given the members that it wrote if it is a merge. A removal counts as setting the whole record.
    pub(super) fn edits<'a>(
        &'a self,
        write: Write,
        members: Option<&'a Vec<MemberWrite>>,
    ) -> Vec<Edit<'a>> {
        let model = self.base.model();
        let record = &model.tables()[write.table].record;
        let set = |path| vec![Edit { pack: write.pack, path, effect: Effect::Set }];
        match write.operation {
            Operation::Add { .. } | Operation::Remove => set(Vec::new()),
            Operation::Patch { field, .. } => {
                as_written(model, record, set(vec![&record.fields[field].name.id]))
            }
            Operation::Merge { .. } => member_edits((model, record), write.pack, members),
        }
    }
}

pub(super) fn member_edits<'a>(
    (model, record): (&'a Model, &'a RecordShape),
    pack: usize,
    members: Option<&'a Vec<MemberWrite>>,
) -> Vec<Edit<'a>> {
    let edit = |member: &'a MemberWrite| Edit {
        pack,
        path: member.path.iter().map(String::as_str).collect(),
        effect: member.effect,
    };
    as_written(model, record, members.into_iter().flatten().map(edit).collect())
}

/// Puts the members of a flattened union among the record's own.
fn as_written<'a>(
    model: &'a Model,
    record: &'a RecordShape,
    edits: Vec<Edit<'a>>,
) -> Vec<Edit<'a>> {
    let Some((union, at)) = model.shapes_of(record).zip(record.flattened) else { return edits };
    let variants = union.variants.iter().flat_map(|&variant| &model.records()[variant].fields);
    let members = BTreeSet::from_iter(variants.map(|field| &*field.name.id).chain([&*union.tag]));
    let flatten = |old: Edit<'a>| match &old.path[..] {
        [first] if *first == record.fields[at].name.id => {
            members.iter().map(|&it| Edit { path: vec![it], ..old }).collect()
        }
        [first, rest @ ..] if *first == record.fields[at].name.id => {
            vec![Edit { path: rest.into(), ..old }]
        }
        _ => vec![old],
    };
    edits.into_iter().flat_map(flatten).collect()
}
