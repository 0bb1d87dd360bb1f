//! The formats in which a level can be written, and the keys of an entity.

use precast_core::model::Model;

use crate::diagnostics::Span;
use crate::source::{Document, Tree};

/// The keys of an entity in the level form.
pub(super) const KEYS: [&str; 6] = ["id", "kind", "transform", "properties", "components", "tags"];
pub(super) const REQUIRED_KEYS: usize = 2;

/// The key of an entity under which a component is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EntityKey {
    Transform,
    Properties,
    Components,
}

impl EntityKey {
    /// The key for `component` in the level form. `named` is the component that has the same id as
    /// the entity's kind.
    pub fn of(model: &Model, named: Option<usize>, component: usize) -> Self {
        match Some(component) {
            found if found == model.transform() => Self::Transform,
            found if found == named => Self::Properties,
            _ => Self::Components,
        }
    }

    pub fn name(self) -> &'static str {
        KEYS[self.position()]
    }

    pub(super) fn position(self) -> usize {
        REQUIRED_KEYS + self as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LevelFormat {
    /// The level form, in which each entity has a `kind`, a `transform` and `properties`.
    Level,
    /// A World record of version 1, in which each object lists its components.
    Record1,
    /// A World record of version 2, which adds UUIDs.
    Record2,
    /// The fields of one component of the game's. If the schema has such a component, every level
    /// is in this format.
    Custom,
}

impl LevelFormat {
    /// Detects a level's format. A World record is known by its `schema` or `document` key, or else
    /// by the keys of its first object.
    pub fn of(document: &Document, model: &Model) -> Self {
        if model.level_component().is_some() {
            return Self::Custom;
        }
        let root = document.root();
        let has = |keys: &[&str]| keys.iter().any(|key| root.get(key).is_some());
        let is_named = || {
            let Some(first) = root.items_at("entities").next() else { return false };
            let mut tree = Tree::default();
            let found = tree.peek(&document.source.text, first.span(), ["name", "uuid"]);
            found.iter().any(Option::is_some)
        };
        let is_marked = has(&["schema", "document"]);
        // A single key of the other format should be reported as unknown, and not change how the
        // whole file is read.
        let is_record = match has(&["seed", "settings", "collision"]) {
            true => is_marked && !has(&["id"]),
            false => is_marked || (!has(&["id"]) && is_named()),
        };
        let version = root.get("version").and_then(|version| version.raw().parse::<f64>().ok());
        match (is_record, version.map_or(has(&["document"]), |version| version == 2.0)) {
            (false, _) => Self::Level,
            (true, false) => Self::Record1,
            (true, true) => Self::Record2,
        }
    }

    /// The key of an entity's readable name.
    pub fn id_key(self) -> &'static str {
        if self == Self::Record2 { "label" } else { "id" }
    }

    pub(super) fn id_span(self, text: &str, entity: Span) -> Span {
        Tree::default().peek(text, entity, [self.id_key()])[0].map_or(entity, |id| id.span())
    }

    /// The key of an entity under which a component is written. `named` is the component that has
    /// the same id as the entity's kind.
    pub fn key_of(self, model: &Model, named: Option<usize>, component: usize) -> EntityKey {
        match self {
            Self::Level => EntityKey::of(model, named, component),
            _ => EntityKey::Components,
        }
    }
}
