//! Converts a value from an older schema to the game's, by the names of its fields, variants and choices.
//! Saves and layers both outlive the schema that they were written with.
//!
//! What it writes is always a value of the new shape, whatever bytes it is given. It does not apply the ranges
//! of the schema, which are about content and not about live values.

mod defaults;
mod hazards;

use crate::catalog::Catalog;
use crate::model::{Field, Form, Model, RecordShape, Shape, UnionShape, unsigned};
use crate::value::Value;

/// What became of a field.
pub(crate) enum Fate {
    Added,
    Removed,
    /// It took the basis's value, which differs from its own.
    Followed,
}

/// What the bytes that are converted into hold beforehand, and so what a new field becomes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Basis {
    /// The entity as its level has it now, which a new field keeps.
    Level,
    /// The value that the game starts with, which a new field keeps unless it has a default.
    Initial,
    /// Zeros. A new field needs a default.
    Nothing,
}

/// Why a value cannot be converted.
pub(crate) struct Flaw {
    pub path: String,
    pub cause: String,
}

impl<T: Into<String>> From<T> for Flaw {
    fn from(cause: T) -> Self {
        Self { path: String::new(), cause: cause.into() }
    }
}

impl Flaw {
    pub fn under(self, step: std::fmt::Arguments<'_>) -> Self {
        Self { path: format!("{step}{}", self.path), ..self }
    }
}

pub(crate) const INVALID: &str = "no valid value is stored for it";

pub(crate) trait Convert<'a>: Sized {
    /// The model that the values were written with.
    fn old_model(&self) -> &'a Model;

    /// It has the new model, and whatever the defaults name.
    fn catalog(&self) -> &'a Catalog;

    /// Converts a link, a key or a span to one of the same sort.
    fn reference(
        &mut self,
        old: &'a Shape,
        from: &[u8],
        new: &'a Shape,
        to: &mut [u8],
    ) -> Result<(), Flaw>;

    /// Writes a default that is text, a list, a map or a boxed record.
    fn default_span(&mut self, value: &Value, shape: &'a Shape, to: &mut [u8]) -> Result<(), Flaw>;

    /// Asked before a new field with no default is refused, and told that it then stays zero.
    fn leave_zeros(&mut self) -> bool {
        false
    }

    fn befell(&mut self, _: Fate, _record: &'a str, _field: &'a str) {}

    /// Gives a new field its first value.
    fn fill(&mut self, field: &'a Field, to: &mut [u8], basis: Basis) -> Result<(), Flaw> {
        match (&field.default, basis) {
            (_, Basis::Level) | (None, Basis::Initial) => {}
            (Some(default), _) => self.encode(default, &field.shape, to)?,
            (None, Basis::Nothing) if self.leave_zeros() || field.may_be_left_out() => {}
            (None, Basis::Nothing) => return Err("it is new, and has no default".into()),
        }
        Ok(())
    }

    fn encode(&mut self, value: &Value, shape: &'a Shape, to: &mut [u8]) -> Result<(), Flaw> {
        defaults::encode(self, value, shape, to)
    }

    /// `untouched` has a bit for each old field that takes the basis's value instead of its own.
    fn record(
        &mut self,
        (old, from): (&'a RecordShape, &[u8]),
        (new, to): (&'a RecordShape, &mut [u8]),
        basis: Basis,
        untouched: u64,
    ) -> Result<(), Flaw> {
        let mut matched = 0;
        for (index, field) in new.fields.iter().enumerate() {
            let (found, to) = (namesake(old, field, index), &mut to[field.range()]);
            matched += usize::from(found.is_some());
            let converted = match found
                .map(|at| (&old.fields[at], untouched.unbounded_shr(at as u32) & 1 == 1))
            {
                Some((known, false)) => {
                    self.convert(&known.shape, &from[known.range()], &field.shape, to, basis)
                }
                Some((known, true)) => {
                    if !self.converts_to(&known.shape, &from[known.range()], &field.shape, to) {
                        self.befell(Fate::Followed, &new.name.id, &field.name.id);
                    }
                    Ok(())
                }
                None => {
                    if !old.name.id.is_empty() {
                        self.befell(Fate::Added, &new.name.id, &field.name.id);
                    }
                    self.fill(field, to, basis)
                }
            };
            converted.map_err(|flaw| flaw.under(format_args!(".{}", field.name.id)))?;
        }
        for known in old.fields.iter().take_while(|_| matched < old.fields.len()) {
            if new.fields.iter().all(|field| !field.name.answers_to(&known.name.id)) {
                self.befell(Fate::Removed, &old.name.id, &known.name.id);
            }
        }
        Ok(())
    }

    fn converts_to(&mut self, old: &'a Shape, from: &[u8], new: &'a Shape, wanted: &[u8]) -> bool {
        let mut converted = wanted.to_vec();
        self.convert(old, from, new, &mut converted, Basis::Level).is_ok() && converted == wanted
    }

    fn convert(
        &mut self,
        old: &'a Shape,
        from: &[u8],
        new: &'a Shape,
        to: &mut [u8],
        basis: Basis,
    ) -> Result<(), Flaw> {
        let (old_model, model) = (self.old_model(), &**self.catalog().model());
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
                self.reference(old, from, new, to)?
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
            self.catalog().model().records(),
            old.variants.get(usize::from(from[0])).ok_or(INVALID)?,
        );
        let saved = &self.old_model().records()[*saved];
        let tag = new
            .variants
            .iter()
            .position(|&variant| records[variant].name.answers_to(&saved.name.id));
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
}

/// The old record's field of the same id. It is most likely where the new one is, at `index`.
pub(crate) fn namesake(old: &RecordShape, field: &Field, index: usize) -> Option<usize> {
    let is_it =
        |at: &usize| old.fields.get(*at).is_some_and(|known| field.name.answers_to(&known.name.id));
    [index].into_iter().chain(0..old.fields.len()).find(is_it)
}

/// The items of an array or a small list, unless its length is not valid.
pub(crate) fn inline_items<'s, 'b>(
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
fn room_for<'s, 'b>(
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

fn write_float(number: f64, to: &mut [u8]) {
    if to.len() == 4 {
        to.copy_from_slice(&(number as f32).to_le_bytes())
    } else {
        to.copy_from_slice(&number.to_le_bytes())
    }
}

fn write_integer(number: i128, shape: &Shape, to: &mut [u8]) -> Result<(), Flaw> {
    to.copy_from_slice(&number.to_le_bytes()[..shape.size]);
    match &shape.form {
        Form::Integer(integer) if integer.read(to) == number => Ok(()),
        _ => Err(format!("{number} no longer fits its type").into()),
    }
}

fn write_choice(choice: &str, shape: &Shape, to: &mut [u8]) -> Result<(), Flaw> {
    let Form::Enum(choices) = &shape.form else { return Err(INVALID.into()) };
    let index = choices
        .successor(choice)
        .ok_or_else(|| format!("it no longer has the choice `{choice}`"))?;
    to.copy_from_slice(&index.to_le_bytes()[..shape.size]);
    Ok(())
}

/// Into a small text that is all zeros.
fn write_text(text: &str, to: &mut [u8]) -> Result<(), Flaw> {
    to[1..]
        .get_mut(..text.len())
        .ok_or_else(|| format!("{text:?} no longer fits"))?
        .copy_from_slice(text.as_bytes());
    to[0] = text.len() as u8;
    Ok(())
}
