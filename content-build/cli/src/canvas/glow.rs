//! Very many points, summed into one texture.

use macroquad::prelude::{self as quad, Image, Texture2D};
use precast::glam::Vec2;

/// The sum of light at which a channel is half bright, which about two points give.
const KNEE: u32 = 500;

#[derive(Default)]
pub(crate) struct Glow {
    /// Red, green and blue, for each pixel.
    light: Vec<[u16; 3]>,
    picture: Option<(Image, Texture2D)>,
}

impl Glow {
    /// Draws coloured points. `size` and the positions are in pixels.
    pub fn draw(&mut self, size: Vec2, points: impl Iterator<Item = (Vec2, u32)>) {
        let [width, height] = size.to_array().map(|side| side as u16);
        self.light.resize(usize::from(width) * usize::from(height), [0; 3]);
        let is_in_view =
            |at: Vec2| at.min_element() >= 0.0 && at.x < width.into() && at.y < height.into();
        for (at, rgba) in points.filter(|&(at, _)| is_in_view(at)) {
            let pixel = &mut self.light[at.y as usize * usize::from(width) + at.x as usize];
            for (sum, more) in pixel.iter_mut().zip(rgba.to_be_bytes()) {
                *sum = sum.saturating_add(more.into());
            }
        }
        self.picture.take_if(|(image, _)| [image.width, image.height] != [width, height]);
        let (image, texture) = self.picture.get_or_insert_with(|| {
            let image = Image::gen_image_color(width, height, quad::BLANK);
            let texture = Texture2D::from_image(&image);
            (image, texture)
        });
        for (pixel, light) in image.get_image_data_mut().iter_mut().zip(&mut self.light) {
            *pixel = if *light == [0; 3] { [0; 4] } else { tone(std::mem::take(light)) };
        }
        texture.update(image);
        quad::draw_texture(texture, 0.0, 0.0, quad::WHITE);
    }
}

/// Turns summed light into a pixel to blend over a dark ground: the colour at full brightness, with the brightness
/// as alpha.
fn tone(light: [u16; 3]) -> [u8; 4] {
    let [red, green, blue] = light.map(|sum| 255 * u32::from(sum) / (u32::from(sum) + KNEE));
    let alpha = red.max(green).max(blue).max(1);
    [255 * red / alpha, 255 * green / alpha, 255 * blue / alpha, alpha].map(|channel| channel as u8)
}
