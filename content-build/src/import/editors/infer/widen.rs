//! Widens an inferred property until it holds another value or another definition.

use precast_core::schema::{Count, Property, Range, Type, Vector};

use super::types::{Owner, choice, integer, list, number, text};
use crate::import::editors::names::{key_of, matching};
use crate::import::editors::scene::{Datum, Field, Payload};

/// Stands for the type of a property that has held no value yet. No editor has a UUID type, so it
/// cannot be mistaken.
pub(super) const UNSEEN: Type = Type::Uuid;

/// The category of a type's values, as `Datum::category` names them.
pub(super) fn category_of(ty: &Type) -> &'static str {
    match ty {
        Type::Boolean => "boolean",
        Type::Integer { .. } | Type::Number { .. } => "number",
        Type::Vector { .. } => "vec2",
        Type::Entity { .. } | Type::FarEntity { .. } => "entity",
        Type::Record { .. } => "record",
        Type::List { .. } => "list",
        _ => "string",
    }
}

/// The work that `widen` leaves to its caller.
#[derive(Default)]
pub(super) struct Pending<'a> {
    /// Values of classes, whose own types must be widened in turn.
    pub records: Vec<(Owner, &'a [Field])>,
    /// Items of lists whose items differ in type, each with the id of the type that holds them all.
    pub mixed: Vec<(String, &'a Datum)>,
}

/// How the id of such a type ends.
const MIXED: &str = ":item";

/// Widens the items of a list for one more. Tiled lets them differ in type.
fn widen_item<'a>(
    items: &mut Property,
    item: &'a Datum,
    owner: &Owner,
    field: &str,
    pending: &mut Pending<'a>,
) {
    let is_alike = match (&items.ty, &item.payload) {
        (Type::Record { of, .. }, _) if of.ends_with(MIXED) => false,
        (_, Payload::Null) => true,
        (Type::Record { of, .. }, Payload::Record(_)) => {
            item.type_name.is_empty() || *of == key_of(&item.type_name)
        }
        (ty, _) => *ty == UNSEEN || category_of(ty) == item.category(),
    };
    if is_alike {
        return widen(items, item, owner, field, pending);
    }
    let id = mix(items, owner, field);
    items.optional |= matches!(item.payload, Payload::Null | Payload::Link(None));
    pending.mixed.push((id, item));
}

/// Gives a list's items the type that holds those of every sort, and returns its id.
fn mix(items: &mut Property, owner: &Owner, field: &str) -> String {
    let of = match &items.ty {
        Type::Record { of, .. } if of.ends_with(MIXED) => of.clone(),
        _ => format!("{:.58}{MIXED}", key_of(&format!("{}.{field}", owner.id()))),
    };
    items.ty = Type::Record { of: of.clone(), boxed: false };
    of
}

/// Makes a property of `owner` hold a value of its field.
pub(super) fn widen<'a>(
    property: &mut Property,
    datum: &'a Datum,
    owner: &Owner,
    field: &str,
    pending: &mut Pending<'a>,
) {
    property.optional |= matches!(datum.payload, Payload::Null | Payload::Link(None));
    if matches!(datum.payload, Payload::Null) {
        return;
    }
    if property.ty == UNSEEN {
        property.ty = narrowest(datum, owner, field);
    }
    if category_of(&property.ty) != datum.category() {
        return;
    }
    match (&mut property.ty, datum.choices(), &datum.payload) {
        (Type::List { items, .. }, Some((_, names)), _) => {
            if items.ty == UNSEEN {
                items.ty = text();
            } else if category_of(&items.ty) != "string" {
                pending.mixed.push((mix(items, owner, field), datum));
            }
            names.iter().for_each(|name| add_choice(items, name));
        }
        (_, Some((_, names)), _) => add_choice(property, names.first().unwrap_or(&"")),
        (_, _, Payload::Text(name) | Payload::Color(name) | Payload::Path(name)) => {
            add_choice(property, name)
        }
        (Type::Integer { bits, range, .. }, _, &Payload::Integer(whole))
            if i64::try_from(whole).is_ok() =>
        {
            *bits = if i32::try_from(whole).is_ok() { *bits } else { 64 };
            admit(range, whole as f64);
        }
        (Type::Integer { range, .. }, _, Payload::Integer(_) | Payload::Number(_)) => {
            property.ty = Type::Number { bits: 32, range: range.clone() };
        }
        (Type::Number { bits, range }, _, &Payload::Integer(whole)) => {
            hold(bits, range, whole as f64)
        }
        (Type::Number { bits, range }, _, &Payload::Number(number)) => hold(bits, range, number),
        (Type::Entity { .. }, _, Payload::Link(Some(target))) if target.level.is_some() => {
            property.ty = Type::FarEntity { requires: Vec::new() };
        }
        (Type::Record { of, .. }, _, Payload::Record(members)) => {
            pending.records.push((Owner::Type(of.clone()), members));
        }
        (Type::List { items, count, .. }, _, Payload::List(values)) => {
            count.max.take_if(|max| values.len() > *max as usize);
            values.iter().for_each(|value| widen_item(items, value, owner, field, pending));
        }
        _ => {}
    }
}

