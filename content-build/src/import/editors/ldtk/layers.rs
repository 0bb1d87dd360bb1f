//! The layers of an LDtk level: its cells, tiles and entities.

use glam::DVec2;
use precast_core::pack::blobs::{FLIP_X, FLIP_Y, TILE_NUMBER, TilesetBlob, Tiling};
use precast_core::pack::editors::{LayerInfo, LayerKind};

use super::fields::FieldOwner;
use super::project::Project;
use crate::diagnostics::{Code, LocatedText, quoted};
use crate::import::editors::element::Element;
use crate::import::editors::grid::GridBuilder;
use crate::import::editors::kept::plain_layer;
use crate::import::editors::names::key_of;
use crate::import::editors::scene::{Footprint, Object, Scene};

const TYPES: [&str; 4] = ["IntGrid", "Entities", "Tiles", "AutoLayer"];

pub(super) fn read(
    project: &Project,
    layer: Element<'_>,
    depth: u32,
    scene: &mut Scene,
) -> Option<()> {
    let name = layer.need("__identifier")?.located_text()?.text;
    let type_name = layer.need("__type")?.located_text()?.text;
    let origin =
        DVec2::from(["__pxTotalOffsetX", "__pxTotalOffsetY"].map(|key| layer.number_or(key, 0.0)));
    let grid = f64::from(layer.need("__gridSize")?.size()?);
    let size = [layer.need("__cWid")?.integer()?, layer.need("__cHei")?.integer()?];
    let builder =
        || GridBuilder::new((origin, DVec2::splat(grid)), size, None, project.units, layer);
    let tiles = [layer.children("gridTiles", &[]), layer.children("autoLayerTiles", &[])].concat();
    let definition = project.layers.get(&layer.integer_at("layerDefUid"));
    let mut info = LayerInfo {
        visible: layer.flag_or("visible", true),
        opacity: layer.number_or("__opacity", 1.0).clamp(0.0, 1.0) as f32,
        offset: project.units.point(origin).as_vec2().into(),
        parallax: (1.0 - definition.map(|it| it.parallax).unwrap_or_default()).as_vec2().into(),
        ..plain_layer(name.clone(), LayerKind::Tiles)
    };
    let index = scene.tile_data.scene.layers.len() as u32;
    let (name, mut builder) = match &*type_name {
        "Entities" => {
            let owner = FieldOwner { project, level: &scene.id.text, origin, grid };
            let entities = layer.need("entityInstances")?.items().filter_map(Element::object);
            scene.objects.extend(entities.filter_map(|found| entity(found, index, &owner)));
            scene.tile_data.scene.layers.push(LayerInfo { kind: LayerKind::Objects, ..info });
            return Some(());
        }
        "IntGrid" => {
            // Both grids count against the limit on cells before either can fail, so that the total
            // never varies.
            let values = builder();
            let drawn = if tiles.is_empty() { None } else { builder() };
            let values = int_grid(layer.need("intGridCsv")?, values?)?;
            info.kind = LayerKind::IntGrid;
            info.values = definition.map(|it| it.values.clone()).unwrap_or_default();
            let bytes =
                info.values.iter().map(|it| 64 + it.class.len() + it.tags.concat().len()).sum();
            layer.context.inherit(bytes, &layer.place())?;
            info.grids.push(values.finish(&name, None, &mut scene.tile_data.grids));
            if tiles.is_empty() {
                scene.tile_data.scene.layers.push(info);
                return Some(());
            }
            (name + ".tiles", drawn?)
        }
        "Tiles" | "AutoLayer" => (name, builder()?),
        _ => return layer.need("__type")?.unknown("layer type", &type_name, &TYPES),
    };
    if !tiles.is_empty() {
        let first = use_tileset(project, layer, grid, scene)?;
        tiles.into_iter().for_each(|found| _ = tile(found, first, project, &mut builder));
    }
    let tiling = Tiling {
        depth,
        visible: info.visible,
        opacity: info.opacity,
        layout: "orthogonal".into(),
        ..Tiling::default()
    };
    info.grids.push(builder.finish(&name, Some(tiling), &mut scene.tile_data.grids));
    scene.tile_data.scene.layers.push(info);
    Some(())
}

fn int_grid(values: Element<'_>, mut builder: GridBuilder) -> Option<GridBuilder> {
    let cells: Vec<u32> = values.items().map(Element::integer).collect::<Option<_>>()?;
    if cells.len() != builder.cells.len() {
        let message =
            format!("this layer has {} values for its {} cells", cells.len(), builder.cells.len());
        return values.refuse(Code::EditorFile, message, "");
    }
    builder.cells = cells;
    Some(builder)
}

