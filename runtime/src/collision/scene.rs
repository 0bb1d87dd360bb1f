//! A world's bodies as of the last pass, and the pairs of them that overlap.

use std::collections::BTreeSet;

use glam::Vec2;
use precast_core::fault::{Full, OutOfMemory, Pool, Usage};
use precast_core::memory::budget::{Budget, finish};
use precast_core::memory::{SnapshotCopier, try_collect};
use precast_core::save::format::{SavedBody, SavedScene};
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::schema::plain::Entity;
use precast_core::storage::{Entities, StateHasher};

use super::bodies::{Bodies, Body};
use super::config::{BodySource, Collision, Tiles};
use super::contacts::{Contact, Contacts};
use super::radix::Sorter;
use super::shape::{Aabb, Shape, Surface};
use super::strips::Strips;

pub(crate) struct Scene {
    sources: Vec<BodySource>,
    pub(super) bodies: Bodies,
    pub(super) body_strips: Strips,
    pub(super) box_surface: Surface,
    pub(super) tiles: Vec<Tiles>,
    pub(super) contacts: Contacts,
    /// Sorts the strips' entries, and then the pairs. The pairs need one spare key, for a pair that is written and
    /// not kept.
    sorter: Sorter,
    usage: Usage<'static>,
}

impl Scene {
    /// Reserves a scene with no bodies yet.
    pub async fn new(
        collision: &Collision,
        contacts: Option<usize>,
        entities: &Entities<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let bodies: usize = collision.bodies.iter().map(|source| (source.capacity)(entities)).sum();
        let contacts = contacts.unwrap_or(collision.contact_capacity(bodies));
        if contacts >= u32::MAX as usize {
            return Err(OutOfMemory::of::<Contact>(contacts));
        }
        Ok(Self {
            sources: try_collect(collision.bodies.iter().cloned())?,
            bodies: Bodies::new(bodies, budget).await?,
            body_strips: Strips::new(bodies, budget).await?,
            box_surface: collision.boxes,
            tiles: try_collect(collision.tiles.iter().copied())?,
            contacts: Contacts::new(contacts, budget).await?,
            sorter: Sorter::new(Strips::entries(bodies).max(contacts + 1), budget).await?,
            usage: Usage::new(Pool::Contacts, 0, contacts),
        })
    }

    /// Gathers the bodies, and readies them for queries.
    pub async fn index(&mut self, entities: &Entities<'_>, budget: &mut Budget<'_>) {
        budget.spend(self.bodies.cores.len().saturating_mul(size_of::<Body>())).await;
        self.bodies.clear();
        self.sources.iter().for_each(|source| (source.gather)(entities, &mut self.bodies));
        self.sort_bodies(budget).await;
    }

    async fn sort_bodies(&mut self, budget: &mut Budget<'_>) {
        let Self { ref bodies, ref mut body_strips, ref mut sorter, .. } = *self;
        let cores = &bodies.cores[..bodies.summary.len];
        let distribution = bodies.summary.distribution;
        if bodies.summary.all_boxes() {
            let aabb = move |index: usize| cores[index];
            body_strips.fill(cores.len(), distribution, aabb, sorter, budget).await;
        } else {
            let aabb = move |index| bodies.get(index).shape.aabb();
            body_strips.fill(cores.len(), distribution, aabb, sorter, budget).await;
        }
    }

    /// Gathers the bodies, and finds their contacts. If those do not fit, the contacts stay as they were.
    pub fn pass(&mut self, entities: &Entities<'_>) -> Result<(), Full> {
        finish(self.index(entities, &mut Budget::unlimited()));
        let count = if self.bodies.summary.aabbs_decide() {
            self.pair::<false>()
        } else {
            self.pair::<true>()
        };
        self.usage.high_water = self.usage.high_water.max(count.unwrap_or(self.usage.capacity));
        let bits = self.bodies.summary.index_bits();
        self.contacts.replace(&mut self.sorter, count?, bits, entities.by_index());
        Ok(())
    }

