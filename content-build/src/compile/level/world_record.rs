//! The first pass over a World record: which of its objects are entities, and of what kinds.

use foldhash::HashMap;
use precast_core::model::Model;
use precast_core::schema::Role;
use uuid::Uuid;

use super::format::LevelFormat;
use super::outline::{LevelOutline, RoleObject, UnsortedEntities, within_limit};
use super::role_objects;
use crate::decode::{Archetype, Scope, uuid_v4};
use crate::diagnostics::{Code, Fault, Limit, Span, nearest_help, quoted};
use crate::source::conventions::{needed_components, role_of};
use crate::source::{Extent, Found, JsonType, Node, Reader, Tree, UnusableFile};

pub(super) fn read(
    outline: &mut LevelOutline<'_>,
    scope: &Scope<'_>,
    reader: &mut Reader<'_>,
) -> UnsortedEntities {
    let root = outline.document.root();
    let source = reader.source;
    let has_uuids = outline.format == LevelFormat::Record2;
    let required = if scope.migrating { 3 } else { 4 };
    let [_, schema, entities, document] = match has_uuids {
        true => reader.top_fields(root, ["version", "schema", "entities", "document"], required),
        false => {
            let [version, schema, entities] =
                reader.top_fields(root, ["version", "schema", "entities"], 3);
            [version, schema, entities, None]
        }
    };
    outline.uuid = document.and_then(|document| uuid_v4(reader, document));
    outline.uuid_span = document.map(Node::span).unwrap_or_default();
    let mut objects = Objects {
        scope,
        format: outline.format,
        unsorted: UnsortedEntities::default(),
        uuids: HashMap::default(),
        kinds: HashMap::default(),
    };
    objects.unsorted.uuids = has_uuids.then(Vec::new);
    let list =
        entities.and_then(|list| within_limit(list, Limit::Entities, "objects", scope, reader));
    if list.is_none() || schema.is_some_and(|schema| is_for_another(schema, scope.model, reader)) {
        objects.unsorted.unread.add_file(&UnusableFile(None));
        return objects.unsorted;
    }
    let mut tree = Tree::default();
    for item in list.into_iter().flat_map(Node::items) {
        let object = tree.read(&source.text, item.span(), Extent::depth(2));
        outline.role_objects.extend(
            objects.read(object, reader).map(|role| RoleObject { span: item.span(), role }),
        );
    }
    objects.unsorted
}

/// Reports a record that names another schema. Its objects are then skipped, since their faults
/// would all follow from this one.
fn is_for_another(node: Node<'_>, model: &Model, reader: &mut Reader<'_>) -> bool {
    let own = &model.schema().id;
    let id = reader.string(node, "the schema's id, as a string");
    let Some(id) = id.filter(|id| id != own) else { return false };
    let message = format!("this record is for the schema {}", quoted(&id));
    let help = format!("the project's schema is `{own}`");
    reader.error(node.span(), Code::OtherSchema, &message, &help);
    true
}

struct Objects<'a> {
    scope: &'a Scope<'a>,
    format: LevelFormat,
    unsorted: UnsortedEntities,
    uuids: HashMap<Uuid, Span>,
    /// For each set of components, the kinds that it could be.
    kinds: HashMap<Vec<usize>, Vec<usize>>,
}

