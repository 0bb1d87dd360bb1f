//! Draws a level as an SVG picture.

use std::collections::BTreeMap;
use std::io::{self, Write};

use glam::Vec2;
use precast_core::catalog::{Bounds, EntityValues, Grid, Level};
use precast_core::model::{Model, RecordShape, Shape, SpanSort, Structure, Target};
use precast_core::schema::value::Value;

use crate::diagnostics::printable;

/// The longer side of the level, and the margin around it, in the picture's pixels.
const SIDE: f32 = 1200.0;
const MARGIN: f32 = 48.0;
/// More names than this would hide the level.
const MOST_LABELS: usize = 200;
const STYLE: &str = "text{font:12px sans-serif;fill:#f2f2f2;stroke:#14161c;stroke-width:3;paint-order:stroke}\
.entity{stroke:#f2f2f2;fill-opacity:.75}.entity+text{text-anchor:middle}.link{stroke:#ffd166;stroke-width:1.5;marker-end:url(#arrow)}";

/// Draws a level's bounds, grids, static boxes, entities and links. Each tile, cell value and kind has a colour;
/// no image is used.
pub fn svg(level: Level<'_>, mut out: impl Write) -> io::Result<()> {
    let model = &**level.catalog().model();
    let entities = level.export(true).map_err(io::Error::other)?;
    let markers = Vec::from_iter(entities.filter_map(|entity| Marker::new(entity, model)));
    let boxes =
        level.boxes().iter().map(|it| [it.center - it.half_extent, it.center + it.half_extent]);
    let corners = markers.iter().map(|marker| marker.center).chain(boxes.clone().flatten());
    let all = corners
        .fold(level.bounds(), |all, at| Bounds { min: all.min.min(at), max: all.max.max(at) });
    let scale = SIDE / (all.max - all.min).max_element();
    let size = (all.max - all.min) * scale + 2.0 * MARGIN;
    let mut page = Page { out: &mut out, top_left: Vec2::new(all.min.x, all.max.y), scale };
    writeln!(
        page.out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0}" height="{1:.0}" viewBox="0 0 {0:.0} {1:.0}">"#,
        size.x, size.y
    )?;
    writeln!(page.out, "<style>{STYLE}</style>")?;
    writeln!(
        page.out,
        r##"<marker id="arrow" viewBox="0 0 8 8" refX="11" refY="4" markerWidth="7" markerHeight="7" orient="auto"><path d="M0 0L8 4L0 8z" fill="#ffd166"/></marker>"##
    )?;
    writeln!(
        page.out,
        r##"<rect width="100%" height="100%" fill="#14161c"/><text x="{MARGIN}" y="24">{}</text>"##,
        escaped(level.name())
    )?;
    page.rectangle(level.bounds(), r##"fill="#1f232d" stroke="#596273""##)?;
    let mut grids = Vec::from_iter(level.grids());
    // Grids that gameplay reads are drawn over the tile layers.
    grids.sort_by_key(|grid| grid.tile_layer().map_or(u32::MAX, |layer| layer.depth()));
    grids.into_iter().try_for_each(|grid| page.grid(grid))?;
    for [min, max] in boxes {
        page.rectangle(Bounds { min, max }, r##"fill="#596273""##)?;
    }
    page.entities(&markers, level.name())?;
    writeln!(out, "</svg>")
}

/// An entity that has a position.
struct Marker<'a> {
    id: &'a str,
    kind: &'a str,
    center: Vec2,
    half_extent: Vec2,
    rotation: f32,
    /// The points of a polygon or a polyline, relative to the entity's position.
    outline: Vec<Vec2>,
    /// The entities that it links to, each as `id` or `level/id`.
    targets: Vec<String>,
}

impl<'a> Marker<'a> {
    fn new(entity: EntityValues<'a>, model: &Model) -> Option<Self> {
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
        })
    }
}

fn about_z(quaternion: &Value) -> Option<f32> {
    let Value::List(lanes) = quaternion else { return None };
    Some(2.0 * libm::atan2(lanes.get(2)?.as_f64()?, lanes.get(3)?.as_f64()?) as f32)
}

