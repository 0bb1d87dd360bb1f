//! Reads a Tiled map, in JSON or XML, into a scene.

mod attributes;
mod cells;
mod classes;
mod file_type;
mod layers;
mod map;
mod objects;
mod project;
mod properties;
mod shapes;
mod tileset;
mod tilesets;
mod world;

use file_type::expect;
use glam::DVec2;
use map::Map;

use super::context::{BuildContext, FileContext};
use super::element::Element;
use super::infer::InferredTypes;
use super::names::key_of;
use super::scene::Scene;
use crate::diagnostics::{Faults, LocatedText, quoted};
use crate::source::conventions::LevelNaming;

pub(crate) use project::{Projects, is_object_types};
pub(crate) use tilesets::SharedTilesets;
pub(crate) use world::{WorldMap, read_world};

/// Reads a map. The classes that it can use go to `inferred`, if that is given.
pub(crate) fn read(
    top: Element<'_>,
    naming: &LevelNaming,
    (projects, tilesets): (&Projects, &SharedTilesets),
    inferred: Option<&mut InferredTypes>,
) -> Option<Scene> {
    expect(top, "map", "tilewidth")?;
    let id = LocatedText { text: key_of(&naming.id_of_file(&top.source.name)), place: top.place() };
    let title = format!("level {}", quoted(&id.text));
    let read = || {
        let mut map = Map::new(id, top, projects, tilesets)?;
        for entry in top.children("tilesets", &["tileset"]) {
            map.tilesets.add(entry, &map.classes);
        }
        if top.node().is_some() {
            top.need("layers")?;
        }
        map.layers(top, &layers::Group::default());
        // Tiled stands a picture on the lowest point of its cell, which lies in the next row.
        map.scene.tile_data.tilesets = map.tilesets.blobs(map.overhang * DVec2::Y, map.units);
        let class = top.text_at("class");
        map.classes.complete(&mut map.scene.fields, &class, &["map"], &top.place(), top.context)?;
        if let Some(inferred) = inferred {
            map.classes.declare(&class, inferred, top.context)?;
        }
        map.check_links(top);
        top.context.leniently(|| {
            let origin = map.unproject(
                ["parallaxoriginx", "parallaxoriginy"].map(|key| top.number_or(key, 0.0)).into(),
            );
            let kept = &mut map.scene.tile_data.scene;
            kept.class = class;
            kept.tile_size = map.units.size(map.tile_size).as_vec2().into();
            kept.background = top.color_at("backgroundcolor");
            kept.parallax_origin = map.units.point(origin).as_vec2().into();
        });
        Some(map.scene)
    };
    top.context.within(|| title, read)
}

/// Adds to `inferred` the classes of a project that is given with no map.
pub(crate) fn declare(
    project: &str,
    build: &BuildContext<'_>,
    projects: &Projects,
    inferred: &mut InferredTypes,
    faults: &mut Faults,
) {
    let context = FileContext::new(build, faults);
    let projects = projects.of_map(project, &context).unwrap_or_default();
    classes::Classes::new(projects).declare("", inferred, &context);
    faults.merge(context.faults.into_inner());
}
