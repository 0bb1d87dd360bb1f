//! Applies layers by name: gives each of their things a number, and finds what they take from beneath.

use std::collections::BTreeMap;

use super::lineage::Lineage;
use super::roster::Rosters;
use super::rows::{Packs, Tables};
use super::stack::{Numbers, Override, Renumbering, Roster, Write};
use crate::catalog::{Catalog, EntityNames, Location, Locations};
use crate::model::{Leaf, Model};
use crate::pack::blobs::{AssetEntry, Index, LevelEntry, NONE, NamesBlob, owned};
use crate::pack::changes::ArchivedObjectImport;
use crate::pack::changes::MergesBlob;
use crate::pack::{Archive, PackError};

/// What applying every layer has come to.
pub(super) struct Resolved {
    /// The merged index, but for its tables.
    pub index: Index,
    pub levels: Locations,
    pub assets: Locations,
    /// For each table that is written anew, the rows that are left, in key order.
    pub tables: Vec<Option<Vec<u32>>>,
    pub writes: Vec<Write>,
    pub overrides: Vec<(Override, [usize; 2])>,
    pub lineages: BTreeMap<usize, Lineage>,
    pub rosters: BTreeMap<u32, Roster>,
    /// The ids of each patched level.
    pub names: BTreeMap<u32, NamesBlob>,
    /// Whether far links must be renumbered, since patches have added or removed entities.
    pub moves_far_links: bool,
}

/// The levels so far, or the assets.
#[derive(Default)]
struct Named<'a> {
    /// For each number, its pack and its place in that pack's index.
    places: Vec<(usize, usize)>,
    numbers: BTreeMap<&'a str, u32>,
}

