//! A default as bytes. The compiler's decoder is not at hand, as a game links no JSON.

use uuid::Uuid;

use super::sequences::room_for;
use super::{Basis, Convert, Flaw, write_choice, write_float, write_integer, write_text};
use crate::model::{Form, RecordShape, Shape};
use crate::schema::plain::bytes_of;
use crate::schema::value::Value;

const UNUSABLE: &str = "it is new, and its default is not valid";

pub(super) fn encode<'a>(
    into: &mut impl Convert<'a>,
    value: &Value,
    shape: &'a Shape,
    to: &mut [u8],
) -> Result<(), Flaw> {
    let catalog = into.catalog();
    let model = into.catalog().model();
    let missing =
        || Flaw::from(format!("it is new, and the content does not have its default, {value}"));
    to.fill(0);
    match (&shape.form, value) {
        (Form::Optional(_), Value::Null) => {}
        (Form::Optional(inner), _) => {
            to[inner.size] = 1;
            encode(into, value, inner, &mut to[..inner.size])?;
        }
        (Form::Boolean, Value::Boolean(boolean)) => to[0] = (*boolean).into(),
        (Form::Integer(_), Value::Integer(integer)) => write_integer(*integer, shape, to)?,
        (Form::Integer(_), Value::Text(digits)) => {
            write_integer(digits.parse().map_err(|_| UNUSABLE)?, shape, to)?
        }
        (Form::Floats(floats), _) => {
            let lanes =
                if let Value::List(lanes) = value { lanes } else { std::slice::from_ref(value) };
            for (lane, to) in lanes.iter().zip(to.chunks_exact_mut(floats.width)) {
                write_float(lane.as_f64().ok_or(UNUSABLE)?, to);
            }
        }
        (Form::Uuid, Value::Text(text)) => {
            to.copy_from_slice(Uuid::try_parse(text).map_err(|_| UNUSABLE)?.as_bytes())
        }
        (Form::SmallText(_), Value::Text(text)) => write_text(text, to)?,
        (Form::Enum(_), Value::Text(choice)) => write_choice(choice, shape, to)?,
        (Form::Asset { .. }, Value::Text(key)) => {
            to.copy_from_slice(bytes_of(&catalog.find_asset(key).ok_or_else(missing)?))
        }
        (Form::Level, Value::Text(id)) => {
            to.copy_from_slice(bytes_of(&catalog.find_level(id).ok_or_else(missing)?))
        }
        (Form::Definition { table }, _) => {
            let key = value.as_str().map_or_else(|| value.to_string(), String::from);
            to.copy_from_slice(
                &(catalog.raw_table(*table).find_printed(&key).ok_or_else(missing)? as u32)
                    .to_le_bytes(),
            );
        }
        (Form::Record(record), Value::Object(_)) => {
            encode_fields(into, value, &model.records()[*record], to)?
        }
        (Form::Union(union), _) => {
            let union = &model.unions()[*union];
            let name = value.get(&union.tag).unwrap_or(value).as_str();
            let tag = union
                .variants
                .iter()
                .position(|&variant| Some(&*model.records()[variant].name.id) == name)
                .ok_or(UNUSABLE)?;
            to[0] = tag as u8;
            encode_fields(
                into,
                value,
                &model.records()[union.variants[tag]],
                &mut to[union.align..],
            )?;
        }
        (Form::Array { .. } | Form::SmallList { .. }, Value::List(items)) => {
            let (item, to) = room_for(items.len(), shape, to)?;
            items.iter().zip(to).try_for_each(|(value, to)| encode(into, value, item, to))?;
        }
        (Form::Text(_), Value::Text(text)) if text.is_empty() => {}
        (Form::List { .. }, Value::List(items)) if items.is_empty() => {}
        (Form::Map { .. }, Value::Object(members)) if members.is_empty() => {}
        (Form::Text(_) | Form::List { .. } | Form::Map { .. } | Form::Boxed { .. }, _) => {
            into.default_span(value, shape, to)?
        }
        (Form::FarEntity { .. }, Value::Text(id)) if !id.is_empty() => {
            into.default_span(value, shape, to)?
        }
        _ => return Err(UNUSABLE.into()),
    }
    Ok(())
}

fn encode_fields<'a>(
    into: &mut impl Convert<'a>,
    object: &Value,
    record: &'a RecordShape,
    to: &mut [u8],
) -> Result<(), Flaw> {
    record.fields.iter().try_for_each(|field| match object.get(&field.name.id) {
        Some(value) => encode(into, value, &field.shape, &mut to[field.range()]),
        None => into.fill(field, &mut to[field.range()], Basis::Nothing),
    })
}
