//! Prepares a level's images.

use std::collections::BTreeMap;

use macroquad::texture::{FilterMode, Image, Texture2D};
use precast::{AssetId, AssetInfo, Assets, Level, Preparation};
use precast_build::Images;

#[derive(Default)]
pub(crate) struct Textures {
    pub assets: BTreeMap<AssetId, Texture2D>,
    /// The images that the level's editor shows, by path. `None` is one that cannot be had.
    pub pictures: BTreeMap<String, Option<Texture2D>>,
}

fn texture(image: &Image) -> Texture2D {
    let texture = Texture2D::from_image(image);
    texture.set_filter(FilterMode::Nearest);
    texture
}

impl Textures {
    /// Loads the images of a level's tilesets and image layers, in place of the last level's.
    pub fn load_pictures(&mut self, level: Level<'_>, images: &Images) {
        self.pictures.clear();
        let of_tiles = level.tilesets().flat_map(|tileset| {
            let own = tileset
                .shared()
                .into_iter()
                .flat_map(|(shared, _)| shared.pictures.iter().map(|it| it.id.into()));
            own.chain([0]).filter_map(move |id| tileset.picture(id))
        });
        let layers = level.editor().into_iter().flat_map(|editor| editor.layers());
        for picture in of_tiles.chain(layers.filter_map(|layer| Some(layer.image()?.picture))) {
            self.pictures.entry(picture.image.into()).or_insert_with(|| {
                let mut image =
                    Image::from_file_with_format(&images.read(level, picture.image)?, None).ok()?;
                let key = picture.transparent.map(u32::to_be_bytes);
                image
                    .get_image_data_mut()
                    .iter_mut()
                    .filter(|it| Some(**it) == key)
                    .for_each(|it| *it = [0; 4]);
                Some(texture(&image))
            });
        }
    }
}

impl Assets for Textures {
    fn prepare(&mut self, id: AssetId, asset: AssetInfo<'_>) -> Preparation {
        let file = match asset.bytes() {
            Ok(Some(file)) if file.starts_with(b"\x89PNG") || asset.kind() == "image" => file,
            Ok(_) => return Preparation::NotNeeded,
            Err(error) => return Preparation::Failed(error.to_string()),
        };
        match Image::from_file_with_format(file, None) {
            Ok(image) => {
                self.assets.entry(id).or_insert_with(|| texture(&image));
                Preparation::Ready(image.bytes.len())
            }
            Err(error) => Preparation::Failed(error.to_string()),
        }
    }

    fn release(&mut self, id: AssetId) {
        self.assets.remove(&id);
    }
}
