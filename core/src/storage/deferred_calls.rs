//! What a parallel loop stages for a host that has no Rust types: a function, and the bytes to call it with.
#![allow(unsafe_code)]

use std::slice::{from_raw_parts, from_raw_parts_mut};

use super::commands::Commands;
use super::deferred::{Deferred, Destination, Handler};
use super::events::{EventQueues, Events};
use crate::fault::Fault;
use crate::values::AnyValue;

/// Does a staged change when its loop joins.
pub type DeferredCall = fn(&[u8], &mut Commands<'_>, &mut Events<'_>) -> Result<(), Fault>;

/// The bytes follow this many, the same on every platform.
const PREFIX: usize = 16;

#[derive(Clone, Copy)]
struct Prefix {
    call: DeferredCall,
    len: usize,
}

const CALL: Handler = Handler {
    // SAFETY: the caller passes the address that `stage_call` wrote to.
    apply: |at, commands, events| unsafe {
        let Prefix { call, len } = at.cast::<Prefix>().read_unaligned();
        call(from_raw_parts(at.add(PREFIX), len), commands, events)
    },
    // Nothing is known of what a call does, so one thread must replay them.
    destination: |_| Destination::Table(0),
    write: |_, _, _, _| None,
};

#[doc(hidden)]
impl Deferred<'_> {
    pub fn queues(&self) -> &EventQueues {
        self.stage.events
    }

    /// Stages a call, and lends its bytes to be filled. `None` if staging is full, which the join reports.
    #[inline]
    pub fn call(&mut self, call: DeferredCall, len: usize) -> Option<&mut [u8]> {
        self.stage_call(call, len, false)
    }

    /// As `emit`, for a type that the game declares and Rust does not know.
    #[inline]
    pub fn emit_untyped(&mut self, event: AnyValue<&[u8]>) {
        let emit: DeferredCall = |bytes, _, events| {
            let (queue, event) = bytes.split_at(4);
            Ok(events.emit_bytes(bytemuck::pod_read_unaligned::<u32>(queue) as usize, event)?)
        };
        let queue = self.stage.events.find(event.ty()).expect("the game declares the event");
        let len = 4 + event.bytes().len();
        let cosmetic = self.admit(queue, PREFIX + len);
        if let Some(bytes) = cosmetic.and_then(|cosmetic| self.stage_call(emit, len, cosmetic)) {
            bytes[..4].copy_from_slice(&(queue as u32).to_le_bytes());
            bytes[4..].copy_from_slice(event.bytes());
        }
    }

    #[inline]
    fn stage_call(&mut self, call: DeferredCall, len: usize, cosmetic: bool) -> Option<&mut [u8]> {
        const { assert!(size_of::<Prefix>() <= PREFIX) };
        let place = self.reserve(PREFIX + len, cosmetic, &CALL)?;
        // SAFETY: the place has room for both, and is this writer's alone. Its bytes are cleared before they are lent.
        unsafe {
            place.cast::<Prefix>().write_unaligned(Prefix { call, len });
            place.add(PREFIX).write_bytes(0, len);
            Some(from_raw_parts_mut(place.add(PREFIX), len))
        }
    }
}
