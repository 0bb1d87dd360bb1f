//! An editor's values, as content writes them for the type that the schema wants.
//!
//! Nothing is judged here that the validator can judge: a value that does not fit is passed on as it is.

use std::collections::BTreeSet;

use precast_core::model::{self, Form, Model, Scalar, Shape, UnionShape};
use precast_core::schema::value::Value;

use crate::diagnostics::{Code, Fault, Faults, LocatedText, Place, quoted};
use crate::import::editors::files::rebased;
use crate::import::editors::names::{find, matching, property_id};
use crate::import::editors::scene::{
    Datum, Field, Payload, Scene, Target, TiledType, ambiguous_link,
};
use crate::import::generated::{Generated, Json, Member};

/// The property that a field fills.
pub(super) fn property_of<'m>(
    field: &Field,
    name: &str,
    properties: impl Iterator<Item = &'m model::Field> + Clone,
) -> Option<usize> {
    let ids = properties.map(|property| property.name.id.as_str());
    let name = &*property_id(name);
    let typed =
        |category: &str| ids.clone().position(|id| id.rsplit_once(':') == Some((name, category)));
    let any_category = || match field.value.payload {
        Payload::Null => {
            ["boolean", "number", "vec2", "entity", "record", "list"].into_iter().find_map(typed)
        }
        _ => None,
    };
    (typed(field.value.category()).or_else(|| typed(field.value.payload.category())))
        .or_else(|| find(name, ids.clone()))
        .or_else(any_category)
}

pub(super) struct Converter<'a> {
    pub model: &'a Model,
    pub scene: &'a Scene,
    pub faults: Faults,
    /// The warnings that would be the same for every object of the level.
    warned: BTreeSet<String>,
}

impl<'a> Converter<'a> {
    pub fn new(model: &'a Model, scene: &'a Scene, faults: Faults) -> Self {
        Self { model, scene, faults, warned: BTreeSet::new() }
    }

    fn warn_once(&mut self, code: Code, place: &Place, message: String, help: &str) {
        if self.warned.insert(message.clone()) {
            self.faults.warning(|| Fault::new(code, place.clone(), message).help(help));
        }
    }

    /// A class may have members for the editor's use alone, so a default with no property is no error.
    pub fn warn_unused_default(&mut self, Field { name, .. }: &Field) {
        let message =
            format!("the schema has no property for the default of {}", quoted(&name.text));
        let help = "add the property, or remove the member from its class in Tiled";
        self.warn_once(Code::UnknownField, &name.place, message, help);
    }

    /// Warns if Tiled has a definition for this value that the content root lacks. `so` says what is done instead.
    fn warn_if_undefined(&mut self, datum: &Datum, so: &str) {
        if matches!(datum.tiled_type, TiledType::None) && !datum.type_name.is_empty() {
            let message = format!(
                "no Tiled project in the content root defines {}, so {so}",
                quoted(&datum.type_name)
            );
            let help = "move the `.tiled-project` file into the content root";
            self.warn_once(Code::UnknownReference, &datum.place, message, help);
        }
    }

    /// A member for a field, unless it has no value and is left to its default.
    pub fn member(&mut self, field: &Field, property: Option<&model::Field>) -> Option<Member> {
        let shape = property.map(|property| &property.shape);
        let value = self.convert(&field.value, shape);
        if value.is_null() && shape.is_some_and(|shape| !matches!(shape.form, Form::Optional(_))) {
            return None;
        }
        let text = property.map_or(&field.name.text, |property| &property.name.id).clone();
        Some((LocatedText { text, place: field.name.place.clone() }, value))
    }

    pub fn members(&mut self, fields: &[Field], properties: &[model::Field]) -> Vec<Member> {
        let mut members = Vec::<Member>::new();
        for field in fields {
            let is_set = |property: &model::Field| {
                members.iter().any(|(key, _)| key.text == property.name.id)
            };
            match property_of(field, &field.name.text, properties.iter()).map(|at| &properties[at])
            {
                None if field.is_default => self.warn_unused_default(field),
                Some(property) if field.is_default && is_set(property) => {}
                property => members.extend(self.member(field, property)),
            }
        }
        members
    }

