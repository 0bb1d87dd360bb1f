//! The attributes that an object gives or inherits from its template.

use std::sync::Arc;

use glam::DVec2;
use precast_core::pack::blobs::TILE_NUMBER;

use super::properties;
use super::properties::class;
use super::shapes::shape;
use super::tileset::Tileset;
use super::tilesets::{Numbered, of_number};
use crate::diagnostics::LocatedText;
use crate::import::editors::element::Element;
use crate::import::editors::scene::{Field, ObjectShape};

/// The attributes of an object or a template. Lengths are in pixels.
#[derive(Clone, Default)]
pub(super) struct Attributes {
    pub name: String,
    pub class: Option<LocatedText>,
    pub is_hidden: bool,
    pub size: DVec2,
    /// The rotation, clockwise and in degrees.
    pub rotation: f64,
    /// For a tile object, the tileset, and the tile's id with the flip flags of a cell.
    pub tile: Option<(Arc<Tileset>, u32)>,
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
            is_hidden: !object.context.leniently(|| object.flag_or("visible", !self.is_hidden)),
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
