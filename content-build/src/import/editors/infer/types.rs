//! The owners of inferred properties, and shorthand for the types that they can have.

use std::collections::BTreeSet;

use precast_core::schema::{Count, Property, Range, Type};

use crate::import::editors::names::key_of;
use crate::import::editors::scene::PLAIN_KIND;
use crate::source::conventions::LEVEL_TABLE;

/// Something that has properties: a class of objects, a named type, or the levels.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Owner {
    Class(String),
    Type(String),
    /// The items of a list whose items differ in type. Its properties are the alternatives.
    Mixed(String),
    Level,
}

impl Owner {
    pub fn class(name: &str) -> Self {
        Self::Class(if name.is_empty() { PLAIN_KIND.into() } else { key_of(name) })
    }

    pub fn of_type(name: &str) -> Self {
        Self::Type(key_of(name))
    }

    pub fn id(&self) -> &str {
        match self {
            Self::Class(id) | Self::Type(id) | Self::Mixed(id) => id,
            Self::Level => LEVEL_TABLE,
        }
    }
}

pub(crate) fn named(id: &str, ty: Type) -> Property {
    let mut property = Property::from(ty);
    property.name.id = id.into();
    property
}

pub(crate) fn text() -> Type {
    Type::String { length: Count::default(), pattern: None, capacity: None }
}

pub(crate) fn integer(bits: u32, signed: bool) -> Type {
    Type::Integer { bits, signed, range: Range::default() }
}

pub(crate) fn number() -> Type {
    Type::Number { bits: 32, range: Range::default() }
}

pub(crate) fn choice(choices: &[String]) -> Type {
    let is_sound = !choices.is_empty()
        && choices.iter().all(|choice| !choice.is_empty())
        && BTreeSet::from_iter(choices).len() == choices.len();
    if is_sound { Type::Enum { choices: choices.to_vec().into() } } else { text() }
}

pub(crate) fn list(item: Property, count: Count) -> Type {
    Type::List { items: Box::new(item), count, unique: false, capacity: None }
}
