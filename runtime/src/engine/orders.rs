//! Takes the players' orders, from this machine or from a network.

use std::sync::Arc;

use precast_core::fault::OutOfMemory;
use precast_core::orders::{OrderError, OrderTypes, PacketWriter};
use precast_core::schema::plain::{Entity, Record};
use precast_core::schema::value::Value;

use super::Engine;
use crate::content::Revision;
use crate::world::Input;

/// Gathers one player's input for one tick, as bytes for [`Engine::receive`]. It serves tick after tick, and never
/// allocates.
pub struct Packet {
    writer: PacketWriter,
    revision: Revision,
}

impl Packet {
    pub(crate) fn new(types: Arc<OrderTypes>, revision: &Revision) -> Result<Self, OutOfMemory> {
        Ok(Self { writer: PacketWriter::new(types)?, revision: revision.clone() })
    }

    /// Adds an order. It fails as [`Engine::send`] would, and then adds nothing.
    #[track_caller]
    pub fn push<T: Record>(&mut self, order: T, entities: &[Entity]) -> Result<(), OrderError> {
        self.writer.push(&order, entities, &self.revision)
    }

    /// Ends the packet with the player's controls, and gives its bytes. The next call begins another.
    pub fn finish(&mut self, input: Input) -> &[u8] {
        self.writer.finish((input.axes(), input.buttons()))
    }

    /// Adds an order as an input script writes it. `find` gives the entity that an id names.
    #[doc(hidden)]
    pub fn push_written(
        &mut self,
        (id, value, entities): (&str, &Value, &[String]),
        find: &dyn Fn(&str) -> Option<Entity>,
    ) -> Result<(), String> {
        self.writer.push_written(id, value, entities, &self.revision, find)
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
        let Self { own_packet, inputs, world, recorder, .. } = self;
        own_packet.push(&order, entities, world.revision())?;
        let packet = own_packet.finish(Default::default());
        _ = inputs.receive(player, packet, world.revision())?;
        recorder.push_packet(self.ticks, player, packet);
        self.is_untouched = false;
        Ok(())
    }

    /// Makes a writer of packets for the present content.
    pub fn packet(&self) -> Result<Packet, OutOfMemory> {
        Packet::new(self.world.plan.orders.clone(), self.world.revision())
    }

    /// Checks a [`Packet`]'s bytes, which may be anything, and gives the next tick all its orders or none. Pass the
    /// input that it returns to that tick's frame.
    pub fn receive(&mut self, player: usize, packet: &[u8]) -> Result<Input, OrderError> {
        let (input, has_orders) = self.inputs.receive(player, packet, self.world.revision())?;
        if has_orders {
            self.recorder.push_packet(self.ticks, player, packet);
            self.is_untouched = false;
        }
        Ok(input)
    }
}