pub(super) struct Resolver<'a> {
    base: &'a Catalog,
    packs: Packs<'a>,
    levels: Named<'a>,
    assets: Named<'a>,
    /// The id and the pack of the level that has each UUID.
    documents: BTreeMap<[u8; 16], (&'a str, usize)>,
    entries: Vec<AssetEntry>,
    tables: Tables<'a>,
    rosters: Rosters<'a>,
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
        Self {
            base,
            packs: Packs(vec![base.archive()]),
            levels: Named::of_base(base.levels().map(|(_, id)| id)),
            assets: Named::of_base(base.assets().map(|asset| asset.key())),
            documents: index.levels.iter().map(|it| (it.document, (&*it.id, 0))).collect(),
            entries: index.assets.iter().map(owned).collect(),
            tables: Tables::new(base),
            rosters: Rosters::default(),
            overrides: Vec::new(),
            start: index.start.into(),
            start_pack: 0,
        }
    }

    /// Applies the next layer, which was compiled with `model`.
    pub fn apply(&mut self, pack: &'a Archive, model: &Model) -> Result<Numbers, PackError> {
        self.packs.0.push(pack);
        let index = pack.index();
        let base = self.packs.id(0);
        let Some(layer) = pack.layer()? else {
            return self
                .packs
                .refuse(format_args!("it is a base pack, and not a layer for `{base}`"));
        };
        let is_beneath = |id: &str| (0..self.packs.top()).any(|pack| self.packs.id(pack) == id);
        if is_beneath(&index.id) {
            return self.packs.refuse("a pack with that id is mounted already");
        } else if !is_beneath(&index.extends) {
            return self.packs.refuse(format_args!(
                "it extends `{}`, which is not mounted beneath it on `{base}`",
                index.extends
            ));
        } else if [layer.tables.len(), index.tables.len()] != [model.tables().len(); 2] {
            return Err(PackError::damaged("index", "its tables are not the schema's"));
        }
        let tables = successors(model, self.base.model());
        for (own, edits) in layer.tables.iter().enumerate() {
            let record = &model.tables()[own].record;
            let is_used = [edits.added.len(), edits.patches.len(), edits.imports.len()] != [0; 3];
            match tables[own] {
                Some(table) => self.tables.edit(&self.packs, table, (own, record), edits)?,
                None if is_used => {
                    self.packs.lacks(format_args!("the table `{}`", record.name.id))?
                }
                None => {}
            }
        }
        for (index, patch) in pack.level_patches()?.iter().enumerate() {
            let Some(&level) = self.levels.numbers.get(patch.level.as_str()) else {
                return self.packs.lacks(format_args!("the level `{}`", patch.level));
            };
            let names = self.names(level)?;
            self.rosters.apply(&self.packs, (level, names), (index, patch))?;
        }
        for (place, level) in index.levels.iter().enumerate() {
            if let (_, Some(other)) = self.levels.put(&level.id, (self.packs.top(), place)) {
                let other = self.packs.id(other);
                let cause =
                    format!("it adds the level `{}`, which `{other}` has already", level.id);
                return self.packs.refuse(cause);
            }
        }
        self.check_documents()?;
        let assets = self.add_assets(pack)?;

        let named = |named: &Named<'_>, noun, imports| {
            Renumbering::of_imports(imports, |key| match named.numbers.get(key) {
                Some(&number) => Ok(number),
                None => self.packs.lacks(format_args!("the {noun} `{key}`")),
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
            let rows = table.map(|table| {
                Renumbering::of_imports(&edits.imports, |key| {
                    self.tables.needed(&self.packs, table, key)
                })
            });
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

        let dropped = pack.section::<MergesBlob>(MergesBlob::SECTION)?;
        for entry in dropped.iter().flat_map(|it| it.dropped.iter()) {
            let (own, import) = (entry.0.to_native() as usize, &entry.1);
            let row = tables.get(own).and_then(|&table| self.tables.successor(table?, &import.key));
            row.inspect(|&row| numbers.tables[own].0.push((import.number.into(), row)));
        }
        numbers.tables.iter_mut().for_each(|rows| rows.0.sort_unstable());
        for asset in assets {
            let placeholder = &mut self.entries[asset as usize].placeholder;
            *placeholder = numbers.assets.of(*placeholder);
        }
        if index.start != NONE {
            let start = numbers.levels.of(index.start.into());
            let top = self.packs.top();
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
                self.tables.rename(table, &rename.old_key, row);
            }
        }
        Ok(numbers)
    }

    /// Refuses two levels with one UUID, since a save finds its level by that.
    fn check_documents(&mut self) -> Result<(), PackError> {
        let pack = self.packs.top();
        for level in self.packs.0[pack].index().levels.iter() {
            let earlier = self.documents.insert(level.document, (&level.id, pack));
            if let Some((other, owner)) = earlier.filter(|_| level.document != [0; 16]) {
                return self.packs.refuse(format_args!(
                    "its level `{}` has the UUID of `{other}` in `{}`; give the copy another",
                    level.id,
                    self.packs.id(owner)
                ));
            }
        }
        Ok(())
    }

    /// Adds a pack's assets, and returns their numbers. One with a known key replaces the earlier asset.
    fn add_assets(&mut self, pack: &'a Archive) -> Result<Vec<u32>, PackError> {
        let mut numbers = Vec::new();
        for (place, asset) in pack.index().assets.iter().enumerate() {
            let (number, before) = self.assets.put(&asset.key, (self.packs.top(), place));
            numbers.push(number);
            let Some(before) = before else {
                self.entries.push(owned(asset));
                continue;
            };
            let old = std::mem::replace(&mut self.entries[number as usize], owned(asset));
            if asset.kind.is_empty() {
                self.entries[number as usize].kind = old.kind;
            } else if !old.kind.is_empty() && asset.kind != old.kind {
                return self.packs.refuse(format_args!(
                    "its asset `{}` is of kind `{}`, and that of `{}` is of kind `{}`",
                    asset.key,
                    asset.kind,
                    self.packs.id(before),
                    old.kind
                ));
            }
            self.overrides.extend(
                (before > 0).then_some((Override::Asset(number), [before, self.packs.top()])),
            );
        }
        Ok(numbers)
    }

    /// The ids of a level, as its own pack has them.
    fn names(&self, level: u32) -> Result<EntityNames<'a>, PackError> {
        let damaged = |cause| PackError::damaged("a level that it names", cause);
        let &(pack, place) =
            self.levels.places.get(level as usize).ok_or_else(|| damaged("it is missing"))?;
        self.packs.0[pack].names(place).map(EntityNames).map_err(damaged)
    }

    /// The number of an entity that the layer links to.
    fn find_object(&self, level: u32, object: &ArchivedObjectImport) -> Result<u32, PackError> {
        let names = self.names(level)?;
        let (pack, place) = self.levels.places[level as usize];
        let id = &self.packs.0[pack].index().levels[place].id;
        self.rosters.needed(&self.packs, (level, id, names), (&object.id, object.uuid))
    }

    pub fn finish(self) -> Result<Resolved, PackError> {
        let level = |&(pack, place): &(usize, usize)| LevelEntry {
            id: self.packs.0[pack].index().levels[place].id.to_string(),
            document: self.packs.0[pack].index().levels[place].document,
            blob: NONE,
            names: NONE,
        };
        let (rosters, names) = self.rosters.finish(&self.packs)?;
        let has_moved = |roster: &Roster| (0..).zip(&roster.ordinals).any(|(was, &now)| was != now);
        let model = self.base.model();
        let moves_far_links = rosters.values().any(has_moved) && model.has_far_links();
        let may_link = |table: usize| {
            moves_far_links
                && model.tables()[table].record.can_hold(Leaf::FAR_ENTITY | Leaf::CONTAINER)
        };
        let index = Index {
            id: self.packs.id(0).into(),
            start: self.start,
            levels: self.levels.places.iter().map(level).collect(),
            assets: self.entries,
            renames: self.tables.renames(),
            ..Index::default()
        };
        let (tables, writes, lineages) = self.tables.finish(may_link)?;
        Ok(Resolved {
            index,
            levels: self.levels.locations(),
            assets: self.assets.locations(),
            tables,
            writes,
            overrides: self.overrides,
            lineages,
            rosters,
            names,
            moves_far_links,
        })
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
