//! Runs both passes over all the content, and puts the pack together.

use std::collections::BTreeSet;
use std::sync::Arc;

use precast_core::catalog::Catalog;
use precast_core::model::Model;
use precast_core::pack::blobs::{Index, LevelEntry, NONE, TableEntry};
use precast_core::pack::{Archive, Writer};

use super::project::Files;
use super::{Inputs, assets, defaults, definitions, in_parallel, level, renames, rules};
use crate::decode::{Blob, Decoder, Defaults, NameSet, Neighbours, Scope};
use crate::diagnostics::{Code, Fault, Faults};
use crate::output::Record;
use crate::source::{Reader, Span, Unusable};

pub(crate) struct Assembled<'a> {
    /// With errors, a draft or nothing.
    pub pack: Option<Vec<u8>>,
    pub asset_files: BTreeSet<String>,
    pub tables: Vec<definitions::Outline<'a>>,
    pub levels: Vec<(level::Survey<'a>, level::Decoded)>,
    pub scope: Scope<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Compile,
    Format,
    Migrate,
}

impl Assembled<'_> {
    /// Each level, ready to be written as a World record.
    pub fn records<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = Record<'a>> {
        let levels = self.levels.iter().zip(self.scope.rosters());
        levels.map(move |((survey, decoded), roster)| Record { model, survey, roster, decoded })
    }
}

pub(crate) fn assemble<'a>(
    inputs: &'a Inputs<'a>,
    purpose: Purpose,
    faults: &mut Faults,
) -> Assembled<'a> {
    let Inputs { root, project, schema, steps, .. } = inputs;
    let (model, gauge) = (&*schema.model, root.gauge);

    let mut assets = assets::read(inputs.manifest.as_ref(), schema, root, faults);
    if project.garbled {
        assets.keys.doubts.add_file(&Unusable(None));
    }
    let (level_ids, documents) =
        level::outline(&inputs.levels, project.garbled || project.levels.incomplete, model, faults);
    let (keys, outlines) = outline_tables(inputs, faults);
    definitions::check_surroundings(&inputs.definitions, &outlines, faults);
    let mut scope = Scope {
        model,
        gauge,
        root: Some(root),
        levels: level_ids,
        assets: assets.keys,
        asset_kinds: assets.entries.iter().map(|entry| entry.kind.clone()).collect(),
        tables: keys,
        patterns: defaults::patterns(schema, faults),
        defaults: Defaults::new(model),
        neighbours: Neighbours::Surveyed(Vec::new()),
        migrating: purpose == Purpose::Migrate,
        keeps_link_spans: purpose != Purpose::Compile,
    };
    let surveyed = in_parallel(&documents, gauge, faults, |_, document, faults| {
        level::survey(document, &scope, faults)
    });
    let (surveys, rosters): (Vec<_>, _) = surveyed.into_iter().unzip();
    scope.neighbours = Neighbours::Surveyed(rosters);
    level::check_documents(&surveys, faults);
    if !defaults::check(schema, &scope, faults) {
        return Assembled {
            pack: None,
            asset_files: assets.names,
            tables: outlines,
            levels: Vec::new(),
            scope,
        };
    }

    let mut tables = in_parallel(&outlines, gauge, faults, |table, outline, faults| {
        steps.take(definitions::decode(table, outline, &scope, faults))
    });
    definitions::spread_faults(&mut tables);
    let table_blobs: Vec<_> = tables.iter_mut().map(|table| table.blob.take()).collect();
    let faulty_rows: Vec<_> = tables.iter().map(|table| &*table.faulty).collect();
    let decoded = in_parallel(&surveys, gauge, faults, |ordinal, survey, faults| {
        steps.take(level::decode(
            survey,
            &scope.rosters()[ordinal],
            ordinal,
            &scope,
            &faulty_rows,
            faults,
        ))
    });
    // Only a rewrite needs the names again, and they are much of a large level's memory.
    if purpose == Purpose::Compile {
        scope.neighbours = Neighbours::Surveyed(Vec::new());
    }
    let levels = surveys.into_iter().zip(decoded).collect();
    let mut assembled =
        Assembled { pack: None, asset_files: assets.names, tables: outlines, levels, scope };
    let scope = &assembled.scope;

    let (mut index, mut writer) = (start_index(inputs, scope, faults), Writer::default());
    if faults.has_errors() && !model.has_rules() {
        return assembled;
    }
    for ((table, blob), keys) in model.tables().iter().zip(table_blobs).zip(&scope.tables) {
        let Some(blob) = blob else { return assembled };
        index.tables.push(TableEntry {
            id: table.record.name.id.clone(),
            rows: keys.len() as u32,
            blob: writer.add(blob),
        });
    }
    for ordinal in 0..assembled.levels.len() {
        let Some((blob, names)) = assembled.levels[ordinal].1.blobs.take() else {
            return assembled;
        };
        index.levels.push(LevelEntry {
            id: scope.levels.names.get(ordinal).into(),
            blob: writer.add(blob),
            names: writer.add(names),
        });
    }
    for (mut entry, file) in assets.entries.into_iter().zip(assets.files) {
        entry.blob = file.map_or(NONE, |file| writer.add(file));
        index.assets.push(entry);
    }
    let sources = rules::Sources {
        tables: &assembled.tables,
        faulty_rows: &faulty_rows,
        levels: &assembled.levels,
    };
    let pack = writer
        .finish(model, index)
        .map_err(|why| why.to_string())
        .and_then(|pack| review(pack, inputs, &sources, faults));
    let whole = || project.document.source.place(Span::default());
    assembled.pack = pack
        .inspect_err(|why| {
            faults
                .error(|| Fault::new(Code::Limit, whole(), format!("cannot make the pack: {why}")))
        })
        .ok();
    assembled
}

