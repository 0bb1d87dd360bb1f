//! Immutable content, and the leases that keep it.

mod lease;
mod pack;
mod revision;

pub(crate) use lease::Lease;
pub use pack::{Aligned, Pack};
pub use revision::Revision;

/// What `lease.rs` is built on. The model check includes that file with loom's version of this.
mod sync {
    pub use triomphe::Arc as Shared;

    pub fn try_share<T>(value: T) -> Option<Shared<T>> {
        Shared::try_new(value).ok()
    }
}
