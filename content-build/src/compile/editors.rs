//! Adds to a pack what the editors have besides entities and cells.

use std::collections::BTreeMap;
use std::sync::Arc;

use precast_core::pack::editors::{EditorEntry, EditorsBlob};
use precast_core::pack::{IfUnknown, PackWriter, Sealed, TooLarge};

use super::level::EditorParts;
use crate::diagnostics::has_extension;

const IMAGES: [&str; 10] =
    ["png", "jpg", "jpeg", "gif", "bmp", "webp", "tga", "svg", "ase", "aseprite"];

/// Gathers the section as the levels are written.
#[derive(Default)]
pub(super) struct Editors {
    levels: Vec<EditorEntry>,
    /// The number of each tileset's blob, among those with its checksum.
    tilesets: BTreeMap<u64, Vec<(Arc<Sealed>, u32)>>,
}

impl Editors {
    /// Adds the blobs of the level with this place in the index.
    pub fn add(&mut self, level: usize, parts: EditorParts, writer: &mut PackWriter) {
        let scene = writer.add(parts.scene);
        let mut number = |blob: Arc<Sealed>| {
            let alike = self.tilesets.entry(blob.checksum()).or_default();
            let known = alike
                .iter()
                .find(|(known, _)| Arc::ptr_eq(known, &blob) || known.bytes() == blob.bytes());
            let number =
                known.map_or_else(|| writer.add(Sealed::clone(&blob)), |&(_, number)| number);
            alike.extend(known.is_none().then_some((blob, number)));
            number
        };
        let tilesets = parts.tilesets.into_iter().map(&mut number).collect();
        self.levels.push(EditorEntry { level: level as u32, scene, tilesets, place: parts.place });
    }

    /// `assets` has the key of the asset in each file.
    pub fn finish(
        self,
        assets: &BTreeMap<String, String>,
        writer: &mut PackWriter,
    ) -> Result<(), TooLarge> {
        if !self.levels.is_empty() {
            let images = assets.iter().filter(|(file, _)| has_extension(file, &IMAGES));
            let images = images.map(|(file, key)| [file.clone(), key.clone()]).collect();
            let blob = Sealed::new(&EditorsBlob { levels: self.levels, images })?;
            writer.add_section(EditorsBlob::SECTION, blob, IfUnknown::Refuse);
        }
        Ok(())
    }
}
