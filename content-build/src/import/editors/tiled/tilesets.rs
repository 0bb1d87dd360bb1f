//! Tilesets, in a map or in files of their own.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use glam::{DVec2, Vec2};
use precast_core::pack::blobs::{TILE_NUMBER, TilePicture, TilesetBlob};

use super::file_type::expect;
use super::properties;
use super::properties::class;
use crate::diagnostics::{Code, LocatedText, quoted};
use crate::import::editors::element::Element;
use crate::import::editors::scene::{Field, Units};
use crate::source::JsonType;

pub(super) struct Tileset {
    pub blob: TilesetBlob,
    /// Where in a tile object its position is, from (0, 0) at its top left to (1, 1).
    pub anchor: Option<DVec2>,
    /// How far a tile is drawn from its position, in pixels.
    pub offset: DVec2,
    /// How many tiles the tileset's image has. It is `None` for a collection of images, whose ids
    /// may have gaps.
    count: Option<u32>,
    /// The class and the fields that a tile object inherits from its tile, by the tile's id.
    pub tiles: BTreeMap<u32, (Option<LocatedText>, Vec<Field>)>,
}

/// The first tile number that a map or a template gives a tileset, and the tileset, unless its
/// fault has been reported.
pub(super) type Numbered = (u32, Option<Rc<Tileset>>);

#[derive(Default)]
pub(super) struct Tilesets {
    /// The map's own tilesets, in order of first tile number.
    pub own: Vec<Numbered>,
    files: BTreeMap<String, Option<Rc<Tileset>>>,
}

impl Tilesets {
    pub fn add(&mut self, entry: Element<'_>, units: Units) {
        let numbered = self.numbered(entry, units);
        self.own.insert(self.own.partition_point(|known| known.0 <= numbered.0), numbered);
    }

    pub fn numbered(&mut self, entry: Element<'_>, units: Units) -> Numbered {
        let first = entry.need("firstgid").and_then(Element::size).unwrap_or(1);
        let Some(path) = entry.get("source") else { return (first, read(entry, units)) };
        let open = |name: &String| {
            path.open(name, |top| {
                expect(top, "tileset", "tilewidth").and_then(|()| read(top, units))
            })
        };
        let name = path.file_name();
        (first, name.and_then(|name| self.files.entry(name).or_insert_with_key(open).clone()))
    }

    /// Refuses cells that hold a tile of no tileset.
    pub fn check(&self, cells: &[u32], data: Element<'_>) -> Option<()> {
        let numbers =
            BTreeSet::from_iter(cells.chunk_by(|a, b| a == b).map(|run| run[0] & TILE_NUMBER));
        numbers.range(1..).try_for_each(|&number| of_number(&self.own, number, data).map(drop))
    }

    /// The tilesets to store in the level: the map's own, then those that only its templates use,
    /// which get numbers that no cell can hold. `offset` is added to where their tiles are drawn.
    pub fn blobs(&self, offset: DVec2) -> Vec<TilesetBlob> {
        let own = self.own.iter().filter_map(|(first, set)| Some((*first, set.as_ref()?)));
        let files = self.files.values().flatten();
        let others = files.filter(|set| !own.clone().any(|(_, own)| Rc::ptr_eq(own, set)));
        let all = own.clone().chain(others.map(|set| (u32::MAX, set)));
        let moved = |own: [f32; 2]| (Vec2::from(own) + offset.as_vec2()).into();
        all.map(|(first, set)| TilesetBlob {
            first,
            offset: moved(set.blob.offset),
            ..set.blob.clone()
        })
        .collect()
    }
}

/// The tileset of a tile's number, and the tile's id in it.
pub(super) fn of_number(
    tilesets: &[Numbered],
    number: u32,
    written: Element<'_>,
) -> Option<(Rc<Tileset>, u32)> {
    let Some((first, tileset)) = tilesets.iter().rfind(|(first, _)| *first <= number) else {
        let message = format!("tile {number} is in no tileset");
        return written.refuse(Code::UnknownReference, message, "add its tileset");
    };
    let tileset = tileset.clone()?;
    let id = number - first;
    // Tiled keeps such a tile when an image shrinks.
    if tileset.count.is_some_and(|count| id >= count) {
        let message = format!("the tileset {} has no tile {id}", quoted(&tileset.blob.name));
        written.warn(Code::UnknownReference, message, "");
    }
    Some((tileset, id))
}

impl Tileset {
    /// The size of a tile, in pixels.
    pub fn size_of(&self, id: u32) -> DVec2 {
        let picture = self.blob.pictures.iter().find(|picture| picture.id == id);
        let size = picture.map_or(self.blob.tile_size, |it| [it.rectangle[2], it.rectangle[3]]);
        size.map(f64::from).into()
    }
}

fn read(set: Element<'_>, units: Units) -> Option<Rc<Tileset>> {
    let offset = set
        .child("tileoffset")
        .map_or(DVec2::ZERO, |offset| ["x", "y"].map(|key| offset.number_or(key, 0.0)).into());
    let (image, [image_width, _]) = image(set).unwrap_or_default();
    let margin: u32 = set.integer_at("margin");
    let spacing: u32 = set.integer_at("spacing");
    let tile_size: [u32; 2] =
        [set.need("tilewidth")?.integer()?, set.need("tileheight")?.integer()?];
    // Old files do not count their columns.
    let usable_width = image_width.saturating_add(spacing).saturating_sub(margin);
    let fitting = || usable_width.checked_div(tile_size[0].saturating_add(spacing));
    let mut blob = TilesetBlob {
        name: set.text_at("name"),
        columns: set.get("columns").map_or_else(fitting, Element::integer).unwrap_or(0),
        offset: units.point(offset).as_vec2().into(),
        image,
        tile_size,
        margin,
        spacing,
        ..TilesetBlob::default()
    };
    let mut tiles = BTreeMap::<_, (_, _)>::new();
    for (id, tile) in listed_tiles(set) {
        tiles.insert(id, (class(tile), properties::read(tile)));
        if let Some((image, [width, height])) = self::image(tile) {
            let side = |key, whole| tile.get(key).and_then(Element::integer).unwrap_or(whole);
            let rectangle =
                [side("x", 0), side("y", 0), side("width", width), side("height", height)];
            blob.pictures.push(TilePicture { id, image, rectangle });
        }
    }
    // Before Tiled 1.2, JSON had the tiles' properties apart from the tiles.
    for (id, fields) in set.get("tileproperties").into_iter().flat_map(Element::members) {
        if let Ok(id) = id.text()?.parse() {
            tiles.entry(id).or_default().1 = properties::members(fields);
        }
    }
    blob.pictures.sort_by_key(|picture| picture.id);
    let count = set.get("tilecount").and_then(Element::integer);
    let count = count.filter(|&count| count > 0 && !blob.image.is_empty());
    let anchor = anchor(&set.text_at("objectalignment"));
    Some(Rc::new(Tileset { blob, count, anchor, offset, tiles }))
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

/// The path and the size of a tileset's or a tile's image.
fn image(parent: Element<'_>) -> Option<(String, [u32; 2])> {
    let found = parent.child("image")?;
    let (path, size) = match found.tag() {
        Some(_) => (found.get("source")?, ["width", "height"].map(|key| found.integer_at(key))),
        None => (found, ["imagewidth", "imageheight"].map(|key| parent.integer_at(key))),
    };
    Some((path.image_path(), size))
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
