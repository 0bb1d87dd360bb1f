//! Sorts what the builders gathered, renumbers its references, and writes the blobs.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::level::DraftEntity;
use super::{BuildError, Interned, LevelBuilder, PackBuilder};
use crate::catalog::{Catalog, Key};
use crate::model::{
    Leaf, RecordShape, RecordView, RecordWriter, Reference, SpanType, Target, Writer,
};
use crate::pack::blobs::{
    AssetEntry, Bits, Column, Data, Group, Index, LevelBlob, LevelEntry, NONE, NamesBlob,
    TableBlob, TableEntry, Tag,
};
use crate::pack::{Archive, PackError, PackWriter, Pools, Sealed, TooLarge};
use crate::schema::plain::{Asset, Entity, Span};
use crate::schema::value::MAX_DEPTH;
use crate::schema::{KEY_HELP, RECORD_KEY_HELP, is_key, is_record_key};

impl From<TooLarge> for String {
    fn from(error: TooLarge) -> Self {
        error.to_string()
    }
}

/// For each scope, the final number of each handle.
struct Places {
    levels: Vec<u32>,
    assets: Vec<u32>,
    tables: Vec<Vec<u32>>,
    /// For each level in order, each entity's id and components, in order. It is filled in only for far links.
    entities: Vec<Vec<(String, Vec<&'static str>)>>,
    /// For each table, the rows that levels have named so far.
    placed: Vec<RefCell<Bits>>,
}

impl PackBuilder {
    /// Checks every value and runs the game's rules, and returns the pack's bytes.
    pub fn finish(self) -> Result<Vec<u8>, BuildError> {
        let model = self.model.clone();
        let bytes = pack(self).map_err(BuildError)?;
        let checked = Archive::open(Box::new(bytes.clone()))
            .and_then(|archive| Catalog::mount(archive, model)?.verify_everything());
        match checked {
            Ok(()) => Ok(bytes),
            Err(PackError::Damaged { part, cause }) => Err(BuildError(format!("{part}: {cause}"))),
            Err(other) => Err(BuildError(other.to_string())),
        }
    }
}

fn pack(mut pack: PackBuilder) -> Result<Vec<u8>, String> {
    let model = pack.model.clone();
    let mut levels = std::mem::take(&mut pack.levels);
    levels.sort_by(|a, b| a.id.cmp(&b.id));
    if let Some([level, _]) = levels.array_windows().find(|[a, b]| a.id == b.id) {
        return Err(format!("the level `{}` is added twice", level.id));
    }
    all_given(&pack.level_ids, "level", |id, _| {
        levels.binary_search_by(|level| level.id.as_str().cmp(id)).is_ok()
    })?;
    all_given(&pack.asset_keys, "asset", |_, number| pack.assets.contains_key(&Asset(number)))?;
    let orders: Vec<_> =
        (0..pack.tables.len()).map(|table| key_order(&pack, table)).collect::<Result<_, _>>()?;
    let tables = orders.iter().map(|order| {
        let mut places = vec![0; order.len()];
        (0..).zip(order).for_each(|(place, &row)| places[row] = place);
        places
    });
    let linked_levels = levels.iter().filter(|_| !pack.far_ids.is_empty());
    let places = Places {
        levels: pack.level_ids.places(),
        assets: pack.asset_keys.places(),
        tables: tables.collect(),
        placed: orders.iter().map(|_| RefCell::default()).collect(),
        entities: linked_levels.map(ids_and_components).collect(),
    };

    let start = pack.start.map_or(NONE, |start| places.levels[start.index()]);
    let mut writer = PackWriter::default();
    let mut index = Index { id: pack.id.clone(), start, ..Index::default() };
    for (table, order) in orders.iter().enumerate() {
        let record = &model.tables()[table].record;
        let mut blob = Blob::new(&pack, &places, table, Vec::new());
        let mut rows = Vec::new();
        order.iter().try_for_each(|&row| blob.push(record, &pack.tables[table][row], &mut rows))?;
        let blob =
            writer.add(Sealed::new(&TableBlob { rows: Data(rows), pools: blob.pools.finish() })?);
        index.tables.push(TableEntry::new(&record.name.id, order.len() as u32, blob));
    }
    for (ordinal, level) in levels.into_iter().enumerate() {
        let id = level.id.clone();
        let blob = Blob::new(&pack, &places, orders.len() + ordinal, level.ids.places());
        let (blob, names) = blob.level(level).map_err(|why| format!("level `{id}`: {why}"))?;
        let blob = writer.add(blob);
        let names = writer.add(names);
        index.levels.push(LevelEntry { id, document: [0; 16], blob, names });
    }
    for (key, &number) in &pack.asset_keys.0 {
        let draft = pack.assets.remove(&Asset(number)).unwrap_or_default();
        let placeholder = draft.placeholder.map(|other| place(&places.assets, other.0));
        index.assets.push(AssetEntry {
            key: key.clone(),
            kind: draft.kind,
            blob: draft.file.map_or(NONE, |file| writer.add(Sealed::raw(file))),
            optional: draft.optional,
            placeholder: placeholder.unwrap_or(Ok(NONE))?,
            pixels_per_unit: 0.0,
        });
    }
    for (table, rows) in index.tables.iter_mut().zip(&places.placed) {
        table.placed = rows.take();
    }
    writer.add_whole_schema(&model);
    Ok(writer.finish(&model, index)?)
}

fn ids_and_components(level: &LevelBuilder) -> Vec<(String, Vec<&'static str>)> {
    let components = |number: u32| {
        level.entities[number as usize].components.iter().map(|(id, _)| *id).collect()
    };
    level.ids.0.iter().map(|(id, &number)| (id.clone(), components(number))).collect()
}

fn valid(id: &str, noun: &str) -> Result<(), String> {
    let why = || format!("`{id}` is not a valid {noun} id: {KEY_HELP}");
    is_key(id).then_some(()).ok_or_else(why)
}

/// Checks that each name which was asked for is a valid id, and was then added.
fn all_given(
    names: &Interned,
    noun: &str,
    given: impl Fn(&str, u32) -> bool,
) -> Result<(), String> {
    names.0.iter().try_for_each(|(name, &number)| {
        valid(name, noun)?;
        given(name, number)
            .then_some(())
            .ok_or_else(|| format!("the {noun} `{name}` is referred to, and never added"))
    })
}

fn place(places: &[u32], number: u32) -> Result<u32, String> {
    places.get(number as usize).copied().ok_or_else(foreign)
}

fn foreign() -> String {
    "a reference did not come from this builder".into()
}

fn key_of(pack: &PackBuilder, table: usize, number: usize) -> Option<Key<'_>> {
    let model = &pack.model.tables()[table];
    let record = RecordView::new(&pack.model, &model.record, pack.tables[table].get(number)?);
    let text = |span: Span| str::from_utf8(span.drafted(1, &pack.items).ok()?).ok();
    Key::read((model, number), record, text, &|table, number| key_of(pack, table, number))
}

