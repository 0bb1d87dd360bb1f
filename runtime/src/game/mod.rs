//! What a game declares: its types, its rules, and the capacities that they need.

mod large_state;
mod mode;
mod reactions;
mod rule_methods;
mod start;
mod untyped;

use std::any::TypeId;
use std::sync::{Arc, OnceLock};

pub use mode::Mode;
use precast_core::catalog::builder::PackBuilder;
use precast_core::catalog::kind::Kind;
use precast_core::catalog::{Level, Review};
use precast_core::determinism::float_mode::StandardFloats;
use precast_core::model::{Leaf, Model};
use precast_core::orders::OrderSpec;
use precast_core::schema::State;
use precast_core::schema::finding::{Finding, Path, Problem};
use precast_core::schema::plain::random::Stream;
use precast_core::schema::plain::{Component, Declarations, Definition, ListComponent, Record};
use precast_core::storage::{Attachment, Event, EventSpec, Fetch, Recipe};
use precast_core::values::{AnyValue, StateType};

use crate::engine::{Engine, Probe};
use crate::error::SchemaError;
use crate::game_instance::{Cue, GameInstanceSpec};
use crate::neighbours::{NeighbourSpec, Point};
use crate::world::{
    Action, Draw, DrawSpec, HierarchySpec, Interpolate, KindSpec, ListSpec, ResourceSpec, Rules,
    Step, TimerSpec, Work, WorldSpec, replace_or_push,
};

/// A game: its types, from which its schema follows, and its systems, in order.
///
/// Using a type in a tick that is not declared here panics, and names the call to add.
///
/// ```
/// use precast::prelude::*;
///
/// #[derive(Clone, Copy, Component)]
/// #[repr(C)]
/// struct Fuel {
///     litres: f32,
/// }
///
/// #[derive(Clone, Copy, Kind)]
/// struct Lamp(Fuel);
///
/// let game = Game::new("lamps").kind::<Lamp>(16).system(|t| {
///     t.entities.query::<&mut Fuel>().for_each(|fuel| fuel.litres *= 0.99);
///     Ok(())
/// });
/// assert!(game.model().is_ok());
/// ```
#[derive(Clone)]
#[must_use]
pub struct Game {
    declarations: Declarations,
    /// The model, once it has been built. Clones share it, so that a revision made for one game serves its clones.
    model: Arc<OnceLock<Result<Arc<Model>, SchemaError>>>,
    rules: Rules,
    modes: Vec<Mode>,
    spec: WorldSpec,
    game_instance: GameInstanceSpec,
    probes: Vec<Probe>,
}

/// The schema.
impl Game {
    /// A game with nothing in it, whose schema has this id.
    pub fn new(id: &str) -> Self {
        Self {
            declarations: Declarations::new(id),
            model: Arc::default(),
            rules: Rules::default(),
            modes: Vec::new(),
            spec: WorldSpec::default(),
            game_instance: GameInstanceSpec::default(),
            probes: Vec::new(),
        }
    }

    /// The schema, laid out: what `precast_build` compiles content against.
    pub fn model(&self) -> Result<Arc<Model>, SchemaError> {
        let build = || {
            let _mode = StandardFloats::enter();
            let model = Model::declared(self.declarations.clone()).map_err(SchemaError)?;
            let holds = |id: &str, leaf| model.named(id).is_some_and(|shape| shape.can_hold(leaf));
            let instance =
                self.spec.instance_state.iter().filter(|it| holds(it.ty.id, Leaf::REFERENCE));
            let instance = instance.map(|ResourceSpec { ty: StateType { id, .. }, .. }| {
                format!(
                    "the instance outlives worlds and revisions, so `{id}` cannot hold an entity, a definition, an \
                     asset, a level, `Text` or a list: keep a key in a `SmallText`"
                )
            });
            let orders =
                self.spec.orders.iter().filter(|it| holds(it.ty.id, OrderSpec::UNSENDABLE));
            let orders = orders.map(|OrderSpec { ty: StateType { id, .. }, .. }| {
                format!(
                    "an order is sent by value, so `{id}` cannot hold `Text`, a `List`, a `Map`, a `Nested` or a \
                     `FarLink`: use a `SmallText` or a `SmallList`"
                )
            });
            let finding = |message| Finding::new(Problem::InvalidSchema, Path::default(), message);
            let findings = Vec::from_iter(instance.chain(orders).map(finding));
            if findings.is_empty() { Ok(Arc::new(model)) } else { Err(SchemaError(findings)) }
        };
        self.model.get_or_init(build).clone()
    }

