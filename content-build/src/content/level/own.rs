//! A level document of the game's own shape. Its keys are the fields of one component, which becomes the
//! level's only entity.

use precast_core::model::Model;
use precast_core::schema::{KEY_HELP, is_key};

use super::survey::{Survey, Written};
use crate::conventions::{level_component, level_schema};
use crate::decode::{Makeup, uuid_v4};
use crate::diagnostics::{Code, Fault, quoted};
use crate::source::{Document, Node, Reader};

/// The id of the entity.
const ENTITY: &str = "level";

/// Where the level's id is written.
pub(super) fn id<'d>(document: &'d Document, model: &Model) -> Option<Node<'d>> {
    document.root().get(level_schema(model)?.level_id.as_ref()?)
}

pub(super) fn read(survey: &mut Survey<'_>, model: &Model, reader: &mut Reader<'_>) -> Written {
    let root = survey.document.root();
    let mut written = Written::default();
    // Any other fault of the UUID is reported when the component is decoded.
    let is_uuid = |node: &Node<'_>| {
        node.string().is_some_and(|text| text.parse::<uuid::fmt::Hyphenated>().is_ok())
    };
    let node =
        level_schema(model).and_then(|own| root.get(own.level_uuid.as_ref()?)).filter(is_uuid);
    survey.uuid = node.and_then(|node| uuid_v4(reader, node));
    survey.uuid_span = node.map(Node::span).unwrap_or_default();

    let own = Vec::from_iter(level_component(model));
    let kind =
        model.kinds().iter().position(|kind| kind.components.iter().any(|it| own.contains(it)));
    let components = kind.map_or(own, |kind| model.kinds()[kind].components.clone());
    let makeup = written.makeup(Makeup { kind: kind.unwrap_or(0), components, doubtful: false });
    written.ids.push(ENTITY);
    written.entities.push((root.span(), makeup));
    written.uuids = survey.uuid.map(|uuid| vec![uuid]);
    written
}

/// For an id that its own property accepts.
pub(super) fn check_id(document: &Document, model: &Model, reader: &mut Reader<'_>) -> Option<()> {
    let node = id(document, model)?;
    let id = node.string().filter(|id| !is_key(id))?;
    reader.refuse(node.span(), |place| {
        Fault::new(Code::InvalidId, place, format!("{} is not a valid level id", quoted(&id)))
            .help(KEY_HELP)
    })
}
