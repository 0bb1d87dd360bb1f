//! The stages that need no host: each is a future that does one slice whenever it is polled.

use std::path::PathBuf;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

use precast_core::determinism::float_mode::StandardFloats;
use precast_core::determinism::parallel::{Executor, Serial};
use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::memory::{try_box, try_push, try_vec};
use precast_core::save::{SaveError, Saved};
use precast_core::schema::plain::{Asset, LevelId};

use super::background::Sliced;
use crate::content::{Lease, Pack, Revision};
use crate::error::LoadError;
use crate::world::{DrawBuffers, Plan, PreparedLevel, World, WorldContent};

/// Which level to load.
#[derive(Clone)]
pub(crate) enum Target {
    Start,
    Id(LevelId),
    Named(Arc<str>),
    /// The one named as this level of another revision is.
    Namesake(Revision, LevelId),
    /// That of a save, whose state then takes the place of the fresh world's.
    Saved {
        save: Arc<Saved>,
        is_reload: bool,
    },
    /// None, as the world was to keep its state and could not be saved, for this reason.
    Unsaved(Arc<str>),
}

pub(super) enum Content {
    Pack(Pack),
    Revision(Revision),
}

#[expect(
    clippy::large_enum_variant,
    reason = "there is one at a time, and a box could not be had fallibly for free"
)]
pub(super) enum Product {
    Pack(Pack),
    Validated(Validated),
    Built { world: World, draw_buffers: DrawBuffers },
}

pub(super) struct Validated {
    pub revision: Revision,
    pub level: LevelId,
    /// In order, the level's own among them.
    pub prepared_levels: Vec<Lease<PreparedLevel>>,
    /// In key order.
    pub assets: Vec<Asset>,
}

/// What a world needs besides its level.
pub(super) struct Needs {
    /// The keys of the assets that the game instance holds.
    pub held: Vec<Arc<str>>,
    /// For a running world, the stay to take rooms from, and the levels that it wants. A new world
    /// wants the game's prefabs.
    pub running: Option<(Lease<WorldContent>, Vec<LevelId>)>,
    /// A revision whose layers are to lie on the content.
    pub layers_of: Option<Revision>,
}

type Outcome = Result<Product, LoadError>;

/// The mutex is never contended. It lets an engine be shared between threads, as a future cannot be.
pub(super) struct Work(Mutex<Pin<Box<dyn Future<Output = Outcome> + Send>>>);

impl Sliced for Work {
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

/// What a piece of work may use.
pub(super) struct Terms {
    pub plan: Arc<Plan>,
    pub slice: usize,
    /// Whether it runs beside frames, and so must leave them the engine's threads.
    pub alone: bool,
    /// How much of the memory budget is taken.
    pub in_use: usize,
}

impl Terms {
    fn budget(&self) -> Budget<'_> {
        let executor: &dyn Executor = if self.alone { &Serial } else { &*self.plan.executor };
        Budget::new(executor, self.slice, self.plan.limits.memory.saturating_sub(self.in_use))
    }

    /// Tells a refusal by the budget from one by the system.
    fn blame(&self, budget: &Budget<'_>, error: LoadError) -> LoadError {
        let needed = self.in_use.saturating_add(budget.reserved());
        if budget.is_overdrawn() {
            LoadError::OverBudget { needed, budget: self.plan.limits.memory }
        } else {
            error
        }
    }
}

impl Work {
    fn new(future: impl Future<Output = Outcome> + Send + 'static) -> Result<Self, OutOfMemory> {
        Ok(Self(Mutex::new(Box::into_pin(try_box(future)?))))
    }

    pub fn read(terms: Terms, path: PathBuf) -> Result<Self, OutOfMemory> {
        Self::new(async move {
            let mut budget = terms.budget();
            let read = Pack::read_within(&path, &mut budget).await;
            read.map(Product::Pack).map_err(|error| terms.blame(&budget, error.into()))
        })
    }

    pub fn validate(
        terms: Terms,
        content: Content,
        target: Target,
        needs: Needs,
    ) -> Result<Self, OutOfMemory> {
        Self::new(async move {
            let mut budget = terms.budget();
            let validated = validate(&terms.plan, content, target, needs, &mut budget).await;
            validated.map(Product::Validated).map_err(|error| terms.blame(&budget, error))
        })
    }