    /// Starts a pack, with this content id, that is built from Rust values instead of JSON.
    pub fn pack_builder(&self, id: &str) -> Result<PackBuilder, SchemaError> {
        Ok(PackBuilder::new(id, self.model()?))
    }

    fn declare<R>(mut self, declare: impl FnOnce(&mut Declarations) -> R) -> Self {
        declare(&mut self.declarations);
        Self { model: Arc::default(), ..self }
    }

    /// Declares a kind, its components and all that they refer to. A world has space for what its
    /// level places and `headroom` more. Queries visit kinds in the order declared.
    pub fn kind<K: Kind>(mut self, headroom: usize) -> Self {
        let spec = KindSpec {
            ty: TypeId::of::<K>(),
            #[cfg(feature = "inspector")]
            name: precast_core::model::short_name::<K>(),
            size: size_of::<K>(),
            headroom,
            extra_rows: None,
            recipe: Recipe::of::<K>(),
        };
        replace_or_push(&mut self.spec.kinds, spec, |known| known.ty == spec.ty);
        self.declare(Declarations::kind::<K>)
    }

    /// Declares a component that no kind has, such as a sparse one.
    pub fn component<T: Component>(self) -> Self {
        self.declare(Declarations::component::<T>)
    }

    /// Declares a list that every entity has. Its pool has room for what the level gives, and `headroom` more items.
    ///
    /// A list takes its length rounded up to a power of two, and at least 4. It gives room back once it is down to a
    /// quarter of that, and an empty one takes none.
    pub fn list<L: ListComponent>(mut self, headroom: usize) -> Self {
        let spec = ListSpec {
            ty: TypeId::of::<L>(),
            #[cfg(feature = "inspector")]
            name: precast_core::model::short_name::<L>(),
            id: L::ID,
            headroom,
        };
        replace_or_push(&mut self.spec.lists, spec, |known| known.ty == spec.ty);
        self.component::<L>()
    }

    /// Declares a table of definitions that no component refers to.
    pub fn definition<T: Definition>(self) -> Self {
        self.declare(Declarations::definition::<T>)
    }

    /// As [`definition`](Self::definition), for a table of things that play can bring into any level, such as units to
    /// train. Every level then prepares the assets of all its records, a mod's included.
    pub fn preload<T: Definition>(mut self) -> Self {
        self.spec.preloaded.push(T::ID);
        self.definition::<T>()
    }

    /// Declares a game mode that levels may name. A level that names none has the first one declared.
    pub fn mode(mut self, mode: impl Into<Mode>) -> Self {
        let mode = mode.into();
        let id = mode.id.clone();
        self.modes.push(mode);
        self.declare(|declarations| declarations.mode(&id))
    }

    /// Declares an asset that the host supplies, with no file in the pack.
    pub fn host_asset(self, key: &str, kind: &str) -> Self {
        self.declare(|declarations| declarations.host_asset(key, kind))
    }

    /// Says that a component, a kind, or the type of a resource, a timer or other state, or a live grid, is gone for good, so that
    /// what an old save holds of it may be dropped. If it has only been renamed, give it `#[precast(was = "...")]`.
    pub fn retired(self, id: &str) -> Self {
        self.declare(|declarations| declarations.retire(id))
    }

    /// Adds a rule about a whole level. It runs when content is compiled, and once when a
    /// revision first loads the level.
    pub fn level_rule(self, rule: fn(Level<'_>, &mut Review<'_>)) -> Self {
        self.declare(|declarations| declarations.level_rule(rule))
    }
}

/// What each world has, and loses when it is replaced.
impl Game {
    /// Declares a value that each world has one of, and what it starts as: the state of a match.
    ///
    /// Write a large one in a `const` block. A debug build would put a plain literal on the caller's stack twice.
    pub fn resource<T: Record>(mut self, initial: T) -> Self {
        set_initial(&mut self.spec.resources, &initial);
        self.declare(|declarations| declarations.state::<T>(State::Resource))
    }

    /// Declares a value that each player has one of from when it joins, and what it starts as.
    pub fn player_state<T: Record>(mut self, initial: T) -> Self {
        set_initial(&mut self.spec.player_states, &initial);
        self.declare(|declarations| declarations.state::<T>(State::Player))
    }

    /// Reserves an AI controller for each entity of this kind that there can be.
    pub fn controllers<K: Kind>(mut self) -> Self {
        self.spec.controlled.push(TypeId::of::<K>());
        self
    }

