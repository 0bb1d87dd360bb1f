//! Cases of collision and neighbours.

mod box2d;
pub mod broad_phase;
pub mod crowds;
mod grids;
pub mod nearest;
mod pairs;
