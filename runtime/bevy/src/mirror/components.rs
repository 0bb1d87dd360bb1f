//! Writes one type of Bevy component for the rows that are visited.

use std::marker::PhantomData;

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;

use super::blend::Blend;
use super::rows::Visits;
use super::source::Source;
use crate::engine::Precast;

/// Every source of one component. They share a system, so that a morph from one's entities to another's is a change
/// of value, and not a removal that races with an insertion.
#[derive(Resource)]
pub(super) struct Sources<C: Component>(pub Vec<Source<C>>);

/// Marks a `C` as the plugin's, so that it never removes one that the app has inserted.
#[derive(Component)]
pub(super) struct Mirrored<C: Component>(PhantomData<C>);

pub(super) fn write<C: Component<Mutability = Mutable> + PartialEq>(
    precast: Res<Precast>,
    sources: Res<Sources<C>>,
    blend: Res<Blend>,
    mut visits: ResMut<Visits>,
    mut components: Query<&mut C, With<Mirrored<C>>>,
    mut commands: Commands,
) {
    let entities = precast.world().entities();
    let Visits { now, again } = &mut *visits;
    for &(row, mirror) in &*now {
        let value = sources.0.iter().rev().find_map(|it| (it.make)(&entities, row, blend.alpha));
        if value.as_ref().is_some_and(|value| value.is_moving) {
            again.push(row);
        }
        match (value, components.get_mut(mirror)) {
            (Some(value), Ok(mut component)) => _ = component.set_if_neq(value.component),
            (Some(value), Err(_)) => {
                commands.entity(mirror).try_insert((value.component, Mirrored::<C>(PhantomData)));
            }
            (None, Ok(_)) => _ = commands.entity(mirror).try_remove::<(C, Mirrored<C>)>(),
            (None, Err(_)) => {}
        }
    }
}
