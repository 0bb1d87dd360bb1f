//! The methods with which an app chooses what crosses over.

use bevy_app::{App, FixedUpdate};
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use precast::{Fetch, Interpolate, Record};

use crate::events::{self, PrecastEvent};
use crate::mirror::{self, Source};
use crate::orders::{self, PrecastOrder};
use crate::sets::PrecastSystems;
use crate::step::step;

/// Chooses what crosses between Precast and Bevy. As anywhere in Precast, using a component, kind, event or order
/// that the `Game` does not declare panics, and names the call to add.
pub trait PrecastAppExt {
    /// Gives each Precast entity that matches the query `Q` a Bevy entity, with the component that `make` returns.
    /// The component is written only when it differs, and is removed when the entity no longer matches.
    ///
    /// `Q` can only read, and cannot ask for a list. `make` is called again only for rows that have been written, so
    /// it must depend on its argument alone. Where several calls give an entity the same component, the last wins.
    fn mirror<Q: Fetch + 'static, C: Component<Mutability = Mutable> + PartialEq>(
        &mut self,
        make: impl Fn(Q::Item<'_>) -> C + Send + Sync + 'static,
    ) -> &mut Self;

    /// As [`mirror`](Self::mirror), for the `Transform` of each entity that has a `T` and matches `Filter`. `make`
    /// is given the `T` blended between the last two ticks. An entity that has just been spawned, snapped, loaded
    /// or rolled back is where it is.
    fn mirror_transform<T: Interpolate, Filter: Fetch + 'static>(
        &mut self,
        make: impl Fn(&T) -> Transform + Send + Sync + 'static,
    ) -> &mut Self;

    /// Writes a [`PrecastEvent`] for each `E` that the game emits.
    fn add_precast_event<E: precast::Event>(&mut self) -> &mut Self;

    /// Gives the game each [`PrecastOrder`] of `T` that the app writes.
    fn add_precast_order<T: Record>(&mut self) -> &mut Self;
}

/// Marks that the messages `M` have their system, since a second would double them.
#[derive(Resource)]
struct Forwarded<M: Message>(std::marker::PhantomData<M>);

/// Adds a message, and returns whether it still needs its system.
fn add_once<M: Message>(app: &mut App) -> bool {
    let is_new = !app.world().contains_resource::<Forwarded<M>>();
    app.add_message::<M>().insert_resource(Forwarded::<M>(Default::default()));
    is_new
}

impl PrecastAppExt for App {
    fn mirror<Q: Fetch + 'static, C: Component<Mutability = Mutable> + PartialEq>(
        &mut self,
        make: impl Fn(Q::Item<'_>) -> C + Send + Sync + 'static,
    ) -> &mut Self {
        mirror::add(self, Source::plain::<Q>(make));
        self
    }

    fn mirror_transform<T: Interpolate, Filter: Fetch + 'static>(
        &mut self,
        make: impl Fn(&T) -> Transform + Send + Sync + 'static,
    ) -> &mut Self {
        mirror::add(self, Source::blended::<T, Filter>(make));
        self
    }

    fn add_precast_event<E: precast::Event>(&mut self) -> &mut Self {
        if add_once::<PrecastEvent<E>>(self) {
            self.add_systems(
                FixedUpdate,
                events::forward::<E>.after(step).in_set(PrecastSystems::Step),
            );
        }
        self
    }

    fn add_precast_order<T: Record>(&mut self) -> &mut Self {
        if add_once::<PrecastOrder<T>>(self) {
            self.add_systems(
                FixedUpdate,
                orders::forward::<T>.before(step).in_set(PrecastSystems::Step),
            );
        }
        self
    }
}
