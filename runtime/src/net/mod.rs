//! Rollback netcode, through the [`ggrs`] crate. It needs the feature `netplay`.
//!
//! A [`Session`] runs an engine in step with its peers. [`Lan`] starts sessions over a real network, and [`LossyLink`]
//! stands in for one in a test.

mod driver;
mod error;
mod lan;
mod link;
mod session;
mod wire;

pub use error::NetError;
pub use ggrs::{self, PlayerType};
pub use lan::Lan;
pub use link::LossyLink;
pub use session::Session;
pub use wire::MAX_ROLLBACK;
