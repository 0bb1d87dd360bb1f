//! The application's policy: capacities, loading, the clock and threads.

use std::any::TypeId;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use precast_core::catalog::kind::Kind;
use precast_core::determinism::parallel::Executor;
use precast_core::memory::ItemType;
use precast_core::orders::{OrderSpec, OrderTypes};
use precast_core::schema::plain::{ListComponent, Record};
use precast_core::storage::{Event, EventSpec};

use super::overrides::last_for;

/// How a limit sizes the pool of one kind.
#[derive(Clone, Copy)]
enum Rows {
    Headroom(usize),
    Exactly(usize),
}

/// Capacities, the clock and threads. Content never chooses these. What is not set here is as the
/// [`Game`](crate::Game) declares it. While no pool fills, only the tick rate changes a result.
///
/// ```
/// # use precast::*;
/// # #[derive(Clone, Copy, Component)] #[repr(C)] struct Fuel { litres: f32 }
/// # #[derive(Clone, Copy, Kind)] struct Lamp(Fuel);
/// # fn example() -> Result<(), Box<dyn std::error::Error>> {
/// let limits = Limits::default().headroom::<Lamp>(10_000).tick_rate(120).threads(2);
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Limits {
    rows: Vec<(TypeId, Rows)>,
    kindless_headroom: usize,
    /// Headroom by the kind's number, for a game with no Rust types.
    untyped_headroom: Vec<(usize, usize)>,
    pub(crate) kindless_sets: usize,
    events: Vec<(ItemType, usize)>,
    timers: Vec<(ItemType, usize)>,
    orders: Vec<(ItemType, usize)>,
    order_entities: Option<usize>,
    lists: Vec<(TypeId, usize)>,
    pub(crate) additions: usize,
    pub(crate) morphs: usize,
    pub(crate) staging: Option<usize>,
    pub(crate) scratch: Option<usize>,
    pub(crate) players: usize,
    pub(crate) controllers: Option<usize>,
    pub(crate) contacts: Option<usize>,
    pub(crate) instances: Option<usize>,
    pub(crate) bound_objects: Option<usize>,
    pub(crate) probes: usize,
    pub(crate) draw_items: Option<usize>,
    pub(crate) draw_lists: usize,
    pub(crate) memory: usize,
    pub(crate) load_slice: usize,
    pub(crate) background: bool,
    pub(crate) clock: Option<fn() -> Duration>,
    pub(crate) feed: bool,
    pub(crate) checkpoints: usize,
    pub(crate) keeps_state: bool,
    pub(crate) tick_rate: u32,
    pub(crate) ticks_per_frame: u32,
    pub(crate) time_per_frame: Duration,
    pub(crate) threads: Option<usize>,
    pub(crate) executor: Option<Arc<dyn Executor>>,
    pub(crate) simd: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            kindless_headroom: 0,
            untyped_headroom: Vec::new(),
            kindless_sets: 16,
            events: Vec::new(),
            timers: Vec::new(),
            orders: Vec::new(),
            order_entities: None,
            lists: Vec::new(),
            additions: 4096,
            morphs: 4096,
            staging: None,
            scratch: None,
            players: 8,
            controllers: None,
            contacts: None,
            instances: None,
            bound_objects: None,
            probes: 16,
            draw_items: None,
            draw_lists: 2,
            memory: usize::MAX,
            load_slice: 2 << 20,
            background: false,
            clock: None,
            feed: false,
            checkpoints: 0,
            keeps_state: false,
            tick_rate: 60,
            ticks_per_frame: 4,
            time_per_frame: Duration::from_millis(250),
            threads: None,
            executor: None,
            simd: true,
        }
    }
}

impl Limits {
    /// Space for this many of a kind beyond those that the level places.
    pub fn headroom<K: Kind>(mut self, entities: usize) -> Self {
        self.rows.push((TypeId::of::<K>(), Rows::Headroom(entities)));
        self
    }

    #[doc(hidden)]
    pub fn untyped_headroom(mut self, kind: usize, entities: usize) -> Self {
        self.untyped_headroom.push((kind, entities));
        self
    }

    /// Space for exactly this many of a kind. A level that places more is refused.
    pub fn capacity<K: Kind>(mut self, entities: usize) -> Self {
        self.rows.push((TypeId::of::<K>(), Rows::Exactly(entities)));
        self
    }

