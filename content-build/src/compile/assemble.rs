//! Runs both passes over all the content, then has the pack written and checked.

use std::collections::BTreeMap;
use std::sync::Arc;

use precast_core::model::TableModel;

use super::assembled::Assembled;
use super::cache::{Cache, Decoded};
use super::inputs::Inputs;
use super::keys::{KeySource, RecordSource};
use super::layer::Layer;
use super::level::patch::{self, PatchOutline};
use super::level::{DecodedLevel, LevelOutline, PackedLevel};
use super::listing::Files;
use super::pack::{Parts, write_pack};
use super::parallel::{expand_in_parallel, in_parallel};
use super::rules::{Sources, check_rules};
use super::table_outline::TableOutline;
use super::{assets, defaults, definitions, level, renames};
use crate::decode::{Defaults, NameSet, Noun, Scope, duplicate};
use crate::diagnostics::{Expansion, Faults, Span};
use crate::source::conventions::LEVEL_TABLE;
use crate::source::{Document, Reader, UnusableFile};

/// The command that content is assembled for. `Format` and `Migrate` keep what they need to rewrite
/// the sources.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Compile,
    Format,
    Migrate,
}

pub(crate) fn assemble<'a>(
    inputs: &'a Inputs<'a>,
    purpose: Purpose,
    cache: &mut Cache,
    faults: &mut Faults,
) -> Assembled<'a> {
    let Inputs { root, project, schema, steps, .. } = inputs;
    let model = &*schema.model;
    let gauge = root.gauge;

    // The first pass.
    let expansion = Arc::new(Expansion::new(gauge, inputs.source_bytes() + cache.source_bytes()));
    let mut assets =
        assets::read(inputs.manifest.as_ref(), schema, inputs.base, root, &expansion, faults);
    let by_assets = expansion.total();
    if project.has_bad_keys {
        assets.keys.unread.add_file(&UnusableFile(None));
    }
    let incomplete = project.has_bad_keys || project.levels.incomplete;
    let whole = inputs.levels.iter().filter(|level| !level.as_ref().is_ok_and(patch::is_patch));
    let cached = cache.levels.iter().map(|level| &*level.id).collect();
    let (level_ids, documents) = level::collect_ids(whole, cached, incomplete, model, faults);
    let (keys, mut outlines) = outline_tables(inputs, &expansion, cache, faults);
    definitions::check_surroundings(&inputs.definitions, &outlines, faults);
    let mut scope = Scope {
        model,
        gauge,
        root: Some(root),
        levels: level_ids,
        assets: std::mem::take(&mut assets.keys),
        asset_kinds: assets.entries.iter().map(|entry| entry.kind.clone()).collect(),
        tables: keys,
        patterns: defaults::patterns(schema, gauge, &expansion, faults),
        expansion: expansion.clone(),
        defaults: Defaults::new(model),
        base: inputs.base,
        far_targets: Default::default(),
        dropped: Default::default(),
        entity_indexes: Vec::new(),
        cached_indexes: BTreeMap::new(),
        patched_levels: BTreeMap::new(),
        migrating: purpose == Purpose::Migrate,
        keeps_link_spans: purpose != Purpose::Compile,
    };
    let layer = inputs.base.map(|base| {
        let documents = Vec::from_iter(documents.iter().flatten().copied());
        Layer::new(base, &mut scope, &mut outlines, &documents, &mut assets.entries, faults)
    });
    let level_outlines = outline_levels(&documents, &mut scope, cache, faults);
    let patches = outline_patches(inputs, &mut scope, faults);
    if layer.is_none() {
        defaults::check_replacements(schema, &scope, faults);
    }
    if !defaults::check(schema, &scope, faults) || !cache.verify(&scope) {
        let asset_files = assets.names;
        return Assembled {
            pack: None,
            asset_files,
            tables: outlines,
            levels: Vec::new(),
            patches,
            scope,
        };
    }

    // The second pass.
    if layer.is_some() {
        Layer::start_tracking(&mut scope);
    }
    let step = || steps.take(());
    let bounds = (gauge, &*expansion);
    let mut tables =
        expand_in_parallel(&outlines, bounds, faults, step, |table, outline, faults| {
            faults.traced(cache.table_trace(table), |faults| {
                definitions::decode(table, outline, &scope, faults)
            })
        });
    std::mem::take(&mut cache.tables)
        .into_iter()
        .for_each(|(table, it)| tables[table] = it.decoded);
    // The game's rules never run on a layer that has a fault, so none of its rows need be marked.
    let faulty_rows = definitions::faulty_rows(if layer.is_none() { &tables } else { &[] });
    let used_by_tables = Vec::from_iter(scope.tables.iter_mut().map(NameSet::take_used));
    let decoded =
        expand_in_parallel(&level_outlines, bounds, faults, step, |_, (at, outline), faults| {
            let (entities, ordinal) = (&scope.entity_indexes[*at], scope.first_level() + at);
            faults.traced(outline.document.trace.as_ref(), |faults| {
                level::decode(outline, entities, ordinal, &scope, &faulty_rows, faults)
            })
        });
    let decoded_patches = expand_in_parallel(&patches, bounds, faults, step, |_, patch, faults| {
        patch.decode(&scope, faults)
    });
    let mut levels =
        Vec::from_iter(level_outlines.into_iter().map(|(_, outline)| outline).zip(decoded));
    let packed = packed_levels(&mut levels, &scope, cache);
    if !expansion.allows(cache.expansion()) && cache.is_used() {
        cache.give_up();
    } else if !faults.has_errors() {
        let expansion = expansion.total() - by_assets;
        cache.keep(&Decoded {
            scope: &scope,
            tables: &tables,
            documents: &documents,
            levels: &packed,
            expansion,
        });
    }
    scope.cached_indexes.clear();
    // Only a rewrite needs the entities' names again, and they take much of a large level's memory.
    if purpose == Purpose::Compile {
        scope.entity_indexes = Vec::new();
    }
    let mut used_by_levels = Vec::from_iter(scope.tables.iter_mut().map(NameSet::take_used));
    cache.definitions.iter().for_each(|&(table, row)| used_by_levels[table as usize].push(row));
    for rows in &mut used_by_levels {
        rows.sort_unstable();
        rows.dedup();
    }
    let asset_files = std::mem::take(&mut assets.names);
    let mut assembled =
        Assembled { pack: None, asset_files, tables: outlines, levels, patches, scope };

    let layer = layer.as_ref();
    let parts = Parts {
        tables,
        levels: packed,
        assets,
        patches: decoded_patches,
        layer,
        used_by_tables,
        used_by_levels,
    };
    let Some(pack) = write_pack(inputs, &mut assembled, parts, faults) else { return assembled };
    let project = project.place();
    let sources = Sources { assembled: &assembled, faulty_rows: &faulty_rows, layer, project };
    assembled.pack = check_rules(pack, inputs, &sources, faults);
    assembled
}