impl Objects<'_> {
    /// Adds an object as an entity, or returns its role if it is the settings or a static box.
    fn read(&mut self, object: Node<'_>, reader: &mut Reader<'_>) -> Option<Role> {
        let [id, components, name, kind, _, uuid] = self.fields(object, reader);
        let model = self.scope.model;
        name.and_then(|name| reader.string(name, "a string"));
        let id = id.and_then(|id| reader.key(id));
        let uuid = uuid.and_then(|uuid| self.uuid(uuid, reader));
        let components = components
            .and_then(|components| reader.expect(components, JsonType::Object, "an object"));
        let keys = components.into_iter().flat_map(Node::members).map(|(key, _)| key);
        if let Some(role) = keys.clone().find_map(|key| role_of(model, &key.string()?)) {
            return Some(role);
        }
        let archetype = components.and_then(|components| self.archetype(components, kind, reader));
        let lacks_uuid = self.format == LevelFormat::Record2 && uuid.is_none();
        if id.is_none() || archetype.is_none() || lacks_uuid {
            self.unsorted.unread.add_words(&object.raw().to_ascii_lowercase());
            self.unsorted.unread.add_words(id.as_deref().unwrap_or_default());
        }
        let archetype = self.unsorted.archetype(archetype?);
        self.unsorted.ids.push(&id.unwrap_or_default());
        self.unsorted.entities.push((object.span(), archetype));
        self.unsorted.uuids.iter_mut().for_each(|uuids| uuids.push(uuid.unwrap_or_default()));
        None
    }

    /// An object's id, components, name, kind, tags and UUID.
    fn fields<'n>(&self, object: Node<'n>, reader: &mut Reader<'_>) -> [Option<Node<'n>>; 6] {
        if self.format == LevelFormat::Record1 {
            let [id, components, name, kind, tags] =
                reader.fields(object, ["id", "components", "name", "kind", "tags"], 2);
            return [id, components, name, kind, tags, None];
        }
        let mark = reader.faults.mark();
        let fields =
            reader.fields(object, ["label", "components", "name", "kind", "tags", "uuid"], 2);
        if fields[5].is_none() && !self.scope.migrating && reader.faults.mark() == mark {
            reader.missing(object.span(), "uuid", Found::Nothing, || {
                "run `migrate`, which gives one to each new object".into()
            });
        }
        fields
    }

    fn uuid(&mut self, node: Node<'_>, reader: &mut Reader<'_>) -> Option<Uuid> {
        let uuid = uuid_v4(reader, node)?;
        let source = reader.source;
        let first = *self.uuids.entry(uuid).or_insert(node.span());
        if first != node.span() {
            let help = match source.origins {
                Some(_) => "delete the copy in its editor, and place it again",
                None => "remove it from the copy, and run `migrate` to give that another",
            };
            reader.report(node.span(), |place| {
                Fault::new(Code::DuplicateId, place, format!("the UUID `{uuid}` is used twice"))
                    .help(help)
                    .related(source.place(first), "it is also used here")
            });
        }
        Some(uuid)
    }

    /// Finds an entity's archetype. An unknown component is reported here only if it prevents
    /// inferring the kind, and otherwise when the entity is decoded.
    fn archetype(
        &mut self,
        object: Node<'_>,
        kind: Option<Node<'_>>,
        reader: &mut Reader<'_>,
    ) -> Option<Archetype> {
        let model = self.scope.model;
        let known = |key: Node<'_>| {
            model.component(&key.string()?).filter(|&at| !model.components()[at].runtime)
        };
        let mut components = Vec::from_iter(object.members().filter_map(|(key, _)| known(key)));
        let is_incomplete = components.len() < object.members().count();
        let kind = match kind {
            None if model.kinds().is_empty() => {
                components.extend(needed_components(model));
                return Some(Archetype { kind: 0, components, is_incomplete });
            }
            Some(kind) => named_kind(kind, model, reader)?,
            None => self.inferred_kind(&components, object, is_incomplete, reader)?,
        };
        components.retain(|&component| model.components()[component].sparse);
        components.extend(&model.kinds()[kind].components);
        Some(Archetype { kind, components, is_incomplete })
    }

    /// The kind with exactly these components, or else the only one that has them all.
    fn inferred_kind(
        &mut self,
        listed: &[usize],
        object: Node<'_>,
        is_incomplete: bool,
        reader: &mut Reader<'_>,
    ) -> Option<usize> {
        let model = self.scope.model;
        let dense = |components: &[usize]| model.stored_columns(components.iter().copied());
        let fitting = self.kinds.entry(dense(listed)).or_insert_with_key(|listed| {
            let rarest =
                listed.iter().map(|&at| &model.components()[at].kinds).min_by_key(|it| it.len());
            let mut wider = rarest.cloned().unwrap_or_else(|| (0..model.kinds().len()).collect());
            wider.retain(|&kind| listed.iter().all(|&component| model.kind_has(kind, component)));
            let is_exact = |&kind: &usize| dense(&model.kinds()[kind].components) == *listed;
            let exact = Vec::from_iter(wider.iter().copied().filter(is_exact));
            if exact.is_empty() || is_incomplete { wider } else { exact }
        });
        if is_incomplete {
            let authored = model.components().iter().filter(|component| !component.runtime);
            let ids = authored.map(|component| &*component.record.name.id);
            let ids = Vec::from_iter(ids.chain(role_objects::BUILT_IN));
            let mut found = vec![Found::Nothing; ids.len()];
            reader.match_keys(object, |index| ids[index], None, &mut found);
            return None;
        }
        if let [only] = fitting[..] {
            return Some(only);
        }
        let names = Vec::from_iter(fitting.iter().map(|&kind| model.kind_id(kind)));
        reader.refuse(object.key().span(), |place| match names.is_empty() {
            true => Fault::new(Code::UnknownKind, place, "no kind has all of these components")
                .help("give it a `kind`, to be told which do not belong"),
            false => Fault::new(Code::UnknownKind, place, "several kinds have these components")
                .help(format!("give it a `kind`: `{}`", names.join("`, `"))),
        })
    }
}

fn named_kind(node: Node<'_>, model: &Model, reader: &mut Reader<'_>) -> Option<usize> {
    let name = reader.string(node, "a kind, as a string")?;
    let ids = model.kinds().iter().map(|kind| &*kind.id);
    model.kind(&name).or_else(|| {
        let help = if model.kinds().is_empty() {
            "this schema has no kinds; leave it out".into()
        } else {
            nearest_help(&name, ids)
        };
        reader.refuse(node.span(), |place| {
            Fault::new(Code::UnknownKind, place, format!("unknown kind {}", quoted(&name)))
                .help(help)
        })
    })
}
