//! Turns the numbers in a save's values back into links, keys and spans.

use super::format::{Owner, numbered};
use super::migration::Change;
use super::names::Found;
use super::{Reviver, SaveError};
use crate::catalog::Catalog;
use crate::catalog::convert::{Convert, Fate, Flaw, INVALID};
use crate::model::{Form, Model, Shape, unsigned};
use crate::plain::bytes_of;
use crate::value::Value;

impl Flaw {
    /// `owner` may be empty.
    pub(super) fn of(self, record: &str, owner: &str) -> SaveError {
        let owner = if owner.is_empty() { String::new() } else { format!(" of {owner}") };
        SaveError::incompatible(format_args!("`{record}{}`{owner}", self.path), self.cause)
    }
}

impl<'a> Convert<'a> for Reviver<'a> {
    fn old_model(&self) -> &'a Model {
        &self.save.model
    }

    fn catalog(&self) -> &'a Catalog {
        self.catalog
    }

    fn reference(
        &mut self,
        _: &Shape,
        from: &[u8],
        new: &Shape,
        to: &mut [u8],
    ) -> Result<(), Flaw> {
        self.look_up(from, &new.form, to)
    }

    /// It would have to lie in the catalog.
    fn default_span(&mut self, _: &Value, _: &Shape, _: &mut [u8]) -> Result<(), Flaw> {
        Err("it is new, and its default cannot be used outside content".into())
    }

    fn leave_zeros(&mut self) -> bool {
        self.has_left_zeros |= self.takes_zeros;
        self.takes_zeros
    }

    fn befell(&mut self, fate: Fate, record: &'a str, field: &'a str) {
        self.note(match fate {
            Fate::Added => Change::AddedField(record, field),
            Fate::Removed => Change::RemovedField(record, field),
            Fate::Followed => Change::Followed(record, field),
        });
    }
}

impl Reviver<'_> {
    fn look_up(&mut self, from: &[u8], form: &Form, to: &mut [u8]) -> Result<(), Flaw> {
        let (number, blob) = (unsigned(&from[..4]) as u32, &self.save.blob);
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
            Form::Entity { .. } => to.copy_from_slice(bytes_of(&self.entity(number))),
            Form::Level => to.copy_from_slice(bytes_of(&level()?.id)),
            Form::FarEntity { .. } => {
                let (level, object) = (level()?, unsigned(&from[4..]) as u32);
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
            _ => self.span(number, form, to)?,
        }
        Ok(())
    }

    fn key(&mut self, number: u32) -> Result<Found, Flaw> {
        let (saved, found) = numbered(&self.save.blob.keys, number)
            .zip(numbered(&self.lookup.keys, number))
            .ok_or(INVALID)?;
        let found = found.ok_or_else(|| {
            format!("the content no longer has the {} `{}`; if it has another key now, list that under `renames`", saved.table, saved.key)
        })?;
        if found.is_renamed {
            self.note(Change::RenamedKey(number));
        }
        Ok(found)
    }

    fn span(&mut self, number: u32, form: &Form, to: &mut [u8]) -> Result<(), Flaw> {
        if let Owner::Definition { key } =
            numbered(&self.save.blob.spans, number).ok_or(INVALID)?.owner
        {
            self.key(key)?;
        }
        let native =
            |form: &Form| form.pool().and_then(|pool| self.catalog.model().pools()[pool].native);
        let fits = |(_, found): &(_, &Form)| {
            std::mem::discriminant(*found) == std::mem::discriminant(form)
                && native(found) == native(form)
        };
        let found = self.lookup.spans[number as usize - 1].filter(fits);
        let (span, _) = found.ok_or_else(|| {
            format!(
                "the content no longer has `{}`",
                self.save.span_name(number).unwrap_or_default()
            )
        })?;
        to.copy_from_slice(bytemuck::bytes_of(&span));
        Ok(())
    }
}
