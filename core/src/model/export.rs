//! Typed bytes as a [`Value`]: what `dump`, `diff`, `explain`, `fmt` and `desync` all show.
//!
//! A pack and a save differ only in what their references mean, so each gives a function that names those. Bytes
//! that are not valid show as `null`.

use super::Model;
use super::reference::{Reference, SpanSort, SpanType};
use super::shape::RecordShape;
use super::view::{Contents, Items, RecordView, View};
use crate::schema::value::Value;

/// Gives the value to show for a reference.
type Namer<'a> = &'a dyn Fn(Reference) -> Value;

impl View<'_, '_> {
    pub(crate) fn export(self, name: Namer<'_>) -> Value {
        match self.contents() {
            Contents::Scalar(scalar) => scalar.to_value(self.bytes).into(),
            Contents::Reference(reference) => name(reference),
            Contents::Record(fields) => fields.export(name),
            Contents::Variant(union, fields) if union.is_untagged() => {
                fields.members(name).next().map(|(_, value)| value).into()
            }
            Contents::Variant(union, fields) => {
                let tag = (&union.tag, Value::from(&fields.record.name.id));
                Value::object([tag].into_iter().chain(fields.members(name)))
            }
            Contents::Items(items) => Value::list(items.map(|item| item.export(name))),
            Contents::Optional(inner) => inner.map(|inner| inner.export(name)).into(),
            Contents::Invalid => Value::Null,
        }
    }
}

impl<'m> RecordView<'m, '_> {
    pub(crate) fn export(self, name: Namer<'_>) -> Value {
        if self.record.is_tuple {
            return Value::list(self.members(name).map(|(_, value)| value));
        }
        let mut members = Vec::from_iter(self.members(name).map(|(id, value)| (id.clone(), value)));
        if let Some(at) = self.record.flattened
            && let Value::Object(inner) = members.remove(at).1
        {
            members.splice(at..at, inner);
        }
        Value::Object(members)
    }

    pub(crate) fn members(self, name: Namer<'_>) -> impl Iterator<Item = (&'m String, Value)> {
        self.iter().map(move |(field, value)| (&field.name.id, value.export(name)))
    }
}

impl RecordShape {
    /// A list component as content spells it, given the record of its items and their bytes.
    pub(crate) fn export_list(&self, model: &Model, items: &[u8], name: Namer<'_>) -> Value {
        Value::object(self.fields.iter().map(|field| {
            let items = Items::new(model, &field.shape, items).map(|item| item.export(name));
            (&field.name.id, Value::list(items))
        }))
    }
}

impl SpanType {
    /// What a span of this type holds, given the bytes of its items and, for a map, its keys.
    pub(crate) fn export<'k>(
        self,
        model: &Model,
        bytes: &[u8],
        keys: impl Iterator<Item = &'k str>,
        name: Namer<'_>,
    ) -> Value {
        let mut items = Items::new(model, model.item(self), bytes).map(|item| item.export(name));
        match self.sort {
            SpanSort::Text => str::from_utf8(bytes).ok().into(),
            SpanSort::Boxed => items.next().into(),
            SpanSort::List => Value::list(items),
            SpanSort::Map => Value::object(keys.zip(items)),
        }
    }
}