/// A table's rows, lowest key first.
fn key_order(pack: &PackBuilder, table: usize) -> Result<Vec<usize>, String> {
    let model = &pack.model.tables()[table];
    let noun = &model.record.name.id;
    let mut rows = BTreeMap::new();
    for number in 0..pack.tables[table].len() {
        let key = key_of(pack, table, number).ok_or_else(foreign)?;
        let is_joined = model.keys.len() > 1;
        if let Some(text) =
            key.texts().find(|it| !is_record_key(it) || is_joined && it.contains('/'))
        {
            let slash = if is_joined { ", and no `/` in a part of one" } else { "" };
            return Err(format!("`{text}` is not a valid {noun} key: {RECORD_KEY_HELP}{slash}"));
        }
        if rows.insert(key, number).is_some() {
            return Err(format!("the {noun} `{key}` is defined twice"));
        }
    }
    Ok(rows.into_values().collect())
}

impl Span {
    /// Its items among a builder's.
    fn drafted(self, size: usize, items: &[u8]) -> Result<&[u8], String> {
        let len = (self.len as usize).saturating_mul(size);
        items.get(self.start as usize..).and_then(|items| items.get(..len)).ok_or_else(foreign)
    }
}

/// One table or level being written.
struct Blob<'a> {
    pack: &'a PackBuilder,
    places: &'a Places,
    /// Its place among the tables and levels.
    ordinal: usize,
    entities: Vec<u32>,
    pools: Pools<'a>,
    links: u32,
}

