//! Players' orders, and the packets that carry them over a network.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use precast::Entity;
use precast_core::schema::State;

use crate::ffi::arguments::{Visit, c_slice, guard_out, index_below, non_null};
use crate::ffi::layouts::ValueBuffer;
use crate::ffi::status::{PrecastStatus, guard};
use crate::ffi::types::{
    PrecastBytes, PrecastEngine, PrecastEntity, PrecastInput, PrecastOrder, PrecastOrderVisitor,
    PrecastTick,
};
use crate::host::running::{ENGINES, PLAYERS};
use crate::systems::with_scope;

/// Gives the next tick an order from a player, with a list of entities such as a selection. It makes no heap call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_engine_send(
    engine: PrecastEngine,
    player: u32,
    r#type: u32,
    value: *const c_void,
    entities: *const PrecastEntity,
    count: usize,
) -> PrecastStatus {
    guard(|| {
        let player = index_below(player, PLAYERS, "player")?;
        // SAFETY: the caller's promise, and the two types of entity are laid out alike.
        let entities = unsafe { c_slice(entities.cast::<Entity>(), count, "entities") }?;
        ENGINES.with(engine.id, |running| {
            let (named, room) =
                (running.layouts.state(r#type, State::Order)?, &mut ValueBuffer::new());
            // SAFETY: the caller's promise.
            let value = unsafe { running.layouts.read(named, (value, None), room) }?;
            Ok(running.driver.engine_mut()?.send_value(player, value, entities)?)
        })
    })
}

/// Adds an order to the packet that this engine is writing for its peers. It does not give the order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_engine_pack_order(
    engine: PrecastEngine,
    r#type: u32,
    value: *const c_void,
    entities: *const PrecastEntity,
    count: usize,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise, and the two types of entity are laid out alike.
        let entities = unsafe { c_slice(entities.cast::<Entity>(), count, "entities") }?;
        ENGINES.with(engine.id, |running| {
            let (named, room) =
                (running.layouts.state(r#type, State::Order)?, &mut ValueBuffer::new());
            // SAFETY: the caller's promise.
            let value = unsafe { running.layouts.read(named, (value, None), room) }?;
            Ok(running.packet.push_value(value, entities)?)
        })
    })
}

/// Ends that packet with the player's input, and gives its bytes. They last until the next packet is begun.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_finish_packet(
    engine: PrecastEngine,
    input: Option<&PrecastInput>,
    out: Option<&mut MaybeUninit<PrecastBytes>>,
) -> PrecastStatus {
    guard_out(out, || {
        let input = non_null(input, "input")?.into();
        ENGINES.with(engine.id, |running| Ok(running.packet.finish(input).into()))
    })
}

/// Checks a packet, whose bytes may be anything. It then sets the player's input, and gives the next tick all the orders.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_engine_receive(
    engine: PrecastEngine,
    player: u32,
    bytes: *const c_void,
    size: usize,
) -> PrecastStatus {
    guard(|| {
        let player = index_below(player, PLAYERS, "player")?;
        // SAFETY: the caller's promise.
        let packet = unsafe { c_slice(bytes.cast::<u8>(), size, "bytes") }?;
        ENGINES.with(engine.id, |running| {
            let input = running.driver.engine_mut()?.receive(player, packet)?;
            running.set_input(player, input);
            Ok(())
        })
    })
}

/// Visits this tick's orders of a type, by player and then as sent. Between ticks there are none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_each_order(
    tick: PrecastTick,
    r#type: u32,
    visitor: PrecastOrderVisitor,
    user: *mut c_void,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        let mut visit = unsafe { Visit::new(visitor, user) }?;
        let (input, layouts) = with_scope(tick, |scope| Ok((scope.view().input, scope.layouts)))?;
        let ty = layouts.state(r#type, State::Order)?.ty.item();
        let room = &mut ValueBuffer::new();
        input.and_then(|input| input.all_orders().untyped(ty)).into_iter().flatten().all(|order| {
            visit.item(PrecastOrder {
                value: room.copy(order.value).as_ptr().cast(),
                entities: order.entities.as_ptr().cast(),
                count: order.entities.len(),
                player: order.player as u32,
            })
        });
        visit.finish()
    })
}
