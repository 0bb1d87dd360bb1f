//! A world's bodies as of the last pass, and the pairs of them that overlap.

use glam::Vec2;
use precast_core::fault::{Full, OutOfMemory, Pool, Usage};
use precast_core::memory::budget::{Budget, finish};
use precast_core::memory::{Tape, try_collect};
use precast_core::plain::Entity;
use precast_core::save::format::{SavedBody, SavedScene};
use precast_core::save::{Reviver, SaveError, Saver};
use precast_core::storage::{Entities, StateHasher};

use super::bodies::{Bodies, Body};
use super::radix::Sorter;
use super::shape::{Area, Shape};
use super::strips::Strips;
use super::{Collision, Source, Surface, Tiles};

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
    sources: Vec<Source>,
    pub(super) bodies: Bodies,
    pub(super) body_strips: Strips,
    pub(super) box_surface: Surface,
    pub(super) tiles: Vec<Tiles>,
    pub(super) contacts: Vec<Contact>,
    pub(super) began: Vec<Contact>,
    pub(super) ended: Vec<Contact>,
    /// The contacts of the pass in progress.
    found: Vec<Contact>,
    /// The same, as two indices in one number. It has one to spare, for a pair that is written and not kept.
    pairs: Sorter,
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
        if contacts >= u32::MAX as usize {
            return Err(OutOfMemory::of::<Contact>(contacts));
        }
        Ok(Self {
            sources: try_collect(collision.bodies.iter().cloned())?,
            bodies: Bodies::new(bodies, budget).await?,
            body_strips: Strips::new(bodies, budget).await?,
            box_surface: collision.boxes,
            tiles: try_collect(collision.tiles.iter().copied())?,
            contacts: budget.room_for(contacts, Contact::default()).await?,
            began: budget.room_for(contacts, Contact::default()).await?,
            ended: budget.room_for(contacts, Contact::default()).await?,
            found: budget.room_for(contacts, Contact::default()).await?,
            pairs: Sorter::new(contacts + 1, budget).await?,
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
        let Self { bodies, body_strips, .. } = self;
        let cores = &bodies.cores[..bodies.tally.len];
        if bodies.tally.all_boxes() {
            body_strips.fill(cores.len(), |index| cores[index], budget).await;
        } else {
            body_strips.fill(cores.len(), |index| bodies.get(index).shape.area(), budget).await;
        }
    }

    /// If the pairs do not fit, the contacts stay as they were.
    pub fn pass(&mut self, entities: &Entities<'_>) -> Result<(), Full> {
        finish(self.index(entities, &mut Budget::unlimited()));
        let count =
            if self.bodies.tally.all_plain() { self.pair::<false>() } else { self.pair::<true>() };
        self.usage.high_water = self.usage.high_water.max(count.unwrap_or(self.usage.capacity));
        let bits = self.bodies.tally.index_bits();
        let pairs = self.pairs.sort(count?, 0..2 * bits);
        let (entity, low) = (entities.by_index(), (1 << bits) - 1);
        self.found.clear();
        self.found.extend(pairs.iter().map(move |&pair| {
            Contact(entity((pair >> bits) as usize), entity((pair & low) as usize))
        }));
        // An entity may have several bodies.
        if pairs.array_windows().any(|[pair, next]| pair == next) {
            self.found.dedup();
        }
        self.compare();
        std::mem::swap(&mut self.contacts, &mut self.found);
        Ok(())
    }

    /// Fills `pairs`, and returns how many there are. Unless `NARROW`, the areas alone settle it.
    fn pair<const NARROW: bool>(&mut self) -> Result<usize, Full> {
        let (bodies, keys, mut count) = (&self.bodies, &mut *self.pairs.keys, 0);
        let bits = bodies.tally.index_bits();
        self.body_strips.pairs::<NARROW, _>(|firsts, seconds| {
            let mut next = count;
            for pair in firsts.iter().zip(seconds).map(|(&a, &b)| [a as usize, b as usize]) {
                let Some(key) = keys.get_mut(next) else { break };
                let [a, b] = pair.map(|at| u64::from(bodies.indices[at]));
                *key = a.min(b) << bits | a.max(b);
                let overlap = !NARROW || bodies.get(pair[0]).overlaps(bodies.get(pair[1]));
                next += usize::from(overlap & (a != b));
            }
            count = next;
            if count < keys.len() { Ok(()) } else { Err(Full::new(Pool::Contacts, keys.len() - 1)) }
        })?;
        Ok(count)
    }

    fn compare(&mut self) {
        self.forget_changes();
        let (mut old, mut new) = (&self.contacts[..], &self.found[..]);
        loop {
            let same = old.iter().zip(new).take_while(|(before, now)| before == now).count();
            (old, new) = (&old[same..], &new[same..]);
            let (Some(&before), Some(&now)) = (old.first(), new.first()) else { break };
            if before < now {
                self.ended.push(before);
                old = &old[1..];
            } else {
                self.began.push(now);
                new = &new[1..];
            }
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
            pairs: _,
            usage: _,
        } = self;
        bodies.keep(tape);
        body_strips.keep(tape);
        [contacts, began, ended].into_iter().for_each(|pairs| tape.vec(pairs));
    }

    pub fn save(&self, saver: &mut Saver<'_>) -> SavedScene {
        let mut body = |Body {
                            entity,
                            shape: Shape { core: Area { min, max }, radius },
                            surface: Surface { channels, one_way },
                            mask,
                        }: Body| {
            SavedBody {
                entity: saver.entity(entity),
                core: [min.x, min.y, max.x, max.y],
                radius,
                channels,
                mask,
                one_way,
            }
        };
        let bodies = (0..self.bodies.tally.len).map(|index| body(self.bodies.get(index))).collect();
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
        self.bodies.clear();
        self.bodies.extend(
            saved
                .bodies
                .iter()
                .map(body)
                .filter(|body| body.entity != Entity::NONE && is_sound(body)),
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
