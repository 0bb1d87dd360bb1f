//! `precast fmt`: the canonical form of each source file. Definitions and the level form are
//! written from the compiled values, so the new text cannot differ in meaning from the old.

use std::collections::BTreeMap;
use std::io::{self, Write};

use precast_core::catalog::{Catalog, EntityValues, Level};
use precast_core::pack::PackError;
use precast_core::schema::value::Value;

use super::level_form::{level_header, write_grids};
use crate::compile::assembled::Assembled;
use crate::compile::inputs::Inputs;
use crate::compile::keys::KeySource;
use crate::compile::level::{EntityKey, LevelFormat};
use crate::compile::{assets, project};
use crate::diagnostics::Span;
use crate::source::{Document, Extent, JsonType, JsonWriter, Node, Rewrite, Tree, json_text};

/// The table and row of each record in a file, by where the record starts. It is `None` for a
/// record that is kept as written: a layer's, one with a base, one whose key lies outside it, or one that several tables read and that so has no
/// single canonical form.
type Records = BTreeMap<u32, Option<(usize, usize)>>;

/// The files that are not in canonical form, with that form. It leaves out `schema.json`, which a
/// game writes or its author orders, any file that is also an asset or has a comment, and any that is
/// imported.
pub(crate) fn rewrites(
    catalog: &Catalog,
    inputs: &Inputs<'_>,
    assembled: &Assembled<'_>,
) -> Result<Vec<Rewrite>, PackError> {
    let mut rewrites = Vec::new();
    let mut add = |document: &Document, text: String| {
        let name = &document.source.name;
        if !document.source.has_comments
            && !document.source.is_saved_as(&text)
            && !assembled.asset_files.contains_key(name)
        {
            rewrites.push(Rewrite { name: name.clone(), path: inputs.root.path(name), text });
        }
    };
    let top = inputs.project.document;
    add(top, json_text(|json| ordered(top.root(), &[&project::KEYS, &[], &[], &["files"]], json)));
    if let Some(Ok(manifest)) = &inputs.manifest {
        add(manifest, json_text(|json| ordered(manifest.root(), &[&[], &assets::KEYS], json)));
    }

    let mut records: BTreeMap<&str, Records> = BTreeMap::new();
    for (table, outline) in assembled.tables.iter().enumerate() {
        for (row, origin) in outline.rows.iter().enumerate() {
            records
                .entry(&origin.document.source.name)
                .or_default()
                .entry(origin.span.start)
                .and_modify(|shared| *shared = None)
                .or_insert(
                    (inputs.base.is_none()
                        && origin.key == KeySource::Record
                        && !origin.is_relative)
                        .then_some((table, row)),
                );
        }
    }
    for ((name, sheet), document) in &inputs.definitions {
        let (Ok(document), None) = (document, sheet) else { continue };
        let records = records.remove(name.as_str()).unwrap_or_default();
        let file = Definitions { catalog, text: &document.source.text, records };
        add(document, json_text(|json| file.write(document.root().span(), true, json)));
    }

    let levels = catalog.levels().skip(assembled.scope.first_level());
    for ((id, _), record) in levels.zip(assembled.compiled_levels(catalog.model())) {
        let document = record.outline.document;
        if document.tile_data.is_some() {
            continue;
        }
        if matches!(record.outline.format, LevelFormat::Record1 | LevelFormat::Record2) {
            add(document, record.text(record.outline.uuid, &record.objects()));
            continue;
        }
        let level = catalog.verified_level(id)?;
        if let Some(own) = catalog.model().level_component() {
            let fields = &catalog.model().components()[own].record.fields;
            let keys = Vec::from_iter(fields.iter().map(|field| &*field.name.id));
            // Other programs read a level of a custom format too, so no default is filled in.
            let mut tree = Tree::default();
            let root = tree.read(&document.source.text, document.root().span(), Extent::ALL);
            add(document, json_text(|json| ordered(root, &[&keys], json)));
            continue;
        }
        let entities = level.export(false)?.zip(&record.decoded.named);
        let entities =
            entities.map(|(values, named)| entity(values, named.map(|it| it as usize), catalog));
        let text =
            json_text(|json| json.object(|json| write_level(level, document, entities, json)));
        add(document, text);
    }
    rewrites.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(rewrites)
}

