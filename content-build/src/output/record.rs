//! Writes a level of any form as a World record, in canonical order.
//!
//! Values are copied from the source as written, but for links, so that nothing that an editor keeps in a
//! record is lost, and `migrate` changes no more than it must.

use std::io::{self, Write};

use foldhash::HashMap;
use precast_core::model::Model;
use uuid::Uuid;

use crate::content::Assembled;
use crate::content::level::fixtures::{COLLISION_KEYS, SETTINGS_KEYS};
use crate::content::level::{Decoded, Form, Survey};
use crate::conventions::{COLLISION, SETTINGS};
use crate::decode::Roster;
use crate::json::{JsonWriter, text};
use crate::source::{Extent, Node, Tree};
use crate::text::Span;

/// The label of the object that a level form's settings become. No id of that form has a dot.
const SETTINGS_LABEL: &str = "level.settings";

/// One object of the record.
pub(crate) struct Object {
    pub label: String,
    /// The one that it has now, and where that is written.
    pub uuid: Option<(Uuid, Span)>,
    span: Span,
    from: Part,
}

#[derive(Clone, Copy)]
enum Part {
    Record,
    /// The level form's entity with this ordinal.
    Entity(usize),
    Box,
    Header,
}

impl Object {
    /// Its first character.
    pub fn span(&self) -> Span {
        Span { end: self.span.start + 1, ..self.span }
    }
}

/// A level that has no faults.
pub(crate) struct Record<'a> {
    pub model: &'a Model,
    pub survey: &'a Survey<'a>,
    pub roster: &'a Roster,
    pub decoded: &'a Decoded,
}

impl Assembled<'_> {
    /// Each level, ready to be written as a World record.
    pub fn records<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = Record<'a>> {
        let levels = self.levels.iter().zip(&self.scope.rosters);
        levels.map(move |((survey, decoded), roster)| Record { model, survey, roster, decoded })
    }
}

impl Record<'_> {
    /// In label order.
    pub fn objects(&self) -> Vec<Object> {
        let document = self.survey.document;
        let form = self.survey.form;
        let mut tree = Tree::default();
        let mut object = |span, from| {
            let [label, uuid] = tree.peek(&document.source.text, span, [form.id_key(), "uuid"]);
            let uuid = uuid.and_then(|uuid| Some((uuid.string()?.parse().ok()?, uuid.span())));
            Object {
                label: label.and_then(Node::string).unwrap_or_default().into(),
                uuid,
                span,
                from,
            }
        };
        let list = |key| document.root().get(key).into_iter().flat_map(Node::items).map(Node::span);
        let mut objects = Vec::new();
        if form == Form::Level {
            objects.extend(
                self.survey
                    .entities
                    .iter()
                    .enumerate()
                    .map(|(ordinal, &span)| object(span, Part::Entity(ordinal))),
            );
            objects.extend(list("collision").map(|span| object(span, Part::Box)));
            objects.push(Object {
                label: SETTINGS_LABEL.into(),
                uuid: None,
                span: document.root().span(),
                from: Part::Header,
            });
        } else {
            objects.extend(list("entities").map(|span| object(span, Part::Record)));
        }
        objects.sort_by(|a, b| a.label.cmp(&b.label));
        objects
    }

    /// As version 2 if there is a `document`, and then each object has a UUID.
    pub fn text(&self, document: Option<Uuid>, objects: &[Object]) -> String {
        let by_label = |label: &str| {
            objects[objects.binary_search_by(|object| object.label.as_str().cmp(label)).ok()?].uuid
        };
        let links = self.decoded.link_spans.iter().filter(|_| document.is_some());
        let links = links.filter_map(|&(start, target)| {
            Some((start, by_label(self.roster.ids.names.get(target as usize))?.0))
        });
        let writer = Writer { record: self, links: links.collect() };
        let root = self.survey.document.root();
        text(|json| {
            json.open(b'{')?;
            root.get("$schema").map_or(Ok(()), |value| json.key("$schema")?.raw(value.raw()))?;
            let version = if document.is_some() { 2 } else { 1 };
            json.members(&[
                ("version", version.into()),
                ("schema", (&self.model.schema().id).into()),
            ])?;
            document.map_or(Ok(()), |uuid| {
                json.members(&[("document", uuid.to_string().as_str().into())])
            })?;
            json.key("entities")?.open(b'[')?;
            let mut tree = Tree::default();
            objects.iter().try_for_each(|object| writer.object(object, &mut tree, json))?;
            json.close()?;
            json.close()
        })
    }
}

struct Writer<'a> {
    record: &'a Record<'a>,
    /// By where each starts, the UUID to write for it.
    links: HashMap<u32, Uuid>,
}

