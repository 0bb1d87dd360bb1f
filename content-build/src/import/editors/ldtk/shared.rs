//! What an LDtk project defines once for all its levels: tilesets and layers.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec2;
use precast_core::pack::Sealed;
use precast_core::pack::blobs::TilesetBlob;
use precast_core::pack::editors::{PropertyEntry, PropertyValue, TileEntry, TilesBlob};

use crate::import::editors::element::Element;

/// A layer's definition.
#[derive(Clone, Default)]
pub(super) struct LayerDefinition {
    /// The point of a cell that its tile is pinned to.
    pub tile_pivot: DVec2,
    /// LDtk's factor, which is 0 for a layer that moves with the world.
    pub parallax: DVec2,
    /// The values of an IntGrid, in order.
    pub values: Vec<TileEntry>,
}

pub(super) fn layer(layer: Element<'_>) -> LayerDefinition {
    let pair = |keys: [&str; 2]| DVec2::from(keys.map(|key| layer.number_or(key, 0.0)));
    let tile_pivot = pair(["tilePivotX", "tilePivotY"]);
    layer.context.leniently(|| {
        let groups = layer.children("intGridValuesGroups", &[]).into_iter();
        let groups = BTreeMap::from_iter(
            groups.map(|it| (it.integer_at::<i64>("uid"), it.text_at("identifier"))),
        );
        let value = |value: Element<'_>| {
            let color = |rgba| PropertyEntry {
                name: "color".into(),
                value: PropertyValue::Color(rgba),
                inside: 0,
            };
            let group = groups.get(&value.integer_at("groupUid")).filter(|name| !name.is_empty());
            TileEntry {
                id: value.integer_at("value"),
                class: value.text_at("identifier"),
                tags: group.cloned().into_iter().collect(),
                properties: value.color_at("color").map(color).into_iter().collect(),
                ..TileEntry::default()
            }
        };
        let mut values =
            Vec::from_iter(layer.children("intGridValues", &[]).into_iter().map(value));
        values.sort_by_key(|value| value.id);
        LayerDefinition {
            tile_pivot,
            parallax: pair(["parallaxFactorX", "parallaxFactorY"]),
            values,
        }
    })
}

/// A tileset whose tiles are numbered from `first`, and the blob that its levels share.
pub(super) fn tileset(set: Element<'_>, first: u32) -> Option<(TilesetBlob, Arc<Sealed>)> {
    let mut tiles = BTreeMap::<u32, TileEntry>::new();
    set.context.leniently(|| {
        for tag in set.children("enumTags", &[]) {
            let ids = tag
                .get("tileIds")
                .into_iter()
                .flat_map(Element::items)
                .filter_map(Element::integer);
            let name = tag.text_at("enumValueId");
            for id in ids.take_while(|_| set.context.inherit(name.len(), &tag.place()).is_some()) {
                tiles.entry(id).or_default().tags.push(name.clone());
            }
        }
        for custom in set.children("customData", &[]) {
            tiles.entry(custom.integer_at("tileId")).or_default().data = custom.text_at("data");
        }
    });
    let tiles = tiles.into_iter().map(|(id, tile)| TileEntry { id, ..tile }).collect();
    let blob = TilesetBlob {
        name: set.text_at("identifier"),
        first,
        image: set.get("relPath").map(Element::image_path).unwrap_or_default(),
        tile_size: [set.integer_at("tileGridSize"); 2],
        columns: set.integer_at("__cWid"),
        margin: set.integer_at("padding"),
        spacing: set.integer_at("spacing"),
        ..TilesetBlob::default()
    };
    Some((blob, set.seal_tiles(&TilesBlob { tiles, ..TilesBlob::default() })?))
}
