//! From a pack to a candidate world that is ready to be published.
//!
//! Requests, cancellations and publication only change tickets and move values, so a frame can do
//! them. All that allocates or frees waits for [`Loader::maintain`].

mod assets;
mod background;
mod candidate;
mod source;
mod streaming;
mod watch;
mod work;

use std::sync::Arc;

pub use assets::{Assets, Preparation};
use assets::{Claims, Shelf};
use background::Background;
use candidate::{Candidate, Site};
use precast_core::fault::Usage;
use precast_core::schema::plain::LevelId;
pub(crate) use source::Request;
pub use source::Source;
pub(crate) use watch::Watch;
pub(crate) use work::Target;

use crate::content::{Lease, Revision};
use crate::error::LoadError;
use crate::game_instance::{Instance, Progress, Stage, Subscribers, Ticket};
use crate::world::{DrawBuffers, Plan, PreparedLevel, World, WorldContent};

/// What `background.rs` is built on. The model check includes that file with loom's version of this.
mod sync {
    pub use std::sync::{Arc, Condvar, Mutex, MutexGuard};
    pub use std::thread;
}

/// What the loader is lent for one call.
pub(crate) struct Host<'a> {
    pub assets: &'a mut dyn Assets,
    pub instance: &'a mut Instance,
    /// The memory of the worlds that the engine has.
    pub world_bytes: usize,
    /// Whether the caller can do nothing until the load is over.
    pub waits: bool,
}

impl<'a> Host<'a> {
    /// For a caller with no world to count, that does not wait.
    pub fn new(assets: &'a mut dyn Assets, instance: &'a mut Instance) -> Self {
        Self { assets, instance, world_bytes: 0, waits: false }
    }
}

/// The engine's own lease on a stay, and all that must be kept until that is the last one.
struct Tenancy {
    content: Lease<WorldContent>,
    claims: Claims,
    draw_buffers: DrawBuffers,
}

/// All that worlds have been lent.
#[derive(Default)]
struct Holdings {
    shelf: Shelf,
    tenancies: Vec<Tenancy>,
}

impl Holdings {
    /// Assets, draw lists, rooms and copies of packs, `another` among them.
    fn bytes(&self, another: Option<&Revision>) -> usize {
        /// The sum over things that may be met twice, each given as its address and size.
        fn distinct(things: impl Iterator<Item = (usize, usize)> + Clone) -> usize {
            let is_first = |&(at, (address, _)): &(usize, (usize, usize))| {
                things.clone().take(at).all(|earlier| earlier.0 != address)
            };
            things
                .clone()
                .enumerate()
                .filter(is_first)
                .fold(0, |sum, (_, (_, bytes))| sum.saturating_add(bytes))
        }
        let revisions =
            self.tenancies.iter().map(|tenancy| &tenancy.content.revision).chain(another);
        let packs = revisions.clone().flat_map(Revision::memory);
        let prepared_levels = self
            .tenancies
            .iter()
            .flat_map(|tenancy| &tenancy.content.prepared_levels)
            .filter(|prepared| prepared.bytes > 0);
        let prepared_levels = prepared_levels
            .map(|prepared| (std::ptr::from_ref::<PreparedLevel>(prepared).addr(), prepared.bytes));
        let annexes = revisions.map(|revision| revision.added_bytes()).max().unwrap_or(0);
        let lists = self.tenancies.iter().map(|tenancy| tenancy.draw_buffers.bytes);
        lists
            .chain([distinct(packs), distinct(prepared_levels), annexes])
            .fold(self.shelf.bytes, usize::saturating_add)
    }

    fn position(&self, world: &World) -> usize {
        let found =
            self.tenancies.iter().position(|tenancy| tenancy.content.is_same_as(&world.content));
        found.expect("a tenancy lasts as long as any lease on its content")
    }

    fn draw_buffers(&mut self, world: &World) -> &mut DrawBuffers {
        let at = self.position(world);
        &mut self.tenancies[at].draw_buffers
    }

    /// Frees whatever no world, draw list or job still reads.
    fn sweep(&mut self, host: &mut dyn Assets) {
        for tenancy in self
            .tenancies
            .extract_if(.., |tenancy| tenancy.content.is_last() && tenancy.draw_buffers.are_free())
        {
            self.shelf.release(tenancy.claims, host);
        }
    }
}

/// How many finished requests are remembered.
const HISTORY: usize = 16;

pub(crate) struct Loader {
    plan: Arc<Plan>,
    /// The one request that is wanted.
    pending: Option<Ticket>,
    /// A request that `maintain` has not begun. One that is no longer wanted waits here to be dropped.
    queued: Option<(Ticket, Request)>,
    /// As `queued`, for a level of a revision that a tenancy keeps, so that replacing it frees nothing.
    queued_travel: Option<(Ticket, Revision, Target)>,
    candidate: Option<Candidate>,
    /// The level that the pending request is for, if it is travel.
    bound_for: Option<LevelId>,
    /// The last request that was a reload with live state.
    keeping_state: Option<Ticket>,
    /// The request that is being worked on. It is left here if game code or the host unwinds.
    working_on: Option<Ticket>,
    /// Levels on their way into the active world.
    streaming: Option<Candidate>,
    /// Newest first.
    history: [Option<(Ticket, Stage)>; HISTORY],
    background: Option<Background<work::Work>>,
    holdings: Holdings,
}

