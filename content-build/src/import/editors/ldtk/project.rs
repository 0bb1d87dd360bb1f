//! The parts of an LDtk project that its levels refer to.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec2;
use precast_core::pack::Sealed;
use precast_core::pack::blobs::TilesetBlob;

use super::shared::LayerDefinition;
use crate::import::editors::scene::Units;

/// What a project's levels share.
pub(super) struct Project {
    /// The name of the project's own file.
    pub file: String,
    pub units: Units,
    /// The size of a cell, in pixels.
    pub default_grid: f64,
    /// Each level's id, by its iid.
    pub levels: BTreeMap<String, String>,
    /// The tilesets, by uid.
    pub tilesets: BTreeMap<i64, (TilesetBlob, Arc<Sealed>)>,
    /// How many tile numbers are reserved for each tileset. The ranges are equal, so that resizing
    /// one tileset renumbers no other.
    pub tile_numbers: u32,
    /// The size in pixels of each entity definition, by uid.
    pub entity_sizes: BTreeMap<i64, DVec2>,
    /// The layers' definitions, by uid.
    pub layers: BTreeMap<i64, LayerDefinition>,
}