fn narrowest(datum: &Datum, owner: &Owner, field: &str) -> Type {
    match (datum.choices(), &datum.payload) {
        (Some((known, _)), _) if known.are_flags => {
            list(choice(&known.names).into(), Count::default())
        }
        (Some((known, _)), _) => choice(&known.names),
        (_, Payload::Boolean(_)) => Type::Boolean,
        (_, Payload::Integer(_)) => integer(32, true),
        (_, Payload::Number(_)) => number(),
        (_, Payload::Point(_)) => Type::Vector { sort: Vector::Vec2, range: Range::default() },
        (_, Payload::Link(_)) if matches!(owner, Owner::Class(_)) => {
            Type::Entity { requires: Vec::new() }
        }
        // A named type may be in a level's record, where only a far link can be.
        (_, Payload::Link(_)) => Type::FarEntity { requires: Vec::new() },
        (_, Payload::Record(_)) if datum.type_name.is_empty() => {
            Type::Record { of: key_of(&format!("{}.{field}", owner.id())), boxed: false }
        }
        (_, Payload::Record(_)) => Type::Record { of: key_of(&datum.type_name), boxed: false },
        (_, Payload::List(_)) => list(UNSEEN.into(), Count::default()),
        _ => text(),
    }
}

/// Adds `name` to an enum that lacks it, since an editor keeps values whose choice has been
/// removed. An empty name means unset.
fn add_choice(property: &mut Property, name: &str) {
    let Type::Enum { choices } = &mut property.ty else { return };
    if name.is_empty() {
        property.optional = true;
    } else if matching(name, choices).is_none() {
        choices.ids.push(name.into());
    }
}

fn admit(range: &mut Range, number: f64) {
    range.min.take_if(|min| min.as_f64().is_some_and(|min| number < min));
    range.max.take_if(|max| max.as_f64().is_some_and(|max| number > max));
}

/// Widens a float's range for `number`, and its width to 64 bits if 32 would print as another
/// number.
fn hold(bits: &mut u32, range: &mut Range, number: f64) {
    if (number as f32).to_string().parse() != Ok(number) {
        *bits = 64;
    }
    admit(range, number);
}

/// Makes a property hold the values of another definition of the same name and sort.
pub(super) fn merge(known: &mut Property, new: Property) {
    known.optional |= new.optional;
    if known.default != new.default {
        known.default = None;
        known.optional = true;
    }
    match (&mut known.ty, new.ty) {
        (own, other) if *own == other || other == UNSEEN => {}
        (own, other) if *own == UNSEEN => *own = other,
        (Type::List { items, count, .. }, Type::List { items: others, .. }) => {
            *count = Count::default();
            merge(items, *others);
        }
        (Type::Enum { choices }, Type::Enum { choices: more }) => {
            for choice in more.ids {
                choices.ids.extend((!choices.contains(&choice)).then_some(choice));
            }
        }
        (Type::Integer { bits, .. }, Type::Integer { bits: more, .. }) => {
            known.ty = integer(more.max(*bits), true)
        }
        (
            Type::Integer { .. } | Type::Number { .. },
            Type::Integer { .. } | Type::Number { .. },
        ) => known.ty = number(),
        (Type::Entity { .. }, far @ Type::FarEntity { .. }) => known.ty = far,
        (Type::Enum { .. }, _) => known.ty = text(),
        _ => {}
    }
}
