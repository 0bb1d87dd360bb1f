//! Objects, with what they have from their templates and their tiles.

use std::rc::Rc;

use glam::DVec2;
use precast_core::pack::blobs::TILE_NUMBER;

use super::tilesets::{Numbered, Tileset, of_number};
use super::{Map, class, expect, properties};
use crate::diagnostics::{Code, quoted};
use crate::editors::element::Element;
use crate::editors::sketch::{FORMS, Field, Footprint, Object, Outline, Word, key_of};

/// What an object or a template says. Its lengths are in pixels.
#[derive(Clone, Default)]
pub(super) struct Settings {
    name: String,
    class: Option<Word>,
    size: DVec2,
    /// Clockwise, in degrees.
    rotation: f64,
    /// Its id, with the flags of a cell.
    tile: Option<(Rc<Tileset>, u32)>,
    outline: Option<Outline>,
    fields: Vec<Field>,
}

impl Settings {
    /// These, with whatever `object` says in their place. Its tile is numbered by `tilesets`.
    fn under(mut self, object: Element<'_>, tilesets: &[Numbered]) -> Option<Self> {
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
            outline: outline(object).or(self.outline),
            ..self
        })
    }
}

impl Map {
    pub(super) fn object(&mut self, object: Element<'_>, offset: DVec2) -> Option<()> {
        // Objects had no ids before Tiled 0.11.
        let label = match object.integer_at::<u32>("id") {
            0 => format!("unnumbered-{}", self.sketch.objects.len()),
            id => self.label(id),
        };
        let settings = object.reading.within(
            || format!("object {label}"),
            || {
                let template = object
                    .get("template")
                    .map_or(Some(Rc::default()), |path| self.template(path))?;
                object.reading.inherit(properties::bytes(&template.fields), &object.place())?;
                let mut settings = Settings::clone(&template).under(object, &self.tilesets.own)?;
                self.inherit(&mut settings, object)?;
                Some(settings)
            },
        )?;
        let label = Word { text: label, place: object.get("id").unwrap_or(object).place() };
        let position = offset + DVec2::from(["x", "y"].map(|key| object.number_or(key, 0.0)));
        self.sketch.objects.push(self.placed(settings, label, position, object));
        Some(())
    }

    /// Tiled keeps ids that a merge has repeated. The first object keeps its own, and the rest are numbered.
    fn label(&mut self, id: u32) -> String {
        let count = self.ids.entry(id).or_default();
        *count += 1;
        if *count == 1 {
            return id.to_string();
        }
        self.sketch.repeated.insert(id.to_string());
        format!("{id}-{count}")
    }

    /// Adds what an object has from its tile, and then from its class.
    fn inherit(&mut self, settings: &mut Settings, object: Element<'_>) -> Option<()> {
        let Settings { tile, class, fields, .. } = settings;
        let mut uses = &["object"][..];
        let of_tile = tile.as_ref().and_then(|(set, cell)| set.tiles.get(&(cell & TILE_NUMBER)));
        if let Some((tile_class, tile_fields)) = of_tile {
            object.reading.inherit(properties::bytes(tile_fields), &object.place())?;
            let own = std::mem::replace(fields, tile_fields.clone());
            properties::overlay(fields, own);
            if class.is_none() {
                *class = tile_class.clone();
                uses = &["object", "tile"];
            }
        }
        let name = class.as_ref().map_or("", |class| &class.text);
        self.classes.complete(fields, name, uses, &object.place(), object.reading)
    }

    fn template(&mut self, path: Element<'_>) -> Option<Rc<Settings>> {
        let name = path.reading.name(path)?;
        if let Some(known) = self.templates.get(&name) {
            return known.clone();
        }
        let template = path.reading.open(&name, path, |top| {
            expect(top, "template", "object")?;
            let tilesets = Vec::from_iter(
                top.child("tileset").map(|entry| self.tilesets.numbered(entry, self.units)),
            );
            let object = top
                .child("object")
                .or_else(|| top.refuse(Code::MissingField, "this template has no `object`", ""))?;
            Settings::default().under(object.object()?, &tilesets).map(Rc::new)
        });
        self.templates.entry(name).or_insert(template).clone()
    }

    fn placed(
        &self,
        settings: Settings,
        label: Word,
        position: DVec2,
        object: Element<'_>,
    ) -> Object {
        let Settings { name, class, mut size, rotation, tile, outline, fields } = settings;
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
        } else if outline.as_ref().is_some_and(|outline| outline.form.starts_with("po")) {
            // The points of a polygon or a polyline, and a point itself, start from its position.
            to_center = DVec2::ZERO;
        }
        let center = position + self.turn(to_center, rotation);
        let corners = match &outline {
            None => [DVec2::NEG_ONE, DVec2::new(1.0, -1.0), DVec2::ONE, DVec2::new(-1.0, 1.0)]
                .map(|corner| corner * size / 2.0)
                .into(),
            Some(outline) if outline.form == "polygon" => outline.points.clone(),
            Some(_) => Vec::new(),
        };
        let turned = Vec::from_iter(corners.into_iter().map(|corner| self.turn(corner, rotation)));
        let footprint = upright_rectangle(&turned).map(|(min, max)| Footprint {
            center: self.units.point(center + min.midpoint(max)),
            size: self.units.size(max - min),
        });
        let points = |outline: Outline| Outline {
            points: outline.points.iter().map(|&point| self.units.point(point)).collect(),
            ..outline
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
            class: class.unwrap_or_else(|| Word { text: String::new(), place: object.place() }),
            tags: Vec::from_iter((!name.is_empty()).then(|| key_of(&name))),
            center: self.units.point(center),
            size: self.units.size(size),
            scale,
            rotation: 0.0 - rotation.to_radians(),
            footprint,
            tile: tile.map(|(tileset, cell)| (tileset.blob.name.clone(), cell)),
            outline: outline.map(points),
            fields,
        }
    }
}

/// The least and the greatest corner of the upright rectangle that a polygon is, if it is one.
fn upright_rectangle(points: &[DVec2]) -> Option<(DVec2, DVec2)> {
    let min = points.iter().copied().reduce(DVec2::min)?;
    let max = points.iter().copied().reduce(DVec2::max)?;
    // No other outline has all the area of its bounds.
    let edges = points.iter().zip(points.iter().cycle().skip(1));
    let area = edges.map(|(&from, &to)| (from - min).perp_dot(to - min)).sum::<f64>().abs() / 2.0;
    let whole = (max - min).element_product();
    ((area - whole).abs() <= whole * 1e-6).then_some((min, max))
}

fn outline(object: Element<'_>) -> Option<Outline> {
    let is_set = |found: &Element<'_>| found.node().is_none_or(|node| node.raw() != "false");
    let (form, found) =
        FORMS.into_iter().find_map(|form| Some((form, object.child(form).filter(is_set)?)))?;
    let (mut points, mut text) = Default::default();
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
    Some(Outline { form, points, text })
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
