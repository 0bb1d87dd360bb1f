//! The second pass over a level's entities: each is decoded into its rows.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use precast_core::model::{Model, RecordWriter};
use precast_core::pack::blobs::{Column, Data, Group, LevelBlob, Tag};

use super::format::{EntityKey, KEYS, LevelFormat};
use super::outline::LevelOutline;
use crate::compile::definitions::FaultyRows;
use crate::decode::{Archetype, BlobBuilder, Decoder, EntityIndex};
use crate::diagnostics::Code;
use crate::source::conventions::{addable_components, is_needed, named_as_kind};
use crate::source::{Found, JsonType, Node, Reader, read_ahead};

/// The components that an entity of this kind may list under `components`, in order.
fn extra_components(model: &Model, format: LevelFormat, kind: usize) -> Vec<usize> {
    let own = model.kinds().get(kind).into_iter().flat_map(|kind| kind.components.iter().copied());
    let named = named_as_kind(model, kind);
    let allowed = |&component: &usize| {
        !model.components()[component].runtime
            && format.key_of(model, named, component) == EntityKey::Components
    };
    BTreeSet::from_iter(own.chain(addable_components(model)).filter(allowed)).into_iter().collect()
}

/// How to decode the entities of one archetype.
struct Plan {
    /// The group that holds the entities' dense components.
    group: usize,
    kind: usize,
    format: LevelFormat,
    /// Those of its components that are written under `components`, in index order.
    extra: Vec<usize>,
    parts: Vec<Part>,
}

/// Where one authored component is written, and the column that it goes in.
struct Part {
    component: usize,
    key: EntityKey,
    /// An index into the level's dense groups followed by its sparse ones.
    group: usize,
    column: usize,
}

/// Fills the level's groups and tags. Returns the entity and component of each faulty value.
pub(super) fn decode(
    outline: &LevelOutline<'_>,
    entity_index: &EntityIndex,
    faulty_rows: &FaultyRows,
    decoder: &mut Decoder<'_, '_>,
    level: &mut LevelBlob,
) -> HashSet<(usize, usize)> {
    let model = decoder.scope.model;
    let source = decoder.reader.source;
    let mut faulty = HashSet::default();
    let Some((plans, mut groups, kinds)) = plan(model, outline.format, entity_index, decoder.blob)
    else {
        return faulty;
    };
    let mut tags = BTreeMap::new();
    let mut found_extra = Vec::new();
    read_ahead(&source.text, &outline.entities, |ordinal, entity| {
        let span = entity.span();
        let plan = &plans[entity_index.archetype_of[ordinal] as usize];
        let found = match outline.format {
            LevelFormat::Level => read_keys(entity, plan, &mut decoder.reader),
            LevelFormat::Custom => [Found::Nothing; KEYS.len()],
            // The keys of a World record's object were checked in the first pass.
            _ => [None, None, None, None, entity.get("components"), entity.get("tags")]
                .map(|node| node.map_or(Found::Nothing, |node| Found::Value(node.index()))),
        };
        let listed = found[EntityKey::Components.position()];
        read_components(entity, listed, plan, model, &mut decoder.reader, &mut found_extra);
        if let Some(list) = found[KEYS.len() - 1].node(entity) {
            read_tags(list, ordinal as u32, &mut tags, &mut decoder.reader);
        }
        groups[plan.group].ordinals.push(ordinal as u32);
        for part in &plan.parts {
            let component = &model.components()[part.component];
            let group = &mut groups[part.group];
            if component.sparse {
                group.ordinals.push(ordinal as u32);
            }
            let row = group.ordinals.len() - 1;
            let column = &mut group.columns[part.column];
            let mark = decoder.reader.faults.mark();
            let out = &mut column.rows.0[row * component.record.size..][..component.record.size];
            let written = match plan.extra.binary_search(&part.component) {
                Ok(index) => found_extra[index],
                Err(_) => found[part.key.position()],
            };
            let inherited = match (written.node(entity), part.key) {
                (Some(node), _) => decoder.component(component, node, out),
                (None, _) if outline.format == LevelFormat::Custom => {
                    let out = RecordWriter::new(model, &component.record, out);
                    decoder.record(entity, Some("$schema"), out);
                    0
                }
                (None, EntityKey::Transform) => {
                    decoder.reader.missing(span, "transform", written, || {
                        "every entity of this kind has one".into()
                    });
                    0
                }
                (None, EntityKey::Properties) => {
                    decoder.absent_component(component, span, "properties", written, out)
                }
                (None, EntityKey::Components)
                    if outline.format != LevelFormat::Level && is_needed(model, part.component) =>
                {
                    let list = listed.node(entity).unwrap_or(entity);
                    decoder.reader.missing(list.span(), &component.record.name.id, written, || {
                        "every entity has this component".into()
                    });
                    0
                }
                (None, EntityKey::Components) => {
                    let key = format!("components.{}", component.record.name.id);
                    decoder.absent_component(component, span, &key, written, out)
                }
            };
            column.inherited.extend(component.inherits.as_ref().map(|_| inherited));
            let mut used = decoder.blob.definitions_used.iter_mut().flat_map(|used| used.drain(..));
            if used.any(|row| faulty_rows.contains(&row)) || decoder.reader.faults.mark() != mark {
                faulty.insert((ordinal, part.component));
            }
        }
    });
    level.sparse = groups.split_off(kinds.len());
    level.set_groups(model, kinds.into_iter().zip(groups).collect());
    level.tags = tags.into_iter().map(|(name, ordinals)| Tag { name, ordinals }).collect();
    faulty
}

