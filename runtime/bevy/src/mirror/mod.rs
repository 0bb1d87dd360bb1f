//! Keeps Bevy entities in step with chosen Precast ones.
//!
//! Once a frame, `rows` asks the engine's write marks which rows to look at, and has `entities` spawn and despawn for
//! them. Then `components` writes those rows' values. Marks are not state, so the game's hash and saves stay as they
//! are, and they cover every cause: ticks, edits and rollbacks.

mod blend;
mod components;
mod entities;
mod rows;
mod source;

use std::any::TypeId;

use bevy_app::{App, FixedLast, RunFixedMainLoop, RunFixedMainLoopSystems};
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use components::Sources;
pub use entities::{PrecastEntities, PrecastEntity};
pub use rows::PrecastWorldOpened;
pub(crate) use source::{Choices, Source};

use crate::engine::Precast;
use crate::sets::PrecastSystems;

/// Transforms come before other components, so that an observer of one of those finds the entity in its place.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
enum Part {
    Entities,
    Transforms,
    Others,
}

pub(crate) fn build(app: &mut App) {
    let parts = (Part::Entities, Part::Transforms, Part::Others).chain();
    let whole = PrecastSystems::Mirror
        .in_set(RunFixedMainLoopSystems::AfterFixedMainLoop)
        .run_if(resource_exists::<Precast>);
    app.init_resource::<Choices>()
        .init_resource::<PrecastEntities>()
        .init_resource::<rows::Visits>()
        .init_resource::<blend::Blend>()
        .add_message::<PrecastWorldOpened>()
        .configure_sets(RunFixedMainLoop, (whole, parts.in_set(PrecastSystems::Mirror)))
        .add_systems(FixedLast, blend::note_step)
        .add_systems(RunFixedMainLoop, (blend::weigh, rows::follow).in_set(Part::Entities));
}

pub(crate) fn add<C: Component<Mutability = Mutable> + PartialEq>(
    app: &mut App,
    source: Source<C>,
) {
    if !app.world().contains_resource::<Sources<C>>() {
        let is_transform = TypeId::of::<C>() == TypeId::of::<Transform>();
        let part = if is_transform { Part::Transforms } else { Part::Others };
        app.insert_resource(Sources::<C>(Vec::new()))
            .add_systems(RunFixedMainLoop, components::write::<C>.in_set(part));
    }
    app.world_mut().get_resource_or_init::<Choices>().0.push(source.choice);
    app.world_mut().resource_mut::<Sources<C>>().0.push(source);
}
