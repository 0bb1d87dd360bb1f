//! What a layer needs beyond a base pack: names that go on from the base's, patches and removals, and the
//! key of every number that it uses.

use std::collections::{BTreeMap, BTreeSet};

use precast_core::catalog::Catalog;
use precast_core::model::{Form, TableModel};
use precast_core::pack::PackError;
use precast_core::pack::blobs::{
    AssetEntry, Import, LayerBlob, Merge, MergesBlob, NONE, ObjectImport, Patch, TableEdits,
};
use precast_core::schema::plain::Entity;

use super::definitions::{Decoded, Origin, Outline};
use super::level;
use crate::decode::{NameSet, PATCH, Scope, keys_by_row};
use crate::diagnostics::{Code, Fault, Faults, quoted};
use crate::source::{Document, Extent, Node, Reader, Tree};
use crate::text::Place;

const REMOVE: &str = "$remove";

pub(super) struct Layer<'a> {
    base: &'a Catalog,
    tables: Vec<Edits>,
    /// The numbers of its own assets' placeholders.
    placeholders: Vec<u32>,
}

#[derive(Default)]
struct Edits {
    added: Vec<String>,
    patched: Vec<String>,
    /// By row, with where each is asked for.
    removed: BTreeMap<usize, (String, Place)>,
    /// For each row of the catalog that the layer writes, the row of its own table.
    own_rows: BTreeMap<usize, usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Add,
    Patch,
    Remove,
}

