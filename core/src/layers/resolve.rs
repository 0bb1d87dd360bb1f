//! Applies layers by name: gives each of their things a number, and finds what they take from beneath.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use super::stack::{Numbers, Operation, Override, Renumbering, Write};
use crate::catalog::{Catalog, EntityNames, Key, Location, Locations};
use crate::memory::{try_push, try_vec};
use crate::model::{Model, RecordShape};
use crate::pack::blobs::{
    ArchivedImport, ArchivedObjectImport, ArchivedTableEdits, AssetEntry, Index, LevelEntry, NONE,
    Rename, owned,
};
use crate::pack::{Archive, PackError};
use crate::schema::identity::SourceObjectId;

/// What applying every layer has come to.
pub(super) struct Resolved {
    /// The merged index, but for its tables.
    pub index: Index,
    pub levels: Locations,
    pub assets: Locations,
    /// For each table that a layer changes, the rows that are left, in key order.
    pub tables: Vec<Option<Vec<u32>>>,
    pub writes: Vec<Write>,
    pub overrides: Vec<(Override, [usize; 2])>,
}

/// The levels so far, or the assets.
#[derive(Default)]
struct Named<'a> {
    /// For each number, its pack and its place in that pack's index.
    places: Vec<(usize, usize)>,
    numbers: BTreeMap<&'a str, u32>,
}

/// What the layers so far have done to one table's rows.
#[derive(Default)]
struct Rows<'a> {
    added: BTreeMap<Key<'a>, u32>,
    /// Each removed row, and the pack that removed it.
    removed: BTreeMap<u32, usize>,
    renamed: BTreeMap<&'a str, u32>,
}

pub(super) struct Resolver<'a> {
    base: &'a Catalog,
    /// The packs so far. The last is the one being applied.
    packs: Vec<&'a Archive>,
    levels: Named<'a>,
    assets: Named<'a>,
    /// The id and the pack of the level that has each UUID.
    documents: BTreeMap<[u8; 16], (&'a str, usize)>,
    entries: Vec<AssetEntry>,
    tables: Vec<Rows<'a>>,
    writes: Vec<Write>,
    overrides: Vec<(Override, [usize; 2])>,
    start: u32,
    /// The pack that set `start`.
    start_pack: usize,
}

impl<'a> Named<'a> {
    fn of_base(keys: impl Iterator<Item = &'a str>) -> Self {
        let numbers = BTreeMap::from_iter(keys.zip(0..));
        Self { places: (0..numbers.len()).map(|place| (0, place)).collect(), numbers }
    }

    /// The number of a key, and the pack that had it before.
    fn put(&mut self, key: &'a str, place: (usize, usize)) -> (u32, Option<usize>) {
        let number = *self.numbers.entry(key).or_insert(self.places.len() as u32);
        let before =
            self.places.get_mut(number as usize).map(|old| std::mem::replace(old, place).0);
        self.places.extend(before.is_none().then_some(place));
        (number, before)
    }

    fn locations(self) -> Locations {
        let by_number = self.places.into_iter().map(|(pack, entry)| Location { pack, entry });
        Locations { by_number: by_number.collect(), order: self.numbers.into_values().collect() }
    }
}

impl<'a> Resolver<'a> {
    pub fn new(base: &'a Catalog) -> Self {
        let index = base.archive().index();
        let mut tables = Vec::from_iter(index.tables.iter().map(|_| Rows::default()));
        for rename in index.renames.iter() {
            let rows = &mut tables[rename.table.to_native() as usize];
            rows.renamed.insert(&rename.old_key, rename.row.into());
        }
        Self {
            base,
            packs: vec![base.archive()],
            levels: Named::of_base(base.levels().map(|(_, id)| id)),
            assets: Named::of_base(base.assets().map(|asset| asset.key())),
            documents: index.levels.iter().map(|it| (it.document, (&*it.id, 0))).collect(),
            entries: index.assets.iter().map(owned).collect(),
            tables,
            writes: Vec::new(),
            overrides: Vec::new(),
            start: index.start.into(),
            start_pack: 0,
        }
    }

