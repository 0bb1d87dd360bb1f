//! Reads a `.world` file, which lays maps out beside each other.

use std::collections::BTreeSet;

use glam::DVec2;
use regex_lite::RegexBuilder;

use crate::diagnostics::{Code, has_extension};
use crate::import::editors::element::Element;
use crate::import::file::NamedFile;
use crate::source::conventions::split_name;

/// A map of a world.
pub(crate) struct WorldMap {
    pub file: NamedFile,
    /// Its top left corner, in pixels, with Y down.
    pub position: DVec2,
}

/// The maps that a world lists, and then those of its folder that its patterns match.
pub(crate) fn read_world(top: Element<'_>) -> Option<Vec<WorldMap>> {
    let mut maps = Vec::new();
    for map in top.children("maps", &[]) {
        let Some(path) = map.need("fileName") else { continue };
        let position = ["x", "y"].map(|key| map.number_or(key, 0.0)).into();
        maps.extend(
            path.file_name()
                .map(|name| WorldMap { file: NamedFile { name, place: path.place() }, position }),
        );
    }
    let patterns = top.children("patterns", &[]);
    let root = top.context.build.root;
    let mut files =
        if patterns.is_empty() { Vec::new() } else { root.list(split_name(&top.source.name).0) };
    // A pattern need not be anchored, so it may match a map's backup or its picture too.
    files.retain(|name| has_extension(name, &["tmx", "tmj", "json", "xml"]));
    for pattern in patterns {
        let written = pattern.need("regexp")?;
        let regex = RegexBuilder::new(&written.text()?).size_limit(1 << 20).build();
        let regex = regex
            .map_err(|why| {
                written.refuse::<()>(
                    Code::EditorFile,
                    format!("this is not a regular expression: {why}"),
                    "",
                )
            })
            .ok()?;
        if regex.captures_len() != 3 {
            return written.refuse(
                Code::EditorFile,
                "a world's pattern has two groups, for X and for Y",
                "",
            );
        }
        let multiplier =
            DVec2::from(["multiplierX", "multiplierY"].map(|key| pattern.number_or(key, 1.0)));
        let offset = DVec2::from(["offsetX", "offsetY"].map(|key| pattern.number_or(key, 0.0)));
        for name in &files {
            let Some(groups) = regex.captures(split_name(name).1) else { continue };
            let number = |group| {
                groups.get(group).and_then(|it| it.as_str().parse::<i32>().ok()).unwrap_or(0)
            };
            let position = DVec2::new(number(1).into(), number(2).into()) * multiplier + offset;
            maps.push(WorldMap {
                file: NamedFile { name: name.clone(), place: written.place() },
                position,
            });
        }
    }
    let mut seen = BTreeSet::new();
    maps.retain(|map| seen.insert(map.file.name.clone()));
    Some(maps)
}
