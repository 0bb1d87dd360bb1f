//! The reactions that the next tick is to see, in a save.

use super::export::Exporter;
use super::format::{SavedField, SavedItems, SavedReaction, SavedValue};
use super::handles::{Matching, ObjectState};
use super::{SaveError, SaveLoader, Saved, Saver};
use crate::convert::{Basis, Converter};
use crate::model::{Model, RecordShape, RecordView, RecordWriter};
use crate::schema::plain::Entity;
use crate::schema::value::Value;
use crate::storage::{Outcome, ReactionLog, Store, Subject};

const SECTION: &str = "reactions";
const BROKEN: SaveError = SaveError::Damaged("its reactions are broken");

/// A log's field in the section, as in `component/health` or `kind/settler`.
fn field_name(model: &Model, subject: Subject) -> String {
    match subject {
        Subject::Component(at) => format!("component/{}", model.components()[at].record.name.id),
        Subject::Kind(at) => format!("kind/{}", model.kind_id(at)),
    }
}

/// What a saved field is about, in today's model.
fn subject_of(model: &Model, name: &str) -> Option<Subject> {
    match name.split_once('/')? {
        ("component", id) => model.component_successor(id).map(Subject::Component),
        ("kind", id) => model.kind_successor(id).map(Subject::Kind),
        _ => None,
    }
}

impl Saver<'_> {
    pub(super) fn add_reactions(&mut self) {
        let model = self.catalog.model();
        let mut fields = Vec::new();
        for log in self.store.logs().iter().filter(|log| !log.is_empty()) {
            let mut saved = Vec::new();
            for (entity, outcome, mut bytes) in log.all() {
                let entity = self.entity(entity);
                let records =
                    log.components(outcome).iter().map(|&it| &model.components()[it].record);
                let values = records.filter_map(|record| {
                    let bytes =
                        self.named_records(record, bytes.split_off(..record.size)?.to_vec());
                    Some(SavedValue { id: record.name.id.clone(), bytes })
                });
                saved.push(SavedReaction {
                    entity,
                    outcome: outcome as u8,
                    values: values.collect(),
                });
            }
            fields.push((field_name(model, log.subject), SavedItems::Reactions(saved)));
        }
        if !fields.is_empty() {
            self.add_section(SECTION, fields);
        }
    }
}

fn record_of<'m>(model: &'m Model, value: &SavedValue) -> Option<&'m RecordShape> {
    let record = &model.components()[model.component(&value.id)?].record;
    (record.size == value.bytes.len()).then_some(record)
}

impl SavedReaction {
    pub(super) fn fits(&self, model: &Model) -> bool {
        usize::from(self.outcome) < Outcome::ALL.len()
            && self.values.iter().all(|it| record_of(model, it).is_some())
    }
}

impl Exporter<'_> {
    pub(super) fn reaction(
        &self,
        SavedReaction { entity, outcome, values }: &SavedReaction,
    ) -> Value {
        let value = |it: &SavedValue| {
            record_of(&self.save.model, it).map(|record| self.record(record, &it.bytes))
        };
        let had = Value::list(values.iter().map(|it| Value::object([(&it.id, value(it).into())])));
        let outcome = ["added", "removed", "changed"][usize::from(*outcome)];
        Value::object(
            [(outcome, self.entity(*entity))]
                .into_iter()
                .chain((!values.is_empty()).then_some(("had", had))),
        )
    }
}

impl Saved {
    /// The most reactions that any one log can be given by loading it.
    pub fn most_reactions(&self) -> usize {
        let len = |field: &SavedField| match &field.items {
            SavedItems::Reactions(reactions) => reactions.len(),
            _ => 0,
        };
        self.fields_of(SECTION).map(len).sum()
    }
}

