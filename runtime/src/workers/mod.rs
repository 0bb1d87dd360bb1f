//! The threads that parallel loops run on.

mod placement;
mod pool;

use std::io;
use std::sync::Arc;

use precast_core::determinism::parallel::{Executor, Serial};

use crate::limits::Limits;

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

/// The executor that the limits ask for. A load can use it while its threads are still starting.
pub(crate) struct Workers {
    executor: Arc<dyn Executor>,
    pool: Option<Arc<pool::Pool>>,
}

impl Workers {
    pub fn start(limits: &Limits) -> io::Result<Self> {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads =
            if limits.executor.is_some() { 1 } else { limits.threads.unwrap_or_else(cores) };
        let pool = (threads > 1).then(|| pool::Pool::new(threads - 1).map(Arc::new)).transpose()?;
        let own = pool.clone().map(|pool| pool as Arc<dyn Executor>);
        Ok(Self {
            executor: own.or_else(|| limits.executor.clone()).unwrap_or_else(|| Arc::new(Serial)),
            pool,
        })
    }

    pub fn executor(&self) -> Arc<dyn Executor> {
        self.executor.clone()
    }

    pub fn finish_starting(self) {
        self.pool.iter().for_each(|pool| pool.finish_starting());
    }
}
