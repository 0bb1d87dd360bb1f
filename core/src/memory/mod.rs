//! Memory that is reserved fallibly and touched at once, so that a frame never meets a page fault.

mod any_vec;
pub mod budget;
mod carve;
mod fallible;
mod pages;
mod region;
mod snapshot;
pub(crate) mod type_map;

pub use any_vec::AnyVec;
pub(crate) use carve::{Buffer, Carver};
pub use fallible::{try_box, try_collect, try_push, try_vec};
pub use pages::ALIGN;
pub use region::Region;
pub use snapshot::{Snapshot, SnapshotCopier};

pub use crate::determinism::simd::prefetch;
