//! The blobs that keep what LDtk and Tiled show besides entities and cells. A colour is `0xRRGGBBAA`.
#![allow(missing_docs)]

use rkyv::{Archive, Deserialize, Serialize};

use super::blobs::{Blob, Names, TilePicture};

/// The section of a pack that has levels from an editor.
#[derive(Archive, Serialize, Default)]
pub struct EditorsBlob {
    /// In order of level.
    pub levels: Vec<EditorEntry>,
    /// The path of each image that is also an asset, and that asset's key, in order of path.
    pub images: Vec<[String; 2]>,
}

impl EditorsBlob {
    pub const SECTION: &str = "editors";
}

#[derive(Archive, Serialize)]
pub struct EditorEntry {
    /// The level's place in the index.
    pub level: u32,
    /// Its [`SceneBlob`].
    pub scene: u32,
    /// A [`TilesBlob`] for each of the level's tilesets. Levels that have the same one share it.
    pub tilesets: Vec<u32>,
    pub place: Option<WorldPlace>,
}

#[derive(Archive, Serialize, Deserialize, Clone, Default)]
pub struct WorldPlace {
    pub world: String,
    /// The level's top left corner, in world units.
    pub position: [f32; 2],
    pub depth: i32,
    pub order: u32,
    /// The id of each level that it touches, and that level's direction.
    pub neighbours: Vec<[String; 2]>,
}

#[derive(Archive, Serialize, Default)]
pub struct SceneBlob {
    pub class: String,
    pub pixels_per_unit: f32,
    /// The width and the height of a map's tiles on the screen, in world units.
    pub tile_size: [f32; 2],
    pub background: Option<u32>,
    pub parallax_origin: [f32; 2],
    /// From the lowest, and each group before what it holds.
    pub layers: Vec<LayerInfo>,
    /// The objects' ids, in order.
    pub ids: Names,
    /// The exact name of each.
    pub names: Names,
    pub objects: Vec<ObjectInfo>,
}

#[derive(Archive, Serialize, Clone, Copy)]
pub struct ObjectInfo {
    pub layer: u32,
    /// Its place among all of the level's objects, as the editor lists them from the lowest.
    pub order: u32,
    pub visible: bool,
}

/// What a layer of an editor holds.
#[derive(Archive, Serialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[rkyv(attr(doc(hidden)), derive(Clone, Copy))]
#[non_exhaustive]
pub enum LayerKind {
    /// Tiles.
    #[default]
    Tiles,
    /// The values of an LDtk IntGrid, and any tiles that its rules place.
    IntGrid,
    /// Objects or entities.
    Objects,
    /// One image.
    Image,
    /// Other layers.
    Group,
}

/// Its visibility, opacity, offset, parallax and tint include those of the groups around it.
#[derive(Archive, Serialize, Default)]
pub struct LayerInfo {
    pub name: String,
    pub kind: LayerKind,
    pub class: String,
    pub group: Option<u32>,
    pub visible: bool,
    pub opacity: f32,
    pub offset: [f32; 2],
    pub parallax: [f32; 2],
    pub tint: u32,
    pub properties: Vec<PropertyEntry>,
    /// The ids of its grids.
    pub grids: Vec<String>,
    /// For an IntGrid, its values in order.
    pub values: Vec<TileEntry>,
    pub image: Option<ImageInfo>,
}

#[derive(Archive, Serialize)]
pub struct ImageInfo {
    pub image: String,
    pub transparent: Option<u32>,
    /// The part that is shown, in pixels.
    pub rectangle: [u32; 4],
    /// Where that part's corners lie, clockwise from its top left.
    pub corners: [[f32; 2]; 4],
    pub repeats: [bool; 2],
}

/// What is the same of a tileset in every level.
#[derive(Archive, Serialize, Default)]
pub struct TilesBlob {
    pub class: String,
    pub transparent: Option<u32>,
    pub properties: Vec<PropertyEntry>,
    /// In order of id.
    pub pictures: Vec<TilePicture>,
    /// The tiles that have anything to say, in order of id.
    pub tiles: Vec<TileEntry>,
}

#[derive(Archive, Serialize, Clone, Default)]
pub struct TileEntry {
    pub id: u32,
    pub class: String,
    pub tags: Vec<String>,
    pub data: String,
    pub properties: Vec<PropertyEntry>,
    /// The id and the milliseconds of each frame.
    pub frames: Vec<[u32; 2]>,
    pub shapes: Vec<ShapeEntry>,
}

/// In pixels, from the lower left corner of the tile's picture, with Y up.
#[derive(Archive, Serialize, Clone)]
pub struct ShapeEntry {
    pub name: String,
    pub class: String,
    pub form: String,
    pub center: [f32; 2],
    pub size: [f32; 2],
    pub rotation: f32,
    pub points: Vec<[f32; 2]>,
    pub properties: Vec<PropertyEntry>,
}

/// A property, a member or an item. A list of these is in pre-order.
#[derive(Archive, Serialize, Clone)]
pub struct PropertyEntry {
    pub name: String,
    pub value: PropertyValue,
    /// How many of the entries that follow lie inside it.
    pub inside: u32,
}

#[derive(Archive, Serialize, Clone)]
pub enum PropertyValue {
    None,
    Boolean(bool),
    Integer(i64),
    Number(f64),
    Text(String),
    Color(u32),
    File(String),
    Object(String),
    /// A value of the class with this name, whose members follow.
    Class(String),
    List,
}

impl Blob for EditorsBlob {
    const ROLE: u8 = 10;
}
impl Blob for SceneBlob {
    const ROLE: u8 = 11;
}
impl Blob for TilesBlob {
    const ROLE: u8 = 12;
}
