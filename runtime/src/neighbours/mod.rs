//! Indexes of points, in 2D or 3D, that tell which entities are near a place.
//!
//! An index is not state. It is worked out from the entities as the last commit left them, and only again when one
//! of its tables has been written. So there is nothing to hash, roll back or save.

mod cells;
mod eights;
mod flat;
mod grid;
mod indexes;
mod near;
mod point;
mod scan;
mod search;

pub use indexes::Indexes;
pub(crate) use indexes::{NeighbourSpec, Neighbours};
pub use near::{Near, Neighbour};
pub use point::Point;
