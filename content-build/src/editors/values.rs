//! An editor's values, as content writes them for the type that the schema wants.
//!
//! Nothing is judged here that the validator can judge: a value that does not fit is passed on as it is.

use precast_core::model::{self, Form, Model, Shape};
use precast_core::value::Value;

use super::element::Element;
use super::made::{Json, Made};
use super::sketch::{Content, Datum, Field, Target, Word, find};
use crate::diagnostics::{Code, Fault, Faults, quoted};
use crate::source::{Sort, parse_integer};
use crate::text::Place;

/// JSON whose type the editor does not say.
pub(super) fn untyped(value: Element<'_>) -> Option<Datum> {
    let node = value.node()?;
    let field = |(key, value): (Element<'_>, _)| {
        Some(Field {
            name: Word { text: key.text()?.into(), place: key.place() },
            value: untyped(value)?,
        })
    };
    let content = match node.sort() {
        Sort::Null => Content::Null,
        Sort::Boolean => Content::Boolean(value.flag()?),
        Sort::Number => parse_integer(node.raw())
            .map(Content::Integer)
            .ok()
            .or_else(|| value.number().map(Content::Number))?,
        Sort::String => Content::Text(value.text()?.into()),
        Sort::Array => Content::List(value.items().filter_map(untyped).collect()),
        Sort::Object => Content::Record(value.members().filter_map(field).collect()),
    };
    Some(Datum::new(value.place(), content))
}

/// The property that a field fills.
pub(super) fn property_of<'m>(
    field: &Field,
    name: &str,
    properties: impl Iterator<Item = &'m model::Field> + Clone,
) -> Option<usize> {
    let ids = properties.map(|property| property.name.id.as_str());
    let typed = format!("{name}:{}", field.value.content.sort());
    ids.clone().position(|id| id == typed).or_else(|| find(name, ids))
}

pub(super) struct Converter<'a> {
    pub model: &'a Model,
    pub level: &'a str,
    pub faults: Faults,
}

