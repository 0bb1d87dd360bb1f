//! The ways in which a level can be written.

use precast_core::model::Model;

use crate::conventions::level_component;
use crate::source::{Document, Tree};
use crate::text::Span;

/// Those of an entity in the level form.
pub(super) const KEYS: [&str; 6] = ["id", "kind", "transform", "properties", "components", "tags"];
pub(super) const REQUIRED_KEYS: usize = 2;

/// The key of an entity under which a component is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Key {
    Transform,
    Properties,
    Components,
}

impl Key {
    /// `named` is the component named as the entity's kind.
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
pub(crate) enum Form {
    Level,
    Record1,
    Record2,
    /// The game's own shape, which every level then has.
    Own,
}

impl Form {
    /// A record is told by its `schema` or `document`, or failing those by how its first object is named.
    pub fn of(document: &Document, model: &Model) -> Self {
        if level_component(model).is_some() {
            return Self::Own;
        }
        let root = document.root();
        let has = |keys: &[&str]| keys.iter().any(|key| root.get(key).is_some());
        let first = root.get("entities").and_then(|list| list.items().next());
        let is_named = || {
            let mut tree = Tree::default();
            first.is_some_and(|first| {
                tree.peek(&document.source.text, first.span(), ["name", "uuid"])
                    .iter()
                    .any(Option::is_some)
            })
        };
        let is_marked = has(&["schema", "document"]);
        // One stray key of the other form should be reported as that, and not change how all else is read.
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

    /// The key of an entity under which a component is written. `named` is the one named as its kind.
    pub fn key_of(self, model: &Model, named: Option<usize>, component: usize) -> Key {
        if self == Self::Level { Key::of(model, named, component) } else { Key::Components }
    }
}
