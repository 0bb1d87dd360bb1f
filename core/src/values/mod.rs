//! Values that come from outside, such as an order or an edit in the inspector, paths to the fields inside one, and
//! values whose type is known only at run time.

mod check;
mod encoder;
mod flaws;
mod part;
mod patch;
mod path;
mod place;
mod state;

pub(crate) use check::check;
pub(crate) use encoder::Encoder;
pub use encoder::Find;
pub use flaws::{can_have_flaws, first_flaw};
pub use part::{Namer, Part};
pub use patch::Patch;
pub use path::Step;
pub(crate) use place::Place;
pub use state::{AnySlice, AnyValue, StateType};
