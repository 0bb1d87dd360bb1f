//! Describes in words the values that a field accepts, for the help in diagnostics.
#![warn(clippy::wildcard_enum_match_arm)]

use precast_core::model::{Floats, Form, Integer, Model, RecordShape, Scalar, Shape, UnionShape};
use precast_core::schema::Count;

/// Describes a range of integers. The maximum of a 32-bit or 64-bit type is no help to a designer,
/// so it is left out unless `wanted`.
pub(super) fn integers(integer: &Integer, size: usize, wanted: bool) -> String {
    let unbounded =
        !wanted && size >= 4 && integer.max == (1 << (8 * size - usize::from(integer.signed))) - 1;
    if unbounded && integer.min >= 0 {
        format!("at least {}", integer.min)
    } else {
        format!("from {} to {}", integer.min, integer.max)
    }
}

pub(crate) fn floats(floats: &Floats) -> Option<String> {
    let range = &floats.range;
    if let (Some(min), Some(max), None, None) = (&range.min, &range.max, &range.above, &range.below)
    {
        return Some(format!("from {min} to {max}"));
    }
    let bounds = [
        ("at least", &range.min),
        ("above", &range.above),
        ("at most", &range.max),
        ("below", &range.below),
    ];
    let bounds: Vec<_> = bounds
        .iter()
        .filter_map(|(words, bound)| Some(format!("{words} {}", bound.as_ref()?)))
        .collect();
    (!bounds.is_empty()).then(|| bounds.join(" and "))
}

pub(super) fn count(count: Count) -> String {
    match (count.min.filter(|&min| min > 0), count.max) {
        (Some(min), Some(max)) if min == max => format!("exactly {min}"),
        (Some(min), Some(max)) => format!("from {min} to {max}"),
        (None, Some(max)) => format!("at most {max}"),
        (min, None) => format!("at least {}", min.unwrap_or(0)),
    }
}

pub(super) fn tuple(record: &RecordShape) -> String {
    format!(
        "an array of `{}`",
        Vec::from_iter(record.fields.iter().map(|it| &*it.name.id)).join("`, `")
    )
}

pub(super) fn either(model: &Model, union: &UnionShape) -> String {
    let alternatives =
        union.variants.iter().map(|&variant| &model.records()[variant].fields[0].shape);
    let mut described = Vec::from_iter(alternatives.take(8).map(|it| match model.union_of(it) {
        Some(_) => "another value".into(),
        None => shape(model, it),
    }));
    described.dedup();
    described.join(", or ")
}

pub(super) fn shape(model: &Model, shape: &Shape) -> String {
    match &shape.form {
        Form::Scalar(Scalar::Boolean) => "`true` or `false`".into(),
        Form::Scalar(Scalar::Integer(integer)) => {
            format!("an integer ({})", integers(integer, shape.size, false))
        }
        Form::Scalar(Scalar::Floats(lanes)) if lanes.lanes > 1 => {
            format!("an array of {} numbers", lanes.lanes)
        }
        Form::Scalar(Scalar::Floats(number)) => {
            floats(number).map_or("a number".into(), |range| format!("a number ({range})"))
        }
        Form::Scalar(Scalar::Uuid) => "a UUID".into(),
        Form::Text(_) | Form::Scalar(Scalar::SmallText(_)) => "a string".into(),
        Form::Scalar(Scalar::Enum(choices)) if choices.len() <= 8 => {
            format!("one of `{}`", choices.join("`, `"))
        }
        Form::Scalar(Scalar::Enum(choices)) => format!("a name such as `{}`", choices[0]),
        Form::Entity { .. } => "the id of an entity in this level".into(),
        Form::FarEntity { .. } => "a level and an entity, as `\"level/entity\"`".into(),
        Form::Asset { .. } => "the key of an asset".into(),
        Form::Level => "the id of a level".into(),
        Form::Definition { table } => {
            format!("the key of a record in `{}`", model.tables()[*table].record.name.id)
        }
        Form::Record(record) if model.records()[*record].is_tuple => {
            tuple(&model.records()[*record])
        }
        Form::Union(union) if model.unions()[*union].is_untagged() => {
            either(model, &model.unions()[*union])
        }
        Form::Record(_) | Form::Union(_) | Form::Map { .. } => "an object".into(),
        Form::Boxed { pool } => match model.record_of(&model.pools()[*pool].item) {
            Some(record) if record.is_tuple => tuple(record),
            _ => "an object".into(),
        },
        Form::List { .. } | Form::SmallList { .. } | Form::Array { .. } => "an array".into(),
        Form::Optional(inner) => self::shape(model, inner),
    }
}
