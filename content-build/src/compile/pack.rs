//! Puts the decoded blobs and their index together into a pack.

use std::sync::Arc;

use precast_core::pack::blobs::{Index, LevelEntry, NONE, TableEntry};
use precast_core::pack::changes::{FamiliesBlob, LevelPatch, LevelPatchesBlob, MergesBlob};
use precast_core::pack::{IfUnknown, PackWriter, Sealed};

use super::assembled::Assembled;
use super::assets::Assets;
use super::definitions::DecodedTable;
use super::editors::Editors;
use super::inputs::Inputs;
use super::layer::{Layer, imports};
use super::level::PackedLevel;
use super::level::patch::PatchOutline;
use super::renames;
use crate::decode::{BlobBuilder, Decoder, Scope, seal};
use crate::diagnostics::Faults;
use crate::source::{Node, Reader};

/// What a pack is made from.
pub(super) struct Parts<'a> {
    pub tables: Vec<DecodedTable>,
    pub levels: Vec<Option<PackedLevel>>,
    pub assets: Assets,
    pub patches: Vec<Option<LevelPatch>>,
    pub layer: Option<&'a Layer<'a>>,
    /// For each table, the rows that definitions refer to. They are tracked only for a layer.
    pub used_by_tables: Vec<Vec<u32>>,
    /// For each table, the rows that levels refer to.
    pub used_by_levels: Vec<Vec<u32>>,
}

/// The pack's bytes. Content with errors gives none, unless the game's rules can run on a draft.
pub(super) fn write_pack(
    inputs: &Inputs<'_>,
    assembled: &mut Assembled<'_>,
    parts: Parts<'_>,
    faults: &mut Faults,
) -> Option<Vec<u8>> {
    let Parts { mut tables, levels, assets, patches, layer, used_by_tables, used_by_levels } =
        parts;
    let scope = &mut assembled.scope;
    let model = scope.model;
    let mut index = start_index(inputs, scope, &mut tables, faults);
    if faults.has_errors() && (layer.is_some() || !model.has_rules()) {
        return None;
    }
    let mut writer = PackWriter::default();
    for (at, table) in model.tables().iter().enumerate() {
        index.tables.push(TableEntry {
            id: table.record.name.id.clone(),
            rows: tables[at].rows as u32,
            placed: used_by_levels[at].iter().copied().collect(),
            blob: writer.add(tables[at].blob.take()?),
        });
    }
    let mut editors = Editors::default();
    for (ordinal, level) in (scope.first_level()..).zip(levels) {
        let PackedLevel { document, blob, names, editor } = level?;
        index.levels.push(LevelEntry {
            id: scope.levels.names.get(ordinal).into(),
            document,
            blob: writer.add(blob),
            names: writer.add(Arc::unwrap_or_clone(names)),
        });
        if let Some(parts) = editor {
            editors.add(index.levels.len() - 1, parts, &mut writer);
        }
    }
    for (mut entry, file) in assets.entries.into_iter().zip(assets.files) {
        entry.blob = file.map_or(NONE, |file| writer.add(file));
        index.assets.push(entry);
    }
    let place = inputs.project.place();
    seal(
        editors.finish(&assembled.asset_files, &mut writer),
        "the list of levels",
        &place,
        faults,
    )?;
    let families = Vec::from_iter(tables.iter_mut().filter_map(|table| table.family.take()));
    if !families.is_empty() {
        let blob =
            seal(Sealed::new(&FamiliesBlob { families }), "the list of bases", &place, faults)?;
        writer.add_section(FamiliesBlob::SECTION, blob, IfUnknown::Refuse);
    }
    if let Some(layer) = layer {
        let with_links = |(patch, outline): (Option<LevelPatch>, &PatchOutline<'_>)| {
            let targets = scope.patched_levels.get_mut(&outline.level.id().index())?;
            Some(LevelPatch { links: imports(&mut targets.ids, &mut std::iter::empty()), ..patch? })
        };
        let patches: Vec<_> =
            patches.into_iter().zip(&assembled.patches).map(with_links).collect::<Option<_>>()?;
        if !patches.is_empty() {
            let blob =
                seal(Sealed::new(&LevelPatchesBlob { patches }), "this layer", &place, faults)?;
            writer.add_section(LevelPatchesBlob::SECTION, blob, IfUnknown::Refuse);
        }
        let (changes, merges) = layer.changes(scope, [used_by_tables, used_by_levels], tables);
        if !merges.merges.is_empty() || !merges.dropped.is_empty() {
            let blob = seal(Sealed::new(&merges), "this layer", &place, faults)?;
            writer.add_section(MergesBlob::SECTION, blob, IfUnknown::Refuse);
        }
        let blob = seal(Sealed::new(&changes), "this layer", &place, faults);
        index.layer = blob.map(|blob| writer.add(blob));
        index.extends = inputs.project.extends.and_then(Node::string).unwrap_or_default().into();
    } else {
        writer.add_whole_schema(model);
    }
    seal(writer.finish(model, index), "the index", &place, faults)
}

/// The parts of the index that come from `precast.json`.
fn start_index(
    inputs: &Inputs<'_>,
    scope: &Scope<'_>,
    tables: &mut [DecodedTable],
    faults: &mut Faults,
) -> Index {
    let project = inputs.project;
    let mut blob = BlobBuilder::new(scope, 0);
    let mut decoder = Decoder::new(Reader::new(&project.document.source, faults), None, &mut blob);
    let start = project.start.and_then(|start| decoder.level(start)).unwrap_or(NONE);
    let renames =
        project.renames.map(|node| renames::read(node, scope, tables, &mut decoder.reader));
    Index {
        id: project.id.clone(),
        pixels_per_unit: project.pixels_per_unit.unwrap_or(0.0) as f32,
        start,
        renames: renames.unwrap_or_default(),
        ..Index::default()
    }
}