/// The first pass over the levels that have documents. Each outline comes with its level's position among all.
fn outline_levels<'a>(
    documents: &[Option<&'a Document>],
    scope: &mut Scope<'_>,
    cache: &mut Cache,
    faults: &mut Faults,
) -> Vec<(usize, LevelOutline<'a>)> {
    let outlined = in_parallel(documents, scope.gauge, faults, |_, &document, faults| {
        document
            .map(|it| faults.traced(it.trace.as_ref(), |faults| level::outline(it, scope, faults)))
            .unzip()
    });
    let mut outlines = Vec::new();
    for (at, (outline, entity_index)) in outlined.into_iter().enumerate() {
        outlines.extend(outline.map(|outline| (at, outline)));
        scope.entity_indexes.push(entity_index.unwrap_or_default());
    }
    for level in &mut cache.levels {
        let at = scope.levels.find(&level.id).map(|at| at as usize);
        scope.cached_indexes.extend(at.zip(level.entities.take()));
    }
    let cached = cache.levels.iter().map(|level| level.packed.document);
    level::check_documents(cached, outlines.iter().map(|(_, outline)| outline), faults);
    outlines
}

/// Takes the blobs of the decoded levels and of the cached ones, in order of id.
fn packed_levels(
    decoded: &mut [(LevelOutline<'_>, DecodedLevel)],
    scope: &Scope<'_>,
    cache: &mut Cache,
) -> Vec<Option<PackedLevel>> {
    let mut packed = Vec::from_iter(scope.entity_indexes.iter().map(|_| None));
    for (outline, level) in decoded {
        packed[level.ordinal - scope.first_level()] = level.take_packed(outline);
    }
    for level in cache.levels.drain(..) {
        if let Some(at) = scope.levels.find(&level.id) {
            packed[at as usize] = Some(level.packed);
        }
    }
    packed
}

/// The first pass over a layer's patches of levels. They are put in order of the levels' ids.
fn outline_patches<'a>(
    inputs: &'a Inputs<'a>,
    scope: &mut Scope<'_>,
    faults: &mut Faults,
) -> Vec<PatchOutline<'a>> {
    let mut patches = BTreeMap::new();
    for document in inputs.levels.iter().flatten().filter(|document| patch::is_patch(document)) {
        let Some((patch, targets)) = patch::outline(document, inputs.base, scope, faults) else {
            continue;
        };
        let level = patch.level;
        scope.patched_levels.insert(level.id().index(), targets);
        if let Some(first) = patches.insert(level.name(), patch) {
            let place =
                |it: &Document| it.source.place(it.root().get("id").unwrap_or(it.root()).span());
            let twice =
                || duplicate(Noun::Id, level.name(), place(document), place(first.document));
            faults.error(|| twice().help("put the two patches in one file"));
        }
    }
    patches.into_values().collect()
}

