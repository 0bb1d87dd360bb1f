//! The changes to entities and lists that would refuse a save, or reset a value in it.

use std::collections::{BTreeMap, BTreeSet};

use super::Update;
use crate::catalog::{Catalog, Grid, Level};
use crate::model::{Leaf, RecordView, SpanType};
use crate::pack::PackError;
use crate::save::format::SavedKey;
use crate::save::names::{find_document, find_keys, find_object};
use crate::save::spans::{Place, Walk};
use crate::schema::plain::{Entity, LevelId, Span};

/// A level of the old content, and what it has become.
struct Pair<'a> {
    old: Level<'a>,
    new: Level<'a>,
    /// For each of the old level's entities, its ordinal in the new.
    ordinals: Vec<Option<u32>>,
}

/// What a save can hold of grids.
#[derive(Clone, Copy)]
pub struct PlayedGrids<'a> {
    /// Whether the game has a buffer, which may have an item for each cell of any grid.
    pub has_buffers: bool,
    /// The ids of the live ones, which only the game's own code knows.
    pub live: &'a [&'a str],
}

impl Update {
    /// Hazards besides those of the schema, and of definitions, levels and assets that are gone.
    pub fn content_hazards(
        old: &Catalog,
        new: &Catalog,
        grids: PlayedGrids<'_>,
    ) -> Result<Vec<String>, PackError> {
        let mut hazards = Vec::new();
        let far_targets = far_targets(old)?;
        let has_first_saves = old.archives().any(|pack| pack.version() == 1);
        for (level, _) in old.levels() {
            let Some(pair) = Pair::new(old.verified_level(level)?, new)? else { continue };
            let names = pair.old.names()?;
            let name = |ordinal| {
                let id = names.of(Entity::authored(ordinal)).unwrap_or_default();
                format!("{}/{id}", pair.old.name())
            };
            for ordinal in pair.removed().filter(|&it| far_targets.contains(&(level, it))) {
                let name = name(ordinal);
                hazards.push(format!("`{name}` was removed, and a far link may lead to it"));
            }
            hazards.extend(pair.seeming_renames()?);
            hazards.extend(pair.old.grids().filter_map(|grid| pair.grid_hazard(grid, grids)));
            let mut entities = (0..).zip(&pair.ordinals).take_while(|_| has_first_saves);
            hazards.extend(entities.find_map(|(ordinal, &now)| {
                let path = first_moved([old, new], &|side, walk| match (side, now) {
                    (0, _) => walk.object(pair.old, ordinal),
                    (_, Some(now)) => walk.object(pair.new, now),
                    (_, None) => {}
                })?;
                Some(moved(&name(ordinal), &path))
            }));
        }
        for table in (0..old.model().tables().len()).take_while(|_| has_first_saves) {
            let rows = old.raw_table(table);
            let id = &old.model().tables()[table].record.name.id;
            let rows = rows.rows().filter_map(|row| Some((row, rows.key(row)?.to_string())));
            let (rows, keys): (Vec<_>, Vec<_>) =
                rows.map(|(row, key)| (row, SavedKey { table: id.clone(), key })).unzip();
            let mut found = rows.into_iter().zip(find_keys(&keys, new)).zip(&keys);
            hazards.extend(found.find_map(|((row, now), SavedKey { key, .. })| {
                let path = first_moved([old, new], &|side, walk| match (side, now) {
                    (0, _) => walk.definition(table, row),
                    (_, Some(now)) => walk.definition(now.table, now.row),
                    (_, None) => {}
                })?;
                Some(moved(&format!("{id}/{key}"), &path))
            }));
        }
        Ok(hazards)
    }
}

impl<'a> Pair<'a> {
    fn new(old: Level<'a>, catalog: &'a Catalog) -> Result<Option<Self>, PackError> {
        let names = old.names()?;
        let document = names.document().map_or([0; 16], |it| it.uuid().into_bytes());
        let Some(level) = find_document(catalog, old.name(), document) else { return Ok(None) };
        let new = catalog.verified_level(level)?;
        let new_names = new.names()?;
        let find = |entity| {
            let uuid = names.object_of(entity).map(|object| object.uuid().into_bytes());
            find_object(new_names, names.of(entity).unwrap_or_default(), uuid)
        };
        let ordinals = (0..old.entity_count() as u32).map(Entity::authored).map(find).collect();
        Ok(Some(Self { old, new, ordinals }))
    }

