//! Draws a level's image layers and grids.

use std::io::{self, Write};

use glam::Vec2;
use precast_core::catalog::{Bounds, EditorLayer, EditorValue, Grid, LayerImage, Level, TileLayer};

use super::page::{Page, escaped, hue};
use super::pictures::Pictures;

/// How many times at most an image is repeated along each axis.
const MOST_REPEATS: f32 = 64.0;

pub(super) fn draw<'a>(
    level: Level<'a>,
    page: &mut Page<impl Write>,
    pictures: &mut Pictures<'a>,
) -> io::Result<()> {
    let layers = level.editor().into_iter().flat_map(|editor| editor.layers());
    let mut tiled =
        Vec::from_iter(level.grids().filter_map(|grid| Some((grid, grid.tile_layer()?))));
    tiled.sort_by_key(|(_, tiles)| tiles.depth());
    let mut tiled = tiled.into_iter().peekable();
    for (index, layer) in layers.enumerate() {
        start_layer(layer, index, &mut page.out)?;
        if let Some(image) = layer.image() {
            self::image(image, page, pictures)?;
        }
        while let Some((grid, layer)) =
            tiled.next_if(|(grid, _)| layer.grids().any(|id| id == grid.id()))
        {
            tiles(grid, layer, page, pictures)?;
        }
        writeln!(page.out, "</g>")?;
    }
    // A pack of version 1 lists no layers.
    tiled.try_for_each(|(grid, layer)| tiles(grid, layer, page, pictures))?;
    // Grids that gameplay reads are drawn over the rest, and faintly where they would hide pictures.
    let opacity = if pictures.are_drawn() { 0.15 } else { 0.55 };
    level
        .grids()
        .filter(|grid| grid.tile_layer().is_none())
        .try_for_each(|grid| values(grid, opacity, page))
}

fn start_layer(layer: EditorLayer<'_>, index: usize, out: &mut impl Write) -> io::Result<()> {
    let [red, green, blue, alpha] = layer.tint().to_be_bytes().map(|byte| f32::from(byte) / 255.0);
    let opacity = layer.opacity() * alpha * if layer.is_visible() { 1.0 } else { 0.1 };
    if [red, green, blue] == [1.0; 3] {
        return writeln!(out, r#"<g opacity="{opacity:.2}">"#);
    }
    write!(
        out,
        r#"<filter id="t{index}" color-interpolation-filters="sRGB"><feColorMatrix values="{red:.3} 0 0 0 0 0 {green:.3} 0 0 0 0 0 {blue:.3} 0 0 0 0 0 1 0"/></filter>"#
    )?;
    writeln!(out, r#"<g opacity="{opacity:.2}" filter="url(#t{index})">"#)
}

fn image<'a>(
    image: LayerImage<'a>,
    page: &mut Page<impl Write>,
    pictures: &mut Pictures<'a>,
) -> io::Result<()> {
    let corners = image.corners.map(|corner| page.point(corner));
    let size = corners[2] - corners[0];
    let [columns, rows] = [0, 1].map(|axis| {
        let [first, end] =
            [0.0, page.size[axis]].map(|edge| (edge - corners[0][axis]) / size[axis]);
        let covering = first.floor() as i32..end.min(first + MOST_REPEATS).ceil() as i32;
        if image.repeats[axis] && size[axis] > 0.0 { covering } else { 0..1 }
    });
    for step in rows.flat_map(|y| columns.clone().map(move |x| Vec2::new(x as f32, y as f32))) {
        pictures.draw(
            image.picture,
            corners.map(|corner| corner + step * size),
            1.0,
            &mut page.out,
        )?;
    }
    Ok(())
}

/// A tile whose image cannot be had is a square of a colour.
fn tiles<'a>(
    grid: Grid<'_>,
    layer: TileLayer<'a>,
    page: &mut Page<impl Write>,
    pictures: &mut Pictures<'a>,
) -> io::Result<()> {
    writeln!(
        page.out,
        r#"<g fill-opacity="0.6" shape-rendering="crispEdges"><title>{}</title>"#,
        escaped(grid.id())
    )?;
    for tile in layer.tiles() {
        if let Some(picture) = tile.tileset.picture(tile.id) {
            let corners = layer.corners(tile, picture).map(|corner| page.point(corner));
            if pictures.draw(picture, corners, tile.opacity, &mut page.out)? {
                continue;
            }
        }
        let shift = layer.stagger(tile.bounds);
        let lightness = 30 + tile.id.wrapping_mul(7) % 30;
        let fill =
            format!(r#"fill="hsl({},14%,{lightness}%)""#, hue(layer.depth().wrapping_add(4)));
        page.rectangle(
            Bounds { min: tile.bounds.min + shift, max: tile.bounds.max + shift },
            &fill,
        )?;
    }
    writeln!(page.out, "</g>")
}

fn values(grid: Grid<'_>, opacity: f32, page: &mut Page<impl Write>) -> io::Result<()> {
    writeln!(
        page.out,
        r#"<g opacity="{opacity:.2}" shape-rendering="crispEdges"><title>{}</title>"#,
        escaped(grid.id())
    )?;
    for (mut x, y, cells) in grid.stored().runs() {
        for run in cells.chunk_by(|a, b| a == b) {
            let bounds = Bounds {
                min: grid.cell_bounds(x, y).min,
                max: grid.cell_bounds(x + run.len() - 1, y).max,
            };
            x += run.len();
            match grid.info(run[0]).properties().get("color") {
                _ if run[0] == 0 => {}
                Some(EditorValue::Color(rgba)) => {
                    page.rectangle(bounds, &format!(r##"fill="#{:06x}""##, rgba >> 8))?
                }
                _ => page.rectangle(bounds, &format!(r#"fill="hsl({},45%,50%)""#, hue(run[0])))?,
            }
        }
    }
    writeln!(page.out, "</g>")
}