    /// How many events of this type one tick may emit.
    pub fn events<E: Event>(mut self, capacity: usize) -> Self {
        self.events.push((ItemType::of::<E>(), capacity));
        self
    }

    /// How many timers of this type can wait at once.
    pub fn timers<T: Record>(mut self, capacity: usize) -> Self {
        self.timers.push((ItemType::of::<T>(), capacity));
        self.events::<T>(capacity)
    }

    /// How many orders of this type each player can have waiting.
    pub fn orders<T: Record>(mut self, capacity: usize) -> Self {
        self.orders.push((ItemType::of::<T>(), capacity));
        self
    }

    /// How many entities each player's waiting orders can list between them. The default is 4096.
    pub fn order_entities(self, entities: usize) -> Self {
        Self { order_entities: Some(entities), ..self }
    }

    /// How many of each sparse component one tick may add. The default is 4096.
    pub fn additions(self, additions: usize) -> Self {
        Self { additions, ..self }
    }

    /// How many entities one tick may give another kind. The default is 4096.
    pub fn morphs(self, morphs: usize) -> Self {
        Self { morphs, ..self }
    }

    /// Room in a list's pool for this many items beyond those that the level gives.
    pub fn list<L: ListComponent>(mut self, headroom: usize) -> Self {
        self.lists.push((TypeId::of::<L>(), headroom));
        self
    }

    /// Bytes for one parallel loop's spawns and events. Each takes its size and 16 more, in blocks of
    /// 512 for each chunk. The default is enough to fill each headroom and event queue, up to 1 MiB and a byte for each authored entity.
    pub fn staging(self, bytes: usize) -> Self {
        Self { staging: Some(bytes), ..self }
    }

    /// Bytes of scratch memory that one system may take.
    pub fn scratch(self, bytes: usize) -> Self {
        Self { scratch: Some(bytes), ..self }
    }

    /// How many players can have input. The default is 8.
    pub fn players(self, players: usize) -> Self {
        Self { players, ..self }
    }

    /// How many AI controllers there can be at once.
    pub fn controllers(self, controllers: usize) -> Self {
        Self { controllers: Some(controllers), ..self }
    }

    /// How many pairs of bodies can overlap at once.
    pub fn contacts(self, contacts: usize) -> Self {
        Self { contacts: Some(contacts), ..self }
    }

    /// In a schema with no kinds, how many entities each set of components has space for, beyond those that the
    /// level places.
    pub fn kindless_headroom(self, entities: usize) -> Self {
        Self { kindless_headroom: entities, ..self }
    }

    /// In a schema with no kinds, how many sets of components placing can add to those of the level. The
    /// default is 16.
    pub fn kindless_sets(self, sets: usize) -> Self {
        Self { kindless_sets: sets, ..self }
    }

    /// How many copies of levels can be placed at once.
    pub fn instances(self, instances: usize) -> Self {
        Self { instances: Some(instances), ..self }
    }

    /// How many objects the placed copies can have between them, alive or not. The default is all the headroom.
    pub fn bound_objects(self, objects: usize) -> Self {
        Self { bound_objects: Some(objects), ..self }
    }

    /// How many probes a world can have of its own. The default is 16.
    pub fn probes(self, probes: usize) -> Self {
        Self { probes, ..self }
    }

    /// How many items a draw list holds.
    pub fn draw_items(self, items: usize) -> Self {
        Self { draw_items: Some(items), ..self }
    }

    /// How many draw lists of one world the host can hold at once. The default is 2. With none, as on
    /// a server, nothing is reserved or copied for drawing.
    pub fn draw_lists(self, lists: usize) -> Self {
        Self { draw_lists: lists, ..self }
    }

