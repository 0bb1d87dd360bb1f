//! Reads a map's objects, with what they inherit from their templates, tiles and classes.

use std::rc::Rc;

use glam::DVec2;
use precast_core::pack::blobs::TILE_NUMBER;

use super::attributes::Attributes;
use super::file_type::expect;
use super::map::Map;
use super::properties;
use crate::diagnostics::{Code, LocatedText, quoted};
use crate::import::editors::element::Element;
use crate::import::editors::names::key_of;
use crate::import::editors::scene::{Footprint, Object, ObjectShape};

impl Map<'_> {
    /// Reads an object of the layer with this index and offset.
    pub(super) fn object(&mut self, object: Element<'_>, layer: u32, offset: DVec2) -> Option<()> {
        // Objects had no ids before Tiled 0.11.
        let label = match object.integer_at::<u32>("id") {
            0 => format!("unnumbered-{}", self.scene.objects.len()),
            id => self.label(id),
        };
        let read = || {
            let template =
                object.get("template").map_or(Some(Rc::default()), |path| self.template(path))?;
            object.context.inherit(properties::bytes(&template.fields), &object.place())?;
            let mut attributes =
                Attributes::clone(&template).overridden_by(object, &self.tilesets.own)?;
            self.inherit(&mut attributes, object)?;
            Some(attributes)
        };
        let attributes = object.context.within(|| format!("object {label}"), read)?;
        let label = LocatedText { text: label, place: object.get("id").unwrap_or(object).place() };
        let position = offset + DVec2::from(["x", "y"].map(|key| object.number_or(key, 0.0)));
        self.scene.objects.push(self.placed(attributes, label, (layer, position), object));
        Some(())
    }

    /// A unique label for an object's id. Tiled keeps ids that a merge has repeated, so each repeat
    /// gets a number.
    fn label(&mut self, id: u32) -> String {
        let count = self.ids.entry(id).or_default();
        *count += 1;
        if *count == 1 {
            return id.to_string();
        }
        self.scene.repeated.insert(id.to_string());
        format!("{id}-{count}")
    }

    /// Adds the fields that an object inherits from its tile, and then from its class.
    fn inherit(&mut self, attributes: &mut Attributes, object: Element<'_>) -> Option<()> {
        let Attributes { tile, class, fields, .. } = attributes;
        let mut uses = &["object"][..];
        let of_tile = tile.as_ref().and_then(|(set, cell)| set.tiles.get(&(cell & TILE_NUMBER)));
        if let Some((tile_class, tile_fields)) = of_tile {
            object.context.inherit(properties::bytes(tile_fields), &object.place())?;
            let own = std::mem::replace(fields, tile_fields.clone());
            properties::overlay(fields, own);
            if class.is_none() {
                *class = tile_class.clone();
                uses = &["object", "tile"];
            }
        }
        let name = class.as_ref().map_or("", |class| &class.text);
        self.classes.complete(fields, name, uses, &object.place(), object.context)
    }

    fn template(&mut self, path: Element<'_>) -> Option<Rc<Attributes>> {
        let name = path.file_name()?;
        if let Some(known) = self.templates.get(&name) {
            return known.clone();
        }
        let template = path.open(&name, |top| {
            expect(top, "template", "object")?;
            let tilesets = Vec::from_iter(
                top.child("tileset").map(|entry| self.tilesets.numbered(entry, &self.classes)),
            );
            let object = top
                .child("object")
                .or_else(|| top.refuse(Code::MissingField, "this template has no `object`", ""))?;
            Attributes::default().overridden_by(object.object()?, &tilesets).map(Rc::new)
        });
        self.templates.entry(name).or_insert(template).clone()
    }

    fn placed(
        &self,
        attributes: Attributes,
        label: LocatedText,
        (layer, position): (u32, DVec2),
        object: Element<'_>,
    ) -> Object {
        let Attributes { name, class, is_hidden, mut size, rotation, tile, shape, fields } =
            attributes;
        let mut scale = DVec2::ONE;
        let mut to_center = size / 2.0;
        if let Some((tileset, cell)) = &tile {
            let usual = tileset.size_of(cell & TILE_NUMBER);
            size = DVec2::select(size.cmpeq(DVec2::ZERO), usual, size);
            scale = if usual.min_element() > 0.0 { size / usual } else { scale };
            // On an isometric map the picture stands up from the ground, so its anchor is its place.
            to_center = if self.is_isometric() {
                DVec2::ZERO
            } else {
                (0.5 - tileset.anchor.unwrap_or(DVec2::Y)) * size + tileset.offset * scale
            };
        } else if shape.as_ref().is_some_and(|shape| shape.form.starts_with("po")) {
            // The points of a polygon or a polyline, and a point itself, start from its position.
            to_center = DVec2::ZERO;
        }
        let center = position + self.turn(to_center, rotation);
        let corners = match &shape {
            None => [DVec2::NEG_ONE, DVec2::new(1.0, -1.0), DVec2::ONE, DVec2::new(-1.0, 1.0)]
                .map(|corner| corner * size / 2.0)
                .into(),
            Some(shape) if shape.form == "polygon" => shape.points.clone(),
            Some(_) => Vec::new(),
        };
        let turned = Vec::from_iter(corners.into_iter().map(|corner| self.turn(corner, rotation)));
        let footprint = upright_rectangle(&turned).map(|(min, max)| Footprint {
            center: self.units.point(center + min.midpoint(max)),
            size: self.units.size(max - min),
        });
        let points = |shape: ObjectShape| ObjectShape {
            points: shape.points.iter().map(|&point| self.units.point(point)).collect(),
            ..shape
        };
        Object {
            title: if name.is_empty() {
                format!("object {}", label.text)
            } else {
                format!("object {} {}", label.text, quoted(&name))
            },
            label,
            uuid: None,
            place: object.place(),
            class: class
                .unwrap_or_else(|| LocatedText { text: String::new(), place: object.place() }),
            tags: Vec::from_iter((!name.is_empty()).then(|| key_of(&name))),
            center: self.units.point(center),
            size: self.units.size(size),
            scale,
            rotation: 0.0 - rotation.to_radians(),
            footprint,
            tile: tile.map(|(tileset, cell)| (tileset.blob.name.clone(), cell)),
            shape: shape.map(points),
            name,
            layer,
            is_visible: !is_hidden,
            fields,
        }
    }
}

/// The least and the greatest corner of the upright rectangle that a polygon is, if it is one.
fn upright_rectangle(points: &[DVec2]) -> Option<(DVec2, DVec2)> {
    let min = points.iter().copied().reduce(DVec2::min)?;
    let max = points.iter().copied().reduce(DVec2::max)?;
    // Only the rectangle itself has the whole area of its bounding box.
    let edges = points.iter().zip(points.iter().cycle().skip(1));
    let area = edges.map(|(&from, &to)| (from - min).perp_dot(to - min)).sum::<f64>().abs() / 2.0;
    let whole = (max - min).element_product();
    ((area - whole).abs() <= whole * 1e-6).then_some((min, max))
}
