//! A level as its editor has it: its layers, its objects' names, and its place in a world.

use glam::Vec2;

use super::layers::EditorLayer;
use crate::catalog::{Catalog, Level};
use crate::memory::budget::Budget;
use crate::pack::editors::{ArchivedEditorEntry, ArchivedSceneBlob, ArchivedWorldPlace};
use crate::pack::{Archive, PackError};
use crate::schema::plain::{Asset, LevelId};

/// What LDtk or Tiled has of a level, besides its entities and cells.
#[derive(Clone, Copy)]
pub struct EditorLevel<'a> {
    catalog: &'a Catalog,
    archive: &'a Archive,
    entry: &'a ArchivedEditorEntry,
    scene: &'a ArchivedSceneBlob,
}

/// An entity or a static box, as the editor lists it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct EditorObject<'a> {
    /// Its name in Tiled, or its identifier in LDtk, exactly as it is written.
    pub name: &'a str,
    /// The layer that holds it.
    pub layer: EditorLayer<'a>,
    /// Whether the editor showed both it and its layer.
    pub is_visible: bool,
    /// Its place among all of the level's objects, from the lowest.
    pub order: u32,
}

/// Where a level lies in an LDtk project's world, or in a Tiled `.world`.
#[derive(Clone, Copy)]
pub struct WorldLocation<'a> {
    catalog: &'a Catalog,
    place: &'a ArchivedWorldPlace,
}

impl<'a> Level<'a> {
    /// What its editor has of it, if it comes from LDtk or Tiled.
    #[inline]
    pub fn editor(self) -> Option<EditorLevel<'a>> {
        let (archive, entry) = self.editor_entry().ok()??;
        let scene = archive.scene(entry.scene.into()).ok()?;
        Some(EditorLevel { catalog: self.catalog, archive, entry, scene })
    }

    #[inline]
    pub(super) fn editor_entry(
        self,
    ) -> Result<Option<(&'a Archive, &'a ArchivedEditorEntry)>, PackError> {
        let (archive, level) = self.catalog.level_pack(self.id.index());
        let entries = archive.editors()?.map_or(&[][..], |section| &section.levels);
        let found = entries.binary_search_by_key(&level, |entry| entry.level.to_native() as usize);
        Ok(found.ok().map(|at| (archive, &entries[at])))
    }

    /// Checks its editor's blobs, so that no later read finds them damaged, or takes long.
    pub(in crate::catalog) async fn verify_editor(
        self,
        budget: &mut Budget<'_>,
    ) -> Result<(), PackError> {
        let Some((archive, entry)) = self.editor_entry()? else { return Ok(()) };
        let damaged = |cause| {
            PackError::damaged(
                format_args!("the layers and tiles of level `{}`", self.name()),
                cause,
            )
        };
        archive.sum(entry.scene.into(), budget).await.map_err(damaged)?;
        archive.scene(entry.scene.into()).map_err(damaged)?;
        for blob in entry.tilesets.iter().map(u32::from) {
            archive.sum(blob, budget).await.map_err(damaged)?;
            archive.tiles(blob).map_err(damaged)?;
        }
        Ok(())
    }
}

impl<'a> EditorLevel<'a> {
    /// The map's class in Tiled.
    pub fn class(self) -> &'a str {
        &self.scene.class
    }

    /// How many of the editor's pixels make one world unit.
    pub fn pixels_per_unit(self) -> f32 {
        self.scene.pixels_per_unit.into()
    }

    /// The width and height of the map's tiles on the editor's screen, in world units. On an isometric map it differs from a cell's.
    pub fn tile_size(self) -> Vec2 {
        self.scene.tile_size.map(f32::from).into()
    }

    /// The colour behind every layer, as `0xRRGGBBAA`.
    pub fn background(self) -> Option<u32> {
        self.scene.background.as_ref().map(u32::from)
    }

    /// Where the camera is when parallax moves no layer.
    pub fn parallax_origin(self) -> Vec2 {
        self.scene.parallax_origin.map(f32::from).into()
    }

    /// Every layer, in drawing order. A group comes before what it holds.
    pub fn layers(self) -> impl Iterator<Item = EditorLayer<'a>> + Clone + use<'a> {
        let all = &self.scene.layers;
        (0..all.len()).filter_map(|index| EditorLayer::at(all, index))
    }

    /// The first layer with this name.
    pub fn layer(self, name: &str) -> Option<EditorLayer<'a>> {
        self.layers().find(|layer| layer.name() == name)
    }

    /// The entity or the static box with this id.
    pub fn object(self, id: &str) -> Option<EditorObject<'a>> {
        let index = self.scene.ids.position(id)?;
        let info = self.scene.objects.get(index)?;
        let layer = EditorLayer::at(&self.scene.layers, info.layer.to_native() as usize)?;
        let is_visible = info.visible && layer.is_visible();
        Some(EditorObject {
            name: self.scene.names.get(index)?,
            layer,
            is_visible,
            order: info.order.into(),
        })
    }

    /// Where it lies in its world, if it is in one.
    pub fn location(self) -> Option<WorldLocation<'a>> {
        Some(WorldLocation { catalog: self.catalog, place: self.entry.place.as_ref()? })
    }

    /// The asset whose file is the image at this path, if the manifest of the level's own pack lists it.
    #[doc(hidden)]
    pub fn asset_of(self, image: &str) -> Option<Asset> {
        let images = &self.archive.editors().ok()??.images;
        let at = images.binary_search_by(|[path, _]| path.as_str().cmp(image)).ok()?;
        self.catalog.find_asset(&images[at][1])
    }

    /// The id of the pack that it is in.
    #[doc(hidden)]
    pub fn pack_id(self) -> &'a str {
        &self.archive.index().id
    }
}

impl<'a> WorldLocation<'a> {
    /// The world's identifier in LDtk, or the name of the `.world` file without its extension.
    pub fn world(self) -> &'a str {
        &self.place.world
    }

    /// Where the level's origin lies in the world, with Y up. Place the level at this offset to rebuild the world.
    pub fn position(self) -> Vec2 {
        self.place.position.map(f32::from).into()
    }

    /// In LDtk, which floor of the world it is on. Greater is higher.
    pub fn depth(self) -> i32 {
        self.place.depth.into()
    }

    /// Its place in the world's list of levels, from 0.
    pub fn order(self) -> u32 {
        self.place.order.into()
    }

    /// In LDtk, each level that it touches, with that level's direction: `n`, `ne`, `e` and so on, `<` for below, `>` for above,
    /// or `o` for overlapping.
    pub fn neighbours(self) -> impl Iterator<Item = (LevelId, &'a str)> + use<'a> {
        let neighbours = self.place.neighbours.iter();
        neighbours.filter_map(move |[id, direction]| {
            Some((self.catalog.find_level(id)?, direction.as_str()))
        })
    }
}
