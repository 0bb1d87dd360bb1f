//! Applies layers' tables by key: gives each record its row, and lists what each layer does to it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::lineage::Lineage;
use super::stack::{Operation, Write};
use crate::catalog::{Catalog, Key};
use crate::memory::{try_push, try_vec};
use crate::model::RecordShape;
use crate::pack::blobs::Rename;
use crate::pack::changes::{ArchivedFamily, ArchivedTableEdits};
use crate::pack::{Archive, PackError};

/// The packs so far. The last is the one being applied.
pub(super) struct Packs<'a>(pub Vec<&'a Archive>);

impl<'a> Packs<'a> {
    pub fn top(&self) -> usize {
        self.0.len() - 1
    }

    pub fn id(&self, pack: usize) -> &'a str {
        &self.0[pack].index().id
    }

    pub fn refuse<T>(&self, cause: impl ToString) -> Result<T, PackError> {
        Err(PackError::layer(self.id(self.top()), cause))
    }

    pub fn lacks<T>(&self, what: impl std::fmt::Display) -> Result<T, PackError> {
        let beneath = Vec::from_iter((0..self.top()).map(|pack| self.id(pack))).join("` or `");
        self.refuse(format_args!("it needs {what}, which is not in `{beneath}`"))
    }
}

/// What the layers so far have done to one table's rows.
#[derive(Default)]
struct Rows<'a> {
    added: BTreeMap<Key<'a>, u32>,
    /// Each removed row, and the pack that removed it.
    removed: BTreeMap<u32, usize>,
    renamed: BTreeMap<&'a str, u32>,
}

/// For each table that is written anew its rows in key order, then every write, then those tables' lineages.
type Finished = (Vec<Option<Vec<u32>>>, Vec<Write>, BTreeMap<usize, Lineage>);

pub(super) struct Tables<'a> {
    base: &'a Catalog,
    tables: Vec<Rows<'a>>,
    writes: Vec<Write>,
    /// The inheritance of each table that a layer has changed, by table number.
    lineages: BTreeMap<usize, Lineage>,
}

fn damaged(cause: &str) -> PackError {
    PackError::damaged("its list of changes", cause)
}

impl<'a> Tables<'a> {
    pub fn new(base: &'a Catalog) -> Self {
        let index = base.archive().index();
        let tables = index.tables.iter().map(|_| Rows::default()).collect();
        let mut tables = Self { base, tables, writes: Vec::new(), lineages: BTreeMap::new() };
        for rename in index.renames.iter() {
            tables.rename(rename.table.to_native() as usize, &rename.old_key, rename.row.into());
        }
        tables
    }

    pub fn rename(&mut self, table: usize, old_key: &'a str, row: u32) {
        self.tables[table].renamed.insert(old_key, row);
    }

    fn noun(&self, table: usize) -> &'a str {
        &self.base.model().tables()[table].record.name.id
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
    pub fn successor(&self, table: usize, key: &str) -> Option<u32> {
        let rows = &self.tables[table];
        let own = self.row(table, key);
        let kept = own.filter(|row| !rows.removed.contains_key(row));
        kept.or_else(|| rows.renamed.get(key).copied()).or(own)
    }

    /// The row of a key that the layer cannot do without.
    pub fn needed(&self, packs: &Packs<'_>, table: usize, key: &str) -> Result<u32, PackError> {
        let noun = self.noun(table);
        let Some(row) = self.successor(table, key) else {
            return packs.lacks(format_args!("the {noun} `{key}`"));
        };
        let Some(&remover) = self.tables[table].removed.get(&row) else { return Ok(row) };
        let remover = packs.id(remover);
        packs.refuse(format_args!("it needs the {noun} `{key}`, which `{remover}` removes"))
    }

    /// Applies what the top pack does to a table. `own` is that table as the pack has it.
    pub fn edit(
        &mut self,
        packs: &Packs<'a>,
        table: usize,
        (own_table, own): (usize, &RecordShape),
        edits: &'a ArchivedTableEdits,
    ) -> Result<(), PackError> {
        let pack = packs.top();
        let family = packs.0[pack].family(own_table)?;
        if [edits.added.len(), edits.patches.len(), edits.removed.len()] == [0; 3]
            && family.is_none()
        {
            return Ok(());
        }
        let mut lineage = match self.lineages.remove(&table) {
            Some(lineage) => lineage,
            None => Lineage::of_base(self.base, table)?,
        };
        for (from, key) in edits.added.iter().enumerate() {
            let row = self.add(packs, table, key, &lineage)?;
            lineage.relatives.remove(&row);
            try_push(
                &mut self.writes,
                Write { table, row, pack, operation: Operation::Add { from } },
            )?;
        }
        if let Some(family) = family {
            self.check_abstracts(packs, table, family, &lineage)?;
            lineage.add(pack, family, |key| self.needed(packs, table, key))?;
        }
        self.patch(packs, table, (own_table, own), edits, &lineage)?;
        // What is gone already needs no removing.
        for key in edits.removed.iter() {
            let Some(row) = self.successor(table, key) else { continue };
            if *self.tables[table].removed.entry(row).or_insert(pack) == pack {
                try_push(
                    &mut self.writes,
                    Write { table, row, pack, operation: Operation::Remove },
                )?;
            }
        }
        self.lineages.insert(table, lineage);
        Ok(())
    }

