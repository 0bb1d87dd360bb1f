//! The picture that is being written, and the mapping from world units to its pixels.

use std::io::{self, Write};

use glam::{Mat2, Vec2};
use precast_core::catalog::{Bounds, Level};

use crate::diagnostics::printable;

/// The longer side of the level, and the margin around it, in the picture's pixels.
const SIDE: f32 = 1200.0;
pub(super) const MARGIN: f32 = 48.0;

pub(super) struct Page<W> {
    pub out: W,
    /// From the world to the editor's screen, which differ on an isometric map.
    projection: Mat2,
    top_left: Vec2,
    /// Pixels to a unit of that screen.
    pub scale: f32,
    pub size: Vec2,
}

impl<W: Write> Page<W> {
    /// A page that shows the level's bounds, and these points.
    pub fn new(out: W, level: Level<'_>, points: impl Iterator<Item = Vec2>) -> Self {
        let is_isometric =
            level.grids().filter_map(|grid| grid.tile_layer()).any(|it| it.layout() == "isometric");
        let projection = level.editor().filter(|_| is_isometric).map_or(Mat2::IDENTITY, |editor| {
            let across = editor.tile_size().x / editor.tile_size().y / 2.0;
            Mat2::from_cols(Vec2::new(across, -0.5), Vec2::new(across, 0.5))
        });
        let all = corners(level.bounds()).into_iter().chain(points).map(|at| projection * at);
        let (min, max) =
            all.fold((Vec2::MAX, Vec2::MIN), |(min, max), at| (min.min(at), max.max(at)));
        let scale = SIDE / (max - min).max_element();
        Self {
            out,
            projection,
            top_left: Vec2::new(min.x, max.y),
            scale,
            size: (max - min) * scale + 2.0 * MARGIN,
        }
    }

    pub fn is_isometric(&self) -> bool {
        self.projection != Mat2::IDENTITY
    }

    pub fn point(&self, at: Vec2) -> Vec2 {
        (self.projection * at - self.top_left) * Vec2::new(1.0, -1.0) * self.scale + MARGIN
    }

    /// The `points` of a polygon or a polyline.
    pub fn points(&self, points: impl IntoIterator<Item = Vec2>) -> String {
        points
            .into_iter()
            .map(|at| self.point(at))
            .map(|at| format!("{:.1},{:.1} ", at.x, at.y))
            .collect()
    }

    pub fn rectangle(
        &mut self,
        bounds @ Bounds { min, max }: Bounds,
        attributes: &str,
    ) -> io::Result<()> {
        if self.is_isometric() {
            let points = self.points(corners(bounds));
            return writeln!(self.out, r#"<polygon points="{points}" {attributes}/>"#);
        }
        let [x, y] = self.point(Vec2::new(min.x, max.y)).to_array();
        let [width, height] = ((max - min) * self.scale).to_array();
        writeln!(
            self.out,
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" {attributes}/>"#
        )
    }
}

fn corners(Bounds { min, max }: Bounds) -> [Vec2; 4] {
    [min, Vec2::new(max.x, min.y), max, Vec2::new(min.x, max.y)]
}

/// A hue for a number. It steps by the golden angle, so that neighbouring numbers differ most.
pub(super) fn hue(number: u32) -> u32 {
    (number % 360 * 137 + 70) % 360
}

/// Escapes text for use inside an element. It leaves quotes, so it is not for an attribute.
pub(super) fn escaped(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
