//! 2D collision between boxes and circles, static boxes and tile grids, with no allocation.
//!
//! Each pass gathers the bodies into a [`Scene`], sorts their AABBs into horizontal strips, and sweeps along each
//! strip for the pairs that overlap. A [`Space`] answers queries from the scene as of that pass, and from the level.

mod bodies;
mod config;
mod contacts;
mod obstacles;
mod quantizer;
mod radix;
mod ray;
mod scene;
mod shape;
mod slide;
mod space;
mod strips;
mod sweep;

pub use config::Collision;
pub use contacts::Contact;
pub use obstacles::Obstacle;
pub(crate) use obstacles::StaticBoxes;
pub use ray::RayHit;
pub(crate) use scene::Scene;
pub use shape::{Collider, Surface};
pub use slide::Slide;
pub(crate) use space::StaticGeometry;
pub use space::{Hits, Space};
