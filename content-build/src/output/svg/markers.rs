//! Draws a level's entities, and their links.

use std::collections::BTreeMap;
use std::io::{self, Write};

use glam::Vec2;
use precast_core::catalog::{EntityValues, Level};
use precast_core::model::{Model, RecordShape, Shape, SpanSort, Structure, Target};
use precast_core::schema::value::Value;

use super::page::{Page, escaped, hue};
use super::pictures::Pictures;

/// More names than this would hide the level.
const MOST_LABELS: usize = 200;

/// An entity that has a position.
pub(super) struct Marker<'a> {
    id: &'a str,
    kind: &'a str,
    pub center: Vec2,
    half_extent: Vec2,
    rotation: f32,
    /// The points of a polygon or a polyline, relative to the entity's position.
    outline: Vec<Vec2>,
    /// The entities that it links to, each as `id` or `level/id`.
    targets: Vec<String>,
    /// The fields of its `editor.tile`.
    tile: Option<Value>,
}

impl<'a> Marker<'a> {
    pub fn new(entity: EntityValues<'a>, model: &Model) -> Option<Self> {
        let transform = &entity.components.iter().find(|(at, _)| Some(*at) == model.transform())?.1;
        let pair = |value: &Value| match value {
            Value::List(lanes) => {
                Some(Vec2::new(lanes.first()?.as_f64()? as f32, lanes.get(1)?.as_f64()? as f32))
            }
            _ => None,
        };
        let number = |key| Some(transform.get(key)?.as_f64()? as f32);
        let position = model.position_field()?;
        let half_extent =
            entity.components.iter().find_map(|(_, fields)| pair(fields.get("half_extent")?));
        let mut targets = Vec::new();
        let mut outline = Vec::new();
        for (at, fields) in &entity.components {
            links_of(model, &model.components()[*at].record, fields, &mut targets);
            if let Some(Value::List(points)) = fields.get("form").and(fields.get("points")) {
                outline.extend(points.iter().filter_map(pair));
            }
        }
        Some(Self {
            id: entity.id,
            kind: entity.kind.unwrap_or_default(),
            center: pair(transform.get(&position.name.id)?)
                .or_else(|| Some(Vec2::new(number("x")?, number("y")?)))?,
            half_extent: half_extent
                .or_else(|| Some(pair(transform.get("size")?)? / 2.0))
                .unwrap_or_default()
                * transform.get("scale").and_then(pair).unwrap_or(Vec2::ONE),
            rotation: number("rotation")
                .or_else(|| about_z(transform.get("rotation")?))
                .unwrap_or_default(),
            outline,
            targets,
            tile: entity
                .components
                .iter()
                .find(|(at, _)| Some(*at) == model.component("editor.tile"))
                .map(|it| it.1.clone()),
        })
    }

    /// Draws a tile object as its picture, and returns whether it could.
    fn draw_tile<'l>(
        &self,
        level: Level<'l>,
        page: &mut Page<impl Write>,
        pictures: &mut Pictures<'l>,
    ) -> io::Result<bool> {
        let field = |key| self.tile.as_ref()?.get(key);
        let tileset =
            level.tilesets().find(|it| Some(it.name()) == field("tileset").and_then(Value::as_str));
        let picture = tileset.and_then(|tileset| tileset.picture(field("id")?.as_f64()? as u32));
        let Some(picture) = picture else { return Ok(false) };
        let flips = ["flip_x", "flip_y"]
            .map(|key| if field(key) == Some(&Value::Boolean(true)) { -1.0 } else { 1.0 });
        let half = self.half_extent * page.scale;
        // On an isometric map the picture stands on the entity's position.
        let lift = if page.is_isometric() { Vec2::Y * half } else { Vec2::ZERO };
        let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|corner| {
            page.point(self.center)
                + Vec2::from_angle(-self.rotation)
                    .rotate(Vec2::from(corner) * Vec2::from(flips) * half - lift)
        });
        let is_shown =
            level.editor().and_then(|editor| editor.object(self.id)).is_none_or(|it| it.is_visible);
        pictures.draw(picture, corners, if is_shown { 1.0 } else { 0.1 }, &mut page.out)
    }
}

fn about_z(quaternion: &Value) -> Option<f32> {
    let Value::List(lanes) = quaternion else { return None };
    Some(2.0 * libm::atan2(lanes.get(2)?.as_f64()?, lanes.get(3)?.as_f64()?) as f32)
}

