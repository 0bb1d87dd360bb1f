//! How each pool is sized, and what its items cost.

use precast_core::fault::Pool;
use precast_core::schema::plain::Entity;
use precast_core::storage::{Instance, STAGING_BLOCK};

use crate::collision::Contact;
use crate::world::{Controller, World};

#[derive(Clone)]
pub(super) struct Sizing {
    /// The method of `Limits`, with its type.
    pub method: String,
    /// The capacity that it has when the method is given 0.
    pub base: usize,
    pub item_bytes: usize,
    /// It is handed out in pieces of this size, so less than one is no use.
    pub piece: usize,
    /// Whether it is made just as large as the level needs, so that being full is no risk.
    pub is_fixed: bool,
}

impl Sizing {
    fn new(method: &str, item_bytes: usize) -> Self {
        Self { method: method.into(), base: 0, item_bytes, piece: 1, is_fixed: false }
    }

    fn of_type(method: &str, name: &str, item_bytes: usize) -> Self {
        Self::new(&format!("{method}::<{name}>"), item_bytes)
    }

    pub fn of(world: &World, pool: Pool<'_>, capacity: usize) -> Self {
        let plan = &*world.plan;
        let (spec, limits) = (&plan.spec, &plan.limits);
        let method = pool.setting();
        let size_of_component =
            |id| plan.model.component(id).map_or(0, |it| component_bytes(world, it));
        let found = match pool {
            Pool::Kind(id) => Some(Self::of_kind(world, id, capacity)),
            Pool::Events(name) => spec.events.iter().find(|it| it.name == name).map(|event| {
                // `timers` sets the capacity of their events too, so one line must do for both.
                let is_timer = spec.timers.iter().any(|timer| timer.ty.item() == event.ty);
                let bytes = event.ty.size().saturating_mul(limits.ticks_per_frame as usize);
                Self::of_type(if is_timer { "timers" } else { method }, name, bytes)
            }),
            Pool::Timers(id) => spec
                .timers
                .iter()
                .find(|it| it.ty.id == id)
                .map(|it| Self::of_type(method, it.ty.name, it.size())),
            Pool::Orders(id) => spec
                .orders
                .iter()
                .find(|it| it.ty.id == id)
                .map(|it| Self::of_type(method, it.ty.name, it.size() * limits.players)),
            Pool::List(id) => spec.lists.iter().find(|it| it.id == id).map(|list| {
                let base =
                    capacity.saturating_sub(limits.list_headroom(list.ty).unwrap_or(list.headroom));
                Self { base, ..Self::of_type(method, list.name, size_of_component(id)) }
            }),
            Pool::Additions(id) => {
                Some(Self::new(method, size_of_component(id) + size_of::<u32>()))
            }
            Pool::Staging => Some(Self { piece: STAGING_BLOCK, ..Self::new(method, 1) }),
            Pool::Scratch => Some(Self::new(method, 1)),
            Pool::Controllers => {
                // By default there is one for each entity of the kinds that have them, and those pools are judged.
                let is_fixed = limits.controllers.is_none();
                Some(Self { is_fixed, ..Self::new(method, size_of::<Controller>()) })
            }
            Pool::Contacts => Some(Self::new(method, size_of::<Contact>())),
            Pool::DrawItems => {
                spec.draw.as_ref().map(|it| Self::new(method, it.size * limits.draw_lists))
            }
            Pool::Instances => Some(Self::new(method, size_of::<Instance>())),
            Pool::OrderEntities => Some(Self::new(method, size_of::<Entity>() * limits.players)),
            _ => None,
        };
        // What is left holds an entity for each item.
        found.unwrap_or_else(|| Self::new(method, size_of::<Entity>()))
    }

    fn of_kind(world: &World, id: &str, capacity: usize) -> Self {
        let plan = &*world.plan;
        let number = plan.model.kind(id);
        let Some((number, kind)) = number.and_then(|it| Some((it, plan.spec.kinds.get(it)?)))
        else {
            let components = number.iter().flat_map(|&it| &plan.model.kinds()[it].components);
            let bytes = components.map(|&it| component_bytes(world, it)).sum();
            let base = capacity.saturating_sub(plan.limits.untyped_rows(number.unwrap_or(0), 0));
            return Self {
                base,
                is_fixed: base == capacity,
                ..Self::new("kindless_headroom", bytes)
            };
        };
        if plan.limits.is_fixed(kind.ty) {
            return Self::of_type("capacity", kind.name, kind.size);
        }
        let placed = world.level().entities_by_kind().nth(number).unwrap_or(0);
        let base = kind.needed(world.level(), placed);
        let is_fixed = base == capacity && kind.extra_rows.is_none();
        Self { base, is_fixed, ..Self::of_type("headroom", kind.name, kind.size) }
    }
}

fn component_bytes(world: &World, component: usize) -> usize {
    world.plan.model.components()[component].value_record().size
}
