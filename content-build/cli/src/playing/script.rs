//! The players' input, from the script that `--input` names.

use std::iter::Peekable;
use std::path::Path;

use precast::{Action, Catalog, Engine, Entity, Input, Limits, Missing, OrderError, Packet, World};
use precast_build::{Code, InputChange, ScriptedOrder, read_script};

use super::content::Content;
use super::outcome::Stop;
use crate::context::Context;
use crate::output::Failure;

/// How many players a script can give input for.
const PLAYERS: usize = 8;

/// The limits of an engine that draws nothing, and has every player that a script can name.
pub(crate) fn headless_limits(context: &Context) -> Limits {
    context.engine_limits().players(PLAYERS).draw_lists(0)
}

/// All that the players give one frame.
#[derive(Clone, Default)]
pub(crate) struct Turn {
    pub inputs: Vec<Input>,
    /// Each order's player and packet.
    packets: Vec<(usize, Vec<u8>)>,
}

impl Turn {
    pub fn send_orders(&self, engine: &mut Engine) -> Result<(), OrderError> {
        self.packets
            .iter()
            .try_for_each(|(player, packet)| engine.receive(*player, packet).map(drop))
    }
}

pub(crate) struct Script {
    actions: Vec<Action>,
    changes: Peekable<std::vec::IntoIter<InputChange>>,
    orders: Peekable<std::vec::IntoIter<ScriptedOrder>>,
    turn: Turn,
}

impl Script {
    /// Reads and checks a script. With no file, no player gives any input.
    pub fn read(
        path: Option<&Path>,
        content: &Content,
        context: &Context,
    ) -> Result<Self, Failure> {
        let game = &content.game;
        let is_button = |action| matches!(action, Action::Button(_));
        let named = game.actions().iter().map(|&(name, action)| (name, is_button(action)));
        let mut changes = Vec::new();
        let mut orders = Vec::new();
        if let Some(path) = path {
            // Which entity an id names is not known until the order's tick.
            let check = &mut |order: &ScriptedOrder| {
                let packet = game.packet().map_err(|error| error.to_string());
                write(&mut packet?, order, &content.revision, &|_| Some(Entity::NONE)).map(drop)
            };
            let report;
            (report, changes, orders) = read_script(path, &Vec::from_iter(named), PLAYERS, check)?;
            context.accept(report)?;
        }
        let players = changes.iter().map(|change| change.player + 1).max().unwrap_or(0);
        Ok(Self {
            actions: game.actions().iter().map(|named| named.1).collect(),
            turn: Turn { inputs: vec![Input::default(); players], packets: Vec::new() },
            changes: changes.into_iter().peekable(),
            orders: orders.into_iter().peekable(),
        })
    }

    /// Drops the orders of the ticks that a loaded save has had.
    pub fn start_at(&mut self, tick: u64) {
        while self.orders.next_if(|order| order.tick < tick).is_some() {}
    }

    /// What the players give the engine's next tick. Its count of ticks must not fall from one call to the next.
    pub fn next(&mut self, engine: &Engine) -> Result<&Turn, Stop> {
        let tick = engine.ticks();
        while let Some(InputChange { player, action, value, .. }) =
            self.changes.next_if(|change| change.tick <= tick)
        {
            let input = &mut self.turn.inputs[player];
            *input = match self.actions[action] {
                Action::Axis(axis) => input.axis(axis, value),
                Action::Button(button) => input.button(button, value != 0.0),
                _ => *input,
            };
        }
        self.turn.packets.clear();
        while let Some(order) = self.orders.next_if(|order| order.tick <= tick && !engine.is_held())
        {
            let packet = write(&mut engine.packet()?, &order, engine.world().revision(), &|id| {
                find(engine.world(), id)
            });
            let packet = packet.map_err(|cause| Stop {
                code: Code::RunFailed,
                message: format!("the script's order in tick {}: {cause}", order.tick),
                help: "",
                difference: None,
            })?;
            self.turn.packets.push((order.player, packet));
        }
        Ok(&self.turn)
    }
}

fn write(
    packet: &mut Packet,
    order: &ScriptedOrder,
    catalog: &Catalog,
    find: &dyn Fn(&str) -> Option<Entity>,
) -> Result<Vec<u8>, String> {
    packet.push_written((&order.id, &order.value, &order.entities), catalog, find)?;
    Ok(packet.finish(Input::default()).into())
}

/// The entity with an id of the level, or with a handle as `dump` prints it.
fn find(world: &World, id: &str) -> Option<Entity> {
    match world.find(id) {
        Ok(entity) | Err(Missing::Stale(entity)) => Some(entity),
        Err(_) => Entity::parse(id),
    }
}
