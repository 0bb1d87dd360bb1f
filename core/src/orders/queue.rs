//! The orders that wait for a tick.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::packet::{PacketReader, RawInput, Tally};
use super::types::{OrderError, OrderTypes};
use crate::catalog::Catalog;
use crate::fault::{Full, OutOfMemory, Pool, Usage};
use crate::memory::{ItemType, SnapshotCopier, try_collect, try_vec};
use crate::model::{Leaf, Model, View, Writer};
use crate::schema::plain::{Entity, Record, read_valid};
use crate::storage::StateHasher;

/// A command from a player.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Order<'a, T> {
    /// Who sent it.
    pub player: usize,
    /// What it says. An entity in it that had died when the tick began is [`Entity::NONE`].
    pub value: T,
    /// The entities that it was sent with, such as a selection, less those that had died.
    pub entities: &'a [Entity],
}

#[derive(Clone, Copy)]
pub(super) struct Header {
    pub ty: usize,
    pub entities: usize,
    /// Whether a paused tick has passed it over. From then on it is state, and not only input.
    pub is_passed_over: bool,
    /// Set while a tick has it. If that tick faults this stays set, so that the next world does not get it again.
    pub is_delivered: bool,
}

/// One player's orders, in the order sent. Their values lie end to end, and so do their entities.
pub(super) struct Waiting {
    pub headers: Vec<Header>,
    /// Each is a valid value of its type.
    values: Vec<u8>,
    entities: Vec<Entity>,
}

impl Waiting {
    pub fn iter<'a>(
        &'a self,
        types: &'a OrderTypes,
    ) -> impl Iterator<Item = (Header, &'a [u8], &'a [Entity])> + Clone {
        self.headers.iter().scan(
            (&self.values[..], &self.entities[..]),
            |(values, entities), &it| {
                Some((
                    it,
                    values.split_off(..types.specs[it.ty].size())?,
                    entities.split_off(..it.entities)?,
                ))
            },
        )
    }

    fn count(&self, tally: &mut Tally) {
        tally.clear();
        self.headers.iter().for_each(|header| tally.orders[header.ty] += 1);
        tally.entities = self.entities.len();
    }

    /// Keeps the orders that `keeps` accepts, which may change them, and of their entities those that `has` accepts.
    fn retain(
        &mut self,
        types: &OrderTypes,
        mut keeps: impl FnMut(&mut Header, &mut [u8]) -> bool,
        has: impl Fn(Entity) -> bool,
    ) {
        let Self { headers, values, entities } = self;
        let [mut bytes_read, mut bytes_kept, mut entities_read, mut entities_kept] = [0; 4];
        headers.retain_mut(|header| {
            let value = bytes_read..bytes_read + types.specs[header.ty].size();
            let listed = entities_read..entities_read + header.entities;
            (bytes_read, entities_read) = (value.end, listed.end);
            if !keeps(header, &mut values[value.clone()]) {
                return false;
            }
            values.copy_within(value.clone(), bytes_kept);
            bytes_kept += value.len();
            let first = entities_kept;
            for at in listed {
                entities[entities_kept] = entities[at];
                entities_kept += usize::from(has(entities[at]));
            }
            header.entities = entities_kept - first;
            true
        });
        values.truncate(bytes_kept);
        entities.truncate(entities_kept);
    }
}

/// Every player's waiting orders. Each player has pools of their own, so whether an order is accepted never depends on
/// whose packet came first.
pub struct Orders {
    pub(super) types: Arc<OrderTypes>,
    /// Empty if the game has no orders.
    pub(super) players: Vec<Waiting>,
    /// For each type, whether the running tick has asked for it.
    asked: Vec<AtomicBool>,
    is_tick: bool,
    tally: Tally,
    high_water: Tally,
}

