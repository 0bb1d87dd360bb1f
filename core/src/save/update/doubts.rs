//! Pairs what a save has and the game has lost with what the game has gained, and says how to settle the doubt.

use std::collections::{BTreeMap, BTreeSet};

use super::{Holder, Unmatched};
use crate::convert::Likeness;
use crate::model::{Field, Model, Structure};
use crate::schema::State;

/// What a schema has gained, indexed so that a removed thing is compared only with those that it could have become.
pub(super) struct Additions<'s, 'a> {
    all: &'s [Unmatched<'a>],
    /// The positions of those that have each trait, in order.
    by_trait: BTreeMap<Trait<'s>, Vec<usize>>,
    /// The positions of those that lie in each new kind's dense components, and under `None` of all the rest.
    by_kind: BTreeMap<Option<usize>, Vec<usize>>,
}

/// There is a doubt only about two things that share one of these.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Trait<'s> {
    /// It is a component or a type of state.
    Whole,
    /// It is a field of the record at this path.
    FieldOf(&'s str),
    /// It is a field with this id, or holds one.
    Holds(&'s str),
}

fn traits<'s>(model: &'s Model, unmatched: &'s Unmatched<'_>) -> BTreeSet<Trait<'s>> {
    let place = unmatched.parent.as_ref().map_or(Trait::Whole, |(path, _)| Trait::FieldOf(path));
    let fields = inner_fields(model, unmatched).into_iter();
    fields.map(|field| Trait::Holds(&field.name.id)).chain([place]).collect()
}

/// The kinds that have a dense component. What any entity may have, or none has, gives one `None`.
fn kinds(model: &Model, holder: Holder) -> Vec<Option<usize>> {
    match holder {
        Holder::Component(at) if !model.components()[at].sparse && !model.kinds().is_empty() => {
            model.components()[at].kinds.iter().copied().map(Some).collect()
        }
        _ => vec![None],
    }
}

impl<'s, 'a> Additions<'s, 'a> {
    pub fn new(new: &'a Model, all: &'s [Unmatched<'a>]) -> Self {
        let mut by_trait = BTreeMap::<_, Vec<_>>::new();
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        for (position, added) in all.iter().enumerate() {
            for kind in kinds(new, added.holder) {
                by_kind.entry(kind).or_default().push(position);
            }
            traits(new, added)
                .into_iter()
                .for_each(|it| by_trait.entry(it).or_default().push(position));
        }
        Self { all, by_trait, by_kind }
    }

    /// Why the first of them that may be `removed` may be so, and what settles it.
    pub fn doubt(&self, removed: &'s Unmatched<'a>, likeness: &mut Likeness<'a>) -> Option<String> {
        let mut first = None;
        let mut end = self.all.len();
        for positions in self.candidates(removed, [likeness.old, likeness.new]) {
            let mut earlier = positions.iter().take_while(|&&at| at < end);
            let found = earlier.find_map(|&at| Some((at, likeness.doubt(removed, &self.all[at])?)));
            if let Some((at, doubt)) = found {
                end = at;
                first = Some(doubt);
            }
        }
        first
    }

    /// Lists that between them have everything that `removed` may be, from whichever index gives fewer.
    fn candidates(
        &self,
        removed: &'s Unmatched<'a>,
        [old, new]: [&'a Model; 2],
    ) -> Vec<&Vec<usize>> {
        let traits = traits(old, removed);
        let alike = Vec::from_iter(traits.iter().filter_map(|it| self.by_trait.get(it)));
        let Some(kinds) = kinds(old, removed.holder).into_iter().collect::<Option<Vec<_>>>() else {
            return alike;
        };
        let successors = kinds.into_iter().map(|kind| new.kind_successor(old.kind_id(kind)));
        let near = Vec::from_iter(successors.chain([None]).filter_map(|it| self.by_kind.get(&it)));
        std::cmp::min_by_key(alike, near, |lists| lists.iter().map(|it| it.len()).sum::<usize>())
    }
}

impl<'a> Likeness<'a> {
    /// Why `added` may be `removed`, and what settles it.
    fn doubt(&mut self, removed: &Unmatched<'a>, added: &Unmatched<'a>) -> Option<String> {
        if !self.are_near(removed.holder, added.holder) {
            return None;
        }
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

    /// Components are near if one entity can have had the first and have the second.
    fn are_near(&self, old: Holder, new: Holder) -> bool {
        let (Holder::Component(old), Holder::Component(new)) = (old, new) else { return true };
        let [was, now] = [&self.old.components()[old], &self.new.components()[new]];
        let has_new = |&kind: &usize| {
            let successor = self.new.kind_successor(self.old.kind_id(kind));
            successor.is_some_and(|kind| self.new.kind_has(kind, new))
        };
        was.sparse || now.sparse || self.old.kinds().is_empty() || was.kinds.iter().any(has_new)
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
