//! Keeps track of requests for worlds, and drives the one that is wanted.

use std::sync::Arc;

use precast_core::fault::Usage;
use precast_core::schema::plain::LevelId;

use super::background::Background;
use super::candidate::{Candidate, LoadContext};
use super::host::Host;
use super::request::{Request, Target};
use super::resident::Resident;
use super::task::Task;
use crate::content::Revision;
use crate::error::LoadError;
use crate::game_instance::{Progress, Stage, Subscribers, Ticket};
use crate::world::{DrawBuffers, Plan, World};

/// How many finished requests are remembered.
const HISTORY: usize = 16;

/// At most one request is pending, and a new one cancels it.
pub(crate) struct Loader {
    pub(super) plan: Arc<Plan>,
    /// The request that is wanted, until it is published, fails or is cancelled.
    pending: Option<Ticket>,
    /// A request that `maintain` has not begun. If it is cancelled, it waits here for `maintain` to drop it.
    queued: Option<(Ticket, Request)>,
    /// As `queued`, for travel. `resident` keeps this revision alive, so a frame can replace the request and free
    /// nothing.
    queued_travel: Option<(Ticket, Revision, Target)>,
    /// The load in progress. If it is cancelled, it waits here for `maintain` to drop it.
    candidate: Option<Candidate>,
    /// The level that the pending request is for, if it is travel.
    travel_target: Option<LevelId>,
    /// The last request, if it was a reload that keeps the world's live state.
    live_reload: Option<Ticket>,
    /// The pending request while game code or the host runs for it. It is left here if they panic.
    working_on: Option<Ticket>,
    /// The load of the levels that the active world has asked to have prepared.
    pub(super) streaming: Option<Candidate>,
    /// How the last requests ended, newest first.
    history: [Option<(Ticket, Stage)>; HISTORY],
    /// The loading thread, with `Limits::load_in_background`.
    background: Option<Background<Task>>,
    pub(super) resident: Resident,
}

impl Loader {
    pub fn new(plan: Arc<Plan>) -> Result<Self, LoadError> {
        let background =
            plan.limits.background.then(Background::new).transpose().map_err(LoadError::Threads)?;
        Ok(Self {
            plan,
            pending: None,
            queued: None,
            queued_travel: None,
            candidate: None,
            travel_target: None,
            live_reload: None,
            working_on: None,
            streaming: None,
            history: [None; HISTORY],
            background,
            resident: Resident::default(),
        })
    }

    /// Queues a request, in place of any that is pending.
    pub fn request(&mut self, request: Request, subscribers: &mut Subscribers) -> Ticket {
        let ticket = self.supersede(subscribers);
        self.live_reload =
            matches!(request.target, Target::Saved { is_reload: true, .. }).then_some(ticket);
        self.queued = Some((ticket, request));
        ticket
    }

    /// As `request`, for a level of the active world's revision, and with no heap call.
    pub fn travel(
        &mut self,
        from: &World,
        level: LevelId,
        subscribers: &mut Subscribers,
    ) -> Ticket {
        let ticket = self.supersede(subscribers);
        self.queued_travel = Some((ticket, from.revision().as_mounted(), Target::Id(level)));
        self.travel_target = Some(level);
        ticket
    }

    pub fn travel_target(&self) -> Option<LevelId> {
        self.travel_target
    }

    /// Whether the pending request carries the active world's live state over to other content.
    #[inline]
    pub fn is_live_reload(&self) -> bool {
        self.pending.is_some() && self.pending == self.live_reload
    }

    /// Cancels any pending request, and issues the ticket of a new one.
    fn supersede(&mut self, subscribers: &mut Subscribers) -> Ticket {
        self.end(Stage::Cancelled, subscribers);
        let ticket = *self.pending.insert(Ticket::new());
        subscribers.notify_stage(ticket, Stage::Reading);
        ticket
    }

    /// Ends the pending request, if there is one, at `stage`. A request whose work has panicked ends as failed.
    pub fn end(&mut self, stage: Stage, subscribers: &mut Subscribers) {
        self.travel_target = None;
        let failed = self.working_on.take().map(|ticket| (ticket, Stage::Failed));
        let Some((ticket, stage)) = failed.or(self.pending.take().map(|ticket| (ticket, stage)))
        else {
            return;
        };
        self.history.rotate_right(1);
        self.history[0] = Some((ticket, stage));
        subscribers.notify_stage(ticket, stage);
    }

