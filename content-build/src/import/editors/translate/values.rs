//! Converts an editor's value to the JSON that content would have for the type that the schema wants.
//!
//! Nothing is checked here that the decoder can check: a value that does not fit is passed on as it is.

use precast_core::model::{RecordShape, Shape, UnionShape};
use precast_core::schema::value::Value;

use super::converter::{Converter, property_of};
use crate::diagnostics::{Code, Fault, Place, quoted};
use crate::import::editors::files::rebased;
use crate::import::editors::kept::rgba;
use crate::import::editors::names::{find, key_of, matching};
use crate::import::editors::scene::LINK_MEMBER;
use crate::import::editors::scene::{Datum, Field, Payload, Target, TiledType, ambiguous_link};
use crate::import::generated::{Generated, Json, Member};
use crate::import::wanted::Wanted;

impl Converter<'_> {
    pub fn convert(&mut self, datum: &Datum, wanted: Wanted<'_>) -> Generated {
        let place = &datum.place;
        let value = match (&datum.payload, wanted) {
            (_, Wanted::Either(union)) => return self.either(datum, union),
            _ if matches!(datum.tiled_type, TiledType::Enum(_)) => {
                return self.of_enum(datum, wanted);
            }
            (Payload::Null | Payload::Link(None), _) => Value::Null,
            (Payload::Link(Some(target)), _) => self.link(target, wanted, place),
            // Without its project, Tiled's JSON does not say which members of a class are links.
            (Payload::Integer(0), Wanted::Link | Wanted::FarLink) => Value::Null,
            (Payload::Integer(id), Wanted::Link | Wanted::FarLink) => {
                self.link(&Target { level: None, object: id.to_string() }, wanted, place)
            }
            (Payload::Integer(index), Wanted::Choice(choices)) => {
                self.warn_if_undefined(datum, "its numbers follow the schema's order");
                let choice = usize::try_from(*index).ok().and_then(|index| choices.get(index));
                choice.map_or((*index).into(), Into::into)
            }
            (Payload::Color(text), Wanted::Floats(lanes @ 3..)) => color(text, lanes),
            // Without its project, Tiled's JSON does not say which members of a class are colours.
            (Payload::Text(text), Wanted::Floats(lanes @ 3..)) if text.starts_with('#') => {
                color(text, lanes)
            }
            (Payload::Path(path), Wanted::Text) => {
                Value::Text(rebased(path, &place.source.name, &self.scene.id.place.source.name))
            }
            (Payload::Text(text) | Payload::Color(text) | Payload::Path(text), _) => {
                return self.text(text, wanted, place);
            }
            (Payload::Boolean(boolean), Wanted::Text) => Value::Text(boolean.to_string()),
            (Payload::Integer(integer), Wanted::Text) => Value::Text(integer.to_string()),
            (Payload::Number(number), Wanted::Text) => Value::Text(number.to_string()),
            (Payload::Boolean(boolean), _) => (*boolean).into(),
            (Payload::Integer(integer), _) => (*integer).into(),
            (Payload::Number(number), _) => (*number).into(),
            (Payload::Point(point), Wanted::Floats(3)) => Value::list([point.x, point.y, 0.0]),
            (Payload::Point(point), _) => Value::list(point.to_array()),
            (Payload::List(items), Wanted::Tuple(tuple)) => {
                let shape = |at: usize| tuple.fields.get(at).map(|field| &field.shape);
                return Generated::list(
                    place,
                    items.iter().enumerate().map(|(at, it)| self.item(it, shape(at))),
                );
            }
            (Payload::List(items), _) => {
                let item = if let Wanted::List(item) = wanted { Some(item) } else { None };
                return Generated::list(place, items.iter().map(|datum| self.item(datum, item)));
            }
            (Payload::Record(fields), _) => return self.record(datum, fields, wanted),
        };
        Generated::value(place, value)
    }

    /// Converts a value that has been worked out from what is written at `place`.
    fn derived(&mut self, payload: Payload, wanted: Wanted<'_>, place: &Place) -> Generated {
        self.convert(&Datum::new(place.clone(), payload), wanted)
    }

    fn item(&mut self, datum: &Datum, shape: Option<&Shape>) -> Generated {
        let mark = self.faults.mark();
        let generated = self.convert(datum, Wanted::of(self.model, shape));
        // An empty item cannot be left out as an empty field is, since that would move the items after it.
        let is_required = shape.is_some_and(|shape| shape.optional().is_none());
        if generated.is_null() && self.faults.mark() == mark && is_required {
            self.faults.error(|| {
                Fault::new(Code::WrongType, datum.place.clone(), "this slot of the list is empty")
                    .help("fill or remove it, or make the list's `items` optional")
            });
        }
        generated
    }

    /// Converts a value for the alternative that is most like it. A link or a class's value may be the one member of a record,
    /// which is named `object` or as the class, so that it cannot be taken for text or for another class.
    fn either(&mut self, datum: &Datum, union: &UnionShape) -> Generated {
        let model = self.model;
        let alternatives = union
            .variants
            .iter()
            .map(|&it| Wanted::of(model, Some(&model.records()[it].fields[0].shape)));
        let member = match datum.payload {
            Payload::Link(_) => LINK_MEMBER.into(),
            Payload::Record(_) if !datum.type_name.is_empty() => key_of(&datum.type_name),
            _ => String::new(),
        };
        for wanted in alternatives.clone() {
            if let Wanted::Record(RecordShape { fields, .. }) = wanted
                && let [only] = &fields[..]
                && only.name.id == member
            {
                let value = self.convert(datum, Wanted::of(model, Some(&only.shape)));
                let members = (!value.is_null()).then(|| vec![value.keyed(&member)]);
                return members.map_or(Generated::value(&datum.place, Value::Null), |it| {
                    Generated::object(&datum.place, it)
                });
            }
        }
        let rank = |wanted: &Wanted<'_>| match (datum.category(), wanted) {
            ("record", Wanted::Record(record))
                if find(&datum.type_name, [&*record.name.id].into_iter()).is_some() =>
            {
                0
            }
            ("boolean", Wanted::Boolean)
            | ("number", Wanted::Integer | Wanted::Floats(1))
            | ("string", Wanted::Text)
            | ("vec2", Wanted::Floats(2..))
            | ("entity", Wanted::Link | Wanted::FarLink)
            | ("list", Wanted::List(_) | Wanted::Tuple(_))
            | ("record", Wanted::Record(_) | Wanted::Union(_) | Wanted::Map(_)) => 1,
            ("string", Wanted::Choice(_) | Wanted::Key)
            | ("record", Wanted::Floats(2..) | Wanted::Tuple(_)) => 2,
            _ => 3,
        };
        let best = alternatives.min_by_key(rank).filter(|wanted| rank(wanted) < 3);
        self.convert(datum, best.unwrap_or(Wanted::Unknown))
    }

    /// Converts a value of a Tiled enum, by Tiled's names and in Tiled's order, however it is stored.
    fn of_enum(&mut self, datum: &Datum, wanted: Wanted<'_>) -> Generated {
        let place = &datum.place;
        let payload = match (datum.choices(), &datum.payload, wanted) {
            (_, number @ Payload::Integer(_), Wanted::Integer | Wanted::Floats(_)) => {
                number.clone()
            }
            (Some((known, names)), stored, Wanted::Integer | Wanted::Floats(_)) => {
                known.number_of(&names).map_or(stored.clone(), Payload::Integer)
            }
            (Some((_, names)), _, Wanted::List(item)) => {
                let item = Wanted::of(self.model, Some(item));
                let items = names.iter().map(|name| self.name(name, item, place));
                return Generated::list(place, items);
            }
            (Some((_, names)), ..) => return self.name(&names.join(","), wanted, place),
            (None, number, Wanted::Text) => number.clone(),
            (None, ..) => {
                let message =
                    format!("the enum {} has no name for this number", quoted(&datum.type_name));
                self.faults.error(|| {
                    Fault::new(Code::UnknownChoice, place.clone(), message)
                        .help("pick the value again in Tiled")
                });
                Payload::Null
            }
        };
        self.derived(payload, wanted, place)
    }

    /// Converts one name of a Tiled enum. Unlike in free text, a space in it gets no warning.
    fn name(&mut self, name: &str, wanted: Wanted<'_>, place: &Place) -> Generated {
        match wanted {
            Wanted::Choice(choices) if !name.is_empty() => {
                Generated::value(place, matching(name, choices).unwrap_or(name))
            }
            _ => self.derived(Payload::Text(name.into()), wanted, place),
        }
    }

    /// Converts text. Tiled has no vectors, and writes several flags as one string, so a list or a vector may be
    /// words between commas.
    fn text(&mut self, text: &str, wanted: Wanted<'_>, place: &Place) -> Generated {
        let words = || text.split(',').map(str::trim).filter(|word| !word.is_empty());
        let value = match wanted {
            Wanted::Text | Wanted::Unknown => text.into(),
            Wanted::List(_) => {
                let items =
                    words().map(|word| Datum::new(place.clone(), Payload::Text(word.into())));
                return self.derived(Payload::List(items.collect()), wanted, place);
            }
            // Tiled writes an unset property as empty text.
            _ if text.is_empty() => Value::Null,
            Wanted::Floats(2..) => {
                let numbers =
                    words().map(|word| word.parse().ok().filter(|number: &f64| number.is_finite()));
                numbers.collect::<Option<Vec<_>>>().map_or(text.into(), Value::list)
            }
            Wanted::Choice(choices) => self.choice(text, choices, place).into(),
            // A property is text unless the designer picks a type, and before Tiled 0.16 all were.
            Wanted::Integer | Wanted::Floats(_) | Wanted::Boolean => {
                let is_boolean = matches!(wanted, Wanted::Boolean);
                match if is_boolean { Payload::boolean_in(text) } else { Payload::number_in(text) }
                {
                    Some(payload) => return self.derived(payload, wanted, place),
                    None => text.into(),
                }
            }
            Wanted::Link => self.link(&Target { level: None, object: text.into() }, wanted, place),
            Wanted::Key
            | Wanted::FarLink
            | Wanted::Record(_)
            | Wanted::Tuple(_)
            | Wanted::Union(_)
            | Wanted::Either(_)
            | Wanted::Map(_) => text.into(),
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

    fn link(&mut self, target: &Target, wanted: Wanted<'_>, place: &Place) -> Value {
        let Target { level, object } = target;
        let fault = match (level, wanted) {
            (None, _) if self.scene.repeated.contains(object) => ambiguous_link(object, place),
            (_, Wanted::FarLink) => {
                let level = level.as_deref().unwrap_or(&self.scene.id.text);
                return Value::Text(format!("{level}/{object}"));
            }
            (None, Wanted::Link) | (_, Wanted::Unknown) => return object.into(),
            (Some(level), Wanted::Link) => {
                let message = format!(
                    "this links into the level {}, and the property is for an entity of its own level",
                    quoted(level)
                );
                Fault::new(Code::IncompatibleReference, place.clone(), message)
                    .help("make the property a `far-entity`")
            }
            _ => {
                let message = "this is a link, and the property is not";
                Fault::new(Code::WrongType, place.clone(), message)
            }
        };
        self.faults.error(|| fault);
        Value::Null
    }

    /// Converts the value of a class, which may stand for a record, a union, a map or a vector.
    fn record(&mut self, datum: &Datum, fields: &[Field], wanted: Wanted<'_>) -> Generated {
        let members = match wanted {
            Wanted::Record(record) => {
                let members = self.members(fields, &record.fields);
                let is_unset = |id: &str| members.iter().all(|(key, _)| key.text != id);
                if record.fields.iter().any(|it| it.default.is_some() && is_unset(&it.name.id)) {
                    let so = "the members that are left out have the schema's defaults";
                    self.warn_if_undefined(datum, so);
                }
                members
            }
            Wanted::Tuple(tuple) => {
                let mut members = self.members(fields, &tuple.fields);
                // The decoder reports an item that is missing, or a member that is left over.
                let mut item = |field: &precast_core::model::Field| {
                    let given = members.iter().position(|(key, _)| key.text == field.name.id);
                    let absent = || Generated::value(&datum.place, field.default.clone());
                    given.map_or_else(absent, |at| members.remove(at).1)
                };
                let items = Vec::from_iter(tuple.fields.iter().map(&mut item));
                return Generated::list(
                    &datum.place,
                    items.into_iter().chain(members.into_iter().map(|it| it.1)),
                );
            }
            Wanted::Union(union) => self.variant(fields, union),
            Wanted::Map(item) => {
                let item = Wanted::of(self.model, Some(item));
                fields.iter().map(|it| (it.name.clone(), self.convert(&it.value, item))).collect()
            }
            Wanted::Floats(lanes @ 2..)
                if fields
                    .iter()
                    .all(|field| field.is_default || lane_of(field, lanes).is_some()) =>
            {
                return self.vector(datum, fields, lanes);
            }
            _ => fields.iter().filter_map(|field| self.member(field, None)).collect(),
        };
        Generated::object(&datum.place, members)
    }

    fn vector(&mut self, datum: &Datum, fields: &[Field], lanes: usize) -> Generated {
        let lane = |lane| {
            let Some(Field { value, .. }) =
                fields.iter().find(|it| lane_of(it, lanes) == Some(lane))
            else {
                self.warn_if_undefined(datum, "the members that are left out are 0");
                return Generated::value(&datum.place, 0);
            };
            if let Payload::Text(text) = &value.payload
                && let Some(number) = Payload::number_in(text)
            {
                return self.derived(number, Wanted::Unknown, &value.place);
            }
            self.convert(value, Wanted::Unknown)
        };
        Generated::list(&datum.place, (0..lanes).map(lane))
    }

    /// Converts a class to a union's variant. One class holds the members of every variant, so the defaults of the
    /// other variants' members are skipped.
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

/// The lane of a vector that a class's member is named after.
fn lane_of(field: &Field, lanes: usize) -> Option<usize> {
    find(&field.name.text, ["x", "y", "z", "w"].into_iter().take(lanes))
}

/// Red, green, blue and perhaps alpha, each from 0 to 1.
fn color(text: &str, lanes: usize) -> Value {
    let Some(bits) = rgba(text) else { return (!text.is_empty()).then_some(text).into() };
    Value::list(bits.to_be_bytes()[..lanes].iter().map(|&byte| f64::from(byte) / 255.0))
}
