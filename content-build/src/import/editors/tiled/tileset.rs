//! Reads one tileset, with what it says of each tile.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec2;
use precast_core::pack::Sealed;
use precast_core::pack::blobs::{TilePicture, TilesetBlob};
use precast_core::pack::editors::{PropertyEntry, ShapeEntry, TileEntry, TilesBlob};

use super::classes::{Classes, Use};
use super::properties::{self, class};
use super::shapes::{shape, turned};
use crate::diagnostics::LocatedText;
use crate::import::editors::element::Element;
use crate::import::editors::kept;
use crate::import::editors::scene::Field;
use crate::source::JsonType;

/// A tileset. Its lengths are in pixels, since the maps that share it may have different units.
pub(super) struct Tileset {
    /// What each level has of it, but for its `first` and its `offset`.
    pub blob: TilesetBlob,
    pub shared: Arc<Sealed>,
    /// Where in a tile object its position is, from (0, 0) at its top left to (1, 1).
    pub anchor: Option<DVec2>,
    /// How far a tile is drawn from its position.
    pub offset: DVec2,
    /// How many tiles the tileset's image has. It is `None` for a collection of images, whose ids
    /// may have gaps.
    pub count: Option<u32>,
    /// The size of each tile that has an image of its own.
    sizes: BTreeMap<u32, [u32; 2]>,
    /// The class and the fields that a tile object inherits from its tile, by the tile's id.
    pub tiles: BTreeMap<u32, (Option<LocatedText>, Vec<Field>)>,
}

/// A tileset's, a tile's or a layer's image.
#[derive(Default)]
pub(super) struct Image {
    pub path: String,
    pub size: [u32; 2],
    pub transparent: Option<u32>,
}

impl Tileset {
    pub fn read(set: Element<'_>, classes: &mut Classes) -> Option<Self> {
        let offset = set
            .child("tileoffset")
            .map_or(DVec2::ZERO, |offset| ["x", "y"].map(|key| offset.number_or(key, 0.0)).into());
        let Image { path, size: [image_width, _], transparent } = image(set).unwrap_or_default();
        let margin: u32 = set.integer_at("margin");
        let spacing: u32 = set.integer_at("spacing");
        let tile_size: [u32; 2] =
            [set.need("tilewidth")?.integer()?, set.need("tileheight")?.integer()?];
        // Old files do not count their columns.
        let usable_width = image_width.saturating_add(spacing).saturating_sub(margin);
        let fitting = || usable_width.checked_div(tile_size[0].saturating_add(spacing));
        let blob = TilesetBlob {
            name: set.text_at("name"),
            columns: set.get("columns").map_or_else(fitting, Element::integer).unwrap_or(0),
            image: path,
            tile_size,
            margin,
            spacing,
            ..TilesetBlob::default()
        };
        let listed = BTreeMap::from_iter(listed_tiles(set));
        let mut shared = TilesBlob { transparent, ..TilesBlob::default() };
        let mut tiles = BTreeMap::<_, (_, _)>::new();
        for (&id, &tile) in &listed {
            tiles.insert(id, (class(tile), properties::read(tile)));
            if let Some(Image { path, size: [width, height], .. }) = image(tile) {
                let side = |key, whole| tile.get(key).and_then(Element::integer).unwrap_or(whole);
                let rectangle =
                    [side("x", 0), side("y", 0), side("width", width), side("height", height)];
                shared.pictures.push(TilePicture { id, image: path, rectangle });
            }
        }
        // Before Tiled 1.2, JSON had the tiles' properties apart from the tiles.
        for (id, fields) in set.get("tileproperties").into_iter().flat_map(Element::members) {
            if let Ok(id) = id.text()?.parse() {
                tiles.entry(id).or_default().1 = properties::members(fields);
            }
        }
        let sizes = BTreeMap::from_iter(
            shared.pictures.iter().map(|it| (it.id, [it.rectangle[2], it.rectangle[3]])),
        );
        set.context.leniently(|| {
            shared.class = set.text_at("class");
            shared.properties =
                completed(properties::read(set), (&shared.class, "tileset"), set, classes);
            for (&id, (class, fields)) in &tiles {
                let class = class.as_ref().map_or("", |class| &class.text);
                let properties = completed(fields.clone(), (class, "tile"), set, classes);
                let mut entry =
                    TileEntry { id, class: class.into(), properties, ..TileEntry::default() };
                if let Some(&tile) = listed.get(&id) {
                    entry.frames = frames(tile);
                    entry.shapes =
                        shapes(tile, sizes.get(&id).unwrap_or(&tile_size)[1].into(), classes);
                }
                let counts =
                    [class.len(), entry.properties.len(), entry.frames.len(), entry.shapes.len()];
                shared.tiles.extend((counts != [0; 4]).then_some(entry));
            }
        });
        let count = set.get("tilecount").and_then(Element::integer);
        let count = count.filter(|&count| count > 0 && !blob.image.is_empty());
        let anchor = anchor(&set.text_at("objectalignment"));
        Some(Self { blob, shared: set.seal_tiles(&shared)?, count, anchor, offset, sizes, tiles })
    }

