//! What an update means for saves.
//!
//! `diff` and a load both ask this of the two schemas, so that whatever would refuse a save is known before it ships. `values` compares
//! each saved type with its successor, and `doubts` decides whether something new may be something old, renamed.
//! `content` adds what only `diff` can know, since it has the old content at hand.

mod content;
mod doubts;
mod values;

pub use content::PlayedGrids;
use std::collections::{BTreeMap, BTreeSet};

use doubts::Additions;
use values::{Comparison, Start};

use crate::convert::Likeness;
use crate::model::{Field, KindModel, Model, RecordShape, Shape};
use crate::schema::State;

/// The verdict on one change of schema.
#[doc(hidden)]
#[derive(Default)]
pub struct Update {
    /// Each change for which some save would be refused.
    pub hazards: Vec<String>,
    /// Why each removed field may have been renamed, by the field's address.
    fields: BTreeMap<usize, String>,
    /// Why each removed component may have been renamed, by the old kind's id (`None` for all kinds) and the component.
    components: BTreeMap<(Option<String>, usize), String>,
    /// Why each removed resource, timer or other type of state may have been renamed.
    states: BTreeMap<(State, String), String>,
}

/// What a value is a part of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Holder {
    Component(usize),
    State(State),
}

/// A field, a component or a type of state that only one of the schemas has.
struct Unmatched<'a> {
    holder: Holder,
    /// The record that has it, if it is a field.
    parent: Option<(String, &'a Field)>,
    /// Its own fields, unless it is a field.
    record: Option<&'a RecordShape>,
    id: &'a str,
}

impl<'a> Unmatched<'a> {
    fn component(index: usize, record: &'a RecordShape) -> Self {
        let holder = Holder::Component(index);
        Self { holder, parent: None, record: Some(record), id: &record.name.id }
    }

    fn name(&self) -> String {
        match (&self.parent, self.holder) {
            (Some((path, _)), _) => format!("`{path}.{}`", self.id),
            (None, Holder::Component(_)) => format!("the component `{}`", self.id),
            (None, Holder::State(state)) => format!("the {} `{}`", noun(state), self.id),
        }
    }
}

pub(super) fn noun(state: State) -> &'static str {
    match state {
        State::Resource => "resource",
        State::Instance => "instance state",
        State::Player => "player state",
        State::Timer => "timer",
        State::Order => "order",
        State::Buffer => "buffer",
        State::Event => "event",
    }
}

impl Update {
    pub fn between(old: &Model, new: &Model) -> Self {
        let mut comparison = Comparison::new(old, new);
        if old.schema().id != new.schema().id {
            comparison.hazards.push(format!("the schema's id is no longer `{}`", old.schema().id));
        }
        compare_kinds(&mut comparison);
        compare_components(&mut comparison);
        compare_states(&mut comparison);

        let Comparison { hazards, removed, added, merged, .. } = comparison;
        let mut update = Self { hazards, ..Self::default() };
        let mut likeness = Likeness::new(old, new);
        let additions = Additions::new(new, &added);
        let doubts = removed.iter().filter_map(|unmatched| {
            let doubt = additions.doubt(unmatched, &mut likeness)?;
            Some((unmatched, format!("is gone, {doubt}")))
        });
        let merges =
            merged.iter().map(|(unmatched, successor)| (unmatched, merge_doubt(successor)));
        let changed = Vec::from_iter(changed_lists(old, new));
        let changed = changed.iter().map(|(unmatched, doubt)| (unmatched, doubt.clone()));
        for (unmatched, doubt) in doubts.chain(merges).chain(changed) {
            update.hazards.push(format!("{} {doubt}", unmatched.name()));
            let doubt = format!("it {doubt}");
            match (&unmatched.parent, unmatched.holder) {
                (Some((_, field)), _) => update.fields.insert(address(field), doubt),
                (None, Holder::Component(component)) => {
                    update.components.insert((None, component), doubt)
                }
                (None, Holder::State(state)) => {
                    update.states.insert((state, unmatched.id.into()), doubt)
                }
            };
        }
        old.kinds().iter().for_each(|kind| update.find_swaps(kind, &mut likeness));
        let mut seen = BTreeSet::new();
        update.hazards.retain(|hazard| seen.insert(hazard.clone()));
        update
    }

    pub(super) fn doubt_about(&self, field: &Field) -> Option<&str> {
        self.fields.get(&address(field)).map(String::as_str)
    }

    pub(super) fn doubt_about_component(&self, kind: &str, component: usize) -> Option<&str> {
        let find = |kind| self.components.get(&(kind, component));
        find(None).or_else(|| find(Some(kind.to_owned()))).map(String::as_str)
    }

