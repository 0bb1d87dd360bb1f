//! Immutable content, and the leases that keep it.

mod lease;
mod pack;
mod revision;

pub(crate) use lease::Lease;
pub use pack::{Aligned, Pack};
pub use revision::Revision;

/// The primitives that `lease.rs` uses. The loom test includes that file beside its own version of this module.
mod sync {
    pub use triomphe::Arc as Shared;

    pub fn try_share<T>(value: T) -> Option<Shared<T>> {
        Shared::try_new(value).ok()
    }
}