    /// Declares a type of event, and how many one tick may emit.
    pub fn event<E: Event>(self, capacity: usize) -> Self {
        self.queue(EventSpec::new::<E>(capacity, false))
    }

    /// Declares a type of event that may be lost: a full queue drops it and counts that.
    ///
    /// # Panics
    /// If the type is [tracked](Self::track_event), since the next tick would then depend on what was lost.
    #[track_caller]
    pub fn cosmetic_event<E: Event>(self, capacity: usize) -> Self {
        let is_tracked = self.spec.kept_events.iter().any(|it| it.item().is::<E>());
        assert!(!is_tracked, "an event that is tracked cannot be cosmetic");
        self.queue(EventSpec::new::<E>(capacity, true))
    }

    fn queue(mut self, spec: EventSpec) -> Self {
        replace_or_push(&mut self.spec.events, spec, |known| known.ty == spec.ty);
        self
    }

    /// Declares a type of timer, and how many can wait at once. One that is due becomes an event.
    pub fn timer<T: Record>(self, capacity: usize) -> Self {
        let game = self.add_timer(StateType::of::<T>(), capacity);
        game.declare(|declarations| declarations.state::<T>(State::Timer))
    }

    #[doc(hidden)]
    pub fn add_timer(mut self, ty: StateType, capacity: usize) -> Self {
        let spec = TimerSpec { ty, capacity };
        replace_or_push(&mut self.spec.timers, spec, |known| known.ty.item() == ty.item());
        self.queue(EventSpec::of(ty, capacity, false))
    }

    /// Declares a type of order, and how many of them each player can have waiting for a tick. It cannot hold `Text`,
    /// a list that is not small, or a far link.
    pub fn order<T: Record>(self, capacity: usize) -> Self {
        let game = self.add_order(StateType::of::<T>(), capacity);
        game.declare(|declarations| declarations.state::<T>(State::Order))
    }

    #[doc(hidden)]
    pub fn add_order(mut self, ty: StateType, capacity: usize) -> Self {
        let spec = OrderSpec { ty, capacity };
        replace_or_push(&mut self.spec.orders, spec, |known| known.ty.item() == ty.item());
        self
    }

    /// Sets how many entities each player's waiting orders can list between them. The default is 4096.
    pub fn order_entities(mut self, entities: usize) -> Self {
        self.spec.order_entities = Some(entities);
        self
    }

    /// Declares a random stream, which each world seeds from its level.
    pub fn stream(mut self, stream: Stream) -> Self {
        replace_or_push(&mut self.spec.streams, stream, |known| *known == stream);
        self
    }

    /// Sets how many bytes of scratch memory one system may take. The default is none.
    pub fn scratch(mut self, bytes: usize) -> Self {
        self.spec.scratch = bytes;
        self
    }

    /// Lets an [`unpaused_system`](Self::unpaused_system) change this kind while the world is paused.
    pub fn unpaused<K: Kind>(mut self) -> Self {
        self.spec.unpaused.push(TypeId::of::<K>());
        self
    }

    /// Makes entities with an `A` follow their parents, and despawn with them. They are put in place here
    /// in the order of systems, and again when the tick ends.
    pub fn hierarchy<A: Attachment>(mut self) -> Self {
        self.spec.hierarchy = Some(HierarchySpec::new::<A>());
        self.rules.add(|rules| &mut rules.tick, Step::new("hierarchy", Work::Hierarchy));
        self.component::<A>().component::<A::Transform>()
    }

    /// Keeps an index of the entities that match `Q`, which only reads, each at a [`Vec2`](glam::Vec2) or a
    /// [`Vec3`](glam::Vec3). [`Tick::near`](crate::Tick::near) finds it by the same `Q`, so give that a name.
    ///
    /// `point` must depend on its item alone. An entity whose point is not finite is left out.
    pub fn neighbours<Q: Fetch + 'static, P: Point>(
        mut self,
        point: impl Fn(Q::Item<'_>) -> P + Send + Sync + 'static,
    ) -> Self {
        let spec = NeighbourSpec::new::<Q, P>(point);
        replace_or_push(&mut self.spec.neighbours, spec, |it| it.query == Some(TypeId::of::<Q>()));
        self
    }

    /// Keeps each `T` as it was a tick ago, so that [`Draw::each`] can blend the two.
    pub fn interpolate<T: Interpolate>(mut self) -> Self {
        const { assert!(!T::SPARSE, "a sparse component cannot be interpolated") };
        replace_or_push(&mut self.spec.interpolated, T::ID, |&known| known == T::ID);
        self
    }

