//! The description of a game's data, from its Rust types or from `schema.json`.
//!
//! The fields here mirror the keys of `schema.json`, which `docs/schema.md` documents.
#![allow(missing_docs)]

mod check;
mod check_component;
mod check_table;
mod compact;
mod difference;
pub mod finding;
mod history;
pub(crate) mod id_index;
pub mod identity;
mod inline_types;
mod limits;
pub mod plain;
mod read;
mod stored;
pub(crate) mod tokens;
mod types;
pub mod value;
mod write;

use std::any::TypeId;

pub use check::{KEY_HELP, is_key};
pub use check_table::{MOST_KEY_FIELDS, RECORD_KEY_HELP, is_record_key};
use finding::Path;
pub use history::{Choices, IfGone, State};
pub use limits::{Count, Range};
pub use types::{Type, Vector};
use value::Value;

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
    /// Carried for editors. Precast does not read it.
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
    /// Whether content writes it as an array.
    pub tuple: bool,
}

impl RecordSchema {
    pub fn new(name: Name, properties: Vec<Property>) -> Self {
        Self { name, properties, ..Self::default() }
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
    /// Whether its one property is a list that each entity can grow. It is authored as a sparse component is.
    pub list: bool,
    /// Never authored: it starts with its defaults, and recipes and systems fill it.
    pub runtime: bool,
    pub role: Option<Role>,
    /// The property naming the definition that supplies whatever an entity leaves out.
    pub inherits: Option<String>,
    /// Whether spawned entities inherit too, so that a changed definition reaches them in a save.
    pub follows: bool,
    /// The property that holds a link which can be followed backwards.
    pub indexed: Option<String>,
    pub on_despawn: OnDespawn,
    /// If set, each level's file is written as this component, and this property of it is the level's id.
    pub level_id: Option<String>,
    /// With `level_id`, the property that is the level's UUID.
    pub level_uuid: Option<String>,
}

/// What becomes of an indexed link when its target is despawned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnDespawn {
    #[default]
    Keep,
    Clear,
    Despawn,
}

impl OnDespawn {
    const ALL: [Self; 3] = [Self::Keep, Self::Clear, Self::Despawn];

    fn id(self) -> &'static str {
        match self {
            Self::Keep => "keep",
            Self::Clear => "clear",
            Self::Despawn => "despawn",
        }
    }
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
    /// The ids of the properties that make up its key. With none, its rows keep their order.
    pub key: Vec<String>,
    /// Another key by which a record may name its base, besides `$base`.
    pub base: Option<String>,
    pub if_gone: IfGone,
}

/// A named record, or with variants a union.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TypeSchema {
    pub record: RecordSchema,
    /// If a union has none, content writes only the one property of a variant.
    pub tag: String,
    pub variants: Vec<RecordSchema>,
    /// Each way in which the game keeps values of it outside its entities, sorted.
    pub state: Vec<State>,
    /// Where its variants are listed, if `schema.json` writes it where it is used.
    pub written_at: Option<Path>,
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
    /// Whether it is a union whose tag and fields are written among those of its table.
    pub flatten: bool,
    pub ty: Type,
    /// The Rust type of a list's or map's items, which makes reading them in place sound.
    pub(crate) native: Option<TypeId>,
}

impl From<Type> for Property {
    fn from(ty: Type) -> Self {
        Self {
            name: Name::default(),
            unit: String::new(),
            default: None,
            optional: false,
            flatten: false,
            ty,
            native: None,
        }
    }
}

impl Schema {
    pub(crate) fn component_ids(&self) -> impl Iterator<Item = &String> + Clone {
        self.components.iter().map(|component| &component.record.name.id)
    }

    pub(crate) fn table_ids(&self) -> impl Iterator<Item = &String> + Clone {
        self.definitions.iter().map(|table| &table.record.name.id)
    }

    pub(crate) fn type_ids(&self) -> impl Iterator<Item = &String> + Clone {
        self.types.iter().map(|named| &named.record.name.id)
    }

    /// Every record, variants included, with its path in `schema.json`.
    pub fn records(&self) -> Vec<(Path, &RecordSchema)> {
        let at = |section: &str, index| Path::default().key(section).index(index);
        let mut records = Vec::new();
        records.extend(
            self.components.iter().enumerate().map(|(i, c)| (at("components", i), &c.record)),
        );
        records.extend(
            self.definitions.iter().enumerate().map(|(i, t)| (at("definitions", i), &t.record)),
        );
        for (index, named) in self.types.iter().enumerate() {
            let variants = named.variants_path(index);
            records.push((at("types", index), &named.record));
            records.extend(named.variants.iter().enumerate().map(|(i, v)| (variants.index(i), v)));
        }
        records
    }
}

impl TypeSchema {
    /// Where its variants are listed, if it has this index among the types.
    fn variants_path(&self, index: usize) -> Path {
        self.written_at
            .clone()
            .unwrap_or_else(|| Path::default().key("types").index(index).key("variants"))
    }

    /// Its own properties and those of its variants.
    fn properties(&self) -> impl Iterator<Item = &Property> {
        std::iter::once(&self.record).chain(&self.variants).flat_map(|record| &record.properties)
    }

    fn records_mut(&mut self) -> impl Iterator<Item = &mut RecordSchema> {
        std::iter::once(&mut self.record).chain(&mut self.variants)
    }
}
