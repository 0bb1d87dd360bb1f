//! The first pass over a World record: which of its objects are entities, and of what kinds.

use foldhash::HashMap;
use precast_core::model::Model;
use precast_core::schema::Role;
use uuid::Uuid;

use super::survey::{Fixture, Survey, Written, within};
use super::{Form, fixtures};
use crate::conventions::role_of;
use crate::decode::{Makeup, Scope, uuid_v4};
use crate::diagnostics::{Code, Fault, nearest_help, quoted};
use crate::limits::Limit;
use crate::source::{Extent, Found, Node, Reader, Sort, Tree, Unusable};
use crate::text::Span;

pub(super) fn read(survey: &mut Survey<'_>, scope: &Scope<'_>, reader: &mut Reader<'_>) -> Written {
    let root = survey.document.root();
    let source = reader.source;
    let has_uuids = survey.form == Form::Record2;
    let [_, schema, entities, document] = match has_uuids {
        true => reader.top_fields(
            root,
            ["version", "schema", "entities", "document"],
            if scope.migrating { 3 } else { 4 },
        ),
        false => {
            let [version, schema, entities] =
                reader.top_fields(root, ["version", "schema", "entities"], 3);
            [version, schema, entities, None]
        }
    };
    survey.uuid = document.and_then(|document| uuid_v4(reader, document));
    survey.uuid_span = document.map(Node::span).unwrap_or_default();
    let mut objects = Objects {
        scope,
        form: survey.form,
        written: Written::default(),
        uuids: HashMap::default(),
        kinds: HashMap::default(),
    };
    objects.written.uuids = has_uuids.then(Vec::new);
    let list = entities.and_then(|list| within(list, Limit::Entities, "objects", scope, reader));
    if list.is_none() || schema.is_some_and(|schema| is_for_another(schema, scope.model, reader)) {
        objects.written.doubts.add_file(&Unusable(None));
        return objects.written;
    }
    let mut tree = Tree::default();
    for item in list.into_iter().flat_map(Node::items) {
        let object = tree.read(&source.text, item.span(), Extent::levels(2));
        survey
            .fixtures
            .extend(objects.read(object, reader).map(|role| Fixture { span: item.span(), role }));
    }
    objects.written
}

/// What such a record holds would only give faults that follow from this one.
fn is_for_another(node: Node<'_>, model: &Model, reader: &mut Reader<'_>) -> bool {
    let own = &model.schema().id;
    let id = reader.string(node, "the schema's id, as a string");
    let Some(id) = id.filter(|id| id != own) else { return false };
    reader.report(node.span(), |place| {
        Fault::new(
            Code::OtherSchema,
            place,
            format!("this record is for the schema {}", quoted(&id)),
        )
        .help(format!("the project's schema is `{own}`"))
    });
    true
}

struct Objects<'a> {
    scope: &'a Scope<'a>,
    form: Form,
    written: Written,
    uuids: HashMap<Uuid, Span>,
    /// For each set of components, the kinds that it could be.
    kinds: HashMap<Vec<usize>, Vec<usize>>,
}

