//! Looks a save's names up in a catalog. One that is gone is an error only if a value that is kept needs it.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use super::format::{Owner, SavedKey, SavedLevel, numbered};
use super::spans::Walk;
use super::{SaveError, Saved};
use crate::catalog::Catalog;
use crate::identity::SourceObjectId;
use crate::model::Form;
use crate::plain::{Asset, LevelId, Span};

impl Saved {
    /// The level that a number names: the one with its UUID, or else the one with its id. A restored record
    /// is found only among annexes that came from this save.
    pub fn find_level(&self, number: u32, catalog: &Catalog) -> Result<LevelId, SaveError> {
        let saved = numbered(&self.blob.levels, number)
            .ok_or(SaveError::Damaged("it names a level that it does not list"))?;
        if let Some(annex) = saved.annex {
            let found = catalog.level_at(catalog.levels().len().saturating_add(annex as usize));
            return found.ok_or_else(|| {
                SaveError::incompatible(
                    format_args!("the restored record `{}`", saved.id),
                    "it was compiled against other content",
                )
            });
        }
        let is_same = |level: &LevelId| {
            catalog.archive().index().levels[level.index()].document == saved.document
        };
        let (namesake, has_uuid) = (catalog.find_level(&saved.id), saved.document != [0; 16]);
        let mut candidates = namesake
            .into_iter()
            .chain(catalog.levels().map(|(level, _)| level))
            .take_while(|_| has_uuid);
        candidates.find(is_same).or(namesake).ok_or_else(|| {
            SaveError::incompatible(
                format_args!("the level `{}`", saved.id),
                "the content no longer has it",
            )
        })
    }

    /// The levels that its world has copies of, or had ready.
    pub fn rooms(&self, catalog: &Catalog) -> Result<Vec<LevelId>, SaveError> {
        let placed =
            self.blob.instances.iter().map(|instance| self.find_level(instance.level, catalog));
        let ready = self
            .blob
            .world
            .play
            .prepared
            .iter()
            .filter_map(|&level| self.find_level(level, catalog).ok());
        placed.chain(ready.map(Ok)).collect()
    }

    /// The assets that its values name, and the catalog has.
    pub fn assets(&self, catalog: &Catalog) -> impl Iterator<Item = Asset> {
        self.blob.assets.iter().filter_map(|key| catalog.find_asset(key))
    }
}

/// What a definition's key has come to.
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
pub(super) struct Lookup<'a> {
    pub levels: Vec<Option<FoundLevel>>,
    pub keys: Vec<Option<Found>>,
    pub assets: Vec<Option<Asset>>,
    pub spans: Vec<Option<(Span, &'a Form)>>,
}

impl<'a> Lookup<'a> {
    pub fn new(save: &Saved, catalog: &'a Catalog) -> Result<Self, SaveError> {
        let level = |(number, saved)| {
            save.find_level(number, catalog)
                .ok()
                .map(|id| find_objects(saved, id, catalog))
                .transpose()
        };
        let mut lookup = Self {
            levels: (1..).zip(&save.blob.levels).map(level).collect::<Result<_, _>>()?,
            keys: find_keys(&save.blob.keys, catalog),
            assets: save.blob.assets.iter().map(|key| catalog.find_asset(key)).collect(),
            spans: vec![None; save.blob.spans.len()],
        };
        let mut by_owner = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (index, span) in save.blob.spans.iter().enumerate() {
            by_owner.entry(span.owner).or_default().insert(span.path.as_str(), index);
        }
        for (owner, paths) in by_owner {
            let spans = &mut lookup.spans;
            let mut note = |path: &str, span, form| {
                paths.get(path).into_iter().for_each(|&at| spans[at] = Some((span, form)))
            };
            let mut walk = Walk::new(catalog, &mut note);
            match owner {
                Owner::Definition { key } => {
                    numbered(&lookup.keys, key)
                        .into_iter()
                        .flatten()
                        .for_each(|found| walk.definition(found.table, found.row));
                }
                Owner::Object { level, object } => {
                    let Some(Some(level)) = numbered(&lookup.levels, level) else { continue };
                    let Some(&Some(ordinal)) = level.ordinals.get(object as usize) else {
                        continue;
                    };
                    walk.object(catalog.verified_level(level.id)?, ordinal);
                }
            }
        }
        Ok(lookup)
    }
}

/// By UUID if both have them, so that labels can change, and else by id, so that a level can be migrated.
fn find_objects(
    saved: &SavedLevel,
    id: LevelId,
    catalog: &Catalog,
) -> Result<FoundLevel, SaveError> {
    if saved.ids.ends.is_empty() {
        return Ok(FoundLevel { id, ordinals: Vec::new() });
    }
    let level = catalog.verified_level(id)?;
    let (names, mut is_taken) = (level.names()?, vec![false; level.entity_count()]);
    let find = |index: usize| {
        let found = match saved.objects.get(index).filter(|_| names.document().is_some()) {
            Some(&uuid) => names.find_object(SourceObjectId::new(Uuid::from_bytes(uuid))),
            None => names.find(saved.ids.get(index)),
        };
        let is_first = |ordinal: &u32| {
            is_taken.get_mut(*ordinal as usize).is_some_and(|taken| !std::mem::replace(taken, true))
        };
        found.map(|entity| entity.slot).filter(is_first)
    };
    Ok(FoundLevel { id, ordinals: (0..saved.ids.ends.len()).map(find).collect() })
}

fn find_keys(keys: &[SavedKey], catalog: &Catalog) -> Vec<Option<Found>> {
    let (model, wanted) =
        (catalog.model(), BTreeSet::from_iter(keys.iter().map(|saved| saved.key.as_str())));
    let renames = catalog
        .archive()
        .index()
        .renames
        .iter()
        .filter(|rename| wanted.contains(rename.old_key.as_str()));
    let renames = BTreeMap::from_iter(renames.map(|rename| {
        (
            (rename.table.to_native() as usize, rename.old_key.as_str()),
            rename.row.to_native() as usize,
        )
    }));
    let find = |SavedKey { table, key }: &SavedKey| {
        let table = model.table(table)?;
        let own = catalog.raw_table(table).find_printed(key);
        Some(Found {
            table,
            row: own.or_else(|| renames.get(&(table, key.as_str())).copied())?,
            is_renamed: own.is_none(),
        })
    };
    keys.iter().map(find).collect()
}
