//! Writes a schema's defaults as bytes. The compiler's decoder cannot do it for a game, which links no JSON parser.

use std::collections::BTreeMap;

use super::error::{ConvertError, INVALID};
use crate::memory::bits::has_bit;
use crate::model::{
    Field, Model, RecordShape, RecordWriter, Shape, SpanSort, SpanType, Structure, Target, Writer,
};
use crate::schema::plain::Span;
use crate::schema::value::Value;

const UNUSABLE: &str = "it is new, and its default is not valid";

/// What the bytes that are written into hold beforehand, and so what a new field becomes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Basis {
    /// The entity as its level has it now, which a new field keeps.
    Level,
    /// The value that the game starts with, which a new field keeps unless it has a default.
    Initial,
    /// A definition's value in each field that has a bit here, and zeros in the rest.
    Definition(u64),
    /// Zeros. A new field needs a default.
    Nothing,
}

impl Basis {
    /// The basis of one of a record's fields.
    pub fn of_field(self, index: usize) -> Self {
        match self {
            Self::Definition(covered) if has_bit(&[covered], index) => Self::Level,
            Self::Definition(_) => Self::Nothing,
            Self::Level | Self::Initial | Self::Nothing => self,
        }
    }
}

/// A destination for default values: a layer's blob, a save being loaded, or starting values.
pub(crate) trait Encoder<'a>: Sized {
    /// The game's model.
    fn model(&self) -> &'a Model;

    /// Writes the asset, level, definition or far link that a key names. `None` if the content lacks it.
    fn write_key(&self, key: &str, to: Writer<'_, '_>) -> Option<()>;

    /// Stores a default that is text, a list, a map or a boxed record, usually with [`encode_items`].
    fn store_default(&mut self, value: &Value, ty: SpanType) -> Result<Span, ConvertError>;

    /// Returns whether a new field with no default may stay zero, and if so notes that a recipe must run.
    fn try_leave_zeros(&mut self) -> bool {
        false
    }

    /// Whether a recipe will be run for this field, and checked for having set each reference in it.
    fn is_left_to_recipe(&self, _: &Field) -> bool {
        false
    }

    /// Gives a new field its first value.
    fn fill(
        &mut self,
        field: &'a Field,
        to: Writer<'a, '_>,
        basis: Basis,
    ) -> Result<(), ConvertError> {
        match (&field.default, basis) {
            (_, Basis::Level | Basis::Definition(_)) | (None, Basis::Initial) => Ok(()),
            (Some(default), _) => self.encode(default, to),
            (None, Basis::Nothing) if self.try_leave_zeros() => {
                if self.is_left_to_recipe(field) {
                    Ok(())
                } else {
                    self.start_blank(to)
                }
            }
            (None, Basis::Nothing) if field.may_be_left_out() => Ok(()),
            (None, Basis::Nothing) => {
                Err("it is new, and has no default; if it was renamed, give it `was`".into())
            }
        }
    }

    fn encode(&mut self, value: &Value, mut to: Writer<'a, '_>) -> Result<(), ConvertError> {
        to.clear();
        let model = self.model();
        match to.shape.structure() {
            Structure::Scalar(_) => Ok(to.set_scalar(value).ok_or(UNUSABLE)?),
            Structure::Reference(target) => encode_reference(self, value, target, to),
            Structure::Record(record) if model.records()[record].is_tuple => {
                let object = model.records()[record].named_items(value);
                encode_fields(self, &object.ok_or(UNUSABLE)?, to.fields())
            }
            Structure::Union(union) if model.unions()[union].is_untagged() => {
                let fits = |(tag, variant): (usize, &'a RecordShape)| {
                    to.clear();
                    self.encode(value, to.variant(tag).field(&variant.fields[0])).is_ok()
                };
                Ok(model.variants(union).enumerate().any(fits).then_some(()).ok_or(UNUSABLE)?)
            }
            Structure::Record(_) if !matches!(value, Value::Object(_)) => Err(UNUSABLE.into()),
            Structure::Record(_) => encode_fields(self, value, to.fields()),
            Structure::Union(union) => {
                let name = value.get(&model.unions()[union].tag).unwrap_or(value).as_str();
                let tag = model.variants(union).position(|it| Some(&*it.name.id) == name);
                encode_fields(self, value, to.variant(tag.ok_or(UNUSABLE)?))
            }
            Structure::Sequence(sequence) => {
                let values = value.as_list().ok_or(UNUSABLE)?;
                let len = values.len();
                if len > sequence.capacity || (sequence.is_fixed && len < sequence.capacity) {
                    return Err(ConvertError::wrong_length(len));
                }
                to.set_len(len);
                values.iter().zip(to.items()).try_for_each(|(value, to)| self.encode(value, to))
            }
            Structure::Optional(inner) => {
                let is_none = *value == Value::Null
                    || (value.as_str() == Some("")
                        && inner.target().is_some_and(Target::empty_text_is_none));
                if is_none { Ok(()) } else { self.encode(value, to.some()) }
            }
        }
    }

    /// Completes a value that is all zeros with the defaults of the fields inside it.
    fn start_blank(&mut self, mut to: Writer<'a, '_>) -> Result<(), ConvertError> {
        match to.shape.structure() {
            Structure::Record(_) | Structure::Union(_) => {
                let mut to = to.fields();
                to.record.fields.iter().try_for_each(|field| match &field.default {
                    Some(default) => self.encode(default, to.field(field)),
                    None => self.start_blank(to.field(field)),
                })
            }
            Structure::Sequence(sequence) if sequence.is_fixed => {
                to.items().try_for_each(|item| self.start_blank(item))
            }
            Structure::Reference(target) if !target.can_be_empty() => {
                Err("it is new, and must name something, so give it a default or make it optional"
                    .into())
            }
            Structure::Scalar(_)
            | Structure::Reference(_)
            | Structure::Sequence(_)
            | Structure::Optional(_) => Ok(()),
        }
    }
}