impl Objects<'_> {
    /// Notes an entity, or returns the role of an object that is none.
    fn read(&mut self, object: Node<'_>, reader: &mut Reader<'_>) -> Option<Role> {
        let [id, components, name, kind, _, uuid] = self.fields(object, reader);
        let model = self.scope.model;
        name.and_then(|name| reader.string(name, "a string"));
        let id = id.and_then(|id| reader.key(id));
        let uuid = uuid.and_then(|uuid| self.uuid(uuid, reader));
        let components =
            components.and_then(|components| reader.expect(components, Sort::Object, "an object"));
        let keys = components.into_iter().flat_map(Node::members).map(|(key, _)| key);
        if let Some(role) = keys.clone().find_map(|key| role_of(model, &key.string()?)) {
            return Some(role);
        }
        let makeup = components.and_then(|components| self.makeup(components, kind, reader));
        if id.is_none() || makeup.is_none() || (self.form == Form::Record2 && uuid.is_none()) {
            self.written.doubts.add_words(&object.raw().to_ascii_lowercase());
            self.written.doubts.add_words(id.as_deref().unwrap_or_default());
        }
        let makeup = self.written.makeup(makeup?);
        self.written.ids.push(&id.unwrap_or_default());
        self.written.entities.push((object.span(), makeup));
        self.written.uuids.iter_mut().for_each(|uuids| uuids.push(uuid.unwrap_or_default()));
        None
    }

    /// Its id, components, name, kind, tags and UUID.
    fn fields<'n>(&self, object: Node<'n>, reader: &mut Reader<'_>) -> [Option<Node<'n>>; 6] {
        if self.form == Form::Record1 {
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

    /// An unknown component is reported when the entity is decoded, unless it leaves the kind in doubt.
    fn makeup(
        &mut self,
        object: Node<'_>,
        kind: Option<Node<'_>>,
        reader: &mut Reader<'_>,
    ) -> Option<Makeup> {
        let model = self.scope.model;
        let known = |key: Node<'_>| {
            model.component(&key.string()?).filter(|&at| !model.components()[at].runtime)
        };
        let mut components = Vec::from_iter(object.members().filter_map(|(key, _)| known(key)));
        let doubtful = components.len() < object.members().count();
        let kind = match kind {
            None if model.kinds().is_empty() => {
                components.extend((0..model.components().len()).filter(|&at| is_needed(model, at)));
                return Some(Makeup { kind: 0, components, doubtful });
            }
            Some(kind) => named_kind(kind, model, reader)?,
            None => self.inferred_kind(&components, object, doubtful, reader)?,
        };
        components.retain(|&component| model.components()[component].sparse);
        components.extend(&model.kinds()[kind].components);
        Some(Makeup { kind, components, doubtful })
    }

    /// The kind with exactly these components, or else the only one that has them all.
    fn inferred_kind(
        &mut self,
        listed: &[usize],
        object: Node<'_>,
        doubtful: bool,
        reader: &mut Reader<'_>,
    ) -> Option<usize> {
        let model = self.scope.model;
        let dense = |components: &[usize]| {
            let mut dense =
                Vec::from_iter(components.iter().copied().filter(|&at| model.is_stored_column(at)));
            dense.sort_unstable();
            dense.dedup();
            dense
        };
        let fitting = self.kinds.entry(dense(listed)).or_insert_with_key(|listed| {
            let kinds = |fits: &dyn Fn(Vec<usize>) -> bool| {
                Vec::from_iter(
                    (0..model.kinds().len())
                        .filter(|&kind| fits(dense(&model.kinds()[kind].components))),
                )
            };
            let exact = kinds(&|own| own == *listed);
            if exact.is_empty() || doubtful {
                kinds(&|own| listed.iter().all(|component| own.contains(component)))
            } else {
                exact
            }
        });
        match fitting[..] {
            [only] if !doubtful => return Some(only),
            _ if doubtful => {
                let authored = model.components().iter().filter(|component| !component.runtime);
                let ids = Vec::from_iter(
                    authored.map(|component| &*component.record.name.id).chain(fixtures::BUILT_IN),
                );
                reader.match_keys(
                    object,
                    |index| ids[index],
                    None,
                    &mut vec![Found::Nothing; ids.len()],
                );
                return None;
            }
            _ => {}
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

/// Whether every entity must be written with this component.
pub(super) fn is_needed(model: &Model, component: usize) -> bool {
    let component = &model.components()[component];
    component.required
        && !component.runtime
        && !matches!(component.role, Some(Role::Settings | Role::Collision))
}

fn named_kind(node: Node<'_>, model: &Model, reader: &mut Reader<'_>) -> Option<usize> {
    let name = reader.string(node, "a kind, as a string")?;
    let ids = model.kinds().iter().map(|kind| &*kind.id);
    ids.clone().position(|id| id == name).or_else(|| {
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
