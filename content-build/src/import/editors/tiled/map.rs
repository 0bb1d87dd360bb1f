//! The state of a map that is being read, and the geometry of its layout.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashSet;
use glam::DVec2;

use super::attributes::Attributes;
use super::classes::Classes;
use super::project::Projects;
use super::properties;
use super::shapes::turned;
use super::tilesets::{SharedTilesets, Tilesets};
use crate::diagnostics::{Code, Fault, LocatedText, Place, quoted};
use crate::import::editors::element::Element;
use crate::import::editors::scene::{Field, Scene, Target, Units, ambiguous_link};

const ORIENTATIONS: [&str; 5] = ["orthogonal", "isometric", "oblique", "staggered", "hexagonal"];

/// A map that is being read. Its lengths are in pixels.
pub(super) struct Map<'a> {
    pub scene: Scene,
    pub units: Units,
    pub layout: String,
    pub tile_size: DVec2,
    /// The distance from one cell to the next.
    pub pitch: DVec2,
    /// How far the tips of the last staggered row or column reach past its cells.
    pub overhang: DVec2,
    /// How far left of the map's origin the screen's is, which on an isometric map is half its width.
    pub screen_left: f64,
    pub classes: Classes,
    /// The same, for layers, whose faults are only warnings.
    pub layer_classes: Classes,
    /// How many objects have each id.
    pub ids: foldhash::HashMap<u32, u32>,
    pub tilesets: Tilesets<'a>,
    /// The templates, by file name. `None` is one whose fault has been reported.
    pub templates: BTreeMap<String, Option<Rc<Attributes>>>,
    /// Layers' properties, whose links are checked.
    pub layer_fields: Vec<Field>,
    pub depth: u32,
}

impl<'a> Map<'a> {
    pub fn new(
        id: LocatedText,
        top: Element<'_>,
        projects: &Projects,
        tilesets: &'a SharedTilesets,
    ) -> Option<Self> {
        let tile_size = DVec2::new(
            top.need("tilewidth")?.size()?.into(),
            top.need("tileheight")?.size()?.into(),
        );
        let (layout, pitch, overhang) = layout(top, tile_size)?;
        let build = top.context.build;
        let units = Units { pixels_per_unit: build.pixels_per_unit.unwrap_or(tile_size.y) };
        let projects = projects.of_map(&top.source.name, top.context).unwrap_or_else(|| {
            top.context.faults.borrow_mut().suppress();
            Vec::new()
        });
        let cells: [f64; 2] =
            ["width", "height"].map(|key| top.integer_at::<u32>(key).max(1).into());
        let size = DVec2::from(cells) * pitch + overhang + shift(&layout, pitch);

        Some(Self {
            scene: Scene::new(id, size, units, properties::read(top)),
            units,
            screen_left: if layout == "isometric" { cells[1] * tile_size.x / 2.0 } else { 0.0 },
            layout,
            tile_size,
            pitch,
            overhang,
            layer_classes: Classes::new(projects.clone()),
            classes: Classes::new(projects),
            ids: Default::default(),
            tilesets: Tilesets::new(tilesets),
            templates: BTreeMap::new(),
            layer_fields: Vec::new(),
            depth: 0,
        })
    }

    pub fn is_isometric(&self) -> bool {
        self.layout == "isometric"
    }

    /// Converts a distance on the screen to one along the map's axes.
    pub fn unproject(&self, screen: DVec2) -> DVec2 {
        let tiles = screen / self.tile_size;
        if self.is_isometric() {
            DVec2::new(tiles.y + tiles.x, tiles.y - tiles.x) * self.pitch
        } else {
            screen
        }
    }

    /// Rotates a distance along the map's axes as Tiled rotates an object: on the screen, by
    /// degrees clockwise.
    pub fn turn(&self, along: DVec2, degrees: f64) -> DVec2 {
        let cells = along / self.pitch;
        let screen = if self.is_isometric() {
            DVec2::new(cells.x - cells.y, cells.x + cells.y) * self.tile_size / 2.0
        } else {
            along
        };
        self.unproject(turned(screen, degrees))
    }

    pub fn check_links(&self, top: Element<'_>) {
        // An object that could not be read may be the target.
        if top.context.faults.borrow().has_errors() {
            return;
        }
        let labels = HashSet::from_iter(self.scene.objects.iter().map(|object| &object.label.text));
        let check = |field: &Field| {
            field.value.each_link(&mut |Target { object, .. }, place: &Place| {
                if self.scene.repeated.contains(object) {
                    top.context.error(ambiguous_link(object, place));
                } else if !labels.contains(object) {
                    let message = format!(
                        "{} names object {object}, which the map does not have",
                        quoted(&field.name.text)
                    );
                    top.context.error(
                        Fault::new(Code::UnknownReference, place.clone(), message)
                            .help("pick another object, or clear it"),
                    );
                }
            })
        };
        self.scene.fields.iter().chain(&self.layer_fields).for_each(check);
        for object in &self.scene.objects {
            top.context.within(|| object.title.clone(), || object.fields.iter().for_each(check));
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

/// The name of a map's layout, its `pitch` and its `overhang`.
fn layout(top: Element<'_>, tile_size: DVec2) -> Option<(String, DVec2, DVec2)> {
    let written = top.need("orientation")?;
    let orientation = written.text()?;
    let side = match &*orientation {
        "orthogonal" | "oblique" => return Some((orientation.into(), tile_size, DVec2::ZERO)),
        // Tiled places objects on such a map as if each cell were a square of the tile's height.
        "isometric" => return Some((orientation.into(), DVec2::splat(tile_size.y), DVec2::ZERO)),
        "staggered" => 0.0,
        "hexagonal" => top.integer_at::<u32>("hexsidelength").into(),
        _ => return written.unknown("orientation", &orientation, &ORIENTATIONS),
    };
    // Tiled halves in whole pixels, across the rows as well as along them.
    let axis = usize::from(top.text_at("staggeraxis") != "x");
    let mut overhang = DVec2::ZERO;
    overhang[axis] = ((tile_size[axis] - side) / 2.0).trunc();
    let mut pitch = (tile_size / 2.0).trunc() * 2.0;
    pitch[axis] = overhang[axis] + side;
    let shifted = if top.text_at("staggerindex") == "even" { "even" } else { "odd" };
    Some((format!("{orientation}-{}-{shifted}", ["x", "y"][axis]), pitch, overhang))
}
