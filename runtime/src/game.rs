//! What a game declares: its types, its systems, and the room that they need.

use std::any::{TypeId, type_name};
use std::sync::{Arc, OnceLock};

use precast_core::catalog::{Catalog, Level, Review};
use precast_core::fault::Fault;
use precast_core::model::Model;
use precast_core::parallel::Executor;
use precast_core::plain::{Component, Definition, Entity, Kind, Record};
use precast_core::random::Stream;
use precast_core::schema::Declarations;
use precast_core::storage::{Event, EventSpec, Store};

use crate::resources::ResourceSpec;
use crate::{Edit, SchemaError, Tick};

type Run = dyn Fn(&mut Tick<'_>) -> Result<(), Fault> + Send + Sync;
type Populate = dyn Fn(&mut Edit<'_>) -> Result<(), Fault> + Send + Sync;
type ApplyRecipe = fn(&mut Store, &Catalog, &dyn Executor) -> Result<(), (Entity, Fault)>;

#[derive(Clone)]
pub(crate) struct System {
    pub name: &'static str,
    pub run: Arc<Run>,
}

/// In the order of the model's kinds.
#[derive(Clone, Copy)]
pub(crate) struct KindSpec {
    pub id: &'static str,
    pub ty: TypeId,
    pub size: usize,
    pub headroom: usize,
    pub apply_recipe: ApplyRecipe,
}

/// A game: its types, from which its schema follows, and its systems, in order.
///
/// Using a type in a tick that is not declared here panics, and names the call to add.
#[derive(Clone)]
#[must_use]
pub struct Game {
    declarations: Declarations,
    /// Shared by clones, so that a revision made for one serves them all.
    model: Arc<OnceLock<Result<Arc<Model>, SchemaError>>>,
    pub(crate) kinds: Vec<KindSpec>,
    pub(crate) systems: Vec<System>,
    pub(crate) events: Vec<EventSpec>,
    pub(crate) resources: Vec<ResourceSpec>,
    pub(crate) streams: Vec<Stream>,
    pub(crate) scratch: usize,
    pub(crate) populate: Vec<Arc<Populate>>,
}

impl Game {
    /// A game with nothing in it, whose schema has this id.
    pub fn new(id: &str) -> Self {
        let (model, kinds, systems, events, resources, streams, scratch, populate) =
            Default::default();
        Self {
            declarations: Declarations::new(id),
            model,
            kinds,
            systems,
            events,
            resources,
            streams,
            scratch,
            populate,
        }
    }

    /// A game with a written schema, and neither Rust types nor systems.
    #[doc(hidden)]
    pub fn untyped(model: Arc<Model>) -> Self {
        let game = Self::new(&model.schema().id);
        game.model.get_or_init(|| Ok(model));
        game
    }

    /// The schema, laid out: what `precast_build` compiles content against.
    pub fn model(&self) -> Result<Arc<Model>, SchemaError> {
        self.model
            .get_or_init(|| {
                Model::declared(self.declarations.clone()).map(Arc::new).map_err(SchemaError)
            })
            .clone()
    }

    fn declare<R>(mut self, declare: impl FnOnce(&mut Declarations) -> R) -> Self {
        declare(&mut self.declarations);
        Self { model: Arc::default(), ..self }
    }

    /// Declares a kind, its components and all that they refer to. A world has room for what its
    /// level places and `headroom` more. Queries visit kinds in the order declared.
    pub fn kind<K: Kind>(mut self, headroom: usize) -> Self {
        let spec = KindSpec {
            id: K::ID,
            ty: TypeId::of::<K>(),
            size: size_of::<K>(),
            headroom,
            apply_recipe: Store::apply_recipe::<K>,
        };
        replace_or_push(&mut self.kinds, spec, |known| known.ty == spec.ty);
        self.declare(Declarations::kind::<K>)
    }

    /// Declares a component that no kind has, such as a sparse one.
    pub fn component<T: Component>(self) -> Self {
        self.declare(Declarations::component::<T>)
    }

    /// Declares a table of definitions that no component refers to.
    pub fn definition<T: Definition>(self) -> Self {
        self.declare(Declarations::definition::<T>)
    }

    /// Declares a game mode that levels may name.
    pub fn mode(self, id: &str) -> Self {
        self.declare(|declarations| declarations.mode(id))
    }

    /// Declares an asset that the host supplies, with no file in the pack.
    pub fn host_asset(self, key: &str, kind: &str) -> Self {
        self.declare(|declarations| declarations.host_asset(key, kind))
    }

    /// Adds a rule about a whole level. It runs when content is compiled, and once when a
    /// revision first loads the level.
    pub fn level_rule(self, rule: fn(Level<'_>, &mut Review<'_>)) -> Self {
        self.declare(|declarations| declarations.level_rule(rule))
    }

    /// Declares a value that each world has one of, and what it starts as. It is part of the hash.
    pub fn resource<T: Record>(mut self, initial: T) -> Self {
        replace_or_push(&mut self.resources, ResourceSpec::new(initial), ResourceSpec::is::<T>);
        self.declare(Declarations::record::<T>)
    }

    /// Declares a type of event, and how many one tick may emit.
    pub fn event<E: Event>(self, capacity: usize) -> Self {
        self.queue(EventSpec::new::<E>(capacity, false))
    }

    /// Declares a type of event that may be lost: a full queue drops it and counts that.
    pub fn cosmetic_event<E: Event>(self, capacity: usize) -> Self {
        self.queue(EventSpec::new::<E>(capacity, true))
    }

    fn queue(mut self, spec: EventSpec) -> Self {
        replace_or_push(&mut self.events, spec, |known| known.ty == spec.ty);
        self
    }

    /// Declares a random stream, which each world seeds from its level.
    pub fn stream(mut self, stream: Stream) -> Self {
        replace_or_push(&mut self.streams, stream, |known| *known == stream);
        self
    }

    /// Sets how many bytes of scratch memory one system may take. The default is none.
    pub fn scratch(self, bytes: usize) -> Self {
        Self { scratch: bytes, ..self }
    }

    /// Adds a step that runs once a level's entities are placed, before its first tick, and may
    /// spawn in bulk. If it fails, so does the load.
    pub fn populate(
        mut self,
        step: impl Fn(&mut Edit<'_>) -> Result<(), Fault> + Send + Sync + 'static,
    ) -> Self {
        self.populate.push(Arc::new(step));
        self
    }

    /// Adds a system. Each tick runs the systems in the order added.
    pub fn system<F>(mut self, system: F) -> Self
    where
        F: Fn(&mut Tick<'_>) -> Result<(), Fault> + Send + Sync + 'static,
    {
        self.systems.push(System { name: type_name::<F>(), run: Arc::new(system) });
        self
    }
}

fn replace_or_push<T>(items: &mut Vec<T>, item: T, same: impl Fn(&T) -> bool) {
    match items.iter().position(same) {
        Some(at) => items[at] = item,
        None => items.push(item),
    }
}
