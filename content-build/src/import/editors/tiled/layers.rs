//! A map's layers, and the groups that hold them.

use glam::DVec2;
use precast_core::pack::blobs::{TILE_NUMBER, Tiling};
use precast_core::pack::editors::{ImageInfo, LayerInfo, LayerKind};

use super::map::Map;
use super::tileset::{Image, completed, image};
use super::{cells, properties};
use crate::diagnostics::quoted;
use crate::import::editors::element::Element;
use crate::import::editors::grid::GridBuilder;
use crate::import::editors::kept::WHITE;

const TYPES: [&str; 4] = ["tilelayer", "objectgroup", "group", "imagelayer"];
/// The children of an XML map or group that are no layers.
const OTHER_TAGS: [&str; 3] = ["properties", "tileset", "editorsettings"];

/// A layer's own attributes, combined with those of the groups around it.
pub(super) struct Group {
    path: String,
    offset: DVec2,
    opacity: f64,
    visible: bool,
    parallax: DVec2,
    tint: u32,
    /// Its place among the map's layers.
    index: Option<u32>,
}

impl Default for Group {
    fn default() -> Self {
        Self {
            path: String::new(),
            offset: DVec2::ZERO,
            opacity: 1.0,
            visible: true,
            parallax: DVec2::ONE,
            tint: WHITE,
            index: None,
        }
    }
}

/// Multiplies two colours, channel by channel.
fn tinted(a: u32, b: u32) -> u32 {
    let [a, b] = [a, b].map(|color| color.to_be_bytes().map(u32::from));
    u32::from_be_bytes(std::array::from_fn(|at| ((a[at] * b[at] + 127) / 255) as u8))
}

impl Map<'_> {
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
        let (parallax, tint) = layer.context.leniently(|| {
            (
                DVec2::from(["parallaxx", "parallaxy"].map(|key| layer.number_or(key, 1.0))),
                layer.color_at("tintcolor"),
            )
        });
        let index = self.scene.tile_data.scene.layers.len();
        let group = Group {
            parallax: outer.parallax * parallax,
            tint: tinted(outer.tint, tint.unwrap_or(WHITE)),
            index: Some(index as u32),
            path: format!("{}{}", outer.path, layer.text_at("name")),
            offset: outer.offset + offset,
            opacity: outer.opacity * layer.number_or("opacity", 1.0).clamp(0.0, 1.0),
            visible: layer.flag_or("visible", true) && outer.visible,
        };
        layer.context.inherit(outer.path.len(), &layer.place())?;
        let fields = properties::read(layer);
        self.layer_fields.extend(fields.iter().cloned());
        let info = layer.context.leniently(|| {
            let class = layer.text_at("class");
            LayerInfo {
                name: group.path.clone(),
                group: outer.index,
                visible: group.visible,
                opacity: group.opacity as f32,
                offset: self.units.point(group.offset).as_vec2().into(),
                parallax: group.parallax.as_vec2().into(),
                tint: group.tint,
                properties: completed(fields, (&class, "layer"), layer, &mut self.layer_classes),
                class,
                ..LayerInfo::default()
            }
        });
        self.scene.tile_data.scene.layers.push(info);
        let (written, type_name) = match layer.tag() {
            Some(tag) => (layer, if tag == "layer" { "tilelayer" } else { tag }.into()),
            None => layer.need("type").and_then(|written| Some((written, written.text()?)))?,
        };
        let (mut grid, mut image) = (None, None);
        let kind = match &*type_name {
            "tilelayer" => {
                let title = || format!("layer {}", quoted(&group.path));
                grid = Some(layer.context.within(title, || self.tiles(layer, &group))?);
                LayerKind::Tiles
            }
            "objectgroup" => {
                for object in layer.children("objects", &["object"]) {
                    self.object(object, index as u32, group.offset);
                }
                LayerKind::Objects
            }
            "group" => {
                self.layers(layer, &Group { path: format!("{}/", group.path), ..group });
                LayerKind::Group
            }
            "imagelayer" => {
                image = layer.context.leniently(|| self.image(layer, group.offset));
                LayerKind::Image
            }
            _ => written.unknown("layer type", &type_name, &TYPES)?,
        };
        let info = &mut self.scene.tile_data.scene.layers[index];
        info.kind = kind;
        info.grids.extend(grid);
        info.image = image;
        Some(())
    }

    fn image(&self, layer: Element<'_>, offset: DVec2) -> Option<ImageInfo> {
        let has_path = |found: &Element<'_>| {
            found.get("source").unwrap_or(*found).text().is_some_and(|it| !it.is_empty())
        };
        layer
            .child("image")
            .filter(|found| found.tag().is_none() || found.get("source").is_some())
            .filter(has_path)?;
        let Image { path, size, transparent } = image(layer)?;
        // Before Tiled 0.15, an image layer had a position in pixels in place of an offset.
        let corner = DVec2::from(["x", "y"].map(|key| layer.number_or(key, 0.0)))
            - self.screen_left * DVec2::X;
        let place = |along: DVec2| {
            let on_screen = corner + along * DVec2::from(size.map(f64::from));
            self.units.point(offset + self.unproject(on_screen)).as_vec2().into()
        };
        Some(ImageInfo {
            image: path,
            transparent,
            rectangle: [0, 0, size[0], size[1]],
            corners: [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y].map(place),
            repeats: ["repeatx", "repeaty"].map(|key| layer.flag_or(key, false)),
        })
    }

    /// Adds a tile layer's grid, and returns its id.
    fn tiles(&mut self, layer: Element<'_>, group: &Group) -> Option<String> {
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
        let areas =
            chunks.iter().filter(|it| it.is_part).map(|it| it.size[0].saturating_mul(it.size[1]));
        let in_chunks = areas.reduce(usize::saturating_add);
        let mut builder = GridBuilder::new(
            (top_left + group.offset, self.pitch),
            size,
            in_chunks,
            self.units,
            layer,
        )?;
        for chunk in chunks.iter().filter(|chunk| !chunk.size.contains(&0)) {
            let mut cells = chunk.read()?;
            self.tilesets.check(&cells, chunk.data)?;
            // A cell that has flip flags and no tile is empty.
            cells.iter_mut().filter(|cell| **cell & TILE_NUMBER == 0).for_each(|cell| *cell = 0);
            let Some(drawn) = &mut builder.drawn else {
                builder.cells = cells;
                continue;
            };
            let [left, top] = [0, 1].map(|axis| (chunk.corner[axis] - corner[axis]) as u32);
            for (row, y) in cells.chunks_exact(chunk.size[0]).zip(top..) {
                drawn.extend(row.iter().zip(left..).map(|(&cell, x)| [x, y, cell]));
            }
        }
        if !size.contains(&0) {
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
        self.depth += 1;
        Some(builder.finish(&group.path, Some(tiling), &mut self.scene.tile_data.grids))
    }
}