    fn top(&self) -> usize {
        self.packs.len() - 1
    }

    fn id(&self, pack: usize) -> &'a str {
        &self.packs[pack].index().id
    }

    fn refuse<T>(&self, cause: impl ToString) -> Result<T, PackError> {
        Err(PackError::layer(self.id(self.top()), cause))
    }

    fn lacks<T>(&self, what: impl std::fmt::Display) -> Result<T, PackError> {
        let beneath = Vec::from_iter((0..self.top()).map(|pack| self.id(pack))).join("` or `");
        self.refuse(format_args!("it needs {what}, which is not in `{beneath}`"))
    }

    /// Applies the next layer, which was compiled with `model`.
    pub fn apply(&mut self, pack: &'a Archive, model: &Model) -> Result<Numbers, PackError> {
        self.packs.push(pack);
        let index = pack.index();
        let base = self.id(0);
        let Some(layer) = pack.layer()? else {
            return self.refuse(format_args!("it is a base pack, and not a layer for `{base}`"));
        };
        let is_beneath = |id: &str| (0..self.top()).any(|pack| self.id(pack) == id);
        if is_beneath(&index.id) {
            return self.refuse("a pack with that id is mounted already");
        } else if !is_beneath(&index.extends) {
            return self.refuse(format_args!(
                "it extends `{}`, which is not mounted beneath it on `{base}`",
                index.extends
            ));
        } else if [layer.tables.len(), index.tables.len()] != [model.tables().len(); 2] {
            return Err(PackError::damaged("index", "its tables are not the schema's"));
        }
        let tables = successors(model, self.base.model());
        for (own, edits) in layer.tables.iter().enumerate() {
            let is_used = [edits.added.len(), edits.patches.len(), edits.imports.len()] != [0; 3];
            match tables[own] {
                Some(table) => self.edit(table, own, edits, &model.tables()[own].record)?,
                None if is_used => {
                    self.lacks(format_args!("the table `{}`", model.tables()[own].record.name.id))?
                }
                None => {}
            }
        }
        for (place, level) in index.levels.iter().enumerate() {
            if let (_, Some(other)) = self.levels.put(&level.id, (self.top(), place)) {
                let other = self.id(other);
                let cause =
                    format!("it adds the level `{}`, which `{other}` has already", level.id);
                return self.refuse(cause);
            }
        }
        self.check_documents()?;
        let assets = self.add_assets(pack)?;

        let named = |named: &Named<'_>, noun, imports| {
            renumbering(imports, |key| match named.numbers.get(key) {
                Some(&number) => Ok(number),
                None => self.lacks(format_args!("the {noun} `{key}`")),
            })
        };
        let mut numbers = Numbers {
            levels: named(&self.levels, "level", &layer.levels)?,
            assets: named(&self.assets, "asset", &layer.assets)?,
            successors: tables.clone(),
            own_tables: (0..)
                .zip(&tables)
                .filter_map(|(own, &table)| Some((table?, own)))
                .collect(),
            ..Numbers::default()
        };
        for (edits, table) in layer.tables.iter().zip(&tables) {
            let rows =
                table.map(|table| renumbering(&edits.imports, |key| self.needed(table, key)));
            numbers.tables.push(rows.transpose()?.unwrap_or_default());
        }
        for object in layer.objects.iter() {
            let ordinal = self.find_object(numbers.levels.of(object.level.into()), object)?;
            numbers.objects.insert((object.level.into(), object.ordinal.into()), ordinal);
        }
        let is_unchanged = |list: &Renumbering| list.0.iter().all(|(old, new)| old == new);
        numbers.is_identity = model.fingerprint() == self.base.model().fingerprint()
            && numbers.tables.iter().chain([&numbers.levels, &numbers.assets]).all(is_unchanged)
            && numbers.objects.iter().all(|((_, old), new)| old == new);

        for asset in assets {
            let placeholder = &mut self.entries[asset as usize].placeholder;
            *placeholder = numbers.assets.of(*placeholder);
        }
        if index.start != NONE {
            let start = numbers.levels.of(index.start.into());
            let top = self.top();
            if self.start_pack > 0 && start != self.start {
                self.overrides.push((Override::Start, [self.start_pack, top]));
            }
            self.start = start;
            self.start_pack = top;
        }
        for rename in index.renames.iter() {
            let own = rename.table.to_native() as usize;
            if let Some(&Some(table)) = tables.get(own) {
                let row = numbers.tables[own].of(rename.row.into());
                self.tables[table].renamed.insert(&rename.old_key, row);
            }
        }
        Ok(numbers)
    }

    /// Refuses two levels with one UUID, since a save finds its level by that.
    fn check_documents(&mut self) -> Result<(), PackError> {
        let pack = self.top();
        for level in self.packs[pack].index().levels.iter() {
            let earlier = self.documents.insert(level.document, (&level.id, pack));
            if let Some((other, owner)) = earlier.filter(|_| level.document != [0; 16]) {
                return self.refuse(format_args!(
                    "its level `{}` has the UUID of `{other}` in `{}`; give the copy another",
                    level.id,
                    self.id(owner)
                ));
            }
        }
        Ok(())
    }

    /// Adds a pack's assets, and returns their numbers. One with a known key replaces the earlier asset.
    fn add_assets(&mut self, pack: &'a Archive) -> Result<Vec<u32>, PackError> {
        let mut numbers = Vec::new();
        for (place, asset) in pack.index().assets.iter().enumerate() {
            let (number, before) = self.assets.put(&asset.key, (self.top(), place));
            numbers.push(number);
            let Some(before) = before else {
                self.entries.push(owned(asset));
                continue;
            };
            let old = std::mem::replace(&mut self.entries[number as usize], owned(asset));
            if asset.kind.is_empty() {
                self.entries[number as usize].kind = old.kind;
            } else if !old.kind.is_empty() && asset.kind != old.kind {
                return self.refuse(format_args!(
                    "its asset `{}` is of kind `{}`, and that of `{}` is of kind `{}`",
                    asset.key,
                    asset.kind,
                    self.id(before),
                    old.kind
                ));
            }
            self.overrides
                .extend((before > 0).then_some((Override::Asset(number), [before, self.top()])));
        }
        Ok(numbers)
    }

    /// Parses a layer's key. If a part of it names a definition that has been renamed, that part gets the new key.
    fn key<'k>(&self, table: usize, printed: &'k str) -> Option<Key<'k>>
    where
        'a: 'k,
    {
        let renamed = |table: usize, key: &str| -> Option<Key<'k>> {
            let rows = &self.tables[table];
            let &row = rows.renamed.get(key).filter(|_| self.row(table, key).is_none())?;
            let added = || rows.added.iter().find_map(|(&key, &it)| (it == row).then_some(key));
            self.base.raw_table(table).key(row as usize).or_else(added)
        };
        let model = &self.base.model().tables()[table];
        Some(Key::parse(model, printed)?.with_renames(model, renamed))
    }

    /// The row of a key, removed or not.
    fn row(&self, table: usize, key: &str) -> Option<u32> {
        let base = self.base.raw_table(table);
        let rows = &self.tables[table];
        let key = self.key(table, key).filter(|_| !base.model.keys.is_empty())?;
        base.find(key).map(|row| row as u32).or_else(|| rows.added.get(&key).copied())
    }

    /// The row of a key, or of the record that the key has been renamed to.
    fn successor(&self, table: usize, key: &str) -> Option<u32> {
        let rows = &self.tables[table];
        let own = self.row(table, key);
        let kept = own.filter(|row| !rows.removed.contains_key(row));
        kept.or_else(|| rows.renamed.get(key).copied()).or(own)
    }

    /// The row of a key that the layer cannot do without.
    fn needed(&self, table: usize, key: &str) -> Result<u32, PackError> {
        let noun = &self.base.model().tables()[table].record.name.id;
        let Some(row) = self.successor(table, key) else {
            return self.lacks(format_args!("the {noun} `{key}`"));
        };
        let Some(&remover) = self.tables[table].removed.get(&row) else { return Ok(row) };
        let remover = self.id(remover);
        self.refuse(format_args!("it needs the {noun} `{key}`, which `{remover}` removes"))
    }

    fn edit(
        &mut self,
        table: usize,
        own_table: usize,
        edits: &'a ArchivedTableEdits,
        own: &RecordShape,
    ) -> Result<(), PackError> {
        let base = self.base.raw_table(table);
        let pack = self.top();
        let record = &base.model.record;
        let noun = &record.name.id;
        let damaged = |cause| PackError::damaged("its list of changes", cause);
        let write = |row, operation| Write { table, row, pack, operation };
        for (from, key) in edits.added.iter().enumerate() {
            let next = (base.len() + self.tables[table].added.len()) as u32;
            let row = self.row(table, key).unwrap_or(next);
            if self.tables[table].renamed.contains_key(key.as_str()) {
                return self.refuse(format_args!("it adds the {noun} `{key}`, and that key is under `renames` in `{}` or a layer of it", self.id(0)));
            } else if row == next {
                let key = match base.model.keys.is_empty() {
                    true => row.into(),
                    false => self
                        .key(table, key)
                        .ok_or_else(|| damaged("a key does not fit its table"))?,
                };
                self.tables[table].added.insert(key, row);
            } else if self.tables[table].removed.remove(&row).is_none() {
                let is_it = |it: &&Write| {
                    (it.table, it.row) == (table, row)
                        && matches!(it.operation, Operation::Add { .. })
                };
                let other = self.id(self.writes.iter().rfind(is_it).map_or(0, |write| write.pack));
                let cause = format!("it adds the {noun} `{key}`, which `{other}` has already");
                return self.refuse(cause);
            }
            try_push(&mut self.writes, write(row, Operation::Add { from }))?;
        }
        for (from, patch) in (edits.added.len()..).zip(edits.patches.iter()) {
            let row = self.needed(table, &patch.key)?;
            for field in patch.fields.iter() {
                let field = own.fields.get(field.to_native() as usize);
                let id = &field.ok_or_else(|| damaged("a field is missing"))?.name.id;
                if let Some(field) = self.patched_field(record, id)? {
                    try_push(&mut self.writes, write(row, Operation::Patch { from, field }))?;
                }
            }
        }
        let merges = self.packs[pack].merges()?;
        let first = merges.partition_point(|entry| entry.table < own_table as u32);
        for (merge, entry) in merges
            .iter()
            .enumerate()
            .skip(first)
            .take_while(|(_, entry)| entry.table == own_table as u32)
        {
            let patch = entry.patch.to_native() as usize;
            let (Some(patched), Some(root)) = (edits.patches.get(patch), entry.members.first())
            else {
                return Err(damaged("a patch is missing"));
            };
            let row = self.needed(table, &patched.key)?;
            if let Some(field) = self.patched_field(record, &root.name)? {
                let operation = Operation::Merge { from: edits.added.len() + patch, field, merge };
                try_push(&mut self.writes, write(row, operation))?;
            }
        }
        // What is gone already needs no removing.
        for key in edits.removed.iter() {
            let Some(row) = self.successor(table, key) else { continue };
            if *self.tables[table].removed.entry(row).or_insert(pack) == pack {
                try_push(&mut self.writes, write(row, Operation::Remove))?;
            }
        }
        Ok(())
    }

    /// The field that a patch of `id` now changes. `None` if the game has retired it.
    fn patched_field(&self, record: &RecordShape, id: &str) -> Result<Option<usize>, PackError> {
        match record.field_successor(id) {
            None if !record.has_retired(id) => {
                self.lacks(format_args!("the field `{}.{id}`", record.name.id))
            }
            found => Ok(found),
        }
    }

    /// The ordinal of an entity that the layer links to, found by UUID if both have one, and else by id.
    fn find_object(&self, level: u32, object: &ArchivedObjectImport) -> Result<u32, PackError> {
        let damaged = |cause| PackError::damaged("a level that it links into", cause);
        let &(pack, place) =
            self.levels.places.get(level as usize).ok_or_else(|| damaged("it is missing"))?;
        let names = EntityNames(self.packs[pack].names(place).map_err(damaged)?);
        let found = match Uuid::from_bytes(object.uuid) {
            uuid if !uuid.is_nil() && names.document().is_some() => {
                names.find_object(SourceObjectId::new(uuid))
            }
            _ => names.find(&object.id),
        };
        let level = &self.packs[pack].index().levels[place].id;
        found.map_or_else(
            || self.lacks(format_args!("the entity `{level}/{}`", object.id)),
            |entity| Ok(entity.slot),
        )
    }

    pub fn finish(self) -> Result<Resolved, PackError> {
        let level = |&(pack, place): &(usize, usize)| LevelEntry {
            id: self.packs[pack].index().levels[place].id.to_string(),
            document: self.packs[pack].index().levels[place].document,
            blob: NONE,
            names: NONE,
        };
        let mut index = Index {
            id: self.id(0).into(),
            start: self.start,
            levels: self.levels.places.iter().map(level).collect(),
            ..Index::default()
        };
        let changed = BTreeSet::from_iter(self.writes.iter().map(|write| write.table));
        let mut tables = Vec::new();
        for (table, rows) in self.tables.iter().enumerate() {
            tables.push(changed.contains(&table).then(|| self.order(table)).transpose()?);
            let renames = rows.renamed.iter().filter(|(_, row)| !rows.removed.contains_key(row));
            for (&key, &row) in renames {
                index.renames.push(Rename { table: table as u32, old_key: key.into(), row });
            }
        }
        index.assets = self.entries;
        let mut writes = self.writes;
        writes.sort_by_key(|write| (write.table, write.row));
        let levels = self.levels.locations();
        let assets = self.assets.locations();
        Ok(Resolved { index, levels, assets, tables, writes, overrides: self.overrides })
    }

    /// The rows that are left, in key order.
    fn order(&self, table: usize) -> Result<Vec<u32>, PackError> {
        let base = self.base.raw_table(table);
        let rows = &self.tables[table];
        let mut order = try_vec(base.len() + rows.added.len())?;
        let mut added = rows.added.iter().peekable();
        for row in 0..base.len() {
            while let Some((_, &earlier)) = added.next_if(|&(&key, _)| Some(key) < base.key(row)) {
                order.push(earlier);
            }
            order.push(row as u32);
        }
        order.extend(added.map(|(_, &row)| row));
        order.retain(|row| !rows.removed.contains_key(row));
        Ok(order)
    }
}

/// For each table of `old`, the one of `new` that has its id or had it. No two get the same one.
fn successors(old: &Model, new: &Model) -> Vec<Option<usize>> {
    let mut successors = vec![None; old.tables().len()];
    for (table, model) in new.tables().iter().enumerate() {
        let name = &model.record.name;
        if let Some(own) = [&name.id].into_iter().chain(&name.was).find_map(|id| old.table(id)) {
            successors[own] = Some(table);
        }
    }
    successors
}

fn renumbering(
    imports: &[ArchivedImport],
    find: impl Fn(&str) -> Result<u32, PackError>,
) -> Result<Renumbering, PackError> {
    let mut pairs = try_vec(imports.len())?;
    for import in imports {
        pairs.push((import.number.into(), find(&import.key)?));
    }
    Ok(Renumbering(pairs))
}
