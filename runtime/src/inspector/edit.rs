//! Changes one field of a live game.

use precast_core::schema::plain::Entity;
use precast_core::schema::value::Value;
use precast_core::values::{Patch, Step};

use super::json::{self, Answer};
use super::subject::{Holder, Owner, Subject};
use super::{names, outline};
use crate::engine::Engine;
use crate::world::World;

/// Sets a field to what a person has typed. If that is refused, nothing has changed.
pub(super) fn set(engine: &mut Engine, subject: &Subject, text: &str) -> Answer<()> {
    let state = engine.state();
    let name = Step::spell(&subject.path);
    let world = state.world;
    if world.fault().is_some() {
        return Err("the world has faulted, so it can only be looked at".into());
    } else if engine.is_recording() {
        return Err("the game is being recorded, and an edit would cut the replay short".into());
    }
    let value = json::typed(text);
    if let (Owner::World, Some((grid, x, y))) =
        (&subject.owner, outline::cell(world, &subject.path))
    {
        let id = world.plan.spec.grids.iter().map(|live| live.id).find(|&id| id == grid.id());
        let id =
            id.ok_or_else(|| format!("the grid `{}` is not live, so it cannot change", grid.id()))?;
        let cell = if let Value::Integer(cell) = value { u32::try_from(cell).ok() } else { None };
        let cell = cell.ok_or_else(|| format!("a cell takes an integer from 0 to {}", u32::MAX))?;
        if grid.cell(x, y) == cell {
            return Ok(());
        }
        let set =
            |world: &mut World, _: &mut _| _ = world.edit(|it| Ok(it.grids.set(id, x, y, cell)?));
        return engine.tamper(set).map_err(|fault| fault.to_string());
    }

    let (holder, whole, path) = subject.locate(state).ok_or_else(|| match subject.owner {
        Owner::World => format!("`{name}` is not a field that can be changed here"),
        _ => format!("the entity has no `{name}` now"),
    })?;
    let find = |name: &str| names::find(world, name);
    let patch = |value: &Value| Patch::new(whole, path, &name, value, world.revision(), &find);
    // Text that happens to read as JSON, such as `12`, needs no quotes either.
    let patch = patch(&value).or_else(|error| patch(&text.into()).map_err(|_| error))?;
    patch.links.iter().try_for_each(|(target, required)| check_link(world, *target, required))?;
    if let Holder::Component(entity, component) = holder
        && world.state.store.would_loop(entity, component, &patch)
    {
        return Err("that would make the entity its own ancestor".into());
    }
    if !patch.changes_anything() {
        return Ok(());
    }
    let model = world.plan.model.clone();
    let applied = engine.tamper(|world, instance| match holder {
        Holder::Component(entity, component) => world.state.store.patch(entity, component, &patch),
        Holder::Resource(id) => world.state.resources.patch(id, 0, &model, &patch),
        Holder::Instance(id) => instance.patch(id, 0, &model, &patch),
        Holder::Player(id, player) => {
            world.state.controllers.states.patch(id, player, &model, &patch)
        }
        Holder::Buffer(id, index) => world.state.buffers.patch(id, index, &model, &patch),
    });
    applied.map_err(|fault| fault.to_string())
}

fn check_link(world: &World, target: Entity, required: &[usize]) -> Answer<()> {
    if !world.entities().contains(target) {
        return Err(format!("entity {target:?} is not alive"));
    }
    let lacking = required.iter().find(|&&it| world.state.store.part(target, it).is_none());
    lacking.map_or(Ok(()), |&component| {
        let id = &world.plan.model.components()[component].record.name.id;
        Err(format!("this link needs an entity that has `{id}`, and {target:?} does not"))
    })
}
