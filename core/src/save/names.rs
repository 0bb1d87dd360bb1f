//! Looks a save's names up in a catalog. One that is gone is an error only if a value that is kept needs it.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use super::format::{SavedKey, SavedLevel, SavedPack, numbered};
use super::{SaveError, Saved};
use crate::catalog::{Catalog, EntityNames};
use crate::memory::{Region, try_box};
use crate::pack::{Archive, PackError};
use crate::schema::identity::SourceObjectId;
use crate::schema::plain::{Asset, LevelId};

impl Saved {
    /// The catalog to load it into: this content, with the save's restored records and a place for its copies.
    pub fn catalog_on(&self, content: &Catalog) -> Result<Catalog, PackError> {
        let open = |SavedPack { number, pack }: &SavedPack| {
            let pack = open_pack(pack)?;
            let is_current = self.content_hash() == content.content_hash();
            Ok((*number, if is_current { pack } else { content.names_only(&pack)? }))
        };
        content
            .for_save(self.blob.restored_packs.iter().map(open).collect::<Result<_, PackError>>()?)
    }

    /// The level that a number names: the one with its UUID, or else the one with its id. A restored record
    /// is found only among restored packs that came from this save.
    pub fn find_level(&self, number: u32, catalog: &Catalog) -> Result<LevelId, SaveError> {
        let saved = numbered(&self.blob.levels, number)
            .ok_or(SaveError::Damaged("it names a level that it does not list"))?;
        if let Some(restored) = saved.restored {
            let found = catalog.level_at(catalog.levels().len().saturating_add(restored as usize));
            return found.ok_or(SaveError::Damaged("a restored record is missing"));
        }
        find_document(catalog, &saved.id, saved.document).ok_or_else(|| {
            let what = format_args!("the level `{}`", saved.id);
            SaveError::incompatible(what, "the content no longer has it")
        })
    }

    /// The levels that its world has copies of, or had ready.
    pub fn prepared_levels(&self, catalog: &Catalog) -> Result<Vec<LevelId>, SaveError> {
        let placed =
            self.blob.instances.iter().map(|instance| self.find_level(instance.level, catalog));
        let prepared = self.blob.world.play.prepared.iter();
        let ready = prepared.filter_map(|&level| self.find_level(level, catalog).ok());
        placed.chain(ready.map(Ok)).collect()
    }

    /// The assets that its values name, and the catalog has.
    pub fn assets(&self, catalog: &Catalog) -> impl Iterator<Item = Asset> {
        self.blob.assets.iter().filter_map(|key| catalog.find_asset(key))
    }
}

/// Opens a copy of a pack that lies in a save.
pub(super) fn open_pack(bytes: &[u8]) -> Result<Archive, PackError> {
    Archive::open(try_box(Region::copy_of(bytes)?)?)
}

/// The row that a definition's key names now.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub table: usize,
    pub row: usize,
    pub is_renamed: bool,
}

pub(super) struct FoundLevel {
    pub id: LevelId,
    /// For each of the save's ids, its place in the level's id order.
    pub ordinals: Vec<Option<u32>>,
}

/// For each of a save's names, what it means in a catalog.
pub(super) struct Lookup {
    pub levels: Vec<Option<FoundLevel>>,
    pub keys: Vec<Option<Found>>,
    pub assets: Vec<Option<Asset>>,
}

impl Lookup {
    pub fn new(save: &Saved, catalog: &Catalog) -> Result<Self, SaveError> {
        let level = |(number, saved)| {
            let found = save.find_level(number, catalog).ok();
            found.map(|id| find_objects(saved, id, catalog)).transpose()
        };
        Ok(Self {
            levels: (1..).zip(&save.blob.levels).map(level).collect::<Result<_, _>>()?,
            keys: find_keys(&save.blob.keys, catalog),
            assets: save.blob.assets.iter().map(|key| catalog.find_asset(key)).collect(),
        })
    }

    /// The level and the ordinal of an entity, by its level's number and its index in that level's ids.
    pub fn object(&self, level: u32, object: u32) -> Option<(LevelId, u32)> {
        let level = numbered(&self.levels, level)?.as_ref()?;
        Some((level.id, (*level.ordinals.get(object as usize)?)?))
    }
}

/// The level with this UUID, unless that is zeros, or else the one with this id.
pub(super) fn find_document(catalog: &Catalog, id: &str, document: [u8; 16]) -> Option<LevelId> {
    let is_same =
        |level: &LevelId| catalog.archive().index().levels[level.index()].document == document;
    let namesake = catalog.find_level(id);
    let candidates = namesake.into_iter().chain(catalog.levels().map(|(level, _)| level));
    candidates.take_while(|_| document != [0; 16]).find(is_same).or(namesake)
}

/// By UUID if both have them, so that labels can change, and else by id, so that a level can be migrated.
pub(super) fn find_object(names: EntityNames<'_>, id: &str, uuid: Option<[u8; 16]>) -> Option<u32> {
    let found = match uuid.filter(|_| names.document().is_some()) {
        Some(uuid) => names.find_object(SourceObjectId::new(Uuid::from_bytes(uuid))),
        None => names.find(id),
    };
    found.map(|entity| entity.slot)
}

fn find_objects(
    saved: &SavedLevel,
    id: LevelId,
    catalog: &Catalog,
) -> Result<FoundLevel, SaveError> {
    if saved.ids.ends.is_empty() {
        return Ok(FoundLevel { id, ordinals: Vec::new() });
    }
    let level = catalog.verified_level(id)?;
    let names = level.names()?;
    let mut is_taken = vec![false; level.entity_count()];
    let find = |index: usize| {
        let found = find_object(names, saved.ids.get(index), saved.objects.get(index).copied());
        let is_first = |ordinal: &u32| {
            is_taken.get_mut(*ordinal as usize).is_some_and(|taken| !std::mem::replace(taken, true))
        };
        found.filter(is_first)
    };
    Ok(FoundLevel { id, ordinals: (0..saved.ids.ends.len()).map(find).collect() })
}

pub(super) fn find_keys(keys: &[SavedKey], catalog: &Catalog) -> Vec<Option<Found>> {
    let model = catalog.model();
    let wanted =
        BTreeSet::from_iter(keys.iter().flat_map(|it| it.key.split('/').chain([&*it.key])));
    let mut renames = BTreeMap::new();
    for rename in catalog.archive().index().renames.iter() {
        if wanted.contains(rename.old_key.as_str()) {
            let table = rename.table.to_native() as usize;
            renames.insert((table, rename.old_key.as_str()), rename.row.to_native() as usize);
        }
    }
    let find = |SavedKey { table, key }: &SavedKey| {
        let table = model.table_successor(table)?;
        let own = catalog.raw_table(table).find_printed(key);
        let renamed = |table, key: &str| renames.get(&(table, key)).copied();
        let row = own.or_else(|| catalog.raw_table(table).find_renamed((table, key), renamed))?;
        Some(Found { table, row, is_renamed: own.is_none() })
    };
    keys.iter().map(find).collect()
}
