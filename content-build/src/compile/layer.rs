//! What compiling a layer adds: names that are numbered after the base's, patches and removals, and
//! the key of each number that the layer uses, so that it can be mounted on a later base.

use std::collections::{BTreeMap, BTreeSet};

use precast_core::catalog::Catalog;
use precast_core::model::TableModel;
use precast_core::pack::PackError;
use precast_core::pack::blobs::{AssetEntry, NONE};
use precast_core::pack::changes::{
    Change, Import, LayerBlob, Merge, MergesBlob, ObjectImport, Patch, TableEdits,
};
use precast_core::schema::plain::Entity;

use super::definitions::DecodedTable;
use super::keys::{KeySource, RecordSource};
use super::level;
use super::relatives::{ONLY_A_BASE, Relative, marks};
use super::table_outline::{LayerOutline, TableOutline};
use crate::decode::{NameSet, Scope, keys_by_row};
use crate::diagnostics::{Code, Fault, Faults, Place, quoted};
use crate::source::conventions::{PATCH, REMOVE};
use crate::source::{Document, Extent, Found, Node, Reader, Tree};

pub(super) struct Layer<'a> {
    base: &'a Catalog,
    tables: Vec<Edits>,
    /// The asset numbers that the layer's own assets use as placeholders.
    placeholders: Vec<u32>,
}

