//! The JSON Schema of each field type, both whole and as a layer's patch may give it.
#![warn(clippy::wildcard_enum_match_arm)]

use precast_core::model::{
    Field, Form, Model, RecordShape, Scalar, Shape, SpanSort, Structure, Target, UnionShape,
};
use precast_core::schema::{Count, Name};
use serde_json::{Value as Json, json};

use super::build::{
    KEY, complete, counted, defined, described, floats, integer, object, string, tagged, text,
};
use crate::decode::{DROP, ON_LISTS, ON_NUMBERS};
use crate::source::conventions::REPLACE;
use crate::source::json_value;

/// The prefix that names a type's form in a patch. No id has a `$`, so it cannot clash.
const PART: &str = "$patch.";

const KEY_OR_NONE: &str = "^[A-Za-z0-9_.:-]{0,64}$";

pub(super) struct Generator<'a> {
    pub model: &'a Model,
}

impl Generator<'_> {
    pub fn record(&self, record: &RecordShape) -> Json {
        if !record.is_tuple {
            return self.fields(record, record.fields.iter());
        }
        let items =
            record.fields.iter().map(|field| described(self.shape(&field.shape), &field.name));
        let needed =
            record.fields.iter().rposition(|it| !it.may_be_left_out()).map_or(0, |last| last + 1);
        let tuple = json!({ "type": "array", "items": Vec::from_iter(items), "minItems": needed, "maxItems": record.fields.len() });
        described(tuple, &record.name)
    }

    /// An object with these fields, described as the record is.
    pub fn fields<'f>(
        &self,
        record: &RecordShape,
        fields: impl Iterator<Item = &'f Field> + Clone,
    ) -> Json {
        let property = |field: &Field| {
            let mut schema = described(self.shape(&field.shape), &field.name);
            if let Some(default) = &field.default {
                schema["default"] = json_value(default);
            }
            schema
        };
        let required = fields.clone().filter(|field| !field.may_be_left_out());
        let required = Vec::from_iter(required.map(|field| field.name.id.as_str()));
        let properties = fields.map(|field| (&*field.name.id, property(field)));
        described(object(properties, &required), &record.name)
    }

    /// What a patch may give for a value. Only the compiler, which has the base, can tell whether a
    /// record must be complete.
    pub fn change(&self, shape: &Shape) -> Json {
        let whole = complete([(REPLACE, self.shape(shape))]);
        json!({ "if": { "type": "object", "required": [REPLACE] }, "then": whole, "else": self.part(shape) })
    }

    /// A value as a patch gives it in part, without `$replace`.
    fn part(&self, shape: &Shape) -> Json {
        let model = self.model;
        let named = |name: &Name| defined(&format!("{PART}{}", name.id));
        match shape.structure() {
            Structure::Record(record) if model.records()[record].is_tuple => self.shape(shape),
            Structure::Union(union) if model.unions()[union].is_untagged() => self.shape(shape),
            Structure::Record(record) => named(&model.records()[record].name),
            Structure::Union(union) => named(&model.unions()[union].name),
            Structure::Optional(inner) => {
                json!({ "if": { "type": "object" }, "then": self.part(inner), "else": self.shape(shape) })
            }
            Structure::Reference(Target::Span(ty)) if ty.sort == SpanSort::Boxed => {
                self.part(model.item(ty))
            }
            Structure::Reference(Target::Span(ty)) if ty.sort == SpanSort::Map => {
                let keys = json!({ "type": "array", "items": { "type": "string" } });
                json!({ "type": "object", "properties": { DROP: keys }, "additionalProperties": self.change(model.item(ty)) })
            }
            Structure::Scalar(_) | Structure::Reference(_) | Structure::Sequence(_) => {
                let operations = match shape.list_item(model.pools()) {
                    Some((item, _)) => ON_LISTS
                        .map(|key| (key, json!({ "type": "array", "items": self.shape(item) }))),
                    None if shape.is_number() => {
                        ON_NUMBERS.map(|key| (key, json!({ "type": "number" })))
                    }
                    None => return self.shape(shape),
                };
                json!({ "if": { "type": "object" }, "then": object(operations, &[]), "else": self.shape(shape) })
            }
        }
    }

    /// A record as a patch gives it, with any of its fields.
    pub fn part_of_record(&self, record: &RecordShape) -> Json {
        let fields = record.fields.iter();
        object(fields.map(|it| (&*it.name.id, described(self.change(&it.shape), &it.name))), &[])
    }

    /// A union, with the schema that `variant` gives for each variant.
    fn union(&self, union: &UnionShape, variant: fn(&Self, &RecordShape) -> Json) -> Json {
        let variants = union.variants.iter().map(|&at| &self.model.records()[at]);
        tagged(&union.tag, variants.map(|it| (&*it.name.id, variant(self, it))).collect())
    }

    /// The entry of `definitions` for a named type, or for its form in a patch.
    pub fn named_type(&self, name: &str) -> Option<Json> {
        let model = self.model;
        let part = name.strip_prefix(PART);
        let shape = model.named(part.unwrap_or(name))?;
        Some(match (model.union_of(shape), part) {
            (Some(union), _) if union.is_untagged() => {
                let alternatives = union
                    .variants
                    .iter()
                    .map(|&it| self.shape(&model.records()[it].fields[0].shape));
                described(json!({ "anyOf": Vec::from_iter(alternatives) }), &union.name)
            }
            (Some(union), None) => described(self.union(union, Self::record), &union.name),
            (Some(union), Some(_)) => {
                let mut part = self.union(union, Self::part_of_record);
                part["required"] = json!([]);
                part
            }
            (None, None) => self.record(model.record_of(shape)?),
            (None, Some(_)) => self.part_of_record(model.record_of(shape)?),
        })
    }

    /// The schema of a whole value.
    fn shape(&self, shape: &Shape) -> Json {
        let model = self.model;
        // Draft 7 ignores whatever stands beside a `$ref`.
        let named = |name: &Name| json!({ "allOf": [defined(&name.id)] });
        let list = |item: &Shape, count, unique: bool| {
            let array =
                json!({ "type": "array", "items": self.shape(item), "uniqueItems": unique });
            counted(array, count, "Items")
        };
        match &shape.form {
            Form::Scalar(Scalar::Boolean) => json!({ "type": "boolean" }),
            Form::Scalar(Scalar::Integer(range)) => integer(range, shape.size),
            Form::Scalar(Scalar::Floats(lanes)) => floats(lanes),
            Form::Scalar(Scalar::Uuid) => {
                text("^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$")
            }
            Form::Text(limits) => string(limits, None),
            Form::Scalar(Scalar::SmallText(limits)) => string(limits, Some(shape.text_capacity())),
            Form::Scalar(Scalar::Enum(choices)) => json!({ "enum": **choices }),
            Form::Entity { .. } | Form::Asset { .. } | Form::Level => text(KEY),
            Form::FarEntity { .. } => text("^[A-Za-z0-9_.:-]{1,64}/[A-Za-z0-9_.:-]{1,64}$"),
            Form::Definition { table } => match model.tables()[*table].key_field() {
                Some(key) => self.shape(&key.shape),
                None => json!({ "type": "string" }),
            },
            Form::Record(record) => named(&model.records()[*record].name),
            Form::Union(union) => named(&model.unions()[*union].name),
            Form::Boxed { pool } => self.shape(&model.pools()[*pool].item),
            Form::List { pool, count, unique } => list(&model.pools()[*pool].item, *count, *unique),
            Form::SmallList { item, capacity, count, unique } => {
                list(item, count.at_most(*capacity), *unique)
            }
            Form::Array { item, length } => list(item, Count::exactly(*length), false),
            Form::Map { pool, count } => counted(
                json!({ "type": "object", "additionalProperties": self.shape(&model.pools()[*pool].item) }),
                *count,
                "Properties",
            ),
            Form::Optional(inner) => {
                let given = match inner.target().filter(|target| target.empty_text_is_none()) {
                    Some(Target::FarEntity) => {
                        json!({ "anyOf": [self.shape(inner), { "const": "" }] })
                    }
                    Some(_) => text(KEY_OR_NONE),
                    None => self.shape(inner),
                };
                json!({ "anyOf": [given, { "type": "null" }] })
            }
        }
    }
}