    pub fn size_of(&self, id: u32) -> DVec2 {
        self.sizes.get(&id).unwrap_or(&self.blob.tile_size).map(f64::from).into()
    }
}

/// The properties of `owner` as a pack keeps them, with the types and the defaults of its class.
pub(super) fn completed(
    mut fields: Vec<Field>,
    (class, used): (&str, Use),
    owner: Element<'_>,
    classes: &mut Classes,
) -> Vec<PropertyEntry> {
    classes.complete(&mut fields, class, &[used], &owner.place(), owner.context);
    kept::properties(&fields)
}

fn frames(tile: Element<'_>) -> Vec<[u32; 2]> {
    let frames =
        tile.child("animation").into_iter().flat_map(Element::items).filter_map(Element::object);
    frames
        .filter_map(|frame| Some([frame.need("tileid")?.integer()?, frame.integer_at("duration")]))
        .collect()
}

/// The collision shapes of a tile that is this many pixels high.
fn shapes(tile: Element<'_>, height: f64, classes: &mut Classes) -> Vec<ShapeEntry> {
    let upright = |point: DVec2| [point.x as f32, (0.0 - point.y) as f32];
    let entry = |object: Element<'_>| {
        let pair = |keys: [&str; 2]| DVec2::from(keys.map(|key| object.number_or(key, 0.0)));
        let size = pair(["width", "height"]);
        let degrees = object.number_or("rotation", 0.0);
        let (form, points) =
            shape(object).map_or(("rectangle", Vec::new()), |it| (it.form, it.points));
        let to_center = if form.starts_with("po") { DVec2::ZERO } else { size / 2.0 };
        let class = class(object).map(|class| class.text).unwrap_or_default();
        ShapeEntry {
            name: object.text_at("name"),
            form: form.into(),
            center: upright(pair(["x", "y"]) + turned(to_center, degrees) - height * DVec2::Y),
            size: size.as_vec2().into(),
            rotation: (0.0 - degrees.to_radians()) as f32,
            points: points.into_iter().map(upright).collect(),
            properties: completed(properties::read(object), (&class, "object"), object, classes),
            class,
        }
    };
    let group = tile.child("objectgroup").and_then(Element::object);
    group.into_iter().flat_map(|group| group.children("objects", &["object"])).map(entry).collect()
}

/// The tiles that a tileset lists, with their ids. Before Tiled 1.2, JSON had the ids as the keys
/// of an object.
fn listed_tiles(set: Element<'_>) -> Vec<(u32, Element<'_>)> {
    if let Some(old) = set.get("tiles").filter(|tiles| tiles.is(JsonType::Object)) {
        let tiles = old.members().filter_map(|(id, tile)| Some((id.text()?.parse().ok()?, tile)));
        return tiles.collect();
    }
    let tiles = set.children("tiles", &["tile"]).into_iter();
    tiles.filter_map(|tile| Some((tile.need("id")?.integer()?, tile))).collect()
}

pub(super) fn image(parent: Element<'_>) -> Option<Image> {
    let found = parent.child("image")?;
    let (path, size) = match found.tag() {
        Some(_) => (found.get("source")?, ["width", "height"].map(|key| found.integer_at(key))),
        None => (found, ["imagewidth", "imageheight"].map(|key| parent.integer_at(key))),
    };
    let transparent = parent
        .context
        .leniently(|| found.color_at("trans").or_else(|| parent.color_at("transparentcolor")));
    let name = path.image_path();
    // Tiled 1.11.0 writes no size for an image layer in JSON.
    let size = if size == [0; 2] { path.png_size(&name).unwrap_or(size) } else { size };
    Some(Image { path: name, size, transparent })
}

fn anchor(alignment: &str) -> Option<DVec2> {
    let along = |low, high| {
        if alignment.contains(low) {
            0.0
        } else if alignment.contains(high) {
            1.0
        } else {
            0.5
        }
    };
    (!matches!(alignment, "" | "unspecified"))
        .then(|| DVec2::new(along("left", "right"), along("top", "bottom")))
}
