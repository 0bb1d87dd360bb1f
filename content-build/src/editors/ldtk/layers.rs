//! The layers of an LDtk level: its cells, tiles and entities.

use glam::DVec2;
use precast_core::pack::blobs::{FLIP_X, FLIP_Y, TILE_NUMBER, TilesetBlob, Tiling};

use super::fields::Holder;
use super::{Project, word};
use crate::diagnostics::{Code, nearest_help, quoted};
use crate::editors::canvas::Canvas;
use crate::editors::element::Element;
use crate::editors::sketch::{Footprint, Object, Sketch, Word, key_of};

const TYPES: [&str; 4] = ["IntGrid", "Entities", "Tiles", "AutoLayer"];

pub(super) fn read(
    project: &Project,
    layer: Element<'_>,
    depth: u32,
    sketch: &mut Sketch,
) -> Option<()> {
    let name = word(layer, "__identifier")?.text;
    let sort = word(layer, "__type")?.text;
    let origin =
        DVec2::from(["__pxTotalOffsetX", "__pxTotalOffsetY"].map(|key| layer.number_or(key, 0.0)));
    let grid = f64::from(layer.need("__gridSize")?.size()?);
    let size = [layer.need("__cWid")?.integer()?, layer.need("__cHei")?.integer()?];
    let canvas = || Canvas::new(origin, DVec2::splat(grid), size, project.units, layer);
    let tiles = [layer.children("gridTiles", &[]), layer.children("autoLayerTiles", &[])].concat();
    let (name, mut canvas) = match &*sort {
        "Entities" => {
            let holder = Holder { project, level: &sketch.id.text, origin, grid };
            let entities = layer.need("entityInstances")?.items().filter_map(Element::object);
            sketch.objects.extend(entities.filter_map(|found| entity(found, &holder)));
            return Some(());
        }
        "IntGrid" => {
            // Both grids are counted before either can fail, so that the total never varies.
            let values = canvas();
            let drawn = if tiles.is_empty() { None } else { canvas() };
            int_grid(layer.need("intGridCsv")?, values?)?.finish(
                &name,
                None,
                &mut sketch.drawn.grids,
            );
            if tiles.is_empty() {
                return Some(());
            }
            (name + ".tiles", drawn?)
        }
        "Tiles" | "AutoLayer" => (name, canvas()?),
        _ => {
            return layer.need("__type")?.refuse(
                Code::EditorFile,
                format!("unknown layer type {}", quoted(&sort)),
                nearest_help(&sort, TYPES),
            );
        }
    };
    if !tiles.is_empty() {
        let first = use_tileset(project, layer, grid, sketch)?;
        tiles.into_iter().for_each(|found| _ = tile(found, first, project, &mut canvas));
    }
    let tiling = Tiling {
        depth,
        visible: layer.flag_or("visible", true),
        opacity: layer.number_or("__opacity", 1.0).clamp(0.0, 1.0) as f32,
        layout: "orthogonal".into(),
        ..Tiling::default()
    };
    canvas.finish(&name, Some(tiling), &mut sketch.drawn.grids);
    Some(())
}

fn int_grid(values: Element<'_>, mut canvas: Canvas) -> Option<Canvas> {
    let cells: Vec<u32> = values.items().map(Element::integer).collect::<Option<_>>()?;
    if cells.len() != canvas.cells.len() {
        let message =
            format!("this layer has {} values for its {} cells", cells.len(), canvas.cells.len());
        return values.refuse(Code::EditorFile, message, "");
    }
    canvas.cells = cells;
    Some(canvas)
}

