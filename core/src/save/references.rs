//! Turns the numbers in a save's values back into links, keys and spans.

use super::format::{SavedKey, numbered};
use super::migration::Change;
use super::names::Found;
use super::{SaveError, SaveLoader};
use crate::catalog::Catalog;
use crate::convert::{Basis, Convert, Fate, Flaw, INVALID};
use crate::model::{Field, Form, Model, Shape, unsigned};
use crate::schema::IfGone;
use crate::schema::plain::bytes_of;
use crate::schema::value::Value;

impl Flaw {
    /// `owner` may be empty.
    pub(super) fn of(self, record: &str, owner: &str) -> SaveError {
        let owner = if owner.is_empty() { String::new() } else { format!(" of {owner}") };
        SaveError::incompatible(format_args!("`{record}{}`{owner}", self.path), self.cause)
    }
}

impl<'a> Convert<'a> for SaveLoader<'a> {
    const IS_PLAYED: bool = true;

    fn old_model(&self) -> &'a Model {
        &self.save.model
    }

    fn catalog(&self) -> &'a Catalog {
        self.catalog
    }

    fn reference(
        &mut self,
        old: &Shape,
        from: &[u8],
        new: &Shape,
        to: &mut [u8],
    ) -> Result<(), Flaw> {
        self.look_up(&old.form, from, &new.form, to)
    }

    fn default_span(&mut self, value: &Value, shape: &Shape, to: &mut [u8]) -> Result<(), Flaw> {
        match &shape.form {
            // What was spawned belongs to no level in which a link's default could be looked up.
            Form::Entity { .. } => Ok(()),
            Form::FarEntity { .. } => {
                let link = value.as_str().and_then(|text| self.catalog.far_link(text));
                link.map(|link| to.copy_from_slice(bytes_of(&link))).ok_or(INVALID.into())
            }
            form => self.keep_default(value, form, to),
        }
    }

    /// A value that is only compared leaves no notes.
    fn converts_to(&mut self, old: &'a Shape, from: &[u8], new: &'a Shape, wanted: &[u8]) -> bool {
        let was_quiet = std::mem::replace(&mut self.is_quiet, true);
        let mut converted = wanted.to_vec();
        let is_same = self.convert(old, from, new, &mut converted, Basis::Level).is_ok()
            && converted == wanted;
        self.is_quiet = was_quiet;
        is_same
    }

    fn may_drop(&self, field: &Field) -> Result<(), Flaw> {
        self.update.doubt_about(field).map_or(Ok(()), |doubt| Err(doubt.into()))
    }

    fn drops_definitions(&self) -> bool {
        self.drops_definitions
    }

    fn leave_zeros(&mut self) -> bool {
        self.has_left_zeros |= self.takes_zeros;
        self.takes_zeros
    }

    fn is_left_to_recipe(&self, field: &Field) -> bool {
        let mut dense =
            self.catalog.model().components().iter().filter(|it| it.runtime && !it.sparse);
        dense.any(|it| it.record.fields.as_ptr_range().contains(&std::ptr::from_ref(field)))
    }

    fn befell(&mut self, fate: Fate, record: &'a str, field: &'a str) {
        self.note(match fate {
            Fate::Added => Change::AddedField(record, field),
            Fate::Removed => Change::RemovedField(record, field),
            Fate::Followed => Change::Followed(record, field),
        });
    }
}

impl SaveLoader<'_> {
    fn look_up(&mut self, old: &Form, from: &[u8], form: &Form, to: &mut [u8]) -> Result<(), Flaw> {
        let number = unsigned(&from[..4]) as u32;
        let blob = &self.save.blob;
        if number == 0 {
            let can_be_empty = matches!(
                form,
                Form::Entity { .. } | Form::Text(_) | Form::List { .. } | Form::Map { .. }
            );
            return if can_be_empty || self.takes_zeros { Ok(()) } else { Err(INVALID.into()) };
        }
        let level = || {
            let found = numbered(&self.lookup.levels, number).ok_or(INVALID)?.as_ref();
            found.ok_or_else(|| {
                Flaw::from(format!(
                    "the content no longer has the level `{}`",
                    self.save.level_id(number)
                ))
            })
        };
        match form {
            Form::Entity { .. } if self.spans.is_in_copy() => {
                to.copy_from_slice(bytes_of(&self.shared_link(number, unsigned(&from[4..]) as u32)))
            }
            Form::Entity { .. } => to.copy_from_slice(bytes_of(&self.entity(number))),
            Form::Level => to.copy_from_slice(bytes_of(&level()?.id)),
            Form::FarEntity { .. } => {
                let level = level()?;
                let object = unsigned(&from[4..]) as u32;
                // One that a runtime component has left zero may lead past the level's entities.
                let ordinal = level.ordinals.get(object as usize).copied().unwrap_or(Some(object));
                let ordinal = ordinal.ok_or_else(|| {
                    format!("the content no longer has `{}`", self.save.object_name(number, object))
                })?;
                to.copy_from_slice(bytemuck::cast_slice(&[level.id.0, ordinal]));
            }
            Form::Asset { .. } => {
                let (key, found) = numbered(&blob.assets, number)
                    .zip(numbered(&self.lookup.assets, number))
                    .ok_or(INVALID)?;
                to.copy_from_slice(bytes_of(
                    &found.ok_or_else(|| format!("the content no longer has the asset `{key}`"))?,
                ));
            }
            Form::Definition { table } => {
                let found = self.key(number)?;
                if found.table != *table {
                    return Err("it now names another table".into());
                }
                to.copy_from_slice(&(found.row as u32).to_le_bytes());
            }
            _ => self.span(number, old, form)?.write(to),
        }
        Ok(())
    }

    /// The row that a key leads to now, which the game's `if_gone` decides if the content lacks it.
    fn key(&mut self, number: u32) -> Result<Found, Flaw> {
        let saved = numbered(&self.save.blob.keys, number).ok_or(INVALID)?;
        if let Some(found) = self.lookup.keys[number as usize - 1] {
            self.note_key(number);
            return Ok(found);
        }
        if let Some(found) = self.replacement(saved) {
            self.note(Change::ReplacedKey(number));
            return Ok(found);
        }
        let can_go = self.if_gone(saved).is_some_and(|(_, if_gone)| *if_gone == IfGone::Drop);
        if can_go {
            self.note(Change::DroppedKey(number));
        }
        let cause = format!(
            "the content no longer has the {} `{}`; if it has another key now, list that under `renames`, or else give its table an `if_gone`",
            saved.table, saved.key
        );
        Err(Flaw { can_go, ..cause.into() })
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
        let key = key.as_str().map_or_else(|| key.to_string(), String::from);
        Some(Found {
            table,
            row: self.catalog.raw_table(table).find_printed(&key)?,
            is_renamed: false,
        })
    }
}
