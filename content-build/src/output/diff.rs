//! What an update changes, and whether old saves will open.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use precast_core::catalog::{AssetInfo, Catalog};
use precast_core::model::Model;
use precast_core::save::{PlayedGrids, Update};
use precast_core::schema::plain::LevelId;
use precast_core::schema::value::Value;
use precast_core::schema::{IfGone, Schema, State};
use serde::Serialize;
use twox_hash::XxHash3_64;

use super::dump::asset_members;
use super::editors;
use crate::compile::rewrite::level_form::{level_header, write_grid};
use crate::source::{json_text, json_value};

/// How one catalog differs from an older one.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// Definitions, each as `table/key`. One that was renamed is both removed and added.
    #[serde(flatten)]
    pub records: Names,
    /// Each definition's old name, and its new one.
    pub renamed: BTreeMap<String, String>,
    /// Levels, by id.
    pub levels: Names,
    /// Assets, by key.
    pub assets: Names,
    /// Every value that differs.
    pub fields: Vec<FieldChange>,
    /// Whether some old save may be refused, or have a played value reset.
    pub breaks_saves: bool,
    /// The reasons for `breaks_saves`.
    pub reasons: Vec<String>,
    /// Whether runtime components and resources were judged too. A pack of format version 1 does not know them.
    pub covers_runtime: bool,
    /// Whether the game keeps a buffer. Code gives its length, so no pack shows a change of that, which refuses a save.
    pub has_buffers: bool,
}

/// The things of one sort that differ.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Names {
    /// The names that only the new content has.
    pub added: Vec<String>,
    /// The names that only the old content has.
    pub removed: Vec<String>,
    /// The names that both have, with different values.
    pub changed: Vec<String>,
}

/// One value that differs. A side that lacks it has `None`.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct FieldChange {
    /// What has the value, such as `item/axe`, `level cave` or `asset door`.
    pub owner: String,
    /// The path to the value, such as `damage` or `entities.hero.components.player.speed`.
    pub path: String,
    /// The value in the old content.
    pub old: Option<serde_json::Value>,
    /// The value in the new content.
    pub new: Option<serde_json::Value>,
}

/// Compares two catalogs, which need not have the same schema. Verify them first.
///
/// Runtime components and resources are judged by the schemas that the packs carry, or by the game that `new` is
/// mounted for.
pub fn diff(old: &Catalog, new: &Catalog) -> io::Result<Diff> {
    diff_for(Some(new.model()).filter(|model| model.is_typed()), &[], old, new)
}

/// As `diff`, for the game that is to load the saves, and which has these live grids.
#[doc(hidden)]
pub fn diff_for(
    game: Option<&Arc<Model>>,
    live: &[&str],
    old: &Catalog,
    new: &Catalog,
) -> io::Result<Diff> {
    let whole = carried_model(old)?.zip(game.cloned().or(carried_model(new)?));
    let stored = |catalog: &Catalog| model_of(catalog.model().schema().stored());
    let (was, now) = match &whole {
        Some(both) => both.clone(),
        None => (stored(old)?, stored(new)?),
    };
    let mut reasons = Update::between(&was, &now).hazards;
    let has_buffers = [&was, &now].iter().all(|it| it.schema().keeps(State::Buffer));
    let grids = PlayedGrids { has_buffers, live };
    reasons.extend(Update::content_hazards(old, new, grids).map_err(io::Error::other)?);
    let mut diff =
        Diff { reasons, covers_runtime: whole.is_some(), has_buffers, ..Diff::default() };
    let settings = [old, new].map(|catalog| {
        Value::object([("start", catalog.start().map(|level| catalog.level_name(level)).into())])
    });
    diff.walk("project", "", settings.each_ref().map(Some));
    diff.compare_records([old, new]);
    diff.compare_levels([old, new])?;
    let assets = [old, new].map(|catalog| {
        BTreeMap::from_iter(catalog.assets().map(|asset| (asset.key().to_owned(), asset)))
    });
    diff.assets = compare(&assets, |key, [was, now]| {
        diff.walk(&format!("asset {key}"), "", [Some(&asset(was, old)), Some(&asset(now, new))])
    });
    diff.reasons
        .extend(diff.assets.removed.iter().map(|key| format!("the asset `{key}` was removed")));
    Ok(Diff { breaks_saves: !diff.reasons.is_empty(), ..diff })
}

