//! Where entities are.

use precast::Interpolate;
use precast::prelude::*;

/// The middle of an entity, in tiles.
#[derive(Clone, Copy, Component)]
#[precast(transform)]
#[repr(C)]
pub struct Place {
    /// Y grows upwards from the map's lower edge.
    pub position: Vec2,
}

impl Interpolate for Place {
    fn interpolate(&self, next: &Self, alpha: f32) -> Self {
        Self { position: self.position + (next.position - self.position) * alpha }
    }
}
