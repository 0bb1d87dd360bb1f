//! Writes a level of any format as a World record, in canonical order.
//!
//! Every value except a link is copied from the source as written, so that nothing that an editor
//! keeps in a record is lost, and `migrate` changes no more than it must.

use std::collections::BTreeMap;
use std::io::{self, Write};

use foldhash::HashMap;
use precast_core::model::Model;
use precast_core::schema::value::Value;
use uuid::Uuid;

use crate::compile::assembled::Assembled;
use crate::compile::level::{
    COLLISION_KEYS, DecodedLevel, LevelFormat, LevelOutline, SETTINGS_KEYS,
};
use crate::decode::EntityIndex;
use crate::diagnostics::Span;
use crate::source::conventions::{COLLISION, SETTINGS};
use crate::source::{Extent, JsonType, JsonWriter, Node, Tree, json_text};

/// The label of the object that a level form's settings become. No id of that form has a dot.
const SETTINGS_LABEL: &str = "level.settings";

/// One object of the record.
pub(crate) struct Object {
    pub label: String,
    /// The object's UUID, and where that is written.
    pub uuid: Option<(Uuid, Span)>,
    span: Span,
    from: Part,
}

/// The part of the source level that an object is made from.
#[derive(Clone, Copy)]
enum Part {
    Record,
    /// The level form's entity with this ordinal.
    Entity(usize),
    Box,
    Header,
}

impl Object {
    /// The span of the object's opening brace.
    pub fn span(&self) -> Span {
        self.span.first_byte()
    }
}

/// A level that compiled without faults, with all that both passes learnt about it.
pub(crate) struct CompiledLevel<'a> {
    pub model: &'a Model,
    pub outline: &'a LevelOutline<'a>,
    pub entity_index: &'a EntityIndex,
    pub decoded: &'a DecodedLevel,
}

impl Assembled<'_> {
    /// Each level, ready to be written as a World record.
    pub fn compiled_levels<'a>(
        &'a self,
        model: &'a Model,
    ) -> impl Iterator<Item = CompiledLevel<'a>> {
        let levels = self.levels.iter().zip(&self.scope.entity_indexes);
        levels.map(move |((outline, decoded), entity_index)| CompiledLevel {
            model,
            outline,
            entity_index,
            decoded,
        })
    }
}

impl CompiledLevel<'_> {
    /// The objects of the record, in label order.
    pub fn objects(&self) -> Vec<Object> {
        let document = self.outline.document;
        let format = self.outline.format;
        let mut tree = Tree::default();
        let mut object = |span, from| {
            let [label, uuid] = tree.peek(&document.source.text, span, [format.id_key(), "uuid"]);
            let uuid = uuid.and_then(|uuid| Some((uuid.string()?.parse().ok()?, uuid.span())));
            let label = label.and_then(Node::string).unwrap_or_default().into();
            Object { label, uuid, span, from }
        };
        let list = |key| document.root().items_at(key).map(Node::span);
        let mut objects = Vec::new();
        if format == LevelFormat::Level {
            let entities = self.outline.entities.iter().enumerate();
            objects.extend(entities.map(|(ordinal, &span)| object(span, Part::Entity(ordinal))));
            objects.extend(list("collision").map(|span| object(span, Part::Box)));
            let label = SETTINGS_LABEL.into();
            let span = document.root().span();
            objects.push(Object { label, uuid: None, span, from: Part::Header });
        } else {
            objects.extend(list("entities").map(|span| object(span, Part::Record)));
        }
        objects.sort_by(|a, b| a.label.cmp(&b.label));
        objects
    }

    /// The record's text. With a `document` UUID it is of version 2, and each object must have a
    /// UUID.
    pub fn text(&self, document: Option<Uuid>, objects: &[Object]) -> String {
        let by_label = |label: &str| {
            objects[objects.binary_search_by(|object| object.label.as_str().cmp(label)).ok()?].uuid
        };
        let links = self.decoded.link_spans.iter().filter(|_| document.is_some());
        let links = links.filter_map(|&(start, target)| {
            Some((start, by_label(self.entity_index.ids.names.get(target as usize))?.0))
        });
        let writer = RecordWriter { record: self, links: links.collect() };
        let root = self.outline.document.root();
        let mut tree = Tree::default();
        json_text(|json| {
            json.object(|json| {
                json.copy_schema_key(root)?;
                json.member("version", if document.is_some() { 2 } else { 1 })?;
                json.member("schema", &self.model.schema().id)?;
                document.map_or(Ok(()), |uuid| json.member("document", uuid.to_string()))?;
                json.key("entities")?.array(objects, |json, object| {
                    json.object(|json| writer.object(object, &mut tree, json))
                })
            })
        })
    }
}