    /// Gives the sorter each overlapping pair as a key, and returns how many there are. With `NARROW`, the shapes
    /// and channels of each pair are tested too, and not only their AABBs.
    fn pair<const NARROW: bool>(&mut self) -> Result<usize, Full> {
        let bodies = &self.bodies;
        let capacity = self.usage.capacity;
        let mut count = 0;
        self.body_strips.pairs::<NARROW, _>(|pairs| {
            let keys = &mut self.sorter.keys[..=capacity];
            let indices = &*bodies.indices;
            let bits = bodies.summary.index_bits();
            let mut next = count;
            for &[first, second] in pairs {
                let Some(key) = keys.get_mut(next) else { break };
                let first = first as usize;
                let second = second as usize;
                let a = u64::from(indices[first]);
                let b = u64::from(indices[second]);
                *key = a.min(b) << bits | a.max(b);
                let overlap = !NARROW || bodies.get(first).overlaps(bodies.get(second));
                next += usize::from(overlap & (a != b));
            }
            count = next;
            if count <= capacity { Ok(()) } else { Err(Full::new(Pool::Contacts, capacity)) }
        })?;
        Ok(count)
    }

    pub fn forget_changes(&mut self) {
        self.contacts.forget_changes();
    }

    pub fn hash(&self, hasher: &mut StateHasher<'_>) {
        hasher.number(self.contacts.current.len() as u64);
        for contact in &self.contacts.current {
            hasher.entity(contact.0);
            hasher.entity(contact.1);
        }
    }

    pub fn usage(&self) -> Usage<'static> {
        self.usage
    }
}

/// Checkpoints and saves. Bodies are state: until the next pass, queries meet them where they were.
impl Scene {
    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self {
            bodies,
            body_strips,
            contacts,
            sources: _,
            box_surface: _,
            tiles: _,
            sorter: _,
            usage: _,
        } = self;
        bodies.checkpoint(copier);
        body_strips.checkpoint(copier);
        contacts.checkpoint(copier);
    }

    pub fn save(&self, saver: &mut Saver<'_>) -> SavedScene {
        let save_body = |index| {
            let Body { entity, shape, surface, mask } = self.bodies.get(index);
            SavedBody {
                entity: saver.entity(entity),
                core: shape.core.sides().to_array(),
                radius: shape.radius,
                channels: surface.channels,
                mask,
                one_way: surface.one_way,
            }
        };
        let bodies = (0..self.bodies.summary.len).map(save_body).collect();
        let save_contact = |pair: &Contact| [pair.0, pair.1].map(|entity| saver.entity(entity));
        SavedScene { bodies, contacts: self.contacts.current.iter().map(save_contact).collect() }
    }

    pub fn load(&mut self, saved: &SavedScene, loader: &SaveLoader<'_>) -> Result<(), SaveError> {
        let body = |saved: &SavedBody| {
            let SavedBody { entity, core, radius, channels, mask, one_way } = *saved;
            let [left, bottom, right, top] = core;
            let core = Aabb { min: Vec2::new(left, bottom), max: Vec2::new(right, top) };
            let surface = Surface { channels, one_way };
            Body { entity: loader.entity(entity), shape: Shape { core, radius }, surface, mask }
        };
        let is_sound = |Body { shape, .. }: &Body| {
            shape.radius >= 0.0
                && shape.core.min.cmple(shape.core.max).all()
                && shape.aabb().min.is_finite()
                && shape.aabb().max.is_finite()
        };
        // A game that now has fewer bodies loses the rest a tick early.
        self.bodies.clear();
        let bodies = saved.bodies.iter().map(body);
        self.bodies.extend(bodies.filter(|body| body.entity != Entity::NONE && is_sound(body)));
        finish(self.sort_bodies(&mut Budget::unlimited()));

        let pairs = saved.contacts.iter().map(|pair| pair.map(|entity| loader.entity(entity)));
        let pairs = pairs.filter(|pair| !pair.contains(&Entity::NONE));
        let contacts = BTreeSet::from_iter(pairs.map(|[a, b]| Contact(a.min(b), a.max(b))));
        if contacts.len() > self.usage.capacity {
            let full = Full::new(Pool::Contacts, self.usage.capacity);
            return Err(SaveError::incompatible("its contacts", full));
        }
        self.contacts.current.extend(contacts);
        Ok(())
    }
}
