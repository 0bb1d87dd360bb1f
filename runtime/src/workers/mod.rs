//! The threads that parallel loops run on.

mod placement;
mod pool;

use std::io;
use std::sync::Arc;

use precast_core::determinism::parallel::{Executor, Serial};

/// The primitives that `pool.rs` uses. The loom test includes that file beside its own version of this module.
mod sync {
    pub use std::hint::spin_loop;
    pub use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8};
    pub use std::sync::{Arc, Mutex};
    pub use std::thread;

    pub use super::placement::move_away;

    /// How often an idle worker spins before it parks: about a tenth of a millisecond. That bridges the gaps
    /// between a tick's loops, where waking a parked thread would cost more than a loop, and gives the core back
    /// between frames.
    pub const SPINS: u32 = 2000;
}

impl Executor for pool::Pool {
    fn run(&self, job: &(dyn Fn() + Sync)) {
        self.share(job);
    }
}

/// An engine's executor. A load can use it while its threads are still starting.
pub(crate) struct Workers {
    executor: Arc<dyn Executor>,
    /// The engine's own threads, if it has any.
    pool: Option<Arc<pool::Pool>>,
}

impl Workers {
    /// Uses the host's executor if there is one. Otherwise it starts a pool, so that there are `threads` threads with
    /// the caller's, or by default one for each core.
    pub fn start(of_host: Option<Arc<dyn Executor>>, threads: Option<usize>) -> io::Result<Self> {
        if let Some(executor) = of_host {
            return Ok(Self { executor, pool: None });
        }
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = threads.unwrap_or_else(cores);
        if threads <= 1 {
            return Ok(Self { executor: Arc::new(Serial), pool: None });
        }
        let pool = Arc::new(pool::Pool::new(threads - 1)?);
        Ok(Self { executor: pool.clone(), pool: Some(pool) })
    }

    pub fn executor(&self) -> Arc<dyn Executor> {
        self.executor.clone()
    }

    pub fn finish_starting(self) {
        self.pool.iter().for_each(|pool| pool.finish_starting());
    }
}
