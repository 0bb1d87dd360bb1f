//! Turns clicks and drags on the field into a selection and orders.

use precast::World;
use precast::prelude::*;
use precast_cli::Canvas;

use super::bar;
use super::state::Screen;
use crate::buildings::Stock;
use crate::map::{Map, Occupant};
use crate::orders::{Plan, Task, Tasks, Verb};
use crate::parts::*;

impl Screen {
    pub(super) fn command(&mut self, engine: &mut Engine, canvas: &mut Canvas) {
        let pointer = canvas.pointer();
        let is_on_field = canvas.in_pixels(|canvas| bar::is_on_field(canvas));
        let held =
            |key: &str| ["Left", "Right"].iter().any(|side| canvas.held(&format!("{key}{side}")));
        let (is_queued, is_retreat) = (held("Shift"), held("Control"));
        if canvas.pressed("MouseLeft") && is_on_field {
            self.drag = Some(pointer);
        }
        if let Some(from) = self.drag.take_if(|_| !canvas.held("MouseLeft")) {
            match self.design(engine.world().revision()) {
                Some(design) => {
                    self.plan(engine, canvas, Plan { design, from, to: pointer }, is_queued)
                }
                None => self.select(engine.world(), [from, pointer], canvas.player(), is_queued),
            }
        }
        if canvas.pressed("MouseRight") && self.tool.take().is_none() && is_on_field {
            let mut task = Task::new(
                if is_retreat { Verb::Move } else { verb_at(engine.world(), pointer) },
                pointer,
            );
            task.is_queued = is_queued;
            let units = self.selected(engine.world());
            self.give(engine, canvas, task, &units);
            self.mark = Some((pointer, 0.0)).filter(|_| !units.is_empty());
        }
    }

    /// Sends an order, or says why it cannot.
    pub(super) fn give(
        &mut self,
        engine: &mut Engine,
        canvas: &mut Canvas,
        order: impl Record,
        units: &[Entity],
    ) {
        if canvas.send(engine, order, units).is_err() {
            self.notice = Some(("Too many orders at once", 0.0));
        }
    }

    fn select(&mut self, world: &World, [from, to]: [Vec2; 2], player: usize, adds: bool) {
        let (entities, units) = (world.entities(), world.near::<Defenders>());
        let is_own = |unit| is_owned_by(&entities, unit, player);
        let mut chosen = if adds { self.selected(world) } else { Vec::new() };
        if from.distance(to) < 0.5 {
            chosen.extend(units.nearest(to, 0.8, is_own).map(|unit| unit.entity));
        } else {
            units.each_in_box(from, to, |unit, _| chosen.extend(is_own(unit).then_some(unit)));
        }
        // Sorted entities make a shorter packet.
        chosen.sort_unstable();
        chosen.dedup();
        self.selection = chosen.into_iter().map(|unit| world.handle(unit)).collect();
    }

    /// Places blueprints, and sends the selected workers to them, or else the nearest that is not building.
    fn plan(&mut self, engine: &mut Engine, canvas: &mut Canvas, plan: Plan, keeps_tool: bool) {
        let (world, player) = (engine.world(), canvas.player());
        let cost = world.revision()[plan.design].cost.get().unwrap_or_default();
        if world.resources().get::<Stock>().0.less(cost).is_none() {
            self.notice = Some(("Gather more wood or stone first", 0.0));
            return;
        }
        let builders = {
            let entities = world.entities();
            let is_own = |unit| is_owned_by(&entities, unit, player);
            let is_worker = |unit| entities.get::<Load>(unit).is_ok() && is_own(unit);
            let is_building = |unit| {
                entities
                    .items::<Tasks>(unit)
                    .is_ok_and(|all| all.iter().any(|it| it.verb == Verb::Build))
            };
            let nearest = |accepts: &dyn Fn(Entity) -> bool| {
                world.near::<Defenders>().nearest(plan.from, f32::INFINITY, accepts)
            };
            let mut builders =
                Vec::from_iter(self.selected(world).into_iter().filter(|&unit| is_worker(unit)));
            if builders.is_empty() {
                let free = nearest(&|unit| is_worker(unit) && !is_building(unit));
                builders.extend(free.or_else(|| nearest(&is_worker)).map(|unit| unit.entity));
            }
            builders
        };
        self.give(engine, canvas, plan, &[]);
        self.give(engine, canvas, Task::new(Verb::Build, plan.from), &builders);
        self.tool.take_if(|_| !keeps_tool);
    }
}

fn is_owned_by(entities: &precast::Entities, unit: Entity, player: usize) -> bool {
    entities.get::<Owner>(unit).is_ok_and(|owner| usize::from(owner.player) == player)
}

/// What a right click on a place means.
fn verb_at(world: &World, at: Vec2) -> Verb {
    let occupant = world.buffers().get::<Occupant>()[Map::of(world.level()).cell(at)].0;
    match world.entities().get::<Deposit>(occupant) {
        Ok(Deposit { is_wood: true }) => Verb::Chop,
        Ok(Deposit { is_wood: false }) => Verb::Dig,
        Err(_) if occupant != Entity::NONE => Verb::Build,
        Err(_) => Verb::Attack,
    }
}
