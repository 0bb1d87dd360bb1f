//! Takes one request through the stages. Nothing here can reach the active world.

use std::sync::Arc;

use precast_core::memory::try_push;
use precast_core::schema::plain::LevelId;

use super::assets::Preparing;
use super::background::{Background, Sliced};
use super::work::{Content, Needs, Product, Target, Terms, Validated, Work};
use super::{Holdings, Host, Request, Source, Tenancy};
use crate::content::{Lease, Revision};
use crate::error::LoadError;
use crate::game_instance::{Stage, Ticket};
use crate::world::{DrawBuffers, Extension, Plan, World, WorldContent, expected_work};

/// What a candidate works with during one call.
pub(super) struct Site<'a, 'h> {
    pub plan: &'a Arc<Plan>,
    pub background: Option<&'a Background<Work>>,
    pub holdings: &'a mut Holdings,
    pub host: &'a mut Host<'h>,
}

#[expect(
    clippy::large_enum_variant,
    reason = "publishing moves the world, and must not free a box"
)]
enum State {
    /// `work` is `None` while the background thread has it. The sizes are in slices.
    Working {
        work: Option<Work>,
        done: usize,
        expected: usize,
    },
    Preparing {
        validated: Validated,
        assets: Preparing,
    },
    Extended(Lease<WorldContent>),
    Ready(World),
    Spent,
}

pub(super) struct Candidate {
    /// None if it extends the active world instead of replacing it.
    pub ticket: Option<Ticket>,
    /// The stay that it extends.
    base: Option<Lease<WorldContent>>,
    pub stage: Stage,
    target: Target,
    /// The request's, until it is validated.
    layers_of: Option<Revision>,
    state: State,
}

impl Site<'_, '_> {
    fn terms(&self, pack: Option<&Revision>) -> Terms {
        // One who waits has nothing to do between slices, or beside another thread.
        let (slice, alone) = match self.host.waits {
            true => (usize::MAX, false),
            false => (self.plan.limits.load_slice, self.background.is_some()),
        };
        Terms {
            plan: self.plan.clone(),
            slice,
            alone,
            in_use: self.holdings.bytes(pack).saturating_add(self.host.world_bytes),
        }
    }

    fn start(&self, work: Work, expected_bytes: usize) -> State {
        let mut work = Some(work);
        if let Some(background) = self.background.filter(|_| !self.host.waits) {
            background.post(work.take());
        }
        State::Working { work, done: 0, expected: expected_bytes / self.plan.limits.load_slice }
    }
}

impl Candidate {
    pub fn new(
        ticket: Ticket,
        Request { source, target, layers_of }: Request,
        site: &mut Site<'_, '_>,
    ) -> Result<Self, LoadError> {
        let mut candidate = Self {
            ticket: Some(ticket),
            base: None,
            stage: Stage::Reading,
            target,
            layers_of,
            state: State::Spent,
        };
        match source {
            Source::File(path) => {
                let bytes = path.metadata().map_or(0, |file| file.len() as usize);
                candidate.state =
                    site.start(Work::read(site.terms(None), path)?, bytes.saturating_mul(2));
            }
            Source::Pack(pack) => candidate.validate(Content::Pack(pack), None, site)?,
            Source::Revision(revision) => {
                candidate.validate(Content::Revision(revision), None, site)?
            }
        }
        Ok(candidate)
    }

    /// For a stay with the world's identity, and with rooms for these levels.
    pub fn extension(
        world: &World,
        revision: Revision,
        levels: Vec<LevelId>,
        site: &mut Site<'_, '_>,
    ) -> Result<Self, LoadError> {
        let base = Some(world.content.clone());
        let target = Target::Id(world.level().id());
        let mut candidate = Self {
            ticket: None,
            base,
            stage: Stage::Reading,
            target,
            layers_of: None,
            state: State::Spent,
        };
        candidate.validate(Content::Revision(revision), Some(levels), site)?;
        Ok(candidate)
    }

    pub fn extends(&self, content: &Lease<WorldContent>) -> bool {
        self.base.as_ref().is_some_and(|base| base.is_same_as(content))
    }

    /// As `advance`, for an extension, which it gives once it is ready.
    pub fn extend(&mut self, site: &mut Site<'_, '_>) -> Result<Option<Extension>, LoadError> {
        self.advance(site)?;
        if let State::Extended(content) = &self.state {
            Ok(Some(Extension::new(content.clone())?))
        } else {
            Ok(None)
        }
    }

    fn enter(&mut self, stage: Stage, state: State, site: &mut Site<'_, '_>) {
        (self.stage, self.state) = (stage, state);
        self.ticket
            .into_iter()
            .for_each(|ticket| site.host.instance.subscribers.tell_stage(ticket, stage));
    }

    fn validate(
        &mut self,
        content: Content,
        levels: Option<Vec<LevelId>>,
        site: &mut Site<'_, '_>,
    ) -> Result<(), LoadError> {
        let bytes = match &content {
            Content::Pack(pack) => pack.archive().bytes().len(),
            Content::Revision(revision) => revision.level_bytes(self.target.find(revision)?),
        };
        let needs = Needs {
            held: site.host.instance.asset_keys()?,
            running: self.base.clone().zip(levels),
            layers_of: self.layers_of.take(),
        };
        let work = Work::validate(site.terms(None), content, self.target.clone(), needs)?;
        self.enter(Stage::Validating, site.start(work, bytes.saturating_mul(4)), site);
        Ok(())
    }

