//! Works out enough of a merged record for its descendants to be decoded: which variant each union holds, which
//! optionals are present, and which keys each map has. Its numbers are not kept up, since core makes the real values.

use std::collections::BTreeMap;

use precast_core::model::{Model, RecordShape, Shape, SpanSort, Structure, Target, UnionShape};
use precast_core::schema::value::Value;

use super::operations::{APPEND, DROP};
use crate::source::conventions::REPLACE;

type Members = BTreeMap<String, Value>;

/// A table's record, as `given` leaves the one `beneath`.
pub(crate) fn outcome(
    model: &Model,
    record: &RecordShape,
    beneath: Option<&Value>,
    given: Value,
) -> Value {
    fields(model, (Some(record), model.shapes_of(record)), beneath.cloned(), given)
}

fn members_of(value: Option<Value>) -> Members {
    if let Some(Value::Object(members)) = value {
        members.into_iter().collect()
    } else {
        Members::new()
    }
}

fn items_of(value: Option<Value>) -> Vec<Value> {
    if let Some(Value::List(items)) = value { items } else { Vec::new() }
}

fn value(model: &Model, shape: &Shape, beneath: Option<Value>, given: Value) -> Value {
    let Value::Object(_) = given else { return given };
    if let Some(whole) = given.get(REPLACE) {
        return whole.clone();
    }
    let beneath = beneath.filter(|value| *value != Value::Null);
    match shape.structure() {
        Structure::Optional(inner) => value(model, inner, beneath, given),
        Structure::Record(record) => {
            fields(model, (Some(&model.records()[record]), None), beneath, given)
        }
        Structure::Union(union) if model.unions()[union].is_untagged() => given,
        Structure::Union(union) => {
            fields(model, (None, Some(&model.unions()[union])), beneath, given)
        }
        Structure::Reference(Target::Span(ty)) if ty.sort == SpanSort::Boxed => {
            value(model, model.item(ty), beneath, given)
        }
        Structure::Reference(Target::Span(ty)) if ty.sort == SpanSort::Map => {
            let mut entries = members_of(beneath);
            let mut given = members_of(Some(given));
            items_of(given.remove(DROP))
                .iter()
                .filter_map(Value::as_str)
                .for_each(|key| _ = entries.remove(key));
            for (key, given) in given {
                let merged = value(model, model.item(ty), entries.remove(&key), given);
                entries.insert(key, merged);
            }
            Value::object(entries)
        }
        Structure::Scalar(_) => beneath.unwrap_or_default(),
        Structure::Reference(_) | Structure::Sequence(_) => {
            let mut given = members_of(Some(given));
            let dropped = items_of(given.remove(DROP));
            let dropped = foldhash::HashSet::from_iter(dropped.iter().filter_map(Value::as_str));
            let mut items = items_of(beneath);
            items.retain(|item| item.as_str().is_none_or(|name| !dropped.contains(name)));
            Value::list(items.into_iter().chain(items_of(given.remove(APPEND))))
        }
    }
}

/// An object that has the fields of a record, or of a union's variant, or of both.
fn fields(
    model: &Model,
    (shared, union): (Option<&RecordShape>, Option<&UnionShape>),
    beneath: Option<Value>,
    given: Value,
) -> Value {
    let mut has_base = [beneath.is_some(); 2];
    let mut members = members_of(beneath);
    let variant = union.and_then(|union| {
        if let Some(tag) = given.get(&union.tag).filter(|&tag| Some(tag) != members.get(&union.tag))
        {
            members.retain(|id, _| shared.is_some_and(|record| record.field(id).is_some()));
            members.insert(union.tag.clone(), tag.clone());
            has_base[1] = false;
        }
        let tag = members.get(&union.tag)?.as_str()?;
        union.variants.iter().map(|&it| &model.records()[it]).find(|it| it.name.id == tag)
    });
    for (id, given) in members_of(Some(given)) {
        let field = [shared, variant].into_iter().zip(has_base).find_map(|(record, has_base)| {
            let at =
                record?.field(&id).filter(|&at| Some(at) != record.and_then(|it| it.flattened))?;
            Some((&record?.fields[at], has_base))
        });
        if let Some((field, has_base)) = field {
            let beneath =
                members.remove(&id).or_else(|| field.default.clone().filter(|_| has_base));
            members.insert(id, value(model, &field.shape, beneath, given));
        }
    }
    Value::object(members)
}
