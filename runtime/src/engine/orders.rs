//! Takes the players' orders, from this machine or from a network.

use precast_core::catalog::Catalog;
use precast_core::fault::OutOfMemory;
use precast_core::orders::{OrderError, PacketWriter};
use precast_core::schema::plain::{Entity, Record};
use precast_core::schema::value::Value;
use precast_core::values::AnyValue;

use super::Engine;
use crate::world::Input;

/// Gathers one player's input for one tick, as bytes for [`Engine::receive`]. It serves tick after tick, and never
/// allocates.
pub struct Packet(pub(crate) PacketWriter);

impl Packet {
    /// Adds an order. It fails if a value is outside its limits, or the packet would exceed one player's pools.
    #[track_caller]
    pub fn push<T: Record>(&mut self, order: T, entities: &[Entity]) -> Result<(), OrderError> {
        self.0.push(&order, entities)
    }

    /// Ends the packet with the player's controls, and gives its bytes. The next call begins another.
    pub fn finish(&mut self, input: Input) -> &[u8] {
        self.0.finish((input.axes(), input.buttons()))
    }

    #[doc(hidden)]
    pub fn push_value(
        &mut self,
        order: AnyValue<&[u8]>,
        entities: &[Entity],
    ) -> Result<(), OrderError> {
        self.0.push_value(order, entities)
    }

    /// Adds an order as an input script writes it. `find` gives the entity that an id names.
    #[doc(hidden)]
    pub fn push_written(
        &mut self,
        (id, value, entities): (&str, &Value, &[String]),
        catalog: &Catalog,
        find: &dyn Fn(&str) -> Option<Entity>,
    ) -> Result<(), String> {
        self.0.push_written(id, value, entities, catalog, find)
    }
}

/// Orders. Only `packet` allocates.
impl Engine {
    /// Gives the next tick an order from a player, with a list of entities such as a selection.
    #[track_caller]
    pub fn send<T: Record>(
        &mut self,
        player: usize,
        order: T,
        entities: &[Entity],
    ) -> Result<(), OrderError> {
        self.check_not_held()?;
        self.own_packet.push(&order, entities)?;
        self.send_own_packet(player)
    }

    #[doc(hidden)]
    pub fn send_value(
        &mut self,
        player: usize,
        order: AnyValue<&[u8]>,
        entities: &[Entity],
    ) -> Result<(), OrderError> {
        self.check_not_held()?;
        self.own_packet.push_value(order, entities)?;
        self.send_own_packet(player)
    }

    fn send_own_packet(&mut self, player: usize) -> Result<(), OrderError> {
        let Self { own_packet, inputs, world, recorder, .. } = self;
        let packet = own_packet.finish(Default::default());
        _ = inputs.receive(player, packet, world.revision())?;
        recorder.push_packet(self.ticks, player, packet);
        self.is_untouched = false;
        Ok(())
    }

    /// Makes a writer of packets.
    pub fn packet(&self) -> Result<Packet, OutOfMemory> {
        PacketWriter::new(self.world.plan.orders.clone(), self.world.plan.model.clone()).map(Packet)
    }

    /// Checks a [`Packet`]'s bytes, which may be anything, and gives the next tick all its orders or none. Pass the
    /// input that it returns to that tick's frame.
    pub fn receive(&mut self, player: usize, packet: &[u8]) -> Result<Input, OrderError> {
        self.check_not_held()?;
        let (input, has_orders) = self.inputs.receive(player, packet, self.world.revision())?;
        if has_orders {
            self.recorder.push_packet(self.ticks, player, packet);
            self.is_untouched = false;
        }
        Ok(input)
    }

    /// Has a writer count the orders that a pause holds for its player, as this engine will when they arrive.
    #[cfg(feature = "netplay")]
    pub(crate) fn leave_room(
        &mut self,
        packet: &mut Packet,
        player: usize,
        have_all_arrived: bool,
    ) {
        let is_paused = self.world.play().is_paused();
        let held = self.inputs.orders.waiting(player).filter(|_| is_paused);
        packet.0.leave_room_for(held, have_all_arrived);
    }

    /// Peers finish a load at different times, so all must give the order to the next world. A live reload has also
    /// saved the waiting orders already.
    fn check_not_held(&self) -> Result<(), OrderError> {
        if self.is_held() && !self.is_played_back { Err(OrderError::Held) } else { Ok(()) }
    }
}
