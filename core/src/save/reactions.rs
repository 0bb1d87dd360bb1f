//! The reactions that the next tick is to see, in a save.
//!
//! What an update has changed is told with them, so that a total which a game keeps by reactions stays right.

use std::collections::BTreeSet;

use super::export::Exporter;
use super::format::{SavedColumn, SavedField, SavedItems, SavedReaction, SavedTable, SavedValue};
use super::{SaveError, SaveLoader, Saved, Saver};
use crate::convert::{Basis, ConvertError, Converter, predecessor};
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
        for log in self.store.logs() {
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
    /// The most reactions that loading it can give any one log, besides those of living entities.
    pub fn most_reactions(&self) -> usize {
        let len = |field: &SavedField| match &field.items {
            SavedItems::Reactions(reactions) => reactions.len() + self.living(),
            _ => 0,
        };
        self.fields_of(SECTION).map(len).max().unwrap_or(0)
    }
}

/// The components that an entity had when the last tick began, by their saved ids. One that it has lost since comes again,
/// with its last value.
type Earlier<'a> = Vec<(&'a str, &'a [u8])>;

impl<'a> SaveLoader<'a> {
    /// Fills the logs of a store that has its entities.
    pub(super) fn load_reactions(&mut self, store: &mut Store) -> Result<(), SaveError> {
        let fields = self.section(SECTION)?.map_or(&[][..], |section| &section.fields);
        for log in 0..store.logs().len() {
            let subject = store.logs()[log].subject;
            let is_own =
                |it: &&SavedField| subject_of(self.catalog.model(), &it.name) == Some(subject);
            let mut told = BTreeSet::new();
            let mut was_tracked = false;
            for field in fields.iter().filter(is_own) {
                let SavedItems::Reactions(saved) = &field.items else { return Err(BROKEN) };
                was_tracked = true;
                for SavedReaction { entity, outcome, values } in saved {
                    let values = values.iter().map(|it| (&*it.id, &*it.bytes)).collect();
                    let earlier = Some(values).filter(|_| *outcome != Outcome::Added as u8);
                    if told.insert(*entity) {
                        self.tell(store, log, self.entity(*entity), earlier)?;
                    }
                }
            }
            let mut known = Vec::from_iter(told.iter().map(|&it| self.entity(it)));
            if was_tracked {
                self.each_member(subject, |loader, number, table, row| {
                    let entity = loader.entity(number);
                    let stays = concerns(&store.logs()[log], entity, store);
                    if told.contains(&number) {
                        return;
                    }
                    known.push(entity);
                    if !stays || loader.has_other_content() {
                        // Nothing that was played is at stake, so a value that no longer fits is passed over.
                        loader.is_quiet = true;
                        _ = loader.tell(store, log, entity, Some(loader.saved_row(table, row)));
                        loader.is_quiet = false;
                    }
                });
            }
            known.sort_unstable();
            for entity in store.all_entities() {
                if concerns(&store.logs()[log], entity, store)
                    && known.binary_search(&entity).is_err()
                {
                    push(store, log, entity, Outcome::Added, Vec::new());
                }
            }
            store.log_mut(log).finish();
        }
        Ok(())
    }

    /// Visits the number, table and row of each saved entity that had what a log is about.
    fn each_member(
        &mut self,
        subject: Subject,
        mut visit: impl FnMut(&mut Self, u32, &'a SavedTable, usize),
    ) {
        let model = self.catalog.model();
        let mut first = 1;
        for table in &self.save.blob.tables {
            let is_own =
                |id| model.component_successor(id).map(Subject::Component) == Some(subject);
            let column = table.columns.iter().find(|it| is_own(&it.component));
            let is_kind = model.kind_successor(&table.kind).map(Subject::Kind) == Some(subject);
            for row in 0..table.rows as usize {
                if is_kind || column.is_some_and(|it| it.find(row).is_some()) {
                    visit(self, first + row as u32, table, row);
                }
            }
            first += table.rows;
        }
    }

    fn saved_row(&self, table: &'a SavedTable, row: usize) -> Earlier<'a> {
        let model = &*self.save.model;
        let value = |column: &'a SavedColumn| {
            let size = model.components()[model.component(&column.component)?].record.size;
            Some((&*column.component, &column.values[column.find(row)? * size..][..size]))
        };
        table.columns.iter().filter_map(value).collect()
    }

    /// Logs how an entity now differs from what it was. `earlier` is `None` if it lacked what the log is about.
    fn tell(
        &mut self,
        store: &mut Store,
        log: usize,
        entity: Entity,
        earlier: Option<Earlier<'a>>,
    ) -> Result<(), SaveError> {
        let subject = store.logs()[log].subject;
        let outcome = match (&earlier, concerns(&store.logs()[log], entity, store), subject) {
            (None, false, _) | (Some(_), true, Subject::Kind(_)) => return Ok(()),
            (None, true, _) => Outcome::Added,
            (Some(_), false, _) => Outcome::Removed,
            (Some(_), true, Subject::Component(_)) => Outcome::Changed,
        };
        let components = store.logs()[log].components(outcome);
        let mut values = Vec::new();
        for (at, &component) in components.iter().enumerate() {
            let model = self.catalog.model();
            let saved = earlier.iter().flatten();
            let mut saved = saved.filter(|it| model.component_successor(it.0) == Some(component));
            let is_last = components[..at].contains(&component);
            let saved = if is_last { saved.next_back() } else { saved.next() };
            let now = store.bytes(entity, component).filter(|_| outcome == Outcome::Changed);
            match self.earlier_value(saved.copied(), component, now) {
                Ok(value) if Some(&*value) == now && self.has_other_content() => return Ok(()),
                Ok(value) => values.extend(value),
                Err(error) if error.is_droppable => return Ok(()),
                Err(error) => {
                    return Err(
                        error.of(&model.components()[component].record.name.id, "a reaction")
                    );
                }
            }
        }
        push(store, log, entity, outcome, values);
        Ok(())
    }

    /// A saved value as one of today's component. A field that is new, or cannot be converted, is as the entity has it `now`.
    fn earlier_value(
        &mut self,
        saved: Option<(&str, &[u8])>,
        component: usize,
        now: Option<&[u8]>,
    ) -> Result<Vec<u8>, ConvertError> {
        let (old, model) = (&*self.save.model, self.catalog.model());
        let new = &model.components()[component];
        let from = saved.and_then(|(id, bytes)| {
            Some(RecordView::new(old, &old.components()[old.component(id)?].record, bytes))
        });
        let from = from.unwrap_or(self.no_fields());
        self.allows_zeros = new.runtime;
        let Some(now) = now else {
            let mut value = vec![0; new.record.size];
            self.record(
                from,
                RecordWriter::new(model, &new.record, &mut value),
                Basis::Nothing,
                &[],
            )?;
            return Ok(value);
        };
        let mut value = now.to_vec();
        for (index, field) in new.record.fields.iter().enumerate() {
            let Some(at) = predecessor(from.record, field, index) else { continue };
            let mut to = RecordWriter::new(model, &new.record, &mut value);
            if self
                .convert(from.field(&from.record.fields[at]), to.field(field), Basis::Level)
                .is_err()
            {
                value[field.range()].copy_from_slice(&now[field.range()]);
            }
        }
        Ok(value)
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