/// The first pass over the definitions: for each table, its keys and where each record is written.
fn outline_tables<'a>(
    inputs: &'a Inputs<'a>,
    expansion: &Expansion,
    cache: &mut Cache,
    faults: &mut Faults,
) -> (Vec<NameSet>, Vec<TableOutline<'a>>) {
    let project = inputs.project;
    let model = &inputs.schema.model;
    let gauge = inputs.root.gauge;
    let mut reader = Reader::new(&project.document.source, faults);
    let listed = Vec::from_iter(project.definitions.iter().filter_map(|(key, files)| {
        Some((renames::table(*key, model, &mut reader)?, key.span(), files))
    }));
    // An unknown table's name may be a typo for a table that seems to have no files.
    let unlisted = Files {
        incomplete: project.has_bad_keys || listed.len() < project.definitions.len(),
        ..Files::default()
    };
    let bounds = (gauge, expansion);
    let whole =
        |document: &'a Document| RecordSource::new(document, document.root(), KeySource::Record);
    let by_table = BTreeMap::from_iter(listed.iter().rev().map(|listed| (listed.0, listed)));
    let outline = |index: usize, table: &TableModel, faults: &mut Faults| {
        let own = by_table.get(&index).filter(|_| !cache.tables.contains_key(&index));
        let (span, files) = own.map_or((Span::default(), &unlisted), |it| (it.1, it.2));
        let given = inputs.given.iter().filter(|given| given.0 == index);
        let given = given.map(|given| RecordSource { key: KeySource::Given, ..whole(&given.1) });
        let imported = inputs.level_records.iter().filter(|_| table.record.name.id == LEVEL_TABLE);
        let others = given.chain(imported.map(whole)).collect();
        let place = project.document.source.place(span);
        faults.traced(cache.table_trace(index), |faults| {
            definitions::outline(table, files, &inputs.definitions, others, place, bounds, faults)
        })
    };
    let outlined = expand_in_parallel(model.tables(), bounds, faults, || (), outline);
    let (mut keys, outlines): (Vec<_>, _) = outlined.into_iter().unzip();
    cache.tables.iter_mut().for_each(|(&table, it)| keys[table] = std::mem::take(&mut it.keys));
    (keys, outlines)
}