struct RecordWriter<'a> {
    record: &'a CompiledLevel<'a>,
    /// The UUID to write for each link, by where the link starts.
    links: HashMap<u32, Uuid>,
}

impl RecordWriter<'_> {
    fn object<W: Write>(
        &self,
        object: &Object,
        tree: &mut Tree,
        json: &mut JsonWriter<W>,
    ) -> io::Result<()> {
        let extent =
            if matches!(object.from, Part::Header) { Extent::depth(1) } else { Extent::ALL };
        let model = self.record.model;
        let node = tree.read(&self.record.outline.document.source.text, object.span, extent);
        match object.uuid {
            Some((uuid, _)) => {
                json.member("uuid", uuid.to_string())?;
                json.member("label", &object.label)?;
            }
            None => json.member("id", &object.label)?,
        }
        match node.get("name") {
            Some(name) => json.key("name")?.raw(name.raw())?,
            None => json.member("name", &object.label)?,
        }
        // With no kinds, the level form's `kind` only names a component.
        for key in
            ["kind", "tags"].into_iter().filter(|&key| key != "kind" || !model.kinds().is_empty())
        {
            node.get(key).map_or(Ok(()), |value| self.value(value, &[], json.key(key)?))?;
        }
        json.key("components")?.object(|json| match object.from {
            Part::Header => self.settings(node, json.key(SETTINGS)?),
            Part::Box => self.chosen(node, &COLLISION_KEYS, json.key(COLLISION)?),
            Part::Record | Part::Entity(_) => {
                self.components(node, object.from).into_iter().try_for_each(|(id, component)| {
                    let known = model.component(&id).map(|at| &model.components()[at]);
                    let fields = known.into_iter().flat_map(|known| &known.record.fields);
                    let ids = fields.map(|field| &*field.name.id);
                    let order = Vec::from_iter(ids.chain(SETTINGS_KEYS).chain(COLLISION_KEYS));
                    match component {
                        Some(component) => self.value(component, &order, json.key(&id)?),
                        None => json.key(&id)?.object(|_| Ok(())),
                    }
                })
            }
        })
    }

    /// An object's components in id order, each with its value if that is written. The level form
    /// may leave out a component that a World record must list.
    fn components<'n>(&self, object: Node<'n>, from: Part) -> Vec<(String, Option<Node<'n>>)> {
        let CompiledLevel { model, entity_index, decoded, .. } = self.record;
        let listed = object.get("components").into_iter().flat_map(Node::members);
        let mut components = Vec::from_iter(
            listed.map(|(id, node)| (id.string().unwrap_or_default().into(), Some(node))),
        );
        if let Part::Entity(ordinal) = from {
            let named = decoded.named[ordinal].map(|named| named as usize);
            for &index in
                &entity_index.archetypes[entity_index.archetype_of[ordinal] as usize].components
            {
                let id = &model.components()[index].record.name.id;
                let key = LevelFormat::Level.key_of(model, named, index).name();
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
        let text = &self.record.outline.document.source.text;
        let mut outer = Tree::default();
        let mut inner = Tree::default();
        let settings =
            root.get("settings").map(|settings| outer.read(text, settings.span(), Extent::ALL));
        json.object(|json| {
            for key in SETTINGS_KEYS {
                if let Some(value) = root.get(key).or_else(|| settings?.get(key)) {
                    self.value(inner.read(text, value.span(), Extent::ALL), &[], json.key(key)?)?;
                }
            }
            Ok(())
        })
    }

    fn chosen<W: Write>(
        &self,
        object: Node<'_>,
        keys: &[&str],
        json: &mut JsonWriter<W>,
    ) -> io::Result<()> {
        json.object(|json| {
            keys.iter().try_for_each(|key| {
                object.get(key).map_or(Ok(()), |value| self.value(value, &[], json.key(key)?))
            })
        })
    }

    /// Copies a value, with each link as a UUID. If it is an object, its own keys are put in
    /// `order`.
    fn value<W: Write>(
        &self,
        node: Node<'_>,
        order: &[&str],
        json: &mut JsonWriter<W>,
    ) -> io::Result<()> {
        if let Some(uuid) = self.links.get(&node.span().start) {
            return json.value(&Value::Text(uuid.to_string()));
        }
        let mut children = node.values();
        if node.json_type() == JsonType::Object {
            let ranks = BTreeMap::from_iter(
                order.iter().copied().enumerate().rev().map(|(at, key)| (key, at)),
            );
            children.sort_by_cached_key(|child| ranks.get(&*child.key().string()?).copied());
        }
        json.copy(node, children, |json, child| self.value(child, &[], json))
    }
}
