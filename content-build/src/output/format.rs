//! The canonical form of each source file. Definitions and the level form are written from the compiled
//! values, so they cannot mean anything else than the file did.

use std::collections::BTreeMap;
use std::io::{self, Write};

use precast_core::catalog::{Catalog, EntityValues, Level};
use precast_core::pack::PackError;
use precast_core::schema::value::Value;

use super::dump::{level_header, write_grids};
use crate::content::level::{Form, Key};
use crate::content::{Assembled, Inputs, assets, project};
use crate::conventions::level_component;
use crate::json::{JsonWriter, text};
use crate::source::{Document, Extent, Node, Tree};
use crate::text::{Rewrite, Span};

/// The table and row of each record in a file, by where it starts. One that several tables read has
/// no one canonical form, and is kept as written, as are a layer's.
type Records = BTreeMap<u32, Option<(usize, usize)>>;

/// `schema.json` is left alone, since a game writes it or its author orders it, and so is any file
/// whose bytes are also an asset, or that an editor writes.
pub(crate) fn format(
    catalog: &Catalog,
    inputs: &Inputs<'_>,
    assembled: &Assembled<'_>,
) -> Result<Vec<Rewrite>, PackError> {
    let mut rewrites = Vec::new();
    let mut add = |document: &Document, text: String| {
        let name = &document.source.name;
        if !document.source.is_saved_as(&text) && !assembled.asset_files.contains(name) {
            rewrites.push(Rewrite { name: name.clone(), path: inputs.root.path(name), text });
        }
    };
    add(
        inputs.project.document,
        text(|json| {
            ordered(inputs.project.document.root(), &[&project::KEYS, &[], &[], &["files"]], json)
        }),
    );
    if let Some(Ok(manifest)) = &inputs.manifest {
        add(manifest, text(|json| ordered(manifest.root(), &[&[], &assets::KEYS], json)));
    }

    let mut records: BTreeMap<&str, Records> = BTreeMap::new();
    for (table, outline) in assembled.tables.iter().enumerate() {
        for (row, origin) in outline.rows.iter().enumerate() {
            records
                .entry(&origin.document.source.name)
                .or_default()
                .entry(origin.span.start)
                .and_modify(|shared| *shared = None)
                .or_insert(inputs.base.is_none().then_some((table, row)));
        }
    }
    for (name, document) in inputs
        .definitions
        .iter()
        .filter_map(|(name, document)| Some((name, document.as_ref().ok()?)))
    {
        let file = Definitions {
            catalog,
            text: &document.source.text,
            records: records.remove(name.as_str()).unwrap_or_default(),
        };
        add(document, text(|json| file.write(document.root().span(), true, json)));
    }

    let levels = catalog.levels().skip(assembled.scope.first_level());
    for ((id, _), record) in levels
        .zip(assembled.records(catalog.model()))
        .filter(|(_, record)| record.survey.document.drawn.is_none())
    {
        let document = record.survey.document;
        let decoded = record.decoded;
        if matches!(record.survey.form, Form::Record1 | Form::Record2) {
            add(document, record.text(record.survey.uuid, &record.objects()));
            continue;
        }
        let level = catalog.verified_level(id)?;
        if let Some(own) = level_component(catalog.model()) {
            let fields = &catalog.model().components()[own].record.fields;
            let keys = Vec::from_iter(fields.iter().map(|field| &*field.name.id));
            add(document, text(|json| as_written(document, &keys, json)));
            continue;
        }
        let entities = level
            .export(false)?
            .zip(&decoded.named)
            .map(|(values, named)| entity(values, named.map(|named| named as usize), catalog));
        add(document, text(|json| write_level(level, document, entities, json)));
    }
    rewrites.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(rewrites)
}

/// Other programs read a level of the game's own shape too, so no default is filled in.
fn as_written(
    document: &Document,
    keys: &[&str],
    json: &mut JsonWriter<impl Write>,
) -> io::Result<()> {
    let mut tree = Tree::default();
    ordered(tree.read(&document.source.text, document.root().span(), Extent::ALL), &[keys], json)
}

fn keep_editor_schema(root: Node<'_>, json: &mut JsonWriter<impl Write>) -> io::Result<()> {
    root.get("$schema").map_or(Ok(()), |value| json.key("$schema")?.raw(value.raw()))
}

