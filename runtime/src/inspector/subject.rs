//! One field of a game's state, wherever it lies.

use precast_core::model::View;
use precast_core::schema::plain::Entity;
use precast_core::schema::value::Value;
use precast_core::values::{Part, Step};

use super::names;
use super::outline;
use crate::world::observer::State;

/// What has a field.
#[derive(Clone)]
pub(super) enum Owner {
    /// The world or the game instance.
    World,
    /// An entity of one world.
    Handle(Entity),
    /// The entity that has this name, in whichever world there is one.
    Named(String),
}

#[derive(Clone)]
pub(super) struct Subject {
    pub owner: Owner,
    /// From the id of a component, or from a member of the world's outline.
    pub path: Vec<Step>,
}

/// Where a whole value of one of the game's types is kept.
#[derive(Clone, Copy)]
pub(super) enum Holder {
    Component(Entity, usize),
    Resource(&'static str),
    Instance(&'static str),
    /// A player's state, and the player.
    Player(&'static str, usize),
    /// A buffer, and the index of an item.
    Buffer(&'static str, usize),
}

impl Subject {
    pub fn entity(&self, state: State<'_>) -> Option<Entity> {
        match &self.owner {
            Owner::World => None,
            Owner::Handle(entity) => Some(*entity),
            Owner::Named(name) => names::find(state.world, name),
        }
    }

    /// If it is an entity's, its component and the path from there.
    pub fn component(&self, state: State<'_>) -> Option<(usize, &[Step])> {
        Step::find_id(&self.path, |id| state.world.plan.model.component(id))
    }

    /// The whole value that it lies in, and the path from there.
    pub fn locate<'a>(&'a self, state: State<'a>) -> Option<(Holder, Part<'a>, &'a [Step])> {
        let State { world, instance } = state;
        if !matches!(self.owner, Owner::World) {
            let (entity, (component, rest)) = self.entity(state).zip(self.component(state))?;
            let part = world.state.store.part(entity, component)?;
            return Some((Holder::Component(entity, component), part, rest));
        }
        let among = |values: &'a crate::world::Resources, owner, path| {
            Step::find_id(path, |id| values.named(owner).find(|value| value.0 == id))
        };
        let [Step::Member(root), path @ ..] = &self.path[..] else { return None };
        let (holder, (id, bytes), rest) = match (&**root, path) {
            ("resources", _) => among(world.resources(), 0, path)
                .map(|(it, rest)| (Holder::Resource(it.0), it, rest))?,
            ("instance", _) => {
                among(instance, 0, path).map(|(it, rest)| (Holder::Instance(it.0), it, rest))?
            }
            ("players", &[Step::Index(player), ref path @ ..]) => {
                world.controllers().player(player)?;
                let (found, rest) = among(&world.controllers().states, player, path)?;
                (Holder::Player(found.0, player), found, rest)
            }
            ("buffers", _) => {
                let known = |id: &str| world.buffers().lengths().find(|it| it.0 == id);
                let ((id, _), rest) = Step::find_id(path, known)?;
                let &[Step::Index(index), ref rest @ ..] = rest else { return None };
                (Holder::Buffer(id, index), (id, world.buffers().item(id, index)?), rest)
            }
            _ => return None,
        };
        let model = &*world.plan.model;
        Some((holder, Part::Value(View::new(model, model.named(id)?, bytes)), rest))
    }

    /// Its value, or `None` while there is no such field.
    pub fn read(&self, state: State<'_>) -> Option<Value> {
        match (self.locate(state), &self.owner) {
            (Some((_, whole, rest)), _) => names::export(state.world, whole, rest),
            (None, Owner::World) => outline::read(state, &self.path),
            (None, _) => None,
        }
    }
}
