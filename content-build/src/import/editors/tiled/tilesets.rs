//! The tilesets of a map, and those in files of their own, which all of a build's maps share.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use glam::DVec2;
use precast_core::pack::Sealed;
use precast_core::pack::blobs::{TILE_NUMBER, TilesetBlob};

use super::classes::Classes;
use super::file_type::expect;
use super::tileset::Tileset;
use crate::diagnostics::{Code, Faults, Place, quoted};
use crate::import::editors::context::SharedFile;
use crate::import::editors::element::Element;
use crate::import::editors::files;
use crate::import::editors::scene::Units;
use crate::import::file::{File, NamedFile};

/// The tileset files that have been read, by their names and those of the projects that gave them their classes.
#[derive(Default)]
pub(crate) struct SharedTilesets(Mutex<BTreeMap<(String, Vec<String>), Outcome>>);

/// A tileset's file, and the first place that names it, in the order of files.
type Outcome = (SharedFile<Tileset>, Place);

impl SharedTilesets {
    pub fn report(self, all: &mut Faults) {
        let read = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        for (file, named_at) in read.into_values() {
            all.merge(file.faults.related(&named_at, "it is used as a tileset here"));
        }
    }

    /// The tileset in the file `name`, which `path` leads to.
    fn open(&self, name: &str, path: Element<'_>, classes: &Classes) -> Option<Arc<Tileset>> {
        let build = path.context.build;
        let named = NamedFile { name: name.into(), place: path.place() };
        if !build.root.expects(name) {
            // Each map that names a missing file has its own fault, at its own place.
            build.root.bytes(name, &named.place, &mut path.context.faults.borrow_mut())?;
        }
        let key = (name.to_owned(), classes.project_names());
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // Parsing can run another map's job on this thread, so the lock is not held across it.
        if !lock().contains_key(&key) {
            let read = |top: Element<'_>| {
                expect(top, "tileset", "tilewidth")?;
                Tileset::read(top, &mut classes.fresh())
            };
            let file = SharedFile::read(build, |faults| {
                files::read(build, File::read(build.root, &named, 0, faults).ok()?, faults, read)
            });
            lock().entry(key.clone()).or_insert((file, path.place()));
        }
        let mut all = lock();
        let (file, named_at) = all.get_mut(&key)?;
        if named.place.order() < named_at.order() {
            *named_at = named.place;
        }
        if file.contents.is_none() {
            path.context.faults.borrow_mut().suppress();
        }
        path.context.depend_on(file);
        file.contents.clone()
    }
}

/// The first tile number that a map or a template gives a tileset, and the tileset, unless its
/// fault has been reported.
pub(super) type Numbered = (u32, Option<Arc<Tileset>>);

pub(super) struct Tilesets<'a> {
    shared: &'a SharedTilesets,
    /// The map's own tilesets, in order of first tile number.
    pub own: Vec<Numbered>,
    /// The files that the map and its templates name.
    files: BTreeMap<String, Option<Arc<Tileset>>>,
}

impl<'a> Tilesets<'a> {
    pub fn new(shared: &'a SharedTilesets) -> Self {
        Self { shared, own: Vec::new(), files: BTreeMap::new() }
    }

    pub fn add(&mut self, entry: Element<'_>, classes: &Classes) {
        let numbered = self.numbered(entry, classes);
        self.own.insert(self.own.partition_point(|known| known.0 <= numbered.0), numbered);
    }

    pub fn numbered(&mut self, entry: Element<'_>, classes: &Classes) -> Numbered {
        let first = entry.need("firstgid").and_then(Element::size).unwrap_or(1);
        let Some(path) = entry.get("source") else {
            return (first, Tileset::read(entry, &mut classes.fresh()).map(Arc::new));
        };
        let open = |name: &String| self.shared.open(name, path, classes);
        (
            first,
            path.file_name()
                .and_then(|name| self.files.entry(name).or_insert_with_key(open).clone()),
        )
    }

    /// Refuses cells that hold a tile of no tileset.
    pub fn check(&self, cells: &[u32], data: Element<'_>) -> Option<()> {
        let numbers =
            BTreeSet::from_iter(cells.chunk_by(|a, b| a == b).map(|run| run[0] & TILE_NUMBER));
        numbers.range(1..).try_for_each(|&number| of_number(&self.own, number, data).map(drop))
    }

    /// The tilesets to store in the level: the map's own, then those that only its templates use,
    /// which get numbers that no cell can hold. `offset` is added to where their tiles are drawn.
    pub fn blobs(&self, offset: DVec2, units: Units) -> Vec<(TilesetBlob, Arc<Sealed>)> {
        let own = self.own.iter().filter_map(|(first, set)| Some((*first, set.as_ref()?)));
        let files = self.files.values().flatten();
        let others = files.filter(|set| !own.clone().any(|(_, own)| Arc::ptr_eq(own, set)));
        let all = own.clone().chain(others.map(|set| (u32::MAX, set)));
        let blob = |(first, set): (u32, &Arc<Tileset>)| {
            let offset = units.point(set.offset).as_vec2() + units.point(offset).as_vec2();
            (TilesetBlob { first, offset: offset.into(), ..set.blob.clone() }, set.shared.clone())
        };
        all.map(blob).collect()
    }
}

/// The tileset of a tile's number, and the tile's id in it.
pub(super) fn of_number(
    tilesets: &[Numbered],
    number: u32,
    written: Element<'_>,
) -> Option<(Arc<Tileset>, u32)> {
    let Some((first, tileset)) = tilesets.iter().rfind(|(first, _)| *first <= number) else {
        let message = format!("tile {number} is in no tileset");
        return written.refuse(Code::UnknownReference, message, "add its tileset");
    };
    let tileset = tileset.clone()?;
    let id = number - first;
    // Tiled keeps such a tile when an image shrinks.
    if tileset.count.is_some_and(|count| id >= count) {
        let message = format!("the tileset {} has no tile {id}", quoted(&tileset.blob.name));
        written.warn(Code::UnknownReference, message, "");
    }
    Some((tileset, id))
}
