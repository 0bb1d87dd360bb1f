//! Both passes over a layer's patch of a level, which adds, changes and removes entities and sets cells.

use std::collections::BTreeMap;

use precast_core::catalog::{Catalog, EntityNames, EntityValues, Level};
use precast_core::model::{Model, RecordWriter};
use precast_core::pack::blobs::{Data, LevelBlob, NONE};
use precast_core::pack::changes::{Change, ComponentPatch, EntityPatch, LevelPatch, Member};
use precast_core::schema::identity::SourceObjectId;
use precast_core::schema::plain::Entity;
use precast_core::schema::value::Value;
use uuid::Uuid;

use super::format::LevelFormat;
use super::outline::{LevelOutline, within_limit};
use super::{entities, grids, level_form};
use crate::decode::{
    Archetype, BlobBuilder, Decoder, EntityIndex, Head, NameSet, Noun, Part, Scope, duplicate,
};
use crate::diagnostics::{Code, Fault, Faults, Limit, Span, nearest_help, quoted};
use crate::source::conventions::{PATCH, REMOVE, may_be_added, named_as_kind};
use crate::source::{Document, Extent, JsonType, Node, Reader, Tree};

pub(crate) struct PatchOutline<'a> {
    pub document: &'a Document,
    pub level: Level<'a>,
    added: (LevelOutline<'a>, EntityIndex),
    /// Where each change and each removal is written, by its entity's ordinal.
    changed: BTreeMap<usize, Span>,
    removed: BTreeMap<usize, Span>,
    grids: Option<Node<'a>>,
}

/// Whether a level's file is a patch.
pub(crate) fn is_patch(document: &Document) -> bool {
    document.root().get(PATCH).is_some()
}

/// The first pass. It gives the entities that the patch's links can name too: the level's, and then those that it adds.
pub(crate) fn outline<'a>(
    document: &'a Document,
    base: Option<&'a Catalog>,
    scope: &Scope<'_>,
    faults: &mut Faults,
) -> Option<(PatchOutline<'a>, EntityIndex)> {
    let reader = &mut Reader::new(&document.source, faults);
    let root = document.root();
    reader.version(root, "level").then_some(())?;
    let [_, id, flag, list, grids] =
        reader.top_fields(root, ["version", "id", PATCH, "entities", "grids"], 3);
    let flag = flag?;
    let Some(base) = base.filter(|_| scope.model.level_component().is_none()) else {
        let message = if base.is_some() {
            "this game's levels have a shape of their own, which cannot be patched"
        } else {
            "only a layer can patch a level"
        };
        return reader.fail(flag.key().span(), Code::UnknownField, message, "");
    };
    reader.flag(flag, "leave it out to add a level")?;
    let name = reader.string(id?, "a level's id, as a string")?;
    let Some(level) = base.find_level(&name) else {
        let help = nearest_help(&name, base.levels().map(|(_, id)| id));
        let message = format!("the base has no level {}", quoted(&name));
        return reader.fail(id?.span(), Code::UnknownReference, &message, &help);
    };
    let opened = base.verified_level(level).and_then(|level| Ok((level, level.names()?)));
    let (level, names) = opened
        .map_err(|why| reader.error(flag.span(), Code::DamagedPack, &why.to_string(), ""))
        .ok()?;

    let ids = (0..level.entity_count() as u32)
        .map(|ordinal| names.of(Entity::authored(ordinal)).unwrap_or_default());
    let known = NameSet::listed(ids, Default::default());
    let (mut changed, mut removed, mut added) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    let mut tree = Tree::default();
    let list = list.and_then(|list| within_limit(list, Limit::Entities, "entities", scope, reader));
    for span in list.into_iter().flat_map(Node::items).map(Node::span) {
        let entity = tree.read(&document.source.text, span, Extent::depth(1));
        let Some(flag) = entity.get(REMOVE).or(entity.get(PATCH)) else {
            added.push(span);
            continue;
        };
        let is_removal = flag.key().is_text(REMOVE);
        let id = if is_removal {
            reader.fields(entity, ["id", REMOVE], 1)[0]
        } else {
            entity.get("id").or_else(|| missing_id(entity, reader))
        };
        let found = reader
            .flag(flag, "leave it out to add an entity")
            .and(id)
            .and_then(|id| find(id, (names, &known), reader));
        let Some((ordinal, id)) = found.zip(id) else { continue };
        if let Some(&first) = changed.get(&ordinal).or(removed.get(&ordinal)) {
            let first =
                document.source.place(LevelFormat::Level.id_span(&document.source.text, first));
            reader.report(id.span(), |place| {
                duplicate(Noun::Id, known.names.get(ordinal), place, first)
            });
        }
        (if is_removal { &mut removed } else { &mut changed }).insert(ordinal, span);
    }
    let mut own = LevelOutline::new(document, LevelFormat::Level);
    let index = level_form::read(added.into_iter(), scope, reader).into_index(&mut own, reader);
    for (id, &span) in index.ids.iter().zip(&own.entities) {
        if known.find(id).is_some_and(|ordinal| !removed.contains_key(&(ordinal as usize))) {
            let message = format!("the level has the entity {} already", quoted(id));
            let help = format!("add `\"{PATCH}\": true` to change it, or give this one another id");
            reader.error(
                LevelFormat::Level.id_span(&document.source.text, span),
                Code::DuplicateId,
                &message,
                &help,
            );
        }
    }
    let targets = link_targets((level, &known), &removed, &index, scope.model);
    Some((PatchOutline { document, level, added: (own, index), changed, removed, grids }, targets))
}

