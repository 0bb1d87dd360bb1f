//! Turns the numbers in a save's values back into links, keys and spans.

use super::format::{SavedKey, numbered};
use super::migration::Change;
use super::names::{Found, FoundLevel};
use super::{SaveError, SaveLoader};
use crate::convert::{Basis, ConvertError, Converter, Encoder, FieldOutcome, INVALID};
use crate::model::{Field, Model, Reference, SpanType, Target, View, Writer};
use crate::schema::IfGone;
use crate::schema::plain::Span;
use crate::schema::value::Value;

impl ConvertError {
    /// The refusal of a save, for a value of this record. `owner` is its entity, or empty if it has none.
    pub(super) fn of(self, record: &str, owner: &str) -> SaveError {
        let owner = if owner.is_empty() { String::new() } else { format!(" of {owner}") };
        SaveError::incompatible(format_args!("`{record}{}`{owner}", self.path), self.cause)
    }
}

impl<'a> Encoder<'a> for SaveLoader<'a> {
    fn model(&self) -> &'a Model {
        self.catalog.model()
    }

    fn write_key(&self, key: &str, to: Writer<'_, '_>) -> Option<()> {
        self.catalog.write_key(key, to)
    }

    fn store_default(&mut self, value: &Value, ty: SpanType) -> Result<Span, ConvertError> {
        self.keep_default(value, ty)
    }

    fn try_leave_zeros(&mut self) -> bool {
        self.has_left_zeros |= self.allows_zeros;
        self.allows_zeros
    }

    fn is_left_to_recipe(&self, field: &Field) -> bool {
        let mut dense = self.model().components().iter().filter(|it| it.runtime && !it.sparse);
        dense.any(|it| it.record.fields.as_ptr_range().contains(&std::ptr::from_ref(field)))
    }
}

impl<'a> Converter<'a> for SaveLoader<'a> {
    const IS_SAVE: bool = true;

    fn reference(
        &mut self,
        from: Reference,
        target: Target,
        mut to: Writer<'a, '_>,
    ) -> Result<(), ConvertError> {
        let number = from.number();
        if number == 0 {
            let may_be_zero = target.can_be_empty() || self.allows_zeros;
            return if may_be_zero { Ok(()) } else { Err(INVALID.into()) };
        }
        match target {
            Target::Entity if self.spans.is_in_copy() => {
                to.set_entity(self.shared_link(number, from.ordinal()))
            }
            Target::Entity => to.set_entity(self.entity(number)),
            Target::Level => to.set_number(self.found_level(number)?.id.0),
            Target::FarEntity => {
                let level = self.found_level(number)?;
                let object = from.ordinal();
                // A far link that a runtime component has left zero may lead past the level's entities.
                let ordinal = level.ordinals.get(object as usize).copied().unwrap_or(Some(object));
                let ordinal = ordinal.ok_or_else(|| {
                    format!("the content no longer has `{}`", self.save.object_name(number, object))
                })?;
                to.set_far_link(level.id.0, ordinal)
            }
            Target::Asset => {
                let key = numbered(&self.save.blob.assets, number).ok_or(INVALID)?;
                let found = self.lookup.assets[number as usize - 1];
                let gone = || format!("the content no longer has the asset `{key}`");
                to.set_number(found.ok_or_else(gone)?.0)
            }
            Target::Definition { table } => {
                let found = self.key(number)?;
                if found.table != table {
                    return Err("it now names another table".into());
                }
                to.set_number(found.row as u32)
            }
            Target::Span(new) => {
                to.set_span(self.span(number, from.target.span().ok_or(INVALID)?, new)?)
            }
        }
        Ok(())
    }

    fn converts_to(&mut self, from: View<'a, '_>, wanted: View<'a, '_>) -> bool {
        // A value that is only compared leaves no notes.
        let was_quiet = std::mem::replace(&mut self.is_quiet, true);
        let mut converted = wanted.bytes().to_vec();
        let to = Writer::new(self.model(), wanted.shape, &mut converted);
        let is_same = self.convert(from, to, Basis::Level).is_ok() && converted == wanted.bytes();
        self.is_quiet = was_quiet;
        is_same
    }

    fn may_drop(&self, field: &Field) -> Result<(), ConvertError> {
        self.update().doubt_about(field).map_or(Ok(()), |doubt| Err(doubt.into()))
    }

    fn drops_definitions(&self) -> bool {
        self.drops_definitions
    }

    fn note_field(&mut self, outcome: FieldOutcome, record: &'a str, field: &'a str) {
        self.note(match outcome {
            FieldOutcome::Added => Change::AddedField(record, field),
            FieldOutcome::Removed => Change::RemovedField(record, field),
            FieldOutcome::Followed => Change::Followed(record, field),
        });
    }
}

impl SaveLoader<'_> {
    fn found_level(&self, number: u32) -> Result<&FoundLevel, ConvertError> {
        let found = numbered(&self.lookup.levels, number).ok_or(INVALID)?.as_ref();
        let id = self.save.level_id(number);
        Ok(found.ok_or_else(|| format!("the content no longer has the level `{id}`"))?)
    }

    /// The row that a key leads to now, which the game's `if_gone` decides if the content lacks it.
    fn key(&mut self, number: u32) -> Result<Found, ConvertError> {
        let saved = numbered(&self.save.blob.keys, number).ok_or(INVALID)?;
        if let Some(found) = self.lookup.keys[number as usize - 1] {
            self.note_key(number);
            return Ok(found);
        }
        if let Some(found) = self.replacement(saved) {
            self.note(Change::ReplacedKey(number));
            return Ok(found);
        }
        let is_droppable = self.if_gone(saved).is_some_and(|(_, if_gone)| *if_gone == IfGone::Drop);
        if is_droppable {
            self.note(Change::DroppedKey(number));
        }
        let cause = format!(
            "the content no longer has the {} `{}`; if it has another key now, list that under `renames`, or else give its table an `if_gone`",
            saved.table, saved.key
        );
        Err(ConvertError { is_droppable, ..cause.into() })
    }

    pub(super) fn note_key(&mut self, number: u32) {
        if let Some(Some(Found { is_renamed: true, .. })) = numbered(&self.lookup.keys, number) {
            self.note(Change::RenamedKey(number));
        }
    }

    /// A key's table as it is now, and what that says of keys that are gone.
    pub(super) fn if_gone(&self, saved: &SavedKey) -> Option<(usize, &IfGone)> {
        let model = self.catalog.model();
        let table = model.table_successor(&saved.table)?;
        Some((table, &model.schema().definitions[table].if_gone))
    }

    /// What stands in for a key if it is gone.
    pub(super) fn replacement(&self, saved: &SavedKey) -> Option<Found> {
        let (table, IfGone::Replace(key)) = self.if_gone(saved)? else { return None };
        let row = self.catalog.raw_table(table).find_printed(&key.to_key())?;
        Some(Found { table, row, is_renamed: false })
    }
}
