//! Tiled's worlds among a project's levels, which list more maps and say where each lies.

use std::collections::BTreeMap;
use std::hash::Hash;

use precast_core::pack::editors::WorldPlace;

use super::project::Project;
use crate::diagnostics::{Code, Fault, Faults, quoted};
use crate::import::{ImportedLevel, Importer, NamedFile, WorldMap};
use crate::source::conventions::{LevelNaming, split_name};

/// A file that holds levels.
pub(crate) struct LevelFile {
    pub file: NamedFile,
    pub naming: LevelNaming,
    /// The world that lists it, and its place in that list.
    world: Option<(String, u32, WorldMap)>,
}

/// The files that a project lists under `levels`, with each world's maps in place of the world, in order of name.
pub(super) fn level_files(
    project: &Project<'_>,
    importer: &Importer<'_>,
    faults: &mut Faults,
) -> Vec<LevelFile> {
    let mut files = BTreeMap::new();
    let mut worlds = Vec::new();
    for ((name, _), place) in &project.levels.found {
        let file = NamedFile { name: name.clone(), place: place.clone() };
        match importer.world(&file, faults) {
            Some(maps) => worlds.push((name, maps)),
            None => {
                _ = files.insert(
                    name.clone(),
                    LevelFile { file, naming: project.naming(name), world: None },
                )
            }
        }
    }
    for (world, maps) in worlds {
        for (order, map) in (0..).zip(maps) {
            let unlisted =
                || LevelFile { file: map.file.clone(), naming: project.naming(world), world: None };
            let file = files.entry(map.file.name.clone()).or_insert_with(unlisted);
            if let Some((other, ..)) = &file.world {
                let message =
                    format!("this map is in {} too, and keeps its place there", quoted(other));
                faults.warning(|| Fault::new(Code::DuplicateId, map.file.place.clone(), message));
            }
            file.world.get_or_insert((world.clone(), order, map));
        }
    }
    files.into_values().collect()
}

impl LevelFile {
    /// All that its levels get from the way in which it is listed.
    pub fn listing(&self) -> impl Hash {
        let world = self.world.as_ref();
        let world = world
            .map(|(file, order, map)| (file, order, map.position.to_array().map(f64::to_bits)));
        (&self.naming.root, &self.naming.prefix, world)
    }

    pub fn import(&self, importer: &Importer<'_>, faults: &mut Faults) -> Vec<ImportedLevel> {
        let mut levels = importer.levels(&self.file, &self.naming, faults);
        for drawn in
            levels.iter_mut().filter_map(|it| it.document.as_mut().ok()?.tile_data.as_mut())
        {
            drawn.place = self.place(drawn.scene.pixels_per_unit).or(drawn.place.take());
        }
        levels
    }

    /// Where its map lies in a world, given how many of that map's pixels make a unit.
    fn place(&self, pixels_per_unit: f32) -> Option<WorldPlace> {
        let (file, order, map) = self.world.as_ref()?;
        let (world, _) = split_name(file).1.rsplit_once('.')?;
        let position = [map.position.x, 0.0 - map.position.y]
            .map(|it| (it / f64::from(pixels_per_unit)) as f32);
        Some(WorldPlace { world: world.into(), position, order: *order, ..WorldPlace::default() })
    }
}
