//! Tuples, and values that may be of several types.

use precast_core::model::{Model, RecordWriter, Shape, UnionShape, Writer};
use precast_core::schema::Count;

use super::decoder::Decoder;
use super::describe;
use crate::import::Wanted;
use crate::source::{JsonType, Node};

/// Whether a value of this type can be written as that sort of JSON.
fn is_spelt_as(model: &Model, shape: &Shape, json: JsonType) -> bool {
    json == match Wanted::in_cell(model, shape) {
        Wanted::Boolean => JsonType::Boolean,
        Wanted::Integer | Wanted::Floats(1) => JsonType::Number,
        Wanted::Text | Wanted::Choice(_) | Wanted::Key | Wanted::Link | Wanted::FarLink => {
            JsonType::String
        }
        Wanted::Floats(_) | Wanted::List(_) | Wanted::Tuple(_) => JsonType::Array,
        Wanted::Record(_) | Wanted::Union(_) | Wanted::Map(_) => JsonType::Object,
        Wanted::Either(_) | Wanted::Unknown => json,
    }
}

impl Decoder<'_, '_> {
    /// Decodes an array as a record's fields, in order. Those at the end that have defaults may be left out.
    pub(super) fn tuple(&mut self, node: Node<'_>, mut out: RecordWriter<'_, '_>) -> Option<()> {
        let fields = &out.record.fields;
        if node.json_type() != JsonType::Array {
            return self.reader.wrong_type(node, &describe::tuple(out.record));
        }
        let needed =
            fields.iter().rposition(|field| !field.may_be_left_out()).map_or(0, |last| last + 1);
        let allowed = Count { min: Some(needed as u32), max: Some(fields.len() as u32) };
        self.count(allowed, node.items().len(), ("array", "item"), node)?;
        let mut items = node.items();
        for field in fields {
            match items.next() {
                Some(item) => _ = self.value(item, out.field(field)),
                None => self.default(field, out.field(field)),
            }
        }
        Some(())
    }

    /// Decodes a value as the first alternative that it fits.
    pub(super) fn either(
        &mut self,
        union: &UnionShape,
        node: Node<'_>,
        mut out: Writer<'_, '_>,
    ) -> Option<()> {
        let model = self.scope.model;
        let field = |variant: usize| &model.records()[union.variants[variant]].fields[0];
        let mut possible = (0..union.variants.len())
            .filter(|&it| is_spelt_as(model, &field(it).shape, node.json_type()));
        // With one to choose from, its own faults say more than that none fits.
        let chosen = match possible.clone().count() {
            1 => possible.next(),
            _ => possible.find(|&it| self.fits(node, &field(it).shape)),
        };
        match chosen {
            Some(variant) => self.value(node, out.variant(variant).field(field(variant))),
            None if self.blob.halted.is_some() => None,
            None => self.reader.wrong_type(node, &describe::either(model, union)),
        }
    }

    /// Decodes a value only to learn whether it has a fault.
    fn fits(&mut self, node: Node<'_>, shape: &Shape) -> bool {
        // Alternatives inside alternatives multiply the tries, so each counts against the limit on expansion.
        if self.blob.spend(node.raw().len() + shape.size).is_none() {
            return false;
        }
        let trial = self.blob.start_trial();
        let none = self.reader.faults.fork();
        let faults = std::mem::replace(self.reader.faults, none);
        let muted = std::mem::replace(&mut self.reader.muted, false);
        self.value(node, Writer::new(self.scope.model, shape, &mut vec![0; shape.size]));
        self.reader.muted = muted;
        self.blob.end_trial(trial);
        std::mem::replace(self.reader.faults, faults).mark() == 0 && self.blob.halted.is_none()
    }
}
