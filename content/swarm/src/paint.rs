//! What `play` shows.

use precast::prelude::*;
use precast::{Draw, Interpolate};
use precast_cli::Canvas;

use crate::data::{Orbit, Position, Seeker, Size};

/// A colour for each breed.
const COLORS: [u32; 4] = [0xff5a1eff, 0x1e8cffff, 0x28e696ff, 0xc846ffff];

impl Interpolate for Position {
    fn interpolate(&self, next: &Self, alpha: f32) -> Self {
        Self(self.0.lerp(next.0, alpha))
    }
}

/// The game, with a draw list of a point and a colour for each particle and box.
pub fn drawn(game: Game) -> Game {
    game.interpolate::<Position>().draw(0, |draw: &mut Draw<(Vec2, u32)>| {
        draw.each::<Position, &Seeker>(|at, seeker| {
            (at.0, COLORS[seeker.breed.index() % COLORS.len()])
        });
        draw.each::<Position, With<Size>>(|at, ()| (at.0, 0xffd166ff));
    })
}

/// Draws the draw list's points, and the attractors.
pub fn paint(engine: &mut Engine, canvas: &mut Canvas) {
    let Ok(points) = engine.draw::<(Vec2, u32)>() else { return };
    canvas.points(points.iter().copied());
    for (at, ()) in engine.world().entities().read::<(&Position, With<Orbit>)>() {
        canvas.circle(at.0, points.camera().vertical_extent / 250.0, 0xffffffff);
    }
}
