//! Converts a value from an older schema to the game's, by the names of its fields, variants and choices.
//! Saves and layers both outlive the schema that they were written with.
//!
//! What it writes is always a value of the new shape, whatever bytes it is given. It does not apply the ranges
//! of the schema, which are about content and not about live values.

mod defaults;
mod likeness;
mod sequences;

pub(crate) use likeness::Likeness;
pub(crate) use sequences::{can_be_blank, inline_items};

use crate::catalog::Catalog;
use crate::model::{Field, Form, Model, RecordShape, Shape, UnionShape, unsigned};
use crate::schema::value::Value;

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
    /// Whether it names a definition that is gone, and the game would rather lose the value than the save.
    pub can_go: bool,
}

impl<T: Into<String>> From<T> for Flaw {
    fn from(cause: T) -> Self {
        Self { path: String::new(), cause: cause.into(), can_go: false }
    }
}

impl Flaw {
    pub fn under(self, step: std::fmt::Arguments<'_>) -> Self {
        Self { path: format!("{step}{}", self.path), ..self }
    }
}

pub(crate) const INVALID: &str = "no valid value is stored for it";

pub(crate) trait Convert<'a>: Sized {
    /// Whether the values were played, and so are never rounded, and may fill only part of a longer array.
    /// Content comes out as compiling it again would give it.
    const IS_PLAYED: bool = false;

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

    /// Whether such a field will be refused later if it must name something, and nothing has set it.
    fn is_left_to_recipe(&self, _: &Field) -> bool {
        false
    }

    fn befell(&mut self, _: Fate, _record: &'a str, _field: &'a str) {}

    /// Asked before the value of an old field is dropped.
    fn may_drop(&self, _: &Field) -> Result<(), Flaw> {
        Ok(())
    }

    /// Whether any flaw [can go](Flaw::can_go).
    fn drops_definitions(&self) -> bool {
        false
    }

    /// Gives a new field its first value.
    fn fill(&mut self, field: &'a Field, to: &mut [u8], basis: Basis) -> Result<(), Flaw> {
        match (&field.default, basis) {
            (_, Basis::Level) | (None, Basis::Initial) => {}
            (Some(default), _) => self.encode(default, &field.shape, to)?,
            (None, Basis::Nothing) if self.leave_zeros() => {
                if !self.is_left_to_recipe(field) {
                    sequences::blank(self, &field.shape, to)?
                }
            }
            (None, Basis::Nothing) if field.may_be_left_out() => {}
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
        untouched: &[u64],
    ) -> Result<(), Flaw> {
        let is_untouched =
            |at: usize| untouched.get(at / 64).is_some_and(|word| word >> (at % 64) & 1 == 1);
        let mut matched = 0;
        let mut refusal = None;
        for (index, field) in new.fields.iter().enumerate() {
            let found = namesake(old, field, index);
            let to = &mut to[field.range()];
            matched += usize::from(found.is_some());
            let converted = match found.map(|at| (&old.fields[at], is_untouched(at))) {
                Some((known, false)) => self.convert_or_keep(
                    &known.shape,
                    &from[known.range()],
                    &field.shape,
                    to,
                    basis,
                ),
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
            match converted.map_err(|flaw| flaw.under(format_args!(".{}", field.name.id))) {
                // A later field may let the whole record go, as an item does the icon that came with it.
                Err(flaw) if !flaw.can_go && self.drops_definitions() => {
                    _ = refusal.get_or_insert(flaw)
                }
                converted => converted?,
            }
        }
        refusal.map_or(Ok(()), Err)?;
        for (at, known) in old.fields.iter().enumerate().take_while(|_| matched < old.fields.len())
        {
            let takes_it = |(index, field): (usize, &Field)| {
                field.name.answers_to(&known.name.id) && namesake(old, field, index) == Some(at)
            };
            if !new.fields.iter().enumerate().any(takes_it) {
                if !is_untouched(at) {
                    let step = format_args!(".{}", known.name.id);
                    self.may_drop(known).map_err(|flaw| flaw.under(step))?;
                }
                self.befell(Fate::Removed, &old.name.id, &known.name.id);
            }
        }
        Ok(())
    }

    /// As `convert`, but a value that can go gives way to the basis's, if there is one.
    fn convert_or_keep(
        &mut self,
        old: &'a Shape,
        from: &[u8],
        new: &'a Shape,
        to: &mut [u8],
        basis: Basis,
    ) -> Result<(), Flaw> {
        let kept = (basis != Basis::Nothing && self.drops_definitions()).then(|| to.to_vec());
        match (self.convert(old, from, new, to, basis), kept) {
            (Err(flaw), Some(kept)) if flaw.can_go => to.copy_from_slice(&kept),
            (converted, _) => converted?,
        }
        Ok(())
    }

    /// Converts an item that its holder can do without. Returns `false`, and leaves zeros, if it has gone.
    fn convert_or_drop(
        &mut self,
        old: &'a Shape,
        from: &[u8],
        new: &'a Shape,
        to: &mut [u8],
    ) -> Result<bool, Flaw> {
        match self.convert(old, from, new, to, Basis::Nothing) {
            Err(flaw) if flaw.can_go => {
                to.fill(0);
                Ok(false)
            }
            converted => converted.map(|()| true),
        }
    }

    /// Whether an untouched field, which takes the basis's value, had that already.
    fn converts_to(
        &mut self,
        _old: &'a Shape,
        _from: &[u8],
        _new: &'a Shape,
        _wanted: &[u8],
    ) -> bool {
        true
    }

    fn convert(
        &mut self,
        old: &'a Shape,
        from: &[u8],
        new: &'a Shape,
        to: &mut [u8],
        basis: Basis,
    ) -> Result<(), Flaw> {
        let old_model = self.old_model();
        let model = &**self.catalog().model();
        if let (Form::Record(old), Form::Record(new)) = (&old.form, &new.form) {
            return self.record(
                (&old_model.records()[*old], from),
                (&model.records()[*new], to),
                basis,
                &[],
            );
        }
        if let (Form::Array { .. }, Form::Array { .. }) = (&old.form, &new.form) {
            return sequences::convert(self, (old, from), (new, to), basis);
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
                to[inner.size] =
                    self.convert_or_drop(old, from, inner, &mut to[..inner.size])?.into();
            }
            (Form::Boolean, Form::Boolean) => to[0] = u8::from(from[0] != 0),
            (Form::Uuid, Form::Uuid) => to.copy_from_slice(from),
            (Form::Floats(a), Form::Floats(b)) if (a.lanes, a.width) == (b.lanes, b.width) => {
                to.copy_from_slice(from)
            }
            (Form::Floats(a), Form::Floats(b)) if a.lanes == b.lanes => {
                for (from, to) in from.chunks_exact(a.width).zip(to.chunks_exact_mut(b.width)) {
                    let number = a.read(from);
                    write_float(number, to);
                    if Self::IS_PLAYED && b.read(to) != number && !number.is_nan() {
                        return Err(format!("{number} no longer fits its type").into());
                    }
                }
            }
            (Form::Integer(integer), Form::Floats(floats)) if floats.lanes == 1 => {
                let number = integer.read(from);
                write_float(number as f64, to);
                if Self::IS_PLAYED && floats.read(to) as i128 != number {
                    return Err(format!("{number} no longer fits its type").into());
                }
            }
            (Form::Floats(floats), Form::Integer(_)) if Self::IS_PLAYED && floats.lanes == 1 => {
                let number = floats.read(from);
                if number.fract() != 0.0 {
                    return Err(format!("{number} no longer fits its type").into());
                }
                write_integer(number as i128, new, to)?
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
                sequences::convert(self, (old, from), (new, to), Basis::Nothing)?;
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
        let records = self.catalog().model().records();
        let saved = old.variants.get(usize::from(from[0])).ok_or(INVALID)?;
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
            &[],
        )
    }
}

/// The old record's field of the same id, or else of an id that the field had. It is most likely at `index`.
pub(crate) fn namesake(old: &RecordShape, field: &Field, index: usize) -> Option<usize> {
    let find = |id: &String| {
        let is_it = |at: &usize| old.fields.get(*at).is_some_and(|known| known.name.id == *id);
        [index].into_iter().chain(0..old.fields.len()).find(is_it)
    };
    find(&field.name.id).or_else(|| field.name.was.iter().find_map(find))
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