    /// Gives a row to a record that the top pack adds.
    fn add(
        &mut self,
        packs: &Packs<'a>,
        table: usize,
        key: &'a str,
        lineage: &Lineage,
    ) -> Result<u32, PackError> {
        let base = self.base.raw_table(table);
        let next = (base.len() + self.tables[table].added.len()) as u32;
        let row = lineage.find_abstract(key).or(self.row(table, key)).unwrap_or(next);
        if self.tables[table].renamed.contains_key(key) {
            return packs.refuse(format_args!(
                "it adds the {} `{key}`, and that key is under `renames` in `{}` or a layer of it",
                self.noun(table),
                packs.id(0)
            ));
        } else if row == next {
            let key = match base.model.keys.is_empty() {
                true => row.into(),
                false => {
                    self.key(table, key).ok_or_else(|| damaged("a key does not fit its table"))?
                }
            };
            self.tables[table].added.insert(key, row);
        } else if self.tables[table].removed.remove(&row).is_none() {
            return self.taken(packs, table, (key, row), lineage);
        }
        Ok(row)
    }

    fn check_abstracts(
        &self,
        packs: &Packs<'_>,
        table: usize,
        family: &ArchivedFamily,
        lineage: &Lineage,
    ) -> Result<(), PackError> {
        let abstracts = family.relatives.iter().filter(|it| it.is_abstract);
        for key in abstracts.map(|it| it.key.as_str()) {
            if let Some(other) = lineage.find_abstract(key).or(self.successor(table, key)) {
                return self.taken(packs, table, (key, other), lineage);
            }
        }
        Ok(())
    }

    /// Refuses to add a record whose key the one with this number has.
    fn taken<T>(
        &self,
        packs: &Packs<'_>,
        table: usize,
        (key, row): (&str, u32),
        lineage: &Lineage,
    ) -> Result<T, PackError> {
        let is_it = |it: &&Write| {
            (it.table, it.row) == (table, row) && matches!(it.operation, Operation::Add { .. })
        };
        let adder = self.writes.iter().rfind(is_it).map(|write| write.pack);
        let other = packs.id(adder.or(lineage.relatives.get(&row).map(|it| it.pack)).unwrap_or(0));
        let noun = self.noun(table);
        packs.refuse(format_args!("it adds the {noun} `{key}`, which `{other}` has already"))
    }

    fn patch(
        &mut self,
        packs: &Packs<'a>,
        table: usize,
        (own_table, own): (usize, &RecordShape),
        edits: &ArchivedTableEdits,
        lineage: &Lineage,
    ) -> Result<(), PackError> {
        let pack = packs.top();
        let record = &self.base.model().tables()[table].record;
        // A patch of a field that the game has retired is passed over.
        let patched_field = |id: &str| match record.field_successor(id) {
            None if !record.has_retired(id) => {
                packs.lacks(format_args!("the field `{}.{id}`", record.name.id))
            }
            found => Ok(found),
        };
        let merges = packs.0[pack].merges()?;
        let first = merges.partition_point(|entry| entry.table < own_table as u32);
        let merges = merges.iter().enumerate().skip(first);
        let mut merges = merges.take_while(|(_, entry)| entry.table == own_table as u32).peekable();
        for (index, patch) in edits.patches.iter().enumerate() {
            let from = edits.added.len() + index;
            let row = match lineage.find_abstract(&patch.key) {
                Some(number) => number,
                None => self.needed(packs, table, &patch.key)?,
            };
            let mut write =
                |operation| try_push(&mut self.writes, Write { table, row, pack, operation });
            for field in patch.fields.iter() {
                let field = own.fields.get(field.to_native() as usize);
                let id = &field.ok_or_else(|| damaged("a field is missing"))?.name.id;
                if let Some(field) = patched_field(id)? {
                    write(Operation::Patch { from, field })?;
                }
            }
            while let Some((merge, entry)) =
                merges.next_if(|(_, entry)| entry.patch == index as u32)
            {
                let root = entry.members.first().ok_or_else(|| damaged("a patch is empty"))?;
                if let Some(field) = patched_field(&root.name)? {
                    write(Operation::Merge { from, field, merge })?;
                }
            }
        }
        merges.next().map_or(Ok(()), |_| Err(damaged("a patch is missing")))
    }

    /// Each old key that still leads to a record.
    pub fn renames(&self) -> Vec<Rename> {
        let of_table = |(table, rows): (u32, &Rows<'_>)| {
            let kept = rows.renamed.iter().filter(|(_, row)| !rows.removed.contains_key(row));
            Vec::from_iter(kept.map(|(&key, &row)| Rename { table, old_key: key.into(), row }))
        };
        (0..).zip(&self.tables).flat_map(of_table).collect()
    }

    /// `is_renumbered` says whether a table must be written anew even if no layer changes it.
    pub fn finish(mut self, is_renumbered: impl Fn(usize) -> bool) -> Result<Finished, PackError> {
        let mut orders = Vec::new();
        for table in 0..self.tables.len() {
            if let Entry::Vacant(entry) = self.lineages.entry(table)
                && is_renumbered(table)
            {
                entry.insert(Lineage::of_base(self.base, table)?);
            }
            orders.push(self.lineages.contains_key(&table).then(|| self.order(table)).transpose()?);
        }
        self.writes.sort_by_key(|write| (write.table, write.row));
        Ok((orders, self.writes, self.lineages))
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
