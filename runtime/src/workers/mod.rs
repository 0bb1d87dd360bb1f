//! The threads that parallel loops run on.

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

    /// About a tenth of a millisecond: it bridges the gaps between a tick's loops, where waking a
    /// parked thread would cost more than a loop, and gives the core back between frames.
    pub const SPINS: u32 = 2000;
}

impl Executor for pool::Pool {
    fn run(&self, job: &(dyn Fn() + Sync)) {
        self.share(job);
    }
}

pub(crate) fn executor(limits: &Limits) -> io::Result<Arc<dyn Executor>> {
    if let Some(executor) = &limits.executor {
        return Ok(executor.clone());
    }
    let threads = limits
        .threads
        .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    Ok(if threads > 1 { Arc::new(pool::Pool::new(threads - 1)?) } else { Arc::new(Serial) })
}
