//! The value of a field that a save lacks. The compiler's decoder is not at hand, as a game links no JSON.

use uuid::Uuid;

use super::Reviver;
use super::convert::{Basis, Flaw, room_for, write_choice, write_float, write_integer, write_text};
use super::names::find_key;
use crate::model::{Field, Form, RecordShape, Shape};
use crate::plain::bytes_of;
use crate::value::Value;

const UNUSABLE: &str = "it is new, and its default cannot be used outside content";

impl Reviver<'_> {
    pub(super) fn fill(&mut self, field: &Field, to: &mut [u8], basis: Basis) -> Result<(), Flaw> {
        match (&field.default, basis) {
            (_, Basis::Level) | (None, Basis::Initial) => {}
            (Some(default), _) => self.encode(default, &field.shape, to)?,
            (None, Basis::Nothing) if self.takes_zeros => self.has_left_zeros = true,
            (None, Basis::Nothing) if field.may_be_left_out() => {}
            (None, Basis::Nothing) => return Err("it is new, and has no default".into()),
        }
        Ok(())
    }

    fn encode(&mut self, value: &Value, shape: &Shape, to: &mut [u8]) -> Result<(), Flaw> {
        let (catalog, model) = (self.catalog, self.catalog.model());
        let missing =
            || Flaw::from(format!("it is new, and the content does not have its default, {value}"));
        to.fill(0);
        match (&shape.form, value) {
            (Form::Optional(_), Value::Null) => {}
            (Form::Optional(inner), _) => {
                to[inner.size] = 1;
                self.encode(value, inner, &mut to[..inner.size])?;
            }
            (Form::Boolean, Value::Boolean(boolean)) => to[0] = (*boolean).into(),
            (Form::Integer(_), Value::Integer(integer)) => write_integer(*integer, shape, to)?,
            (Form::Integer(_), Value::Text(digits)) => {
                write_integer(digits.parse().map_err(|_| UNUSABLE)?, shape, to)?
            }
            (Form::Floats(floats), _) => {
                let lanes = if let Value::List(lanes) = value {
                    lanes
                } else {
                    std::slice::from_ref(value)
                };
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
                    &(find_key(catalog, *table, &key).ok_or_else(missing)? as u32).to_le_bytes(),
                );
            }
            (Form::Record(record), Value::Object(_)) => {
                self.encode_fields(value, &model.records()[*record], to)?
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
                self.encode_fields(
                    value,
                    &model.records()[union.variants[tag]],
                    &mut to[union.align..],
                )?;
            }
            (Form::Array { .. } | Form::SmallList { .. }, Value::List(items)) => {
                let (item, to) = room_for(items.len(), shape, to)?;
                items.iter().zip(to).try_for_each(|(value, to)| self.encode(value, item, to))?;
            }
            // Any other text, list or map would have to lie in the catalog.
            (Form::Text(_), Value::Text(text)) if text.is_empty() => {}
            (Form::List { .. }, Value::List(items)) if items.is_empty() => {}
            (Form::Map { .. }, Value::Object(members)) if members.is_empty() => {}
            _ => return Err(UNUSABLE.into()),
        }
        Ok(())
    }

    fn encode_fields(
        &mut self,
        object: &Value,
        record: &RecordShape,
        to: &mut [u8],
    ) -> Result<(), Flaw> {
        record.fields.iter().try_for_each(|field| match object.get(&field.name.id) {
            Some(value) => self.encode(value, &field.shape, &mut to[field.range()]),
            None => self.fill(field, &mut to[field.range()], Basis::Nothing),
        })
    }
}
