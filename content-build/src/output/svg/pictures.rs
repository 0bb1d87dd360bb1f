//! Draws parts of images. Each image is written into the page once, where it is first used.

use std::collections::BTreeMap;
use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glam::Vec2;
use precast_core::catalog::{Level, Picture};

use crate::diagnostics::has_extension;
use crate::output::images::Images;

/// The formats that a browser shows and that cannot hold a script, each with its extensions.
const FORMATS: [(&str, &[&str]); 5] = [
    ("png", &["png"]),
    ("jpeg", &["jpg", "jpeg"]),
    ("gif", &["gif"]),
    ("webp", &["webp"]),
    ("bmp", &["bmp"]),
];

pub(super) struct Pictures<'a> {
    level: Level<'a>,
    images: &'a Images,
    /// The number of each image that has been looked for, unless it could not be had.
    written: BTreeMap<&'a str, Option<usize>>,
    /// The number of each part of an image that has been cut out.
    parts: BTreeMap<(usize, [u32; 2], [u32; 2]), usize>,
}

impl<'a> Pictures<'a> {
    pub fn new(level: Level<'a>, images: &'a Images) -> Self {
        Self { level, images, written: BTreeMap::new(), parts: BTreeMap::new() }
    }

    /// Whether any has been drawn.
    pub fn are_drawn(&self) -> bool {
        !self.parts.is_empty()
    }

    /// Draws a picture whose corners are at these pixels, clockwise from its top left. Returns `false` if its image cannot be had.
    pub fn draw(
        &mut self,
        picture: Picture<'a>,
        corners: [Vec2; 4],
        opacity: f32,
        out: &mut impl Write,
    ) -> io::Result<bool> {
        let Some(image) = self.image(picture, out)?.filter(|_| !picture.size.contains(&0)) else {
            return Ok(false);
        };
        let Picture { corner: [x, y], size: [width, height], .. } = picture;
        let next = self.parts.len();
        let part = *self.parts.entry((image, picture.corner, picture.size)).or_insert(next);
        if part == next {
            writeln!(
                out,
                r##"<defs><svg id="p{part}" width="{width}" height="{height}" viewBox="{x} {y} {width} {height}"><use href="#i{image}"/></svg></defs>"##
            )?;
        }
        let [origin, right, _, down] = corners;
        let [a, b] = ((right - origin) / width as f32).to_array();
        let [c, d] = ((down - origin) / height as f32).to_array();
        let faded =
            if opacity < 1.0 { format!(r#" opacity="{opacity:.2}""#) } else { String::new() };
        let Vec2 { x, y } = origin;
        writeln!(
            out,
            r##"<use href="#p{part}" transform="matrix({a:.4} {b:.4} {c:.4} {d:.4} {x:.2} {y:.2})"{faded}/>"##
        )?;
        Ok(true)
    }

    fn image(&mut self, picture: Picture<'a>, out: &mut impl Write) -> io::Result<Option<usize>> {
        if let Some(&known) = self.written.get(picture.image) {
            return Ok(known);
        }
        let number = self.written.len();
        let format =
            FORMATS.iter().find(|(_, extensions)| has_extension(picture.image, extensions));
        let found = format
            .and_then(|(format, _)| Some((format, self.images.read(self.level, picture.image)?)));
        self.written.insert(picture.image, found.is_some().then_some(number));
        let Some((format, bytes)) = found else { return Ok(None) };
        write!(out, "<defs>")?;
        let mut filter = String::new();
        if let Some(rgba) = picture.transparent {
            write_color_key(number, rgba, out)?;
            filter = format!(r#" filter="url(#k{number})""#);
        }
        writeln!(
            out,
            r#"<image id="i{number}"{filter} href="data:image/{format};base64,{}"/></defs>"#,
            STANDARD.encode(bytes)
        )?;
        Ok(Some(number))
    }
}

/// A filter that cuts out one colour: it marks each channel that differs, and keeps the pixels that have a mark.
fn write_color_key(number: usize, rgba: u32, out: &mut impl Write) -> io::Result<()> {
    write!(
        out,
        r#"<filter id="k{number}" color-interpolation-filters="sRGB"><feComponentTransfer>"#
    )?;
    for (channel, key) in ["R", "G", "B"].into_iter().zip(rgba.to_be_bytes()) {
        let marks =
            String::from_iter((0..=u8::MAX).map(|value| if value == key { "0 " } else { "1 " }));
        write!(out, r#"<feFunc{channel} type="discrete" tableValues="{marks}"/>"#)?;
    }
    write!(
        out,
        r#"</feComponentTransfer><feColorMatrix values="0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 1 1 0 0"/>"#
    )?;
    write!(out, r#"<feComposite in="SourceGraphic" operator="in"/></filter>"#)
}