/// Adds a layer's tileset to the level's, and gives its first number.
fn use_tileset(project: &Project, layer: Element<'_>, grid: f64, scene: &mut Scene) -> Option<u32> {
    let uid = layer.need("__tilesetDefUid")?;
    let Some((tileset, shared)) = project.tilesets.get(&uid.integer()?) else {
        return uid.refuse(Code::UnknownReference, "the project has no tileset with this uid", "");
    };
    // LDtk pins a tile of another size to its layer's pivot, and a game draws from the lower left corner.
    let pivot = project
        .layers
        .get(&layer.integer_at("layerDefUid"))
        .map(|it| it.tile_pivot)
        .unwrap_or_default();
    let spare = grid - f64::from(tileset.tile_size[0]);
    let offset = DVec2::new(pivot.x * spare, (1.0 - pivot.y) * spare) + 0.0;
    let mut wanted =
        TilesetBlob { offset: project.units.size(offset).as_vec2().into(), ..tileset.clone() };

    let used = &mut scene.tile_data.tilesets;
    let is_same = |known: &&TilesetBlob| {
        (&known.name, &known.image, known.offset) == (&wanted.name, &wanted.image, wanted.offset)
    };
    if let Some(known) = used.iter().map(|(known, _)| known).find(is_same) {
        return Some(known.first);
    }
    // The offset is stored in the tileset, so a second offset needs a copy of the tileset with tile
    // numbers of its own.
    if used.iter().any(|(known, _)| known.first == wanted.first) {
        let last = project.tilesets.values().chain(&*used).map(|(known, _)| known.first).max()?;
        wanted.first = last + project.tile_numbers;
        if wanted.first + project.tile_numbers > TILE_NUMBER {
            let message =
                "there are no tile numbers left for this tileset with another pivot or grid";
            return uid.refuse(Code::OutOfRange, message, "remove unused tilesets");
        }
    }
    let first = wanted.first;
    used.insert(used.partition_point(|(known, _)| known.first < first), (wanted, shared.clone()));
    Some(first)
}

fn tile(tile: Element<'_>, first: u32, project: &Project, builder: &mut GridBuilder) -> Option<()> {
    // An auto-layer rule may choose "no tile", which has no `t`.
    let written = tile.get("t")?;
    let id = Some(written.integer::<u32>()?).filter(|&id| id < project.tile_numbers);
    let id = id.or_else(|| {
        let message = format!("a tile's id must be below {}", project.tile_numbers);
        written.refuse(Code::OutOfRange, message, "")
    })?;
    let flips: u32 = tile.integer_at("f");
    let flags = (flips & 1) * FLIP_X + (flips >> 1 & 1) * FLIP_Y;
    builder.place(tile.need("px")?.pair()?.into(), (first + id) | flags, tile.number_or("a", 1.0));
    Some(())
}

fn entity(entity: Element<'_>, layer: u32, owner: &FieldOwner<'_>) -> Option<Object> {
    let class = entity.need("__identifier")?.located_text()?;
    let uuid = entity.need("iid")?.located_text()?;
    let project = owner.project;
    let title = format!("{} {}", quoted(&class.text), quoted(&uuid.text).trim_matches('`'));
    let read = || {
        let size = DVec2::new(entity.need("width")?.number()?, entity.need("height")?.number()?);
        let anchor = DVec2::from(entity.need("px")?.pair()?);
        let pivot = DVec2::from(entity.need("__pivot")?.pair()?);
        let usual = project.entity_sizes.get(&entity.integer_at("defUid"));
        let usual = usual.filter(|usual| usual.min_element() > 0.0);
        let tags =
            entity.get("__tags").into_iter().flat_map(Element::items).filter_map(Element::text);
        // An id has at most 64 characters, of which the iid takes 36.
        let label =
            format!("{:.27}-{:.36}", key_of(&class.text), key_of(&uuid.text.to_ascii_lowercase()));
        let footprint = Footprint {
            center: project.units.point(owner.origin + anchor + (0.5 - pivot) * size),
            size: project.units.size(size),
        };
        Some(Object {
            label: LocatedText { text: label, place: uuid.place.clone() },
            uuid: Some(uuid),
            name: class.text.clone(),
            layer,
            is_visible: true,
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
            shape: None,
            fields: owner.fields(entity),
        })
    };
    entity.context.within(|| title.clone(), read)
}
