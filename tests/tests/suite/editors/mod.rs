//! Levels made in LDtk and Tiled. A pack must hold what the editor shows.

mod arena_mod;
mod init;
mod kept;
mod ldtk;
mod level_ids;
mod pictures;
mod support;
mod tiled;
mod tiled_classes;
mod tiled_projects;
mod tiled_shapes;
mod worlds;

use precast::Revision;
use precast_tests::dump;
use serde_json::Value;

/// The dumped components of the first entity whose id starts with `id`.
fn entity(revision: &Revision, level: &str, id: &str) -> Value {
    let all = dump(revision);
    let entities = all["levels"][level]["entities"].as_array().unwrap();
    entities.iter().find(|entity| entity["id"].as_str().unwrap().starts_with(id)).unwrap()["components"].clone()
}

/// Each tile's corner, id and flags.
fn tiles(revision: &Revision, level: &str, grid: &str) -> Vec<([f32; 2], u32, [bool; 4])> {
    let level = revision.level(revision.find_level(level).unwrap()).unwrap();
    let tiles = level.grid(grid).unwrap().tile_layer().unwrap().tiles();
    tiles
        .map(|tile| {
            (
                tile.bounds.min.into(),
                tile.id,
                [tile.flip_x, tile.flip_y, tile.flip_diagonal, tile.turn_120],
            )
        })
        .collect()
}
