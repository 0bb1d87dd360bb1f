//! Converts a value from the save's schema to the game's, by the names of its fields, variants and choices.
//!
//! What it writes is always a value of the new shape, whatever bytes it is given. The ranges of the schema are
//! about content, and are not applied to live values.

use super::format::{Owner, numbered};
use super::migration::Change;
use super::names::Found;
use super::{Reviver, SaveError};
use crate::model::{Form, RecordShape, Shape, UnionShape, unsigned};
use crate::plain::bytes_of;

/// What the bytes that are converted into hold beforehand, and so what a new field becomes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Basis {
    /// The entity as its level has it now, which a new field keeps.
    Level,
    /// The value that the game starts with, which a new field keeps unless it has a default.
    Initial,
    /// Zeros. A new field needs a default.
    Nothing,
}

/// Why a value cannot be converted.
pub(super) struct Flaw {
    path: String,
    cause: String,
}

impl<T: Into<String>> From<T> for Flaw {
    fn from(cause: T) -> Self {
        Self { path: String::new(), cause: cause.into() }
    }
}

impl Flaw {
    /// `owner` may be empty.
    pub fn of(self, record: &str, owner: &str) -> SaveError {
        let owner = if owner.is_empty() { String::new() } else { format!(" of {owner}") };
        SaveError::incompatible(format_args!("`{record}{}`{owner}", self.path), self.cause)
    }

    fn under(self, step: std::fmt::Arguments<'_>) -> Self {
        Self { path: format!("{step}{}", self.path), ..self }
    }
}

const INVALID: &str = "the save holds no valid value for it";

