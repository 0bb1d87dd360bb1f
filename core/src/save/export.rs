//! A save's typed bytes as values, with references as names. It takes any bytes, and shows `null` for
//! those that are not valid.

use std::cell::Cell;

use uuid::Uuid;

use super::Saved;
use super::format::{Origin, Owner, SavedValue, numbered};
use crate::convert::inline_items;
use crate::model::{Form, RecordShape, Shape, unsigned};
use crate::schema::value::Value;

impl Saved {
    /// As a far link is written.
    pub(super) fn object_name(&self, level: u32, object: u32) -> String {
        let ids = numbered(&self.blob.levels, level)
            .map(|level| &level.ids)
            .filter(|ids| (object as usize) < ids.ends.len());
        format!("{}/{}", self.level_id(level), ids.map_or("", |ids| ids.get(object as usize)))
    }

    pub(super) fn span_name(&self, number: u32) -> Option<String> {
        let Origin::Content { owner, path, .. } = &numbered(&self.blob.spans, number)?.origin
        else {
            return None;
        };
        let owner = match *owner {
            Owner::Definition { key } => numbered(&self.blob.keys, key)
                .map(|saved| format!("{}/{}", saved.table, saved.key))?,
            Owner::Object { level, object } => self.object_name(level, object),
        };
        Some(owner + path)
    }

    /// For an error.
    pub(super) fn describe_entity(&self, index: usize) -> String {
        format!("entity `{}`", Exporter::new(self).entity_name(index as u32 + 1))
    }
}

pub(super) fn text(value: impl ToString) -> Value {
    Value::Text(value.to_string())
}

/// JSON has no NaN or infinity.
pub(super) fn float(number: f64, is_single: bool) -> Value {
    match number.is_finite() {
        true if is_single => (number as f32).into(),
        true => number.into(),
        false => text(number),
    }
}

pub(super) struct Exporter<'a> {
    save: &'a Saved,
    /// For each living entity, its instance and object, unless it was spawned.
    pub origins: Vec<Option<(usize, u32)>>,
    /// How many copies of lists the value in hand lies in.
    depth: Cell<usize>,
}

impl<'a> Exporter<'a> {
    pub fn new(save: &'a Saved) -> Self {
        let mut origins = vec![None; save.living()];
        for (index, instance) in save.blob.instances.iter().enumerate() {
            for (object, &number) in (0..).zip(&instance.entities) {
                origins
                    .get_mut((number as usize).wrapping_sub(1))
                    .into_iter()
                    .for_each(|origin| *origin = Some((index, object)));
            }
        }
        Self { save, origins, depth: Cell::new(0) }
    }

    fn entity_name(&self, number: u32) -> String {
        let Some(&origin) = numbered(&self.origins, number) else { return "dead".into() };
        let Some((index, object)) = origin else { return format!("#{number}") };
        let instance = &self.save.blob.instances[index];
        let name = self.save.object_name(instance.level, object);
        if index == 0 { name } else { format!("{name}@{}", Uuid::from_bytes(instance.id)) }
    }

    pub fn entity(&self, number: u32) -> Value {
        (number != 0).then(|| text(self.entity_name(number))).into()
    }

    pub fn level(&self, number: u32) -> Value {
        numbered(&self.save.blob.levels, number).map(|level| &level.id).into()
    }

    pub fn values(&self, values: &[SavedValue]) -> Value {
        Value::object(values.iter().map(|it| {
            (
                &it.id,
                self.save.model.named(&it.id).and_then(|shape| self.value(shape, &it.bytes)).into(),
            )
        }))
    }

    pub fn record(&self, record: &RecordShape, bytes: &[u8]) -> Value {
        Value::object(self.fields(record, bytes))
    }

    fn fields<'r>(
        &self,
        record: &'r RecordShape,
        bytes: &[u8],
    ) -> impl Iterator<Item = (&'r String, Value)> {
        record
            .fields
            .iter()
            .map(|field| (&field.name.id, self.value(&field.shape, &bytes[field.range()]).into()))
    }

    /// What a span holds that content no longer has.
    fn copy(&self, number: u32, form: &Form) -> Option<Value> {
        /// A forged save could make lists hold each other without end.
        const DEEPEST: usize = 2;
        let copy = numbered(&self.save.blob.spans, number)?.copy.as_ref()?;
        let Some(pool) = form.pool() else { return str::from_utf8(&copy.items).ok().map(text) };
        let item = &self.save.model.pools()[pool].item;
        let depth = self.depth.get();
        if depth == DEEPEST {
            return None;
        }
        self.depth.set(depth + 1);
        let mut items = copy.items.chunks_exact(item.size).map(|bytes| self.value(item, bytes));
        let value = match form {
            Form::Map { .. } => Some(Value::object(copy.keys.iter().zip(items.map(Value::from)))),
            Form::Boxed { .. } => items.next().flatten(),
            _ => Some(Value::list(items)),
        };
        self.depth.set(depth);
        value
    }

    fn value(&self, shape: &Shape, bytes: &[u8]) -> Option<Value> {
        let blob = &self.save.blob;
        let model = &*self.save.model;
        let number = || unsigned(&bytes[..4]) as u32;
        Some(match &shape.form {
            Form::Boolean => (bytes[0] != 0).into(),
            Form::Integer(integer) => integer.read(bytes).into(),
            Form::Floats(floats) => {
                let mut lanes = bytes
                    .chunks_exact(floats.width)
                    .map(|lane| float(floats.read(lane), floats.width == 4));
                if floats.lanes == 1 { lanes.next()? } else { Value::list(lanes) }
            }
            Form::Uuid => text(Uuid::from_slice(bytes).ok()?),
            Form::SmallText(_) => crate::catalog::small_text(bytes)?.into(),
            Form::Enum(choices) => choices.get(unsigned(bytes) as usize)?.into(),
            Form::Entity { .. } if self.depth.get() == 0 || number() == 0 => self.entity(number()),
            Form::Entity { .. } | Form::FarEntity { .. } => {
                text(self.save.object_name(number(), unsigned(&bytes[4..]) as u32))
            }
            Form::Asset { .. } => numbered(&blob.assets, number())?.into(),
            Form::Level => self.level(number()),
            Form::Definition { .. } => (&numbered(&blob.keys, number())?.key).into(),
            Form::Text(_) if number() == 0 => text(""),
            Form::List { .. } if number() == 0 => Value::List(Vec::new()),
            Form::Map { .. } if number() == 0 => Value::Object(Vec::new()),
            Form::Text(_) | Form::List { .. } | Form::Map { .. } | Form::Boxed { .. } => {
                match self.save.span_name(number()) {
                    Some(name) => Value::object([("from", text(name))]),
                    None => Value::object([("kept", self.copy(number(), &shape.form).into())]),
                }
            }
            Form::Record(record) => self.record(&model.records()[*record], bytes),
            Form::Union(union) => {
                let union = &model.unions()[*union];
                let variant = &model.records()[*union.variants.get(usize::from(bytes[0]))?];
                Value::object(
                    [(&union.tag, (&variant.name.id).into())]
                        .into_iter()
                        .chain(self.fields(variant, &bytes[union.align..])),
                )
            }
            Form::Optional(inner) => {
                self.value(inner, &bytes[..inner.size]).filter(|_| bytes[inner.size] != 0)?
            }
            Form::Array { .. } | Form::SmallList { .. } => {
                let (item, items) = inline_items(shape, bytes)?;
                Value::list(items.map(|bytes| self.value(item, bytes)))
            }
        })
    }
}
