//! What an editor says of one tile, or of one value of an IntGrid.

use std::time::Duration;

use glam::Vec2;

use super::properties::EditorProperties;
use crate::pack::editors::{ArchivedShapeEntry, ArchivedTileEntry};

/// What an editor says of a tile, or of a value of an IntGrid. All of it is empty for one that has been given nothing.
#[derive(Clone, Copy)]
pub struct TileInfo<'a> {
    id: u32,
    entry: Option<&'a ArchivedTileEntry>,
    pixels_per_unit: f32,
}

/// A shape from Tiled's collision editor. It is in world units from the lower left corner of the tile's picture, before any flip.
#[derive(Clone, Copy)]
pub struct TileShape<'a> {
    entry: &'a ArchivedShapeEntry,
    pixels_per_unit: f32,
}

impl<'a> TileInfo<'a> {
    /// The one with this id among `entries`, which are in order.
    #[inline]
    pub(super) fn among(entries: &'a [ArchivedTileEntry], id: u32, pixels_per_unit: f32) -> Self {
        let found = entries.binary_search_by_key(&id, |entry| entry.id.to_native());
        Self { id, entry: found.ok().map(|at| &entries[at]), pixels_per_unit }
    }

    /// Its id in its tileset, or its value in its IntGrid.
    pub fn id(self) -> u32 {
        self.id
    }

    /// Its class in Tiled, or the name of an IntGrid's value.
    pub fn class(self) -> &'a str {
        self.entry.map_or("", |entry| &entry.class)
    }

    /// Its enum tags in LDtk, or the group of an IntGrid's value.
    pub fn tags(self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.entry.into_iter().flat_map(|entry| entry.tags.iter().map(|tag| tag.as_str()))
    }

    /// Whether that is its class, or one of its tags.
    pub fn is(self, name: &str) -> bool {
        self.class() == name || self.tags().any(|tag| tag == name)
    }

    /// Its custom data in LDtk.
    pub fn data(self) -> &'a str {
        self.entry.map_or("", |entry| &entry.data)
    }

    /// Its properties in Tiled, with its class's defaults. An IntGrid's value has its `color`.
    pub fn properties(self) -> EditorProperties<'a> {
        self.entry.map(|entry| EditorProperties(&entry.properties)).unwrap_or_default()
    }

    /// The id of each tile of its animation, and how long that is shown.
    pub fn frames(self) -> impl Iterator<Item = (u32, Duration)> + Clone + use<'a> {
        let frames = self.entry.into_iter().flat_map(|entry| entry.frames.iter());
        frames
            .map(|[id, millis]| (id.to_native(), Duration::from_millis(millis.to_native().into())))
    }

    /// The id of the tile that is shown at this time. An animation loops, and any other tile shows itself.
    pub fn frame_at(self, time: Duration) -> u32 {
        let whole: u128 = self.frames().map(|(_, length)| length.as_millis()).sum();
        let mut left = time.as_millis().checked_rem(whole);
        let shown = self.frames().find(|(_, length)| {
            left = left.and_then(|left| left.checked_sub(length.as_millis()));
            left.is_none()
        });
        shown.map_or(self.id, |(id, _)| id)
    }

    /// Its collision shapes.
    pub fn shapes(self) -> impl Iterator<Item = TileShape<'a>> + use<'a> {
        let shapes = self.entry.into_iter().flat_map(|entry| entry.shapes.iter());
        shapes.map(move |entry| TileShape { entry, pixels_per_unit: self.pixels_per_unit })
    }
}

impl<'a> TileShape<'a> {
    /// Its name in the editor.
    pub fn name(self) -> &'a str {
        &self.entry.name
    }

    /// Its class in the editor.
    pub fn class(self) -> &'a str {
        &self.entry.class
    }

    /// `rectangle`, `ellipse`, `capsule`, `point`, `polygon` or `polyline`.
    pub fn form(self) -> &'a str {
        &self.entry.form
    }

    /// Its middle, or for a point, a polygon or a polyline, its own position.
    pub fn center(self) -> Vec2 {
        Vec2::from(self.entry.center.map(f32::from)) / self.pixels_per_unit
    }

    /// Its width and height.
    pub fn size(self) -> Vec2 {
        Vec2::from(self.entry.size.map(f32::from)) / self.pixels_per_unit
    }

    /// In radians anticlockwise, about its `center`.
    pub fn rotation(self) -> f32 {
        self.entry.rotation.into()
    }

    /// The points of a polygon or a polyline, from its `center` and before its rotation.
    pub fn points(self) -> impl ExactSizeIterator<Item = Vec2> + use<'a> {
        self.entry
            .points
            .iter()
            .map(move |point| Vec2::from(point.map(f32::from)) / self.pixels_per_unit)
    }

    /// Its custom properties.
    pub fn properties(self) -> EditorProperties<'a> {
        EditorProperties(&self.entry.properties)
    }
}
