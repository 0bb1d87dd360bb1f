//! What crosses between C and Rust: arguments, handles, statuses and structs.

pub mod arguments;
pub mod errors;
pub mod handles;
pub mod kept;
pub mod layouts;
pub mod slots;
pub mod space_types;
pub mod status;
pub mod types;