impl<'a> Blob<'a> {
    fn new(pack: &'a PackBuilder, places: &'a Places, ordinal: usize, entities: Vec<u32>) -> Self {
        let pools = Pools::new(&pack.model, ordinal);
        Self { pack, places, ordinal, entities, pools, links: 0 }
    }

    /// Appends a record to `rows`, with its references renumbered.
    fn push(
        &mut self,
        record: &RecordShape,
        bytes: &[u8],
        rows: &mut Vec<u8>,
    ) -> Result<(), String> {
        let start = rows.len();
        rows.extend_from_slice(bytes);
        let mut to = RecordWriter::new(&self.pack.model, record, &mut rows[start..]);
        record.fields.iter().try_for_each(|field| {
            let renumbered = self.renumber(to.field(field), 0);
            renumbered.map_err(|why| format!("`{}.{}`: {why}", record.name.id, field.name.id))
        })
    }

    fn renumber(&mut self, mut value: Writer<'_, '_>, depth: usize) -> Result<(), String> {
        value.try_rewrite(Leaf::REFERENCE, &mut |from, to| self.reference(from, to, depth))
    }

    fn reference(
        &mut self,
        from: Reference,
        mut to: Writer<'_, '_>,
        depth: usize,
    ) -> Result<(), String> {
        let places = self.places;
        match from.target {
            Target::Level => to.set_number(place(&places.levels, from.number())?),
            Target::Asset => to.set_number(place(&places.assets, from.number())?),
            Target::Definition { table } => {
                let row = place(&places.tables[table], from.number())?;
                if self.ordinal >= places.tables.len() {
                    places.placed[table].borrow_mut().insert(row);
                }
                to.set_number(row)
            }
            Target::Entity if from.entity().generation != Entity::FIRST_GENERATION => {
                return Err("it names no entity; make it a `Maybe`".into());
            }
            Target::Entity => {
                self.links += 1;
                to.set_entity(Entity::authored(place(&self.entities, from.number())?))
            }
            Target::FarEntity => {
                let level = place(&places.levels, from.number())?;
                let ordinal =
                    self.far_target(level, from.ordinal(), to.shape.required_components())?;
                to.set_far_link(level, ordinal)
            }
            Target::Span(ty) => {
                let span = from.span();
                to.set_span(self.keep(ty, span, depth)?);
                // Keys and values share a start, so both must come after those of the maps inside.
                if let Some(keys) = ty.keys() {
                    self.keep(keys, Span { start: span.source, ..span }, depth)?;
                }
            }
        }
        Ok(())
    }

    /// The ordinal of the entity whose id has the index `id` among the builder's far ids.
    fn far_target(&mut self, level: u32, id: u32, requires: &[usize]) -> Result<u32, String> {
        let id = self.pack.far_ids.get(id as usize).ok_or_else(foreign)?;
        let entities = &self.places.entities[level as usize];
        let ordinal = entities
            .binary_search_by(|entity| entity.0.cmp(id))
            .map_err(|_| format!("its level has no entity `{id}`"))?;
        let mut required =
            requires.iter().map(|&at| self.pack.model.components()[at].record.name.id.as_str());
        if let Some(lacking) = required.find(|component| !entities[ordinal].1.contains(component)) {
            return Err(format!("the entity `{id}` has no `{lacking}` component"));
        }
        self.links += 1;
        Ok(ordinal as u32)
    }

    /// Copies a span's items to their pool.
    fn keep(&mut self, ty: SpanType, span: Span, depth: usize) -> Result<Span, String> {
        let pack = self.pack;
        if depth > MAX_DEPTH {
            return Err("it nests too deeply".into());
        }
        let item = pack.model.item(ty);
        let mut items = span.drafted(item.size, &pack.items)?.to_vec();
        Writer::each(&pack.model, item, &mut items)
            .try_for_each(|it| self.renumber(it, depth + 1))?;
        self.pools.push(ty, &items).ok_or_else(|| "its lists are too large for a pack".into())
    }

