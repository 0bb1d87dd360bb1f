//! A level in the game's custom format. Its keys are the fields of one component, which becomes the
//! level's only entity.

use precast_core::model::Model;
use precast_core::schema::{KEY_HELP, is_key};

use super::outline::{LevelOutline, UnsortedEntities};
use crate::decode::{Archetype, uuid_v4};
use crate::diagnostics::{Code, quoted};
use crate::source::conventions::level_schema;
use crate::source::{Document, Node, Reader};

/// The id of the level's only entity.
const ENTITY: &str = "level";

/// Where the level's id is written.
pub(super) fn id<'d>(document: &'d Document, model: &Model) -> Option<Node<'d>> {
    document.root().get(level_schema(model)?.level_id.as_ref()?)
}

pub(super) fn read(
    outline: &mut LevelOutline<'_>,
    model: &Model,
    reader: &mut Reader<'_>,
) -> UnsortedEntities {
    let root = outline.document.root();
    let mut unsorted = UnsortedEntities::default();
    // Any other fault of the UUID is reported when the component is decoded.
    let is_uuid = |node: &Node<'_>| {
        node.string().is_some_and(|text| text.parse::<uuid::fmt::Hyphenated>().is_ok())
    };
    let node =
        level_schema(model).and_then(|own| root.get(own.level_uuid.as_ref()?)).filter(is_uuid);
    outline.uuid = node.and_then(|node| uuid_v4(reader, node));
    outline.uuid_span = node.map(Node::span).unwrap_or_default();

    let own = Vec::from_iter(model.level_component());
    let kind = own.first().and_then(|&own| model.components()[own].kinds.first().copied());
    let components = kind.map_or(own, |kind| model.kinds()[kind].components.clone());
    let archetype =
        unsorted.archetype(Archetype { kind: kind.unwrap_or(0), components, is_incomplete: false });
    unsorted.ids.push(ENTITY);
    unsorted.entities.push((root.span(), archetype));
    unsorted.uuids = outline.uuid.map(|uuid| vec![uuid]);
    unsorted
}

/// Checks that the level's id is valid as an id, once its property's own type has accepted it.
pub(super) fn check_id(document: &Document, model: &Model, reader: &mut Reader<'_>) -> Option<()> {
    let node = id(document, model)?;
    let id = node.string().filter(|id| !is_key(id))?;
    let message = format!("{} is not a valid level id", quoted(&id));
    reader.fail(node.span(), Code::InvalidId, &message, KEY_HELP)
}
