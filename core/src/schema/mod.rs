//! The description of a game's data, from its Rust types or from `schema.json`.
//!
//! The fields here mirror the keys of `schema.json`, which `docs/schema.md` documents.
#![allow(missing_docs)]

mod check;
mod compact;
mod difference;
pub mod finding;
mod history;
pub mod identity;
pub mod plain;
mod read;
mod stored;
pub(crate) mod tokens;
pub mod value;
mod write;

use std::any::TypeId;

pub use check::{KEY_HELP, is_key};
pub use history::{Choices, IfGone, State};

use crate::schema::value::Value;

/// The version of `schema.json` that this build reads and writes.
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    pub id: String,
    pub label: String,
    pub components: Vec<ComponentSchema>,
    /// With no kinds, an entity may have any set of components.
    pub kinds: Vec<KindSchema>,
    pub modes: Vec<String>,
    pub definitions: Vec<TableSchema>,
    pub types: Vec<TypeSchema>,
    pub assets: Vec<HostAsset>,
    /// The ids of components, kinds and saved types that are gone for good.
    pub retired: Vec<String>,
    /// Whether the game has rules in Rust, which only its own binary can run.
    pub rules: bool,
    pub scene_transform: Option<Value>,
}

/// An id with the words that an editor shows for it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Name {
    pub id: String,
    pub label: String,
    pub help: String,
    /// The ids that it had before.
    pub was: Vec<String>,
}

