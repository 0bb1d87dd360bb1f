//! A world's bodies as of the last pass, and the pairs of them that overlap.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use glam::Vec2;
use precast_core::determinism::parallel::Threads;
use precast_core::fault::{Full, OutOfMemory, Pool, Usage};
use precast_core::memory::budget::Budget;
use precast_core::memory::{SnapshotCopier, try_collect};
use precast_core::save::format::{SavedBody, SavedScene};
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::schema::plain::Entity;
use precast_core::storage::{Entities, Objects, StateHasher};

use super::bodies::Bodies;
use super::body::{Body, Details, Filter};
use super::config::Collision;
use super::contacts::{Contact, Contacts};
use super::geometry::{Geometry, Obstacle, StaticGeometry, Surfaces};
use super::movers::Movers;
use super::pairs::PairSearch;
use super::path::Path;
use super::placed::PlacedLevels;
use super::shape::{Aabb, Shape, Surface};
use super::sleepers::Sleepers;

/// What a scene needs to know of its world's pools.
pub(crate) struct Capacities {
    /// The host's limit, if it has set one.
    pub contacts: Option<usize>,
    pub checkpoints: usize,
    /// Every entity's index is below this.
    pub slots: usize,
}

pub(crate) struct Scene {
    bodies: Bodies,
    pub(super) contacts: Contacts,
    /// Whether the contacts are those of these bodies, as they are once a pass has succeeded.
    is_paired: bool,
    movers: Movers,
    sleepers: Sleepers,
    pub(super) placed: PlacedLevels,
    pub(super) surfaces: Surfaces,
    usage: Usage<'static>,
}

impl Scene {
    /// Reserves a scene with no bodies yet.
    pub async fn new(
        collision: &Collision,
        capacities: Capacities,
        entities: &Entities<'_>,
        objects: Objects<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let bodies = Bodies::new(
            &collision.bodies,
            capacities.checkpoints,
            capacities.slots,
            entities,
            budget,
        )
        .await?;
        let contacts = capacities.contacts.unwrap_or(collision.contact_capacity(bodies.capacity));
        if contacts >= u32::MAX as usize {
            return Err(OutOfMemory::of::<Contact>(contacts));
        }
        let Surfaces { boxes, ref tiles } = collision.surfaces;
        Ok(Self {
            contacts: Contacts::new(
                contacts,
                bodies.capacity.max(1024),
                capacities.checkpoints,
                budget,
            )
            .await?,
            is_paired: false,
            movers: Movers::new(&bodies, budget).await?,
            sleepers: Sleepers::new(&bodies, capacities.slots, budget).await?,
            bodies,
            placed: PlacedLevels::new(objects.placement_log(), budget).await?,
            surfaces: Surfaces { boxes, tiles: try_collect(tiles.iter().copied())? },
            usage: Usage::new(Pool::Contacts, 0, contacts),
        })
    }

    /// Gathers the bodies of a world that has had no pass, and readies them for queries.
    pub async fn index(&mut self, entities: &Entities<'_>, budget: &mut Budget<'_>) {
        budget.spend(self.bodies.capacity.saturating_mul(size_of::<Body>())).await;
        self.bodies.gather(entities);
        self.movers.regroup(&self.bodies, |_| Threads::NONE);
    }

    /// Gathers the bodies, and finds their contacts. If those do not fit, the contacts stay as they were.
    pub fn pass(&mut self, entities: &Entities<'_>) -> Result<(), Full> {
        let Self { bodies, contacts, movers, sleepers, usage, .. } = self;
        let executor = entities.executor();
        let was_paired = std::mem::take(&mut self.is_paired);
        bodies.gather(entities);
        if !was_paired {
            bodies.count_all_as_new();
        }
        let has_stirred = sleepers.update(bodies, movers.keys());
        movers.regroup(bodies, |count| Threads::for_items(executor, count));
        if has_stirred || !was_paired {
            let asked = movers.take_asked();
            let found = Mutex::new(contacts.begin(entities.used_slots()));
            let search = PairSearch { bodies, executor, simd: entities.simd(), found };
            search.run(movers, sleepers, asked);
            let tally = search.found.into_inner().unwrap_or_else(PoisonError::into_inner).tally;
            let (is_newcomer, stays) = (bodies.newcomers.tester(), sleepers.keeper());
            if contacts.finish(tally, executor, entities.by_index(), is_newcomer, stays).is_err() {
                usage.high_water = usage.capacity;
                return Err(Full::new(Pool::Contacts, usage.capacity));
            }
        }
        usage.high_water = usage.high_water.max(contacts.current().len());
        bodies.newcomers.clear();
        self.is_paired = true;
        Ok(())
    }

    /// Brings the index of placed levels up to date. That must follow whatever can change them.
    #[inline]
    pub fn follow_placements(&mut self, objects: Objects<'_>, levels: &dyn StaticGeometry) {
        let log = objects.placement_log();
        if self.placed.is_behind(log) {
            let surfaces = &self.surfaces;
            self.placed.follow(log, |instance| {
                Geometry { surfaces, levels, live: Default::default(), instance }.bounds()
            });
        }
    }