fn outline_tables<'a>(
    inputs: &'a Inputs<'a>,
    faults: &mut Faults,
) -> (Vec<NameSet>, Vec<definitions::Outline<'a>>) {
    let (project, model, gauge) = (inputs.project, &inputs.schema.model, inputs.root.gauge);
    let mut reader = Reader::new(&project.document.source, faults);
    let listed: Vec<_> = project
        .definitions
        .iter()
        .filter_map(|(key, files)| {
            Some((renames::table(*key, model, &mut reader)?, key.span(), files))
        })
        .collect();
    // An unknown table may be a slip for one that seems to have no files.
    let unlisted = Files {
        incomplete: project.garbled || listed.len() < project.definitions.len(),
        ..Files::default()
    };
    let outlined = in_parallel(model.tables(), gauge, faults, |index, table, faults| {
        let (span, files) = listed
            .iter()
            .find(|listed| listed.0 == index)
            .map_or((Span::default(), &unlisted), |&(_, span, files)| (span, files));
        definitions::outline(
            table,
            files,
            &inputs.definitions,
            inputs.given.as_ref().filter(|given| given.0 == index).map(|given| &given.1),
            project.document.source.place(span),
            gauge,
            faults,
        )
    });
    outlined.into_iter().unzip()
}

/// The parts of the index that come from `precast.json`.
fn start_index(inputs: &Inputs<'_>, scope: &Scope<'_>, faults: &mut Faults) -> Index {
    let (project, mut blob) = (inputs.project, Blob::new(scope, 0));
    let mut decoder =
        Decoder::new(Reader::new(&project.document.source, faults), scope, None, &mut blob);
    Index {
        id: project.id.clone(),
        start: project.start.and_then(|start| decoder.level(start)).unwrap_or(NONE),
        renames: project
            .renames
            .map(|node| renames::read(node, scope, &mut decoder.reader))
            .unwrap_or_default(),
        ..Index::default()
    }
}

/// Lends the pack to the game's rules, without copying it.
fn review(
    pack: Vec<u8>,
    inputs: &Inputs<'_>,
    sources: &rules::Sources<'_>,
    faults: &mut Faults,
) -> Result<Vec<u8>, String> {
    struct Shared(Arc<Vec<u8>>);
    impl AsRef<[u8]> for Shared {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    let (model, pack) = (&inputs.schema.model, Arc::new(pack));
    if model.has_rules() {
        let draft = Archive::open(Box::new(Shared(pack.clone())))
            .and_then(|archive| Catalog::draft(archive, model.clone()));
        draft
            .and_then(|catalog| rules::run(&catalog, sources, inputs.root.gauge, faults))
            .map_err(|why| why.to_string())?;
    }
    Ok(Arc::unwrap_or_clone(pack))
}