    /// Does a slice. It goes on to the next stage only from one that was too small to matter.
    pub fn advance(&mut self, site: &mut Site<'_, '_>) -> Result<(), LoadError> {
        while self.step(site)? {}
        Ok(())
    }

    fn step(&mut self, site: &mut Site<'_, '_>) -> Result<bool, LoadError> {
        match &mut self.state {
            State::Working { work, done, expected } => {
                let was_small = *expected == 0 && *done == 0;
                let outcome = match (work, site.background) {
                    (Some(work), _) => work.slice().ok_or(*done + 1),
                    (None, Some(background)) => background.take(site.host.waits),
                    (None, None) => Err(*done),
                };
                let Ok(outcome) = outcome.map_err(|slices| *done = slices) else {
                    return Ok(site.host.waits);
                };
                self.take(outcome?, site)?;
                Ok(was_small || site.host.waits || site.background.is_some())
            }
            State::Preparing { validated: Validated { revision, .. }, assets } => {
                let Terms { in_use, slice, .. } = site.terms(Some(revision));
                let budget = site.plan.limits.memory;
                let before = site.holdings.shelf.bytes;
                let Host { assets: host, instance, .. } = &mut *site.host;
                let shelf = &mut site.holdings.shelf;
                let enough = slice.min(budget.saturating_sub(in_use));
                assets.poll(
                    revision,
                    shelf,
                    *host,
                    &mut instance.subscribers,
                    before.saturating_add(enough),
                )?;
                let needed = in_use.saturating_add(shelf.bytes - before);
                if needed > budget {
                    return Err(LoadError::OverBudget { needed, budget });
                }
                let (settled, all) = assets.progress();
                if settled == all {
                    self.build(site)?;
                }
                Ok(settled == all)
            }
            State::Ready(_) | State::Extended(_) | State::Spent => Ok(false),
        }
    }

    fn take(&mut self, product: Product, site: &mut Site<'_, '_>) -> Result<(), LoadError> {
        match product {
            Product::Pack(pack) => self.validate(Content::Pack(pack), None, site)?,
            Product::Validated(validated) => {
                let assets = Preparing::new(&validated.assets, &validated.revision)?;
                self.enter(Stage::PreparingAssets, State::Preparing { validated, assets }, site);
            }
            Product::Built { world, draw_buffers } => {
                site.host.assets.admit(&world).map_err(LoadError::NotAdmitted)?;
                *site.holdings.draw_buffers(&world) = draw_buffers;
                self.enter(Stage::ReadyToActivate, State::Ready(world), site);
            }
        }
        Ok(())
    }

    fn build(&mut self, site: &mut Site<'_, '_>) -> Result<(), LoadError> {
        let State::Preparing {
            validated: Validated { revision, level, prepared_levels, .. },
            assets,
        } = &mut self.state
        else {
            return Ok(());
        };
        let Holdings { shelf, tenancies } = &mut *site.holdings;
        let unprepared = assets.take_unprepared(shelf)?;
        shelf.release(unprepared, site.host.assets);
        let content = WorldContent::new(
            self.base.as_ref().map(|base| base.world),
            revision.clone(),
            std::mem::take(prepared_levels),
            std::mem::take(&mut assets.prepared),
        )?;
        let tenancy = Tenancy {
            content: content.clone(),
            claims: Default::default(),
            draw_buffers: DrawBuffers::default(),
        };
        try_push(tenancies, tenancy)?;
        // The claims move only once nothing can lose them.
        tenancies
            .last_mut()
            .into_iter()
            .for_each(|tenancy| tenancy.claims = std::mem::take(&mut assets.claims));
        if self.base.is_some() {
            self.state = State::Extended(content);
            return Ok(());
        }
        let bytes = expected_work(site.plan, revision.level(*level)?);
        let work = Work::build(site.terms(None), content, *level, self.target.clone())?;
        self.enter(Stage::BuildingWorld, site.start(work, bytes), site);
        Ok(())
    }

    /// How much of its stage is done.
    pub fn progress(&self) -> f32 {
        let (done, all) = match &self.state {
            State::Working { done, expected, .. } => (*done, (*expected).max(*done + 1)),
            State::Preparing { assets, .. } => assets.progress(),
            State::Ready(_) | State::Extended(_) | State::Spent => (1, 1),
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
        if let State::Ready(world) = std::mem::replace(&mut self.state, State::Spent) {
            Some(world)
        } else {
            None
        }
    }

    /// Lets go of all that it has. A world that was never published runs no game code as it goes.
    pub fn abandon(self, site: &mut Site<'_, '_>) {
        match (self.state, site.background) {
            (State::Preparing { assets, .. }, _) => {
                site.holdings.shelf.release(assets.claims, site.host.assets)
            }
            (State::Working { work: None, .. }, Some(background)) => background.post(None),
            _ => {}
        }
    }
}