    pub fn build(
        terms: Terms,
        content: Lease<WorldContent>,
        level: LevelId,
        target: Target,
    ) -> Result<Self, OutOfMemory> {
        Self::new(async move {
            let mut budget = terms.budget();
            let built = async {
                let save =
                    if let Target::Saved { save, .. } = &target { Some(&**save) } else { None };
                let plan = terms.plan.clone();
                let mut world =
                    World::build(plan, content, (level, save), terms.alone, &mut budget).await?;
                if let Target::Saved { save, is_reload } = &target {
                    budget.spend(usize::MAX).await;
                    let loaded = world.load_save(save, *is_reload);
                    loaded.map_err(|why| save.blame_layers(world.revision(), why))?;
                }
                Ok(Product::Built {
                    draw_buffers: DrawBuffers::new(&world, &mut budget).await?,
                    world,
                })
            };
            built.await.map_err(|error| terms.blame(&budget, error))
        })
    }
}

async fn validate(
    plan: &Plan,
    content: Content,
    target: Target,
    Needs { held, running, layers_of }: Needs,
    budget: &mut Budget<'_>,
) -> Result<Validated, LoadError> {
    let mut revision = match content {
        Content::Pack(pack) => Revision::within(plan.model.clone(), pack, budget).await?,
        Content::Revision(revision) if running.is_some() => revision,
        Content::Revision(revision) if Arc::ptr_eq(revision.model(), &plan.model) => {
            revision.plain()
        }
        Content::Revision(_) => return Err(LoadError::OtherGame),
    };
    if let Some(donor) = layers_of {
        budget.spend(usize::MAX).await;
        revision = revision.with_layers_of(&donor)?;
    }
    let save = if let Target::Saved { save, .. } = &target { Some(&**save) } else { None };
    if let Some(save) = save {
        save.check_game(&revision)?;
        revision = revision.for_save(save)?;
    }
    let level = target.find(&revision)?;
    let (known, mut levels) =
        running.map_or((None, Vec::new()), |(content, levels)| (Some(content), levels));
    for prefab in plan.spec.prefabs.iter().filter(|_| known.is_none()) {
        try_push(&mut levels, revision.level_named(prefab)?)?;
    }
    let prepared_levels = save.map(|save| {
        save.prepared_levels(&revision).map_err(|why| save.blame_layers(&revision, why))
    });
    for prepared in prepared_levels.transpose()?.unwrap_or_default() {
        try_push(&mut levels, prepared)?;
    }
    try_push(&mut levels, level)?;
    levels.sort_unstable();
    levels.dedup();

    let mut prepared_levels = try_vec(levels.len())?;
    let mut assets = Vec::new();
    for id in levels {
        let prepared =
            match known.as_ref().and_then(|content| content.reusable_level(&revision, id)) {
                Some(prepared) => prepared.clone(),
                None => {
                    let verified = revision.verify_level(id, budget).await?;
                    if id != level {
                        PreparedLevel::check_for_placing(plan, verified, budget).await?;
                    }
                    PreparedLevel::new(plan, verified, budget).await?
                }
            };
        prepared.assets.iter().try_for_each(|&asset| try_push(&mut assets, asset))?;
        prepared_levels.push(prepared);
    }
    for key in &held {
        try_push(
            &mut assets,
            revision.find_asset(key).ok_or_else(|| LoadError::UnknownAsset(key.to_string()))?,
        )?;
    }
    for &asset in revision.saved_assets.as_deref().unwrap_or_default() {
        try_push(&mut assets, asset)?;
    }
    assets.sort_unstable();
    assets.dedup();
    for &asset in &assets {
        let fallbacks =
            std::iter::successors(Some(asset), |&asset| revision.asset(asset).placeholder());
        for asset in fallbacks.take(revision.assets().len()) {
            revision.asset(asset).verify(budget).await?;
        }
    }
    Ok(Validated { revision, level, prepared_levels, assets })
}

impl Target {
    pub fn find(&self, revision: &Revision) -> Result<LevelId, LoadError> {
        match self {
            Self::Start => revision.start().ok_or(LoadError::NoStartLevel),
            Self::Id(id) if id.index() < revision.levels().len() => Ok(*id),
            Self::Id(id) => Err(LoadError::UnknownLevel(format!("number {}", id.index()))),
            Self::Named(id) => revision.level_named(id),
            Self::Namesake(other, id) => revision.level_named(other.level_name(*id)),
            Self::Unsaved(why) => Err(SaveError::incompatible("the running world", why).into()),
            Self::Saved { save, .. } => {
                save.check_game(revision)?;
                let level = save.find_level(save.blob().instances[0].level, revision);
                Ok(level.map_err(|why| save.blame_layers(revision, why))?)
            }
        }
    }
}
