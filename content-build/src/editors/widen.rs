//! Widens a property that `init` has so far, until it holds another value or another definition.

use precast_core::schema::{Count, Property, Range, Type, Vector};

use super::sketch::{Content, Datum, Field, key_of};
use super::values::matching;
use super::vocabulary::{Owner, choice, integer, list, number, text};
use crate::text::Place;

/// The type of what has held no value yet. No editor has a UUID of its own.
pub(super) const UNSEEN: Type = Type::Uuid;

/// The sort of the values that fill a type, as `Datum::sort` names them.
pub(super) fn sort_of(ty: &Type) -> &'static str {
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

/// What widening leaves to its caller.
#[derive(Default)]
pub(super) struct Rest<'a> {
    /// The values of classes, whose members are still to be held.
    pub records: Vec<(Owner, &'a [Field])>,
    /// The first item that no list can hold beside the others.
    pub misfit: Option<&'a Place>,
}

/// Makes a property of `owner` hold a value of its field.
pub(super) fn widen<'a>(
    property: &mut Property,
    datum: &'a Datum,
    owner: &Owner,
    field: &str,
    rest: &mut Rest<'a>,
) {
    property.optional |= matches!(datum.content, Content::Null | Content::Link(None));
    if matches!(datum.content, Content::Null) {
        return;
    }
    if property.ty == UNSEEN {
        property.ty = narrowest(datum, owner, field);
    }
    if sort_of(&property.ty) != datum.sort() {
        return mix(property, datum.sort(), datum, rest);
    }
    match (&mut property.ty, datum.choices(), &datum.content) {
        (Type::List { items, .. }, Some((_, names)), _) => {
            if items.ty == UNSEEN || sort_of(&items.ty) != "string" {
                mix(items, "string", datum, rest);
            }
            names.iter().for_each(|name| add_choice(items, name));
        }
        (_, Some((_, names)), _) => add_choice(property, names.first().unwrap_or(&"")),
        (_, _, Content::Text(name) | Content::Color(name) | Content::Path(name)) => {
            add_choice(property, name)
        }
        (Type::Integer { bits, range, .. }, _, &Content::Integer(whole))
            if i64::try_from(whole).is_ok() =>
        {
            *bits = if i32::try_from(whole).is_ok() { *bits } else { 64 };
            admit(range, whole as f64);
        }
        (Type::Integer { range, .. }, _, Content::Integer(_) | Content::Number(_)) => {
            property.ty = Type::Number { bits: 32, range: range.clone() };
        }
        (Type::Number { bits, range }, _, &Content::Integer(whole)) => {
            hold(bits, range, whole as f64)
        }
        (Type::Number { bits, range }, _, &Content::Number(number)) => hold(bits, range, number),
        (Type::Entity { .. }, _, Content::Link(Some(target))) if target.level.is_some() => {
            property.ty = Type::FarEntity { requires: Vec::new() };
        }
        (Type::Record { of, .. }, _, Content::Record(members)) => {
            rest.records.push((Owner::Type(of.clone()), members));
        }
        (Type::List { items, count, .. }, _, Content::List(values)) => {
            count.max.take_if(|max| values.len() > *max as usize);
            values.iter().for_each(|value| widen(items, value, owner, field, rest));
        }
        _ => {}
    }
}

/// The items of Tiled's lists may differ in sort. Text holds any that is one plain value.
fn mix<'a>(items: &mut Property, sort: &str, datum: &'a Datum, rest: &mut Rest<'a>) {
    let is_plain = |sort| matches!(sort, "boolean" | "number" | "string");
    if is_plain(sort) && is_plain(sort_of(&items.ty)) {
        items.ty = text();
    } else {
        rest.misfit.get_or_insert(&datum.place);
    }
}

fn narrowest(datum: &Datum, owner: &Owner, field: &str) -> Type {
    match (datum.choices(), &datum.content) {
        (Some((known, _)), _) if known.are_flags => {
            list(choice(&known.names).into(), Count::default())
        }
        (Some((known, _)), _) => choice(&known.names),
        (_, Content::Boolean(_)) => Type::Boolean,
        (_, Content::Integer(_)) => integer(32, true),
        (_, Content::Number(_)) => number(),
        (_, Content::Point(_)) => Type::Vector { sort: Vector::Vec2, range: Range::default() },
        (_, Content::Link(_)) if matches!(owner, Owner::Class(_)) => {
            Type::Entity { requires: Vec::new() }
        }
        // A named type may be in a level's record, where only a far link can be.
        (_, Content::Link(_)) => Type::FarEntity { requires: Vec::new() },
        (_, Content::Record(_)) if datum.type_name.is_empty() => {
            Type::Record { of: key_of(&format!("{}.{field}", owner.id())), boxed: false }
        }
        (_, Content::Record(_)) => Type::Record { of: key_of(&datum.type_name), boxed: false },
        (_, Content::List(_)) => list(UNSEEN.into(), Count::default()),
        _ => text(),
    }
}

/// An editor keeps a choice that has since been removed. An empty one is unset.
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

/// A number gets 64 bits if 32 would show as another.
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
