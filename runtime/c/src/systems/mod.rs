//! Runs a C function as a system.

mod columns;
mod entities;
mod executor;
mod lent;
mod scope;
mod system;
mod view;

pub use columns::Columns;
pub use entities::{Blueprint, spawn};
pub use executor::HostExecutor;
pub use scope::{Access, Scope, with_scope};
pub use system::System;
pub use view::View;
