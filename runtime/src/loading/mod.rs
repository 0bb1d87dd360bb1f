//! Takes a request from a pack to a candidate world that is ready to be published.
//!
//! The [`Loader`] keeps track of requests. A `Candidate` takes one through the stages: reading, validating and
//! building are `Task`s that need no host, and between the last two the host prepares assets. `Resident` keeps
//! content alive until nothing reads it.
//!
//! Requests, cancellations and publication only change tickets and move values, so a frame can do
//! them. All that allocates or frees waits for [`Loader::maintain`].

mod assets;
mod background;
mod candidate;
mod host;
mod loader;
mod request;
mod resident;
mod streaming;
mod task;
mod validate;
mod watch;

pub(crate) use host::Host;
pub use host::{Assets, Preparation};
pub(crate) use loader::Loader;
pub use request::Source;
pub(crate) use request::{Request, Target};
pub(crate) use watch::Watch;

/// The primitives that `background.rs` uses. The loom test includes that file beside its own version of this module.
mod sync {
    pub use std::sync::{Arc, Condvar, Mutex, MutexGuard};
    pub use std::thread;
}