/// Checks the keys of an entity of the level form, and finds their values.
#[inline]
fn read_keys(entity: Node<'_>, plan: &Plan, reader: &mut Reader<'_>) -> [Found; KEYS.len()] {
    let mut found = [Found::Nothing; KEYS.len()];
    reader.match_keys(entity, |index| KEYS[index], None, &mut found);
    match found[0].node(entity) {
        Some(id) => drop(reader.slug(id)),
        None => reader.missing(entity.span(), "id", found[0], || {
            "give it a name that is unique in the level".into()
        }),
    }
    let unused = |key: EntityKey| {
        found[key.position()].node(entity).filter(|_| plan.parts.iter().all(|part| part.key != key))
    };
    if let Some(transform) = unused(EntityKey::Transform) {
        let help = "this kind has no component with the `transform` role";
        reader.error(transform.key().span(), Code::UnknownField, "unknown field `transform`", help);
    }
    if let Some(properties) = unused(EntityKey::Properties) {
        reader.fields(properties, [], 0);
    }
    found
}

/// Checks the keys of an entity's `components`, and finds the value for each component in
/// `plan.extra`.
#[inline]
fn read_components(
    entity: Node<'_>,
    written: Found,
    plan: &Plan,
    model: &Model,
    reader: &mut Reader<'_>,
    extra: &mut Vec<Found>,
) {
    let object =
        written.node(entity).and_then(|node| reader.expect(node, JsonType::Object, "an object"));
    extra.clear();
    // If `components` is no object, each component counts as misspelt, so that none is also
    // reported as missing.
    let is_sound = object.is_some() || written == Found::Nothing;
    extra.resize(plan.extra.len(), if is_sound { Found::Nothing } else { Found::Misspelt });
    let Some(object) = object else { return };
    let name = |index: usize| component_id(model, plan.extra[index]);
    if !reader.match_known(object, name, |key| position(model, &plan.extra, key), extra) {
        refuse_components(object, plan, model, reader, extra);
    }
}

/// Reports the keys under `components` that do not belong there.
#[cold]
fn refuse_components(
    object: Node<'_>,
    plan: &Plan,
    model: &Model,
    reader: &mut Reader<'_>,
    extra: &mut [Found],
) {
    let elsewhere = plan.parts.iter().filter(|part| part.key != EntityKey::Components);
    let mut written =
        elsewhere.filter_map(|part| Some((part, object.get(component_id(model, part.component))?)));
    let misplaced = written.next().map(|(part, node)| {
        let id = component_id(model, part.component);
        let message = format!("`{id}` does not go under `components`");
        let help = format!("write its fields under `{}`", part.key.name());
        reader.error(node.key().span(), Code::UnknownField, &message, &help);
        id
    });
    let runtime = |(key, _): (Node<'_>, _)| {
        let component = &model.components()[model.component(&key.string()?)?];
        component.runtime.then_some((key.span(), &*component.record.name.id))
    };
    let misplaced = misplaced.or_else(|| {
        let (span, id) = object.members().find_map(runtime)?;
        let message = format!("`{id}` is a runtime component, which content cannot give");
        reader.error(span, Code::UnknownField, &message, "leave it out; the game fills it in");
        Some(id)
    });
    let allowed = extra_components(model, plan.format, plan.kind);
    let own = |component| plan.extra.binary_search(component).ok();
    let mut found =
        Vec::from_iter(allowed.iter().map(|it| own(it).map_or(Found::Nothing, |at| extra[at])));
    let name = |index: usize| component_id(model, allowed[index]);
    reader.unknown_keys(
        object,
        &name,
        &|key| position(model, &allowed, key),
        misplaced,
        &mut found,
    );
    for (component, found) in allowed.iter().zip(found) {
        own(component).into_iter().for_each(|at| extra[at] = found);
    }
}

