//! Draws a level as an SVG picture.

mod layers;
mod markers;
mod page;
mod pictures;

use std::io::{self, Write};

use markers::Marker;
use page::{MARGIN, Page, escaped};
use pictures::Pictures;
use precast_core::catalog::{Bounds, Level};

use super::images::Images;

const STYLE: &str = "text{font:12px sans-serif;fill:#f2f2f2;stroke:#14161c;stroke-width:3;paint-order:stroke}\
image{image-rendering:pixelated}.entity{stroke:#f2f2f2;fill-opacity:.75}.entity+text{text-anchor:middle}.link{stroke:#ffd166;stroke-width:1.5;marker-end:url(#arrow)}";

/// Draws a level's bounds, layers, static boxes, entities and links. A tile is drawn as its picture if the image is one of the
/// pack's assets. Each other tile, cell value and kind has a colour.
pub fn svg(level: Level<'_>, out: impl Write) -> io::Result<()> {
    svg_with(level, &Images::default(), out)
}

/// As [`svg`], with the images in content roots too.
#[doc(hidden)]
pub fn svg_with(level: Level<'_>, images: &Images, out: impl Write) -> io::Result<()> {
    let model = &**level.catalog().model();
    let entities = level.export(true).map_err(io::Error::other)?;
    let markers = Vec::from_iter(entities.filter_map(|entity| Marker::new(entity, model)));
    let boxes =
        level.boxes().iter().map(|it| [it.center - it.half_extent, it.center + it.half_extent]);
    let mut page = Page::new(
        out,
        level,
        markers.iter().map(|marker| marker.center).chain(boxes.clone().flatten()),
    );
    writeln!(
        page.out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0}" height="{1:.0}" viewBox="0 0 {0:.0} {1:.0}">"#,
        page.size.x, page.size.y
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
    let floor =
        level.editor().and_then(|editor| editor.background()).map_or(0x1f232d, |rgba| rgba >> 8);
    page.rectangle(level.bounds(), &format!(r##"fill="#{floor:06x}" stroke="#596273""##))?;
    let mut pictures = Pictures::new(level, images);
    layers::draw(level, &mut page, &mut pictures)?;
    let fill = if pictures.are_drawn() { r##"fill="#59627380""## } else { r##"fill="#596273""## };
    for [min, max] in boxes {
        page.rectangle(Bounds { min, max }, fill)?;
    }
    markers::draw(&markers, level, &mut page, &mut pictures)?;
    writeln!(page.out, "</svg>")
}
