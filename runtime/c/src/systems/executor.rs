//! Runs parallel loops on the host's own job system.

use std::any::Any;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};

use precast::Executor;

use crate::ffi::arguments::Callback;
use crate::ffi::types::PrecastJob;

pub struct HostExecutor(pub Callback<unsafe extern "C" fn(PrecastJob, *mut c_void, *mut c_void)>);

struct Job<'a> {
    work: &'a (dyn Fn() + Sync),
    /// A panic must not unwind through the host, so it waits here.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

unsafe extern "C" fn run_job(data: *mut c_void) {
    // SAFETY: the host passes what `run` gave it, and is done before that returns.
    let Some(job) = (unsafe { data.cast::<Job<'_>>().as_ref() }) else { return };
    if let Err(panic) = catch_unwind(AssertUnwindSafe(job.work)) {
        *job.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
    }
}

impl Executor for HostExecutor {
    fn run(&self, work: &(dyn Fn() + Sync)) {
        let job = Job { work, panic: Mutex::new(None) };
        let (execute, user) = self.0.parts();
        // SAFETY: the host gave this function for this.
        unsafe { execute(Some(run_job), (&raw const job).cast_mut().cast(), user) };
        if let Some(panic) = job.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            resume_unwind(panic);
        }
    }
}
