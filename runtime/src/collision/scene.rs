//! A world's bodies as of the last pass, and the pairs of them that overlap.

use std::cmp::Ordering;

use glam::Vec2;
use precast_core::budget::{Budget, finish};
use precast_core::fault::{Full, OutOfMemory, Pool, Usage};
use precast_core::memory::{Tape, try_collect};
use precast_core::plain::Entity;
use precast_core::save::format::{SavedBody, SavedScene};
use precast_core::save::{Reviver, SaveError, Saver};
use precast_core::storage::{Entities, StateHasher};

use super::shape::{Area, Shape};
use super::strips::{BATCH, Strips};
use super::{Bodies, Collider, Collision, Surface, Tiles, buckets};

#[derive(Clone, Copy)]
pub(super) struct Body {
    pub entity: Entity,
    pub shape: Shape,
    pub surface: Surface,
    mask: u32,
}

impl Body {
    const NONE: Self = Self {
        entity: Entity::NONE,
        shape: Shape { core: Area::EMPTY, radius: 0.0 },
        surface: Surface::NONE,
        mask: 0,
    };

    #[inline]
    pub fn new(entity: Entity, collider: Collider) -> Option<Self> {
        Some(Self {
            entity,
            shape: collider.shape()?,
            surface: collider.surface,
            mask: collider.mask,
        })
    }

    #[inline]
    fn overlaps(&self, other: &Self) -> bool {
        let meets =
            (self.mask & other.surface.channels) | (other.mask & self.surface.channels) != 0;
        meets && self.entity != other.entity && self.shape.overlaps(other.shape)
    }
}

/// Two entities whose bodies overlap, the lower [`Entity`] first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Contact(pub Entity, pub Entity);

impl Contact {
    /// The pair both ways round, for a rule that tells its two sides apart.
    pub fn both_ways(self) -> [(Entity, Entity); 2] {
        [(self.0, self.1), (self.1, self.0)]
    }
}

pub(crate) struct Scene {
    sources: Vec<Bodies>,
    pub(super) bodies: Vec<Body>,
    pub(super) body_strips: Strips,
    pub(super) box_surface: Surface,
    pub(super) tiles: Vec<Tiles>,
    pub(super) contacts: Vec<Contact>,
    pub(super) began: Vec<Contact>,
    pub(super) ended: Vec<Contact>,
    /// The contacts of the pass in progress.
    found: Vec<Contact>,
    counts: Vec<u32>,
    usage: Usage<'static>,
}

impl Scene {
    /// It has no bodies yet.
    pub async fn new(
        collision: &Collision,
        contacts: Option<usize>,
        entities: &Entities<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let bodies: usize = collision.bodies.iter().map(|source| (source.capacity)(entities)).sum();
        let contacts = contacts.unwrap_or(bodies.saturating_mul(collision.contacts_per_body));
        if u32::try_from(contacts).is_err() {
            return Err(OutOfMemory::of::<Contact>(contacts));
        }
        Ok(Self {
            sources: try_collect(collision.bodies.iter().cloned())?,
            bodies: budget.room_for(bodies, Body::NONE).await?,
            body_strips: Strips::new(bodies, budget).await?,
            box_surface: collision.boxes,
            tiles: try_collect(collision.tiles.iter().copied())?,
            contacts: budget.room_for(contacts, Contact::default()).await?,
            began: budget.room_for(contacts, Contact::default()).await?,
            ended: budget.room_for(contacts, Contact::default()).await?,
            found: budget.room_for(contacts, Contact::default()).await?,
            counts: budget.filled(contacts, 0).await?,
            usage: Usage::new(Pool::Contacts, 0, contacts),
        })
    }

    /// Gathers the bodies, and readies them for queries.
    pub async fn index(&mut self, entities: &Entities<'_>, budget: &mut Budget<'_>) {
        budget.spend(self.bodies.capacity().saturating_mul(size_of::<Body>())).await;
        self.bodies.clear();
        self.sources.iter().for_each(|source| (source.gather)(entities, &mut self.bodies));
        self.sort_bodies(budget).await;
    }

    async fn sort_bodies(&mut self, budget: &mut Budget<'_>) {
        let bodies = &self.bodies;
        self.body_strips.fill(bodies.len(), |index| bodies[index].shape.area(), budget).await;
    }

