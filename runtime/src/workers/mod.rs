//! The threads that parallel loops run on.

mod placement;
mod pool;

use std::io;
use std::sync::Arc;

use precast_core::parallel::{Executor, Serial};

use crate::Limits;

/// What `pool.rs` is built on. The model check includes that file with loom's versions of these.
mod sync {
    pub use std::hint::spin_loop;
    pub use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8};
    pub use std::sync::{Arc, Mutex};
    pub use std::thread;

    pub use super::placement::move_away;

    /// About a tenth of a millisecond: it bridges the gaps between a tick's loops, where waking a
    /// parked thread would cost more than a loop, and gives the core back between frames.
    pub const SPINS: u32 = 2000;
}

impl Executor for pool::Pool {
    fn run(&self, job: &(dyn Fn() + Sync)) {
        self.share(job);
    }
}

/// Gives `load` the executor that the limits ask for, while its threads are still starting.
pub(crate) fn start<R>(
    limits: &Limits,
    load: impl FnOnce(Arc<dyn Executor>) -> R,
) -> io::Result<R> {
    if let Some(executor) = &limits.executor {
        return Ok(load(executor.clone()));
    }
    let threads = limits
        .threads
        .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    if threads <= 1 {
        return Ok(load(Arc::new(Serial)));
    }
    let pool = Arc::new(pool::Pool::new(threads - 1)?);
    let loaded = load(pool.clone());
    pool.finish_starting();
    Ok(loaded)
}
