//! Spawned entities that follow their definitions.
//!
//! A save marks each field of one that is as its definition would make it: those that a `follows` component inherits,
//! and the runtime ones that the recipe then gives. Loading on other content takes those fields from there.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::format::{SavedColumn, mask_words, numbered};
use super::{SaveLoader, Saver};
use crate::catalog::StartingValue;
use crate::convert::{Basis, predecessor};
use crate::memory::bits::has_bit;
use crate::model::{ComponentModel, Inheritance, RecordShape, RecordView};
use crate::schema::plain::Entity;

/// Whether a field of a runtime component has a value to start from. If not, only the spawn or the recipe gives it one.
fn can_restart(start: &StartingValue, field: usize) -> bool {
    start.flaw.is_none() && start.blanks.iter().all(|blank| blank.field != field)
}

fn is_recipes(component: &ComponentModel) -> bool {
    component.runtime && !component.sparse
}

impl Saver<'_> {
    /// Marks the untouched fields of a spawned entity. `components` has the component of each of its table's columns,
    /// the dense ones first.
    pub(super) fn mark_follower(
        &self,
        entity: Entity,
        components: &[usize],
        columns: &mut [SavedColumn],
    ) {
        let model = self.catalog.model();
        let Some((kind, row)) = self.store.locate(entity) else { return };
        let values = components
            .iter()
            .zip(0..)
            .filter_map(|(&it, column)| Some((column, it, self.store.bytes(entity, it)?)));
        let mut now = Vec::new();
        let mut start = Vec::new();
        // Each field that may follow: its column, its index, and its bytes among those of all the components.
        let mut fields = Vec::new();
        for (column, number, value) in values {
            let component = &model.components()[number];
            let first = now.len();
            now.extend_from_slice(value);
            start.extend_from_slice(value);
            let definition = self.definition_of(component, value);
            let starting = self.store.starting_value(number);
            for (index, field) in component.record.fields.iter().enumerate() {
                let bytes = first + field.offset..first + field.range().end;
                match definition {
                    Some((inherits, _)) if inherits.covers(index) => {}
                    _ if is_recipes(component) => {
                        if can_restart(starting, index) {
                            starting.fill_part(field.range(), &mut start[bytes.clone()]);
                        }
                    }
                    _ => continue,
                }
                fields.push((column, index, bytes, definition.is_some()));
            }
            if let Some((inherits, definition)) = definition {
                inherits.copy(&component.record, definition, &mut start[first..], |_| true);
            }
        }
        let complete = |start: &[u8]| {
            let mut values = start.to_vec();
            #[allow(unsafe_code)]
            // SAFETY: the kind's components come first, and each of their fields holds a value of its type.
            let recipe = || unsafe { self.store.run_recipe_on(kind, &mut values, self.catalog) };
            // A recipe has never seen what play has made of the other fields, and that must not cost the save.
            matches!(catch_unwind(AssertUnwindSafe(recipe)), Ok(Ok(()))).then_some(values)
        };
        if !fields.iter().any(|field| field.3) {
            return;
        }
        // A load gives the recipe the fields that play has changed, so what it would make of those must stay, too.
        loop {
            let Some(made) = complete(&start) else { return };
            let played = fields.extract_if(.., |(_, _, at, _)| made[at.clone()] != now[at.clone()]);
            let kept = played.map(|(_, _, at, _)| start[at.clone()].copy_from_slice(&now[at]));
            if kept.count() == 0 {
                break;
            }
        }
        for (column, index, ..) in fields {
            let count = model.components()[components[column]].record.fields.len();
            let column = &mut columns[column];
            column
                .find(row)
                .into_iter()
                .for_each(|value| column.set_untouched(value, count, |it| it == index));
        }
    }

    /// The bytes of the definition that a value of a `follows` component names.
    fn definition_of<'c>(
        &self,
        component: &'c ComponentModel,
        value: &[u8],
    ) -> Option<(&'c Inheritance, &[u8])> {
        let inherits = component.inherits.as_ref().filter(|_| component.follows)?;
        let row =
            inherits.definition(RecordView::new(self.catalog.model(), &component.record, value))?;
        Some((inherits, self.catalog.raw_table(inherits.table).row(row)?))
    }
}

/// The definition that a saved component inherits from, as content has it now.
pub(super) struct Inherited<'a> {
    inherits: &'a Inheritance,
    bytes: &'a [u8],
    /// Whether the one that it named is gone, and this takes its place.
    is_replacement: bool,
}

impl<'a> SaveLoader<'a> {
    pub(super) fn inherited(
        &self,
        from: RecordView<'_, '_>,
        new: &'a ComponentModel,
    ) -> Option<Inherited<'a>> {
        let inherits = new.inherits.as_ref()?;
        let source =
            predecessor(from.record, &new.record.fields[inherits.source], inherits.source)?;
        let number = from.field(&from.record.fields[source]).required()?.reference()?.number();
        let found = *numbered(&self.lookup.keys, number)?;
        let is_replacement = found.is_none();
        let found = found.or_else(|| self.replacement(numbered(&self.save.blob.keys, number)?));
        let row = found.filter(|found| found.table == inherits.table)?.row;
        Some(Inherited {
            inherits,
            bytes: self.catalog.raw_table(inherits.table).row(row)?,
            is_replacement,
        })
    }
}

impl Inherited<'_> {
    /// Gives `to` the fields that the definition covers, and returns that basis.
    pub fn start(&self, record: &RecordShape, to: &mut [u8]) -> Basis {
        let mut covered = 0;
        self.inherits.copy(record, self.bytes, to, |field| {
            covered |= 1 << field;
            true
        });
        Basis::Definition(covered)
    }
}

/// The fields of a spawned entity's component that do not come from the save, with a bit for each old field.
pub(super) struct Followed<'a, 'b> {
    pub from: RecordView<'a, 'b>,
    /// The old fields that are marked, if the entity follows its definitions.
    pub untouched: &'b [u64],
    pub inherited: Option<&'b Inherited<'a>>,
}

impl Followed<'_, '_> {
    /// Returns those bits. Unless the recipe has run, it also gives those fields of `to` their starting values.
    pub fn take(
        self,
        (new, start): (&ComponentModel, &StartingValue),
        is_completed: bool,
        to: &mut [u8],
    ) -> Vec<u64> {
        let old = self.from.record;
        if self.untouched.is_empty() && self.inherited.is_none_or(|it| !it.is_replacement) {
            return Vec::new();
        }
        let mut mask = vec![0; mask_words(old.fields.len())];
        for (index, field) in new.record.fields.iter().enumerate() {
            let Some(at) = predecessor(old, field, index) else { continue };
            let is_untouched = has_bit(self.untouched, at);
            let is_taken = match self.inherited.filter(|it| it.inherits.covers(index)) {
                // The references that it inherited may have gone with a definition that has been replaced.
                Some(it)
                    if it.is_replacement && field.shape.required().target().is_some()
                        || is_untouched && new.follows =>
                {
                    if !is_completed {
                        it.inherits.copy(&new.record, it.bytes, to, |chosen| chosen == index);
                    }
                    true
                }
                None if is_untouched
                    && is_recipes(new)
                    && !is_completed
                    && can_restart(start, index) =>
                {
                    start.fill_part(field.range(), &mut to[field.range()]);
                    true
                }
                _ => is_untouched && is_recipes(new) && is_completed,
            };
            mask[at / 64] |= u64::from(is_taken) << (at % 64);
        }
        mask
    }
}
