//! Tilesets. A level has the numbers of its own, and shares the rest with every other level that uses them.

use glam::Vec2;

use super::properties::EditorProperties;
use super::tile_info::TileInfo;
use crate::catalog::Level;
use crate::pack::blobs::ArchivedTilesetBlob;
use crate::pack::editors::ArchivedTilesBlob;

/// Some tiles: their pictures, and what the editor says of each.
#[derive(Clone, Copy)]
pub struct Tileset<'a> {
    level: Level<'a>,
    index: usize,
}

/// A rectangle of an image, in pixels from its top left corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Picture<'a> {
    /// The image's path from the content root. The pack holds the image only if it is also an asset.
    pub image: &'a str,
    /// Its top left corner.
    pub corner: [u32; 2],
    /// Its width and height.
    pub size: [u32; 2],
    /// The colour that stands for nothing in the image, as `0xRRGGBBAA`.
    pub transparent: Option<u32>,
}

impl<'a> Tileset<'a> {
    #[doc(hidden)]
    pub fn blob(self) -> &'a ArchivedTilesetBlob {
        &self.level.blob.tilesets[self.index]
    }

    /// What it shares with other levels, and the level's pixels to a unit. A pack of version 1 has neither.
    #[doc(hidden)]
    #[inline]
    pub fn shared(self) -> Option<(&'a ArchivedTilesBlob, f32)> {
        let (archive, entry) = self.level.editor_entry().ok()??;
        let tiles = archive.tiles(entry.tilesets.get(self.index)?.to_native()).ok()?;
        Some((tiles, archive.scene(entry.scene.into()).ok()?.pixels_per_unit.into()))
    }

    /// Its name in the editor.
    pub fn name(self) -> &'a str {
        &self.blob().name
    }

    /// Its class in Tiled.
    pub fn class(self) -> &'a str {
        self.shared().map_or("", |(shared, _)| &shared.class)
    }

    /// Its custom properties.
    pub fn properties(self) -> EditorProperties<'a> {
        self.shared().map(|(shared, _)| EditorProperties(&shared.properties)).unwrap_or_default()
    }

    /// How far each of its tiles is drawn from its cell, in world units.
    pub fn offset(self) -> Vec2 {
        self.blob().offset.map(f32::from).into()
    }

    /// What the editor says of the tile with this id.
    #[inline]
    pub fn tile(self, id: u32) -> TileInfo<'a> {
        let (entries, scale) =
            self.shared().map_or((&[][..], 1.0), |(it, scale)| (&it.tiles, scale));
        TileInfo::among(entries, id, scale)
    }

    /// Each tile of which the editor says anything, in order of id.
    pub fn tiles(self) -> impl Iterator<Item = TileInfo<'a>> + use<'a> {
        let entries = self.shared().into_iter().flat_map(|(shared, _)| shared.tiles.iter());
        entries.map(move |entry| self.tile(entry.id.into()))
    }

    /// The picture of the tile with this id.
    pub fn picture(self, id: u32) -> Option<Picture<'a>> {
        let set = self.blob();
        let shared = self.shared().map(|(shared, _)| shared);
        let transparent = shared.and_then(|it| it.transparent.as_ref()).map(u32::from);
        let pictures = shared.map_or(&set.pictures, |shared| &shared.pictures);
        if let Ok(at) = pictures.binary_search_by_key(&id, |picture| picture.id.to_native()) {
            let image = &pictures[at].image;
            let [x, y, width, height] = pictures[at].rectangle.map(u32::from);
            return Some(Picture { image, corner: [x, y], size: [width, height], transparent });
        }
        let size = set.tile_size.map(u32::from);
        let columns = set.columns.to_native();
        let start = |cell: u32, size: u32| {
            cell.checked_mul(size.checked_add(set.spacing.into())?)?.checked_add(set.margin.into())
        };
        let corner = [start(id.checked_rem(columns)?, size[0])?, start(id / columns, size[1])?];
        (!set.image.is_empty()).then_some(Picture { image: &set.image, corner, size, transparent })
    }
}

impl<'a> Level<'a> {
    /// The tilesets of a level that was drawn in an editor.
    pub fn tilesets(self) -> impl ExactSizeIterator<Item = Tileset<'a>> + use<'a> {
        (0..self.blob.tilesets.len()).map(move |index| Tileset { level: self, index })
    }

    /// The tileset that has a tile's number, and the tile's id in it.
    #[inline]
    pub(super) fn tile_with(self, number: u32) -> Option<(Tileset<'a>, u32)> {
        let sets = &self.blob.tilesets;
        let index = sets.iter().rposition(|set| set.first <= number).filter(|_| number != 0)?;
        Some((Tileset { level: self, index }, number - sets[index].first.to_native()))
    }
}
