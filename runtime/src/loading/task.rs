//! The stages of a load that need no host. Each is a future that does one slice of work whenever it is polled.

use std::path::PathBuf;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

use precast_core::determinism::float_mode::StandardFloats;
use precast_core::determinism::parallel::{Executor, Serial};
use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::memory::try_box;
use precast_core::schema::plain::LevelId;

use super::background::Sliced;
use super::request::Target;
use super::validate::{Content, Requirements, Validated, validate};
use crate::content::{Lease, Pack};
use crate::error::LoadError;
use crate::world::{DrawBuffers, Plan, World, WorldContent};

#[expect(
    clippy::large_enum_variant,
    reason = "there is only one at a time, and a box would be one more allocation that can fail"
)]
pub(super) enum TaskOutput {
    Pack(Pack),
    Validated(Validated),
    Built { world: World, draw_buffers: DrawBuffers },
}

type Outcome = Result<TaskOutput, LoadError>;

/// One stage of a load. The mutex is never contended: it makes the future `Sync`, so that an `Engine` is too.
pub(super) struct Task(Mutex<Pin<Box<dyn Future<Output = Outcome> + Send>>>);

impl Sliced for Task {
    type Output = Outcome;

    fn slice(&mut self) -> Option<Outcome> {
        let _mode = StandardFloats::enter();
        let future = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(outcome) => Some(outcome),
            Poll::Pending => None,
        }
    }
}

/// The threads, time and memory that a task may use.
pub(super) struct TaskLimits {
    pub plan: Arc<Plan>,
    /// The work of one slice, in bytes.
    pub slice: usize,
    /// Whether the task runs beside frames, and so must leave the engine's threads to them.
    pub in_background: bool,
    /// How many bytes of the memory budget are taken already.
    pub in_use: usize,
}

impl TaskLimits {
    fn budget(&self) -> Budget<'_> {
        let executor: &dyn Executor =
            if self.in_background { &Serial } else { &*self.plan.executor };
        Budget::new(executor, self.slice, self.plan.limits.memory.saturating_sub(self.in_use))
    }

    /// Turns an error into `OverBudget` if it was the budget, and not the system, that refused memory.
    fn explain(&self, budget: &Budget<'_>, error: LoadError) -> LoadError {
        let needed = self.in_use.saturating_add(budget.reserved());
        if budget.is_overdrawn() {
            LoadError::OverBudget { needed, budget: self.plan.limits.memory }
        } else {
            error
        }
    }
}

impl Task {
    fn new(future: impl Future<Output = Outcome> + Send + 'static) -> Result<Self, OutOfMemory> {
        Ok(Self(Mutex::new(Box::into_pin(try_box(future)?))))
    }

    pub fn read(limits: TaskLimits, path: PathBuf) -> Result<Self, OutOfMemory> {
        Self::new(async move {
            let mut budget = limits.budget();
            let read = Pack::read_within(&path, &mut budget).await;
            read.map(TaskOutput::Pack).map_err(|error| limits.explain(&budget, error.into()))
        })
    }

    pub fn validate(
        limits: TaskLimits,
        content: Content,
        target: Target,
        requirements: Requirements,
    ) -> Result<Self, OutOfMemory> {
        Self::new(async move {
            let mut budget = limits.budget();
            let validated =
                validate(&limits.plan, content, target, requirements, &mut budget).await;
            validated.map(TaskOutput::Validated).map_err(|error| limits.explain(&budget, error))
        })
    }

    pub fn build(
        limits: TaskLimits,
        content: Lease<WorldContent>,
        level: LevelId,
        target: Target,
    ) -> Result<Self, OutOfMemory> {
        Self::new(async move {
            let mut budget = limits.budget();
            let built = async {
                let save = target.save();
                let plan = limits.plan.clone();
                let mut world =
                    World::build(plan, content, (level, save), limits.in_background, &mut budget)
                        .await?;
                if let Target::Saved { save, is_reload } = &target {
                    // Loading a save cannot be cut up, so it starts a slice of its own.
                    budget.spend(usize::MAX).await;
                    let loaded = world.load_save(save, *is_reload);
                    loaded.map_err(|why| save.blame_layers(world.revision(), why))?;
                }
                let draw_buffers = DrawBuffers::new(&world, &mut budget).await?;
                Ok(TaskOutput::Built { world, draw_buffers })
            };
            built.await.map_err(|error| limits.explain(&budget, error))
        })
    }
}