impl<'a> SaveLoader<'a> {
    /// Fills the logs of a store that has its entities. Those that a level has gained since the save count as new.
    pub(super) fn load_reactions(
        &mut self,
        matching: &Matching,
        objects: &[Vec<Entity>],
        store: &mut Store,
    ) -> Result<(), SaveError> {
        let model = self.catalog.model();
        for field in self.section(SECTION)?.into_iter().flat_map(|section| &section.fields) {
            let SavedItems::Reactions(saved) = &field.items else { return Err(BROKEN) };
            let subject = subject_of(model, &field.name);
            let Some(log) = store.logs().iter().position(|log| Some(log.subject) == subject) else {
                continue;
            };
            for reaction in saved {
                let entity = self.entity(reaction.entity);
                let outcome = Outcome::ALL[usize::from(reaction.outcome)];
                if (outcome == Outcome::Removed) == concerns(&store.logs()[log], entity, store) {
                    continue;
                }
                let Some(values) =
                    self.earlier_values(reaction, outcome, &store.logs()[log], store)?
                else {
                    continue;
                };
                push(store, log, entity, outcome, values);
            }
        }
        let states = matching.objects.iter().flatten().zip(objects.iter().flatten());
        let new = Vec::from_iter(
            states.filter(|((state, _), _)| *state == ObjectState::New).map(|(_, &entity)| entity),
        );
        for log in 0..store.logs().len() {
            for &entity in &new {
                if concerns(&store.logs()[log], entity, store) {
                    push(store, log, entity, Outcome::Added, Vec::new());
                }
            }
            store.log_mut(log).finish();
        }
        Ok(())
    }

    /// An entry's values as today's components, end to end. `None` if they go with a definition that is gone.
    fn earlier_values(
        &mut self,
        reaction: &'a SavedReaction,
        outcome: Outcome,
        log: &ReactionLog,
        store: &Store,
    ) -> Result<Option<Vec<u8>>, SaveError> {
        let model = self.catalog.model();
        let mut values = Vec::new();
        let components = log.components(outcome);
        for (at, &component) in components.iter().enumerate() {
            let new = &model.components()[component];
            let mut saved = reaction
                .values
                .iter()
                .filter(|it| model.component_successor(&it.id) == Some(component));
            let saved = saved.nth(usize::from(components[..at].contains(&component)));
            let old = saved.and_then(|it| {
                Some(RecordView::new(&self.save.model, record_of(&self.save.model, it)?, &it.bytes))
            });
            // A field that is new has not changed, so it starts as the entity has it now.
            let now = store
                .bytes(self.entity(reaction.entity), component)
                .filter(|_| outcome == Outcome::Changed);
            let start = values.len();
            values.extend_from_slice(now.unwrap_or_default());
            values.resize(start + new.record.size, 0);
            let to = RecordWriter::new(model, &new.record, &mut values[start..]);
            self.allows_zeros = new.runtime;
            let basis = now.map_or(Basis::Nothing, |_| Basis::Level);
            match self.record(old.unwrap_or(self.no_fields()), to, basis, &[]) {
                Ok(()) => {}
                Err(error) if error.is_droppable => return Ok(None),
                Err(error) => return Err(error.of(&new.record.name.id, "a reaction")),
            }
        }
        Ok(Some(values))
    }
}

/// Adds an entry with its earlier values. The rest of a component's entry is the value that the entity has now.
fn push(store: &mut Store, log: usize, entity: Entity, outcome: Outcome, mut values: Vec<u8>) {
    if let Subject::Component(component) = store.logs()[log].subject
        && let Some(now) = store.bytes(entity, component)
    {
        values.extend(now.repeat(if outcome == Outcome::Added { 2 } else { 1 }));
    }
    let bytes = store.log_mut(log).push(entity, outcome);
    bytes.into_iter().for_each(|bytes| bytes[..values.len()].copy_from_slice(&values));
}

/// Whether an entity is alive, and has what a log is about.
fn concerns(log: &ReactionLog, entity: Entity, store: &Store) -> bool {
    match log.subject {
        Subject::Component(component) => store.bytes(entity, component).is_some(),
        Subject::Kind(kind) => store.locate(entity).is_some_and(|(table, _)| table == kind),
    }
}
