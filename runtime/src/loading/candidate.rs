//! Takes one request through the stages. Nothing here can reach the active world.

use std::sync::Arc;

use precast_core::schema::plain::LevelId;

use super::assets::AssetLoad;
use super::background::{Background, Sliced};
use super::host::Host;
use super::request::{Request, Source, Target};
use super::resident::Resident;
use super::task::{Task, TaskLimits, TaskOutput};
use super::validate::{Content, Requirements, Validated};
use crate::content::{Lease, Revision};
use crate::error::LoadError;
use crate::game_instance::{Stage, Ticket};
use crate::world::{Extension, Plan, World, WorldContent, expected_work};

/// The parts of the loader, and the host, that a candidate uses during one call.
pub(super) struct LoadContext<'a, 'h> {
    pub plan: &'a Arc<Plan>,
    pub background: Option<&'a Background<Task>>,
    pub resident: &'a mut Resident,
    pub host: &'a mut Host<'h>,
}

#[expect(
    clippy::large_enum_variant,
    reason = "publishing moves the world, and must not free a box"
)]
enum State {
    /// A task is under way. `task` is `None` while the background thread has it. `done` and `expected` count
    /// slices.
    Running { task: Option<Task>, done: usize, expected: usize },
    /// The host is preparing assets.
    Preparing { validated: Validated, assets: AssetLoad },
    /// New content for the active world is ready.
    Extended(Lease<WorldContent>),
    /// A new world is ready.
    Ready(World),
    /// Nothing has been started yet, or the world has been taken.
    Empty,
}

/// A load in progress: of a new world, or of new content for the active one, which is an extension.
pub(super) struct Candidate {
    /// The request, or `None` for an extension.
    pub ticket: Option<Ticket>,
    /// For an extension, the content that it is to replace.
    base: Option<Lease<WorldContent>>,
    pub stage: Stage,
    target: Target,
    /// The request's `layers_of`, until validation takes it.
    layers_of: Option<Revision>,
    state: State,
}

impl<'a, 'h> LoadContext<'a, 'h> {
    /// A context whose tasks all run on the calling thread.
    pub fn foreground(
        plan: &'a Arc<Plan>,
        resident: &'a mut Resident,
        host: &'a mut Host<'h>,
    ) -> Self {
        Self { plan, background: None, resident, host }
    }

    fn task_limits(&self, loading: Option<&Revision>) -> TaskLimits {
        // A host that waits gains nothing from slices, or from another thread.
        let (slice, in_background) = match self.host.waits {
            true => (usize::MAX, false),
            false => (self.plan.limits.load_slice, self.background.is_some()),
        };
        TaskLimits {
            plan: self.plan.clone(),
            slice,
            in_background,
            in_use: self.resident.bytes(loading).saturating_add(self.host.world_bytes),
        }
    }

    /// Starts a task, on the background thread if that can be used. `expected_bytes` is a guess at its work, for
    /// showing progress.
    fn start(&self, task: Task, expected_bytes: usize) -> State {
        let mut task = Some(task);
        if let Some(background) = self.background.filter(|_| !self.host.waits) {
            background.post(task.take());
        }
        State::Running { task, done: 0, expected: expected_bytes / self.plan.limits.load_slice }
    }
}

impl Candidate {
    pub fn new(
        ticket: Ticket,
        Request { source, target, layers_of }: Request,
        context: &mut LoadContext<'_, '_>,
    ) -> Result<Self, LoadError> {
        let mut candidate = Self {
            ticket: Some(ticket),
            base: None,
            stage: Stage::Reading,
            target,
            layers_of,
            state: State::Empty,
        };
        match source {
            Source::File(path) => {
                let bytes = path.metadata().map_or(0, |file| file.len() as usize);
                let task = Task::read(context.task_limits(None), path)?;
                candidate.state = context.start(task, bytes.saturating_mul(2));
            }
            Source::Pack(pack) => candidate.validate(Content::Pack(pack), None, context)?,
            Source::Revision(revision) => {
                candidate.validate(Content::Revision(revision), None, context)?
            }
        }
        Ok(candidate)
    }

    /// Starts to load new content for a running world, in which `levels` are prepared.
    pub fn extension(
        world: &World,
        revision: Revision,
        levels: Vec<LevelId>,
        context: &mut LoadContext<'_, '_>,
    ) -> Result<Self, LoadError> {
        let mut candidate = Self {
            ticket: None,
            base: Some(world.content.clone()),
            stage: Stage::Reading,
            target: Target::Id(world.level().id()),
            layers_of: None,
            state: State::Empty,
        };
        candidate.validate(Content::Revision(revision), Some(levels), context)?;
        Ok(candidate)
    }

    /// Whether this is an extension of `content`.
    pub fn extends(&self, content: &Lease<WorldContent>) -> bool {
        self.base.as_ref().is_some_and(|base| base.is_same_as(content))
    }

    /// As `advance`, for an extension. Returns the new content once it is ready.
    pub fn extend(
        &mut self,
        context: &mut LoadContext<'_, '_>,
    ) -> Result<Option<Extension>, LoadError> {
        self.advance(context)?;
        let State::Extended(content) = &self.state else { return Ok(None) };
        Ok(Some(Extension::new(content.clone())?))
    }

    fn enter(&mut self, stage: Stage, state: State, context: &mut LoadContext<'_, '_>) {
        self.stage = stage;
        self.state = state;
        if let Some(ticket) = self.ticket {
            context.host.game_instance.subscribers.notify_stage(ticket, stage);
        }
    }

