//! What designers put in LDtk and Tiled besides entities, read in place. No read allocates.

mod layers;
mod level;
mod properties;
mod tile_info;
mod tiles;
mod tilesets;

pub use layers::{EditorLayer, LayerImage};
pub use level::{EditorLevel, EditorObject, WorldLocation};
pub use properties::{EditorProperties, EditorValue};
pub use tile_info::{TileInfo, TileShape};
pub use tiles::{Tile, TileLayer};
pub use tilesets::{Picture, Tileset};