fn component_id(model: &Model, component: usize) -> &str {
    &model.components()[component].record.name.id
}

/// The position, among ascending `components`, of the one that a key names.
fn position(model: &Model, components: &[usize], key: Node<'_>) -> Option<usize> {
    components.binary_search(&model.component(&key.string()?)?).ok()
}

fn read_tags(
    list: Node<'_>,
    ordinal: u32,
    tags: &mut BTreeMap<String, Vec<u32>>,
    reader: &mut Reader<'_>,
) {
    let names: Vec<_> =
        reader.items(list).filter_map(|item| Some((reader.key(item)?, item.span()))).collect();
    for (name, _) in &names {
        let tagged = tags.entry(name.to_string()).or_default();
        tagged.extend((tagged.last() != Some(&ordinal)).then_some(ordinal));
    }
    reader.unique(names.into_iter());
}

/// A plan for each archetype, the groups with zeroed rows, and the kind or position of each dense group.
fn plan(
    model: &Model,
    format: LevelFormat,
    entity_index: &EntityIndex,
    blob: &mut BlobBuilder<'_>,
) -> Option<(Vec<Plan>, Vec<Group>, Vec<usize>)> {
    let stored = |components: &[usize]| model.stored_columns(components.iter().copied());
    let distinct =
        |sets: Vec<Vec<usize>>| BTreeSet::from_iter(sets).into_iter().collect::<Vec<_>>();
    let placed = BTreeSet::from_iter(entity_index.archetypes.iter().map(|it| it.kind));
    let mut sets = match model.kinds() {
        [] => distinct(
            entity_index.archetypes.iter().map(|archetype| stored(&archetype.components)).collect(),
        ),
        kinds => placed.iter().map(|&kind| stored(&kinds[kind].components)).collect(),
    };
    let dense = sets.len();
    let kinds =
        if model.kinds().is_empty() { Vec::from_iter(0..dense) } else { Vec::from_iter(placed) };
    let authored = |archetype: &'_ Archetype| {
        let components = archetype.components.iter().copied();
        Vec::from_iter(components.filter(|&component| !model.components()[component].runtime))
    };
    let all = entity_index.archetypes.iter().flat_map(authored);
    let sparse = all.filter(|&component| model.components()[component].sparse);
    sets.extend(distinct(sparse.map(|component| vec![component]).collect()));

    let mut counts = vec![0; entity_index.archetypes.len()];
    entity_index.archetype_of.iter().for_each(|&archetype| counts[archetype as usize] += 1);
    let mut plans = Vec::new();
    let mut rows = vec![0; sets.len()];
    for (archetype, count) in entity_index.archetypes.iter().zip(counts) {
        let own = if model.kinds().is_empty() {
            sets[..dense].binary_search(&stored(&archetype.components)).ok()?
        } else {
            kinds.binary_search(&archetype.kind).ok()?
        };
        rows[own] += count;
        let part = |component: usize| {
            let key = format.key_of(model, named_as_kind(model, archetype.kind), component);
            if let Ok(column) = sets[own].binary_search(&component) {
                return Some(Part { component, key, group: own, column });
            }
            let group = dense + sets[dense..].binary_search(&vec![component]).ok()?;
            rows[group] += count;
            Some(Part { component, key, group, column: 0 })
        };
        let parts: Vec<_> = authored(archetype).into_iter().map(part).collect::<Option<_>>()?;
        blob.spend(size_of_val(&*parts))?;
        let extra = parts.iter().filter(|part| part.key == EntityKey::Components);
        let extra = extra.map(|part| part.component).collect();
        plans.push(Plan { group: own, kind: archetype.kind, format, extra, parts });
    }
    let group = |(set, rows): (&Vec<usize>, usize)| {
        let column = |&component: &usize| {
            blob.spend(size_of::<Column>())?;
            let bytes = blob.reserve(rows, model.components()[component].record.size)?;
            Some(Column { component: component as u32, rows: Data(bytes), inherited: Vec::new() })
        };
        Some(Group {
            ordinals: Vec::with_capacity(rows),
            columns: set.iter().map(column).collect::<Option<_>>()?,
        })
    };
    Some((plans, sets.iter().zip(rows).map(group).collect::<Option<_>>()?, kinds))
}
