//! Prepares a level's images.

use std::collections::BTreeMap;

use macroquad::texture::{FilterMode, Image, Texture2D};
use precast::{AssetId, AssetInfo, Assets, Preparation};

#[derive(Default)]
pub(crate) struct Textures(pub BTreeMap<AssetId, Texture2D>);

impl Assets for Textures {
    fn prepare(&mut self, id: AssetId, asset: AssetInfo<'_>) -> Preparation {
        let file = match asset.bytes() {
            Ok(Some(file)) if file.starts_with(b"\x89PNG") || asset.kind() == "image" => file,
            Ok(_) => return Preparation::NotNeeded,
            Err(error) => return Preparation::Failed(error.to_string()),
        };
        match Image::from_file_with_format(file, None) {
            Ok(image) => {
                let texture = self.0.entry(id).or_insert_with(|| Texture2D::from_image(&image));
                texture.set_filter(FilterMode::Nearest);
                Preparation::Ready(image.bytes.len())
            }
            Err(error) => Preparation::Failed(error.to_string()),
        }
    }

    fn release(&mut self, id: AssetId) {
        self.0.remove(&id);
    }
}