    /// If the pairs do not fit, the contacts stay as they were.
    pub fn pass(&mut self, entities: &Entities<'_>) -> Result<(), Full> {
        finish(self.index(entities, &mut Budget::unlimited()));
        let Self { bodies, began: unsorted, found, usage, .. } = self;
        unsorted.clear();
        let paired = self.body_strips.pairs(|batch| {
            // Reading a batch of bodies before testing any lets their cache misses overlap.
            let mut pairs = [[Body::NONE; 2]; BATCH];
            pairs
                .iter_mut()
                .zip(batch)
                .for_each(|(pair, indices)| *pair = indices.map(|at| bodies[at as usize]));
            for [first, second] in
                pairs[..batch.len()].iter().filter(|[first, second]| first.overlaps(second))
            {
                if unsorted.len() == usage.capacity {
                    return Err(Full::new(Pool::Contacts, usage.capacity));
                }
                unsorted.push(Contact(
                    first.entity.min(second.entity),
                    first.entity.max(second.entity),
                ));
            }
            Ok(())
        });
        usage.high_water = usage.high_water.max(unsorted.len());
        paired.inspect_err(|_| unsorted.clear())?;
        let slots = unsorted.iter().map(|contact| contact.0.index()).max().unwrap_or(0) + 1;
        let scale = unsorted.len() as f32 / slots as f32;
        found.resize(unsorted.len(), Contact::default());
        let bucket = |contact: &Contact| (contact.0.index() as u32 as f32 * scale) as u32 as usize;
        buckets::sort(unsorted.iter().copied(), bucket, &mut self.counts[..unsorted.len()], found);
        // An entity may have several bodies.
        found.dedup();
        self.compare();
        std::mem::swap(&mut self.contacts, &mut self.found);
        Ok(())
    }

    fn compare(&mut self) {
        self.forget_changes();
        let (mut old, mut new) = (&self.contacts[..], &self.found[..]);
        while let (Some(before), Some(now)) = (old.first(), new.first()) {
            let order = before.cmp(now);
            match order {
                Ordering::Less => self.ended.push(*before),
                Ordering::Greater => self.began.push(*now),
                Ordering::Equal => {}
            }
            (old, new) = (&old[usize::from(order.is_le())..], &new[usize::from(order.is_ge())..]);
        }
        self.ended.extend_from_slice(old);
        self.began.extend_from_slice(new);
    }

    pub fn forget_changes(&mut self) {
        self.began.clear();
        self.ended.clear();
    }

    pub fn hash(&self, hasher: &mut StateHasher<'_>) {
        hasher.number(self.contacts.len() as u64);
        self.contacts
            .iter()
            .flat_map(|contact| [contact.0, contact.1])
            .for_each(|entity| hasher.entity(entity));
    }

    pub fn usage(&self) -> Usage<'static> {
        self.usage
    }
}

/// Checkpoints and saves. Bodies are state: until the next pass, queries meet them where they were.
impl Scene {
    pub fn keep(&mut self, tape: &mut Tape<'_>) {
        let Self {
            bodies,
            body_strips,
            contacts,
            began,
            ended,
            sources: _,
            box_surface: _,
            tiles: _,
            found: _,
            counts: _,
            usage: _,
        } = self;
        tape.vec(bodies);
        body_strips.keep(tape);
        [contacts, began, ended].into_iter().for_each(|pairs| tape.vec(pairs));
    }

    pub fn save(&self, saver: &mut Saver<'_>) -> SavedScene {
        let body = |&Body {
                        entity,
                        shape: Shape { core: Area { min, max }, radius },
                        surface: Surface { channels, one_way },
                        mask,
                    }: &Body| {
            SavedBody {
                entity: saver.entity(entity),
                core: [min.x, min.y, max.x, max.y],
                radius,
                channels,
                mask,
                one_way,
            }
        };
        let bodies = self.bodies.iter().map(body).collect();
        SavedScene {
            bodies,
            contacts: self
                .contacts
                .iter()
                .map(|pair| [pair.0, pair.1].map(|entity| saver.entity(entity)))
                .collect(),
        }
    }

    pub fn revive(&mut self, saved: &SavedScene, reviver: &Reviver<'_>) -> Result<(), SaveError> {
        let body = |&SavedBody {
                        entity,
                        core: [left, bottom, right, top],
                        radius,
                        channels,
                        mask,
                        one_way,
                    }: &SavedBody| {
            let shape = Shape {
                core: Area { min: Vec2::new(left, bottom), max: Vec2::new(right, top) },
                radius,
            };
            Body {
                entity: reviver.entity(entity),
                shape,
                surface: Surface { channels, one_way },
                mask,
            }
        };
        let is_sound = |Body { shape, .. }: &Body| {
            shape.radius >= 0.0
                && shape.core.min.cmple(shape.core.max).all()
                && shape.area().min.is_finite()
                && shape.area().max.is_finite()
        };
        // A game that now has fewer bodies loses the rest a tick early.
        let room = self.bodies.capacity();
        self.bodies.clear();
        self.bodies.extend(
            saved
                .bodies
                .iter()
                .map(body)
                .filter(|body| body.entity != Entity::NONE && is_sound(body))
                .take(room),
        );
        finish(self.sort_bodies(&mut Budget::unlimited()));

        let pairs = saved
            .contacts
            .iter()
            .map(|pair| pair.map(|entity| reviver.entity(entity)))
            .filter(|pair| !pair.contains(&Entity::NONE));
        let contacts =
            std::collections::BTreeSet::from_iter(pairs.map(|[a, b]| Contact(a.min(b), a.max(b))));
        if contacts.len() > self.usage.capacity {
            return Err(SaveError::incompatible(
                "its contacts",
                Full::new(Pool::Contacts, self.usage.capacity),
            ));
        }
        self.contacts.extend(contacts);
        Ok(())
    }
}