    fn removed(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.ordinals).filter(|(_, now)| now.is_none()).map(|(ordinal, _)| ordinal)
    }

    fn grid_hazard(&self, grid: Grid<'_>, played: PlayedGrids<'_>) -> Option<String> {
        let (level, id, was) = (self.old.name(), grid.id(), grid.shape());
        let now = self.new.grid(id).map(Grid::shape);
        let holds =
            |start: i64, len: usize, room: usize| start >= 0 && start as usize + len <= room;
        let keeps_cells = now.is_some_and(|now| {
            was.shift_to(now).is_some_and(|[x, y]| {
                holds(x, was.width, now.width) && holds(y, was.height, now.height)
            })
        });
        if played.has_buffers && !now.is_some_and(|now| was.has_cells_of(now)) {
            return Some(format!(
                "the grid `{level}/{id}` has another shape, and a buffer may describe its cells"
            ));
        }
        (played.live.contains(&id) && !keeps_cells).then(|| {
            format!(
                "the live grid `{level}/{id}` has lost or moved cells, which play may have changed"
            )
        })
    }

    /// An entity that went and one that came seem the same if nothing else about them differs, or if each is its
    /// level's only one of a kind.
    fn seeming_renames(&self) -> Result<Vec<String>, PackError> {
        let kept = BTreeSet::from_iter(self.ordinals.iter().flatten().copied());
        if kept.len() == self.ordinals.len() || kept.len() == self.new.entity_count() {
            return Ok(Vec::new());
        }
        let old = describe(self.old)?;
        let new = describe(self.new)?;
        let added = new.iter().zip(0..).filter(|(_, ordinal)| !kept.contains(ordinal));
        let by_likeness = BTreeMap::from_iter(
            added.flat_map(|((id, likenesses), _)| likenesses.iter().map(move |it| (it, id))),
        );
        let level = self.old.name();
        let renames = self.removed().filter_map(|ordinal| {
            let (id, likenesses) = &old[ordinal as usize];
            let now = likenesses.iter().find_map(|likeness| by_likeness.get(likeness))?;
            Some(format!(
                "`{level}/{id}` seems to have become `{level}/{now}`, which a save takes for another entity, and starts afresh"
            ))
        });
        Ok(renames.collect())
    }
}

/// Each entity's id, in order, and the traits by which it can be recognised after a rename.
fn describe(level: Level<'_>) -> Result<Vec<(String, Vec<String>)>, PackError> {
    let entities = Vec::from_iter(level.export(true)?);
    let mut counts = BTreeMap::<_, usize>::new();
    entities.iter().for_each(|entity| *counts.entry(entity.kind).or_default() += 1);
    let described = entities.iter().map(|entity| {
        let values = Vec::from_iter(entity.components.iter().map(|(_, value)| value.to_string()));
        let alone = entity.kind.filter(|_| counts[&entity.kind] == 1).map(String::from);
        let likenesses = [format!("{:?}{values:?}", entity.kind)].into_iter().chain(alone);
        (entity.id.to_owned(), likenesses.collect())
    });
    Ok(described.collect())
}

/// Every entity that content links to from afar. A game has no other way to come by a far link.
fn far_targets(catalog: &Catalog) -> Result<BTreeSet<(LevelId, u32)>, PackError> {
    let model = catalog.model();
    let mut targets = BTreeSet::new();
    let mut search = |fields: RecordView<'_, '_>| {
        for (_, value) in fields.iter() {
            catalog.follow(value, Leaf::FAR_ENTITY, &mut |link| {
                targets.insert((LevelId(link.number()), link.ordinal()));
            });
        }
    };
    for table in (0..model.tables().len()).map(|table| catalog.raw_table(table)) {
        table.rows().filter_map(|row| table.record(row)).for_each(&mut search);
    }
    for (level, _) in catalog.levels() {
        let level = catalog.verified_level(level)?;
        for group in level.groups() {
            for column in group.columns.iter() {
                let record = &model.components()[column.component()].record;
                let mut bytes = vec![0; record.size];
                for row in 0..group.ordinals.len() {
                    level.read_row(column, row, &mut bytes);
                    search(RecordView::new(model, record, &bytes));
                }
            }
        }
    }
    Ok(targets)
}

/// The path of the first span of a definition or an entity that is no longer in its position. `visit` walks that
/// in the old content, which is side 0, or in the new.
fn first_moved<'a>(
    catalogs: [&'a Catalog; 2],
    visit: &dyn Fn(usize, &mut Walk<'a, '_>),
) -> Option<String> {
    let identity = |side: usize, place: &Place, span: Span, ty: SpanType| {
        if Place::is_sure(&place.route) {
            place.route.clone().into_bytes()
        } else if ty == SpanType::TEXT {
            catalogs[side].items(span).to_vec()
        } else {
            span.len.to_le_bytes().to_vec()
        }
    };
    let mut wanted = BTreeMap::new();
    let mut note = |place: &Place, span: Span, ty| {
        if span.len > 0 {
            wanted.insert(place.path.clone(), identity(0, place, span, ty));
        }
    };
    visit(0, &mut Walk::new(catalogs[0], &mut note));
    let paths = BTreeSet::from_iter(wanted.keys().cloned());
    let mut found = BTreeSet::new();
    let leads_on = |place: &Place| {
        paths.range(place.path.clone()..).next().is_some_and(|path| path.starts_with(&place.path))
    };
    let mut check = |place: &Place, span: Span, ty| {
        if wanted.get(&place.path) == Some(&identity(1, place, span, ty)) {
            found.insert(place.path.clone());
        }
    };
    visit(1, &mut Walk::search(catalogs[1], &leads_on, &mut check));
    paths.difference(&found).next().cloned()
}

fn moved(owner: &str, path: &str) -> String {
    format!(
        "`{owner}{path}` has moved or is gone, and a save of format version 1 knows it only by its position"
    )
}
