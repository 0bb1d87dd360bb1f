//! Memory that is reserved fallibly at load, so that a frame never asks for more, and that knows what was written.

mod any_vec;
pub mod bits;
pub mod budget;
mod carve;
mod fallible;
mod history;
mod lazy;
mod lazy_buffer;
pub(crate) mod marks;
mod once_pool;
mod pages;
mod region;
mod snapshot;
mod tracked;
mod tracked_buffer;
pub(crate) mod type_map;

pub use any_vec::{AnyVec, ItemType};
pub(crate) use carve::{Buffer, Carver, Reservation, Zone};
pub use fallible::{try_box, try_collect, try_push, try_vec};
pub(crate) use history::{Timeline, Transfer};
pub use lazy_buffer::LazyBuffer;
pub use once_pool::OncePool;
pub use pages::ALIGN;
pub(crate) use pages::PAGE;
pub use region::Region;
pub use snapshot::{Snapshot, SnapshotCopier};
pub(crate) use tracked::{Tracked, Tracking};
pub use tracked_buffer::{TrackedBlock, TrackedBuffer, TrackedSlice};

pub use crate::determinism::simd::prefetch;
