//! The names that are built into the content format, and the rules for writing a schema's kinds.
//! The importers, the compiler and the writers share them.

use precast_core::model::Model;
use precast_core::schema::{ComponentSchema, Role};

pub(crate) const PROJECT_FILE: &str = "precast.json";
/// How deeply a level's file is tokenised at first: its root and the arrays in it. Each entity and
/// box stays folded until it is decoded.
pub(crate) const LEVEL_DEPTH: usize = 2;

pub(crate) const SETTINGS: &str = "precast.settings";
pub(crate) const COLLISION: &str = "precast.collision";
/// The table that holds each level's own fields.
pub(crate) const LEVEL_TABLE: &str = "level";

/// How the levels of one file get their ids. Other files have no effect on them, so adding a file
/// renames nothing.
#[derive(Clone, Default)]
pub(crate) struct LevelNaming {
    /// The project's `level_root`, as a name in the content root.
    pub root: Option<String>,
    pub prefix: String,
}

impl LevelNaming {
    /// The id of a level that is named after its file.
    pub fn id_of_file(&self, name: &str) -> String {
        let (folder, file) = split_name(name);
        let Some(root) = &self.root else {
            return format!("{}{}", self.prefix, file.split('.').next().unwrap_or_default());
        };
        let below = folder.strip_prefix(root.as_str()).and_then(|rest| rest.strip_prefix('/'));
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        format!("{}{}{stem}", self.prefix, below.unwrap_or(folder).replace('/', "."))
    }
}

/// Splits a path into its folder, with the last `/`, and its file name.
pub(crate) fn split_name(name: &str) -> (&str, &str) {
    name.split_at(name.rfind('/').map_or(0, |slash| slash + 1))
}

/// The role of a component that makes its object the level's settings or a static box instead of an
/// entity.
pub(crate) fn role_of(model: &Model, id: &str) -> Option<Role> {
    role(id, || model.components()[model.component(id)?].role)
}

fn role(id: &str, declared: impl FnOnce() -> Option<Role>) -> Option<Role> {
    match id {
        SETTINGS => Some(Role::Settings),
        COLLISION => Some(Role::Collision),
        _ => declared().filter(|&role| role != Role::Transform),
    }
}

/// The names that an entity's `kind` may have, each with the index of its kind. When the schema has
/// no kinds, they are names and indexes of components.
pub(crate) fn kind_names(model: &Model) -> impl Iterator<Item = (&str, usize)> {
    let components = model.components().iter().enumerate();
    let components =
        components.filter(|&(index, _)| model.kinds().is_empty() && may_be_added(model, index));
    let kinds = model.kinds().iter().enumerate().map(|(index, kind)| (kind.id.as_str(), index));
    kinds.chain(components.map(|(index, component)| (component.record.name.id.as_str(), index)))
}

/// The index that `kind_names` gives with a name.
pub(crate) fn find_kind(model: &Model, name: &str) -> Option<usize> {
    match model.kinds() {
        [] => model.component(name).filter(|&component| may_be_added(model, component)),
        _ => model.kind(name),
    }
}

/// The components that any entity may list, in order.
pub(crate) fn addable_components(model: &Model) -> impl Iterator<Item = usize> {
    let (all, sparse) = match model.kinds() {
        [] => (0..model.components().len(), &[][..]),
        _ => (0..0, model.sparse_components()),
    };
    all.chain(sparse.iter().copied()).filter(|&component| may_be_added(model, component))
}

/// Whether any entity may list this component, whatever its kind.
pub(crate) fn may_be_added(model: &Model, component: usize) -> bool {
    let component = &model.components()[component];
    let is_for_entities =
        !component.runtime && role(&component.record.name.id, || component.role).is_none();
    is_for_entities && (component.sparse || model.kinds().is_empty())
}

/// The component that a kind's `properties` fill.
pub(crate) fn named_as_kind(model: &Model, kind: usize) -> Option<usize> {
    let Some(declared) = model.kinds().get(kind) else { return Some(kind) };
    model.component(&declared.id).filter(|&component| {
        model.kind_has(kind, component) && !model.components()[component].runtime
    })
}

/// The component whose fields make up a whole level file, in a game whose levels have a custom
/// format.
pub(crate) fn level_schema(model: &Model) -> Option<&ComponentSchema> {
    Some(&model.schema().components[model.level_component()?])
}

/// The components that every entity must be written with.
pub(crate) fn needed_components(model: &Model) -> impl Iterator<Item = usize> {
    model.required_components().iter().copied().filter(|&component| is_needed(model, component))
}

/// Whether every entity must be written with this component.
pub(crate) fn is_needed(model: &Model, component: usize) -> bool {
    let component = &model.components()[component];
    component.required
        && !component.runtime
        && !matches!(component.role, Some(Role::Settings | Role::Collision))
}

/// Marks a layer's record, entity or level as a change of one that is beneath it.
pub(crate) const PATCH: &str = "$patch";
pub(crate) const REMOVE: &str = "$remove";
/// Holds a value that replaces a record or a map whole, where it would otherwise merge.
pub(crate) const REPLACE: &str = "$replace";
/// Names the record that another starts from.
pub(crate) const BASE: &str = "$base";
/// Marks a record that is only a base.
pub(crate) const ABSTRACT: &str = "$abstract";
