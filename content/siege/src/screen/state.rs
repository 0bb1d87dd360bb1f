//! What the screen remembers between frames, and its colours.

use precast::prelude::*;
use precast::{Camera, Handle};
use precast_cli::Canvas;

use crate::balance::Design;

pub const INK: u32 = 0xe8ecf4ff;
pub const FAINT: u32 = 0x98a1b3ff;
pub const GOLD: u32 = 0xffd166ff;
pub const GOOD: u32 = 0x7be08aff;
pub const BAD: u32 = 0xff6b6bff;
pub const PANEL: u32 = 0x141822f0;

/// What one player has in hand.
#[derive(Default)]
pub struct Screen {
    camera: Option<Camera>,
    /// A `Handle` notices a rollback or a load that takes its unit away.
    pub selection: Vec<Handle>,
    /// The building that is being placed. It is kept by key, since content may be reloaded.
    pub tool: Option<String>,
    /// Where the left button went down.
    pub drag: Option<Vec2>,
    /// Where the last order points, and the seconds since.
    pub mark: Option<(Vec2, f32)>,
    /// A refusal, and the seconds since.
    pub notice: Option<(&'static str, f32)>,
}

impl Screen {
    pub fn move_camera(&mut self, engine: &Engine, canvas: &mut Canvas) {
        let (world, bounds) = (engine.world(), engine.world().level().bounds());
        let keep = crate::waves::keep(&world.entities(), world.revision());
        let camera = self.camera.get_or_insert(Camera::new(keep.unwrap_or_default().0, 28.0));
        let held = |keys: [&str; 2]| f32::from(keys.iter().any(|key| canvas.held(key)));
        let right = held(["KeyD", "ArrowRight"]) - held(["KeyA", "ArrowLeft"]);
        let up = held(["KeyW", "ArrowUp"]) - held(["KeyS", "ArrowDown"]);
        let pan = Vec2::new(right, up) * camera.vertical_extent * canvas.elapsed();
        camera.center = (camera.center + pan).clamp(bounds.min, bounds.max);
        let zoomed = camera.vertical_extent * (1.0 - 0.15 * canvas.wheel());
        camera.vertical_extent = zoomed.clamp(12.0, bounds.max.y - bounds.min.y);
        canvas.look(*camera);
    }

    pub fn design(&self, catalog: &Catalog) -> Option<Def<Design>> {
        catalog.table::<Design>().find(self.tool.as_deref()?)
    }

    pub fn selected(&self, world: &precast::World) -> Vec<Entity> {
        self.selection.iter().filter_map(|&handle| world.resolve(handle).ok()).collect()
    }
}