    /// Says how a world becomes a list of `I`s, for [`Engine::draw`]. The list has space for one item
    /// for each entity and static box, and `extra` more.
    pub fn draw<I: Copy + Send + Sync + 'static>(
        mut self,
        extra: usize,
        extract: impl Fn(&mut Draw<'_, I>) + Send + Sync + 'static,
    ) -> Self {
        self.spec.draw = Some(DrawSpec::new(extra, extract));
        self
    }

    /// Adds to a kind's headroom a count that depends on the level, for what `populate` spawns from its content.
    ///
    /// # Panics
    /// If the kind has not been declared.
    #[track_caller]
    pub fn room_for<K: Kind>(mut self, count: fn(Level<'_>) -> usize) -> Self {
        let kind = self.spec.kinds.iter_mut().find(|kind| kind.ty == TypeId::of::<K>());
        kind.expect("`room_for` follows `kind`").extra_rows = Some(count);
        self
    }

    /// Lets this many copies of levels be [placed](crate::Commands::place) at once. Their
    /// entities come out of each kind's headroom.
    pub fn instances(mut self, instances: usize) -> Self {
        self.spec.instances = instances;
        self
    }

    /// Has a level prepared with every world, so that it can be placed from the first tick, or by `populate`.
    pub fn prefab(mut self, level: &str) -> Self {
        self.spec.prefabs.push(level.into());
        self
    }

    /// Says that the game reads each link in a list, map or nested record through
    /// [`Objects::relink`](crate::Objects::relink). Until then, a level that has any cannot be placed.
    pub fn relinks(mut self) -> Self {
        self.spec.relinks = true;
        self
    }

    /// Keeps the old world ticking while the next one loads. By default it stands still, as it always does while it
    /// has checkpoints.
    pub fn play_while_loading(mut self) -> Self {
        self.spec.plays_while_loading = true;
        self
    }
}

/// What the game instance starts with. It survives travel.
impl Game {
    /// Declares a value that outlives every world, and what it starts as. It cannot hold references.
    pub fn instance_state<T: Record>(mut self, initial: T) -> Self {
        set_initial(&mut self.spec.instance_state, &initial);
        self.declare(|declarations| declarations.state::<T>(State::Instance))
    }

    /// Names an axis or a button, for bindings and scripts.
    ///
    /// # Panics
    /// If [`Input`](crate::Input) has no such axis or button.
    #[track_caller]
    pub fn action(mut self, name: &'static str, action: Action) -> Self {
        self.game_instance.bindings.declare(name, action);
        self
    }

    /// Binds one of the host's controls to the first player's action, as [`InputBindings::bind`](crate::InputBindings::bind) does.
    ///
    /// # Panics
    /// If the action has not been named.
    #[track_caller]
    pub fn bind(mut self, control: &str, action: &str, scale: f32) -> Self {
        if let Err(why) = self.game_instance.bindings.bind(control, 0, action, scale) {
            panic!("{why}; add `.action(...)` to its `Game` first");
        }
        self
    }

    /// Each action's name.
    pub fn actions(&self) -> &[(&'static str, Action)] {
        self.game_instance.bindings.actions()
    }

    /// Keeps an asset prepared in every level.
    pub fn hold(mut self, asset: &str) -> Self {
        self.game_instance.held.push(asset.into());
        self
    }

    /// Says which asset a cue plays, and keeps that prepared. A system plays it by pushing it as an
    /// event, up to 64 a tick.
    pub fn cue(mut self, cue: Cue, asset: &str) -> Self {
        replace_or_push(&mut self.game_instance.cues, (cue, asset.into()), |known| known.0 == cue);
        self.cosmetic_event::<Cue>(64)
    }

    /// Adds a number for [`Engine::probes`] to report, in every world.
    pub fn probe(
        mut self,
        name: &'static str,
        read: impl Fn(&Engine) -> f64 + Send + Sync + 'static,
    ) -> Self {
        self.probes.push((name, Arc::new(read)));
        self
    }
}

/// Declares a value of type `T` in a list of them, or changes what it starts as.
fn set_initial<T: Record>(values: &mut Vec<ResourceSpec>, initial: &T) {
    let spec = ResourceSpec::new(StateType::of::<T>(), AnyValue::of(initial));
    replace_or_push(values, spec, |known| known.ty.item().is::<T>());
}
