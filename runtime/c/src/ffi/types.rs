//! The structs of the header.

use std::ffi::c_void;

use precast::Entity;

use super::status::PrecastStatus;

/// A schema, its systems and its capacities.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastGame {
    pub id: u64,
}

/// A pack and its layers, which never change. Any number of threads and engines can share it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastContent {
    pub id: u64,
}

/// One running world. Use it from one thread at a time.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastEngine {
    pub id: u64,
}

/// A system's way into the world. It lasts until the system returns, on the system's thread.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastTick {
    pub id: u64,
}

/// An entity of the world that it came from. All zeros is none.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastEntity {
    pub index: u32,
    pub generation: u32,
}

/// An entity for the host to keep, which goes stale when its world is replaced or its spawn is rolled back.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastHandle {
    pub opaque: [u64; 4],
}

/// Names a copy of all state, which the engine keeps.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastCheckpoint {
    pub opaque: [u64; 4],
}

/// Text, a list, a map or a boxed record, in the content.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastSpan {
    pub opaque: [u32; 2],
    /// How many bytes or items it has.
    pub count: u32,
}

/// Part of the content, which lasts until the content is closed. Text is UTF-8, and does not end with a zero.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastBytes {
    pub data: *const c_void,
    pub size: usize,
}

/// What a player does.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastInput {
    /// Each axis, from -1 to 1.
    pub axes: [f32; 8],
    /// A bit for each button that is down.
    pub buttons: u64,
}

/// A player's input, as a tick sees it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastControls {
    pub axes: [f32; 8],
    /// The buttons that are down, a bit for each.
    pub held: u64,
    /// The buttons that have gone down since the last tick.
    pub pressed: u64,
    /// The buttons that have come up since the last tick.
    pub released: u64,
}

/// What a frame did.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastFrame {
    pub ticks: u32,
    /// How far time has got towards the next tick, from 0 to 1.
    pub alpha: f32,
    /// Whether a new world was published.
    pub swapped: bool,
    /// Whether a new world is loading.
    pub loading: bool,
    /// Zeros, for later releases to use.
    pub reserved: [u8; 22],
}

/// The entities of one kind, for a system. Later releases may add members at the end.
#[repr(C)]
pub struct PrecastBatch {
    pub tick: PrecastTick,
    /// For each component that the system asked for, an array of `count` values.
    pub columns: *const *mut c_void,
    pub count: usize,
    pub kind: u32,
    /// The length of a tick in seconds, or 0 between ticks.
    pub dt: f32,
    /// How many ticks of this world came before.
    pub number: u64,
}

/// Returns `PRECAST_OK`, or anything else to stop. It must neither throw nor jump out.
pub type PrecastSystem =
    Option<unsafe extern "C" fn(batch: *const PrecastBatch, user: *mut c_void) -> PrecastStatus>;

impl From<PrecastEntity> for Entity {
    fn from(entity: PrecastEntity) -> Self {
        Self::from_parts([entity.index, entity.generation])
    }
}

impl From<Entity> for PrecastEntity {
    fn from(entity: Entity) -> Self {
        let [index, generation] = entity.parts();
        Self { index, generation }
    }
}

impl From<&[u8]> for PrecastBytes {
    fn from(bytes: &[u8]) -> Self {
        Self { data: bytes.as_ptr().cast(), size: bytes.len() }
    }
}
