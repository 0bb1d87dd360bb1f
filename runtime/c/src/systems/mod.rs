//! Runs a C function as a system.

mod scope;
mod system;

pub use scope::{Scope, with_scope};
pub use system::System;