    /// Visits the number of at least each body on the channels of `mask` that overlaps or touches `aabb`, once.
    #[inline]
    pub(super) fn bodies_near(&self, aabb: Aabb, mask: u32, mut visit: impl FnMut(usize)) {
        for group in self.movers.groups_on(mask, self.bodies.columns()) {
            group.strips().near(aabb, &mut visit);
        }
        self.sleepers.near(aabb, mask, visit);
    }

    /// As `bodies_near`, for a path. A body may come more than once.
    pub(super) fn bodies_along(&self, path: &Path<'_>, mask: u32, mut visit: impl FnMut(usize)) {
        self.sleepers.along(path, mask, &mut visit);
        for group in self.movers.groups_on(mask, self.bodies.columns()) {
            let strips = group.strips();
            path.each_piece(strips.bounds(), strips.step(), |it| strips.near(it, &mut visit));
        }
    }

    /// Visits a body, if it is on the channels of `mask`.
    #[inline]
    pub(super) fn visit_body(
        &self,
        number: usize,
        mask: u32,
        visit: &mut impl FnMut(Obstacle, Shape, Surface),
    ) {
        let body = self.bodies.columns().get(number);
        if body.details.filter.channels & mask != 0 {
            visit(Obstacle::Body(body.entity), body.shape(), body.details.filter.surface());
        }
    }

    pub fn forget_changes(&mut self) {
        self.contacts.forget_changes();
    }

    pub fn hash(&self, hasher: &mut StateHasher<'_>) {
        hasher.number(self.contacts.current().len() as u64);
        for contact in self.contacts.current() {
            hasher.entity(contact.0);
            hasher.entity(contact.1);
        }
    }

    pub fn usage(&self) -> Usage<'static> {
        self.usage
    }

    /// The bytes that are reserved and have never been needed.
    pub fn untouched_bytes(&self) -> usize {
        self.contacts.untouched_bytes()
            + self.bodies.untouched_bytes()
            + self.sleepers.untouched_bytes()
            + self.placed.tree.untouched_bytes()
    }
}

/// Checkpoints and saves. Bodies are state: until the next pass, queries meet them where they were.
impl Scene {
    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self {
            bodies,
            contacts,
            is_paired,
            movers,
            sleepers,
            placed: _,
            surfaces: _,
            usage: _,
        } = self;
        bodies.checkpoint(copier, |number, body| sleepers.wake_unless_same(number, body));
        contacts.checkpoint(copier);
        copier.value(is_paired);
        if copier.is_restoring() {
            movers.regroup(bodies, |_| Threads::NONE);
        }
    }

    pub fn save(&self, saver: &mut Saver<'_>) -> SavedScene {
        let save_body = |Body { entity, core, details: Details { radius, filter } }| SavedBody {
            entity: saver.entity(entity),
            core: core.sides().to_array(),
            radius,
            channels: filter.channels,
            mask: filter.mask,
            one_way: filter.surface().one_way,
        };
        let bodies = self.bodies.present().map(save_body).collect();
        let save_contact = |pair: &Contact| [pair.0, pair.1].map(|entity| saver.entity(entity));
        SavedScene { bodies, contacts: self.contacts.current().iter().map(save_contact).collect() }
    }

    pub fn load(&mut self, saved: &SavedScene, loader: &SaveLoader<'_>) -> Result<(), SaveError> {
        let body = |saved: &SavedBody| {
            let SavedBody { entity, core, radius, channels, mask, one_way } = *saved;
            let [left, bottom, right, top] = core;
            let core = Aabb { min: Vec2::new(left, bottom), max: Vec2::new(right, top) };
            // Only a pass asks whether a body is query-only, and the next one gathers them all.
            let filter = Filter::new(Surface { channels, one_way }, mask, false);
            Body { entity: loader.entity(entity), core, details: Details { radius, filter } }
        };
        let is_sound = |body: &Body| {
            let shape = body.shape();
            shape.radius >= 0.0
                && shape.core.min.cmple(shape.core.max).all()
                && shape.aabb().min.is_finite()
                && shape.aabb().max.is_finite()
        };
        // A game that now has fewer bodies loses the rest a tick early.
        self.bodies.replace(saved.bodies.iter().map(body).filter(|it| it.exists() && is_sound(it)));
        self.movers.regroup(&self.bodies, |_| Threads::NONE);

        let pairs = saved.contacts.iter().map(|pair| pair.map(|entity| loader.entity(entity)));
        let pairs = pairs.filter(|pair| !pair.contains(&Entity::NONE));
        let contacts = BTreeSet::from_iter(pairs.map(|[a, b]| Contact(a.min(b), a.max(b))));
        if contacts.len() > self.usage.capacity {
            let full = Full::new(Pool::Contacts, self.usage.capacity);
            return Err(SaveError::incompatible("its contacts", full));
        }
        self.contacts.set(contacts.into_iter());
        Ok(())
    }
}
