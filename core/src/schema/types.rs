//! The types that a property can have, and how `schema.json` spells each.
#![warn(clippy::wildcard_enum_match_arm)]
#![allow(missing_docs)]

use super::read::{Object, Place};
use super::write::Members;
use super::{Choices, Count, Name, Property, Range};
use crate::schema::value::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Boolean,
    Integer {
        bits: u32,
        signed: bool,
        range: Range,
    },
    Number {
        bits: u32,
        range: Range,
    },
    Vector {
        sort: Vector,
        range: Range,
    },
    Uuid,
    /// With a capacity, in bytes, the text lies in the record instead of the catalog.
    String {
        length: Count,
        pattern: Option<String>,
        capacity: Option<u32>,
    },
    Enum {
        choices: Choices,
    },
    Entity {
        requires: Vec<String>,
    },
    /// An entity of any level.
    FarEntity {
        requires: Vec<String>,
    },
    Asset {
        kind: Option<String>,
    },
    Level,
    Definition {
        of: String,
    },
    /// A boxed record lies in the catalog, which lets a type contain itself.
    Record {
        of: String,
        boxed: bool,
    },
    /// With a capacity, the items lie in the record instead of the catalog.
    List {
        items: Box<Property>,
        count: Count,
        unique: bool,
        capacity: Option<u32>,
    },
    Map {
        items: Box<Property>,
        count: Count,
    },
    Array {
        items: Box<Property>,
        length: u32,
    },
}

