//! Tiled maps, in JSON or XML.

mod cells;
mod layers;
mod objects;
mod properties;
mod tilesets;

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashSet;
use glam::DVec2;
pub(super) use properties::declare;

use super::element::Element;
use super::sketch::{Field, Sketch, Target, Units, Word, key_of};
use crate::diagnostics::{Code, Fault, nearest_help, quoted};
use crate::source::Drawn;
use crate::text::Place;

const ORIENTATIONS: [&str; 5] = ["orthogonal", "isometric", "oblique", "staggered", "hexagonal"];

/// A map that is being read. Its lengths are in pixels.
struct Map {
    sketch: Sketch,
    units: Units,
    layout: String,
    tile_size: DVec2,
    /// From one cell to the next.
    pitch: DVec2,
    tilesets: tilesets::Tilesets,
    /// By file. One that could not be read has been reported.
    templates: BTreeMap<String, Option<Rc<objects::Settings>>>,
    /// Layers' properties, of which only the links are checked.
    layer_fields: Vec<Field>,
    depth: u32,
}

pub(super) fn read(top: Element<'_>) -> Option<Sketch> {
    expect(top, "map", "tilewidth")?;
    let file = top.source.name.rsplit('/').next()?;
    let id = Word { text: key_of(file.split('.').next()?), place: top.place() };
    let title = format!("level {}", quoted(&id.text));
    top.reading.within(
        || title,
        || {
            let mut map = Map::new(id, top)?;
            for entry in top.children("tilesets", &["tileset"]) {
                map.tilesets.add(entry, map.units);
            }
            if top.node().is_some() {
                top.need("layers")?;
            }
            map.layers(top, &layers::Group::default());
            map.sketch.drawn.tilesets = map.tilesets.blobs();
            map.check_links(top);
            Some(map.sketch)
        },
    )
}

/// Checks what a file holds. Old JSON files do not say, and are known by a key.
fn expect(top: Element<'_>, sort: &str, key: &str) -> Option<()> {
    let said = top.tag().map_or_else(|| top.text_at("type"), Into::into);
    if said == sort || (said.is_empty() && top.get(key).is_some()) {
        return Some(());
    }
    top.refuse(
        Code::EditorFile,
        format!("this file is not a Tiled {sort}"),
        if said.is_empty() { said } else { format!("it says that it is a {}", quoted(&said)) },
    )
}

/// Tiled 1.9 wrote `class` where every other version writes `type`.
fn class(holder: Element<'_>) -> Option<Word> {
    let word =
        |key| Some(Word { text: holder.get(key)?.text()?.into(), place: holder.get(key)?.place() });
    ["type", "class"].into_iter().filter_map(word).find(|class| !class.text.is_empty())
}

impl Map {
    fn new(id: Word, top: Element<'_>) -> Option<Self> {
        let tile_size = DVec2::new(
            top.need("tilewidth")?.size()?.into(),
            top.need("tileheight")?.size()?.into(),
        );
        let (layout, pitch) = layout(top, tile_size)?;
        let units = Units { pixels_per_unit: top.reading.pixels_per_unit.unwrap_or(tile_size.y) };
        let size =
            DVec2::from(["width", "height"].map(|key| top.integer_at::<u32>(key).max(1).into()))
                * pitch
                + overhang(&layout, tile_size, pitch);
        let sketch = Sketch {
            id,
            uuid: None,
            class: top.text_at("class"),
            min: units.point(size * DVec2::Y),
            max: units.point(size * DVec2::X),
            fields: properties::read(top),
            objects: Vec::new(),
            drawn: Drawn::default(),
        };
        let (tilesets, templates, layer_fields, depth) = Default::default();
        Some(Self {
            sketch,
            units,
            layout,
            tile_size,
            pitch,
            tilesets,
            templates,
            layer_fields,
            depth,
        })
    }

    fn is_isometric(&self) -> bool {
        self.layout == "isometric"
    }

    /// From a distance on the screen to one along the map's axes.
    fn unproject(&self, screen: DVec2) -> DVec2 {
        let tiles = screen / self.tile_size;
        if self.is_isometric() {
            DVec2::new(tiles.y + tiles.x, tiles.y - tiles.x) * self.pitch
        } else {
            screen
        }
    }

    /// Tiled turns an object on the screen.
    fn turn(&self, along: DVec2, angle: f64) -> DVec2 {
        let (cells, by) = (along / self.pitch, DVec2::new(libm::cos(angle), libm::sin(angle)));
        let screen = if self.is_isometric() {
            DVec2::new(cells.x - cells.y, cells.x + cells.y) * self.tile_size / 2.0
        } else {
            along
        };
        self.unproject(by.rotate(screen))
    }

    fn check_links(&self, top: Element<'_>) {
        // An object that could not be read may be the target.
        if top.reading.faults.borrow().has_errors() {
            return;
        }
        let labels =
            HashSet::from_iter(self.sketch.objects.iter().map(|object| &object.label.text));
        let check = |field: &Field| {
            field.value.each_link(&mut |Target { object, .. }, place: &Place| {
                if !labels.contains(object) {
                    let message = format!(
                        "{} names object {object}, which the map does not have",
                        quoted(&field.name.text)
                    );
                    top.reading.error(
                        Fault::new(Code::UnknownReference, place.clone(), message)
                            .help("pick another object, or clear it"),
                    );
                }
            })
        };
        self.sketch.fields.iter().chain(&self.layer_fields).for_each(check);
        for object in &self.sketch.objects {
            top.reading.within(|| object.title.clone(), || object.fields.iter().for_each(check));
        }
    }
}

/// How far shifted rows or columns, and the points of their cells, reach past the grid.
fn overhang(layout: &str, tile_size: DVec2, pitch: DVec2) -> DVec2 {
    match layout.split('-').nth(1) {
        Some("x") => DVec2::new(tile_size.x - pitch.x, pitch.y / 2.0),
        Some(_) => DVec2::new(pitch.x / 2.0, tile_size.y - pitch.y),
        None => DVec2::ZERO,
    }
}

/// The name of a map's layout, and the distance between its cells.
fn layout(top: Element<'_>, tile_size: DVec2) -> Option<(String, DVec2)> {
    let written = top.need("orientation")?;
    let orientation = written.text()?;
    let side = match &*orientation {
        "orthogonal" | "oblique" => return Some((orientation.into(), tile_size)),
        // Tiled places objects on such a map as if each cell were a square of the tile's height.
        "isometric" => return Some((orientation.into(), DVec2::splat(tile_size.y))),
        "staggered" => 0.0,
        "hexagonal" => top.integer_at::<u32>("hexsidelength").into(),
        _ => {
            return written.refuse(
                Code::EditorFile,
                format!("unknown orientation {}", quoted(&orientation)),
                nearest_help(&orientation, ORIENTATIONS),
            );
        }
    };
    let (axis, mut pitch) = (usize::from(top.text_at("staggeraxis") != "x"), tile_size);
    pitch[axis] = (pitch[axis] + side) / 2.0;
    let shifted = if top.text_at("staggerindex") == "even" { "even" } else { "odd" };
    Some((format!("{orientation}-{}-{shifted}", ["x", "y"][axis]), pitch))
}