/// The model with runtime components and resources, if the base pack carries it.
fn carried_model(catalog: &Catalog) -> io::Result<Option<Arc<Model>>> {
    let carried = catalog.archives().next().map(|base| base.whole_schema()).transpose();
    carried.map_err(io::Error::other)?.flatten().map(model_of).transpose()
}

fn model_of(schema: Schema) -> io::Result<Arc<Model>> {
    Model::new(schema).map(Arc::new).map_err(|findings| io::Error::other(findings[0].to_string()))
}

fn compare<T: Copy>(
    [old, new]: &[BTreeMap<String, T>; 2],
    mut differ: impl FnMut(&str, [T; 2]) -> bool,
) -> Names {
    let only_in = |one: &BTreeMap<String, T>, other: &BTreeMap<_, _>| {
        one.keys().filter(|name| !other.contains_key(*name)).cloned().collect()
    };
    let changed = old
        .iter()
        .filter(|&(name, &was)| new.get(name).is_some_and(|&now| differ(name, [was, now])));
    Names {
        added: only_in(new, old),
        removed: only_in(old, new),
        changed: changed.map(|(name, _)| name.clone()).collect(),
    }
}

impl Diff {
    fn compare_records(&mut self, catalogs @ [old, new]: [&Catalog; 2]) {
        let name = |catalog: &Catalog, table: usize, key: &dyn std::fmt::Display| {
            // A table that was renamed goes by its new id on both sides.
            let id = &catalog.model().tables()[table].record.name.id;
            let now =
                new.model().table_successor(id).map(|at| &new.model().tables()[at].record.name.id);
            format!("{}/{key}", now.unwrap_or(id))
        };
        let rows = catalogs.map(|catalog| {
            let tables =
                (0..catalog.model().tables().len()).map(|table| (table, catalog.raw_table(table)));
            BTreeMap::from_iter(tables.flat_map(|(table, rows)| {
                rows.rows().filter_map(move |row| {
                    Some((name(catalog, table, &rows.key(row)?), (table, row)))
                })
            }))
        });
        let differ = |diff: &mut Self, name: &str, [was, now]: [(usize, usize); 2]| {
            diff.walk(name, "", [Some(&old.export(was.0, was.1)), Some(&new.export(now.0, now.1))])
        };
        let records = compare(&rows, |name, pair| differ(self, name, pair));
        let renames = new.archive().index().renames.iter().filter_map(|rename| {
            let table = rename.table.to_native() as usize;
            let now = name(new, table, &new.raw_table(table).key(rename.row.to_native() as usize)?);
            rows[1].contains_key(&now).then(|| (name(new, table, &rename.old_key), now))
        });
        let renames = BTreeMap::from_iter(renames);
        let earlier = old.archive().index().renames.iter();
        let earlier = earlier.map(|it| name(old, it.table.to_native() as usize, &it.old_key));
        let is_provided_for = |name: &str| {
            let table = name.split_once('/').and_then(|(id, _)| new.model().table(id));
            table.is_some_and(|at| new.model().schema().definitions[at].if_gone != IfGone::Refuse)
        };
        let lost = earlier.filter(|was| {
            !renames.contains_key(was) && !rows[1].contains_key(was) && !is_provided_for(was)
        });
        self.reasons.extend(lost.map(|was| {
            format!("`{was}` is no longer under `renames`, and a save from before that may have it")
        }));
        let successor = |was: &str| {
            let (id, key) = was.split_once('/')?;
            let table = new.model().table(id)?;
            let renamed = |table, key: &str| Some(rows[1][renames.get(&name(new, table, &key))?].1);
            let row = new.raw_table(table).find_renamed((table, key), renamed)?;
            Some(name(new, table, &new.raw_table(table).key(row)?))
        };
        for was in &records.removed {
            match successor(was) {
                Some(now) => {
                    differ(self, &now, [rows[0][was], rows[1][&now]]);
                    self.renamed.insert(was.clone(), now);
                }
                None if is_provided_for(was) => {}
                None => {
                    self.reasons.push(format!("`{was}` was removed, and is not under `renames`"))
                }
            }
        }
        self.records = records;
    }

