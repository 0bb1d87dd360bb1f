//! The JSON Schema of each field type, both whole and as a layer's patch may give it.

use precast_core::model::{Field, Form, Model, RecordShape, Scalar, Shape};
use precast_core::schema::{Count, Name};
use serde_json::{Map, Value as Json, json};

use super::build::{
    KEY, complete, counted, described, floats, integer, object, string, tagged, text,
};
use crate::decode::REPLACE;
use crate::source::json_value;

/// Starts the name of a type as a patch gives it. No id has a `$`.
const PART: &str = "$patch.";

const KEY_OR_NONE: &str = "^[A-Za-z0-9_.:-]{0,64}$";

pub(super) struct Generator<'a> {
    pub model: &'a Model,
}

impl Generator<'_> {
    pub fn record(&self, record: &RecordShape) -> Json {
        let property = |field: &Field| {
            let mut schema = described(self.shape(&field.shape), &field.name);
            if let Some(default) = &field.default {
                schema["default"] = json_value(default);
            }
            schema
        };
        let required: Vec<_> = record
            .fields
            .iter()
            .filter(|field| !field.may_be_left_out())
            .map(|field| field.name.id.as_str())
            .collect();
        described(
            object(
                record.fields.iter().map(|field| (field.name.id.as_str(), property(field))),
                &required,
            ),
            &record.name,
        )
    }

    /// What a patch may give for a value. Whether a new record is complete needs the base, and so the compiler.
    pub fn change(&self, shape: &Shape) -> Json {
        let whole = complete([(REPLACE, self.shape(shape))]);
        json!({ "if": { "type": "object", "required": [REPLACE] }, "then": whole, "else": self.part(shape) })
    }

    fn part(&self, shape: &Shape) -> Json {
        let model = self.model;
        let named = |name: &Name| json!({ "$ref": format!("#/definitions/{PART}{}", name.id) });
        match &shape.form {
            Form::Record(record) => named(&model.records()[*record].name),
            Form::Union(union) => named(&model.unions()[*union].name),
            Form::Boxed { pool } => self.part(&model.pools()[*pool].item),
            Form::Map { pool, .. } => {
                json!({ "type": "object", "additionalProperties": self.change(&model.pools()[*pool].item) })
            }
            Form::Optional(inner) => {
                json!({ "if": { "type": "object" }, "then": self.part(inner), "else": self.shape(shape) })
            }
            _ => self.shape(shape),
        }
    }

    /// Any members of a named type.
    fn part_of_named(&self, shape: &Shape) -> Json {
        let members = |record: usize| {
            let fields = self.model.records()[record].fields.iter();
            object(
                fields.map(|it| (&*it.name.id, described(self.change(&it.shape), &it.name))),
                &[],
            )
        };
        match shape.form {
            Form::Record(record) => members(record),
            Form::Union(union) => {
                let union = &self.model.unions()[union];
                let variant = |&at: &usize| (&*self.model.records()[at].name.id, members(at));
                let mut schema = tagged(&union.tag, union.variants.iter().map(variant).collect());
                schema["required"] = json!([]);
                schema
            }
            _ => false.into(),
        }
    }

    /// With `parts`, also each type as a patch may give it.
    pub fn named_types(&self, parts: bool) -> Json {
        let model = self.model;
        let mut types = Map::new();
        for id in model.schema().stored().types.into_iter().map(|named| named.record.name.id) {
            let schema = match model.named(&id).map(|shape| &shape.form) {
                Some(Form::Record(record)) => self.record(&model.records()[*record]),
                Some(Form::Union(union)) => {
                    let union = &model.unions()[*union];
                    let variants = union.variants.iter().map(|&variant| &model.records()[variant]);
                    described(
                        tagged(
                            &union.tag,
                            variants
                                .map(|variant| (variant.name.id.as_str(), self.record(variant)))
                                .collect(),
                        ),
                        &union.name,
                    )
                }
                _ => continue,
            };
            if let Some(shape) = model.named(&id).filter(|_| parts) {
                types.insert(format!("{PART}{id}"), self.part_of_named(shape));
            }
            types.insert(id, schema);
        }
        types.into()
    }

    fn shape(&self, shape: &Shape) -> Json {
        let model = self.model;
        // Draft 7 ignores whatever stands beside a `$ref`.
        let named =
            |name: &Name| json!({ "allOf": [{ "$ref": format!("#/definitions/{}", name.id) }] });
        let list = |item: &Shape, count, unique: bool| {
            counted(
                json!({ "type": "array", "items": self.shape(item), "uniqueItems": unique }),
                count,
                "Items",
            )
        };
        match &shape.form {
            Form::Scalar(Scalar::Boolean) => json!({ "type": "boolean" }),
            Form::Scalar(Scalar::Integer(range)) => integer(range, shape.size),
            Form::Scalar(Scalar::Floats(lanes)) => floats(lanes),
            Form::Scalar(Scalar::Uuid) => {
                text("^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$")
            }
            Form::Text(limits) => string(limits, None),
            Form::Scalar(Scalar::SmallText(limits)) => string(limits, Some(shape.size - 1)),
            Form::Scalar(Scalar::Enum(choices)) => json!({ "enum": choices.ids }),
            Form::Entity { .. } | Form::Asset { .. } | Form::Level => text(KEY),
            Form::FarEntity { .. } => text("^[A-Za-z0-9_.:-]{1,64}/[A-Za-z0-9_.:-]{1,64}$"),
            Form::Definition { table } => {
                let table = &model.tables()[*table];
                self.shape(&table.record.fields[table.key].shape)
            }
            Form::Record(record) => named(&model.records()[*record].name),
            Form::Union(union) => named(&model.unions()[*union].name),
            Form::Boxed { pool } => self.shape(&model.pools()[*pool].item),
            Form::List { pool, count, unique } => list(&model.pools()[*pool].item, *count, *unique),
            Form::SmallList { item, capacity, count, unique } => list(
                item,
                Count { max: count.max.into_iter().chain([*capacity as u32]).min(), ..*count },
                *unique,
            ),
            Form::Array { item, length } => {
                list(item, Count { min: Some(*length as u32), max: Some(*length as u32) }, false)
            }
            Form::Map { pool, count } => counted(
                json!({ "type": "object", "additionalProperties": self.shape(&model.pools()[*pool].item) }),
                *count,
                "Properties",
            ),
            Form::Optional(inner) => {
                let given = match inner.form {
                    Form::Entity { .. } | Form::Asset { .. } => text(KEY_OR_NONE),
                    Form::FarEntity { .. } => {
                        json!({ "anyOf": [self.shape(inner), { "const": "" }] })
                    }
                    _ => self.shape(inner),
                };
                json!({ "anyOf": [given, { "type": "null" }] })
            }
        }
    }
}