    /// Flags each component that a kind lost while gaining a like one, as a possible undeclared rename. Other kinds
    /// may have had both all along.
    fn find_swaps<'a>(&mut self, kind: &KindModel, likeness: &mut Likeness<'a>) {
        let old = likeness.old;
        let new = likeness.new;
        let Some(new_kind) = new.kind_successor(&kind.id) else { return };
        let successor = &new.kinds()[new_kind];
        let renamed =
            |component: usize| new.component_successor(&old.components()[component].record.name.id);
        let kept =
            BTreeSet::from_iter(kind.components.iter().filter_map(|&component| renamed(component)));
        let gained = successor.components.iter().filter(|it| !kept.contains(it));
        let gained = Vec::from_iter(gained.map(|&at| &new.components()[at].record));
        for &component in &kind.components {
            let record = &old.components()[component].record;
            let id = &record.name.id;
            let kind_id = &successor.id;
            let has_place = renamed(component)
                .is_some_and(|at| new.components()[at].sparse || new.kind_has(new_kind, at));
            let is_settled =
                new.schema().has_retired("component", id) || new.schema().has_retired(kind_id, id);
            let is_flagged = self.components.contains_key(&(None, component));
            if has_place || is_settled || is_flagged || record.size == 0 {
                continue;
            }
            if let Some(other) = gained.iter().find(|other| likeness.record_may_be(record, other)) {
                let doubt = format!(
                    "the kind `{kind_id}` has lost `{id}` and gained `{}`, which could be it; give that `was: \"{id}\"` if it is, or else list `{kind_id}/{id}` as `retired`",
                    other.name.id
                );
                self.hazards.push(doubt.clone());
                self.components.insert((Some(kind.id.clone()), component), doubt);
            }
        }
    }

    pub(super) fn doubt_about_state(&self, state: State, id: &str) -> Option<&str> {
        self.states.get(&(state, id.into())).map(String::as_str)
    }
}

fn merge_doubt(successor: &str) -> String {
    format!(
        "shares `{successor}` with another old value, and only one fits; take one out of `was`, and list it as `retired`"
    )
}

/// Each component that has become a list or has ceased to be one, and what to do about that.
fn changed_lists<'a>(
    old: &'a Model,
    new: &'a Model,
) -> impl Iterator<Item = (Unmatched<'a>, String)> {
    old.components().iter().enumerate().filter_map(|(index, component)| {
        let id = &component.record.name.id;
        let is_list = new.components()[new.component_successor(id)?].is_list();
        let change = if is_list { "has become" } else { "is no longer" };
        let doubt = format!("{change} a `list`, and a save cannot follow that; give it a new id, and list `{id}` as `retired`");
        (is_list != component.is_list()).then(|| (Unmatched::component(index, &component.record), doubt))
    })
}

fn address(field: &Field) -> usize {
    std::ptr::from_ref(field).addr()
}

fn compare_kinds(comparison: &mut Comparison<'_>) {
    let old = comparison.old;
    let new = comparison.new;
    for (old_kind, kind) in old.kinds().iter().enumerate().filter(|_| !new.kinds().is_empty()) {
        let Some(successor) = new.kind_successor(&kind.id) else {
            if !new.schema().has_retired("kind", &kind.id) {
                let hazard = format!("the kind `{}` is gone; {KIND_ADVICE}", kind.id);
                comparison.hazards.push(hazard);
            }
            continue;
        };
        let had = |component: usize| {
            predecessors(old, &new.components()[component].record)
                .any(|at| old.kind_has(old_kind, at))
        };
        for &gained in new.kinds()[successor].components.iter().filter(|&&it| !had(it)) {
            let component = &new.components()[gained];
            let start = if component.runtime { Start::Recipe } else { Start::Nothing };
            for field in &component.record.fields {
                comparison.new_field(&component.record.name.id, field, start);
            }
        }
    }
    if old.kinds().is_empty() && !new.kinds().is_empty() {
        comparison.hazards.push("the schema now has kinds, and saved entities have none".into());
    }
}

/// The old components whose id a new one has, or had.
fn predecessors(old: &Model, new: &RecordShape) -> impl Iterator<Item = usize> {
    [&new.name.id].into_iter().chain(&new.name.was).filter_map(|id| old.component(id))
}

pub(super) const KIND_ADVICE: &str =
    "give it as another kind's `was` to replace its entities, or as `retired` to drop them";