    #[inline]
    pub fn pending(&self) -> Option<Ticket> {
        self.pending
    }

    /// The candidate, unless its request has been cancelled.
    fn wanted(&self) -> Option<&Candidate> {
        self.candidate.as_ref().filter(|candidate| candidate.ticket == self.pending)
    }

    pub fn progress(&self) -> Option<Progress> {
        let (stage, of_stage) =
            self.wanted().map_or((Stage::Reading, 0.0), |wanted| (wanted.stage, wanted.progress()));
        Some(Progress { ticket: self.pending?, stage, of_stage })
    }

    pub fn stage(&self, ticket: Ticket) -> Option<Stage> {
        let pending = self.progress().map(|progress| (progress.ticket, progress.stage));
        let panicked = self.working_on.map(|ticket| (ticket, Stage::Failed));
        let mut known = [pending, panicked].into_iter().chain(self.history).flatten();
        known.find(|known| known.0 == ticket).map(|known| known.1)
    }

    /// Frees what is no longer needed, then does a slice of the pending load, or all of it if the host waits.
    pub fn maintain(&mut self, host: &mut Host<'_>) -> Result<(), LoadError> {
        if self.working_on.is_some() {
            self.end(Stage::Failed, &mut host.game_instance.subscribers);
        }
        self.free_unused(host);
        loop {
            if let Err(error) = self.advance(host) {
                self.end(Stage::Failed, &mut host.game_instance.subscribers);
                self.free_unused(host);
                return Err(error);
            }
            if !host.waits || self.pending.is_none() || self.ready().is_some() {
                return Ok(());
            }
            std::thread::yield_now();
        }
    }

    /// Frees cancelled requests, and the content and assets that nothing reads any more.
    pub fn free_unused(&mut self, host: &mut Host<'_>) {
        let Self { plan, pending, background, resident, .. } = self;
        self.queued.take_if(|queued| Some(queued.0) != *pending);
        self.queued_travel.take_if(|queued| Some(queued.0) != *pending);
        if let Some(unwanted) = self.candidate.take_if(|candidate| candidate.ticket != *pending) {
            let background = background.as_ref();
            unwanted.abandon(&mut LoadContext { plan, background, resident, host });
        }
        resident.free_unused(host.assets);
    }

    /// Starts the queued request if there is one, and does a slice of its load.
    fn advance(&mut self, host: &mut Host<'_>) -> Result<(), LoadError> {
        let Self { plan, pending, background, resident, .. } = self;
        let context = &mut LoadContext { plan, background: background.as_ref(), resident, host };
        let as_request = |(ticket, revision, target)| (ticket, Request::new(revision, target));
        let travel = self.queued_travel.take().map(as_request);
        // If game code or the host panics below, the ticket stays in `working_on`, and the next call fails the request.
        self.working_on = pending.take();
        let advance = || {
            if let Some((ticket, request)) = self.queued.take().or(travel) {
                self.candidate = Some(Candidate::new(ticket, request, context)?);
            }
            self.candidate.as_mut().map_or(Ok(()), |candidate| candidate.advance(context))
        };
        let result = advance();
        *pending = self.working_on.take();
        result
    }

    /// The wanted world, once it is built.
    pub fn ready(&self) -> Option<&World> {
        self.wanted()?.world()
    }

    /// Takes the world that is ready, with no heap call. The caller ends the request.
    pub fn take_world(&mut self) -> Option<World> {
        self.candidate.as_mut().filter(|candidate| candidate.ticket == self.pending)?.take_world()
    }

    pub fn draw_buffers(&mut self, world: &World) -> &mut DrawBuffers {
        self.resident.draw_buffers_mut(world)
    }

    pub fn draw_usage(&self, world: &World) -> Usage<'static> {
        self.resident.draw_buffers(world).usage
    }

    /// The memory of resident content, and of a world that is ready. A world that is half built is not counted.
    pub fn bytes(&self) -> usize {
        let ready = self.candidate.as_ref().and_then(Candidate::world);
        self.resident.bytes(None).saturating_add(ready.map_or(0, |world| world.memory().total()))
    }

    /// Stops all work, and has the host release every asset.
    pub fn close(mut self, host: &mut Host<'_>) {
        self.end(Stage::Cancelled, &mut host.game_instance.subscribers);
        if let Some(streaming) = self.streaming.take() {
            streaming.abandon(&mut LoadContext::foreground(&self.plan, &mut self.resident, host));
        }
        self.free_unused(host);
        self.resident.release_all(host.assets);
    }
}
