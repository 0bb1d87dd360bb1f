//! Runs both passes over all the content, and puts the pack together.

use std::sync::Arc;

use precast_core::pack::blobs::{Index, LevelEntry, MergesBlob, NONE, TableEntry};
use precast_core::pack::{IfUnknown, PackError, PackWriter, Sealed};

use super::assembled::Assembled;
use super::definitions::RecordSource;
use super::inputs::Inputs;
use super::layer::Layer;
use super::parallel::{expand_in_parallel, in_parallel};
use super::project::Files;
use super::rules::{Sources, check_rules};
use super::{assets, defaults, definitions, level, renames};
use crate::decode::{BlobBuilder, Decoder, Defaults, NameSet, Scope, seal};
use crate::diagnostics::{Code, Expansion, Fault, Faults, Span};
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
    faults: &mut Faults,
) -> Assembled<'a> {
    let Inputs { root, project, schema, steps, .. } = inputs;
    let model = &*schema.model;
    let gauge = root.gauge;

    let expansion = Arc::new(Expansion::new(gauge, inputs.source_bytes()));
    let mut assets =
        assets::read(inputs.manifest.as_ref(), schema, inputs.base, root, &expansion, faults);
    if project.has_bad_keys {
        assets.keys.unread.add_file(&UnusableFile(None));
    }
    let (level_ids, documents) = level::collect_ids(
        &inputs.levels,
        project.has_bad_keys || project.levels.incomplete,
        model,
        faults,
    );
    let (keys, mut outlines) = outline_tables(inputs, &expansion, faults);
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
        entity_indexes: Vec::new(),
        migrating: purpose == Purpose::Migrate,
        keeps_link_spans: purpose != Purpose::Compile,
    };
    let layer = inputs.base.map(|base| {
        Layer::new(base, &mut scope, &mut outlines, &documents, &mut assets.entries, faults)
    });
    let outlined = in_parallel(&documents, gauge, faults, |_, document, faults| {
        level::outline(document, &scope, faults)
    });
    let (level_outlines, entity_indexes): (Vec<_>, _) = outlined.into_iter().unzip();
    scope.entity_indexes = entity_indexes;
    level::check_documents(&level_outlines, faults);
    if layer.is_none() {
        defaults::check_replacements(schema, &scope, faults);
    }
    if !defaults::check(schema, &scope, faults) {
        return Assembled {
            pack: None,
            asset_files: assets.names,
            tables: outlines,
            levels: Vec::new(),
            scope,
        };
    }

    if layer.is_some() {
        Layer::start_tracking(&mut scope);
    }
    let bounds = (gauge, &*expansion);
    let step = || steps.take(());
    let mut tables =
        expand_in_parallel(&outlines, bounds, faults, step, |table, outline, faults| {
            definitions::decode(table, outline, &scope, faults)
        });
    if layer.is_none() {
        definitions::spread_faults(&mut tables);
    }
    let named_by_tables = Vec::from_iter(scope.tables.iter_mut().map(NameSet::take_used));
    let table_blobs: Vec<_> = tables.iter_mut().map(|table| table.blob.take()).collect();
    // The game's rules never run on a layer that has a fault, so none of its rows need be marked.
    let faulty_rows =
        Vec::from_iter(tables.iter_mut().zip(&scope.tables).map(|(table, keys)| match layer {
            Some(_) => vec![false; keys.len()],
            None => std::mem::take(&mut table.faulty),
        }));
    let decoded =
        expand_in_parallel(&level_outlines, bounds, faults, step, |ordinal, outline, faults| {
            level::decode(
                outline,
                &scope.entity_indexes[ordinal],
                scope.first_level() + ordinal,
                &scope,
                &faulty_rows,
                faults,
            )
        });
    // Only a rewrite needs the entities' names again, and they take much of a large level's memory.
    if purpose == Purpose::Compile {
        scope.entity_indexes = Vec::new();
    }
    let placed = Vec::from_iter(scope.tables.iter_mut().map(NameSet::take_used));
    let levels = level_outlines.into_iter().zip(decoded).collect();
    let mut assembled =
        Assembled { pack: None, asset_files: assets.names, tables: outlines, levels, scope };

    let mut index = start_index(inputs, &assembled.scope, faults);
    let mut writer = PackWriter::default();
    if faults.has_errors() && (layer.is_some() || !model.has_rules()) {
        return assembled;
    }
    for (at, (table, blob)) in model.tables().iter().zip(table_blobs).enumerate() {
        let Some(blob) = blob else { return assembled };
        index.tables.push(TableEntry {
            id: table.record.name.id.clone(),
            rows: assembled.tables[at].rows.len() as u32,
            placed: placed[at].iter().copied().collect(),
            blob: writer.add(blob),
        });
    }
    for ordinal in 0..assembled.levels.len() {
        let Some((blob, names)) = assembled.levels[ordinal].1.blobs.take() else {
            return assembled;
        };
        index.levels.push(LevelEntry {
            id: assembled.scope.levels.names.get(assembled.scope.first_level() + ordinal).into(),
            document: assembled.levels[ordinal].0.uuid.unwrap_or_default().into_bytes(),
            blob: writer.add(blob),
            names: writer.add(names),
        });
    }
    for (mut entry, file) in assets.entries.into_iter().zip(assets.files) {
        entry.blob = file.map_or(NONE, |file| writer.add(file));
        index.assets.push(entry);
    }
    let whole =
        project.document.source.place(project.extends.map_or(Span::default(), |node| node.span()));
    if let Some(layer) = &layer {
        if let Some(merges) = Layer::merges(&mut tables) {
            let Some(blob) = seal(Sealed::new(&merges), "this layer", &whole, faults) else {
                return assembled;
            };
            writer.add_section(MergesBlob::SECTION, blob, IfUnknown::Refuse);
        }
        let changes = layer.changes(&mut assembled.scope, [named_by_tables, placed], tables);
        index.layer =
            seal(Sealed::new(&changes), "this layer", &whole, faults).map(|blob| writer.add(blob));
        index.extends = project.extends.and_then(|node| node.string()).unwrap_or_default().into();
    } else {
        writer.add_whole_schema(model);
    }
    let Some(pack) = seal(writer.finish(model, index), "the index", &whole, faults) else {
        return assembled;
    };
    let sources = Sources {
        assembled: &assembled,
        faulty_rows: &faulty_rows,
        layer: layer.as_ref(),
        project: whole.clone(),
    };
    let refuse = |why: PackError, faults: &mut Faults| {
        let code = if matches!(why, PackError::Layer { .. }) {
            Code::IncompatibleLayer
        } else {
            Code::DamagedPack
        };
        faults.error(|| Fault::new(code, whole.clone(), why.to_string()));
    };
    assembled.pack =
        check_rules(pack, inputs, &sources, faults).map_err(|why| refuse(why, faults)).ok();
    assembled
}