fn compare_components(comparison: &mut Comparison<'_>) {
    let old = comparison.old;
    let new = comparison.new;
    let mut is_new = vec![true; new.components().len()];
    for (index, component) in old.components().iter().enumerate() {
        let record = &component.record;
        let id = &*component.record.name.id;
        let Some(successor) = new.component_successor(id) else {
            // A marker that every entity of a kind has holds nothing.
            if !new.schema().has_retired("component", id) && (component.sparse || record.size > 0) {
                comparison.removed.push(Unmatched::component(index, record));
            }
            continue;
        };
        is_new[successor] = false;
        let now = &new.components()[successor];
        let is_rival = |other: usize| {
            let its = &old.components()[other];
            let can_share_entity = || {
                component.sparse
                    || its.sparse
                    || old.kinds().is_empty()
                    || its.kinds.iter().any(|&kind| old.kind_has(kind, index))
            };
            other != index && can_share_entity()
        };
        if predecessors(old, &now.record).any(is_rival) {
            comparison.merged.push((Unmatched::component(index, record), &now.record.name.id));
        }
        let start = if now.runtime { Start::Recipe } else { Start::Nothing };
        comparison.holders = [Holder::Component(index), Holder::Component(successor)];
        comparison.record(&now.record.name.id, record, &now.record, start);
    }
    for (index, component) in new.components().iter().enumerate().filter(|&(at, _)| is_new[at]) {
        comparison.added.push(Unmatched::component(index, &component.record));
    }
}

/// Each way in which a game keeps each of its types outside its entities.
fn states(model: &Model) -> impl Iterator<Item = (State, &str, &Shape)> {
    model.schema().types.iter().flat_map(move |named| {
        let id = &*named.record.name.id;
        named.state.iter().filter_map(move |&state| Some((state, id, model.named(id)?)))
    })
}

/// The id of the type that takes the place of one that was kept as `state`, and how it is kept now. A world and the
/// game instance each have one value of a type, so a value can pass from one to the other.
pub(super) fn state_successor<'m>(
    [old, new]: [&'m Model; 2],
    state: State,
    id: &str,
) -> Option<(State, &'m str)> {
    let named = new.type_successor(id)?;
    let other = match state {
        State::Resource => State::Instance,
        State::Instance => State::Resource,
        _ => state,
    };
    let was_other = || old.named_type(id).is_some_and(|old| old.state.contains(&other));
    let has_moved = || {
        named.state.contains(&other) && !was_other() && !new.schema().has_retired(state.id(), id)
    };
    let now =
        named.state.contains(&state).then_some(state).or_else(|| has_moved().then_some(other));
    Some((now?, &named.record.name.id))
}

fn start_of(state: State) -> Start {
    if state.is_queued() { Start::Nothing } else { Start::Initial }
}

fn compare_states<'a>(comparison: &mut Comparison<'a>) {
    let old = comparison.old;
    let new = comparison.new;
    let unmatched = |model: &'a Model, (state, id, shape): (State, &'a str, &Shape)| {
        let record = model.record_of(shape);
        Unmatched { holder: Holder::State(state), parent: None, record, id }
    };
    let mut successors = BTreeSet::new();
    for saved @ (state, id, shape) in states(old) {
        let successor = state_successor([old, new], state, id);
        match successor.and_then(|(now, id)| Some((now, id, new.named(id)?))) {
            Some((now, id, new_shape)) => {
                if !now.is_queued() && successors.contains(&(now, id)) {
                    comparison.merged.push((unmatched(old, saved), id));
                }
                successors.insert((now, id));
                comparison.holders = [Holder::State(state), Holder::State(now)];
                comparison.shape(id, shape, new_shape, start_of(now));
            }
            None if new.schema().has_retired(state.id(), id) => {}
            None => comparison.removed.push(unmatched(old, saved)),
        }
    }
    // An older `schema.json` has no `state` lists, but still declares the types.
    let lacks_states = states(old).next().is_none();
    for (state, id, shape) in
        states(new).filter(|&(state, id, _)| !successors.contains(&(state, id)))
    {
        let unmarked = old.named_type(id).filter(|_| lacks_states);
        if let Some(old_shape) = unmarked.and_then(|_| old.named(id)) {
            comparison.holders = [Holder::State(state); 2];
            comparison.shape(id, old_shape, shape, start_of(state));
        }
    }
    // A save of format version 1 knows a type for a timer only if one was running.
    let is_new = |&(state, id, _): &(State, &str, &Shape)| {
        !successors.contains(&(state, id)) && (state != State::Timer || old.named(id).is_none())
    };
    comparison.added.extend(states(new).filter(is_new).map(|it| unmatched(new, it)));
}
