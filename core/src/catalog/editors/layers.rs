//! The layers of a level, as its editor lists them.

use glam::Vec2;

use super::properties::EditorProperties;
use super::tile_info::TileInfo;
use super::tilesets::Picture;
use crate::pack::editors::{ArchivedLayerInfo, ArchivedLayerKind, LayerKind};

/// A layer in LDtk or Tiled. Its visibility, opacity, offset, parallax and tint include those of the groups around it.
#[derive(Clone, Copy)]
pub struct EditorLayer<'a> {
    all: &'a [ArchivedLayerInfo],
    info: &'a ArchivedLayerInfo,
}

/// The image of an image layer, or an LDtk level's background.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LayerImage<'a> {
    /// The part of the image that is shown. Its size is 0 if the editor's file does not give it.
    pub picture: Picture<'a>,
    /// Where the picture's corners lie, clockwise from its top left.
    pub corners: [Vec2; 4],
    /// Whether it repeats along X, and along Y.
    pub repeats: [bool; 2],
}

impl<'a> EditorLayer<'a> {
    pub(super) fn at(all: &'a [ArchivedLayerInfo], index: usize) -> Option<Self> {
        Some(Self { all, info: all.get(index)? })
    }

    /// Its name, after those of its groups, as `group/name`.
    pub fn name(self) -> &'a str {
        &self.info.name
    }

    /// What it holds.
    pub fn kind(self) -> LayerKind {
        match self.info.kind {
            ArchivedLayerKind::Tiles => LayerKind::Tiles,
            ArchivedLayerKind::IntGrid => LayerKind::IntGrid,
            ArchivedLayerKind::Objects => LayerKind::Objects,
            ArchivedLayerKind::Image => LayerKind::Image,
            ArchivedLayerKind::Group => LayerKind::Group,
        }
    }

    /// Its class in Tiled.
    pub fn class(self) -> &'a str {
        &self.info.class
    }

    /// The group that holds it.
    pub fn group(self) -> Option<Self> {
        // A group comes before what it holds, so following these always ends.
        let earlier = &self.all[..self.all.element_offset(self.info)?];
        Self::at(earlier, self.info.group.as_ref()?.to_native() as usize)
    }

    /// Whether the editor showed it.
    pub fn is_visible(self) -> bool {
        self.info.visible
    }

    /// From 0 to 1.
    pub fn opacity(self) -> f32 {
        self.info.opacity.into()
    }

    /// How far it is moved, in world units. Its grids, objects and image have been moved already.
    pub fn offset(self) -> Vec2 {
        self.info.offset.map(f32::from).into()
    }

    /// How fast it scrolls with the camera: 1 is with the world, and 0 is fixed to the screen.
    pub fn parallax(self) -> Vec2 {
        self.info.parallax.map(f32::from).into()
    }

    /// What its colours are multiplied by, as `0xRRGGBBAA`.
    pub fn tint(self) -> u32 {
        self.info.tint.into()
    }

    /// Its own custom properties, with its class's defaults.
    pub fn properties(self) -> EditorProperties<'a> {
        EditorProperties(&self.info.properties)
    }

    /// The ids of its grids. An IntGrid has one of values, and may have a second of tiles.
    pub fn grids(self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.info.grids.iter().map(|id| id.as_str())
    }

    /// The values that an IntGrid defines, in order.
    pub fn values(self) -> impl Iterator<Item = TileInfo<'a>> + use<'a> {
        self.info.values.iter().map(move |entry| self.value(entry.id.into()))
    }

    pub(super) fn value(self, value: u32) -> TileInfo<'a> {
        TileInfo::among(&self.info.values, value, 1.0)
    }

    /// Its image, if it is an image layer that has one.
    pub fn image(self) -> Option<LayerImage<'a>> {
        let info = self.info.image.as_ref()?;
        let [x, y, width, height] = info.rectangle.map(u32::from);
        let transparent = info.transparent.as_ref().map(u32::from);
        Some(LayerImage {
            picture: Picture {
                image: &info.image,
                corner: [x, y],
                size: [width, height],
                transparent,
            },
            corners: info.corners.map(|corner| corner.map(f32::from).into()),
            repeats: info.repeats,
        })
    }
}
