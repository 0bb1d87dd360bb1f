//! Reads an LDtk project into a scene for each of its levels.

mod definitions;
mod fields;
mod layers;
mod project;
mod shared;
mod world;

use glam::DVec2;
use precast_core::pack::blobs::TILE_NUMBER;
use project::Project;
use world::Layout;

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
    let project = Project {
        file: top.source.name.clone(),
        layers: definitions
            .children("layers", &[])
            .into_iter()
            .map(|it| (it.integer_at("uid"), shared::layer(it)))
            .collect(),
        units: Units { pixels_per_unit: top.context.build.pixels_per_unit.unwrap_or(default_grid) },
        default_grid,
        levels: levels
            .iter()
            .flat_map(|(_, levels)| levels)
            .map(|(id, level)| (level.text_at("iid"), id.text.clone()))
            .collect(),
        tilesets: (0..)
            .zip(tilesets)
            .filter_map(|(index, set)| {
                Some((set.integer_at("uid"), shared::tileset(set, 1 + index * tile_numbers)?))
            })
            .collect(),
        tile_numbers,
        entity_sizes: entities.iter().map(|it| (it.integer_at("uid"), size(it))).collect(),
    };
    if let Some(inferred) = inferred {
        definitions::declare(definitions, inferred);
    }
    let read_level = |id: LocatedText, level: Element<'_>| {
        let title = format!("level {}", quoted(&id.text));
        let external =
            || level.get("externalRelPath").filter(|_| level.get("layerInstances").is_none());
        let read = || match external() {
            Some(path) => path.open(&path.file_name()?, |file| scene(&project, id, file.object()?)),
            None => scene(&project, id, level),
        };
        top.context.within(|| title, read)
    };
    let mut scenes = Vec::new();
    for (world, levels) in levels {
        let mut layout = Layout::new(world);
        for (id, level) in levels {
            let Some(mut scene) = read_level(id, level) else { continue };
            scene.tile_data.place = Some(layout.place(level, &project));
            scenes.push(scene);
        }
    }
    Some(scenes)
}

/// A world, with each of its levels and that level's id.
type World<'a> = (Element<'a>, Vec<(LocatedText, Element<'a>)>);

/// The project itself counts as a world. Where there are several worlds, a level's id starts with its world's.
fn levels<'a>(top: Element<'a>, prefix: &str) -> Vec<World<'a>> {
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
        let own = parent.children("levels", &[]).into_iter().filter_map(|level| {
            let name = level.need("identifier")?.located_text()?;
            let text = key_of(&format!("{prefix}{world}{}", name.text));
            Some((LocatedText { text, ..name }, level))
        });
        levels.push((parent, own.collect()));
    }
    levels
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
    scene.tile_data.scene.tile_size =
        project.units.size(DVec2::splat(project.default_grid)).as_vec2().into();
    level.context.leniently(|| world::add_background(level, project, &mut scene));
    // The top layer is listed first.
    let layers = Vec::from_iter(level.need("layerInstances")?.items().filter_map(Element::object));
    for (depth, layer) in (0..).zip(layers.into_iter().rev()) {
        layers::read(project, layer, depth, &mut scene);
    }
    Some(scene)
}
