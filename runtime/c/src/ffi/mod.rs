//! What crosses between C and Rust: arguments, handles, statuses and structs.

pub mod arguments;
mod errors;
pub mod handles;
pub mod status;
pub mod types;