    /// The level's blob, and that of its ids.
    fn level(mut self, level: LevelBuilder) -> Result<(Sealed, Sealed), String> {
        level.fault.map_or(Ok(()), Err)?;
        all_given(&level.ids, "entity", |_, number| {
            level.entities[number as usize].kind.is_some()
        })?;
        level.boxes.keys().try_for_each(|id| valid(id, "box"))?;
        let model = &self.pack.model;
        let mode = level.mode.map(|mode| {
            let found = model.schema().modes.iter().position(|known| *known == mode);
            found.ok_or_else(|| format!("the game has no mode `{mode}`"))
        });
        let preload = level.preload.iter().map(|asset| place(&self.places.assets, asset.0));
        let mut blob = LevelBlob {
            seed: level.seed,
            mode: mode.transpose()?.map_or(NONE, |mode| mode as u32),
            entities: level.entities.len() as u32,
            head: Data(bytemuck::bytes_of(&level.settings).to_vec()),
            boxes: Data(level.boxes.values().flat_map(bytemuck::bytes_of).copied().collect()),
            grids: level.grids.into_values().collect(),
            preload: preload.collect::<Result<_, _>>()?,
            ..LevelBlob::default()
        };
        blob.preload.sort_unstable();
        blob.preload.dedup();

        let mut names = NamesBlob::default();
        let mut groups = BTreeMap::new();
        let mut sparse = BTreeMap::new();
        let mut tags = BTreeMap::new();
        level.boxes.keys().for_each(|id| names.boxes.push(id));
        for (ordinal, (id, &number)) in (0..).zip(&level.ids.0) {
            let placed = &level.entities[number as usize];
            names.entities.push(id);
            self.entity(ordinal, placed, &mut groups, &mut sparse)
                .map_err(|why| format!("entity `{id}`: {why}"))?;
            for tag in &placed.tags {
                tags.entry(tag.clone()).or_insert_with(Vec::new).push(ordinal);
            }
        }
        blob.set_groups(model, groups);
        blob.sparse = sparse.into_values().collect();
        blob.tags = tags.into_iter().map(|(name, ordinals)| Tag { name, ordinals }).collect();
        blob.links = self.links;
        blob.pools = self.pools.finish();
        Ok((Sealed::new(&blob)?, Sealed::new(&names)?))
    }

    fn entity(
        &mut self,
        ordinal: u32,
        placed: &DraftEntity,
        groups: &mut BTreeMap<usize, Group>,
        sparse: &mut BTreeMap<usize, Group>,
    ) -> Result<(), String> {
        let model = &self.pack.model;
        let kind = placed.kind.unwrap_or_default();
        let undeclared = |id| format!("the game does not declare `{id}`");
        let index = model.kind(kind).ok_or_else(|| undeclared(kind))?;
        let group = groups.entry(index).or_insert_with(|| Group::of_kind(model, index));
        group.ordinals.push(ordinal);
        let mut components = BTreeMap::new();
        for (id, bytes) in &placed.components {
            let known =
                model.component(id).filter(|&at| model.components()[at].record.size == bytes.len());
            components.insert(known.ok_or_else(|| undeclared(id))?, bytes);
        }
        for (index, bytes) in components {
            let component = &model.components()[index];
            let column = match (component.runtime, component.sparse) {
                (true, _) => continue,
                (false, true) => {
                    let columns = vec![Column { component: index as u32, ..Column::default() }];
                    let own =
                        sparse.entry(index).or_insert(Group { ordinals: Vec::new(), columns });
                    own.ordinals.push(ordinal);
                    own.columns.first_mut()
                }
                (false, false) => {
                    let at = group.columns.binary_search_by_key(&(index as u32), |it| it.component);
                    at.ok().map(|at| &mut group.columns[at])
                }
            };
            let column = column.ok_or_else(|| undeclared(kind))?;
            self.push(&component.record, bytes, &mut column.rows.0)?;
            column.inherited.extend(component.inherits.as_ref().map(|_| 0));
        }
        Ok(())
    }
}
