//! The cells of a tile layer, in each of their encodings.

use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::diagnostics::{Code, quoted};
use crate::import::editors::element::Element;

const COMPRESSIONS: [&str; 3] = ["gzip", "zlib", "zstd"];

/// Part of an infinite layer, or all of another.
pub(super) struct Chunk<'a> {
    /// Whether it is part of an infinite layer.
    pub is_part: bool,
    pub corner: [i64; 2],
    pub size: [usize; 2],
    pub data: Element<'a>,
    /// The element that has the `encoding` and `compression` keys.
    format: Element<'a>,
}

pub(super) fn chunks(layer: Element<'_>) -> Option<Vec<Chunk<'_>>> {
    let format = match layer.tag() {
        Some(_) => layer
            .child("data")
            .or_else(|| layer.refuse(Code::MissingField, "this layer has no `data`", ""))?,
        None => layer,
    };
    let chunk = |parent, corner: Option<[i32; 2]>, data: Option<_>| {
        let size = ["width", "height"].map(|key| Element::need(parent, key)?.integer::<u32>());
        let data = data.or_else(|| parent.need("data"))?;
        let size = [size[0]? as usize, size[1]? as usize];
        Some(Chunk {
            is_part: corner.is_some(),
            corner: corner.unwrap_or_default().map(i64::from),
            size,
            data,
            format,
        })
    };
    let parts = format.children("chunks", &["chunk"]);
    // An infinite layer that is empty has no chunks, and in XML nothing else either.
    let is_blank = layer.tag().is_some()
        && format.items().next().is_none()
        && format.content().text()?.trim().is_empty();
    if parts.is_empty() && layer.get("chunks").is_none() && !is_blank {
        return Some(vec![chunk(layer, None, layer.tag().map(|_| format))?]);
    }
    let corner = |part: Element<'_>| ["x", "y"].map(|key| part.integer_at(key));
    parts
        .into_iter()
        .map(|part| chunk(part, Some(corner(part)), part.tag().map(|_| part)))
        .collect()
}

impl Chunk<'_> {
    /// The chunk's cells, from the top row down. Its layer must already have been checked against
    /// the limit on cells.
    pub fn read(&self) -> Option<Vec<u32>> {
        let data = self.data;
        let [width, height] = self.size;
        let count = width * height;
        let cells = match (&*self.format.text_at("encoding"), data.tag()) {
            ("" | "csv", None) => data.items().map(Element::integer).collect::<Option<_>>()?,
            ("", Some(_)) => {
                data.children("", &["tile"]).iter().map(|tile| tile.integer_at("gid")).collect()
            }
            ("csv", Some(_)) => self.csv(&data.content().text()?)?,
            ("base64", _) => self.base64(&data.content().text()?, count)?,
            (other, _) => return self.unknown("encoding", other, &["csv", "base64"]),
        };
        if cells.len() == count {
            return Some(cells);
        }
        let found = if cells.len() > count { "more".into() } else { cells.len().to_string() };
        self.damaged(format!("{width} by {height} cells need {count} tiles, and there are {found}"))
    }

    fn csv(&self, text: &str) -> Option<Vec<u32>> {
        let cell = |word: &str| {
            word.parse()
                .ok()
                .or_else(|| self.damaged(format!("{} is not a tile's number", quoted(word))))
        };
        text.trim().split_terminator(',').map(str::trim).map(cell).collect()
    }

    /// Decodes and decompresses cells. It stops one cell past `count`, so that a small file cannot
    /// fill memory.
    fn base64(&self, text: &str, count: usize) -> Option<Vec<u32>> {
        let packed = match STANDARD.decode(text.split_ascii_whitespace().collect::<String>()) {
            Ok(packed) => packed,
            Err(error) => return self.damaged(format!("these tiles are not base64: {error}")),
        };
        let compression = self.format.text_at("compression");
        let packed = &packed[..];
        let mut bytes = Vec::new();
        let mut unpack =
            |reader: &mut dyn Read| reader.take(4 * (count as u64 + 1)).read_to_end(&mut bytes);
        let unpacked = match &*compression {
            "" => unpack(&mut &*packed),
            "gzip" => unpack(&mut flate2::read::GzDecoder::new(packed)),
            "zlib" => unpack(&mut flate2::read::ZlibDecoder::new(packed)),
            "zstd" => ruzstd::decoding::StreamingDecoder::new(packed)
                .map_err(io::Error::other)
                .and_then(|mut reader| unpack(&mut reader)),
            other => return self.unknown("compression", other, &COMPRESSIONS),
        };
        match (unpacked, bytes.as_chunks()) {
            (Err(error), _) => {
                self.damaged(format!("these tiles are not {compression} data: {error}"))
            }
            (Ok(_), (cells, [])) => {
                Some(cells.iter().map(|&cell| u32::from_le_bytes(cell)).collect())
            }
            (Ok(_), _) => self.damaged("these tiles end in the middle of one".into()),
        }
    }

    fn unknown<T>(&self, key: &str, found: &str, known: &[&str]) -> Option<T> {
        self.format.get(key)?.unknown(key, found, known)
    }

    fn damaged<T>(&self, message: String) -> Option<T> {
        self.data.refuse(Code::EditorFile, message, "")
    }
}