impl<'a> Layer<'a> {
    /// Puts the base's names before the layer's own in `scope`, and leaves in each outline the records to
    /// add, then the patches.
    pub fn new(
        base: &'a Catalog,
        scope: &mut Scope<'_>,
        outlines: &mut [Outline<'_>],
        levels: &[&Document],
        assets: &mut [AssetEntry],
        faults: &mut Faults,
    ) -> Self {
        let mut own = std::mem::take(&mut scope.levels);
        for (id, document) in own.iter().zip(levels).filter(|(id, _)| base.find_level(id).is_some())
        {
            let mut reader = Reader::new(&document.source, faults);
            let (_, span) = level::level_id(document, scope.model, &mut reader);
            reader.report(span, |place| {
                Fault::new(
                    Code::DuplicateId,
                    place,
                    format!("the base has a level {} already", quoted(id)),
                )
                .help("give this one another id; a layer cannot replace a level")
            });
        }
        let doubts = std::mem::take(&mut own.doubts);
        scope.levels = NameSet::listed(base.levels().map(|(_, id)| id).chain(own.iter()), doubts);

        let mut sorted = std::mem::take(&mut scope.assets);
        let new = assets.iter().filter(|asset| base.find_asset(&asset.key).is_none());
        let doubts = std::mem::take(&mut sorted.doubts);
        let all = base
            .assets()
            .map(|asset| (asset.key(), asset.kind()))
            .chain(new.map(|asset| (&*asset.key, &*asset.kind)));
        let (keys, kinds): (Vec<_>, _) = all.map(|(key, kind)| (key, kind.to_owned())).unzip();
        (scope.assets, scope.asset_kinds) = (NameSet::listed(keys, doubts), kinds);
        let mut placeholders = Vec::new();
        for asset in assets.iter_mut().filter(|asset| asset.placeholder != NONE) {
            asset.placeholder =
                scope.assets.find(sorted.names.get(asset.placeholder as usize)).unwrap_or(NONE);
            placeholders.push(asset.placeholder);
        }

        let sets = scope.tables.iter_mut().zip(outlines).enumerate();
        let tables = sets
            .map(|(table, (keys, outline))| Edits::new(base, table, keys, outline, faults))
            .collect();
        Self { base, tables, placeholders }
    }

    /// From here on, whatever is looked up is something that the layer needs.
    pub fn start_noting(scope: &mut Scope<'_>) {
        scope
            .tables
            .iter_mut()
            .chain([&mut scope.levels, &mut scope.assets])
            .for_each(|set| drop(set.take_found()));
        scope.far_targets = Default::default();
    }

    /// `named` has, for each of two passes and each table, the rows that were looked up.
    pub fn changes(
        &self,
        scope: &mut Scope<'_>,
        named: [Vec<Vec<u32>>; 2],
        decoded: Vec<Decoded>,
    ) -> LayerBlob {
        let imports = |set: &mut NameSet, more: &mut dyn Iterator<Item = u32>| {
            let numbers = BTreeSet::from_iter(set.take_found().into_iter().chain(more));
            let import = |number| Import { number, key: set.names.get(number as usize).into() };
            numbers.into_iter().map(import).collect()
        };
        let tables =
            self.tables.iter().zip(decoded).enumerate().map(|(table, (edits, decoded))| {
                TableEdits {
                    added: edits.added.clone(),
                    patches: edits
                        .patched
                        .iter()
                        .cloned()
                        .zip(decoded.patched)
                        .map(|(key, patched)| Patch { key, fields: patched.fields })
                        .collect(),
                    removed: edits.removed.values().map(|(key, _)| key.clone()).collect(),
                    imports: imports(
                        &mut scope.tables[table],
                        &mut named.iter().flat_map(|pass| pass[table].iter().copied()),
                    ),
                }
            });
        let tables = tables.collect();
        let object = |&(level, ordinal): &(u32, u32)| {
            let names =
                self.base.verified_level(self.base.level_at(level as usize)?).ok()?.names().ok()?;
            let entity = Entity::authored(ordinal);
            let uuid = names.object_of(entity).map_or([0; 16], |object| object.uuid().into_bytes());
            Some(ObjectImport { level, ordinal, id: names.of(entity)?.into(), uuid })
        };
        // A level's spans hold its own number.
        let mut own_levels = scope.first_level() as u32..scope.levels.len() as u32;
        LayerBlob {
            tables,
            levels: imports(&mut scope.levels, &mut own_levels),
            assets: imports(&mut scope.assets, &mut self.placeholders.iter().copied()),
            objects: scope
                .far_targets
                .get_mut()
                .into_iter()
                .flat_map(|targets| targets.iter())
                .filter_map(object)
                .collect(),
        }
    }

    /// Takes the fields that patches give in part. `None` if there are none, and so no section is needed.
    pub fn merges(decoded: &mut [Decoded]) -> Option<MergesBlob> {
        let mut merges = Vec::new();
        for (table, decoded) in (0..).zip(decoded) {
            for (patch, patched) in (0..).zip(&mut decoded.patched) {
                let fields = patched.merges.drain(..);
                merges.extend(fields.map(|members| Merge { table, patch, members }));
            }
        }
        (!merges.is_empty()).then_some(MergesBlob { merges })
    }

    pub fn own_row(&self, table: usize, row: usize) -> Option<usize> {
        self.tables[table].own_rows.get(&row).copied()
    }

    /// `catalog` has the layer mounted.
    pub fn check_removals(&self, catalog: &Catalog, faults: &mut Faults) -> Result<(), PackError> {
        for dangling in catalog.dangling()? {
            let Some((_, place)) = self.tables[dangling.table].removed.get(&dangling.row) else {
                continue;
            };
            faults.error(|| {
                Fault::new(
                    Code::IncompatibleLayer,
                    place.clone(),
                    format!("this cannot be mounted: {dangling}"),
                )
                .help("keep the record, or patch or remove whatever names it")
            });
        }
        Ok(())
    }
}

impl Edits {
    fn new(
        base: &Catalog,
        table: usize,
        keys: &mut NameSet,
        outline: &mut Outline<'_>,
        faults: &mut Faults,
    ) -> Self {
        let rows = base.raw_table(table);
        let mut edits = Self::default();
        let mut tree = Tree::default();
        let mut names = keys_by_row(rows);
        let noun = &rows.model.record.name.id;
        let mut patches = Vec::new();
        let mut doubts = std::mem::take(&mut keys.doubts);
        let known = std::cell::OnceCell::new();
        let vacant = (0..names.len()).filter(|&row| names[row].is_empty());
        let vacant =
            BTreeMap::from_iter(vacant.filter_map(|row| Some((rows.key(row)?.to_string(), row))));
        for (key, origin) in keys.iter().zip(std::mem::take(&mut outline.rows)) {
            let mut reader = Reader::new(&origin.document.source, faults);
            let record = tree.read(&origin.document.source.text, origin.span, Extent::levels(1));
            let written = record.get(&rows.model.record.fields[rows.model.key].name.id);
            let span = written.unwrap_or(record).span();
            let verb = verb(record, origin, rows.model, &mut reader);
            // Only an added record has its key decoded with its other fields.
            let shape = &rows.model.record.fields[rows.model.key].shape;
            if let (Some(Verb::Patch | Verb::Remove), Form::Integer(_), Some(written)) =
                (&verb, &shape.form, written.filter(|_| !key.is_empty()))
            {
                reader.integer(written, shape.size == 8);
            }
            match (verb, rows.find_printed(key)) {
                (None, _) => doubts.add_words(key),
                (Some(Verb::Add), None) => {
                    // One that a layer beneath has removed gets its row back.
                    let row = vacant.get(key).copied().unwrap_or(names.len());
                    names.resize(names.len().max(row + 1), String::new());
                    names[row] = key.into();
                    edits.own_rows.insert(row, outline.rows.len());
                    edits.added.push(key.into());
                    outline.rows.push(origin);
                }
                (Some(Verb::Add), Some(_)) => reader.report(span, |place| {
                    Fault::new(
                        Code::DuplicateId,
                        place,
                        format!("the base has the {noun} {} already", quoted(key)),
                    )
                    .help(format!(
                        "add `\"{PATCH}\": true` to change it, or give this one another key"
                    ))
                }),
                (Some(Verb::Patch), Some(row)) => patches.push((row, key, origin)),
                (Some(Verb::Remove), Some(row)) => {
                    edits
                        .removed
                        .insert(row, (std::mem::take(&mut names[row]), reader.source.place(span)));
                }
                // A key that is not valid has been reported for that.
                (Some(_), None)
                    if key.is_empty() && reader.faults.has_errors() && written.is_some() => {}
                (Some(_), None) => reader.report(span, |place| {
                    let known = known
                        .get_or_init(|| NameSet::listed(keys_by_row(rows), Default::default()));
                    match key {
                        "" => Fault::new(
                            Code::MissingField,
                            place,
                            format!("this does not give the key of the {noun} to change"),
                        ),
                        _ => Fault::new(
                            Code::UnknownReference,
                            place,
                            format!("the base has no {noun} {}", quoted(key)),
                        )
                        .help(known.help(key).unwrap_or_default()),
                    }
                }),
            }
        }
        for (row, key, origin) in patches {
            outline.patches.push(row);
            edits.own_rows.insert(row, outline.rows.len());
            edits.patched.push(key.into());
            outline.rows.push(origin);
        }
        *keys = NameSet::listed(names, doubts);
        keys.barred.1 = "this layer removes it";
        edits.removed.values().for_each(|(key, _)| keys.barred.0.push(key));
        edits
    }
}

/// What a record asks for. A removal is checked here, since it is not decoded.
fn verb(
    record: Node<'_>,
    origin: Origin<'_>,
    table: &TableModel,
    reader: &mut Reader<'_>,
) -> Option<Verb> {
    let (verb, flag) = match [REMOVE, PATCH].map(|key| record.get(key)) {
        [Some(flag), _] => (Verb::Remove, flag),
        [_, Some(flag)] => (Verb::Patch, flag),
        _ => return Some(Verb::Add),
    };
    if verb == Verb::Remove {
        let keys = [&*table.record.fields[table.key].name.id, REMOVE];
        let is_whole_file = origin.span == origin.document.root().span();
        _ = if is_whole_file {
            reader.top_fields(record, keys, 0)
        } else {
            reader.fields(record, keys, 0)
        };
    }
    reader.boolean(flag)?.then_some(verb).or_else(|| {
        reader.refuse(flag.span(), |place| {
            Fault::new(Code::WrongType, place, "this can only be `true`")
                .help("leave it out to add a record")
        })
    })
}
