//! The grids of a world's own level, of which those that are *live* can change.
//!
//! The cells of all the live grids lie end to end in one array. Collision reads that while a system writes it.

mod live;
mod view;

pub(crate) use live::{GridSpec, LiveGrids};
pub use view::Grids;
pub(crate) use view::LiveView;