    pub fn convert(&mut self, datum: &Datum, shape: Option<&Shape>) -> Generated {
        let model = self.model;
        let place = &datum.place;
        let form = shape.map(|shape| &shape.form);
        let is_text = matches!(form, Some(Form::Text(_) | Form::Scalar(Scalar::SmallText(_))));
        let value = match (&datum.payload, form) {
            (_, Some(Form::Optional(inner))) => return self.convert(datum, Some(inner)),
            (_, Some(Form::Boxed { pool })) => {
                return self.convert(datum, Some(&model.pools()[*pool].item));
            }
            _ if matches!(datum.tiled_type, TiledType::Enum(_)) => {
                return self.of_enum(datum, shape);
            }
            (Payload::Null | Payload::Link(None), _) => Value::Null,
            (Payload::Link(Some(target)), form) => self.link(target, form, place),
            // Without its project, Tiled's JSON does not say which members of a class are links.
            (Payload::Integer(id), form @ Some(Form::Entity { .. } | Form::FarEntity { .. })) => {
                match id {
                    0 => Value::Null,
                    _ => self.link(&Target { level: None, object: id.to_string() }, form, place),
                }
            }
            (Payload::Integer(index), Some(Form::Scalar(Scalar::Enum(choices)))) => {
                self.warn_if_undefined(datum, "its numbers follow the schema's order");
                let choice = usize::try_from(*index).ok().and_then(|index| choices.get(index));
                choice.map_or((*index).into(), Into::into)
            }
            (Payload::Color(text), Some(Form::Scalar(Scalar::Floats(floats))))
                if floats.lanes > 2 =>
            {
                color(text, floats.lanes)
            }
            // Nor which are colours.
            (Payload::Text(text), Some(Form::Scalar(Scalar::Floats(floats))))
                if floats.lanes > 2 && text.starts_with('#') =>
            {
                color(text, floats.lanes)
            }
            (Payload::Path(path), _) if is_text => {
                Value::Text(rebased(path, &place.source.name, &self.scene.id.place.source.name))
            }
            (Payload::Text(text) | Payload::Color(text) | Payload::Path(text), form) => {
                return self.text(text, shape, form, place);
            }
            (Payload::Boolean(boolean), _) if is_text => Value::Text(boolean.to_string()),
            (Payload::Integer(integer), _) if is_text => Value::Text(integer.to_string()),
            (Payload::Number(number), _) if is_text => Value::Text(number.to_string()),
            (Payload::Boolean(boolean), _) => (*boolean).into(),
            (Payload::Integer(integer), _) => (*integer).into(),
            (Payload::Number(number), _) => (*number).into(),
            (Payload::Point(point), Some(Form::Scalar(Scalar::Floats(floats))))
                if floats.lanes == 3 =>
            {
                Value::list([point.x, point.y, 0.0])
            }
            (Payload::Point(point), _) => Value::list(point.to_array()),
            (Payload::List(items), _) => {
                let item = shape.and_then(|shape| item(model, shape));
                let items = items.iter().map(|datum| self.item(datum, item)).collect();
                return Generated { origin: place.clone(), json: Json::List(items) };
            }
            (Payload::Record(fields), form) => return self.record(datum, fields, form),
        };
        Generated::value(place, value)
    }

    fn item(&mut self, datum: &Datum, shape: Option<&Shape>) -> Generated {
        let mark = self.faults.mark();
        let generated = self.convert(datum, shape);
        // To leave it out would move the items after it.
        if generated.is_null()
            && self.faults.mark() == mark
            && shape.is_some_and(|shape| !matches!(shape.form, Form::Optional(_)))
        {
            self.faults.error(|| {
                Fault::new(Code::WrongType, datum.place.clone(), "this slot of the list is empty")
                    .help("fill or remove it, or make the list's `items` optional")
            });
        }
        generated
    }

