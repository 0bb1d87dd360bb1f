//! What players can order, and the tasks that their units keep.

use precast::prelude::*;
use precast::{ListMut, Pad};

use crate::balance::{Breed, Design};
use crate::map::Map;
use crate::parts::{Load, Mind, Owner, Route, Target};

/// The most tasks that a unit keeps.
const MOST_TASKS: usize = 16;

/// What a unit is to do. One that cannot do it goes there instead.
#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[repr(u8)]
pub enum Verb {
    /// Go, and stop for nothing.
    Move,
    /// Go, and fight whatever comes into sight.
    Attack,
    /// Gather stone.
    Dig,
    /// Gather wood.
    Chop,
    /// Bring materials to blueprints, or repair a building.
    Build,
}

/// An order to the units that are listed with it.
#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Task {
    /// Where.
    pub at: Vec2,
    /// What.
    pub verb: Verb,
    /// Whether it comes after the tasks that they have.
    #[precast(default = false)]
    pub is_queued: bool,
    _pad: Pad<2>,
}

impl Task {
    /// A task that comes first.
    pub fn new(verb: Verb, at: Vec2) -> Self {
        Self { at, verb, is_queued: false, _pad: Pad::ZERO }
    }
}

/// An order to pay for a row of buildings, and place their blueprints.
#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Plan {
    /// What to build.
    pub design: Def<Design>,
    /// The place of the first.
    pub from: Vec2,
    /// The place of the last.
    pub to: Vec2,
}

/// An order to pay for a unit.
#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Train {
    /// Its sort.
    pub breed: Def<Breed>,
}

/// What a player's unit has to do, first to last.
#[derive(Clone, Copy, Component)]
#[precast(list)]
#[repr(C)]
pub struct Tasks(List<Task>);

pub(crate) fn declare(game: Game) -> Game {
    game.order::<Task>(32)
        .order::<Plan>(32)
        .order::<Train>(32)
        .order_entities(1 << 16)
        .list::<Tasks>(1 << 18)
}

pub(crate) fn direct(t: &mut Tick) -> Result<(), Fault> {
    let map = Map::of(t.level);
    for order in t.input.orders::<Task>() {
        for (rank, &unit) in order.entities.iter().enumerate() {
            type Orders<'a> =
                (&'a Owner, &'a mut Mind, &'a mut Target, ItemsMut<Tasks>, ItemsMut<Route>);
            let is_work = t.entities.get::<Load>(unit).is_ok()
                && !matches!(order.value.verb, Verb::Move | Verb::Attack);
            let Ok((owner, mind, target, tasks, mut route)) = t.entities.fetch::<Orders>(unit)
            else {
                continue;
            };
            if usize::from(owner.player) != order.player {
                continue;
            }
            let at = map.clamp(order.value.at + if is_work { Vec2::ZERO } else { formation(rank) });
            if !order.value.is_queued {
                (mind.thinks_at, target.0) = (0, Entity::NONE);
                route.clear();
            }
            assign(tasks, Task { at, ..order.value }, is_work);
        }
    }
    Ok(())
}

/// A unit's place in its group. The golden angle packs any number into a disc.
fn formation(rank: usize) -> Vec2 {
    Vec2::from_angle(2.399_963 * rank as f32) * 0.6 * (rank as f32).sqrt()
}

fn assign(mut tasks: ListMut<Task>, task: Task, is_work: bool) {
    if !task.is_queued {
        // A worker that is called away to build goes back to its work afterwards.
        tasks.retain(|old| {
            is_work && task.verb == Verb::Build && !matches!(old.verb, Verb::Move | Verb::Attack)
        });
    }
    if tasks.len() < MOST_TASKS {
        // With no room the unit ignores the order, so that no player can end the game by giving too many.
        _ = tasks.insert(if task.is_queued { tasks.len() } else { 0 }, task);
    }
}
