//! The attributes that an object gives or inherits from its template.

use std::rc::Rc;

use glam::DVec2;
use precast_core::pack::blobs::TILE_NUMBER;

use super::properties;
use super::properties::class;
use super::tilesets::{Numbered, Tileset, of_number};
use crate::diagnostics::{Code, LocatedText, quoted};
use crate::import::editors::element::Element;
use crate::import::editors::scene::{Field, ObjectShape, SHAPE_FORMS};

/// The attributes of an object or a template. Lengths are in pixels.
#[derive(Clone, Default)]
pub(super) struct Attributes {
    pub name: String,
    pub class: Option<LocatedText>,
    pub size: DVec2,
    /// The rotation, clockwise and in degrees.
    pub rotation: f64,
    /// For a tile object, the tileset, and the tile's id with the flip flags of a cell.
    pub tile: Option<(Rc<Tileset>, u32)>,
    pub shape: Option<ObjectShape>,
    pub fields: Vec<Field>,
}

impl Attributes {
    /// Replaces each attribute that `object` gives. Its tile's number is looked up in `tilesets`.
    pub fn overridden_by(mut self, object: Element<'_>, tilesets: &[Numbered]) -> Option<Self> {
        if let Some(written) = object.get("gid") {
            let cell: u32 = written.integer()?;
            self.tile = match cell & TILE_NUMBER {
                0 => None,
                number => Some(
                    of_number(tilesets, number, written)
                        .map(|(set, id)| (set, id | cell & !TILE_NUMBER))?,
                ),
            };
        }
        properties::overlay(&mut self.fields, properties::read(object));
        Some(Self {
            name: object.get("name").and_then(Element::text).map_or(self.name, Into::into),
            class: class(object).or(self.class),
            size: DVec2::new(
                object.number_or("width", self.size.x),
                object.number_or("height", self.size.y),
            ),
            rotation: object.number_or("rotation", self.rotation),
            shape: shape(object).or(self.shape),
            ..self
        })
    }
}

pub(super) fn shape(object: Element<'_>) -> Option<ObjectShape> {
    let is_set = |found: &Element<'_>| found.node().is_none_or(|node| node.raw() != "false");
    let (form, found) = SHAPE_FORMS
        .into_iter()
        .find_map(|form| Some((form, object.child(form).filter(is_set)?)))?;
    let mut points = Vec::new();
    let mut text = String::new();
    match (form, found.tag()) {
        ("text", Some(_)) => text = found.content().text()?.into(),
        ("text", None) => text = found.text_at("text"),
        ("polygon" | "polyline", Some(_)) => points = listed_points(found.need("points")?)?,
        ("polygon" | "polyline", None) => {
            let point = |point: Element<'_>| {
                Some(DVec2::new(point.object()?.need("x")?.number()?, point.need("y")?.number()?))
            };
            points = found.items().map(point).collect::<Option<_>>()?;
        }
        _ => {}
    }
    Some(ObjectShape { form, points, text })
}

fn listed_points(list: Element<'_>) -> Option<Vec<DVec2>> {
    let point = |word: &str| {
        let point = word
            .split_once(',')
            .and_then(|(x, y)| Some(DVec2::new(x.parse().ok()?, y.parse().ok()?)));
        point.filter(|point| point.is_finite()).or_else(|| {
            list.refuse(Code::WrongType, format!("{} is not a point", quoted(word)), "")
        })
    };
    list.text()?.split_whitespace().map(point).collect()
}
