//! Small builders for the parts of a JSON Schema.

use precast_core::model::{Floats, Integer, TextLimits};
use precast_core::schema::{Count, Name};
use serde_json::{Map, Value as Json, json};

use super::ecma_pattern::ecma_pattern;
use crate::compile::level::measures;
use crate::source::json_value;

pub(super) const SLUG: &str = "^[a-z0-9-]{1,64}$";

pub(super) const KEY: &str = "^[A-Za-z0-9_.:-]{1,64}$";

pub(super) const RECORD_KEY: &str = r"^[^\x00-\x1f\x7f-\x9f]{1,255}$";

pub(super) fn object<'a>(
    properties: impl IntoIterator<Item = (&'a str, Json)>,
    required: &[&str],
) -> Json {
    let properties: Map<_, _> =
        properties.into_iter().map(|(key, schema)| (key.to_owned(), schema)).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

/// An object whose properties are all required.
pub(super) fn complete<const N: usize>(properties: [(&str, Json); N]) -> Json {
    let required = properties.each_ref().map(|(key, _)| *key);
    object(properties, &required)
}

/// What a reference to an entry of `definitions` starts with.
pub(super) const DEFINITIONS: &str = "#/definitions/";

/// A reference to an entry of `definitions`.
pub(super) fn defined(name: &str) -> Json {
    json!({ "$ref": format!("{DEFINITIONS}{name}") })
}

pub(super) fn top_level(mut schema: Json) -> Json {
    schema["properties"]["$schema"] = json!({});
    schema
}

pub(super) fn text(pattern: &str) -> Json {
    json!({ "type": "string", "pattern": pattern })
}

pub(super) fn set_of(items: Json) -> Json {
    json!({ "type": "array", "items": items, "uniqueItems": true })
}

pub(super) fn described(mut schema: Json, name: &Name) -> Json {
    for (key, words) in [("title", &name.label), ("description", &name.help)] {
        if !words.is_empty() {
            schema[key] = words.as_str().into();
        }
    }
    schema
}

pub(super) fn counted(mut schema: Json, count: Count, noun: &str) -> Json {
    for (prefix, bound) in [("min", count.min), ("max", count.max)] {
        if let Some(bound) = bound {
            schema[format!("{prefix}{noun}")] = bound.into();
        }
    }
    schema
}

pub(super) fn integer(integer: &Integer, size: usize) -> Json {
    let [min, max] = [integer.min, integer.max].map(|bound| json_value(&bound.into()));
    if size < 8 {
        return json!({ "type": "integer", "minimum": min, "maximum": max });
    }
    json!({ "type": ["integer", "string"], "minimum": min, "maximum": max, "pattern": if integer.min < 0 { "^-?[0-9]+$" } else { "^[0-9]+$" } })
}

pub(super) fn floats(floats: &Floats) -> Json {
    let range = &floats.range;
    let most = if floats.width == 4 { 3.402_823_5e38 } else { f64::MAX };
    let mut number = json!({ "type": "number", "minimum": -most, "maximum": most });
    for (key, bound) in [
        ("minimum", &range.min),
        ("maximum", &range.max),
        ("exclusiveMinimum", &range.above),
        ("exclusiveMaximum", &range.below),
    ] {
        if let Some(bound) =
            bound.as_ref().filter(|bound| bound.as_f64().is_some_and(|bound| bound.abs() <= most))
        {
            number[key] = json_value(bound);
        }
    }
    if floats.lanes == 1 {
        number
    } else {
        json!({ "type": "array", "items": number, "minItems": floats.lanes, "maxItems": floats.lanes })
    }
}

pub(super) fn numbers(lanes: usize, positive: bool) -> Json {
    floats(&measures(lanes, positive))
}

pub(super) fn string(limits: &TextLimits, capacity: Option<usize>) -> Json {
    let length = capacity.map_or(limits.length, |bytes| limits.length.at_most(bytes));
    let pattern = limits.pattern.as_deref().and_then(ecma_pattern);
    counted(pattern.as_deref().map_or(json!({ "type": "string" }), text), length, "Length")
}

/// An object whose `tag` chooses its schema. `if` gives editors better messages than `oneOf`.
pub(super) fn tagged(tag: &str, variants: Vec<(&str, Json)>) -> Json {
    if variants.is_empty() {
        return false.into();
    }
    let names: Vec<_> = variants.iter().map(|(name, _)| *name).collect();
    let cases = variants.into_iter().map(|(name, mut schema)| {
        schema["properties"][tag] = json!({});
        json!({ "if": { "properties": { tag: { "const": name } }, "required": [tag] }, "then": schema })
    });
    json!({ "type": "object", "properties": { tag: { "enum": names } }, "required": [tag], "allOf": cases.collect::<Vec<_>>() })
}