fn missing_id<T>(entity: Node<'_>, reader: &mut Reader<'_>) -> Option<T> {
    reader.fail(
        entity.span().first_byte(),
        Code::MissingField,
        "missing field `id`",
        "give the id of the entity to change",
    )
}

/// The ordinal of the level's entity with this id or UUID.
fn find(
    node: Node<'_>,
    (names, known): (EntityNames<'_>, &NameSet),
    reader: &mut Reader<'_>,
) -> Option<usize> {
    let id = reader.string(node, "an entity's id, as a string")?;
    let by_uuid = || names.find_object(SourceObjectId::new(Uuid::try_parse(&id).ok()?));
    names.find(&id).or_else(by_uuid).map(Entity::index).or_else(|| {
        reader.refuse(node.span(), |place| {
            let message = format!("the level has no entity {}", quoted(&id));
            Fault::new(Code::UnknownReference, place, message)
                .help(known.help(&id).unwrap_or_default())
        })
    })
}

fn link_targets(
    (level, known): (Level<'_>, &NameSet),
    removed: &BTreeMap<usize, Span>,
    added: &EntityIndex,
    model: &Model,
) -> EntityIndex {
    let kept = known
        .iter()
        .enumerate()
        .map(|(ordinal, id)| if removed.contains_key(&ordinal) { "" } else { id });
    let mut ids = NameSet::listed(kept.chain(added.ids.iter()), added.ids.unread.clone());
    ids.exclude(removed.keys().map(|&ordinal| known.names.get(ordinal)), "this patch removes it");
    let required = Vec::from_iter(
        (0..model.components().len()).filter(|&it| model.components()[it].link_target),
    );
    let mut archetypes = added.archetypes.clone();
    let mut numbers = BTreeMap::new();
    let own = (0..known.len()).map(|ordinal| {
        let components =
            Vec::from_iter(required.iter().copied().filter(|&it| level.has(ordinal, it)));
        *numbers.entry(components).or_insert_with_key(|components| {
            archetypes.push(Archetype {
                kind: 0,
                components: components.clone(),
                is_incomplete: false,
            });
            archetypes.len() as u32 - 1
        })
    });
    let archetype_of = own.chain(added.archetype_of.iter().copied()).collect();
    EntityIndex { ids, archetype_of, archetypes, ..EntityIndex::default() }
}

impl PatchOutline<'_> {
    /// Where the patch adds, changes or removes the entity with this id, or else where it starts.
    pub fn span_of(&self, id: &str) -> Span {
        let (own, index) = &self.added;
        let added = index.ids.find(id).map(|ordinal| own.entities[ordinal as usize]);
        let known = || {
            let ordinal = self.level.names().ok()?.find(id)?.index();
            self.changed.get(&ordinal).or(self.removed.get(&ordinal)).copied()
        };
        added.or_else(known).unwrap_or(self.document.root().span()).first_byte()
    }

    /// The second pass. It leaves `links` to be filled in.
    pub fn decode(&self, scope: &Scope<'_>, faults: &mut Faults) -> Option<LevelPatch> {
        let source = &self.document.source;
        let (own, index) = &self.added;
        let mut blob = BlobBuilder::new(scope, scope.tables.len() + self.level.id().index());
        let targets = scope.patched_levels.get(&self.level.id().index());
        let decoder = &mut Decoder::new(Reader::new(source, faults), targets, &mut blob);
        let settings = Data(vec![0; precast_core::pack::blobs::SETTINGS_SIZE]);
        let mut added = LevelBlob {
            mode: NONE,
            entities: own.entities.len() as u32,
            head: settings,
            ..LevelBlob::default()
        };
        entities::decode(own, index, &Default::default(), decoder, &mut added);

        let mut tree = Tree::default();
        let wanted = self.changed.keys().last().map_or(0, |last| last + 1);
        let entities = self.level.export(true).ok()?.take(wanted).enumerate();
        let changed = entities.filter_map(|(ordinal, entity)| {
            Some(change(
                tree.read(&source.text, *self.changed.get(&ordinal)?, Extent::ALL),
                entity,
                decoder,
            ))
        });
        let changed = changed.collect();
        let cells = grids::read_stamps(self.grids, self.level, &mut decoder.reader);
        added.links = blob.links;
        added.pools = blob.finish(
            "this patch",
            &source.place(self.document.root().span().first_byte()),
            faults,
        )?;
        let names = self.level.names().ok()?;
        let removed =
            self.removed.keys().filter_map(|&ordinal| names.of(Entity::authored(ordinal as u32)));
        Some(LevelPatch {
            level: self.level.name().into(),
            removed: removed.map(String::from).collect(),
            added,
            added_ids: index.ids.names.clone(),
            changed,
            links: Vec::new(),
            cells,
        })
    }
}

/// Decodes the change of one entity. Each of its components may be written under `components`.
fn change(node: Node<'_>, entity: EntityValues<'_>, decoder: &mut Decoder<'_, '_>) -> EntityPatch {
    let model = decoder.scope.model;
    let reader = &mut decoder.reader;
    let keys = ["id", PATCH, "kind", "transform", "properties", "components", "tags"];
    let [_, _, kind, transform, properties, listed, tags] = reader.fields(node, keys, 0);
    if let Some(kind) = kind.filter(|kind| entity.kind.is_none_or(|own| !kind.is_text(own))) {
        let help = "leave it out, or remove the entity and add another with its id";
        reader.error(
            kind.span(),
            Code::UnknownField,
            "a patch cannot change an entity's kind",
            help,
        );
    }
    let tags = tags
        .map(|list| reader.items(list).filter_map(|tag| Some(reader.key(tag)?.into())).collect());

    let beneath =
        |component: usize| entity.components.iter().find(|it| it.0 == component).map(|it| &it.1);
    let is_allowed = |&it: &usize| {
        beneath(it).is_some() || may_be_added(model, it) && model.components()[it].sparse
    };
    let named = entity.kind.and_then(|kind| named_as_kind(model, model.kind(kind)?));
    let listed = listed.map(|object| reader.entries(object)).unwrap_or_default();
    let listed = listed.into_iter().map(|(id, node)| (model.component(&id), node));
    let mut given = BTreeMap::new();
    for (component, node) in transform
        .map(|it| (model.transform(), it))
        .into_iter()
        .chain(properties.map(|it| (named, it)))
        .chain(listed)
    {
        match component.filter(is_allowed) {
            Some(component) => given
                .insert(component, node)
                .into_iter()
                .for_each(|first| reader.duplicate_key(node.key(), first.key())),
            None => reader.report(node.key().span(), |place| {
                let name = node.key().string().unwrap_or_default();
                let allowed = (0..model.components().len()).filter(is_allowed);
                let help =
                    nearest_help(&name, allowed.map(|it| &*model.components()[it].record.name.id));
                Fault::new(
                    Code::UnknownField,
                    place,
                    format!("this entity has no component {}", quoted(&name)),
                )
                .help(help)
            }),
        }
    }
    let patch = |(index, node): (usize, Node<'_>)| {
        let component = &model.components()[index];
        let mut row = decoder.blob.reserve(1, component.record.size)?;
        let no_items = component.is_list().then(|| {
            Value::object([(&*component.record.fields[0].name.id, Value::List(Vec::new()))])
        });
        let (change, members) = match beneath(index).or(no_items.as_ref()) {
            _ if component.sparse && node.json_type() == JsonType::Null => {
                (Change::Drop, Vec::new())
            }
            None => {
                let inherited = decoder.component(component, node, &mut row);
                let member = |(at, field): (usize, &precast_core::model::Field)| {
                    let is_inherited = inherited.unbounded_shr(at as u32) & 1 == 1;
                    Member {
                        name: field.name.id.clone(),
                        change: if is_inherited { Change::Unset } else { Change::Replace },
                        inside: 0,
                    }
                };
                (
                    Change::MergeOrAdd,
                    component.record.fields.iter().enumerate().map(member).collect(),
                )
            }
            beneath => {
                let out = RecordWriter::new(model, &component.record, &mut row);
                (
                    Change::Merge,
                    decoder.patch(Part { node, beneath, is_abstract: false }, Head::default(), out),
                )
            }
        };
        Some(ComponentPatch { component: index as u32, change, row: Data(row), members })
    };
    EntityPatch {
        id: entity.id.into(),
        tags,
        components: given.into_iter().filter_map(patch).collect(),
    }
}