    /// The most bytes that [`Engine::memory`](crate::Engine::memory) may reach, with the active world and
    /// the next one both in memory. A load fails if it could come to pass it, with every sparse component on every
    /// entity. The default is no limit.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: bytes, ..self }
    }

    /// How much of a load one [`maintain`](crate::Engine::maintain) does, as the bytes that could be copied
    /// in the same time. The default is 2 MiB.
    pub fn load_slice(self, bytes: usize) -> Self {
        Self { load_slice: bytes.max(1), ..self }
    }

    /// Reads, validates and builds on a thread of its own, so that `maintain` only checks on the work.
    pub fn load_in_background(self) -> Self {
        Self { background: true, ..self }
    }

    /// Times each system by the system's clock, for [`World::timings`](crate::World::timings).
    pub fn with_timings(self) -> Self {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        self.timings_by(|| START.elapsed())
    }

    /// As [`with_timings`](Self::with_timings), by the host's clock, as in a browser.
    pub fn timings_by(self, now: fn() -> Duration) -> Self {
        Self { clock: Some(now), ..self }
    }

    /// Keeps a feed of spawns and despawns for [`Engine::changes`](crate::Engine::changes), at four
    /// bytes an entity.
    pub fn with_feed(self) -> Self {
        Self { feed: true, ..self }
    }

    /// How many [checkpoints](crate::Engine::capture) are kept. The first takes about as much memory as a world's
    /// components at full capacity, and each further one what is written between captures. The default is none.
    pub fn checkpoints(self, checkpoints: usize) -> Self {
        Self { checkpoints, ..self }
    }

    /// Has a [reload](crate::Engine::reload) carry the live state over to the new content, as loading a save
    /// does, so that a running game can be tuned.
    pub fn keep_state_on_reload(self) -> Self {
        Self { keeps_state: true, ..self }
    }

    /// Ticks a second, at least 1. The default is 60.
    pub fn tick_rate(self, hertz: u32) -> Self {
        Self { tick_rate: hertz.max(1), ..self }
    }

    /// The most ticks (at least 1) and time that one frame may take on; the rest is discarded and
    /// counted. The defaults are 4 and 250 ms.
    pub fn catch_up(self, ticks: u32, time: Duration) -> Self {
        Self { ticks_per_frame: ticks.max(1), time_per_frame: time, ..self }
    }

    /// How many threads parallel loops and large loads use, the caller's included. The default is one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), executor: None, ..self }
    }

    /// Runs parallel loops on the host's own threads, and starts none.
    pub fn executor(self, executor: Arc<dyn Executor>) -> Self {
        Self { executor: Some(executor), ..self }
    }

    /// Keeps query loops to the baseline instruction set, to check that results do not depend on it.
    pub fn without_simd(self) -> Self {
        Self { simd: false, ..self }
    }

    pub(crate) fn untyped_rows(&self, kind: usize, placed: usize) -> usize {
        let headroom = last_for(&self.untyped_headroom, kind).unwrap_or(self.kindless_headroom);
        placed.saturating_add(headroom)
    }

    /// Whether the host has given a kind's pool an exact size.
    pub(crate) fn is_fixed(&self, kind: TypeId) -> bool {
        matches!(last_for(&self.rows, kind), Some(Rows::Exactly(_)))
    }

    /// The capacity of a kind. `headroom` is what the game declares, and `needed` counts what the level needs.
    pub(crate) fn rows(
        &self,
        kind: TypeId,
        headroom: usize,
        needed: impl FnOnce() -> usize,
    ) -> usize {
        match last_for(&self.rows, kind).unwrap_or(Rows::Headroom(headroom)) {
            Rows::Headroom(more) => needed().saturating_add(more),
            Rows::Exactly(rows) => rows,
        }
    }

    pub(crate) fn list_headroom(&self, ty: TypeId) -> Option<usize> {
        last_for(&self.lists, ty)
    }

    pub(crate) fn timers_of(&self, ty: ItemType) -> Option<usize> {
        last_for(&self.timers, ty)
    }

    /// The types of order that a game declares, with these capacities.
    pub(crate) fn order_types(
        &self,
        declared: &[OrderSpec],
        entities: Option<usize>,
    ) -> OrderTypes {
        let mut specs = declared.to_vec();
        specs.iter_mut().for_each(|it| {
            it.capacity = last_for(&self.orders, it.ty.item()).unwrap_or(it.capacity)
        });
        let entities =
            if specs.is_empty() { 0 } else { self.order_entities.or(entities).unwrap_or(4096) };
        OrderTypes { specs, entities }
    }

    pub(crate) fn event(&self, mut spec: EventSpec) -> EventSpec {
        spec.capacity = last_for(&self.events, spec.ty).unwrap_or(spec.capacity);
        spec
    }
}