    fn compare_levels(&mut self, catalogs @ [old, new]: [&Catalog; 2]) -> io::Result<()> {
        let levels = catalogs.map(|catalog| {
            BTreeMap::from_iter(catalog.levels().map(|(level, id)| (id.to_owned(), level)))
        });
        let mut outcome = Ok(());
        self.levels = compare(&levels, |id, [was, now]| {
            match level(old, was).and_then(|was| Ok((was, level(new, now)?))) {
                Ok((was, now)) => self.walk(&format!("level {id}"), "", [Some(&was), Some(&now)]),
                Err(error) => std::mem::replace(&mut outcome, Err(error)).is_err(),
            }
        });
        // A save finds a level by its UUID too.
        let uuid =
            |catalog: &Catalog, level| catalog.verified_level(level).ok()?.names().ok()?.document();
        let kept = BTreeSet::from_iter(levels[1].values().filter_map(|&level| uuid(new, level)));
        let removed = self.levels.removed.iter();
        let lost =
            removed.filter(|id| uuid(old, levels[0][*id]).is_none_or(|it| !kept.contains(&it)));
        self.reasons.extend(lost.map(|id| format!("the level `{id}` was removed")));
        outcome
    }

    /// Notes each part in which two values differ, and says whether there is one.
    fn walk(&mut self, owner: &str, path: &str, sides: [Option<&Value>; 2]) -> bool {
        let before = self.fields.len();
        match sides {
            [was, now] if was == now => {}
            [Some(Value::Object(was)), Some(Value::Object(now))] => {
                let members = [was, now].map(|members| {
                    BTreeMap::from_iter(members.iter().map(|(key, value)| (key, value)))
                });
                for key in BTreeSet::from_iter(members.iter().flat_map(BTreeMap::keys)) {
                    let path =
                        if path.is_empty() { key.to_string() } else { format!("{path}.{key}") };
                    let sides = members.each_ref().map(|members| members.get(key).copied());
                    self.walk(owner, &path, sides);
                }
            }
            [Some(Value::List(was)), Some(Value::List(now))]
                if was.len() == now.len() && matches!(was[0], Value::Object(_)) =>
            {
                for (index, (was, now)) in was.iter().zip(now).enumerate() {
                    self.walk(owner, &format!("{path}[{index}]"), [Some(was), Some(now)]);
                }
            }
            _ => {
                let [old, new] = sides.map(|side| side.map(json_value));
                self.fields.push(FieldChange { owner: owner.into(), path: path.into(), old, new });
            }
        }
        self.fields.len() > before
    }
}

fn digest(bytes: &[u8]) -> Value {
    Value::Text(format!("{:016x}", XxHash3_64::oneshot(bytes)))
}

fn asset(asset: AssetInfo<'_>, catalog: &Catalog) -> Value {
    let hash = ("hash", Value::Text(format!("{:032x}", asset.fingerprint())));
    Value::object(asset_members(asset, catalog).into_iter().chain([hash]))
}

/// A level as a value whose parts are keyed by name, so that two can be compared. A grid is
/// represented by its hash.
fn level(catalog: &Catalog, id: LevelId) -> io::Result<Value> {
    let level = catalog.verified_level(id).map_err(io::Error::other)?;
    let entities = level.export(true).map_err(io::Error::other)?.map(|entity| {
        let id_of = |at: usize| &*catalog.model().components()[at].record.name.id;
        let components = entity.components.into_iter().map(|(at, fields)| (id_of(at), fields));
        let members = [
            ("uuid", entity.object.map(|uuid| Value::Text(uuid.to_string())).into()),
            ("kind", entity.kind.into()),
            ("tags", Value::list(entity.tags)),
            ("components", Value::object(components)),
        ];
        (entity.id, Value::object(members.into_iter().chain(editors::object(level, entity.id))))
    });
    let grids = level
        .grids()
        .map(|grid| (grid.id(), digest(json_text(|json| write_grid(json, grid)).as_bytes())));
    let mut members = level_header(level)?;
    let document = level.names().map_err(io::Error::other)?.document();
    members.push(("document", document.map(|uuid| Value::Text(uuid.to_string())).into()));
    members.extend(editors::level_members(level));
    members.extend([("grids", Value::object(grids)), ("entities", Value::object(entities))]);
    Ok(Value::object(members))
}