fn write_level(
    level: Level<'_>,
    document: &Document,
    mut entities: impl Iterator<Item = Value>,
    json: &mut JsonWriter<impl Write>,
) -> io::Result<()> {
    json.open(b'{')?;
    keep_editor_schema(document.root(), json)?;
    json.members(&[("version", 1.into()), ("id", level.name().into())])?;
    json.members(&level_header(level)?)?;
    let mut tree = Tree::default();
    let grids = document
        .root()
        .get("grids")
        .map(|grids| tree.read(&document.source.text, grids.span(), Extent::ALL));
    // The pack does not know which file a grid's cells came from.
    match grids.filter(|grids| grids.items().any(|grid| grid.get("map").is_some())) {
        Some(grids) => {
            ordered(grids, &[&[], &["id", "origin", "cell_size", "map"]], json.key("grids")?)?
        }
        None => write_grids(level, json)?,
    }
    json.key("entities")?.open(b'[')?;
    entities.try_for_each(|entity| json.value(&entity))?;
    json.close()?;
    json.close()
}

fn entity(values: EntityValues<'_>, named: Option<usize>, catalog: &Catalog) -> Value {
    let model = catalog.model();
    let id_of = |component: usize| model.components()[component].record.name.id.as_str();
    let mut members =
        vec![("id", values.id.into()), ("kind", values.kind.or(named.map(id_of)).into())];
    members.extend((!values.tags.is_empty()).then(|| ("tags", Value::list(values.tags))));
    let mut components: Vec<_> = values
        .components
        .into_iter()
        .map(|(component, fields)| (Key::of(model, named, component), component, fields))
        .collect();
    components.sort_by_key(|&(key, ..)| key as usize);
    let further =
        components.split_off(components.partition_point(|&(key, ..)| key != Key::Components));
    members.extend(components.into_iter().map(|(key, _, fields)| (key.name(), fields)));
    if !further.is_empty() {
        members.push((
            Key::Components.name(),
            Value::object(
                further.into_iter().map(|(_, component, fields)| (id_of(component), fields)),
            ),
        ));
    }
    Value::object(members)
}

/// Writes JSON with its keys in order: at each depth those in `orders` first, then the rest by name.
fn ordered<W: Write>(
    node: Node<'_>,
    orders: &[&[&str]],
    json: &mut JsonWriter<W>,
) -> io::Result<()> {
    if let Some(written) = json.flat(node, |single| single.raw().into()) {
        return written;
    }
    let (order, deeper) =
        orders.split_first().map_or((&[][..], orders), |(order, deeper)| (order, deeper));
    let mut members: Vec<_> =
        node.members().map(|(key, value)| (key.string().unwrap_or_default(), value)).collect();
    members.sort_by_cached_key(|(key, _)| {
        (
            key != "$schema",
            order.iter().position(|known| known == key).unwrap_or(order.len()),
            key.clone(),
        )
    });
    json.open(node.raw().as_bytes()[0])?;
    members.into_iter().try_for_each(|(key, value)| ordered(value, deeper, json.key(&key)?))?;
    node.items().try_for_each(|item| ordered(item, deeper, json))?;
    json.close()
}

/// A definitions file. What surrounds its records is not ours, and is kept as written.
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
        let node = tree.read(self.text, span, Extent::levels(1));
        if let Some(&Some((table, row))) = self.records.get(&span.start) {
            json.open(b'{')?;
            if is_root {
                keep_editor_schema(node, json)?;
            }
            if let Value::Object(fields) = self.catalog.export(table, row) {
                json.members(&fields)?;
            }
            return json.close();
        }
        if let Some(written) = json.flat(node, |single| single.raw().into()) {
            return written;
        }
        json.open(node.raw().as_bytes()[0])?;
        node.members().try_for_each(|(key, value)| {
            self.write(value.span(), false, json.key(&key.string().unwrap_or_default())?)
        })?;
        let mut items: Vec<_> = node.items().map(Node::span).collect();
        if self.is_table(&items) {
            items.sort_by_key(|item| self.records.get(&item.start));
        }
        items.into_iter().try_for_each(|item| self.write(item, false, json))?;
        json.close()
    }

    /// Whether these are all records of one table. In any other array, a pointer may depend on the order.
    fn is_table(&self, items: &[Span]) -> bool {
        let table = |item: &Span| self.records.get(&item.start).and_then(|&record| Some(record?.0));
        items.iter().all(|item| table(item).is_some() && table(item) == table(&items[0]))
    }
}
