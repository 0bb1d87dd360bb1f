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
    match id {
        SETTINGS => Some(Role::Settings),
        COLLISION => Some(Role::Collision),
        _ => model.components()[model.component(id)?].role.filter(|&role| role != Role::Transform),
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

/// Whether any entity may list this component, whatever its kind.
pub(crate) fn may_be_added(model: &Model, component: usize) -> bool {
    let component = &model.components()[component];
    let is_for_entities = !component.runtime && role_of(model, &component.record.name.id).is_none();
    is_for_entities && (component.sparse || model.kinds().is_empty())
}

/// The component that a kind's `properties` fill.
pub(crate) fn named_as_kind(model: &Model, kind: usize) -> Option<usize> {
    let Some(kind) = model.kinds().get(kind) else { return Some(kind) };
    model.component(&kind.id).filter(|component| {
        kind.components.contains(component) && !model.components()[*component].runtime
    })
}

/// The component whose fields make up a whole level file, in a game whose levels have a custom
/// format.
pub(crate) fn level_schema(model: &Model) -> Option<&ComponentSchema> {
    model.schema().components.iter().find(|component| component.level_id.is_some())
}

pub(crate) fn level_component(model: &Model) -> Option<usize> {
    model.component(&level_schema(model)?.record.name.id)
}

/// Whether every entity must be written with this component.
pub(crate) fn is_needed(model: &Model, component: usize) -> bool {
    let component = &model.components()[component];
    component.required
        && !component.runtime
        && !matches!(component.role, Some(Role::Settings | Role::Collision))
}
