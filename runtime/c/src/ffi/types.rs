//! The structs of the header.

use std::ffi::{c_char, c_void};

use precast::{Entity, Input};
use precast_core::schema::plain::Span;
use precast_core::values::AnySlice;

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

/// A save or a replay. Any number of threads can share it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastFile {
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

/// Some bytes. Those of content last until it is closed. Text is UTF-8, and does not end with a zero.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastBytes {
    pub data: *const c_void,
    pub size: usize,
}

/// An array.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastItems {
    pub data: *const c_void,
    pub count: usize,
}

/// How full a pool has been.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastUsage {
    /// It lasts until the engine next gives text.
    pub name: *const c_char,
    /// The most that it has held.
    pub high_water: usize,
    pub capacity: usize,
}

/// One component of an entity that is to be made.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastValue {
    pub component: u32,
    pub value: *const c_void,
}

/// A generator of random numbers, which are the same on every platform. Any state will do.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastRng {
    pub state: u64,
}

/// A player's command.
#[repr(C)]
pub struct PrecastOrder {
    pub value: *const c_void,
    /// The entities that it was sent with, less those that have died.
    pub entities: *const PrecastEntity,
    pub count: usize,
    pub player: u32,
}

/// An event of the last frame.
#[repr(C)]
pub struct PrecastEvent {
    pub value: *const c_void,
    /// Reads the world that the event comes from, which the frame may have replaced.
    pub tick: PrecastTick,
    /// Whether its tick had been run before, and was rolled back.
    pub is_repeat: bool,
}

/// What has become of one entity since the last tick began.
#[repr(C)]
pub struct PrecastReaction {
    pub entity: PrecastEntity,
    /// The component when the last tick began. It is null for one that was added, and for a kind.
    pub before: *const c_void,
    /// The component when this tick began, or when it went. It is null for a kind.
    pub after: *const c_void,
}

/// Where an entity was placed from.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastOrigin {
    /// The copy of the level. The world's own level is 0.
    pub instance: u64,
    pub level: u32,
    /// Its id in that level.
    pub id: PrecastBytes,
}

/// What a player does.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrecastInput {
    /// Each axis, such as a stick's or a pointer's. One that is not finite counts as 0.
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
    /// The row of the first value. It is 0 unless the system is parallel.
    pub first: usize,
}

/// Returns `PRECAST_OK`, or anything else to stop. It must neither throw nor jump out.
pub type PrecastSystem =
    Option<unsafe extern "C" fn(batch: *const PrecastBatch, user: *mut c_void) -> PrecastStatus>;

/// A visitor returns `PRECAST_OK`, or anything else to stop. The call that it was given to then returns that.
pub type PrecastEntityVisitor =
    Option<unsafe extern "C" fn(entity: *const PrecastEntity, user: *mut c_void) -> PrecastStatus>;
pub type PrecastOrderVisitor =
    Option<unsafe extern "C" fn(order: *const PrecastOrder, user: *mut c_void) -> PrecastStatus>;
pub type PrecastEventVisitor =
    Option<unsafe extern "C" fn(event: *const PrecastEvent, user: *mut c_void) -> PrecastStatus>;
pub type PrecastReactionVisitor = Option<
    unsafe extern "C" fn(reaction: *const PrecastReaction, user: *mut c_void) -> PrecastStatus,
>;

/// A share of a parallel loop, which takes chunks until none is left.
pub type PrecastJob = Option<unsafe extern "C" fn(data: *mut c_void)>;

/// Calls `job(data)` on any number of threads at once, and returns when those calls have. No number changes a result.
pub type PrecastExecutor =
    Option<unsafe extern "C" fn(job: PrecastJob, data: *mut c_void, user: *mut c_void)>;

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

impl From<AnySlice<'_>> for PrecastItems {
    fn from(values: AnySlice<'_>) -> Self {
        Self { data: values.bytes().as_ptr().cast(), count: values.count() }
    }
}

impl From<PrecastSpan> for Span {
    fn from(PrecastSpan { opaque: [source, start], count }: PrecastSpan) -> Self {
        Self { source, start, len: count }
    }
}

impl From<&PrecastInput> for Input {
    fn from(PrecastInput { axes, buttons }: &PrecastInput) -> Self {
        let axes = axes.iter().enumerate();
        let input = axes.fold(Self::default(), |input, (axis, &value)| input.axis(axis, value));
        (0..Self::BUTTONS).fold(input, |input, it| input.button(it, buttons >> it & 1 == 1))
    }
}
