//! Pairs what a save has and the game has lost with what the game has gained, and says how to settle the doubt.

use std::collections::{BTreeMap, BTreeSet};

use super::{Holder, Unmatched};
use crate::convert::Likeness;
use crate::model::{Field, Model, Structure};
use crate::schema::State;

/// What a schema has gained, indexed by where it lies.
pub(super) struct Additions<'s, 'a> {
    models: [&'a Model; 2],
    all: &'s [Unmatched<'a>],
    /// The positions of those that lie in each new kind's dense components.
    by_kind: BTreeMap<usize, Vec<usize>>,
    /// The positions of the rest, which are near everything.
    anywhere: Vec<usize>,
}

impl<'s, 'a> Additions<'s, 'a> {
    pub fn new(models @ [_, new]: [&'a Model; 2], all: &'s [Unmatched<'a>]) -> Self {
        let mut additions = Self { models, all, by_kind: BTreeMap::new(), anywhere: Vec::new() };
        for (position, added) in all.iter().enumerate() {
            match added.holder {
                Holder::Component(at) if !new.components()[at].sparse => {
                    for &kind in &new.components()[at].kinds {
                        additions.by_kind.entry(kind).or_default().push(position);
                    }
                }
                _ => additions.anywhere.push(position),
            }
        }
        additions
    }

    /// Those to which a value of an old holder may have moved, in order. Components are near if one entity can have
    /// had the first and have the second.
    pub fn near(&self, holder: Holder) -> Box<dyn Iterator<Item = &'s Unmatched<'a>> + 's> {
        let [old, new] = self.models;
        let all = self.all;
        let kinds = match holder {
            Holder::Component(at) if !old.components()[at].sparse && !old.kinds().is_empty() => {
                &old.components()[at].kinds
            }
            _ => return Box::new(all.iter()),
        };
        let successors = kinds.iter().filter_map(|&kind| new.kind_successor(old.kind_id(kind)));
        let own = successors.filter_map(|kind| self.by_kind.get(&kind)).flatten();
        let positions = BTreeSet::from_iter(own.chain(&self.anywhere).copied());
        Box::new(positions.into_iter().map(|at| &all[at]))
    }
}

impl<'a> Likeness<'a> {
    /// Why `added` may be `removed`, and what settles it.
    pub(super) fn doubt(
        &mut self,
        removed: &Unmatched<'a>,
        added: &Unmatched<'a>,
    ) -> Option<String> {
        let id = removed.id;
        let name = added.name();
        if self.may_be_renamed(removed, added) {
            return Some(format!(
                "and {name} is new and could be it; give that `was: \"{id}\"` if it is, or else list `{id}` as `retired`"
            ));
        }
        let old = inner_fields(self.old, removed);
        let new = inner_fields(self.new, added);
        // Two components may well both have an `x`, so wholes are judged by all their fields.
        let is_whole = removed.parent.is_none() && added.parent.is_none();
        // A value that is wrapped in a record where it was, or taken out of one, may well have a new id too.
        let parents = removed.parent.as_ref().zip(added.parent.as_ref());
        let is_wrapped = parents.is_some_and(|(was, now)| was.0 == now.0)
            && (old.len() == 1) != (new.len() == 1);
        let moved = old.iter().filter(|_| !is_whole).find(|old| {
            let mut named = new.iter().filter(|new| is_wrapped || new.name.id == old.name.id);
            named.any(|new| self.may_be(&old.shape, &new.shape))
        })?;
        let part =
            if moved.name.id == id { String::new() } else { format!("its `{}` ", moved.name.id) };
        Some(format!(
            "and {part}may have moved to {name}, where a save cannot follow it; leave it where it was, or list `{id}` as `retired` to drop it"
        ))
    }

    fn may_be_renamed(&mut self, removed: &Unmatched<'a>, added: &Unmatched<'a>) -> bool {
        match (&removed.parent, &added.parent) {
            (Some((path, old)), Some((new_path, new))) => {
                path == new_path && self.may_be(&old.shape, &new.shape)
            }
            (None, None) => {
                let is_same_sort = match (removed.holder, added.holder) {
                    (Holder::Component(_), Holder::Component(_)) => true,
                    (Holder::State(old), Holder::State(new)) => {
                        let is_single = |state| matches!(state, State::Resource | State::Instance);
                        old == new || removed.id == added.id || (is_single(old) && is_single(new))
                    }
                    _ => removed.id == added.id,
                };
                let shapes = self.old.named(removed.id).zip(self.new.named(added.id));
                is_same_sort
                    && match removed.record.zip(added.record) {
                        Some((old, new)) => self.record_may_be(old, new),
                        None => shapes.is_some_and(|(old, new)| self.may_be(old, new)),
                    }
            }
            _ => false,
        }
    }
}

/// The unmatched thing itself if it is a field, and the fields of every record in it.
fn inner_fields<'a>(model: &'a Model, unmatched: &Unmatched<'a>) -> Vec<&'a Field> {
    let mut fields = Vec::from_iter(unmatched.parent.iter().map(|&(_, field)| field));
    fields.extend(unmatched.record.iter().flat_map(|record| &record.fields));
    let mut seen = BTreeSet::new();
    let mut next = 0;
    while let Some(field) = fields.get(next) {
        if let Structure::Record(record) = field.shape.required().structure()
            && seen.insert(record)
        {
            fields.extend(&model.records()[record].fields);
        }
        next += 1;
    }
    fields
}