/// Adds to `targets` the links in the exported value of a record.
fn links_of(model: &Model, record: &RecordShape, value: &Value, targets: &mut Vec<String>) {
    for field in &record.fields {
        value.get(&field.name.id).inspect(|value| links(model, &field.shape, value, targets));
    }
}

fn links(model: &Model, shape: &Shape, value: &Value, targets: &mut Vec<String>) {
    let item = match shape.structure() {
        Structure::Reference(Target::Entity | Target::FarEntity) => {
            return targets.extend(value.as_str().map(String::from));
        }
        Structure::Optional(inner) => return links(model, inner, value, targets),
        Structure::Record(record) => {
            return links_of(model, &model.records()[record], value, targets);
        }
        Structure::Union(union) => {
            let tag = value.get(&model.unions()[union].tag).and_then(Value::as_str);
            let variant = model.variants(union).find(|variant| tag == Some(&variant.name.id));
            return variant
                .into_iter()
                .for_each(|variant| links_of(model, variant, value, targets));
        }
        Structure::Reference(Target::Span(ty)) if ty.sort == SpanSort::Boxed => {
            return links(model, model.item(ty), value, targets);
        }
        Structure::Reference(Target::Span(ty)) => model.item(ty),
        Structure::Sequence(sequence) => sequence.item,
        Structure::Scalar(_) | Structure::Reference(_) => return,
    };
    match value {
        Value::List(items) => items.iter().for_each(|value| links(model, item, value, targets)),
        Value::Object(map) => map.iter().for_each(|(_, value)| links(model, item, value, targets)),
        _ => {}
    }
}

pub(super) fn draw<'a>(
    markers: &[Marker<'_>],
    level: Level<'a>,
    page: &mut Page<impl Write>,
    pictures: &mut Pictures<'a>,
) -> io::Result<()> {
    let places = BTreeMap::from_iter(
        markers.iter().map(|marker| (marker.id, page.point(marker.center).to_array())),
    );
    let mut kinds = BTreeMap::new();
    for marker in markers {
        let next = kinds.len() as u32;
        let [x, y] = places[marker.id];
        let color = hue(*kinds.entry(marker.kind).or_insert(next));
        let [width, height] =
            (marker.half_extent * 2.0 * page.scale).max(Vec2::splat(8.0)).to_array();
        if !marker.outline.is_empty() {
            let turn = Vec2::from_angle(marker.rotation);
            let points =
                page.points(marker.outline.iter().map(|&point| marker.center + turn.rotate(point)));
            writeln!(
                page.out,
                r#"<polyline points="{points}" fill="none" stroke="hsl({color},75%,55%)" stroke-width="2"/>"#
            )?;
        }
        if marker.draw_tile(level, page, pictures)? {
            continue;
        }
        let left = x - width / 2.0;
        let top = y - height / 2.0;
        let turn = 0.0 - marker.rotation.to_degrees();
        write!(
            page.out,
            r#"<rect class="entity" x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height:.1}" rx="4" transform="rotate({turn:.1} {x:.1} {y:.1})" "#
        )?;
        writeln!(
            page.out,
            r#"fill="hsl({color},75%,55%)"><title>{}</title></rect>"#,
            escaped(&format!("{} ({})", marker.id, marker.kind))
        )?;
        if markers.len() <= MOST_LABELS {
            // An editor's ids are numbers and UUIDs, which say less than a kind.
            let is_readable = marker.id.len() < 24 && marker.id.starts_with(char::is_alphabetic);
            writeln!(
                page.out,
                r#"<text x="{x:.1}" y="{:.1}">{}</text>"#,
                top - 4.0,
                escaped(if is_readable { marker.id } else { marker.kind })
            )?;
        }
    }
    let links = markers.iter().flat_map(|it| it.targets.iter().map(move |target| (it, target)));
    for (marker, target) in links {
        let [x, y] = places[marker.id];
        let (far, id) = target.split_once('/').unwrap_or((level.name(), target));
        match places.get(id) {
            _ if far != level.name() => writeln!(
                page.out,
                r#"<text x="{:.1}" y="{:.1}">→ {}</text>"#,
                x + 8.0,
                y + 16.0,
                escaped(far)
            )?,
            Some([to_x, to_y]) => writeln!(
                page.out,
                r#"<line class="link" x1="{x:.1}" y1="{y:.1}" x2="{to_x:.1}" y2="{to_y:.1}"/>"#
            )?,
            None => {}
        }
    }
    Ok(())
}