/// What a layer does to one table.
#[derive(Default)]
struct Edits {
    added: Vec<String>,
    patched: Vec<String>,
    /// The key of each removed record and where its removal is written, by row.
    removed: BTreeMap<usize, (String, Place)>,
    /// For each row of the catalog that the layer adds or patches, its row in the layer's own
    /// table.
    own_rows: BTreeMap<usize, usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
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
        outlines: &mut [TableOutline<'_>],
        levels: &[&Document],
        assets: &mut [AssetEntry],
        faults: &mut Faults,
    ) -> Self {
        let mut own = std::mem::take(&mut scope.levels);
        for (id, document) in own.iter().zip(levels).filter(|(id, _)| base.find_level(id).is_some())
        {
            let mut reader = Reader::new(&document.source, faults);
            let (_, span) = level::level_id(document, scope.model, &mut reader);
            let message = format!("the base has a level {} already", quoted(id));
            let help =
                format!("give this one another id, or change that one with `\"{PATCH}\": true`");
            reader.error(span, Code::DuplicateId, &message, &help);
        }
        let unread = std::mem::take(&mut own.unread);
        scope.levels = NameSet::listed(base.levels().map(|(_, id)| id).chain(own.iter()), unread);

        let mut sorted = std::mem::take(&mut scope.assets);
        let new = assets.iter().filter(|asset| base.find_asset(&asset.key).is_none());
        let unread = std::mem::take(&mut sorted.unread);
        let old = base.assets().map(|asset| (asset.key(), asset.kind()));
        let all = old.chain(new.map(|asset| (&*asset.key, &*asset.kind)));
        let (keys, kinds): (Vec<_>, _) = all.map(|(key, kind)| (key, kind.to_owned())).unzip();
        (scope.assets, scope.asset_kinds) = (NameSet::listed(keys, unread), kinds);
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

    /// Starts to track the names that are looked up, since the layer must import each of them.
    pub fn start_tracking(scope: &mut Scope<'_>) {
        for set in scope.tables.iter_mut().chain([&mut scope.levels, &mut scope.assets]) {
            set.take_used();
        }
        scope.patched_levels.values_mut().for_each(|targets| _ = targets.ids.take_used());
        scope.far_targets = Default::default();
    }

    /// Builds the layer's list of edits and imports, and that of its merges. `named` has the rows that were looked up in
    /// each table, first by definitions and then by levels.
    pub fn changes(
        &self,
        scope: &mut Scope<'_>,
        named: [Vec<Vec<u32>>; 2],
        decoded: Vec<DecodedTable>,
    ) -> (LayerBlob, MergesBlob) {
        let mut merges = Vec::new();
        let mut tables = Vec::new();
        for (table, (edits, decoded)) in self.tables.iter().zip(decoded).enumerate() {
            let record = &scope.model.tables()[table].record;
            let mut patches = Vec::new();
            for (key, members) in edits.patched.iter().zip(decoded.patched) {
                let mut fields = Vec::new();
                let mut members = members.into_iter();
                while let Some(first) = members.next() {
                    if first.change == Change::Replace {
                        fields.extend(record.field(&first.name).map(|field| field as u32));
                        continue;
                    }
                    let inside = members.by_ref().take(first.inside as usize);
                    let members = [first].into_iter().chain(inside).collect();
                    merges.push(Merge {
                        table: table as u32,
                        patch: patches.len() as u32,
                        members,
                    });
                }
                patches.push(Patch { key: key.clone(), fields });
            }
            let mut used = named.iter().flat_map(|pass| pass[table].iter().copied());
            tables.push(TableEdits {
                added: edits.added.clone(),
                patches,
                removed: edits.removed.values().map(|(key, _)| key.clone()).collect(),
                imports: imports(&mut scope.tables[table], &mut used),
            });
        }
        let object = |&(level, ordinal): &(u32, u32)| {
            let names =
                self.base.verified_level(self.base.level_at(level as usize)?).ok()?.names().ok()?;
            let entity = Entity::authored(ordinal);
            let uuid = names.object_of(entity).map_or([0; 16], |object| object.uuid().into_bytes());
            let patched = scope.patched_levels.get(&(level as usize));
            let id = names.of(entity).or(patched.map(|it| it.ids.names.get(ordinal as usize)))?;
            Some(ObjectImport { level, ordinal, id: id.into(), uuid })
        };
        // The layer's own levels are imported too, since the spans in a level hold the level's
        // number.
        let mut own_levels = scope.first_level() as u32..scope.levels.len() as u32;
        let far_targets = scope.far_targets.get_mut().into_iter().flat_map(|it| it.iter());
        let changes = LayerBlob {
            objects: far_targets.filter_map(object).collect(),
            tables,
            levels: imports(&mut scope.levels, &mut own_levels),
            assets: imports(&mut scope.assets, &mut self.placeholders.iter().copied()),
        };
        let dropped = scope.dropped.get_mut().into_iter().flat_map(std::mem::take);
        let dropped =
            dropped.map(|(table, number, key)| (table as u32, Import { number, key })).collect();
        (changes, MergesBlob { merges, dropped })
    }

    pub fn own_row(&self, table: usize, row: usize) -> Option<usize> {
        self.tables[table].own_rows.get(&row).copied()
    }

    /// Reports each removed record that something still refers to. `catalog` has the layer mounted.
    pub fn check_removals(&self, catalog: &Catalog, faults: &mut Faults) -> Result<(), PackError> {
        for dangling in catalog.dangling()? {
            let Some((_, place)) = self.tables[dangling.table].removed.get(&dangling.row) else {
                continue;
            };
            faults.error(|| {
                let message = format!("this cannot be mounted: {dangling}");
                Fault::new(Code::IncompatibleLayer, place.clone(), message)
                    .help("keep the record, or patch or remove whatever names it")
            });
        }
        Ok(())
    }
}

/// The names that have been looked up in a set, and those with `more` numbers.
pub(super) fn imports(set: &mut NameSet, more: &mut dyn Iterator<Item = u32>) -> Vec<Import> {
    let numbers = BTreeSet::from_iter(set.take_used().into_iter().chain(more));
    let import = |number| Import { number, key: set.names.get(number as usize).into() };
    numbers.into_iter().map(import).collect()
}

impl Edits {
    fn new(
        base: &Catalog,
        table: usize,
        keys: &mut NameSet,
        outline: &mut TableOutline<'_>,
        faults: &mut Faults,
    ) -> Self {
        let rows = base.raw_table(table);
        let mut edits = Self::default();
        let is_used = !outline.rows.is_empty() || !outline.relatives.is_empty();
        let abstracts = if is_used { base.abstract_records(table) } else { BTreeMap::new() };
        let mut own = LayerOutline { abstracts, ..LayerOutline::default() };
        let taken = |key: &str, place| {
            let message =
                format!("the base has the {} {} already", rows.model.record.name.id, quoted(key));
            let help = format!(
                "to change it, add `\"{PATCH}\": true`, or in a sheet a column `{PATCH}` with `yes`; or give this one another key"
            );
            Fault::new(Code::DuplicateId, place, message).help(help)
        };
        for relative in outline.relatives.iter().filter(|it| it.is_abstract) {
            let Relative { key, origin, .. } = relative;
            if own.abstracts.contains_key(key) || rows.find_printed(key).is_some() {
                faults.error(|| taken(key, origin.document.source.place(origin.span.first_byte())));
            }
        }
        let mut tree = Tree::default();
        let mut names = keys_by_row(rows);
        let noun = &rows.model.record.name.id;
        let mut patches = Vec::new();
        let mut unread = std::mem::take(&mut keys.unread);
        let known = std::cell::OnceCell::new();
        let vacant = (0..names.len()).filter(|&row| names[row].is_empty());
        let vacant =
            BTreeMap::from_iter(vacant.filter_map(|row| Some((rows.key(row)?.to_string(), row))));
        for (key, origin) in keys.iter().zip(std::mem::take(&mut outline.rows)) {
            let mut reader = Reader::new(&origin.document.source, faults);
            let record = tree.read(&origin.document.source.text, origin.span, Extent::depth(1));
            let first = rows.model.keys.first().map(|key| &rows.model.record.fields[key.index]);
            let written = first.and_then(|field| record.get(&field.name.id));
            let span = written.unwrap_or(record).span();
            let operation = operation(record, origin, rows.model, &mut reader);
            // A patch's or a removal's key is checked here, since only an added record has its key
            // decoded.
            if matches!(operation, Some(Operation::Patch | Operation::Remove))
                && rows.model.has_integer_keys()
                && let Some(written) = written.filter(|_| !key.is_empty())
            {
                reader.integer(written, rows.model.has_wide_keys());
            }
            let number = names.len().to_string();
            let key = if first.is_some() { key } else { &number };
            let is_abstract = own.abstracts.contains_key(key);
            match (operation, rows.find_printed(key)) {
                (None, _) => unread.add_words(key),
                (Some(Operation::Patch | Operation::Remove), _) if first.is_none() => {
                    let message =
                        format!("the table `{noun}` has no key, so a layer can only add to it");
                    reader.error(span.first_byte(), Code::UnknownField, &message, "");
                }
                (Some(Operation::Remove), None) if is_abstract => {
                    let message = format!(
                        "{} is abstract, so it is not in the table to be removed",
                        quoted(key)
                    );
                    reader.error(
                        span,
                        Code::UnknownReference,
                        &message,
                        "remove the records that it is the base of",
                    );
                }
                (Some(Operation::Patch), None) if is_abstract => {
                    patches.push((None, key.to_owned(), origin))
                }
                (Some(Operation::Add), None) if !is_abstract => {
                    // A record that a lower layer has removed gets its old row back.
                    let row = vacant.get(key).copied().unwrap_or(names.len());
                    names.resize(names.len().max(row + 1), String::new());
                    names[row] = key.into();
                    edits.own_rows.insert(row, outline.rows.len());
                    edits.added.push(key.into());
                    own.added.insert(key.into(), outline.rows.len());
                    outline.rows.push(origin);
                }
                (Some(Operation::Add), _) => reader.report(span, |place| taken(key, place)),
                (Some(Operation::Patch), Some(row)) => {
                    patches.push((Some(row), key.to_owned(), origin))
                }
                (Some(Operation::Remove), Some(row)) => {
                    edits
                        .removed
                        .insert(row, (std::mem::take(&mut names[row]), reader.source.place(span)));
                }
                // An invalid key has already been reported.
                (Some(_), None)
                    if key.is_empty()
                        && reader.faults.has_errors()
                        && (written.is_some() || origin.key != KeySource::Record) => {}
                (Some(_), None) => reader.report(span, |place| {
                    let known = known.get_or_init(|| {
                        let all =
                            keys_by_row(rows).into_iter().chain(own.abstracts.keys().cloned());
                        NameSet::listed(all, Default::default())
                    });
                    if key.is_empty() {
                        let message = format!("this does not give the key of the {noun} to change");
                        return Fault::new(Code::MissingField, place, message);
                    }
                    let message = format!("the base has no {noun} {}", quoted(key));
                    let help = known.help(key).unwrap_or_default();
                    Fault::new(Code::UnknownReference, place, message).help(help)
                }),
            }
        }
        for (row, key, origin) in patches {
            own.patched.insert(key.clone(), outline.rows.len());
            edits.own_rows.extend(row.map(|row| (row, outline.rows.len())));
            edits.patched.push(key);
            outline.rows.push(origin);
        }
        let excluded = std::mem::take(&mut keys.excluded);
        *keys = NameSet::listed(names, unread);
        keys.excluded = excluded;
        keys.exclude(own.abstracts.keys().map(String::as_str), ONLY_A_BASE);
        keys.exclude(edits.removed.values().map(|(key, _)| &**key), "this layer removes it");
        outline.layer = Some(own);
        edits
    }
}

/// Whether a layer's record adds, patches or removes. A removal's keys are checked here, since it
/// is never decoded.
fn operation(
    record: Node<'_>,
    origin: RecordSource<'_>,
    table: &TableModel,
    reader: &mut Reader<'_>,
) -> Option<Operation> {
    let (operation, flag) = match [REMOVE, PATCH].map(|key| record.get(key)) {
        [Some(flag), _] => (Operation::Remove, flag),
        [_, Some(flag)] => (Operation::Patch, flag),
        _ => return Some(Operation::Add),
    };
    if operation == Operation::Remove {
        let ids = table.keys.iter().map(|key| &*table.record.fields[key.index].name.id);
        let keys = Vec::from_iter(ids.chain([REMOVE]));
        let found = &mut vec![Found::Nothing; keys.len()];
        reader.match_keys(record, |at| keys[at], origin.ignored_key(), found);
    } else if let Some(mark) = marks(table)
        .into_iter()
        .filter(|it| table.record.field(it).is_none())
        .find_map(|it| record.get(it))
    {
        let message = "a patch cannot change a record's base, or whether it is abstract";
        return reader.fail(mark.key().span(), Code::UnknownField, message, "leave it out");
    }
    reader.flag(flag, "leave it out to add a record").map(|()| operation)
}
