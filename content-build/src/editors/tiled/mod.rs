//! Tiled maps, in JSON or XML.

mod cells;
mod classes;
mod layers;
mod objects;
mod project;
mod properties;
mod tilesets;

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashSet;
use glam::DVec2;
pub(super) use project::{Projects, is_object_types};

use super::element::Element;
use super::import::Import;
use super::reading::Reading;
use super::sketch::{Field, Sketch, Target, Units, Word, ambiguous_link, key_of};
use super::vocabulary::Vocabulary;
use crate::conventions::Naming;
use crate::diagnostics::{Code, Fault, Faults, nearest_help, quoted};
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
    /// How far the points of the last staggered row or column reach past its cells.
    points: DVec2,
    classes: classes::Classes,
    /// How many objects have each id.
    ids: foldhash::HashMap<u32, u32>,
    tilesets: tilesets::Tilesets,
    /// By file. One that could not be read has been reported.
    templates: BTreeMap<String, Option<Rc<objects::Settings>>>,
    /// Layers' properties, of which only the links are checked.
    layer_fields: Vec<Field>,
    depth: u32,
}

/// The classes that the map can use go to `vocabulary`, if there is one.
pub(super) fn read(
    top: Element<'_>,
    naming: &Naming,
    vocabulary: Option<&mut Vocabulary>,
) -> Option<Sketch> {
    expect(top, "map", "tilewidth")?;
    let id = Word { text: key_of(&naming.id_of_file(&top.source.name)), place: top.place() };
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
            // Tiled stands a picture on the lowest point of its cell, which lies in the next row.
            map.sketch.drawn.tilesets = map.tilesets.blobs(map.units.point(map.points * DVec2::Y));
            let class = top.text_at("class");
            map.classes.complete(
                &mut map.sketch.fields,
                &class,
                &["map"],
                &top.place(),
                top.reading,
            )?;
            if let Some(vocabulary) = vocabulary {
                map.classes.declare(&class, vocabulary, top.reading)?;
            }
            map.check_links(top);
            Some(map.sketch)
        },
    )
}

/// Tells `vocabulary` of the classes in a project that comes with no map.
pub(super) fn declare(
    project: &str,
    import: &Import<'_>,
    vocabulary: &mut Vocabulary,
    faults: &mut Faults,
) {
    let reading = Reading::new(import, faults);
    let projects = import.projects.of_map(project, import).unwrap_or_default();
    classes::Classes::new(projects).declare("", vocabulary, &reading);
    faults.merge(reading.faults.into_inner());
}

/// Checks what a file holds. Old JSON files do not say, and are known by a key.
fn expect(top: Element<'_>, sort: &str, key: &str) -> Option<()> {
    let said = top.object()?.tag().map_or_else(|| top.text_at("type"), Into::into);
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
        let (layout, pitch, points) = layout(top, tile_size)?;
        let import = top.reading.import;
        let units = Units { pixels_per_unit: import.pixels_per_unit.unwrap_or(tile_size.y) };
        let projects = import.projects.of_map(&top.source.name, import).unwrap_or_else(|| {
            top.reading.faults.borrow_mut().consequence();
            Vec::new()
        });
        let size =
            DVec2::from(["width", "height"].map(|key| top.integer_at::<u32>(key).max(1).into()))
                * pitch
                + points
                + shift(&layout, pitch);
        let sketch = Sketch {
            id,
            uuid: None,
            min: units.point(size * DVec2::Y),
            max: units.point(size * DVec2::X),
            fields: properties::read(top),
            objects: Vec::new(),
            repeated: Default::default(),
            drawn: Drawn::default(),
        };
        let (tilesets, templates, layer_fields, depth) = Default::default();
        Some(Self {
            sketch,
            units,
            layout,
            tile_size,
            pitch,
            points,
            classes: classes::Classes::new(projects),
            ids: Default::default(),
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

    /// Tiled turns an object on the screen, by degrees clockwise.
    fn turn(&self, along: DVec2, degrees: f64) -> DVec2 {
        let cells = along / self.pitch;
        let by = DVec2::new(libm::cos(degrees.to_radians()), libm::sin(degrees.to_radians()));
        // A right angle is exact, though its radians are not.
        let by = if degrees % 90.0 == 0.0 { by.round() } else { by };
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
                if self.sketch.repeated.contains(object) {
                    top.reading.error(ambiguous_link(object, place));
                } else if !labels.contains(object) {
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

/// How far every other row or column is shifted.
fn shift(layout: &str, pitch: DVec2) -> DVec2 {
    match layout.split('-').nth(1) {
        Some("x") => DVec2::new(0.0, pitch.y / 2.0),
        Some(_) => DVec2::new(pitch.x / 2.0, 0.0),
        None => DVec2::ZERO,
    }
}

/// The name of a map's layout, its `pitch` and its `points`.
fn layout(top: Element<'_>, tile_size: DVec2) -> Option<(String, DVec2, DVec2)> {
    let written = top.need("orientation")?;
    let orientation = written.text()?;
    let side = match &*orientation {
        "orthogonal" | "oblique" => return Some((orientation.into(), tile_size, DVec2::ZERO)),
        // Tiled places objects on such a map as if each cell were a square of the tile's height.
        "isometric" => return Some((orientation.into(), DVec2::splat(tile_size.y), DVec2::ZERO)),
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
    // Tiled halves in whole pixels, across the rows as well as along them.
    let axis = usize::from(top.text_at("staggeraxis") != "x");
    let mut points = DVec2::ZERO;
    points[axis] = ((tile_size[axis] - side) / 2.0).trunc();
    let mut pitch = (tile_size / 2.0).trunc() * 2.0;
    pitch[axis] = points[axis] + side;
    let shifted = if top.text_at("staggerindex") == "even" { "even" } else { "odd" };
    Some((format!("{orientation}-{}-{shifted}", ["x", "y"][axis]), pitch, points))
}
