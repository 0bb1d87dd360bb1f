//! A map's layers, and the groups that hold them.

use glam::DVec2;
use precast_core::pack::blobs::{TILE_NUMBER, Tiling};

use super::map::Map;
use super::{cells, properties};
use crate::diagnostics::quoted;
use crate::import::editors::element::Element;
use crate::import::editors::grid::GridBuilder;

const TYPES: [&str; 4] = ["tilelayer", "objectgroup", "group", "imagelayer"];
/// The children of an XML map or group that are no layers.
const OTHER_TAGS: [&str; 3] = ["properties", "tileset", "editorsettings"];

/// A layer's own attributes, combined with those of the groups around it.
pub(super) struct Group {
    path: String,
    offset: DVec2,
    opacity: f64,
    visible: bool,
}

impl Default for Group {
    fn default() -> Self {
        Self { path: String::new(), offset: DVec2::ZERO, opacity: 1.0, visible: true }
    }
}

impl Map {
    pub(super) fn layers(&mut self, parent: Element<'_>, outer: &Group) {
        // An unknown tag with an id and a name, as every layer has, is reported as an unknown layer
        // instead of being skipped.
        let is_layer = |child: &Element<'_>| {
            child.tag().is_some_and(|tag| {
                tag == "layer"
                    || TYPES.contains(&tag)
                    || (!OTHER_TAGS.contains(&tag)
                        && child.get("id").and(child.get("name")).is_some())
            })
        };
        let layers = if parent.tag().is_some() {
            parent.items().filter(is_layer).collect()
        } else {
            parent.children("layers", &[])
        };
        for layer in layers {
            self.layer(layer, outer);
        }
    }

    fn layer(&mut self, layer: Element<'_>, outer: &Group) -> Option<()> {
        let offset =
            self.unproject(["offsetx", "offsety"].map(|key| layer.number_or(key, 0.0)).into());
        let group = Group {
            path: format!("{}{}", outer.path, layer.text_at("name")),
            offset: outer.offset + offset,
            opacity: outer.opacity * layer.number_or("opacity", 1.0).clamp(0.0, 1.0),
            visible: layer.flag_or("visible", true) && outer.visible,
        };
        self.layer_fields.extend(properties::read(layer));
        let (written, type_name) = match layer.tag() {
            Some(tag) => (layer, if tag == "layer" { "tilelayer" } else { tag }.into()),
            None => layer.need("type").and_then(|written| Some((written, written.text()?)))?,
        };
        match &*type_name {
            "tilelayer" => layer.context.within(
                || format!("layer {}", quoted(&group.path)),
                || self.tiles(layer, &group),
            )?,
            "objectgroup" => layer
                .children("objects", &["object"])
                .into_iter()
                .for_each(|object| _ = self.object(object, group.offset)),
            "group" => self.layers(layer, &Group { path: format!("{}/", group.path), ..group }),
            "imagelayer" => {}
            _ => written.unknown("layer type", &type_name, &TYPES)?,
        }
        Some(())
    }

    fn tiles(&mut self, layer: Element<'_>, group: &Group) -> Option<()> {
        let chunks = cells::chunks(layer)?;
        let least = |axis: usize| chunks.iter().map(|chunk| chunk.corner[axis]).min().unwrap_or(0);
        let most = |axis: usize| {
            let ends = chunks.iter().map(|chunk| chunk.corner[axis] + chunk.size[axis] as i64);
            ends.max().unwrap_or(0)
        };
        // An even corner keeps the same rows and columns of a staggered map shifted.
        let corner = [0, 1].map(|axis| least(axis) & !1);
        let size =
            [0, 1].map(|axis| usize::try_from(most(axis) - corner[axis]).unwrap_or(usize::MAX));
        let top_left = DVec2::from(corner.map(|cells| cells as f64)) * self.pitch;
        let mut builder =
            GridBuilder::new(top_left + group.offset, self.pitch, size, self.units, layer)?;
        for chunk in chunks.iter().filter(|chunk| !chunk.size.contains(&0)) {
            let [x, y] = [0, 1].map(|axis| (chunk.corner[axis] - corner[axis]) as usize);
            let cells = chunk.read()?;
            self.tilesets.check(&cells, chunk.data)?;
            let rows = builder.cells.chunks_exact_mut(size[0]).skip(y);
            for (row, cells) in rows.zip(cells.chunks_exact(chunk.size[0])) {
                // A cell that has flip flags and no tile is empty.
                row[x..].iter_mut().zip(cells).for_each(|(kept, &cell)| {
                    *kept = if cell & TILE_NUMBER == 0 { 0 } else { cell }
                });
            }
        }
        if !builder.cells.is_empty() {
            let far = top_left + DVec2::from(size.map(|cells| cells as f64)) * self.pitch;
            for corner in [top_left, far].map(|corner| self.units.point(corner)) {
                (self.scene.min, self.scene.max) =
                    (self.scene.min.min(corner), self.scene.max.max(corner));
            }
        }
        let tiling = Tiling {
            depth: self.depth,
            visible: group.visible,
            opacity: group.opacity as f32,
            layout: self.layout.clone(),
            ..Tiling::default()
        };
        builder.finish(&group.path, Some(tiling), &mut self.scene.tile_data.grids);
        self.depth += 1;
        Some(())
    }
}