fn write_level(
    level: Level<'_>,
    document: &Document,
    entities: impl Iterator<Item = Value>,
    json: &mut JsonWriter<impl Write>,
) -> io::Result<()> {
    json.copy_schema_key(document.root())?;
    json.members(&[("version", 1.into()), ("id", level.name().into())])?;
    json.members(&level_header(level)?)?;
    let mut tree = Tree::default();
    let grids = document.root().get("grids");
    let grids = grids.map(|grids| tree.read(&document.source.text, grids.span(), Extent::ALL));
    // The pack does not know which file a grid's cells came from.
    match grids.filter(|grids| grids.items().any(|grid| grid.get("map").is_some())) {
        Some(grids) => {
            ordered(grids, &[&[], &["id", "origin", "cell_size", "map"]], json.key("grids")?)?
        }
        None => write_grids(level, json)?,
    }
    json.key("entities")?.array(entities, |json, entity| json.value(&entity))
}

fn entity(values: EntityValues<'_>, named: Option<usize>, catalog: &Catalog) -> Value {
    let model = catalog.model();
    let id_of = |component: usize| model.components()[component].record.name.id.as_str();
    let mut members =
        vec![("id", values.id.into()), ("kind", values.kind.or(named.map(id_of)).into())];
    members.extend((!values.tags.is_empty()).then(|| ("tags", Value::list(values.tags))));
    let keyed = |(component, fields)| (EntityKey::of(model, named, component), component, fields);
    let mut components = Vec::from_iter(values.components.into_iter().map(keyed));
    components.sort_by_key(|&(key, ..)| key as usize);
    let extra =
        components.split_off(components.partition_point(|&(key, ..)| key != EntityKey::Components));
    members.extend(components.into_iter().map(|(key, _, fields)| (key.name(), fields)));
    if !extra.is_empty() {
        let extra = extra.into_iter().map(|(_, component, fields)| (id_of(component), fields));
        members.push((EntityKey::Components.name(), Value::object(extra)));
    }
    Value::object(members)
}

/// Writes JSON with its keys in order: at each depth those in `orders` first, then the rest by name.
fn ordered<W: Write>(
    node: Node<'_>,
    orders: &[&[&str]],
    json: &mut JsonWriter<W>,
) -> io::Result<()> {
    let (order, deeper) =
        orders.split_first().map_or((&[][..], orders), |(order, deeper)| (order, deeper));
    let mut children = node.values();
    if node.json_type() == JsonType::Object {
        let ranks =
            BTreeMap::from_iter(order.iter().copied().enumerate().rev().map(|(at, key)| (key, at)));
        children.sort_by_cached_key(|child| {
            let key = child.key().string().unwrap_or_default();
            let rank = ranks.get(&*key).copied().unwrap_or(order.len());
            (key != "$schema", rank, key)
        });
    }
    json.copy(node, children, |json, child| ordered(child, deeper, json))
}

/// A definitions file. The JSON around its records may belong to other programs, and is kept as
/// written.
struct Definitions<'a> {
    catalog: &'a Catalog,
    text: &'a str,
    records: Records,
}

impl Definitions<'_> {
    fn write<W: Write>(
        &self,
        span: Span,
        is_root: bool,
        json: &mut JsonWriter<W>,
    ) -> io::Result<()> {
        let mut tree = Tree::default();
        let node = tree.read(self.text, span, Extent::depth(1));
        if let Some(&Some((table, row))) = self.records.get(&span.start) {
            return json.object(|json| {
                if is_root {
                    json.copy_schema_key(node)?;
                }
                match self.catalog.export(table, row) {
                    Value::Object(fields) => json.members(&fields),
                    _ => Ok(()),
                }
            });
        }
        let mut children = node.values();
        if node.json_type() == JsonType::Array && self.is_table(&children) {
            children.sort_by_key(|item| self.records.get(&item.span().start));
        }
        json.copy(node, children, |json, child| self.write(child.span(), false, json))
    }

    /// Whether the items of an array are all records of one table, and so may be sorted. In any
    /// other array, a JSON pointer may depend on the order.
    fn is_table(&self, items: &[Node<'_>]) -> bool {
        let table = |item: &Node<'_>| {
            self.records.get(&item.span().start).and_then(|&record| Some(record?.0))
        };
        items.iter().all(|item| table(item).is_some() && table(item) == table(&items[0]))
    }
}