    fn validate(
        &mut self,
        content: Content,
        levels: Option<Vec<LevelId>>,
        context: &mut LoadContext<'_, '_>,
    ) -> Result<(), LoadError> {
        let bytes = match &content {
            Content::Pack(pack) => pack.archive().bytes().len(),
            Content::Revision(revision) => revision.level_bytes(self.target.find(revision)?),
        };
        let requirements = Requirements {
            held_assets: context.host.game_instance.asset_keys()?,
            running: self.base.clone().zip(levels),
            layers_of: self.layers_of.take(),
        };
        let task =
            Task::validate(context.task_limits(None), content, self.target.clone(), requirements)?;
        self.enter(Stage::Validating, context.start(task, bytes.saturating_mul(4)), context);
        Ok(())
    }

    /// Does a slice of work, or all that it can if the host waits. A stage that ends within its first slice leaves
    /// time for the next.
    pub fn advance(&mut self, context: &mut LoadContext<'_, '_>) -> Result<(), LoadError> {
        while self.step(context)? {}
        Ok(())
    }

    /// Works on the present stage. Returns whether to go on in this call.
    fn step(&mut self, context: &mut LoadContext<'_, '_>) -> Result<bool, LoadError> {
        match &mut self.state {
            State::Running { task, done, expected } => {
                let was_small = *expected == 0 && *done == 0;
                let outcome = match (task, context.background) {
                    (Some(task), _) => task.slice().ok_or(*done + 1),
                    (None, Some(background)) => background.take(context.host.waits),
                    (None, None) => Err(*done),
                };
                let Ok(outcome) = outcome.map_err(|slices| *done = slices) else {
                    return Ok(context.host.waits);
                };
                self.finish_stage(outcome?, context)?;
                Ok(was_small || context.host.waits || context.background.is_some())
            }
            State::Preparing { validated: Validated { revision, .. }, assets } => {
                let TaskLimits { in_use, slice, .. } = context.task_limits(Some(revision));
                let budget = context.plan.limits.memory;
                let cache = &mut context.resident.cache;
                let before = cache.bytes;
                let most = before.saturating_add(slice.min(budget.saturating_sub(in_use)));
                let subscribers = &mut context.host.game_instance.subscribers;
                assets.poll(revision, cache, context.host.assets, subscribers, most)?;
                let needed = in_use.saturating_add(cache.bytes - before);
                if needed > budget {
                    return Err(LoadError::OverBudget { needed, budget });
                }
                let (done, all) = assets.progress();
                if done == all {
                    self.build(context)?;
                }
                Ok(done == all)
            }
            State::Ready(_) | State::Extended(_) | State::Empty => Ok(false),
        }
    }

    /// Takes a task's output, and starts the next stage.
    fn finish_stage(
        &mut self,
        output: TaskOutput,
        context: &mut LoadContext<'_, '_>,
    ) -> Result<(), LoadError> {
        match output {
            TaskOutput::Pack(pack) => self.validate(Content::Pack(pack), None, context)?,
            TaskOutput::Validated(validated) => {
                let assets = AssetLoad::new(&validated.assets, &validated.revision)?;
                self.enter(Stage::PreparingAssets, State::Preparing { validated, assets }, context);
            }
            TaskOutput::Built { world, draw_buffers } => {
                context.host.assets.admit(&world).map_err(LoadError::NotAdmitted)?;
                *context.resident.draw_buffers_mut(&world) = draw_buffers;
                self.enter(Stage::ReadyToActivate, State::Ready(world), context);
            }
        }
        Ok(())
    }

    /// Once the assets are prepared, gathers the content and starts to build the world from it.
    fn build(&mut self, context: &mut LoadContext<'_, '_>) -> Result<(), LoadError> {
        let State::Preparing { validated, assets } = &mut self.state else { return Ok(()) };
        let Validated { revision, level, prepared_levels, .. } = validated;
        let cache = &mut context.resident.cache;
        let unprepared = assets.take_unprepared(cache)?;
        cache.release(unprepared, context.host.assets);
        let content = WorldContent::new(
            self.base.as_ref().map(|base| base.world),
            revision.clone(),
            std::mem::take(prepared_levels),
            std::mem::take(&mut assets.prepared),
        )?;
        context.resident.keep(content.clone(), &mut assets.refs)?;
        if self.base.is_some() {
            self.state = State::Extended(content);
            return Ok(());
        }
        let bytes = expected_work(context.plan, revision.level(*level)?);
        let task = Task::build(context.task_limits(None), content, *level, self.target.clone())?;
        self.enter(Stage::BuildingWorld, context.start(task, bytes), context);
        Ok(())
    }

    /// How much of the present stage is done, from 0 to 1.
    pub fn progress(&self) -> f32 {
        let (done, all) = match &self.state {
            State::Running { done, expected, .. } => (*done, (*expected).max(*done + 1)),
            State::Preparing { assets, .. } => assets.progress(),
            State::Ready(_) | State::Extended(_) | State::Empty => (1, 1),
        };
        done as f32 / all.max(1) as f32
    }

    /// The world, once it is built.
    pub fn world(&self) -> Option<&World> {
        if let State::Ready(world) = &self.state { Some(world) } else { None }
    }

    /// Moves the world out, and frees nothing.
    pub fn take_world(&mut self) -> Option<World> {
        self.world()?;
        let State::Ready(world) = std::mem::replace(&mut self.state, State::Empty) else {
            return None;
        };
        Some(world)
    }

    /// Gives up the load, and releases its assets. A world that was never published runs no game code as it is
    /// dropped.
    pub fn abandon(self, context: &mut LoadContext<'_, '_>) {
        match (self.state, context.background) {
            (State::Preparing { assets, .. }, _) => {
                context.resident.cache.release(assets.refs, context.host.assets)
            }
            (State::Running { task: None, .. }, Some(background)) => background.post(None),
            _ => {}
        }
    }
}
