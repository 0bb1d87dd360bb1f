//! One player's input for one tick, as bytes. `docs/orders.md` specifies them.

use std::sync::Arc;

use super::types::{OrderError, OrderSpec, OrderTypes};
use super::varint::{self, CUT_SHORT, most_bytes};
use crate::catalog::Catalog;
use crate::fault::{Full, OutOfMemory, Pool};
use crate::memory::{try_collect, try_vec};
use crate::model::Model;
use crate::schema::plain::{Entity, Record, bytes_of};
use crate::values::{AnyValue, StateType};

/// A player's axes, and a bit for each button.
pub type RawInput = ([f32; 8], u64);

/// The length of a packet with no order and no control in use.
const IDLE: usize = 3;
const MOST_FOR_ENTITY: usize = most_bytes(33) + most_bytes(32);
const MOST_FOR_CONTROLS: usize = 2 + size_of::<[f32; 8]>() + most_bytes(64);

impl OrderTypes {
    /// The most bytes that one player's waiting orders can have come in, whether as one packet or as one each.
    pub fn longest_packet(&self) -> usize {
        let orders = self.total(|spec| spec.size() + 2 * most_bytes(32) + IDLE);
        let entities = self.entities.saturating_mul(MOST_FOR_ENTITY);
        orders.saturating_add(entities).saturating_add(MOST_FOR_CONTROLS)
    }
}

/// Counts one player's orders against their pools.
#[derive(Clone)]
pub struct Tally {
    /// For each type.
    pub(super) orders: Vec<usize>,
    pub(super) entities: usize,
}

impl Tally {
    pub(super) fn new(types: &OrderTypes) -> Result<Self, OutOfMemory> {
        Ok(Self { orders: try_collect(types.specs.iter().map(|_| 0))?, entities: 0 })
    }

    fn extend(&mut self, other: &Self) {
        self.orders
            .iter_mut()
            .zip(&other.orders)
            .for_each(|(own, it)| *own = own.saturating_add(*it));
        self.entities = self.entities.saturating_add(other.entities);
    }

    pub(super) fn clear(&mut self) {
        self.orders.fill(0);
        self.entities = 0;
    }

    /// Counts one more order, if it fits.
    pub(super) fn add(
        &mut self,
        types: &OrderTypes,
        ty: usize,
        entities: usize,
    ) -> Result<(), Full> {
        let OrderSpec { ty: StateType { id, .. }, capacity } = types.specs[ty];
        if self.orders[ty] == capacity {
            return Err(Full::new(Pool::Orders(id), capacity));
        } else if entities > types.entities - self.entities {
            return Err(Full::new(Pool::OrderEntities, types.entities));
        }
        self.orders[ty] += 1;
        self.entities += entities;
        Ok(())
    }
}

/// Writes packets, one after another, with no allocation.
pub struct PacketWriter {
    pub(super) types: Arc<OrderTypes>,
    model: Arc<Model>,
    bytes: Vec<u8>,
    tally: Tally,
    is_finished: bool,
    /// The orders of finished packets that may not have reached an engine yet.
    sent: Tally,
    /// What the next packet starts its count from.
    besides: Tally,
}

impl PacketWriter {
    /// Reserves room for the longest packet.
    pub fn new(types: Arc<OrderTypes>, model: Arc<Model>) -> Result<Self, OutOfMemory> {
        let bytes = try_vec(types.longest_packet())?;
        let [tally, sent, besides] = [(); 3].map(|()| Tally::new(&types));
        let (tally, sent, besides) = (tally?, sent?, besides?);
        Ok(Self { tally, types, model, bytes, is_finished: false, sent, besides })
    }

    /// Adds an order, if it is within the limits of its type and of one packet.
    #[track_caller]
    pub fn push<T: Record>(&mut self, order: &T, entities: &[Entity]) -> Result<(), OrderError> {
        self.push_bytes(self.types.position::<T>(), bytes_of(order), entities)
    }

    /// The same for a type that is known at run time, which the game must declare.
    pub fn push_value(
        &mut self,
        order: AnyValue<&[u8]>,
        entities: &[Entity],
    ) -> Result<(), OrderError> {
        let ty = self.types.find(order.ty()).expect("the game declares the order");
        self.push_bytes(ty, order.bytes(), entities)
    }

    /// Whether no order has been added since the last `finish`.
    pub fn is_empty(&self) -> bool {
        self.is_finished || self.bytes.is_empty()
    }

