//! The picture of a game that does not say how it looks.

use precast::Engine;
use precast::glam::Vec2;

use crate::canvas::Canvas;

const COLORS: [u32; 6] = [0x06d6a0ff, 0xffd166ff, 0xef476fff, 0x4cc9f0ff, 0xc77dffff, 0xf78c6bff];
/// With more entities than this, each is drawn as a point, and not as a labelled disc.
const MOST_DISCS: usize = 2000;

pub(super) fn paint(engine: &mut Engine, canvas: &mut Canvas<'_>) {
    let world = engine.world();
    let level = world.level();
    canvas.editor_layers(world, world.time());
    // An editor's tiles have been drawn, and they cover any values of their own layer.
    let is_drawn = |grid: &precast::Grid<'_>| {
        grid.editor_layer()
            .is_some_and(|layer| grid.tile_layer().is_some() || layer.grids().count() > 1)
    };
    for grid in world.grids().filter(|grid| !is_drawn(grid)) {
        canvas.cells(grid, |canvas, cell, center, half| {
            canvas.rect(center, half, 0x4a526880 + 0x0a0a0a00 * (cell % 5))
        });
    }
    for fixed in level.boxes() {
        canvas.block(fixed.center, fixed.half_extent, 0x4a5268ff);
    }
    let placed =
        world.positions().map(|(entity, kind, at)| (entity, at, COLORS[kind % COLORS.len()]));
    if world.living() > MOST_DISCS {
        return canvas.points(placed.map(|(_, at, rgba)| (at, rgba)));
    }
    let radius = world.play().camera.vertical_extent / 60.0;
    for (entity, at, rgba) in placed {
        canvas.circle(at, radius, rgba);
        let id = world.id_of(entity).unwrap_or_default();
        canvas.label(at + Vec2::Y * 2.0 * radius, &format!("{id:.16}"), 0xe8ecf4ff);
    }
}
