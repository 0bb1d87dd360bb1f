//! What an app has asked to mirror, with the types of its queries erased.

use bevy_ecs::prelude::Resource;
use precast::{Entities, Entity, Fetch, Game, Interpolate, OutOfMemory};
use precast_core::storage::{Previous, Reads};

/// A row of one of the store's tables.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub table: usize,
    pub index: usize,
}

/// A query that chooses entities.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub reads: fn(&Entities<'_>) -> Result<Reads, OutOfMemory>,
    /// A row's entity, if it matches.
    pub entity: fn(&Entities<'_>, Row) -> Option<Entity>,
    /// Adds to the game what the query needs kept.
    declare: fn(Game) -> Game,
}

impl Choice {
    fn of<Q: Fetch>(declare: fn(Game) -> Game) -> Self {
        Self {
            reads: |entities| entities.reads::<Q>(),
            entity: |entities, row| Some(fetch::<(Entity, Q)>(entities, row)?.0),
            declare,
        }
    }
}

#[derive(Resource, Default)]
pub(crate) struct Choices(pub(super) Vec<Choice>);

impl Choices {
    /// Has the game keep the previous values that are to be blended. They are not part of its state.
    pub fn declare(&self, game: Game) -> Game {
        self.0.iter().fold(game, |game, choice| (choice.declare)(game))
    }
}

pub(super) struct Value<C> {
    pub component: C,
    /// Whether it lies between two different values, and so changes in the next frame with no write.
    pub is_moving: bool,
}

type Make<C> = dyn Fn(&Entities<'_>, Row, Option<f32>) -> Option<Value<C>> + Send + Sync;

/// One way for entities to get a Bevy component.
pub(crate) struct Source<C> {
    pub(super) choice: Choice,
    /// Gives a row's value, if the row matches. It is passed the weight for blending.
    pub(super) make: Box<Make<C>>,
}

impl<C: PartialEq> Source<C> {
    pub fn plain<Q: Fetch + 'static>(
        make: impl Fn(Q::Item<'_>) -> C + Send + Sync + 'static,
    ) -> Self {
        Self {
            choice: Choice::of::<Q>(|game| game),
            make: Box::new(move |entities, row, _| {
                Some(Value { component: make(fetch::<Q>(entities, row)?), is_moving: false })
            }),
        }
    }

    pub fn blended<T: Interpolate, Filter: Fetch + 'static>(
        make: impl Fn(&T) -> C + Send + Sync + 'static,
    ) -> Self {
        Self {
            choice: Choice::of::<(&T, Filter)>(Game::interpolate::<T>),
            make: Box::new(move |entities, row, alpha| {
                let (previous, current, _) = fetch::<(Previous<T>, &T, Filter)>(entities, row)?;
                let at_rest = make(current);
                Some(match previous.zip(alpha).filter(|(previous, _)| make(previous) != at_rest) {
                    Some((previous, alpha)) => Value {
                        component: make(&previous.interpolate(current, alpha)),
                        is_moving: true,
                    },
                    None => Value { component: at_rest, is_moving: false },
                })
            }),
        }
    }
}

fn fetch<'a, Q: Fetch>(entities: &'a Entities<'_>, row: Row) -> Option<Q::Item<'a>> {
    entities.table_rows::<Q>(row.table).get(row.index)
}
