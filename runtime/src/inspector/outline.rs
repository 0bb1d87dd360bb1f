//! What the page shows of an entity, and of the state that belongs to none: resources, buffers, grids, timers and the rest.

use precast_core::catalog::Grid;
use precast_core::model::View;
use precast_core::schema::plain::Entity;
use precast_core::schema::value::Value;
use precast_core::values::{Part, Step};

use super::json::{count, object};
use super::names;
use crate::collision::Contact;
use crate::world::observer::State;
use crate::world::{Controller, Phase, Resources, World};

/// The members of the outline, in order.
pub(super) const MEMBERS: [&str; 13] = [
    "resources",
    "instance",
    "players",
    "buffers",
    "grids",
    "timers",
    "streams",
    "controllers",
    "contacts",
    "placed",
    "phase",
    "paused",
    "camera",
];

/// All of it. A list that may be long is `{"$items": count}`, and `read` gives each item.
pub(super) fn outline(state: State<'_>) -> Value {
    Value::object(MEMBERS.map(|id| (id, member(state, id).into())))
}

fn member(State { world, instance }: State<'_>, id: &str) -> Option<Value> {
    let items = |len| Value::object([("$items", count(len))]);
    let play = world.play();
    Some(match id {
        "resources" => values(world, world.resources(), 0),
        "instance" => values(world, instance, 0),
        "players" => {
            let controllers = world.controllers();
            let has_joined = |player: &usize| controllers.player(*player).is_some();
            let last = (0..world.plan.limits.players).rfind(has_joined);
            let players =
                (0..last.map_or(0, |last| last + 1)).map(|it| Some(it).filter(has_joined));
            Value::list(players.map(|it| it.map(|it| values(world, &controllers.states, it))))
        }
        "buffers" => Value::object(world.buffers().lengths().map(|(id, len)| (id, items(len)))),
        "grids" => Value::object(world.grids().map(|grid| (grid.id(), grid_shape(world, grid)))),
        "timers" => Value::object(world.timers().counts().map(|(id, len)| (id, items(len)))),
        "streams" => Value::object(
            world.state.streams.states().map(|(id, it)| (id, format!("{it:016x}").into())),
        ),
        "controllers" => items(world.controllers().all().len()),
        "contacts" => items(contacts(world).len()),
        "placed" => Value::list(world.objects().instances().skip(1).map(|placed| {
            let level = world.revision().level_name(placed.level);
            object! { id: placed.id.uuid().to_string(), level: level, offset: placed.offset }
        })),
        "phase" => Phase::ALL.iter().find(|it| it.0 == play.phase())?.1.into(),
        "paused" => play.is_paused().into(),
        "camera" => {
            object! { center: play.camera.center, vertical_extent: play.camera.vertical_extent }
        }
        _ => return None,
    })
}

/// What lies at the end of a path from the outline.
pub(super) fn read(state: State<'_>, path: &[Step]) -> Option<Value> {
    let world = state.world;
    let [Step::Member(root), rest @ ..] = path else { return None };
    if let Some((grid, x, y)) = cell(world, path) {
        return Some(grid.cell(x, y).into());
    }
    let timer_type = |id: &str| world.timers().counts().find(|it| it.0 == id);
    let (value, rest) = match (&**root, rest, Step::find_id(rest, timer_type)) {
        ("timers", _, Some(((ty, _), &[Step::Index(index), ref rest @ ..]))) => {
            let ([id, in_ticks, period], bytes) = world.timers().nth(ty, index)?;
            (
                object! { id: id, in_ticks: in_ticks, period: period, value: value(world, ty, bytes) },
                rest,
            )
        }
        ("controllers", &[Step::Index(index), ref rest @ ..], _) => {
            (controller(world, world.controllers().all().get(index)?), rest)
        }
        ("contacts", &[Step::Index(index), ref rest @ ..], _) => {
            let contact = contacts(world).get(index)?;
            (Value::list([contact.0, contact.1].map(|it| names::link(world, it))), rest)
        }
        _ => (member(state, root)?, rest),
    };
    Step::follow(rest, &value).cloned()
}

/// The grid, the column and the row that a path such as `grids.ground[3][4]` names.
pub(super) fn cell<'a>(world: &'a World, path: &[Step]) -> Option<(Grid<'a>, usize, usize)> {
    let [Step::Member(root), id @ .., Step::Index(x), Step::Index(y)] = path else { return None };
    let grid = world.grid(&Step::spell(id)).filter(|_| root == "grids")?;
    (*x < grid.width() && *y < grid.height()).then_some((grid, *x, *y))
}

pub(super) fn is_live(world: &World, grid: Grid<'_>) -> bool {
    world.plan.spec.grids.iter().any(|live| live.id == grid.id())
}

fn contacts(world: &World) -> &[Contact] {
    if world.state.scene.is_some() { world.space().contacts() } else { &[] }
}

fn grid_shape(world: &World, grid: Grid<'_>) -> Value {
    let shape = object! {
        width: count(grid.width()),
        height: count(grid.height()),
        live: is_live(world, grid),
    };
    Value::object([("$grid", shape)])
}

fn values(world: &World, values: &Resources, owner: usize) -> Value {
    Value::object(values.named(owner).map(|(id, bytes)| (id, value(world, id, bytes).into())))
}

fn value(world: &World, id: &str, bytes: &[u8]) -> Option<Value> {
    let model = &*world.plan.model;
    names::export(world, Part::Value(View::new(model, model.named(id)?, bytes)), &[])
}

fn controller(world: &World, Controller { player, pawn, controls, .. }: &Controller) -> Value {
    let axes = crate::world::Input::default().axes().len();
    object! {
        player: player.map(count),
        pawn: pawn.map(|pawn| names::link(world, pawn)),
        axes: Value::list((0..axes).map(|axis| controls.axis(axis))),
        held: Value::list((0..u64::BITS).filter(|&button| controls.held(button as usize))),
    }
}

/// An entity's kind, tags, components and lists, or `null` if it is not alive.
pub(super) fn entity(world: &World, entity: Entity) -> Value {
    let (store, model) = (&world.state.store, &*world.plan.model);
    let Some(table) = store.table_of(entity) else { return Value::Null };
    let components = store.possible_components(table).filter_map(|component| {
        let value = names::export(world, store.part(entity, component)?, &[])?;
        Some((&model.components()[component].record.name.id, value))
    });
    object! {
        entity: names::link(world, entity),
        kind: model.kind_id(table),
        tags: Value::list(world.objects().tags(entity, |_| true)),
        position: store.position(entity),
        components: Value::object(components),
    }
}
