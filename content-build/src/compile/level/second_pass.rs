//! The second pass over a level, which decodes all of it into its blobs.

use std::sync::Arc;

use foldhash::HashSet;
use precast_core::pack::Sealed;
use precast_core::pack::blobs::{Data, LevelBlob, NONE, Names, NamesBlob};
use precast_core::pack::editors::WorldPlace;

use super::format::LevelFormat;
use super::outline::{LevelOutline, within_limit};
use super::{custom, entities, geometry, header, role_objects};
use crate::compile::definitions::FaultyRows;
use crate::decode::{BlobBuilder, Decoder, EntityIndex, Scope, seal};
use crate::diagnostics::{Faults, Limit};
use crate::source::Reader;
use crate::source::conventions::named_as_kind;

pub(crate) struct DecodedLevel {
    /// Its number among all levels.
    pub ordinal: usize,
    /// The level's blob and the blob of its ids, unless decoding stopped.
    pub blobs: Option<(Sealed, Sealed)>,
    pub editor: Option<EditorParts>,
    /// The checksum of the level's blob.
    pub checksum: u64,
    /// For each entity of the level form, the component that its `properties` fill.
    pub named: Vec<Option<u32>>,
    /// The entity and component of each value that is faulty, or leads to a faulty definition.
    pub faulty: HashSet<(usize, usize)>,
    /// The position in the source and the target's ordinal of each link, if
    /// `Scope::keeps_link_spans`.
    pub link_spans: Vec<(u32, u32)>,
    /// Whether the level has no fault, and refers to no definition that has one.
    pub is_clean: bool,
}

/// All that a level has in the pack.
pub(crate) struct PackedLevel {
    /// Its UUID, or zeros.
    pub document: [u8; 16],
    pub blob: Sealed,
    pub names: Arc<Sealed>,
    pub editor: Option<EditorParts>,
}

impl DecodedLevel {
    pub fn take_packed(&mut self, outline: &LevelOutline<'_>) -> Option<PackedLevel> {
        let (blob, names) = self.blobs.take()?;
        let document = outline.uuid.unwrap_or_default().into_bytes();
        Some(PackedLevel { document, blob, names: Arc::new(names), editor: self.editor.take() })
    }
}

/// What a level from an editor has in the pack besides.
#[derive(Clone)]
pub(crate) struct EditorParts {
    pub scene: Sealed,
    pub tilesets: Vec<Arc<Sealed>>,
    pub place: Option<WorldPlace>,
}

/// Decodes the level that has this `ordinal` among all levels.
pub(crate) fn decode(
    outline: &LevelOutline<'_>,
    entity_index: &EntityIndex,
    ordinal: usize,
    scope: &Scope<'_>,
    faulty_rows: &FaultyRows,
    faults: &mut Faults,
) -> DecodedLevel {
    let document = outline.document;
    let mark = faults.mark();
    let mut blob = BlobBuilder::new(scope, scope.tables.len() + ordinal);
    let mut decoder =
        Decoder::new(Reader::new(&document.source, faults), Some(entity_index), &mut blob);
    let mut level =
        LevelBlob { mode: NONE, entities: outline.entities.len() as u32, ..LevelBlob::default() };
    let [_, id, seed, settings, collision, _, mode, preload, grids] = outline.fields;
    let (settings, boxes) = if outline.format == LevelFormat::Level {
        id.and_then(|id| decoder.reader.slug(id));
        header::read([seed, mode, preload, grids], &mut decoder, &mut level);
        let collision = collision
            .and_then(|list| within_limit(list, Limit::Boxes, "boxes", scope, &mut decoder.reader));
        (
            geometry::settings(settings, &mut decoder.reader),
            geometry::boxes(collision, entity_index, outline, &mut decoder.reader),
        )
    } else {
        role_objects::decode(outline, entity_index, &mut decoder, &mut level)
    };
    if let Some(drawn) = &document.tile_data {
        level.grids = drawn.grids.clone();
        level.tilesets = drawn.tilesets.iter().map(|(own, _)| own.clone()).collect();
    }
    let (boxes, box_ids) = boxes.sorted();
    level.head = Data(bytemuck::bytes_of(&settings).to_vec());
    level.boxes = Data(bytemuck::cast_slice(&boxes).to_vec());
    let faulty = entities::decode(outline, entity_index, faulty_rows, &mut decoder, &mut level);
    if outline.format == LevelFormat::Custom && faulty.is_empty() {
        custom::check_id(document, scope.model, &mut decoder.reader);
    }
    level.links = blob.links;

    let named = |kind| named_as_kind(scope.model, kind).map(|component| component as u32);
    let named = Vec::from_iter(entity_index.archetypes.iter().map(|it| named(it.kind)));
    let link_spans = std::mem::take(&mut blob.link_spans);
    let what = "this level";
    let place = document.source.place(id.unwrap_or(document.root()).span());
    let blobs = blob.finish(what, &place, faults).and_then(|pools| {
        let names =
            seal(Sealed::new(&names(outline, entity_index, box_ids)), what, &place, faults)?;
        Some((seal(Sealed::new(&LevelBlob { pools, ..level }), what, &place, faults)?, names))
    });
    let editor = document.tile_data.as_ref().and_then(|drawn| {
        let scene = seal(Sealed::new(&drawn.scene), what, &place, faults)?;
        let tilesets = drawn.tilesets.iter().map(|(_, shared)| shared.clone()).collect();
        Some(EditorParts { scene, tilesets, place: drawn.place.clone() })
    });
    DecodedLevel {
        ordinal,
        editor,
        checksum: blobs.as_ref().map_or(0, |blobs| blobs.0.checksum()),
        blobs,
        named: entity_index.archetype_of.iter().map(|&at| named[at as usize]).collect(),
        is_clean: outline.is_clean && faults.mark() == mark && faulty.is_empty(),
        link_spans,
        faulty,
    }
}

pub(super) fn names(
    outline: &LevelOutline<'_>,
    entity_index: &EntityIndex,
    boxes: Names,
) -> NamesBlob {
    let uuids =
        entity_index.uuids.as_deref().filter(|_| outline.uuid.is_some()).unwrap_or_default();
    let mut by_object = Vec::from_iter(
        uuids.iter().zip(0u32..).map(|(uuid, ordinal)| (uuid.as_u64_pair(), ordinal)),
    );
    by_object.sort_unstable();
    NamesBlob {
        entities: entity_index.ids.names.clone(),
        boxes,
        document: outline.uuid.unwrap_or_default().into_bytes(),
        objects: uuids.iter().map(|uuid| uuid.into_bytes()).collect(),
        by_object: by_object.into_iter().map(|(_, ordinal)| ordinal).collect(),
    }
}
