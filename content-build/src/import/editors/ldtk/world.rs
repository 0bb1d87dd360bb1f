//! Where each level of an LDtk project lies in its world, and what is behind it.

use glam::DVec2;
use precast_core::pack::editors::{ImageInfo, LayerKind, WorldPlace};

use super::project::Project;
use crate::import::editors::element::Element;
use crate::import::editors::kept::plain_layer;
use crate::import::editors::scene::Scene;

/// Lays out the levels of one world, in order.
pub(super) struct Layout {
    world: String,
    /// In a linear layout, the axis that levels follow each other along. LDtk stores no position for those.
    along: Option<DVec2>,
    next: DVec2,
    order: u32,
}

impl Layout {
    pub fn new(world: Element<'_>) -> Self {
        world.context.leniently(|| {
            let along = match &*world.text_at("worldLayout") {
                "LinearHorizontal" => Some(DVec2::X),
                "LinearVertical" => Some(DVec2::Y),
                _ => None,
            };
            Self { world: world.text_at("identifier"), along, next: DVec2::ZERO, order: 0 }
        })
    }

    pub fn place(&mut self, level: Element<'_>, project: &Project) -> WorldPlace {
        level.context.leniently(|| {
            let pair = |keys: [&str; 2]| DVec2::from(keys.map(|key| level.number_or(key, 0.0)));
            let position = self.along.map_or_else(|| pair(["worldX", "worldY"]), |_| self.next);
            self.next +=
                self.along.map(|along| along * pair(["pxWid", "pxHei"])).unwrap_or_default();
            self.order += 1;
            let neighbour = |it: Element<'_>| {
                Some([project.levels.get(&it.text_at("levelIid"))?.clone(), it.text_at("dir")])
            };
            WorldPlace {
                world: self.world.clone(),
                position: project.units.point(position).as_vec2().into(),
                depth: level.integer_at("worldDepth"),
                order: self.order - 1,
                neighbours: level
                    .children("__neighbours", &[])
                    .into_iter()
                    .filter_map(neighbour)
                    .collect(),
            }
        })
    }
}

/// Gives a scene its colour, and its image as its lowest layer.
pub(super) fn add_background(level: Element<'_>, project: &Project, scene: &mut Scene) {
    let kept = &mut scene.tile_data.scene;
    kept.background = level.color_at("__bgColor");
    let Some(path) = level.get("bgRelPath") else { return };
    let numbers = |key| {
        let items = level.get("__bgPos")?.get(key)?.items();
        items.map(Element::number).collect::<Option<Vec<_>>>()
    };
    let pair = |key| Some(DVec2::from(<[_; 2]>::try_from(numbers(key)?).ok()?));
    let crop: [f64; 4] = numbers("cropRect").and_then(|it| it.try_into().ok()).unwrap_or_default();
    let corner = pair("topLeftPx").unwrap_or_default();
    let size = DVec2::new(crop[2], crop[3]) * pair("scale").unwrap_or(DVec2::ONE);
    let corners = [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y];
    let mut layer = plain_layer("background".into(), LayerKind::Image);
    layer.image = Some(ImageInfo {
        // Its path starts from the project's folder, even in a level's own file.
        image: path.image_path_from(&project.file),
        transparent: None,
        rectangle: crop.map(|pixels| pixels.round() as u32),
        corners: corners.map(|it| project.units.point(corner + it * size).as_vec2().into()),
        repeats: [level.text_at("bgPos") == "Repeat"; 2],
    });
    kept.layers.push(layer);
}
