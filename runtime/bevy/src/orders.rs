//! Turns messages into the game's orders.

use bevy_ecs::prelude::*;
use precast::{OrderError, Record};

use crate::engine::{Precast, WorldId};
use crate::error::{Errors, PrecastError};
use crate::mirror::PrecastEntity;

/// A message that gives the next tick an order. See [`add_precast_order`](crate::PrecastAppExt::add_precast_order).
#[derive(Message, Clone, Debug, PartialEq)]
pub struct PrecastOrder<T: Record> {
    /// Who gives it.
    pub player: usize,
    /// The order.
    pub value: T,
    /// The Bevy entities that it lists, such as a selection. Any that mirror no living entity are left out.
    pub entities: Vec<Entity>,
}

/// An order that has not reached the engine, and the world that it was given in, if there was one yet.
type Waiting<T> = (PrecastOrder<T>, Option<WorldId>);

pub(crate) fn forward<T: Record>(
    mut messages: MessageReader<PrecastOrder<T>>,
    mut waiting: Local<Vec<Waiting<T>>>,
    precast: Option<ResMut<Precast>>,
    mirrored: Query<&PrecastEntity>,
    mut errors: Errors,
) {
    let world = precast.as_ref().map(|precast| precast.world_id());
    waiting.extend(messages.read().map(|order| (order.clone(), world)));
    // The engine takes no orders during a load. If that fails, the old world plays on and must get them.
    let Some(mut precast) = precast.filter(|precast| !precast.is_held()) else { return };
    for (PrecastOrder { player, value, entities }, given_in) in waiting.drain(..) {
        let sent = if given_in.is_some() && given_in != world {
            // An entity or a definition in its value would name something else in this world.
            Err(OrderError::Held)
        } else {
            let listed = entities.iter().filter_map(|&entity| mirrored.get(entity).ok());
            let living = listed.filter_map(|it| precast.world().resolve(it.handle()).ok());
            let living = Vec::from_iter(living);
            precast.send(player, value, &living)
        };
        if let Err(cause) = sent {
            errors.report(PrecastError::Order { player, cause });
        }
    }
}