impl Orders {
    /// Reserves the pools of this many players.
    pub fn new(types: Arc<OrderTypes>, count: usize) -> Result<Self, OutOfMemory> {
        let count = if types.specs.is_empty() { 0 } else { count };
        let mut players = try_vec(count)?;
        for _ in 0..count {
            players.push(Waiting {
                headers: try_vec(types.total(|_| 1))?,
                values: try_vec(types.total(|spec| spec.size()))?,
                entities: try_vec(types.entities)?,
            });
        }
        let asked = try_collect(types.specs.iter().map(|_| AtomicBool::new(false)))?;
        Ok(Self {
            players,
            asked,
            is_tick: false,
            tally: Tally::new(&types)?,
            high_water: Tally::new(&types)?,
            types,
        })
    }

    /// Whether no order waits.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.players.iter().all(|waiting| waiting.headers.is_empty())
    }

    /// Counts the orders that one player has waiting.
    pub fn waiting(&mut self, player: usize) -> Option<&Tally> {
        self.players.get(player)?.count(&mut self.tally);
        Some(&self.tally)
    }

    /// Adds all of a packet's orders, or none. Returns its controls, and whether it had any order.
    pub fn receive(
        &mut self,
        player: usize,
        packet: &[u8],
        catalog: &Catalog,
    ) -> Result<(RawInput, bool), OrderError> {
        let mut nothing = Waiting { headers: Vec::new(), values: Vec::new(), entities: Vec::new() };
        let waiting = match self.players.get_mut(player) {
            Some(waiting) => waiting,
            None if self.types.specs.is_empty() => &mut nothing,
            None => return Err(OrderError::UnknownPlayer(player)),
        };
        waiting.count(&mut self.tally);
        let before = [waiting.headers.len(), waiting.values.len(), waiting.entities.len()];
        let mut read = || {
            let mut reader = PacketReader(packet);
            while let Some((ty, value, entities)) = reader.order(&self.types, catalog)? {
                self.tally.add(&self.types, ty, entities)?;
                waiting.headers.push(Header {
                    ty,
                    entities,
                    is_passed_over: false,
                    is_delivered: false,
                });
                waiting.values.extend_from_slice(value);
                reader.entities(entities, &mut waiting.entities)?;
            }
            reader.controls()
        };
        let controls = read().inspect_err(|_| {
            waiting.headers.truncate(before[0]);
            waiting.values.truncate(before[1]);
            waiting.entities.truncate(before[2]);
        })?;
        let has_orders = waiting.headers.len() > before[0];
        self.note_high_water();
        Ok((controls, has_orders))
    }

    /// Adds an order from a save. `value` must be a valid value of its type.
    pub(super) fn push(
        &mut self,
        player: usize,
        header: Header,
        value: &[u8],
        entities: impl Iterator<Item = Entity>,
    ) -> Result<(), Full> {
        let no_player = Full::new(Pool::Players, self.players.len());
        let waiting = self.players.get_mut(player).ok_or(no_player)?;
        waiting.count(&mut self.tally);
        self.tally.add(&self.types, header.ty, header.entities)?;
        waiting.headers.push(header);
        waiting.values.extend_from_slice(value);
        waiting.entities.extend(entities);
        self.note_high_water();
        Ok(())
    }

    fn note_high_water(&mut self) {
        let counts = self.high_water.orders.iter_mut().zip(&self.tally.orders);
        counts.for_each(|(most, &now)| *most = now.max(*most));
        self.high_water.entities = self.high_water.entities.max(self.tally.entities);
    }

    /// The orders of one type, by player and then as sent.
    #[track_caller]
    #[allow(unsafe_code)]
    pub fn of<T: Record>(&self) -> impl Iterator<Item = Order<'_, T>> + Clone {
        self.at(self.types.position::<T>()).map(|Order { player, value, entities }| Order {
            player,
            // SAFETY: the value was checked against the shape of `T`.
            value: unsafe { read_valid(value) },
            entities,
        })
    }

    /// The same as bytes, which are not aligned. `None` unless the game declares the type.
    pub fn untyped(&self, ty: ItemType) -> Option<impl Iterator<Item = Order<'_, &[u8]>>> {
        self.types.find(ty).map(|ty| self.at(ty))
    }

    #[inline]
    fn at(&self, ty: usize) -> impl Iterator<Item = Order<'_, &[u8]>> + Clone {
        self.asked[ty].store(true, Relaxed);
        let players = if self.is_tick { &self.players[..] } else { &[] };
        players.iter().enumerate().flat_map(move |(player, waiting)| {
            let own = waiting.iter(&self.types).filter(move |(header, ..)| header.ty == ty);
            own.map(move |(_, value, entities)| Order { player, value, entities })
        })
    }

    /// Takes out of every order the entities that are not alive, so that no stale or forged handle reaches the game.
    #[inline]
    pub fn forget_dead(&mut self, model: &Model, is_alive: impl Fn(Entity) -> bool) {
        let types = &*self.types;
        let clean = |header: &mut Header, value: &mut [u8]| {
            let mut value = Writer::new(model, types.specs[header.ty].ty.shape(model), value);
            value.rewrite(Leaf::ENTITY, |from, mut to| {
                to.set_entity(Some(from.entity()).filter(|&it| is_alive(it)).unwrap_or_default());
            });
            true
        };
        self.players.iter_mut().for_each(|waiting| waiting.retain(types, clean, &is_alive));
    }

    /// Readies the orders for the next world, which has none of their entities. It drops those of a tick that has
    /// faulted, and if the content is new, those that could name something in it.
    pub fn leave_world(&mut self, model: &Model, has_other_content: bool) {
        self.forget_dead(model, |_| false);
        let types = &*self.types;
        let named = if has_other_content { Leaf::REFERENCE - Leaf::ENTITY } else { Leaf::empty() };
        let keeps = |it: &mut Header, _: &mut [u8]| {
            !it.is_delivered && !types.specs[it.ty].ty.shape(model).can_hold(named)
        };
        self.players.iter_mut().for_each(|waiting| waiting.retain(types, keeps, |_| true));
    }

    /// Begins a run of systems, which sees orders only if it is a tick.
    #[inline]
    pub fn begin_pass(&mut self, is_tick: bool) {
        self.is_tick = is_tick;
        let headers = self.players.iter_mut().flat_map(|waiting| &mut waiting.headers);
        headers.for_each(|header| header.is_delivered |= is_tick);
        self.asked.iter_mut().for_each(|asked| *asked.get_mut() = false);
    }

    /// Drops the orders that a tick has had. A paused one leaves those of the types that it did not ask for.
    #[inline]
    pub fn end_tick(&mut self, was_paused: bool) {
        let keeps = |header: &mut Header, _: &mut [u8]| {
            (header.is_passed_over, header.is_delivered) = (true, false);
            was_paused && !self.asked[header.ty].load(Relaxed)
        };
        self.players.iter_mut().for_each(|waiting| waiting.retain(&self.types, keeps, |_| true));
    }

    /// Writes the orders that a paused tick has passed over.
    pub fn hash(&self, model: &Model, hasher: &mut StateHasher<'_>) {
        for (player, waiting) in (0..).zip(&self.players) {
            for (header, value, entities) in
                waiting.iter(&self.types).filter(|it| it.0.is_passed_over)
            {
                [player, header.ty as u64, entities.len() as u64]
                    .into_iter()
                    .for_each(|it| hasher.number(it));
                hasher.value(View::new(model, self.types.specs[header.ty].ty.shape(model), value));
                entities.iter().for_each(|&entity| hasher.entity(entity));
            }
        }
    }

    /// Captures or restores them.
    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        for Waiting { headers, values, entities } in &mut self.players {
            copier.vec(headers);
            copier.vec(values);
            copier.vec(entities);
        }
    }

    /// How full the fullest player's pools have been.
    pub fn usage(&self) -> impl Iterator<Item = Usage<'_>> {
        let types = self.types.specs.iter().zip(&self.high_water.orders);
        let entities =
            Usage::new(Pool::OrderEntities, self.high_water.entities, self.types.entities);
        let types =
            types.map(|(spec, &most)| Usage::new(Pool::Orders(spec.ty.id), most, spec.capacity));
        types.chain((!self.types.specs.is_empty()).then_some(entities))
    }
}
