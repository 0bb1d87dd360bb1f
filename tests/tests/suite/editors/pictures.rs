//! Where the pictures of tiles are drawn.

use precast::prelude::*;
use precast_tests::Content;
use serde_json::json;

use super::support::{game, tmx};
use crate::support::run_ok;

/// A map whose top left cell has this value, in a tileset whose pictures are 16 by 32.
fn content(layout: &str, cell: u32) -> Content {
    let tileset = r#"<tileset firstgid="1" name="t" tilewidth="16" tileheight="32" tilecount="2" columns="2"><image source="t.png"/></tileset>"#;
    let layer = format!(
        r#"<layer name="ground" width="2" height="2"><data encoding="csv">{cell},0,0,0</data></layer>"#
    );
    let content = game(json!([]), json!([]));
    content.write("a.tmx", tmx(layout, &format!("{tileset}{layer}"))).write("t.png", "pixels");
    content
}

fn corners(layout: &str, cell: u32) -> [[f32; 2]; 4] {
    let revision = content(layout, cell).revision();
    let layer = revision
        .level(revision.find_level("a").unwrap())
        .unwrap()
        .grid("ground")
        .unwrap()
        .tile_layer()
        .unwrap();
    let tile = layer.tiles().next().unwrap();
    layer.corners(tile, tile.tileset.picture(tile.id).unwrap()).map(Vec2::into)
}

#[test]
fn a_picture_stands_in_its_cell_and_follows_its_flips() {
    assert_eq!(corners("", 1), [[0.0, 1.0], [1.0, 1.0], [1.0, -1.0], [0.0, -1.0]]);
    assert_eq!(corners("", 1 | 1 << 31), [[1.0, 1.0], [0.0, 1.0], [0.0, -1.0], [1.0, -1.0]]);
    // The diagonal and X together are a right angle clockwise.
    assert_eq!(corners("", 1 | 0b101 << 29), [[2.0, 0.0], [2.0, -1.0], [0.0, -1.0], [0.0, 0.0]]);
    // The middle of its lower edge is the cell's lowest point on the screen.
    let [.., right, left] = corners(r#"orientation="isometric" tilewidth="16" tileheight="8""#, 1);
    assert_eq!([right, left], [[1.5, -0.5], [0.5, -1.5]]);
}

#[test]
fn an_svg_holds_each_image_from_the_content_root_or_the_pack() {
    let content = content("", 2);
    let embedded =
        |line| run_ok(&content, line).stdout.matches("data:image/png;base64,cGl4ZWxz").count();
    assert_eq!(embedded("tool inspect content --svg"), 1);
    assert!(
        run_ok(&content, "tool inspect content --svg").stdout.contains(r#"viewBox="16 0 16 32""#)
    );
    run_ok(&content, "tool build content -o a.pack");
    assert_eq!(embedded("tool inspect a.pack --svg"), 0);

    content.write("assets.json", r#"{ "tiles": "t.png" }"#).edit(
        "precast.json",
        "{",
        r#"{ "assets": "assets.json","#,
    );
    run_ok(&content, "tool build content -o a.pack");
    assert_eq!(embedded("tool inspect a.pack --svg"), 1);

    std::fs::write(content.outside("t.png"), "pixels").unwrap();
    content.edit("a.tmx", "t.png", "../t.png");
    assert_eq!(embedded("tool inspect content --svg"), 0);
}