/// Says from the type alone whether [`Encoder::start_blank`] can complete it.
pub(crate) fn can_start_blank(model: &Model, shape: &Shape) -> bool {
    let fields = |record: &RecordShape| {
        record.fields.iter().all(|it| it.default.is_some() || can_start_blank(model, &it.shape))
    };
    match shape.structure() {
        Structure::Scalar(_) | Structure::Optional(_) => true,
        Structure::Reference(target) => target.can_be_empty(),
        Structure::Record(record) => fields(&model.records()[record]),
        Structure::Union(union) => model.variants(union).take(1).all(fields),
        Structure::Sequence(it) => !it.is_fixed || can_start_blank(model, it.item),
    }
}

fn encode_fields<'a>(
    encoder: &mut impl Encoder<'a>,
    object: &Value,
    mut to: RecordWriter<'a, '_>,
) -> Result<(), ConvertError> {
    let mut given = BTreeMap::new();
    if let Value::Object(members) = object {
        given.extend(members.iter().rev().map(|(id, value)| (id, value)));
    }
    to.record.fields.iter().try_for_each(|field| match given.get(&field.name.id) {
        Some(value) => encoder.encode(value, to.field(field)),
        None => encoder.fill(field, to.field(field), Basis::Nothing),
    })
}

fn encode_reference<'a>(
    encoder: &mut impl Encoder<'a>,
    value: &Value,
    target: Target,
    mut to: Writer<'a, '_>,
) -> Result<(), ConvertError> {
    match target {
        // A default belongs to no level in which a link could be looked up.
        Target::Entity => return Err(UNUSABLE.into()),
        Target::FarEntity | Target::Asset | Target::Level | Target::Definition { .. } => {
            let lacking =
                || format!("it is new, and the content does not have its default, {value}");
            encoder.write_key(&value.to_key(), to).ok_or_else(lacking)?
        }
        Target::Span(ty) => {
            let is_empty = match ty.sort {
                SpanSort::Text => value.as_str() == Some(""),
                SpanSort::Boxed => false,
                SpanSort::List => value.as_list() == Some(&[]),
                SpanSort::Map => *value == Value::Object(Vec::new()),
            };
            if !is_empty {
                to.set_span(encoder.store_default(value, ty)?);
            }
        }
    }
    Ok(())
}

/// What a span holds, before it is stored.
#[derive(Default)]
pub(crate) struct SpanItems<'k> {
    pub bytes: Vec<u8>,
    /// For a map, the key of each item, in order.
    pub keys: Vec<&'k str>,
}

impl SpanItems<'_> {
    pub fn text(text: &str) -> Self {
        Self { bytes: text.into(), keys: Vec::new() }
    }
}

/// The items of a default that is a span. What they hold in turn is stored already. `reserve` is asked for their
/// zeroed bytes, so that it can refuse too many.
pub(crate) fn encode_items<'a, 'v, E: Encoder<'a>>(
    encoder: &mut E,
    value: &'v Value,
    ty: SpanType,
    reserve: impl FnOnce(&mut E, usize) -> Result<Vec<u8>, ConvertError>,
) -> Result<SpanItems<'v>, ConvertError> {
    let (keys, values): (Vec<&str>, Vec<&Value>) = match (ty.sort, value) {
        (SpanSort::Text, Value::Text(text)) => {
            let mut bytes = reserve(encoder, text.len())?;
            bytes.copy_from_slice(text.as_bytes());
            return Ok(SpanItems { bytes, keys: Vec::new() });
        }
        (SpanSort::Boxed, _) => (Vec::new(), vec![value]),
        (SpanSort::List, Value::List(items)) => (Vec::new(), items.iter().collect()),
        (SpanSort::Map, Value::Object(members)) => {
            let members = members.iter().map(|(key, value)| (key.as_str(), value));
            BTreeMap::from_iter(members).into_iter().unzip()
        }
        (SpanSort::Text | SpanSort::List | SpanSort::Map, _) => return Err(INVALID.into()),
    };
    let model = encoder.model();
    let item = model.item(ty);
    let mut bytes = reserve(encoder, values.len().saturating_mul(item.size))?;
    for (value, to) in values.into_iter().zip(Writer::each(model, item, &mut bytes)) {
        encoder.encode(value, to)?;
    }
    Ok(SpanItems { bytes, keys })
}