    pub(super) fn push_bytes(
        &mut self,
        ty: usize,
        value: &[u8],
        entities: &[Entity],
    ) -> Result<(), OrderError> {
        self.begin();
        self.types.specs[ty].check(&self.model, value, None)?;
        let OrderSpec { ty: StateType { id, .. }, capacity } = self.types.specs[ty];
        if self.tally.orders[ty] + self.besides.orders[ty] >= capacity {
            return Err(Full::new(Pool::Orders(id), capacity).into());
        } else if self.tally.entities + self.besides.entities + entities.len() > self.types.entities
        {
            return Err(Full::new(Pool::OrderEntities, self.types.entities).into());
        }
        self.tally.add(&self.types, ty, entities.len())?;
        varint::write(&mut self.bytes, ty as u64 + 1);
        self.bytes.extend_from_slice(value);
        varint::write(&mut self.bytes, entities.len() as u64);
        let mut last = Entity::authored(0);
        for &entity in entities {
            // A selection is mostly neighbours of one generation, which then take a byte each.
            let step = entity.slot.wrapping_sub(last.slot).cast_signed();
            let step = (step << 1 ^ step >> 31).cast_unsigned();
            let has_generation = entity.generation != last.generation;
            varint::write(&mut self.bytes, u64::from(step) << 1 | u64::from(has_generation));
            if has_generation {
                varint::write(&mut self.bytes, entity.generation.into());
            }
            last = entity;
        }
        Ok(())
    }

    /// Ends the packet with the player's controls. The next call begins another.
    pub fn finish(&mut self, (axes, buttons): RawInput) -> &[u8] {
        self.begin();
        let is_used = axes.map(|axis| axis.to_bits() != 0);
        let used = is_used.iter().rev().fold(0, |bits, &is_used| bits << 1 | u8::from(is_used));
        self.bytes.extend([0, used]);
        let used_axes = axes.into_iter().filter(|axis| axis.to_bits() != 0);
        self.bytes.extend(used_axes.flat_map(f32::to_le_bytes));
        varint::write(&mut self.bytes, buttons);
        self.is_finished = true;
        self.sent.extend(&self.tally);
        &self.bytes
    }

    /// Has later orders refused here if they would not fit beside those that are `held` and those on their way. With
    /// `None`, each packet has the pools to itself.
    pub fn leave_room_for(&mut self, held: Option<&Tally>, have_all_arrived: bool) {
        if have_all_arrived {
            self.sent.clear();
        }
        self.besides.clear();
        if let Some(held) = held {
            self.besides.extend(held);
            self.besides.extend(&self.sent);
        }
    }

    fn begin(&mut self) {
        if std::mem::take(&mut self.is_finished) {
            self.bytes.clear();
            self.tally.clear();
        }
    }
}

/// An order's type, a valid value of it, and how many entities follow.
type OrderStart<'a> = (usize, &'a [u8], usize);

/// Reads and checks a packet, which is the rest of these bytes.
pub(super) struct PacketReader<'a>(pub &'a [u8]);

impl<'a> PacketReader<'a> {
    /// The next order, up to its entities.
    pub fn order(
        &mut self,
        types: &OrderTypes,
        catalog: &Catalog,
    ) -> Result<Option<OrderStart<'a>>, OrderError> {
        let Some(ty) = self.count()?.checked_sub(1) else { return Ok(None) };
        let spec = types.specs.get(ty).ok_or(OrderError::Damaged("an order's type is unknown"))?;
        let value = self.0.split_off(..spec.size()).ok_or(CUT_SHORT)?;
        spec.check(catalog.model(), value, Some(catalog))?;
        Ok(Some((ty, value, self.count()?)))
    }

    fn count(&mut self) -> Result<usize, OrderError> {
        Ok(varint::read(&mut self.0)?.try_into().unwrap_or(usize::MAX))
    }

    pub fn entities(&mut self, count: usize, list: &mut Vec<Entity>) -> Result<(), OrderError> {
        let word = |number: u64| {
            u32::try_from(number).map_err(|_| OrderError::Damaged("an entity is malformed"))
        };
        let mut entity = Entity::authored(0);
        for _ in 0..count {
            let number = varint::read(&mut self.0)?;
            let step = word(number >> 1)?;
            entity.slot = entity.slot.wrapping_add(step >> 1 ^ (step & 1).wrapping_neg());
            if number & 1 != 0 {
                entity.generation = word(varint::read(&mut self.0)?)?;
            }
            list.push(entity);
        }
        Ok(())
    }

    /// The controls, which follow the last order.
    pub fn controls(mut self) -> Result<RawInput, OrderError> {
        let used = *self.0.split_off_first().ok_or(CUT_SHORT)?;
        let mut axes = [0.0; 8];
        for (_, axis) in axes.iter_mut().enumerate().filter(|(at, _)| used >> at & 1 != 0) {
            let (&bytes, rest) = self.0.split_first_chunk().ok_or(CUT_SHORT)?;
            *axis = f32::from_le_bytes(bytes);
            self.0 = rest;
        }
        let buttons = varint::read(&mut self.0)?;
        if !axes.iter().all(|axis| axis.is_finite()) {
            return Err(OrderError::Damaged("an axis is not a number"));
        }
        self.0
            .is_empty()
            .then_some((axes, buttons))
            .ok_or(OrderError::Damaged("it has bytes past its end"))
    }
}