/// The first pass over the definitions: for each table, its keys and where each record is written.
fn outline_tables<'a>(
    inputs: &'a Inputs<'a>,
    expansion: &Expansion,
    faults: &mut Faults,
) -> (Vec<NameSet>, Vec<definitions::TableOutline<'a>>) {
    let project = inputs.project;
    let model = &inputs.schema.model;
    let gauge = inputs.root.gauge;
    let mut reader = Reader::new(&project.document.source, faults);
    let listed: Vec<_> = project
        .definitions
        .iter()
        .filter_map(|(key, files)| {
            Some((renames::table(*key, model, &mut reader)?, key.span(), files))
        })
        .collect();
    // An unknown table's name may be a typo for a table that seems to have no files.
    let unlisted = Files {
        incomplete: project.has_bad_keys || listed.len() < project.definitions.len(),
        ..Files::default()
    };
    let bounds = (gauge, expansion);
    let outlined = expand_in_parallel(
        model.tables(),
        bounds,
        faults,
        || (),
        |index, table, faults| {
            let (span, files) = listed
                .iter()
                .find(|listed| listed.0 == index)
                .map_or((Span::default(), &unlisted), |&(_, span, files)| (span, files));
            let whole = |document: &'a Document, is_bare| RecordSource {
                document,
                span: document.root().span(),
                is_bare,
            };
            let given = inputs
                .given
                .iter()
                .filter(|given| given.0 == index)
                .map(|given| whole(&given.1, true));
            let drawn = inputs
                .level_records
                .iter()
                .filter(|_| table.record.name.id == LEVEL_TABLE)
                .map(|record| whole(record, false));
            definitions::outline(
                table,
                files,
                &inputs.definitions,
                given.chain(drawn).collect(),
                project.document.source.place(span),
                bounds,
                faults,
            )
        },
    );
    outlined.into_iter().unzip()
}

/// The parts of the index that come from `precast.json`.
fn start_index(inputs: &Inputs<'_>, scope: &Scope<'_>, faults: &mut Faults) -> Index {
    let project = inputs.project;
    let mut blob = BlobBuilder::new(scope, 0);
    let mut decoder = Decoder::new(Reader::new(&project.document.source, faults), None, &mut blob);
    Index {
        id: project.id.clone(),
        pixels_per_unit: project.pixels_per_unit.unwrap_or(0.0) as f32,
        start: project.start.and_then(|start| decoder.level(start)).unwrap_or(NONE),
        renames: project
            .renames
            .map(|node| renames::read(node, scope, &mut decoder.reader))
            .unwrap_or_default(),
        ..Index::default()
    }
}