impl Writer<'_> {
    fn object<W: Write>(
        &self,
        object: &Object,
        tree: &mut Tree,
        json: &mut JsonWriter<W>,
    ) -> io::Result<()> {
        let extent =
            if matches!(object.from, Part::Header) { Extent::levels(1) } else { Extent::ALL };
        let model = self.record.model;
        let node = tree.read(&self.record.survey.document.source.text, object.span, extent);
        json.open(b'{')?;
        match object.uuid {
            Some((uuid, _)) => json.members(&[
                ("uuid", uuid.to_string().as_str().into()),
                ("label", (&object.label).into()),
            ])?,
            None => json.members(&[("id", (&object.label).into())])?,
        }
        match node.get("name") {
            Some(name) => json.key("name")?.raw(name.raw())?,
            None => json.members(&[("name", (&object.label).into())])?,
        }
        // With no kinds, the level form's `kind` only names a component.
        for key in
            ["kind", "tags"].into_iter().filter(|&key| key != "kind" || !model.kinds().is_empty())
        {
            node.get(key).map_or(Ok(()), |value| self.value(value, &[], json.key(key)?))?;
        }
        json.key("components")?.open(b'{')?;
        match object.from {
            Part::Header => self.settings(node, json.key(SETTINGS)?)?,
            Part::Box => self.chosen(node, &COLLISION_KEYS, json.key(COLLISION)?)?,
            Part::Record | Part::Entity(_) => {
                for (id, component) in self.components(node, object.from) {
                    let fields = model
                        .schema()
                        .component(&id)
                        .into_iter()
                        .flat_map(|known| &known.record.properties);
                    let order = Vec::from_iter(
                        fields
                            .map(|field| &*field.name.id)
                            .chain(SETTINGS_KEYS)
                            .chain(COLLISION_KEYS),
                    );
                    json.key(&id)?;
                    match component {
                        Some(component) => self.value(component, &order, json)?,
                        None => json.raw("{}")?,
                    }
                }
            }
        }
        json.close()?;
        json.close()
    }

    /// In id order. The level form may leave one out that a record must name.
    fn components<'n>(&self, object: Node<'n>, from: Part) -> Vec<(String, Option<Node<'n>>)> {
        let Record { model, roster, decoded, .. } = self.record;
        let listed = object.get("components").into_iter().flat_map(Node::members);
        let mut components = Vec::from_iter(
            listed.map(|(id, node)| (id.string().unwrap_or_default().into(), Some(node))),
        );
        if let Part::Entity(ordinal) = from {
            let named = decoded.named[ordinal].map(|named| named as usize);
            for &index in &roster.makeups[roster.makeup_of[ordinal] as usize].components {
                let id = &model.components()[index].record.name.id;
                let key = Form::Level.key_of(model, named, index).name();
                if !model.components()[index].runtime
                    && components.iter().all(|known| known.0 != *id)
                {
                    components.push((id.clone(), object.get(key).filter(|_| key != "components")));
                }
            }
        }
        components.sort_by(|a, b| a.0.cmp(&b.0));
        components
    }

    fn settings<W: Write>(&self, root: Node<'_>, json: &mut JsonWriter<W>) -> io::Result<()> {
        let text = &self.record.survey.document.source.text;
        let mut trees = [(); 2].map(|()| Tree::default());
        let [outer, inner] = &mut trees;
        let settings =
            root.get("settings").map(|settings| outer.read(text, settings.span(), Extent::ALL));
        json.open(b'{')?;
        for key in SETTINGS_KEYS {
            if let Some(value) = root.get(key).or_else(|| settings?.get(key)) {
                self.value(inner.read(text, value.span(), Extent::ALL), &[], json.key(key)?)?;
            }
        }
        json.close()
    }

    fn chosen<W: Write>(
        &self,
        object: Node<'_>,
        keys: &[&str],
        json: &mut JsonWriter<W>,
    ) -> io::Result<()> {
        json.open(b'{')?;
        keys.iter().try_for_each(|key| {
            object.get(key).map_or(Ok(()), |value| self.value(value, &[], json.key(key)?))
        })?;
        json.close()
    }

    /// An object's keys are put in `order`; those of the objects inside it stay as they are.
    fn value<W: Write>(
        &self,
        node: Node<'_>,
        order: &[&str],
        json: &mut JsonWriter<W>,
    ) -> io::Result<()> {
        let written = json.flat(node, |single| match self.links.get(&single.span().start) {
            Some(uuid) => format!("\"{uuid}\"").into(),
            None => single.raw().into(),
        });
        if let Some(written) = written {
            return written;
        }
        let mut members = Vec::from_iter(node.members());
        members.sort_by_key(|(key, _)| order.iter().position(|known| key.says(known)));
        json.open(node.raw().as_bytes()[0])?;
        members.into_iter().try_for_each(|(key, value)| {
            self.value(value, &[], json.key(&key.string().unwrap_or_default())?)
        })?;
        node.items().try_for_each(|item| self.value(item, &[], json))?;
        json.close()
    }
}