impl<'a> Reviver<'a> {
    /// `untouched` has a bit for each old field that takes the basis's value instead of its own.
    pub(super) fn record(
        &mut self,
        (old, from): (&'a RecordShape, &[u8]),
        (new, to): (&'a RecordShape, &mut [u8]),
        basis: Basis,
        untouched: u64,
    ) -> Result<(), Flaw> {
        let mut matched = 0;
        for (index, field) in new.fields.iter().enumerate() {
            let is_it = |at: &usize| {
                old.fields.get(*at).is_some_and(|known| known.name.id == field.name.id)
            };
            let (found, to) = (
                [index].into_iter().chain(0..old.fields.len()).find(is_it),
                &mut to[field.range()],
            );
            matched += usize::from(found.is_some());
            let converted = match found
                .map(|at| (&old.fields[at], untouched.unbounded_shr(at as u32) & 1 == 1))
            {
                Some((known, false)) => {
                    self.convert(&known.shape, &from[known.range()], &field.shape, to, basis)
                }
                Some((known, true)) => {
                    if !self.converts_to(&known.shape, &from[known.range()], &field.shape, to) {
                        self.note(Change::Followed(&new.name.id, &field.name.id));
                    }
                    Ok(())
                }
                None => {
                    if !old.name.id.is_empty() {
                        self.note(Change::AddedField(&new.name.id, &field.name.id));
                    }
                    self.fill(field, to, basis)
                }
            };
            converted.map_err(|flaw| flaw.under(format_args!(".{}", field.name.id)))?;
        }
        for known in old.fields.iter().take_while(|_| matched < old.fields.len()) {
            if new.fields.iter().all(|field| field.name.id != known.name.id) {
                self.note(Change::RemovedField(&old.name.id, &known.name.id));
            }
        }
        Ok(())
    }

    fn converts_to(&mut self, old: &'a Shape, from: &[u8], new: &'a Shape, wanted: &[u8]) -> bool {
        let mut converted = wanted.to_vec();
        self.convert(old, from, new, &mut converted, Basis::Level).is_ok() && converted == wanted
    }

    pub(super) fn convert(
        &mut self,
        old: &'a Shape,
        from: &[u8],
        new: &'a Shape,
        to: &mut [u8],
        basis: Basis,
    ) -> Result<(), Flaw> {
        let (old_model, model) = (&*self.save.model, &**self.catalog.model());
        if let (Form::Record(old), Form::Record(new)) = (&old.form, &new.form) {
            return self.record(
                (&old_model.records()[*old], from),
                (&model.records()[*new], to),
                basis,
                0,
            );
        }
        if let (Form::Array { .. }, Form::Array { .. }) = (&old.form, &new.form) {
            return self.items(old, from, new, to, basis);
        }
        to.fill(0);
        match (&old.form, &new.form) {
            (Form::Optional(inner), Form::Optional(_)) if from[inner.size] == 0 => {}
            (Form::Optional(inner), _) if from[inner.size] == 0 => {
                return Err("it has no value, and is no longer optional".into());
            }
            (Form::Optional(inner), _) => {
                self.convert(inner, &from[..inner.size], new, to, Basis::Nothing)?
            }
            (_, Form::Optional(inner)) => {
                to[inner.size] = 1;
                self.convert(old, from, inner, &mut to[..inner.size], Basis::Nothing)?;
            }
            (Form::Boolean, Form::Boolean) => to[0] = u8::from(from[0] != 0),
            (Form::Uuid, Form::Uuid) => to.copy_from_slice(from),
            (Form::Floats(a), Form::Floats(b)) if (a.lanes, a.width) == (b.lanes, b.width) => {
                to.copy_from_slice(from)
            }
            (Form::Floats(a), Form::Floats(b)) if a.lanes == b.lanes => {
                from.chunks_exact(a.width)
                    .zip(to.chunks_exact_mut(b.width))
                    .for_each(|(from, to)| write_float(a.read(from), to));
            }
            (Form::Integer(integer), Form::Floats(floats)) if floats.lanes == 1 => {
                write_float(integer.read(from) as f64, to)
            }
            (Form::Integer(integer), Form::Integer(_)) => {
                write_integer(integer.read(from), new, to)?
            }
            (Form::Enum(choices), Form::Enum(_)) => {
                write_choice(choices.get(unsigned(from) as usize).ok_or(INVALID)?, new, to)?
            }
            (Form::SmallText(_), Form::SmallText(_)) => {
                write_text(crate::catalog::small_text(from).ok_or(INVALID)?, to)?
            }
            (Form::Union(old), Form::Union(new)) => {
                self.variant((&old_model.unions()[*old], from), (&model.unions()[*new], to))?
            }
            (
                Form::Array { .. } | Form::SmallList { .. },
                Form::Array { .. } | Form::SmallList { .. },
            ) => {
                self.items(old, from, new, to, Basis::Nothing)?;
            }
            (a, b)
                if a.is_reference() && std::mem::discriminant(a) == std::mem::discriminant(b) =>
            {
                self.reference(from, b, to)?
            }
            _ => return Err("its type has changed".into()),
        }
        Ok(())
    }

    fn variant(
        &mut self,
        (old, from): (&'a UnionShape, &[u8]),
        (new, to): (&'a UnionShape, &mut [u8]),
    ) -> Result<(), Flaw> {
        let (records, saved) = (
            self.catalog.model().records(),
            old.variants.get(usize::from(from[0])).ok_or(INVALID)?,
        );
        let saved = &self.save.model.records()[*saved];
        let tag =
            new.variants.iter().position(|&variant| records[variant].name.id == saved.name.id);
        let tag = tag.ok_or_else(|| format!("it no longer has the variant `{}`", saved.name.id))?;
        to[0] = tag as u8;
        self.record(
            (saved, &from[old.align..]),
            (&records[new.variants[tag]], &mut to[new.align..]),
            Basis::Nothing,
            0,
        )
    }

    fn items(
        &mut self,
        old: &'a Shape,
        from: &[u8],
        new: &'a Shape,
        to: &mut [u8],
        basis: Basis,
    ) -> Result<(), Flaw> {
        let (old_item, from) = inline_items(old, from).ok_or(INVALID)?;
        let (item, to) = room_for(from.len(), new, to)?;
        from.zip(to).enumerate().try_for_each(|(index, (from, to))| {
            self.convert(old_item, from, item, to, basis)
                .map_err(|flaw| flaw.under(format_args!("[{index}]")))
        })
    }

    fn reference(&mut self, from: &[u8], form: &Form, to: &mut [u8]) -> Result<(), Flaw> {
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

/// The items of an array or a small list, unless its length is not valid.
pub(super) fn inline_items<'s, 'b>(
    shape: &'s Shape,
    bytes: &'b [u8],
) -> Option<(&'s Shape, std::slice::ChunksExact<'b, u8>)> {
    match &shape.form {
        Form::Array { item, .. } => Some((item, bytes.chunks_exact(item.size))),
        Form::SmallList { item, .. } => Some((
            item,
            bytes[shape.align..].get(..usize::from(bytes[0]) * item.size)?.chunks_exact(item.size),
        )),
        _ => None,
    }
}

/// Sets the length of a small list that is all zeros, or checks that of an array, and gives its items.
pub(super) fn room_for<'s, 'b>(
    len: usize,
    shape: &'s Shape,
    to: &'b mut [u8],
) -> Result<(&'s Shape, std::slice::ChunksExactMut<'b, u8>), Flaw> {
    match &shape.form {
        Form::Array { item, length } if len == *length => {
            Ok((item, to.chunks_exact_mut(item.size)))
        }
        Form::SmallList { item, capacity, .. } if len <= *capacity => {
            to[0] = len as u8;
            Ok((item, to[shape.align..][..len * item.size].chunks_exact_mut(item.size)))
        }
        _ => Err(format!("its {len} items no longer fit").into()),
    }
}

pub(super) fn write_float(number: f64, to: &mut [u8]) {
    if to.len() == 4 {
        to.copy_from_slice(&(number as f32).to_le_bytes())
    } else {
        to.copy_from_slice(&number.to_le_bytes())
    }
}

pub(super) fn write_integer(number: i128, shape: &Shape, to: &mut [u8]) -> Result<(), Flaw> {
    to.copy_from_slice(&number.to_le_bytes()[..shape.size]);
    match &shape.form {
        Form::Integer(integer) if integer.read(to) == number => Ok(()),
        _ => Err(format!("{number} no longer fits its type").into()),
    }
}

pub(super) fn write_choice(choice: &str, shape: &Shape, to: &mut [u8]) -> Result<(), Flaw> {
    let Form::Enum(choices) = &shape.form else { return Err(INVALID.into()) };
    let index = choices
        .iter()
        .position(|known| known == choice)
        .ok_or_else(|| format!("it no longer has the choice `{choice}`"))?;
    to.copy_from_slice(&index.to_le_bytes()[..shape.size]);
    Ok(())
}

/// Into a small text that is all zeros.
pub(super) fn write_text(text: &str, to: &mut [u8]) -> Result<(), Flaw> {
    to[1..]
        .get_mut(..text.len())
        .ok_or_else(|| format!("{text:?} no longer fits"))?
        .copy_from_slice(text.as_bytes());
    to[0] = text.len() as u8;
    Ok(())
}