    /// A value of one of Tiled's enums, by Tiled's names and in Tiled's order, however it is stored.
    fn of_enum(&mut self, datum: &Datum, shape: Option<&Shape>) -> Generated {
        let place = &datum.place;
        let plain = |payload| Datum::new(place.clone(), payload);
        let form = shape.map(|shape| &shape.form);
        let wants_number = matches!(
            form,
            Some(Form::Scalar(Scalar::Integer(_)) | Form::Scalar(Scalar::Floats(_)))
        );
        let payload = match (datum.choices(), &datum.payload) {
            (_, number @ Payload::Integer(_)) if wants_number => number.clone(),
            (Some((known, names)), stored) if wants_number => {
                known.number_of(&names).map_or(stored.clone(), Payload::Integer)
            }
            (Some((_, names)), _) => match shape.and_then(|shape| item(self.model, shape)) {
                Some(item) => {
                    let items = names.iter().map(|name| self.name(name, Some(item), place));
                    return Generated::list(place, items);
                }
                None => return self.name(&names.join(","), shape, place),
            },
            (None, number)
                if matches!(form, Some(Form::Text(_) | Form::Scalar(Scalar::SmallText(_)))) =>
            {
                number.clone()
            }
            (None, _) => {
                let message =
                    format!("the enum {} has no name for this number", quoted(&datum.type_name));
                self.faults.error(|| {
                    Fault::new(Code::UnknownChoice, place.clone(), message)
                        .help("pick the value again in Tiled")
                });
                Payload::Null
            }
        };
        self.convert(&plain(payload), shape)
    }

    /// One of the names of a Tiled enum, in which a space is no slip.
    fn name(&mut self, name: &str, shape: Option<&Shape>, place: &Place) -> Generated {
        match shape.map(|shape| &shape.form) {
            Some(Form::Optional(inner)) => self.name(name, Some(inner), place),
            Some(Form::Scalar(Scalar::Enum(choices))) if !name.is_empty() => {
                Generated::value(place, matching(name, choices).unwrap_or(name))
            }
            _ => self.convert(&Datum::new(place.clone(), Payload::Text(name.into())), shape),
        }
    }

    /// Tiled has no vectors, and writes several flags as one string, so a list may be words between commas.
    fn text(
        &mut self,
        text: &str,
        shape: Option<&Shape>,
        form: Option<&Form>,
        place: &Place,
    ) -> Generated {
        let words = || text.split(',').map(str::trim).filter(|word| !word.is_empty());
        let value = match form {
            Some(Form::Text(_) | Form::Scalar(Scalar::SmallText(_))) | None => text.into(),
            Some(Form::List { .. } | Form::SmallList { .. } | Form::Array { .. }) => {
                let items =
                    words().map(|word| Datum::new(place.clone(), Payload::Text(word.into())));
                return self
                    .convert(&Datum::new(place.clone(), Payload::List(items.collect())), shape);
            }
            // It is how Tiled leaves a property unset.
            _ if text.is_empty() => Value::Null,
            Some(Form::Scalar(Scalar::Floats(floats))) if floats.lanes > 1 => {
                let numbers =
                    words().map(|word| word.parse().ok().filter(|number: &f64| number.is_finite()));
                numbers.collect::<Option<Vec<_>>>().map_or(text.into(), Value::list)
            }
            Some(Form::Scalar(Scalar::Enum(choices))) => self.choice(text, choices, place).into(),
            // A property has no type unless the designer picks one, and before Tiled 0.16 none had.
            Some(
                form @ (Form::Scalar(Scalar::Integer(_))
                | Form::Scalar(Scalar::Floats(_))
                | Form::Scalar(Scalar::Boolean)),
            ) => {
                let parse = if matches!(form, Form::Scalar(Scalar::Boolean)) {
                    Payload::boolean_in
                } else {
                    Payload::number_in
                };
                match parse(text) {
                    Some(payload) => {
                        return self.convert(&Datum::new(place.clone(), payload), shape);
                    }
                    None => text.into(),
                }
            }
            Some(Form::Entity { .. }) => {
                self.link(&Target { level: None, object: text.into() }, form, place)
            }
            Some(_) => text.into(),
        };
        Generated::value(place, value)
    }