/// How far a tile of a staggered or hexagonal layer is drawn from its cell.
fn stagger(layout: &str, grid: Grid<'_>, cell: Bounds) -> Vec2 {
    let from_top_left = (cell.min - grid.cell_bounds(0, grid.height().saturating_sub(1)).min).abs()
        / grid.cell_size();
    let is_shifted = |index: f32| (index.round() % 2.0 == 1.0) == layout.ends_with("odd");
    match layout.split('-').nth(1) {
        Some("x") if is_shifted(from_top_left.x) => grid.cell_size() * Vec2::new(0.0, -0.5),
        Some("y") if is_shifted(from_top_left.y) => grid.cell_size() * Vec2::new(0.5, 0.0),
        _ => Vec2::ZERO,
    }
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

/// The picture that is being written, and the mapping from world units to its pixels.
struct Page<W> {
    out: W,
    top_left: Vec2,
    scale: f32,
}

impl<W: Write> Page<W> {
    fn point(&self, at: Vec2) -> [f32; 2] {
        ((at - self.top_left) * Vec2::new(1.0, -1.0) * self.scale + MARGIN).into()
    }

    fn rectangle(&mut self, Bounds { min, max }: Bounds, attributes: &str) -> io::Result<()> {
        let [x, y] = self.point(Vec2::new(min.x, max.y));
        let [width, height] = ((max - min) * self.scale).to_array();
        writeln!(
            self.out,
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" {attributes}/>"#
        )
    }

    fn grid(&mut self, grid: Grid<'_>) -> io::Result<()> {
        let opacity = grid
            .tile_layer()
            .map_or(0.55, |layer| layer.opacity() * if layer.is_visible() { 0.6 } else { 0.1 });
        writeln!(
            self.out,
            r#"<g opacity="{opacity:.2}" shape-rendering="crispEdges"><title>{}</title>"#,
            escaped(grid.id())
        )?;
        if let Some(layer) = grid.tile_layer() {
            let fill = |id: u32| {
                let lightness = 30 + id.wrapping_mul(7) % 30;
                format!(r#"fill="hsl({},14%,{lightness}%)""#, hue(layer.depth().wrapping_add(4)))
            };
            for tile in layer.tiles() {
                let shift = stagger(layer.layout(), grid, tile.bounds);
                let bounds = Bounds { min: tile.bounds.min + shift, max: tile.bounds.max + shift };
                self.rectangle(bounds, &fill(tile.id))?;
            }
        }
        let rows = grid.cells().chunks(grid.width().max(1));
        for (y, row) in rows.enumerate().filter(|_| grid.tile_layer().is_none()) {
            let mut x = 0;
            for run in row.chunk_by(|a, b| a == b) {
                let bounds = Bounds {
                    min: grid.cell_bounds(x, y).min,
                    max: grid.cell_bounds(x + run.len() - 1, y).max,
                };
                x += run.len();
                if run[0] != 0 {
                    self.rectangle(bounds, &format!(r#"fill="hsl({},45%,50%)""#, hue(run[0])))?;
                }
            }
        }
        writeln!(self.out, "</g>")
    }

    fn entities(&mut self, markers: &[Marker<'_>], level: &str) -> io::Result<()> {
        let places = BTreeMap::from_iter(
            markers.iter().map(|marker| (marker.id, self.point(marker.center))),
        );
        let mut kinds = BTreeMap::new();
        for marker in markers {
            let next = kinds.len() as u32;
            let [x, y] = places[marker.id];
            let color = hue(*kinds.entry(marker.kind).or_insert(next));
            let [width, height] =
                (marker.half_extent * 2.0 * self.scale).max(Vec2::splat(8.0)).to_array();
            if !marker.outline.is_empty() {
                let points = marker.outline.iter().map(|&point| {
                    self.point(marker.center + Vec2::from_angle(marker.rotation).rotate(point))
                });
                let points: String = points.map(|[x, y]| format!("{x:.1},{y:.1} ")).collect();
                writeln!(
                    self.out,
                    r#"<polyline points="{points}" fill="none" stroke="hsl({color},75%,55%)" stroke-width="2"/>"#
                )?;
            }
            let left = x - width / 2.0;
            let top = y - height / 2.0;
            let turn = 0.0 - marker.rotation.to_degrees();
            write!(
                self.out,
                r#"<rect class="entity" x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height:.1}" rx="4" transform="rotate({turn:.1} {x:.1} {y:.1})" "#
            )?;
            writeln!(
                self.out,
                r#"fill="hsl({color},75%,55%)"><title>{}</title></rect>"#,
                escaped(&format!("{} ({})", marker.id, marker.kind))
            )?;
            if markers.len() <= MOST_LABELS {
                // An editor's ids are numbers and UUIDs, which say less than a kind.
                let is_readable =
                    marker.id.len() < 24 && marker.id.starts_with(char::is_alphabetic);
                writeln!(
                    self.out,
                    r#"<text x="{x:.1}" y="{:.1}">{}</text>"#,
                    top - 4.0,
                    escaped(if is_readable { marker.id } else { marker.kind })
                )?;
            }
        }
        let links = markers.iter().flat_map(|it| it.targets.iter().map(move |target| (it, target)));
        for (marker, target) in links {
            let [x, y] = places[marker.id];
            let (far, id) = target.split_once('/').unwrap_or((level, target));
            match places.get(id) {
                _ if far != level => writeln!(
                    self.out,
                    r#"<text x="{:.1}" y="{:.1}">→ {}</text>"#,
                    x + 8.0,
                    y + 16.0,
                    escaped(far)
                )?,
                Some([to_x, to_y]) => writeln!(
                    self.out,
                    r#"<line class="link" x1="{x:.1}" y1="{y:.1}" x2="{to_x:.1}" y2="{to_y:.1}"/>"#
                )?,
                None => {}
            }
        }
        Ok(())
    }
}

/// A hue for a number. It steps by the golden angle, so that neighbouring numbers differ most.
fn hue(number: u32) -> u32 {
    (number % 360 * 137 + 70) % 360
}

/// Escapes text for use inside an element. It leaves quotes, so it is not for an attribute.
fn escaped(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