/// Adds a layer's tileset to the level's, and gives its first number.
fn use_tileset(
    project: &Project,
    layer: Element<'_>,
    grid: f64,
    sketch: &mut Sketch,
) -> Option<u32> {
    let uid = layer.need("__tilesetDefUid")?;
    let Some(tileset) = project.tilesets.get(&uid.integer()?) else {
        return uid.refuse(Code::UnknownReference, "the project has no tileset with this uid", "");
    };
    // LDtk pins a tile of another size to its layer's pivot, and a game draws from the lower left corner.
    let pivot =
        project.tile_pivots.get(&layer.integer_at("layerDefUid")).copied().unwrap_or_default();
    let spare = grid - f64::from(tileset.tile_size[0]);
    let offset = DVec2::new(pivot.x * spare, (1.0 - pivot.y) * spare) + 0.0;
    let mut wanted =
        TilesetBlob { offset: project.units.size(offset).as_vec2().into(), ..tileset.clone() };

    let used = &mut sketch.drawn.tilesets;
    let is_same = |known: &&TilesetBlob| {
        (&known.name, &known.image, known.offset) == (&wanted.name, &wanted.image, wanted.offset)
    };
    if let Some(known) = used.iter().find(is_same) {
        return Some(known.first);
    }
    // An offset is a tileset's, so a second one needs the tileset again under numbers of its own.
    if used.iter().any(|known| known.first == wanted.first) {
        let last = project.tilesets.values().chain(&*used).map(|known| known.first).max()?;
        wanted.first = last + project.tile_numbers;
        if wanted.first + project.tile_numbers > TILE_NUMBER {
            let message =
                "there are no tile numbers left for this tileset with another pivot or grid";
            return uid.refuse(Code::OutOfRange, message, "remove unused tilesets");
        }
    }
    let first = wanted.first;
    used.insert(used.partition_point(|known| known.first < first), wanted);
    Some(first)
}

fn tile(tile: Element<'_>, first: u32, project: &Project, canvas: &mut Canvas) -> Option<()> {
    // A rule may choose "no tile".
    let written = tile.get("t")?;
    let id = Some(written.integer::<u32>()?).filter(|&id| id < project.tile_numbers);
    let id = id.or_else(|| {
        written.refuse(
            Code::OutOfRange,
            format!("a tile's id must be below {}", project.tile_numbers),
            "",
        )
    })?;
    let flips: u32 = tile.integer_at("f");
    let flags = (flips & 1) * FLIP_X + (flips >> 1 & 1) * FLIP_Y;
    canvas.place(tile.need("px")?.pair()?.into(), (first + id) | flags, tile.number_or("a", 1.0));
    Some(())
}

fn entity(entity: Element<'_>, holder: &Holder<'_>) -> Option<Object> {
    let class = word(entity, "__identifier")?;
    let uuid = word(entity, "iid")?;
    let project = holder.project;
    let title = format!("{} {}", quoted(&class.text), quoted(&uuid.text).trim_matches('`'));
    entity.reading.within(
        || title.clone(),
        || {
            let size =
                DVec2::new(entity.need("width")?.number()?, entity.need("height")?.number()?);
            let anchor = DVec2::from(entity.need("px")?.pair()?);
            let pivot = DVec2::from(entity.need("__pivot")?.pair()?);
            let usual = project
                .entity_sizes
                .get(&entity.integer_at("defUid"))
                .filter(|usual| usual.min_element() > 0.0);
            let tags =
                entity.get("__tags").into_iter().flat_map(Element::items).filter_map(Element::text);
            // An id has at most 64 characters, of which the iid takes 36.
            let label = format!(
                "{:.27}-{:.36}",
                key_of(&class.text),
                key_of(&uuid.text.to_ascii_lowercase())
            );
            let footprint = Footprint {
                center: project.units.point(holder.origin + anchor + (0.5 - pivot) * size),
                size: project.units.size(size),
            };
            Some(Object {
                label: Word { text: label, place: uuid.place.clone() },
                uuid: Some(uuid),
                title: title.clone(),
                place: class.place.clone(),
                class,
                tags: tags.map(|tag| key_of(&tag)).collect(),
                center: footprint.center,
                size: footprint.size,
                footprint: Some(footprint),
                scale: usual.map_or(DVec2::ONE, |&usual| size / usual),
                rotation: 0.0,
                tile: None,
                outline: None,
                fields: holder.fields(entity),
            })
        },
    )
}