    fn choice<'c>(&mut self, text: &'c str, choices: &'c [String], place: &Place) -> &'c str {
        let Some(choice) = matching(text, choices) else { return text };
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
            (None, _) if self.scene.repeated.contains(object) => {
                self.faults.error(|| ambiguous_link(object, place));
                Value::Null
            }
            (_, Some(Form::FarEntity { .. })) => {
                Value::Text(format!("{}/{object}", level.as_deref().unwrap_or(&self.scene.id.text)))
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

    fn record(&mut self, datum: &Datum, fields: &[Field], form: Option<&Form>) -> Generated {
        const LANES: [&str; 4] = ["x", "y", "z", "w"];
        let model = self.model;
        let place = &datum.place;
        let lane_of =
            |field: &Field, lanes: usize| find(&field.name.text, LANES[..lanes].iter().copied());
        let members = match form {
            Some(Form::Record(record)) => {
                let properties = &model.records()[*record].fields;
                let members = self.members(fields, properties);
                let is_unset = |id: &str| members.iter().all(|(key, _)| key.text != id);
                if properties
                    .iter()
                    .any(|property| property.default.is_some() && is_unset(&property.name.id))
                {
                    self.warn_if_undefined(
                        datum,
                        "the members that are left out have the schema's defaults",
                    );
                }
                members
            }
            Some(Form::Union(union)) => self.variant(fields, &model.unions()[*union]),
            Some(Form::Map { pool, .. }) => fields
                .iter()
                .map(|field| {
                    (
                        field.name.clone(),
                        self.convert(&field.value, Some(&model.pools()[*pool].item)),
                    )
                })
                .collect(),
            Some(Form::Scalar(Scalar::Floats(floats)))
                if floats.lanes > 1
                    && fields.iter().all(|field| {
                        field.is_default || lane_of(field, floats.lanes).is_some()
                    }) =>
            {
                let lane = |lane| {
                    let Some(field) =
                        fields.iter().find(|field| lane_of(field, floats.lanes) == Some(lane))
                    else {
                        self.warn_if_undefined(datum, "the members that are left out are 0");
                        return Generated::value(place, 0);
                    };
                    let typed = match &field.value.payload {
                        Payload::Text(text) => Payload::number_in(text),
                        _ => None,
                    };
                    let typed = typed.map(|number| Datum::new(field.value.place.clone(), number));
                    self.convert(typed.as_ref().unwrap_or(&field.value), None)
                };
                return Generated {
                    origin: place.clone(),
                    json: Json::List((0..floats.lanes).map(lane).collect()),
                };
            }
            _ => fields.iter().filter_map(|field| self.member(field, None)).collect(),
        };
        Generated::object(place, members)
    }

    /// One class holds the members of every variant, so the defaults of the others are passed over.
    fn variant(&mut self, fields: &[Field], union: &UnionShape) -> Vec<Member> {
        let model = self.model;
        let (tags, mut rest): (Vec<_>, Vec<_>) =
            fields.iter().cloned().partition(|field| field.name.text == union.tag);
        let mut members = Vec::from_iter(tags.iter().filter_map(|tag| self.member(tag, None)));
        let variants = union.variants.iter().map(|&variant| &model.records()[variant]);
        let mut properties = &[][..];
        if let Some((_, Generated { json: Json::Value(Value::Text(tag)), .. })) =
            members.first_mut()
            && let Some(variant) = find(tag, variants.clone().map(|variant| &*variant.name.id))
                .and_then(|at| variants.clone().nth(at))
        {
            tag.clone_from(&variant.name.id);
            properties = &variant.fields;
        }
        rest.retain(|field| {
            !field.is_default || property_of(field, &field.name.text, properties.iter()).is_some()
        });
        members.extend(self.members(&rest, properties));
        members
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
