//! What an update means for saves.
//!
//! `diff` and a load both ask this of the two schemas, so that whatever would refuse a save is known before it ships. `values` compares
//! each saved type with its successor, and `doubts` decides whether something new may be something old, renamed.
//! `content` adds what only `diff` can know, since it has the old content at hand.

mod content;
mod doubts;
mod values;

use std::collections::BTreeMap;

use values::{Comparison, Start};

use crate::catalog::convert::Likeness;
use crate::model::{Field, Form, Model, RecordShape, Shape};
use crate::schema::State;

/// The verdict on one change of schema.
#[doc(hidden)]
#[derive(Default)]
pub struct Update {
    /// Each change for which some save would be refused.
    pub hazards: Vec<String>,
    /// Why an old field may have been renamed, by its address. The same for a component and for a type of state.
    fields: BTreeMap<usize, String>,
    components: BTreeMap<usize, String>,
    states: BTreeMap<(State, String), String>,
}

/// What a value is a part of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Holder {
    Component(usize),
    State(State),
}

/// A field, a component or a type of state that only one of the schemas has.
struct Orphan<'a> {
    holder: Holder,
    /// The record that has it, if it is a field.
    parent: Option<(String, &'a Field)>,
    /// Its own fields, unless it is a field.
    record: Option<&'a RecordShape>,
    id: &'a str,
}

impl Orphan<'_> {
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

        let Comparison { hazards, gone, came, .. } = comparison;
        let mut update = Self { hazards, ..Self::default() };
        let mut likeness = Likeness::new(old, new);
        for orphan in &gone {
            let Some(doubt) = came.iter().find_map(|new| likeness.doubt(orphan, new)) else {
                continue;
            };
            update.hazards.push(format!("{} is gone, {doubt}", orphan.name()));
            let doubt = format!("it is gone, {doubt}");
            match (&orphan.parent, orphan.holder) {
                (Some((_, field)), _) => update.fields.insert(address(field), doubt),
                (None, Holder::Component(component)) => update.components.insert(component, doubt),
                (None, Holder::State(state)) => {
                    update.states.insert((state, orphan.id.into()), doubt)
                }
            };
        }
        let mut seen = std::collections::BTreeSet::new();
        update.hazards.retain(|hazard| seen.insert(hazard.clone()));
        update
    }

    pub(super) fn doubt_about(&self, field: &Field) -> Option<&str> {
        self.fields.get(&address(field)).map(String::as_str)
    }

    pub(super) fn doubt_about_component(&self, component: usize) -> Option<&str> {
        self.components.get(&component).map(String::as_str)
    }

    pub(super) fn doubt_about_state(&self, state: State, id: &str) -> Option<&str> {
        self.states.get(&(state, id.into())).map(String::as_str)
    }
}

fn address(field: &Field) -> usize {
    std::ptr::from_ref(field).addr()
}

fn compare_kinds(comparison: &mut Comparison<'_>) {
    let (old, new) = (comparison.old, comparison.new);
    for kind in old.kinds().iter().filter(|_| !new.kinds().is_empty()) {
        let Some(successor) = new.kind_successor(&kind.id) else {
            if !new.schema().has_retired("kind", &kind.id) {
                let hazard = format!("the kind `{}` is gone; {KIND_ADVICE}", kind.id);
                comparison.hazards.push(hazard);
            }
            continue;
        };
        let had = |component: usize| {
            let name = &new.components()[component].record.name;
            kind.components.iter().any(|&at| name.answers_to(&old.components()[at].record.name.id))
        };
        for &gained in new.kinds()[successor].components.iter().filter(|&&it| !had(it)) {
            let component = &new.components()[gained];
            if !component.runtime {
                comparison.needs_defaults(&component.record.name.id, &component.record.fields);
            }
        }
    }
    if old.kinds().is_empty() && !new.kinds().is_empty() {
        comparison.hazards.push("the schema now has kinds, and saved entities have none".into());
    }
}

pub(super) const KIND_ADVICE: &str =
    "give it as another kind's `was` to replace its entities, or as `retired` to drop them";

fn compare_components(comparison: &mut Comparison<'_>) {
    let (old, new) = (comparison.old, comparison.new);
    let mut is_new = vec![true; new.components().len()];
    for (index, component) in old.components().iter().enumerate() {
        let (record, id) = (&component.record, &*component.record.name.id);
        let Some(successor) = new.component_successor(id) else {
            // A marker that every entity of a kind has holds nothing.
            if !new.schema().has_retired("component", id) && (component.sparse || record.size > 0) {
                let holder = Holder::Component(index);
                comparison.gone.push(Orphan { holder, parent: None, record: Some(record), id });
            }
            continue;
        };
        is_new[successor] = false;
        let now = &new.components()[successor];
        let start = if now.runtime { Start::Recipe } else { Start::Nothing };
        comparison.holders = [Holder::Component(index), Holder::Component(successor)];
        comparison.record(&now.record.name.id, record, &now.record, start);
    }
    for (index, component) in new.components().iter().enumerate().filter(|&(at, _)| is_new[at]) {
        let (holder, record) = (Holder::Component(index), &component.record);
        comparison.came.push(Orphan {
            holder,
            parent: None,
            record: Some(record),
            id: &record.name.id,
        });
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
    let named = new.schema().types.iter().find(|named| named.record.name.answers_to(id))?;
    let other = match state {
        State::Resource => State::Instance,
        State::Instance => State::Resource,
        _ => state,
    };
    let was_other = || old.schema().named_type(id).is_some_and(|old| old.state.contains(&other));
    let has_moved = || {
        named.state.contains(&other) && !was_other() && !new.schema().has_retired(state.id(), id)
    };
    let now =
        named.state.contains(&state).then_some(state).or_else(|| has_moved().then_some(other));
    Some((now?, &named.record.name.id))
}

fn compare_states<'a>(comparison: &mut Comparison<'a>) {
    let (old, new) = (comparison.old, comparison.new);
    let orphan = |model: &'a Model, (state, id, shape): (State, &'a str, &Shape)| {
        let record =
            if let Form::Record(at) = shape.form { Some(&model.records()[at]) } else { None };
        Orphan { holder: Holder::State(state), parent: None, record, id }
    };
    let mut successors = Vec::new();
    for saved @ (state, id, shape) in states(old) {
        let successor = state_successor([old, new], state, id);
        match successor.and_then(|(now, id)| Some((now, id, new.named(id)?))) {
            Some((now, id, new_shape)) => {
                successors.push((now, id));
                let start = if now == State::Timer { Start::Nothing } else { Start::Initial };
                comparison.holders = [Holder::State(state), Holder::State(now)];
                comparison.shape(id, shape, new_shape, start);
            }
            None if new.schema().has_retired(state.id(), id) => {}
            None => comparison.gone.push(orphan(old, saved)),
        }
    }
    // A save of format version 1 knows a type for a timer only if one was running.
    let is_new = |&(state, id, _): &(State, &str, &Shape)| {
        !successors.contains(&(state, id)) && (state != State::Timer || old.named(id).is_none())
    };
    comparison.came.extend(states(new).filter(is_new).map(|it| orphan(new, it)));
}