impl Loader {
    pub fn new(plan: Arc<Plan>) -> Result<Self, LoadError> {
        let background =
            plan.limits.background.then(Background::new).transpose().map_err(LoadError::Threads)?;
        let (pending, queued, queued_travel, candidate, history, holdings) = Default::default();
        let (bound_for, keeping_state, working_on, streaming) = Default::default();
        Ok(Self {
            plan,
            pending,
            queued,
            queued_travel,
            candidate,
            bound_for,
            keeping_state,
            working_on,
            streaming,
            history,
            background,
            holdings,
        })
    }

    pub fn request(&mut self, request: Request, subscribers: &mut Subscribers) -> Ticket {
        let ticket = self.supersede(subscribers);
        self.keeping_state =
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
        self.queued_travel = Some((ticket, from.revision().plain(), Target::Id(level)));
        self.bound_for = Some(level);
        ticket
    }

    pub fn bound_for(&self) -> Option<LevelId> {
        self.bound_for
    }

    /// Whether the pending request is for the active world's own state, on other content.
    #[inline]
    pub fn is_keeping_state(&self) -> bool {
        self.pending.is_some() && self.pending == self.keeping_state
    }

    fn supersede(&mut self, subscribers: &mut Subscribers) -> Ticket {
        self.end(Stage::Cancelled, subscribers);
        let ticket = *self.pending.insert(Ticket::new());
        subscribers.tell_stage(ticket, Stage::Reading);
        ticket
    }

    /// Ends the pending request, if there is one.
    pub fn end(&mut self, stage: Stage, subscribers: &mut Subscribers) {
        self.bound_for = None;
        let failed = self.working_on.take().map(|ticket| (ticket, Stage::Failed));
        let Some((ticket, stage)) = failed.or(self.pending.take().map(|ticket| (ticket, stage)))
        else {
            return;
        };
        self.history.rotate_right(1);
        self.history[0] = Some((ticket, stage));
        subscribers.tell_stage(ticket, stage);
    }

    #[inline]
    pub fn pending(&self) -> Option<Ticket> {
        self.pending
    }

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
        [&pending, &self.working_on.map(|ticket| (ticket, Stage::Failed))]
            .into_iter()
            .chain(&self.history)
            .flatten()
            .find(|known| known.0 == ticket)
            .map(|known| known.1)
    }

    /// Frees what is no longer needed, then does a slice of the pending load, or all of it if the host waits.
    pub fn maintain(&mut self, host: &mut Host<'_>) -> Result<(), LoadError> {
        if self.working_on.is_some() {
            self.end(Stage::Failed, &mut host.instance.subscribers);
        }
        self.tidy(host);
        loop {
            if let Err(error) = self.advance(host) {
                self.end(Stage::Failed, &mut host.instance.subscribers);
                self.tidy(host);
                return Err(error);
            }
            if !host.waits || self.pending.is_none() || self.ready().is_some() {
                return Ok(());
            }
            std::thread::yield_now();
        }
    }

    /// Frees what is no longer needed.
    pub fn tidy(&mut self, host: &mut Host<'_>) {
        let Self { plan, pending, background, holdings, .. } = self;
        self.queued.take_if(|queued| Some(queued.0) != *pending);
        self.queued_travel.take_if(|queued| Some(queued.0) != *pending);
        if let Some(unwanted) = self.candidate.take_if(|candidate| candidate.ticket != *pending) {
            unwanted.abandon(&mut Site { plan, background: background.as_ref(), holdings, host });
        }
        holdings.sweep(host.assets);
    }

    fn advance(&mut self, host: &mut Host<'_>) -> Result<(), LoadError> {
        let Self { plan, pending, background, holdings, .. } = self;
        let site = &mut Site { plan, background: background.as_ref(), holdings, host };
        let travel = self
            .queued_travel
            .take()
            .map(|(ticket, revision, target)| (ticket, Request::new(revision, target)));
        // If game code or the host unwinds from here, the request is over, and its candidate is not polled again.
        self.working_on = pending.take();
        let advance = || {
            if let Some((ticket, request)) = self.queued.take().or(travel) {
                self.candidate = Some(Candidate::new(ticket, request, site)?);
            }
            self.candidate.as_mut().map_or(Ok(()), |candidate| candidate.advance(site))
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
        self.holdings.draw_buffers(world)
    }

    pub fn draw_usage(&self, world: &World) -> Usage<'static> {
        self.holdings.tenancies[self.holdings.position(world)].draw_buffers.usage
    }

    /// The memory of all but the engine's own worlds and a candidate that is half built.
    pub fn bytes(&self) -> usize {
        let ready = self.candidate.as_ref().and_then(Candidate::world);
        self.holdings.bytes(None).saturating_add(ready.map_or(0, |world| world.memory().total()))
    }

    /// Stops all work, and has the host release every asset.
    pub fn close(mut self, host: &mut Host<'_>) {
        self.end(Stage::Cancelled, &mut host.instance.subscribers);
        if let Some(streaming) = self.streaming.take() {
            streaming.abandon(&mut Site {
                plan: &self.plan,
                background: None,
                holdings: &mut self.holdings,
                host,
            });
        }
        self.tidy(host);
        for tenancy in self.holdings.tenancies.drain(..) {
            self.holdings.shelf.release(tenancy.claims, host.assets);
        }
    }
}