impl Name {
    pub fn new(id: &str, help: &str) -> Self {
        Self { id: id.into(), help: help.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecordSchema {
    pub name: Name,
    pub properties: Vec<Property>,
    /// The ids of properties that are gone for good.
    pub retired: Vec<String>,
}

impl RecordSchema {
    pub fn new(name: Name, properties: Vec<Property>) -> Self {
        Self { name, properties, retired: Vec::new() }
    }

    pub fn property(&self, id: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name.id == id)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ComponentSchema {
    pub record: RecordSchema,
    pub required: bool,
    pub sparse: bool,
    /// Never authored: it starts with its defaults, and recipes and systems fill it.
    pub runtime: bool,
    pub role: Option<Role>,
    /// The property naming the definition that supplies whatever an entity leaves out.
    pub inherits: Option<String>,
    /// Makes it the shape of every level's file, and names the property that is the level's id.
    pub level_id: Option<String>,
    /// With `level_id`, the property that is the level's UUID.
    pub level_uuid: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Transform,
    Settings,
    Collision,
}

impl Role {
    const ALL: [Self; 3] = [Self::Transform, Self::Settings, Self::Collision];

    fn id(self) -> &'static str {
        match self {
            Self::Transform => "transform",
            Self::Settings => "settings",
            Self::Collision => "collision",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct KindSchema {
    pub name: Name,
    pub components: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableSchema {
    pub record: RecordSchema,
    pub key: String,
    pub if_gone: IfGone,
}

/// A named record, or with variants a tagged union.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TypeSchema {
    pub record: RecordSchema,
    pub tag: String,
    pub variants: Vec<RecordSchema>,
    /// How the game keeps values of it, in order.
    pub state: Vec<State>,
}

/// An asset key that the host supplies, with no file in the pack.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostAsset {
    pub name: Name,
    pub kind: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    /// The id is empty for the items of a list, map or array.
    pub name: Name,
    pub unit: String,
    pub default: Option<Value>,
    pub optional: bool,
    pub ty: Type,
    /// The Rust type of a list's or map's items, which makes reading them in place sound.
    pub(crate) native: Option<TypeId>,
}

impl From<Type> for Property {
    fn from(ty: Type) -> Self {
        let (name, unit) = Default::default();
        Self { name, unit, default: None, optional: false, ty, native: None }
    }
}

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

    pub fn items(&self) -> Option<&Property> {
        match self {
            Self::List { items, .. } | Self::Map { items, .. } | Self::Array { items, .. } => {
                Some(items)
            }
            _ => None,
        }
    }

    pub fn items_mut(&mut self) -> Option<&mut Property> {
        match self {
            Self::List { items, .. } | Self::Map { items, .. } | Self::Array { items, .. } => {
                Some(items)
            }
            _ => None,
        }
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

/// Bounds on a number: `min` and `max` are inclusive, `above` and `below` strict.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Range {
    pub min: Option<Value>,
    pub max: Option<Value>,
    pub above: Option<Value>,
    pub below: Option<Value>,
}

impl Range {
    /// The least and greatest integers in range that the type holds.
    pub fn integers(&self, bits: u32, signed: bool) -> (i128, i128) {
        let bound = |bound: &Option<Value>, round: fn(f64) -> f64| match bound {
            Some(Value::Integer(integer)) => Some(*integer),
            Some(Value::Number(number)) => Some(round(*number) as i128),
            _ => None,
        };
        let least = if signed { -(1i128 << (bits - 1)) } else { 0 };
        let most = least + (1 << bits) - 1;
        let above = bound(&self.above, f64::floor).map(|n| n.saturating_add(1));
        let below = bound(&self.below, f64::ceil).map(|n| n.saturating_sub(1));
        let min = [bound(&self.min, f64::ceil), above].into_iter().flatten().fold(least, i128::max);
        let max = [bound(&self.max, f64::floor), below].into_iter().flatten().fold(most, i128::min);
        (min, max)
    }

    /// The least and greatest finite floats in range. Bounds round as content does, so that
    /// a 32-bit `1.1` passes `max: 1.1`.
    pub fn floats(&self, bits: u32) -> (f64, f64) {
        let single = bits == 32;
        let bound = |bound: &Option<Value>, step: fn(f64) -> f64, step_single: fn(f32) -> f32| {
            let number = bound.as_ref()?.as_f64()?;
            Some(if single { f64::from(step_single(number as f32)) } else { step(number) })
        };
        let most = if single { f64::from(f32::MAX) } else { f64::MAX };
        let lows = [bound(&self.min, |n| n, |n| n), bound(&self.above, f64::next_up, f32::next_up)];
        let highs =
            [bound(&self.max, |n| n, |n| n), bound(&self.below, f64::next_down, f32::next_down)];
        (
            lows.into_iter().flatten().fold(-most, f64::max),
            highs.into_iter().flatten().fold(most, f64::min),
        )
    }
}

/// Inclusive bounds on a number of items or characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    pub min: Option<u32>,
    pub max: Option<u32>,
}

impl Count {
    pub fn exactly(count: usize) -> Self {
        Self { min: Some(count as u32), max: Some(count as u32) }
    }

    /// The same, with its maximum lowered to `most` if it is higher or absent.
    pub fn at_most(self, most: usize) -> Self {
        Self { max: Some(self.max.unwrap_or(u32::MAX).min(most as u32)), ..self }
    }

    pub fn allows(self, count: usize) -> bool {
        self.min.is_none_or(|min| count >= min as usize)
            && self.max.is_none_or(|max| count <= max as usize)
    }
}

impl Schema {
    pub fn component(&self, id: &str) -> Option<&ComponentSchema> {
        self.components.iter().find(|component| component.record.name.id == id)
    }

    pub fn table(&self, id: &str) -> Option<&TableSchema> {
        self.definitions.iter().find(|table| table.record.name.id == id)
    }

    pub fn named_type(&self, id: &str) -> Option<&TypeSchema> {
        self.types.iter().find(|named| named.record.name.id == id)
    }

    /// Every record, variants included, with its path in `schema.json`.
    pub fn records(&self) -> Vec<(finding::Path, &RecordSchema)> {
        let at = |section: &str, index| finding::Path::default().key(section).index(index);
        let mut records = Vec::new();
        records.extend(
            self.components.iter().enumerate().map(|(i, c)| (at("components", i), &c.record)),
        );
        records.extend(
            self.definitions.iter().enumerate().map(|(i, t)| (at("definitions", i), &t.record)),
        );
        for (index, named) in self.types.iter().enumerate() {
            let variants = at("types", index).key("variants");
            records.push((at("types", index), &named.record));
            records.extend(named.variants.iter().enumerate().map(|(i, v)| (variants.index(i), v)));
        }
        records
    }
}

impl TypeSchema {
    /// Its own properties and those of its variants.
    fn properties(&self) -> impl Iterator<Item = &Property> {
        std::iter::once(&self.record).chain(&self.variants).flat_map(|record| &record.properties)
    }

    fn records_mut(&mut self) -> impl Iterator<Item = &mut RecordSchema> {
        std::iter::once(&mut self.record).chain(&mut self.variants)
    }
}
