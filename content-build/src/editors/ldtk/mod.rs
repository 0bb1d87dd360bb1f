//! LDtk projects.

mod definitions;
mod fields;
mod layers;

use std::collections::BTreeMap;

use glam::DVec2;
use precast_core::pack::blobs::{TILE_NUMBER, TilesetBlob};

use super::element::Element;
use super::sketch::{Sketch, Units, Word, key_of};
use super::vocabulary::Vocabulary;
use crate::diagnostics::{Code, quoted};
use crate::source::Drawn;

/// What a project's levels share.
struct Project {
    units: Units,
    /// In pixels.
    default_grid: f64,
    /// Each level's id, by its iid.
    levels: BTreeMap<String, String>,
    /// By uid.
    tilesets: BTreeMap<i64, TilesetBlob>,
    /// How many numbers each tileset has. They are evenly spaced, so that resizing one changes no other's.
    tile_numbers: u32,
    /// In pixels, by uid.
    entity_sizes: BTreeMap<i64, DVec2>,
    /// The point of a cell that its tile is pinned to, by the uid of a layer's definition.
    tile_pivots: BTreeMap<i64, DVec2>,
}

/// Each level's id starts with `prefix`.
pub(super) fn read(
    top: Element<'_>,
    prefix: &str,
    vocabulary: Option<&mut Vocabulary>,
) -> Option<Vec<Sketch>> {
    let version = top.object()?.need("jsonVersion")?;
    if !version.text()?.starts_with("1.") {
        let message = format!("LDtk version {} is not supported", quoted(&version.text()?));
        return version.refuse(
            Code::UnsupportedVersion,
            message,
            "save it from LDtk 1.0 or a later 1.x",
        );
    }
    let levels = levels(top, prefix);
    let definitions = top.need("defs")?.object()?;
    let default_grid = f64::from(top.need("defaultGridSize")?.size()?);
    let tilesets = definitions.children("tilesets", &[]);
    let entities = definitions.children("entities", &[]);
    let tile_numbers = (TILE_NUMBER / tilesets.len().max(1) as u32).min(1 << 20);
    let size =
        |entity: &Element<'_>| ["width", "height"].map(|key| entity.number_or(key, 0.0)).into();
    let pivot = |layer: &Element<'_>| {
        (
            layer.integer_at("uid"),
            ["tilePivotX", "tilePivotY"].map(|key| layer.number_or(key, 0.0)).into(),
        )
    };
    let project = Project {
        tile_pivots: definitions.children("layers", &[]).iter().map(pivot).collect(),
        units: Units {
            pixels_per_unit: top.reading.import.pixels_per_unit.unwrap_or(default_grid),
        },
        default_grid,
        levels: levels.iter().map(|(id, level)| (level.text_at("iid"), id.text.clone())).collect(),
        tilesets: (0..)
            .zip(tilesets)
            .map(|(index, set)| (set.integer_at("uid"), tileset(set, 1 + index * tile_numbers)))
            .collect(),
        tile_numbers,
        entity_sizes: entities
            .iter()
            .map(|entity| (entity.integer_at("uid"), size(entity)))
            .collect(),
    };
    if let Some(vocabulary) = vocabulary {
        definitions::declare(definitions, vocabulary);
    }
    let sketch = |(id, level): (Word, Element<'_>)| {
        let title = format!("level {}", quoted(&id.text));
        top.reading.within(
            || title,
            || match level.get("externalRelPath").filter(|_| level.get("layerInstances").is_none())
            {
                Some(path) => top.reading.open(&top.reading.name(path)?, path, |file| {
                    project.sketch(id, file.object()?)
                }),
                None => project.sketch(id, level),
            },
        )
    };
    Some(levels.into_iter().filter_map(sketch).collect())
}

/// Where there are several worlds, a level's id starts with its world's.
fn levels<'a>(top: Element<'a>, prefix: &str) -> Vec<(Word, Element<'a>)> {
    let worlds = top.children("worlds", &[]);
    if worlds.is_empty() {
        top.need("levels");
    }
    let mut levels = Vec::new();
    for (index, &holder) in [top].iter().chain(&worlds).enumerate() {
        let world = if index > 0 && worlds.len() > 1 {
            holder.text_at("identifier") + "."
        } else {
            String::new()
        };
        levels.extend(holder.children("levels", &[]).into_iter().filter_map(|level| {
            let name = word(level, "identifier")?;
            Some((Word { text: key_of(&format!("{prefix}{world}{}", name.text)), ..name }, level))
        }));
    }
    levels
}

fn word(holder: Element<'_>, key: &str) -> Option<Word> {
    let value = holder.need(key)?;
    Some(Word { text: value.text()?.into(), place: value.place() })
}

fn tileset(set: Element<'_>, first: u32) -> TilesetBlob {
    TilesetBlob {
        name: set.text_at("identifier"),
        first,
        image: set.get("relPath").map(|path| set.reading.image(path)).unwrap_or_default(),
        tile_size: [set.integer_at("tileGridSize"); 2],
        columns: set.integer_at("__cWid"),
        margin: set.integer_at("padding"),
        spacing: set.integer_at("spacing"),
        ..TilesetBlob::default()
    }
}

impl Project {
    fn sketch(&self, id: Word, level: Element<'_>) -> Option<Sketch> {
        let size =
            DVec2::new(level.need("pxWid")?.size()?.into(), level.need("pxHei")?.size()?.into());
        let holder = fields::Holder {
            project: self,
            level: &id.text,
            origin: DVec2::ZERO,
            grid: self.default_grid,
        };
        let mut sketch = Sketch {
            uuid: Some(word(level, "iid")?),
            min: self.units.point(size * DVec2::Y),
            max: self.units.point(size * DVec2::X),
            fields: holder.fields(level),
            objects: Vec::new(),
            repeated: Default::default(),
            drawn: Drawn::default(),
            id,
        };
        // The top layer is listed first.
        let layers =
            Vec::from_iter(level.need("layerInstances")?.items().filter_map(Element::object));
        for (depth, layer) in (0..).zip(layers.into_iter().rev()) {
            layers::read(self, layer, depth, &mut sketch);
        }
        Some(sketch)
    }
}