impl Type {
    /// Its name in `schema.json`.
    pub fn id(&self) -> &'static str {
        match self {
            Self::Boolean => "boolean",
            Self::Integer { .. } => "integer",
            Self::Number { .. } => "number",
            Self::Vector { sort: Vector::Vec2, .. } => "vec2",
            Self::Vector { sort: Vector::Vec3, .. } => "vec3",
            Self::Vector { sort: Vector::Vec4, .. } => "vec4",
            Self::Vector { sort: Vector::Quat, .. } => "quat",
            Self::Uuid => "uuid",
            Self::String { .. } => "string",
            Self::Enum { .. } => "enum",
            Self::Entity { .. } => "entity",
            Self::FarEntity { .. } => "far-entity",
            Self::Asset { .. } => "asset",
            Self::Level => "level",
            Self::Definition { .. } => "definition",
            Self::Record { .. } => "record",
            Self::List { .. } => "list",
            Self::Map { .. } => "map",
            Self::Array { .. } => "array",
        }
    }

    /// Adds the keys of its own to a property's, as [`READERS`] reads them.
    pub(super) fn write_keys(&self, members: Members) -> Members {
        let unusual = |bits: &u32| Some(*bits).filter(|&bits| bits != 32);
        match self {
            Self::Boolean | Self::Uuid | Self::Level => members,
            Self::Integer { bits, signed, range } => members
                .some("bits", unusual(bits))
                .some("signed", (!signed).then_some(false))
                .range(range),
            Self::Number { bits, range } => members.some("bits", unusual(bits)).range(range),
            Self::Vector { range, .. } => members.range(range),
            Self::String { length, pattern, capacity } => members
                .some("min_length", length.min)
                .some("max_length", length.max)
                .some("pattern", pattern.as_ref())
                .some("capacity", *capacity),
            Self::Enum { choices } => {
                members.put("choices", Value::list(choices.names().iter().map(write_choice)))
            }
            Self::Entity { requires } | Self::FarEntity { requires } => {
                members.list("requires", requires, |id| id)
            }
            Self::Asset { kind } => members.some("asset_kind", kind.as_ref()),
            Self::Definition { of } => members.put("of", of),
            Self::Record { of, boxed } => members.put("of", of).flag("boxed", *boxed),
            Self::List { count, unique, capacity, .. } => members
                .some("min_items", count.min)
                .some("max_items", count.max)
                .flag("unique", *unique)
                .some("capacity", *capacity),
            Self::Map { count, .. } => {
                members.some("min_items", count.min).some("max_items", count.max)
            }
            Self::Array { length, .. } => members.put("length", *length),
        }
    }

    /// The items of a list, a map or an array.
    pub fn items(&self) -> Option<&Property> {
        let (Self::List { items, .. } | Self::Map { items, .. } | Self::Array { items, .. }) = self
        else {
            return None;
        };
        Some(items)
    }

    pub fn items_mut(&mut self) -> Option<&mut Property> {
        let (Self::List { items, .. } | Self::Map { items, .. } | Self::Array { items, .. }) = self
        else {
            return None;
        };
        Some(items)
    }

    /// This type, or for a container the type that its items come down to.
    pub fn innermost(&self) -> &Self {
        self.items().map_or(self, |items| items.ty.innermost())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vector {
    Vec2,
    Vec3,
    Vec4,
    Quat,
}

type Reader = fn(&mut Object<'_>) -> Option<Type>;

/// Each type's name, and what reads the keys of its own.
pub(super) const READERS: &[(&str, Reader)] = &[
    ("boolean", |_| Some(Type::Boolean)),
    ("integer", |keys| {
        let bits = bits(keys);
        let signed = keys.optional("signed", Place::boolean).unwrap_or(true);
        Some(Type::Integer { bits, signed, range: keys.range() })
    }),
    ("number", |keys| Some(Type::Number { bits: bits(keys), range: keys.range() })),
    ("vec2", |keys| Some(Type::Vector { sort: Vector::Vec2, range: keys.range() })),
    ("vec3", |keys| Some(Type::Vector { sort: Vector::Vec3, range: keys.range() })),
    ("vec4", |keys| Some(Type::Vector { sort: Vector::Vec4, range: keys.range() })),
    ("quat", |keys| Some(Type::Vector { sort: Vector::Quat, range: keys.range() })),
    ("uuid", |_| Some(Type::Uuid)),
    ("string", |keys| {
        Some(Type::String {
            length: keys.count("min_length", "max_length"),
            pattern: keys.optional("pattern", Place::text),
            capacity: keys.optional("capacity", Place::count),
        })
    }),
    ("enum", |keys| {
        let choices = keys.required("choices", |list| list.list(read_choice))?;
        Some(Type::Enum { choices: choices.into_iter().collect() })
    }),
    ("entity", |keys| Some(Type::Entity { requires: keys.texts("requires") })),
    ("far-entity", |keys| Some(Type::FarEntity { requires: keys.texts("requires") })),
    ("asset", |keys| {
        let kind = keys.optional("asset_kind", Place::text);
        Some(Type::Asset { kind: kind.filter(|kind| !kind.is_empty()) })
    }),
    ("either", |keys| keys.either()),
    ("level", |_| Some(Type::Level)),
    ("definition", |keys| Some(Type::Definition { of: keys.required("of", Place::text)? })),
    ("record", |keys| {
        Some(Type::Record { boxed: keys.flag("boxed"), of: keys.required("of", Place::text)? })
    }),
    ("list", |keys| {
        Some(Type::List {
            count: keys.count("min_items", "max_items"),
            unique: keys.flag("unique"),
            capacity: keys.optional("capacity", Place::count),
            items: keys.items()?,
        })
    }),
    ("map", |keys| {
        Some(Type::Map { count: keys.count("min_items", "max_items"), items: keys.items()? })
    }),
    ("array", |keys| {
        let length = keys.required("length", Place::count);
        Some(Type::Array { items: keys.items()?, length: length? })
    }),
];

fn bits(keys: &mut Object<'_>) -> u32 {
    keys.optional("bits", Place::count).unwrap_or(32)
}

fn read_choice(place: &Place<'_>) -> Option<Name> {
    let Value::Object(_) = place.value else { return Some(Name::new(&place.text()?, "")) };
    place.object(|choice| {
        let was = choice.texts("was");
        Some(Name { id: choice.required("id", Place::text)?, was, ..Name::default() })
    })
}

fn write_choice(name: &Name) -> Value {
    if name.was.is_empty() { (&name.id).into() } else { Members::named(name).into() }
}
