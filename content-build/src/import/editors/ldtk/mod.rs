//! Reads an LDtk project into a scene for each of its levels.

mod definitions;
mod fields;
mod layers;
mod project;

use glam::DVec2;
use precast_core::pack::blobs::{TILE_NUMBER, TilesetBlob};
use project::Project;

use super::element::Element;
use super::infer::InferredTypes;
use super::names::key_of;
use super::scene::{Scene, Units};
use crate::diagnostics::{Code, LocatedText, quoted};

/// Reads a project's levels, whose ids start with `prefix`. Its definitions go to `inferred`, if
/// that is given.
pub(crate) fn read(
    top: Element<'_>,
    prefix: &str,
    inferred: Option<&mut InferredTypes>,
) -> Option<Vec<Scene>> {
    let version = top.object()?.need("jsonVersion")?;
    if !version.text()?.starts_with("1.") {
        let message = format!("LDtk version {} is not supported", quoted(&version.text()?));
        let help = "save it from LDtk 1.0 or a later 1.x";
        return version.refuse(Code::UnsupportedVersion, message, help);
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
        let uid = layer.integer_at("uid");
        (uid, ["tilePivotX", "tilePivotY"].map(|key| layer.number_or(key, 0.0)).into())
    };
    let project = Project {
        tile_pivots: definitions.children("layers", &[]).iter().map(pivot).collect(),
        units: Units { pixels_per_unit: top.context.build.pixels_per_unit.unwrap_or(default_grid) },
        default_grid,
        levels: levels.iter().map(|(id, level)| (level.text_at("iid"), id.text.clone())).collect(),
        tilesets: (0..)
            .zip(tilesets)
            .map(|(index, set)| (set.integer_at("uid"), tileset(set, 1 + index * tile_numbers)))
            .collect(),
        tile_numbers,
        entity_sizes: entities.iter().map(|it| (it.integer_at("uid"), size(it))).collect(),
    };
    if let Some(inferred) = inferred {
        definitions::declare(definitions, inferred);
    }
    let read_level = |(id, level): (LocatedText, Element<'_>)| {
        let title = format!("level {}", quoted(&id.text));
        let external =
            || level.get("externalRelPath").filter(|_| level.get("layerInstances").is_none());
        let read = || match external() {
            Some(path) => path.open(&path.file_name()?, |file| scene(&project, id, file.object()?)),
            None => scene(&project, id, level),
        };
        top.context.within(|| title, read)
    };
    Some(levels.into_iter().filter_map(read_level).collect())
}

/// Each level and its id. Where there are several worlds, a level's id starts with its world's.
fn levels<'a>(top: Element<'a>, prefix: &str) -> Vec<(LocatedText, Element<'a>)> {
    let worlds = top.children("worlds", &[]);
    if worlds.is_empty() {
        top.need("levels");
    }
    let mut levels = Vec::new();
    for (index, &parent) in [top].iter().chain(&worlds).enumerate() {
        let world = if index > 0 && worlds.len() > 1 {
            parent.text_at("identifier") + "."
        } else {
            String::new()
        };
        levels.extend(parent.children("levels", &[]).into_iter().filter_map(|level| {
            let name = level.need("identifier")?.located_text()?;
            let text = key_of(&format!("{prefix}{world}{}", name.text));
            Some((LocatedText { text, ..name }, level))
        }));
    }
    levels
}

fn tileset(set: Element<'_>, first: u32) -> TilesetBlob {
    TilesetBlob {
        name: set.text_at("identifier"),
        first,
        image: set.get("relPath").map(Element::image_path).unwrap_or_default(),
        tile_size: [set.integer_at("tileGridSize"); 2],
        columns: set.integer_at("__cWid"),
        margin: set.integer_at("padding"),
        spacing: set.integer_at("spacing"),
        ..TilesetBlob::default()
    }
}

fn scene(project: &Project, id: LocatedText, level: Element<'_>) -> Option<Scene> {
    let size = DVec2::new(level.need("pxWid")?.size()?.into(), level.need("pxHei")?.size()?.into());
    let owner = fields::FieldOwner {
        project,
        level: &id.text,
        origin: DVec2::ZERO,
        grid: project.default_grid,
    };
    let uuid = Some(level.need("iid")?.located_text()?);
    let fields = owner.fields(level);
    let mut scene = Scene { uuid, ..Scene::new(id, size, project.units, fields) };
    // The top layer is listed first.
    let layers = Vec::from_iter(level.need("layerInstances")?.items().filter_map(Element::object));
    for (depth, layer) in (0..).zip(layers.into_iter().rev()) {
        layers::read(project, layer, depth, &mut scene);
    }
    Some(scene)
}
