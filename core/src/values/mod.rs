//! Values that come from outside, such as an order or an edit in the inspector, and paths to the fields inside one.

mod check;
mod encoder;
mod part;
mod patch;
mod path;
mod place;

pub(crate) use check::check;
pub(crate) use encoder::Encoder;
pub use encoder::Find;
pub use part::{Namer, Part};
pub use patch::Patch;
pub use path::Step;
pub(crate) use place::Place;