impl Converter<'_> {
    /// A member for a field, unless it has no value and is left to its default.
    pub fn member(
        &mut self,
        field: &Field,
        property: Option<&model::Field>,
    ) -> Option<(Word, Made)> {
        let shape = property.map(|property| &property.shape);
        let value = self.convert(&field.value, shape);
        if matches!(value.json, Json::Value(Value::Null))
            && shape.is_some_and(|shape| !matches!(shape.form, Form::Optional(_)))
        {
            return None;
        }
        let text = property.map_or(&field.name.text, |property| &property.name.id).clone();
        Some((Word { text, place: field.name.place.clone() }, value))
    }

    pub fn members(&mut self, fields: &[Field], properties: &[model::Field]) -> Vec<(Word, Made)> {
        let property = |field: &Field| {
            property_of(field, &field.name.text, properties.iter()).map(|at| &properties[at])
        };
        fields.iter().filter_map(|field| self.member(field, property(field))).collect()
    }

    pub fn convert(&mut self, datum: &Datum, shape: Option<&Shape>) -> Made {
        let (model, place) = (self.model, &datum.place);
        let value = match (&datum.content, shape.map(|shape| &shape.form)) {
            (_, Some(Form::Optional(inner))) => return self.convert(datum, Some(inner)),
            (_, Some(Form::Boxed { pool })) => {
                return self.convert(datum, Some(&model.pools()[*pool].item));
            }
            (Content::Null | Content::Link(None), _) => Value::Null,
            (Content::Link(Some(target)), form) => self.link(target, form, place),
            // Tiled's JSON does not say which members of a class are links.
            (Content::Integer(id), form @ Some(Form::Entity { .. } | Form::FarEntity { .. })) => {
                match id {
                    0 => Value::Null,
                    _ => self.link(&Target { level: None, object: id.to_string() }, form, place),
                }
            }
            (Content::Integer(index), Some(Form::Enum(choices))) => usize::try_from(*index)
                .ok()
                .and_then(|index| choices.get(index))
                .map_or((*index).into(), Into::into),
            (Content::Color(text), Some(Form::Floats(floats))) if floats.lanes > 2 => {
                color(text, floats.lanes)
            }
            // Tiled's JSON does not say which members of a class are colours either.
            (Content::Text(text), Some(Form::Floats(floats)))
                if floats.lanes > 2 && text.starts_with('#') =>
            {
                color(text, floats.lanes)
            }
            (Content::Text(text) | Content::Color(text), form) => {
                return self.text(text, shape, form, place);
            }
            (Content::Boolean(boolean), _) => (*boolean).into(),
            (Content::Integer(integer), _) => (*integer).into(),
            (Content::Number(number), _) => (*number).into(),
            (Content::Point(point), Some(Form::Floats(floats))) if floats.lanes == 3 => {
                Value::list([point.x, point.y, 0.0])
            }
            (Content::Point(point), _) => Value::list(point.to_array()),
            (Content::List(items), _) => {
                let item = shape.and_then(|shape| item(model, shape));
                return Made {
                    origin: place.clone(),
                    json: Json::List(items.iter().map(|datum| self.convert(datum, item)).collect()),
                };
            }
            (Content::Record(fields), form) => return self.record(fields, form, place),
        };
        Made::value(place, value)
    }

    /// Tiled has no vectors, and writes several flags as one string, so a list may be words between commas.
    fn text(
        &mut self,
        text: &str,
        shape: Option<&Shape>,
        form: Option<&Form>,
        place: &Place,
    ) -> Made {
        let words = || text.split(',').map(str::trim).filter(|word| !word.is_empty());
        let value = match form {
            Some(Form::Text(_) | Form::SmallText(_)) | None => text.into(),
            Some(Form::List { .. } | Form::SmallList { .. } | Form::Array { .. }) => {
                let items =
                    words().map(|word| Datum::new(place.clone(), Content::Text(word.into())));
                return self
                    .convert(&Datum::new(place.clone(), Content::List(items.collect())), shape);
            }
            // It is how Tiled leaves a property unset.
            _ if text.is_empty() => Value::Null,
            Some(Form::Floats(floats)) if floats.lanes > 1 => {
                let numbers =
                    words().map(|word| word.parse().ok().filter(|number: &f64| number.is_finite()));
                numbers.collect::<Option<Vec<_>>>().map_or(text.into(), Value::list)
            }
            Some(Form::Enum(choices)) => self.choice(text, choices, place).into(),
            Some(_) => text.into(),
        };
        Made::value(place, value)
    }

    fn choice<'c>(&mut self, text: &'c str, choices: &'c [String], place: &Place) -> &'c str {
        let Some(choice) = find(text, choices.iter().map(String::as_str)).map(|at| &choices[at])
        else {
            return text;
        };
        if choice != text && text.contains(' ') {
            let message = format!("{} is taken as the choice {}", quoted(text), quoted(choice));
            self.faults.warning(|| {
                Fault::new(Code::UnknownChoice, place.clone(), message)
                    .help("pick the value again in the editor")
            });
        }
        choice
    }

    fn link(
        &mut self,
        Target { level, object }: &Target,
        form: Option<&Form>,
        place: &Place,
    ) -> Value {
        match (level, form) {
            (_, Some(Form::FarEntity { .. })) => {
                Value::Text(format!("{}/{object}", level.as_deref().unwrap_or(self.level)))
            }
            (None, Some(Form::Entity { .. })) | (_, None) => object.into(),
            (Some(level), Some(Form::Entity { .. })) => {
                let message = format!(
                    "this links into the level {}, and the property is for an entity of its own level",
                    quoted(level)
                );
                self.faults.error(|| {
                    Fault::new(Code::IncompatibleReference, place.clone(), message)
                        .help("make the property a `far-entity`")
                });
                Value::Null
            }
            _ => {
                self.faults.error(|| {
                    Fault::new(
                        Code::WrongType,
                        place.clone(),
                        "this is a link, and the property is not",
                    )
                });
                Value::Null
            }
        }
    }

    fn record(&mut self, fields: &[Field], form: Option<&Form>, place: &Place) -> Made {
        const LANES: [&str; 4] = ["x", "y", "z", "w"];
        let model = self.model;
        let members = match form {
            Some(Form::Record(record)) => self.members(fields, &model.records()[*record].fields),
            Some(Form::Union(union)) => {
                let union = &model.unions()[*union];
                let mut variants = union.variants.iter().map(|&variant| &model.records()[variant]);
                let names = |id: &str| {
                    fields.iter().any(|field| {
                        field.name.text == union.tag
                            && matches!(&field.value.content, Content::Text(tag) if tag == id)
                    })
                };
                self.members(
                    fields,
                    variants
                        .find(|variant| names(&variant.name.id))
                        .map_or(&[], |variant| &variant.fields),
                )
            }
            Some(Form::Map { pool, .. }) => fields
                .iter()
                .map(|field| {
                    (
                        field.name.clone(),
                        self.convert(&field.value, Some(&model.pools()[*pool].item)),
                    )
                })
                .collect(),
            Some(Form::Floats(floats))
                if floats.lanes > 1
                    && fields
                        .iter()
                        .all(|field| LANES[..floats.lanes].contains(&&*field.name.text)) =>
            {
                let lane = |name: &&str| {
                    fields
                        .iter()
                        .find(|field| field.name.text == *name)
                        .map_or(Made::value(place, 0), |field| self.convert(&field.value, None))
                };
                return Made {
                    origin: place.clone(),
                    json: Json::List(LANES[..floats.lanes].iter().map(lane).collect()),
                };
            }
            _ => self.members(fields, &[]),
        };
        Made::object(place, members)
    }
}

/// Red, green, blue and perhaps alpha, each from 0 to 1.
fn color(text: &str, lanes: usize) -> Value {
    let digits = text.trim_start_matches('#');
    let Some(bits) = u32::from_str_radix(digits, 16).ok().filter(|_| matches!(digits.len(), 6 | 8))
    else {
        return (!text.is_empty()).then_some(text).into();
    };
    let [alpha, red, green, blue] = bits.to_be_bytes();
    let bytes = [red, green, blue, if digits.len() == 6 { u8::MAX } else { alpha }];
    Value::list(bytes[..lanes].iter().map(|&byte| f64::from(byte) / 255.0))
}

fn item<'m>(model: &'m Model, shape: &'m Shape) -> Option<&'m Shape> {
    match &shape.form {
        Form::List { pool, .. } => Some(&model.pools()[*pool].item),
        Form::SmallList { item, .. } | Form::Array { item, .. } => Some(item),
        _ => None,
    }
}
