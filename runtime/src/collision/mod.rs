//! 2D collision between boxes and circles, static boxes and tile grids, with no allocation.
//!
//! A pass reads again the bodies whose entities have been written. Those that rest are kept in a tree. The others are
//! grouped by their channels, and each group that can meet anything is sorted into strips or tested against another's.
//! The pairs that are found replace those of the bodies that are awake. A [`Space`] answers queries from the bodies as
//! of that pass, and from the levels.
//!
//! Only the bodies and the contacts are state. Which bodies sleep, and every index, is derived, and no result depends
//! on it.

mod bodies;
mod body;
mod cast;
mod config;
mod contact_copies;
mod contacts;
mod geometry;
mod in_order;
mod movers;
mod newcomers;
mod pairs;
mod path;
mod placed;
mod quantizer;
mod ray;
mod scene;
mod shape;
mod sieve;
mod sleepers;
mod slide;
pub(crate) mod sort;
mod space;
mod strips;
mod sweep;
mod tags;
mod tree;

pub use config::Collision;
pub use contacts::Contact;
pub use geometry::Obstacle;
pub(crate) use geometry::{StaticBoxes, StaticGeometry};
pub(crate) use quantizer::{SAMPLES, sample_step, usual_range};
pub use ray::RayHit;
pub(crate) use scene::{Capacities, Scene};
pub use shape::{Collider, Surface};
pub use slide::Slide;
pub use space::{Hits, Space};
